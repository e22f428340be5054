// This runs ptxas as a program. nvJitLink would spare a process, but it assembles only relocatable
// code. That has other register counts than the build's, and spills at every call that is not
// inlined.

#include "model/loader/run_ptxas.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <sstream>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <warpcheck/error.h>

namespace warpcheck::internal::model {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

// A file in memory, so that neither a full disk nor a full pipe gets in the way.
OpenFile MemoryFile() { return OpenFile(fdopen(memfd_create("warpcheck", MFD_CLOEXEC), "w+")); }

// Returns what the program printed, or an empty string if it could not be started.
std::string RunProgram(std::vector<std::string> arguments, std::string_view input) {
  const OpenFile in = MemoryFile();
  const OpenFile out = MemoryFile();
  if (!in || !out || std::fwrite(input.data(), 1, input.size(), in.get()) != input.size())
    return "";
  if (std::fseek(in.get(), 0, SEEK_SET) != 0) return "";

  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(in.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(out.get()), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(out.get()), STDERR_FILENO);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return "";
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;

  if (std::fseek(out.get(), 0, SEEK_SET) != 0) return "";
  std::string output;
  for (int byte = 0; (byte = std::fgetc(out.get())) != EOF;) output += static_cast<char>(byte);
  return output;
}

// Returns the number in front of some words: the 592 of "592 bytes spill stores".
template <typename Number>
std::optional<Number> NumberBefore(std::string_view line, std::string_view words) {
  const std::size_t end = line.find(words);
  if (end == std::string_view::npos || end == 0) return std::nullopt;
  const std::size_t begin = line.find_last_not_of("0123456789", end - 1) + 1;
  Number number = 0;
  if (std::from_chars(line.data() + begin, line.data() + end, number).ec != std::errc()) {
    return std::nullopt;
  }
  return number;
}

// PTX for sm_90a or sm_100f assembles only under a name with that suffix.
std::string ArchitectureName(std::string_view ptx, int capability) {
  std::string name = fmt::format("sm_{}", capability);
  constexpr std::string_view kDirective = ".target sm_";
  const std::size_t target = ptx.find(kDirective);
  if (target == std::string_view::npos) return name;
  const std::size_t suffix = ptx.find_first_not_of("0123456789", target + kDirective.size());
  const bool has_suffix =
      suffix != std::string_view::npos && (ptx[suffix] == 'a' || ptx[suffix] == 'f');
  return has_suffix ? name + ptx[suffix] : name;
}

// A temporary folder for a tool's files, which go with it.
class ScratchFolder {
 public:
  ScratchFolder() {
    const char* parent = std::getenv("TMPDIR");
    path_ = fmt::format("{}/warpcheck-XXXXXX", parent != nullptr && *parent != 0 ? parent : "/tmp");
    if (mkdtemp(path_.data()) != nullptr) return;
    throw Error(fmt::format("Could not make the folder {}. Set TMPDIR to a writable one.", path_));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  // Writes a file, and returns its path.
  std::string Add(std::string_view name, std::string_view contents) const {
    std::string file = fmt::format("{}/{}", path_, name);
    std::ofstream(file, std::ios::binary) << contents;
    return file;
  }

  // Runs the toolkit's program, or else the one on PATH, with an argument for its output added.
  ToolResult Run(std::string_view tool, std::vector<std::string> arguments) const {
    const std::string output = path_ + "/output.cubin";
    arguments.insert(arguments.begin(), {"", "-o", output});
    for (const char* folder : {WARPCHECK_TOOLKIT_PROGRAMS "/", ""}) {
      arguments[0] = folder + std::string(tool);
      std::string log = RunProgram(arguments, "");
      for (std::size_t at = 0; (at = log.find(path_ + "/")) != std::string::npos;) {
        log.erase(at, path_.size() + 1);
      }
      std::ifstream file(output, std::ios::binary);
      std::string cubin(std::istreambuf_iterator<char>(file), {});
      if (cubin.empty() && log.empty()) continue;
      const bool is_rejected = cubin.empty();
      return {.cubin = std::move(cubin), .log = std::move(log), .is_rejected = is_rejected};
    }
    return {};
  }

 private:
  std::string path_;
};

void AppendWords(std::vector<std::string>& arguments, std::string_view text) {
  std::istringstream words{std::string(text)};
  arguments.insert(arguments.end(), std::istream_iterator<std::string>(words), {});
}

}  // namespace

ToolResult AssembleFile(const PtxFile& ptx, int capability) {
  const ScratchFolder folder;
  std::vector<std::string> arguments = {"-arch", ArchitectureName(ptx.text, capability),
                                        folder.Add("input.ptx", ptx.text)};
  AppendWords(arguments, ptx.options);
  return folder.Run("ptxas", arguments);
}

ToolResult LinkObjects(const std::vector<PtxFile>& files, const std::vector<std::string>& objects,
                       int capability) {
  if (std::ranges::any_of(objects, &std::string::empty)) return {};
  const ScratchFolder folder;
  // One file for sm_90a makes the whole so.
  std::string architecture = ArchitectureName("", capability);
  for (const PtxFile& file : files) {
    architecture = std::max(architecture, ArchitectureName(file.text, capability));
  }
  std::vector<std::string> arguments = {"-arch", architecture};
  for (std::size_t i = 0; i < objects.size(); ++i) {
    arguments.push_back(folder.Add(fmt::format("input{}.cubin", i + 1), objects[i]));
  }
  return folder.Run("nvlink", arguments);
}

std::optional<AssemblerReport> ParseAssemblerLog(std::string_view log, std::string_view symbol) {
  constexpr std::string_view kHeading = "Function properties for ";
  AssemblerReport report;
  std::string function;
  bool has_spills = false;
  bool has_registers = false;
  std::istringstream lines{std::string(log)};
  for (std::string line; std::getline(lines, line);) {
    if (const std::size_t heading = line.find(kHeading); heading != std::string::npos) {
      function = line.substr(heading + kHeading.size());
    } else if (const auto spilled = NumberBefore<std::uint64_t>(line, " bytes spill stores")) {
      const auto frame = NumberBefore<std::uint32_t>(line, " bytes stack frame");
      if (!frame) continue;  // A warning that repeats the figure.
      (function == symbol ? report.own : report.functions[function]) =
          FrameUse{.frame_bytes = *frame, .spilled_bytes = *spilled};
      has_spills |= function == symbol;
    } else if (const auto used = NumberBefore<std::uint32_t>(line, " registers");
               used && function == symbol) {
      report.registers = *used;
      report.shared_bytes = NumberBefore<std::uint64_t>(line, " bytes smem").value_or(0);
      has_registers = true;
    }
  }
  return has_spills && has_registers ? std::optional(report) : std::nullopt;
}

std::optional<AssemblerReport> Assemble(std::string_view ptx, std::string_view options,
                                        int capability, const std::string& symbol) {
  std::vector<std::string> arguments = {
      "", "-v", "-arch", ArchitectureName(ptx, capability), "-e", symbol, "-o", "/dev/null", "-"};
  AppendWords(arguments, options);
  for (const char* program : {WARPCHECK_TOOLKIT_PROGRAMS "/ptxas", "ptxas"}) {
    arguments[0] = program;
    if (auto report = ParseAssemblerLog(RunProgram(arguments, ptx), symbol)) return report;
  }
  return std::nullopt;
}

}  // namespace warpcheck::internal::model

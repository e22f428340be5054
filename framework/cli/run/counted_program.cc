#include "cli/run/counted_program.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <span>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "cli/formats/terminal.h"
#include "cli/run/child_process.h"
#include "cli/run/scratch_folder.h"
#include "handover.h"

namespace warpcheck::internal::cli {
namespace {

namespace fs = std::filesystem;

// Finds one of warpcheck's libraries where the loader would, without loading it.
fs::path FindLibrary(std::string_view name) {
  void* self = dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  dlinfo(self, RTLD_DI_SERINFOSIZE, &size);
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof size + 1, size);
  dlinfo(self, RTLD_DI_SERINFO, storage.data());
  for (const Dl_serpath& folder : std::span(&storage[0].dls_serpath[0], size.dls_cnt)) {
    std::error_code ignored;
    const fs::path library = fs::path(folder.dls_name) / name;
    if (fs::exists(library, ignored)) return fs::absolute(library);
  }
  throw Error(fmt::format(
      "Could not find {}, which is installed with the command. Add its folder to LD_LIBRARY_PATH.",
      name));
}

// Returns LD_PRELOAD for the model. That variable cannot hold a space or a colon, so each library
// is named through a link to its folder. The last lets a program that links the driver start
// without.
std::string PreloadedLibraries(const fs::path& scratch) {
  if (scratch.native().find_first_of(" :") != std::string::npos) {
    throw Error("LD_PRELOAD cannot name a path with a space or a colon. Set TMPDIR to another.");
  }
  const char* users = std::getenv("LD_PRELOAD");
  std::string libraries = users == nullptr ? "" : users;
  for (const char* name : {WARPCHECK_LIBRARY, WARPCHECK_INJECTED, WARPCHECK_NO_DRIVER}) {
    fs::create_directory_symlink(FindLibrary(name).parent_path(), scratch / name);
    libraries += (libraries.empty() ? "" : ":") + (scratch / name / name).string();
  }
  return libraries;
}

void AddProblem(CountedProgram& program, const std::string& problem) {
  if (std::ranges::count(program.problems, problem) == 0) program.problems.push_back(problem);
}

void AddPart(CountedProgram& program, std::string_view ranges, const Profile& profile) {
  const std::string range = Printable(ranges.empty() ? kOutsideRanges : ranges);
  std::string name = range;
  for (int next = 2; std::ranges::count(program.parts, name, &ProgramPart::name) != 0; ++next) {
    name = fmt::format("{}#{}", range, next);
  }
  program.parts.push_back({name, profile});
}

void ReadHandover(const fs::path& path, CountedProgram& program) {
  std::ifstream file(path, std::ios::binary);
  std::vector<std::string> fields;
  for (std::string field; std::getline(file, field, '\0');) fields.push_back(std::move(field));
  if (fields.empty() || fields.back() != handover::kEnd) {
    return AddProblem(
        program,
        "A process launched kernels and did not hand over their counts: it crashed, was killed, "
        "called _exit or exec, or is still running. Have it return from main or call exit.");
  }
  if (fields.front() == handover::kProblem) return AddProblem(program, fields.at(1));
  for (std::size_t i = 0; fields.at(i) == handover::kPart; i += 3) {
    AddPart(program, fields.at(i + 1), ProfileFromJson(fields.at(i + 2)));
  }
}

}  // namespace

CountedProgram CountProgram(const std::vector<std::string>& command, const BackendSpec& backend) {
  const ScratchFolder scratch;
  const fs::path counts = scratch.path() / "counts";
  fs::create_directory(counts);
  const fs::path injected = FindLibrary(WARPCHECK_INJECTED);
  Variables variables = {{handover::kFolderVariable, counts},
                         {"WARPCHECK_BACKEND", std::string(backend.name)},
                         {"NVTX_INJECTION64_PATH", injected}};
  if (backend.runs_on_host) {
    variables["LD_PRELOAD"] = PreloadedLibraries(scratch.path());
    // AddressSanitizer refuses to follow a preloaded library, in case that replaces malloc.
    const char* options = std::getenv("ASAN_OPTIONS");
    variables["ASAN_OPTIONS"] =
        fmt::format("verify_asan_link_order=0:{}", options == nullptr ? "" : options);
  } else {
    variables["CUDA_INJECTION64_PATH"] = injected;
  }
  CountedProgram program{.status = RunChild(command, variables)};
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(counts), {})) {
    ReadHandover(file, program);
  }
  return program;
}

}  // namespace warpcheck::internal::cli

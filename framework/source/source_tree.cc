#include "source/source_tree.h"

#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "core/text.h"

// warpcheck_enable() defines this array in an executable. TreeField names its elements.
extern "C" [[gnu::weak]] const char* const warpcheck_source_tree[];

namespace warpcheck::internal {
namespace {

namespace fs = std::filesystem;

enum TreeField {
  kRoot,
  kTimeOfCMakeLists,  // When the root's CMakeLists.txt was last written, as of the build.
  kCompilerCache,     // Empty if the build used none.
};

using FileTime = std::pair<time_t, long>;  // Seconds and nanoseconds.

std::optional<struct stat> FileStatus(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

// nvcc joins a relative path to its working folder, and names its own headers by way of "bin/..".
// The dots go, unless that leads to another file, as it can where the path passes through a link.
fs::path WithoutDots(const fs::path& path) {
  fs::path normal = path.lexically_normal();
  std::error_code ignored;
  if (normal == path || !FileStatus(path)) return normal;
  return fs::equivalent(path, normal, ignored) ? normal : path;
}

// The name in the project() command of a folder's CMakeLists.txt. Empty if there is none.
std::string ProjectIn(const fs::path& folder) {
  std::ifstream file(folder / "CMakeLists.txt");
  for (std::string before; std::getline(file, before, '(');) {
    const std::string_view command = Trim(std::string_view(before).substr(before.rfind('\n') + 1));
    if (command != "project" && command != "PROJECT") continue;
    std::string name;
    file >> name;
    return name.substr(0, name.find(')'));
  }
  return "";
}

// The same file in this checkout, if the path leads into another: one that has this project in the
// same place, or one that no longer exists. A checkout may begin above the source root.
std::optional<fs::path> InOwnCheckout(const fs::path& path) {
  constexpr int kMostLevelsAbove = 2;
  if (warpcheck_source_tree == nullptr) return std::nullopt;
  const fs::path root = warpcheck_source_tree[kRoot];
  const std::string project = ProjectIn(root);
  fs::path own = root;
  for (int level = 0; level <= kMostLevelsAbove; ++level, own = own.parent_path()) {
    fs::path other;
    for (const fs::path& part : path.parent_path()) {
      other /= part;
      fs::path file = own / path.lexically_relative(other);
      if (other == own || !FileStatus(file)) continue;
      const bool is_same_project =
          !project.empty() && ProjectIn(other / root.lexically_relative(own)) == project;
      if (is_same_project || !FileStatus(other)) return file;
    }
  }
  return std::nullopt;
}

// When the last of the program and its libraries was linked, or was copied to this machine.
FileTime ArrivalOfProgram() {
  FileTime latest;
  const auto visit = [](dl_phdr_info* object, std::size_t, void* result) {
    const bool is_program = *object->dlpi_name == '\0';
    if (const auto status = FileStatus(is_program ? "/proc/self/exe" : object->dlpi_name)) {
      FileTime& time = *static_cast<FileTime*>(result);
      time = std::max(time, {status->st_ctim.tv_sec, status->st_ctim.tv_nsec});
    }
    return 0;
  };
  dl_iterate_phdr(visit, &latest);
  return latest;
}

// Whether the times of the source files can be trusted. A fresh checkout, or a copy, makes every
// file look new, which shows in the time of the root's CMakeLists.txt.
bool TreeKeptItsTimes() {
  if (warpcheck_source_tree == nullptr) return false;
  const auto status = FileStatus(fs::path(warpcheck_source_tree[kRoot]) / "CMakeLists.txt");
  return status && std::to_string(status->st_mtime) == warpcheck_source_tree[kTimeOfCMakeLists];
}

// What is known of the files that the process's device code was compiled from. Hold `mutex` to use
// it.
struct CompiledFiles {
  static CompiledFiles& Process() {
    static auto& files = *new CompiledFiles;
    return files;
  }

  const std::string& Locate(const std::string& compiled_path) {
    const auto [entry, is_new] = located.try_emplace(compiled_path);
    if (is_new) {
      const fs::path path = WithoutDots(compiled_path);
      entry->second = InOwnCheckout(path).value_or(path);
      sizes.try_emplace(entry->second);
    }
    return entry->second;
  }

  std::mutex mutex;
  std::map<std::string, std::string> located;
  std::map<std::string, std::uint64_t> sizes;  // By located path. 0 where no cubin has told it.
  bool (*is_built_in)(const std::string& file) = nullptr;
};

}  // namespace

std::string LocateSource(const std::string& compiled_path) {
  CompiledFiles& files = CompiledFiles::Process();
  const std::lock_guard lock(files.mutex);
  return files.Locate(compiled_path);
}

void NoteCompiledSize(const std::string& compiled_path, std::uint64_t bytes) {
  CompiledFiles& files = CompiledFiles::Process();
  const std::lock_guard lock(files.mutex);
  files.sizes[files.Locate(compiled_path)] = bytes;
}

void NoteRunTimeCode(bool (*is_built_in)(const std::string& file)) {
  CompiledFiles& files = CompiledFiles::Process();
  const std::lock_guard lock(files.mutex);
  files.is_built_in = is_built_in;
}

bool HasChangedSinceBuild(const std::string& file) {
  CompiledFiles& files = CompiledFiles::Process();
  const std::lock_guard lock(files.mutex);
  const auto compiled = files.sizes.find(file);
  const auto status = FileStatus(file);
  if (compiled == files.sizes.end() || !status) return false;
  if (files.is_built_in != nullptr && !files.is_built_in(file)) return false;

  // A time in the future comes from another machine's clock, and says nothing.
  const bool is_newer =
      FileTime(status->st_mtim.tv_sec, status->st_mtim.tv_nsec) > ArrivalOfProgram() &&
      status->st_mtime <= std::time(nullptr) + 1;
  if (is_newer && TreeKeptItsTimes()) return true;
  // After an edit to a comment, such as a new tag, a cache gives the object with the old size.
  const bool may_be_cached =
      warpcheck_source_tree == nullptr || *warpcheck_source_tree[kCompilerCache] != '\0';
  return compiled->second != 0 && std::cmp_not_equal(compiled->second, status->st_size) &&
         (is_newer || !may_be_cached);
}

}  // namespace warpcheck::internal

#include "source/libraries.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "core/settings.h"
#include "source/source_files.h"

// warpcheck_enable() defines this array in an executable. A null pointer ends it.
extern "C" [[gnu::weak]] const char* const warpcheck_library_folders[];

namespace warpcheck::internal {
namespace {

namespace fs = std::filesystem;

// A compiler searches these without being told to, so no command names them.
constexpr const char* kSystemFolders[] = {"/usr/include", "/usr/local/include"};

fs::path WithoutLinks(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path.lexically_normal() : resolved;
}

bool LiesInLibraryFolder(const fs::path& file, std::vector<fs::path> folders) {
  if (file.extension() == ".cu") return false;
  folders.insert(folders.end(), std::begin(kSystemFolders), std::end(kSystemFolders));
  for (const char* const* folder = warpcheck_library_folders; folder && *folder; ++folder) {
    folders.emplace_back(*folder);
  }
  const std::string path = WithoutLinks(file);
  return std::ranges::any_of(folders, [&](const fs::path& folder) {
    return path.starts_with((WithoutLinks(folder) / "").native());
  });
}

// What the process has learnt about files. Hold `mutex` to use it.
struct LibraryFiles {
  static LibraryFiles& Process() {
    static auto& files = *new LibraryFiles;
    return files;
  }

  std::mutex mutex;
  std::set<std::string> noted;
  std::vector<fs::path> setting;  // The value of the setting for which `judged` holds.
  std::map<std::string, bool> judged;
};

}  // namespace

bool IsLibraryFile(const std::string& file) {
  if (IsToolkitHeader(file)) return true;
  // A Profile may be printed from anywhere, so no caller has the settings to pass down.
  std::vector<fs::path> setting = ProcessSettings().library_folders;
  LibraryFiles& files = LibraryFiles::Process();
  const std::lock_guard lock(files.mutex);
  if (files.noted.contains(file)) return true;
  if (setting != files.setting) {
    files.setting = std::move(setting);
    files.judged.clear();
  }
  const auto [entry, is_new] = files.judged.try_emplace(file);
  if (is_new) entry->second = LiesInLibraryFolder(file, files.setting);
  return entry->second;
}

void NoteLibraryFile(const std::string& file) {
  LibraryFiles& files = LibraryFiles::Process();
  const std::lock_guard lock(files.mutex);
  files.noted.insert(file);
}

}  // namespace warpcheck::internal

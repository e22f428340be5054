#include "baseline/checker/misplaced_baselines.h"

#include <algorithm>
#include <system_error>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "baseline/files/baselines.h"
#include "core/backends.h"

namespace warpcheck::internal {
namespace {

namespace fs = std::filesystem;

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void RequireNoDanglingLink(const fs::path& file) {
  std::error_code ignored;
  for (fs::path path = file; path.has_relative_path() && !Exists(path); path = path.parent_path()) {
    if (!fs::is_symlink(path, ignored)) continue;
    throw Error(fmt::format(
        "{} is a symbolic link to {}, which does not exist. Mend the link, or remove it.",
        path.string(), fs::read_symlink(path, ignored).string()));
  }
}

}  // namespace

void RequireSourceTree(const BuildTarget& target) {
  const bool is_in_tree = target.named_by == NamedBy::kDefault ||
                          (target.named_by == NamedBy::kCMake && !target.relative_folder.empty());
  if (!is_in_tree || Exists(target.folder)) return;
  // The top folder of a tree that was moved may still exist, if it holds the build folder, so the
  // tree is known by its CMakeLists.txt. A default folder is expectations/<target>, beside the
  // CMakeLists.txt that defines the target.
  const fs::path tree = target.named_by == NamedBy::kDefault
                            ? fs::path(target.folder).parent_path().parent_path()
                            : fs::path(target.source_root);
  if (Exists(tree / "CMakeLists.txt")) return;
  throw Error(fmt::format(
      "{} was built from {}, and that source tree is no longer there, so its baselines cannot be "
      "found. Build it again, or set WARPCHECK_EXPECTATIONS to where {} is now.",
      target.name, tree.string(), fs::path(target.folder).lexically_relative(tree).string()));
}

void RequireFolderInReach(const BuildTarget& target, const Origin& origin) {
  RequireSourceTree(target);
  RequireNoDanglingLink(ArchitectureFile(target.folder, origin));
  if (target.named_by == NamedBy::kDefault || Exists(target.folder)) return;
  throw Error(fmt::format(
      "{} names the folder {}, which does not exist. Correct the path. If there are no baselines "
      "yet, create the folder, or record them with WARPCHECK_UPDATE=1.",
      target.named_by == NamedBy::kSetting ? "WARPCHECK_EXPECTATIONS"
                                           : "The EXPECTATIONS argument of " + target.name,
      target.folder));
}

void RequireSameGpuBackend(const BuildTarget& target, const Origin& origin) {
  if (BackendOf(origin).runs_on_host || Exists(ArchitectureFile(target.folder, origin))) return;
  for (const BackendSpec& other : kBackends) {
    if (!other.counts || other.runs_on_host) continue;
    const fs::path file =
        ArchitectureFile(target.folder, {.backend = std::string(other.name), .arch = origin.arch});
    if (!Exists(file)) continue;
    throw Error(
        fmt::format("The baselines in {} are those of the {} backend, and {} has none for this "
                    "GPU. Set WARPCHECK_BACKEND={}, or record its own with WARPCHECK_UPDATE=1.",
                    file.string(), other.name, origin.backend, other.name));
  }
}

std::vector<fs::path> NearbyFolders(const BuildTarget& target, const Origin& origin) {
  const bool is_default = target.named_by == NamedBy::kDefault;
  const fs::path folder = target.folder;
  if (Exists(is_default ? folder : ArchitectureFile(folder, origin))) return {};
  std::vector<fs::path> nearby;
  std::error_code ignored;
  for (const fs::path& each :
       fs::directory_iterator(is_default ? folder.parent_path() : folder, ignored)) {
    // A backend's subfolder holds files of the same names.
    const bool is_of_a_backend = !BackendOfFolder(each.filename().native()).baseline_folder.empty();
    if (!is_of_a_backend && Exists(ArchitectureFile(each, origin))) nearby.push_back(each);
  }
  // A user may name the folder in which the model's file lies, rather than the one above it.
  const fs::path above = (folder / "..").lexically_normal();
  if (!is_default && fs::equivalent(ArchitectureFile(above, origin).parent_path(), folder, ignored))
    nearby.push_back(above);
  std::ranges::sort(nearby);
  return nearby;
}

}  // namespace warpcheck::internal

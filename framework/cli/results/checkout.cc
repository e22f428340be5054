#include "cli/results/checkout.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "cli/formats/terminal.h"

namespace warpcheck::internal::cli {
namespace {

namespace fs = std::filesystem;

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool StaysInside(const fs::path& relative) {
  return !relative.empty() && relative.is_relative() &&
         *relative.lexically_normal().begin() != "..";
}

std::vector<fs::path> FolderAndAncestors(fs::path folder) {
  std::vector<fs::path> folders = {folder};
  while (folder.has_relative_path()) folders.push_back(folder = folder.parent_path());
  return folders;
}

// Makes a recorded path relative to the project's top. Under ccache, a compiler sees paths that
// climb out of the build folder. Without the climb, they usually start at the project's top.
fs::path InProject(const fs::path& recorded, const fs::path& recorded_root) {
  if (recorded.is_absolute()) return recorded.lexically_normal().lexically_relative(recorded_root);
  return (fs::path("/") / recorded).lexically_normal().relative_path();
}

// Paths that must exist in a copy of the project, relative to its top.
std::vector<fs::path> Landmarks(const Results& results) {
  std::vector<fs::path> landmarks = {results.target.relative_folder};
  if (!results.tests.empty()) {
    landmarks.push_back(InProject(results.tests.front().location.file, results.target.source_root));
  }
  std::erase_if(landmarks, [](const fs::path& path) { return !StaysInside(path) || path == "."; });
  return landmarks;
}

// The project may be a subfolder of the repository, so each ending of its recorded path is tried.
std::optional<fs::path> FindRoot(const Results& results) {
  const fs::path recorded = results.target.source_root;
  if (!recorded.is_absolute()) return std::nullopt;
  const std::vector<fs::path> landmarks = Landmarks(results);
  for (const fs::path& folder : FolderAndAncestors(fs::current_path())) {
    for (const fs::path& above : FolderAndAncestors(recorded)) {
      fs::path root = above == recorded ? folder : folder / recorded.lexically_relative(above);
      if (std::ranges::any_of(landmarks, [&](const fs::path& each) { return Exists(root / each); }))
        return root;
    }
  }
  return Exists(recorded) ? std::optional(recorded) : std::nullopt;
}

fs::path PlaceInRepository(const fs::path& root) {
  const char* workspace = std::getenv("GITHUB_WORKSPACE");
  for (const fs::path& folder : FolderAndAncestors(root)) {
    if (Exists(folder / ".git") || (workspace != nullptr && folder == workspace))
      return root.lexically_relative(folder);
  }
  return {};
}

}  // namespace

Checkout::Checkout(const Results& results, const std::string& root)
    : recorded_root_(results.target.source_root),
      root_(root.empty() ? FindRoot(results) : fs::canonical(root)),
      root_in_repository_(PlaceInRepository(root_.value_or(recorded_root_))) {}

std::string Checkout::InRepository(const std::string& path) const {
  const fs::path in_project = InProject(path, recorded_root_);
  const fs::path relative = (root_in_repository_ / in_project).lexically_normal();
  return !in_project.empty() && StaysInside(relative) ? relative.string() : path;
}

fs::path Checkout::ExpectationsOf(const BuildTarget& target) const {
  const std::string name = Printable(target.name);
  if (target.folder.empty() && target.relative_folder.empty()) {
    throw Error(
        fmt::format("The results of {} name no folder of expectations, and accept needs one. If "
                    "they are from `warpcheck run --baseline FILE.toml`, update that file by "
                    "running again with WARPCHECK_UPDATE=1, or give --baseline a folder.",
                    name));
  }
  if (target.relative_folder.empty()) {
    // Results may come from anywhere, so they create nothing outside the project that made them.
    if (Exists(target.folder) || root_ == recorded_root_) return target.folder;
    throw Error(
        fmt::format("The expectations of {} were outside its project, in \"{}\". Say where they "
                    "are here with --expectations.",
                    name, Printable(target.folder)));
  }
  if (!StaysInside(target.relative_folder)) {
    throw Error(
        fmt::format("The results put the expectations of {} in \"{}\", which leads out of the "
                    "project. Run the tests again, or use --expectations.",
                    name, Printable(target.relative_folder)));
  }
  if (!root_) {
    throw Error(
        fmt::format("Could not find the project of {}, which was in {} when the tests ran. Run "
                    "this in your checkout, or name its top folder with --root.",
                    name, Printable(target.source_root)));
  }
  return (*root_ / target.relative_folder).lexically_normal();
}

}  // namespace warpcheck::internal::cli

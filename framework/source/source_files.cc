#include "source/source_files.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

#include "core/text.h"
#include "source/source_tree.h"

namespace warpcheck::internal {
namespace {

namespace fs = std::filesystem;

// Remembers a function of a path for the life of the process.
template <auto kCompute>
const auto& Cached(const std::string& file) {
  static std::mutex mutex;
  static auto& results = *new std::map<std::string, decltype(kCompute(file))>;
  const std::lock_guard lock(mutex);
  auto found = results.find(file);
  if (found == results.end()) found = results.emplace(file, kCompute(file)).first;
  return found->second;
}

std::optional<std::vector<std::string>> ReadLines(const std::string& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored) || HasChangedSinceBuild(file)) return std::nullopt;
  std::ifstream in(file);
  if (!in) return std::nullopt;
  std::vector<std::string> lines;
  for (std::string line; std::getline(in, line);) {
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(std::move(line));
  }
  return lines;
}

bool LiesInToolkit(const std::string& file) {
  const fs::path path = fs::path(file).lexically_normal();
  if (path.extension() == ".cu") return false;

  // These hold for a Profile that was recorded on another machine, and for a checkout of CCCL.
  // Triton's own functions, such as tl.sum, are to its kernels what the toolkit's are to CUDA's.
  for (const char* landmark : {"/usr/local/cuda", "/x86_64-linux/include/", "/sbsa-linux/include/",
                               "/aarch64-linux/include/", "/include/cccl/", "/include/cub/",
                               "/include/thrust/", "/include/c++/", "/cub/cub/", "/thrust/thrust/",
                               "/libcudacxx/include/", "triton/language/"}) {
    if (path.native().find(landmark) != std::string::npos) return true;
  }
  std::error_code ignored;
  for (fs::path folder = path.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (fs::exists(folder / "cuda_runtime_api.h", ignored)) return true;
  }
  return false;
}

}  // namespace

const std::vector<std::string>* SourceLines(const std::string& file) {
  const auto& lines = Cached<ReadLines>(file);
  return lines ? &*lines : nullptr;
}

std::optional<std::string_view> SourceText(const SourceLocation& location) {
  const auto* lines = SourceLines(location.file);
  if (lines == nullptr || location.line < 1 || location.line > std::ssize(*lines)) {
    return std::nullopt;
  }
  return Trim((*lines)[location.line - 1]);
}

std::vector<std::string_view> Tags(std::string_view line) {
  constexpr std::string_view kMark = "warpcheck:";
  constexpr std::string_view kPythonMark = "# warpcheck:";  // In a Triton kernel.
  constexpr std::string_view kSeparators = ", \t*/";
  const std::size_t comment = std::min({line.find("//"), line.find("/*"), line.find(kPythonMark)});
  const std::size_t mark = line.find(kMark, comment);
  if (mark == std::string_view::npos || line.substr(mark + kMark.size()).starts_with(':'))
    return {};

  std::string_view rest = line.substr(mark + kMark.size());
  rest = rest.substr(0, std::min(rest.find("*/"), rest.find("//")));
  std::vector<std::string_view> tags;
  for (std::size_t start = rest.find_first_not_of(kSeparators); start != std::string_view::npos;) {
    const std::size_t end = rest.find_first_of(kSeparators, start);
    tags.push_back(rest.substr(start, end - start));
    start = rest.find_first_not_of(kSeparators, end);
  }
  return tags;
}

bool IsToolkitHeader(const std::string& file) { return Cached<LiesInToolkit>(file); }

}  // namespace warpcheck::internal

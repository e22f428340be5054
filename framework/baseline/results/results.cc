#include "baseline/results/results.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <random>

#include <fmt/core.h>

#include "baseline/files/safe_io.h"
#include "baseline/results/results_form.h"
#include "source/libraries.h"
#include "source/source_files.h"
#include "source/stacks.h"

namespace warpcheck::internal {
namespace {

namespace fs = std::filesystem;

void ListLibraryFiles(const Stack& stack, Results& results) {
  for (const SourceLocation& frame : UserFrames(stack)) {
    if (!IsLibraryFile(frame.file)) continue;
    auto& files = results.library_files ? *results.library_files : results.library_files.emplace();
    if (std::ranges::find(files, frame.file) == files.end()) files.push_back(frame.file);
  }
}

void AttachSourcesOf(const Profile& profile, Results& results) {
  for (const Gap& gap : profile.measurement().gaps) ListLibraryFiles(gap.stack, results);
  for (const Site& site : profile.sites()) {
    ListLibraryFiles(site.stack, results);
    for (const SourceLocation& frame : UserFrames(site.stack)) {
      if (const auto* lines = SourceLines(frame.file))
        results.sources.try_emplace(frame.file, *lines);
    }
  }
}

std::string FileStem(const BuildTarget& target) {
  constexpr std::size_t kLongestTarget = 100;
  std::string stem = target.name.substr(0, kLongestTarget);
  std::ranges::replace_if(stem, [](unsigned char each) { return std::isalnum(each) == 0; }, '_');
  return stem;
}

// The name has a random part, since process ids and clocks both repeat from one container to the
// next.
std::string UniqueName(const Results& results) {
  std::random_device random;
  return fmt::format("{}-{}-{:08x}{:08x}.json", FileStem(results.target), results.finished_at,
                     random(), random());
}

void WriteResultsAt(const fs::path& path, const Results& results) {
  ReplaceFile(path,
              PrintJson([&](const JsonWriter& out) { json_form::Write(out, results); }) + '\n');
}

std::vector<std::string> Unpack(std::string_view packed) {
  std::vector<std::string> names;
  while (!packed.empty()) packed.remove_prefix(names.emplace_back(packed.data()).size() + 1);
  return names;
}

// Whether the executable has so many more tests than the process ran that they are listed apart.
bool RanSmallPart(const Results& results) {
  constexpr std::size_t kMostListedForEachRun = 100;
  std::size_t left = kMostListedForEachRun * std::max<std::size_t>(results.tests.size(), 1);
  for (const char letter : results.packed_tests) {
    if (letter == '\0' && left-- == 0) return true;
  }
  return false;
}

// Lists the tests in a file of their own, unless another process has written that already.
void SetTestListAside(const fs::path& folder, Results& results) {
  results.test_list = fmt::format("{}-{:016x}{}", FileStem(results.target),
                                  std::hash<std::string>()(results.packed_tests), kTestListEnding);
  const fs::path path = folder / *results.test_list;
  std::error_code error;
  if (fs::exists(path, error)) return;
  const Results list{.target = results.target,
                     .finished_at = results.finished_at,
                     .listed_tests = Unpack(results.packed_tests)};
  // Several processes may get here at once. Each writes its own file, and any of them will do.
  const fs::path own = folder / (UniqueName(list) + ".part");
  WriteResultsAt(own, list);
  fs::rename(own, path, error);
  if (!error) return;
  throw Error(fmt::format("Could not write {}: {}. Check the path and its permissions.",
                          path.string(), error.message()));
}

}  // namespace

std::string_view Name(Outcome outcome) {
  constexpr std::array kNames = {"passed", "failed_baseline", "failed", "skipped", "unfinished"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

void AttachSources(Results& results) {
  for (const Profile& profile : results.shared_profiles) AttachSourcesOf(profile, results);
  for (const TestRun& test : results.tests) {
    for (const Profile& profile : test.profiles) AttachSourcesOf(profile, results);
    for (const BaselineCheck& check : test.checks) AttachSourcesOf(check.profile, results);
  }
}

fs::path WriteResults(const fs::path& folder, Results results) {
  CreateFolder(folder);
  if (RanSmallPart(results)) {
    SetTestListAside(folder, results);
  } else if (!results.packed_tests.empty()) {
    results.listed_tests = Unpack(results.packed_tests);
  }
  fs::path path = folder / UniqueName(results);
  WriteResultsAt(path, results);
  return path;
}

}  // namespace warpcheck::internal

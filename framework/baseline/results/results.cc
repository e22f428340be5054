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

// The name has a random part, since process ids and clocks both repeat from one container to the
// next.
std::string UniqueName(const Results& results) {
  constexpr std::size_t kLongestTarget = 100;
  std::string target = results.target.name.substr(0, kLongestTarget);
  std::ranges::replace_if(target, [](unsigned char each) { return std::isalnum(each) == 0; }, '_');
  std::random_device random;
  return fmt::format("{}-{}-{:08x}{:08x}.json", target, results.finished_at, random(), random());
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

fs::path WriteResults(const fs::path& folder, const Results& results) {
  CreateFolder(folder);
  fs::path path = folder / UniqueName(results);
  ReplaceFile(path,
              PrintJson([&](const JsonWriter& out) { json_form::Write(out, results); }) + '\n');
  return path;
}

}  // namespace warpcheck::internal

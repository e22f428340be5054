#include "cli/results/result_files.h"

#include <algorithm>
#include <set>
#include <string_view>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "baseline/files/safe_io.h"
#include "baseline/results/results_form.h"
#include "source/libraries.h"

namespace warpcheck::internal::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestResults = std::size_t{1} << 30;

constexpr std::string_view kHowToSave =
    "Run the tests with WARPCHECK_RESULTS set to a folder's absolute path, and give that folder.";

bool IsTestList(const fs::path& file) { return file.native().ends_with(kTestListEnding); }

// `visited` holds real paths, so that links which form a circle are followed once.
void AddFilesUnder(const fs::path& folder, std::set<fs::path>& visited,
                   std::vector<fs::path>& files) {
  if (!visited.insert(fs::canonical(folder)).second) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (std::error_code ignored; entry.is_symlink() && !entry.exists(ignored)) {
      throw Error(fmt::format(
          "{} is a symbolic link to {}, which does not exist, so results may be missing. Mend the "
          "link, or remove it.",
          entry.path().string(), fs::read_symlink(entry).string()));
    }
    if (entry.is_directory()) {
      AddFilesUnder(entry, visited, files);
    } else if (entry.path().extension() == ".json" && !IsTestList(entry)) {
      files.push_back(entry);
    }
  }
}

std::vector<fs::path> ResultFilesAt(const fs::path& path) {
  if (!fs::exists(path))
    throw Error(fmt::format("{} does not exist. {}", path.string(), kHowToSave));
  if (!fs::is_directory(path)) return {path};
  std::set<fs::path> visited;
  std::vector<fs::path> files;
  AddFilesUnder(path, visited, files);
  if (files.empty()) throw Error(fmt::format("{} holds no results. {}", path.string(), kHowToSave));
  std::ranges::sort(files);
  return files;
}

void RequireSatisfiable(const BaselineCheck& check, const JsonSource& source) {
  for (const MetricComparison& metric : check.comparison.metrics) {
    const Expectation& expected = metric.expected;
    const bool has_number = expected.value || expected.min || expected.max;
    if (!has_number && metric.change == Change::kUnlisted) continue;
    if (has_number && (!expected.min || !expected.max || *expected.min <= *expected.max)) continue;
    source.Reject(fmt::format("no value could meet {} of {}", expected.metric, check.key));
  }
}

// The document must have been read as Results, so that its members are known to be there.
std::set<std::string> FindUnknownMetrics(const JsonReader& document) {
  const auto for_each = [](const JsonReader& array, const auto& visit) {
    for (std::size_t i = 0; i < array.Size(); ++i) visit(array.Element(i));
  };
  std::set<std::string> names;
  const auto add = [&](const JsonReader& profile) { names.merge(UnknownMetrics(profile)); };
  for_each(document.Member("shared_profiles"), add);
  for_each(document.Member("tests"), [&](const JsonReader& test) {
    for_each(test.Member("profiles"), add);
    for_each(test.Member("checks"), [&](const JsonReader& check) { add(check.Member("profile")); });
  });
  return names;
}

}  // namespace

std::vector<fs::path> FindResultFiles(std::span<const std::string> paths) {
  std::set<fs::path> seen;
  std::vector<fs::path> files;
  for (const std::string& path : paths) {
    for (const fs::path& file : ResultFilesAt(path)) {
      if (!IsTestList(file) && seen.insert(fs::weakly_canonical(file)).second)
        files.push_back(file);
    }
  }
  if (files.empty() && !paths.empty())
    throw Error(fmt::format("{} holds no results. {}", paths.front(), kHowToSave));
  return files;
}

Results ReadResults(const fs::path& file) {
  const JsonSource source{.name = file.native(),
                          .fix = "Run the tests again with WARPCHECK_RESULTS"};
  const std::optional<std::string> text = ReadFile(file, kLargestResults);
  if (!text) source.Reject("there is no such file");
  Results results;
  ParseJson(*text, source, [&](const JsonReader& document) {
    json_form::ReadDocument(document, json_form::kResultsFormat, results);
    results.unknown_metrics = FindUnknownMetrics(document);
  });
  for (const TestRun& test : results.tests) {
    for (const BaselineCheck& check : test.checks) RequireSatisfiable(check, source);
  }
  if (const auto& shard = results.shard; shard && shard->index >= shard->total)
    source.Reject(fmt::format("there is no shard {} among {}", shard->index, shard->total));
  if (const auto& list = results.test_list;
      list && (!IsTestList(*list) || list->find('/') != list->npos))
    source.Reject(fmt::format("its test_list is not the name of a *{} file", kTestListEnding));
  if (results.library_files) std::ranges::for_each(*results.library_files, NoteLibraryFile);
  return results;
}

}  // namespace warpcheck::internal::cli

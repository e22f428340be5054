#include "cli/result_set.h"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/catalogue.h"
#include "core/describe.h"
#include "report/wording.h"

namespace warpcheck::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHowToSave =
    "Run the tests with WARPCHECK_RESULTS set to a folder's absolute path, and give that folder.";

std::vector<fs::path> FilesUnder(const fs::path& path) {
  if (!fs::exists(path))
    throw Error(fmt::format("{} does not exist. {}", path.string(), kHowToSave));
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".json" && !entry.is_directory()) files.push_back(entry.path());
  }
  if (files.empty()) throw Error(fmt::format("{} holds no results. {}", path.string(), kHowToSave));
  std::ranges::sort(files);
  return files;
}

std::optional<Origin> OriginOf(const Results& results) {
  for (const TestRun& test : results.tests) {
    if (!test.profiles.empty()) return test.profiles.front().origin();
    if (!test.checks.empty()) return test.checks.front().profile.origin();
  }
  if (results.shared_profiles.empty()) return std::nullopt;
  return results.shared_profiles.front().origin();
}

// A run that measured nothing has no device to tell it by, and may be another machine's failure. So
// only a later run in its own folder replaces it.
bool Replaces(const Process& later, const Process& earlier) {
  if (!earlier.origin) return later.file.parent_path() == earlier.file.parent_path();
  const auto conditions = [](const Process& process) {
    return std::tuple(Describe(*process.origin), process.origin->sm_count,
                      process.results.target.compiler);
  };
  return later.origin && conditions(later) == conditions(earlier);
}

struct LaterRun {
  Process* process;
  const TestRun* run;
};

void NoteDifferences(const Process& earlier, const TestRun& old_run, const LaterRun& later) {
  for (const BaselineCheck& check : later.run->checks) {
    const auto old_check = std::ranges::find(old_run.checks, check.key, &BaselineCheck::key);
    if (old_check == old_run.checks.end()) continue;
    if (const auto difference = Disagreement(old_check->profile, check.profile)) {
      later.process->replaced.emplace(
          check.key,
          fmt::format("This is the later of two runs that disagree: {}. The earlier is in {}.",
                      *difference, earlier.file.string()));
    }
  }
}

void DropReplacedRuns(std::vector<Process>& processes) {
  // By target and test.
  std::map<std::pair<std::string, std::string>, std::vector<LaterRun>> later_runs;
  for (std::size_t i = processes.size(); i-- > 0;) {
    Process& process = processes[i];
    const std::string& target = process.results.target.name;
    std::erase_if(process.results.tests, [&](const TestRun& run) {
      for (const LaterRun& later : later_runs[{target, run.name}]) {
        if (!Replaces(*later.process, process)) continue;
        // A skip hides no result, but it is all that an unfinished test may ever give.
        if (later.run->outcome == Outcome::kSkipped && run.outcome != Outcome::kUnfinished)
          continue;
        NoteDifferences(process, run, later);
        return true;
      }
      return false;
    });
    for (const TestRun& run : process.results.tests) {
      later_runs[{target, run.name}].push_back({&process, &run});
    }
  }
}

std::string Numbered(const std::string& name, std::size_t index) {
  return fmt::format("{}#{}", name, index + 1);
}

}  // namespace

std::vector<Process> ReadProcesses(std::span<const std::string> paths) {
  std::vector<Process> processes;
  for (const std::string& path : paths) {
    for (const fs::path& file : FilesUnder(path)) {
      Process& process = processes.emplace_back(Process{file, ReadResults(file)});
      process.origin = OriginOf(process.results);
    }
  }
  std::ranges::stable_sort(processes, {},
                           [](const Process& each) { return each.results.finished_at; });
  DropReplacedRuns(processes);
  return processes;
}

std::optional<std::string> FailureNote(const TestRun& test) {
  if (test.outcome == Outcome::kUnfinished) {
    return "The test's process saved no results: it crashed, was killed, or is still running.";
  }
  if (test.outcome != Outcome::kFailed) return std::nullopt;
  return "The test failed for another reason than a baseline. See its output.";
}

std::vector<NamedProfile> ProfilesOf(const TestRun& test) {
  std::vector<NamedProfile> profiles;
  std::set<std::string> checked;
  for (const BaselineCheck& check : test.checks) {
    profiles.push_back({check.key, check.profile, &check});
    checked.insert(ToJson(check.profile));
  }
  for (std::size_t i = 0; i < test.profiles.size(); ++i) {
    if (!checked.empty() && checked.contains(ToJson(test.profiles[i]))) continue;
    const bool is_named =
        i > 0 || std::ranges::count(test.checks, test.name, &BaselineCheck::key) > 0;
    profiles.push_back({is_named ? Numbered(test.name, i) : test.name, test.profiles[i]});
  }
  return profiles;
}

std::vector<NamedProfile> SharedProfilesOf(const Results& results) {
  std::vector<NamedProfile> profiles;
  for (const Profile& profile : results.shared_profiles) {
    const std::string name =
        fmt::format("(outside a test) {}", ShortKernelName(profile.kernels().front().name));
    const auto same = std::ranges::count_if(
        profiles, [&](const NamedProfile& each) { return each.name.starts_with(name + "#"); });
    profiles.push_back({Numbered(name, same), profile});
  }
  return profiles;
}

std::optional<std::string> Disagreement(const Profile& one, const Profile& other) {
  for (const std::string& name : one.Metrics()) {
    const Metric* metric = FindMetric(name);
    if (metric != nullptr && metric->metric_class == MetricClass::kResource) continue;
    if (!other.Has(name) || DefaultTolerance(name).Allows(one[name], other[name])) continue;
    return fmt::format("{} was {}, then {}", name, FormatExactly(one[name]),
                       FormatExactly(other[name]));
  }
  return std::nullopt;
}

}  // namespace warpcheck::cli

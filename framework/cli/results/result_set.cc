#include "cli/results/result_set.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "cli/formats/report.h"
#include "cli/formats/terminal.h"
#include "cli/results/result_files.h"
#include "core/describe.h"
#include "core/kernel_name.h"
#include "report/wording.h"

namespace warpcheck::internal::cli {
namespace {

namespace fs = std::filesystem;

std::optional<Origin> OriginOf(const Results& results) {
  for (const TestRun& test : results.tests) {
    if (!test.profiles.empty()) return test.profiles.front().origin();
    if (!test.checks.empty()) return test.checks.front().profile.origin();
  }
  if (results.shared_profiles.empty()) return std::nullopt;
  return results.shared_profiles.front().origin();
}

// Whether two processes had the same compiler and device. One that measured nothing does not name
// its device, so its settings are compared instead.
bool RanAlike(const TestProcess& later, const TestProcess& earlier) {
  if (later.results.target.compiler != earlier.results.target.compiler) return false;
  if (later.origin && earlier.origin) {
    return Describe(*later.origin) == Describe(*earlier.origin) &&
           later.origin->sm_count == earlier.origin->sm_count;
  }
  const auto& runner = earlier.results.runner;
  if (!runner || !later.results.runner) return !earlier.origin;
  return runner->settings == later.results.runner->settings;
}

// Both the folder and the machine must match. Two machines' results may have been put in one
// folder, and two containers on one machine look alike but have a folder each.
bool RanInOnePlace(const TestProcess& one, const TestProcess& other) {
  const auto place = [](const TestProcess& process) {
    const Runner runner = process.results.runner.value_or(Runner());
    return std::tuple(process.folder, runner.host, runner.boot);
  };
  return place(one) == place(other);
}

bool HasFailed(const TestRun& run) {
  return run.outcome != Outcome::kPassed && run.outcome != Outcome::kSkipped;
}

struct LaterRun {
  TestProcess* process;
  const TestRun* run;
};

void NoteDifferences(const TestProcess& earlier, const TestRun& old_run, const LaterRun& later) {
  for (const BaselineCheck& check : later.run->checks) {
    const auto old_check = std::ranges::find(old_run.checks, check.key, &BaselineCheck::key);
    if (old_check == old_run.checks.end()) continue;
    if (const auto difference = DescribeDisagreement(old_check->profile, check.profile)) {
      later.process->replaced.emplace(
          check.key,
          fmt::format("This is the later of two runs that disagree: {}. The earlier is in {}.",
                      *difference, earlier.file.string()));
    }
  }
}

// Goes from the newest process to the oldest, and drops each run that a later one replaces.
void DropReplacedRuns(std::vector<TestProcess>& processes) {
  // By target and test.
  std::map<std::pair<std::string, std::string>, std::vector<LaterRun>> later_runs;
  for (std::size_t i = processes.size(); i-- > 0;) {
    TestProcess& process = processes[i];
    const std::string& target = process.results.target.name;
    std::erase_if(process.results.tests, [&](const TestRun& run) {
      for (const LaterRun& later : later_runs[{target, run.name}]) {
        if (!RanAlike(*later.process, process)) continue;
        if (!RanInOnePlace(*later.process, process)) {
          if (HasFailed(run) && later.run->outcome == Outcome::kPassed)
            process.passed_elsewhere.insert(run.name);
          continue;
        }
        // A later skip does not replace a result. It does replace an unfinished run, since that
        // test may never give anything else.
        if (later.run->outcome == Outcome::kSkipped && run.outcome != Outcome::kUnfinished)
          continue;
        NoteDifferences(process, run, later);
        return true;
      }
      return false;
    });
    for (const TestRun& run : process.results.tests) {
      later_runs[{target, run.name}].push_back({.process = &process, .run = &run});
    }
  }
}

// Keeps one copy of each executable's list of tests, however many results have it or name it.
class TestLists {
 public:
  using List = std::shared_ptr<const std::vector<std::string>>;

  List TakeFrom(TestProcess& process) {
    if (const auto& name = process.results.test_list) {
      const fs::path file = process.file.parent_path() / *name;
      List& list = by_file_[file];
      if (!list) list = Share(ReadList(file, process));
      return list;
    }
    return Share(std::exchange(process.results.listed_tests, {}));
  }

 private:
  static std::vector<std::string> ReadList(const fs::path& file, const TestProcess& process) {
    if (!fs::exists(file)) {
      throw Error(fmt::format(
          "Cannot read {}: the list of its executable's tests is in {}, which is not beside it. "
          "Copy the whole folder of results.",
          process.file.string(), Printable(file.filename().string())));
    }
    return ReadResults(file).listed_tests;
  }

  List Share(std::vector<std::string> tests) {
    return *lists_.insert(std::make_shared<const std::vector<std::string>>(std::move(tests))).first;
  }

  struct ByContents {
    bool operator()(const List& one, const List& other) const { return *one < *other; }
  };

  std::set<List, ByContents> lists_;
  std::map<fs::path, List> by_file_;
};

std::string Numbered(const std::string& name, std::size_t index) {
  return fmt::format("{}#{}", name, index + 1);
}

}  // namespace

std::vector<TestProcess> ReadProcesses(std::span<const std::string> paths) {
  std::vector<TestProcess> processes;
  TestLists lists;
  for (const fs::path& file : FindResultFiles(paths)) {
    const fs::path folder = fs::canonical(fs::absolute(file).parent_path());
    TestProcess& process = processes.emplace_back(
        TestProcess{.file = file, .folder = folder, .results = ReadResults(file)});
    process.listed_tests = lists.TakeFrom(process);
    process.origin = OriginOf(process.results);
  }
  std::ranges::stable_sort(processes, {},
                           [](const TestProcess& each) { return each.results.finished_at; });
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

std::optional<std::string> WhyFailureStillCounts(const TestProcess& process, const TestRun& test) {
  if (!process.passed_elsewhere.contains(test.name)) return std::nullopt;
  const auto& runner = process.results.runner;
  return fmt::format(
      "The test passed later, but in another folder, on another machine or after a restart, so "
      "this "
      "run{} still counts. If it is out of date, delete {}.",
      runner ? " on " + runner->host : "", process.file.string());
}

std::string UnknownMetricsNote(const std::set<std::string>& metrics, std::string_view consequence) {
  return fmt::format(
      "The results have metrics that this warpcheck does not know, so {}: {}. Upgrade warpcheck.",
      consequence, ListSome(std::vector(metrics.begin(), metrics.end())));
}

std::vector<NamedProfile> ProfilesOf(const TestRun& test) {
  std::vector<NamedProfile> profiles;
  std::set<std::string> checked;
  for (const BaselineCheck& check : test.checks) {
    profiles.push_back({.name = check.key, .profile = check.profile, .check = &check});
    checked.insert(ToJson(check.profile));
  }
  for (std::size_t i = 0; i < test.profiles.size(); ++i) {
    if (!checked.empty() && checked.contains(ToJson(test.profiles[i]))) continue;
    const bool needs_number =
        i > 0 || std::ranges::count(test.checks, test.name, &BaselineCheck::key) > 0;
    profiles.push_back(
        {.name = needs_number ? Numbered(test.name, i) : test.name, .profile = test.profiles[i]});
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
    profiles.push_back({.name = Numbered(name, same), .profile = profile});
  }
  return profiles;
}

std::optional<std::string> DescribeDisagreement(const Profile& earlier, const Profile& later) {
  const std::optional<MetricComparison> found = FindDisagreement(earlier, later);
  if (!found) return std::nullopt;
  return fmt::format("{} was {}, then {}", found->expected.metric,
                     FormatExactly(*found->expected.value), FormatExactly(*found->now));
}

}  // namespace warpcheck::internal::cli

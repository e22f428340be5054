#include <warpcheck/internal/test_journal.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include <warpcheck/internal/watch.h>

#include "baseline/checker/checker.h"
#include "core/command_line.h"
#include "core/settings.h"
#include "core/text.h"
#include "harness/guard.h"

namespace warpcheck::internal {
namespace {

// Reads a number that GoogleTest takes from a variable, or from version 1.18 on also from a flag.
std::optional<std::uint64_t> ShardSetting(std::string_view flag, const char* variable) {
  const char* value = std::getenv(variable);
  return ParseCount(Trim(ProcessFlagValue(flag).value_or(value == nullptr ? "" : value)));
}

std::optional<Shard> ThisShard(const std::string& filter) {
  const auto index = ShardSetting("--gtest_shard_index", "GTEST_SHARD_INDEX");
  const auto total = ShardSetting("--gtest_total_shards", "GTEST_TOTAL_SHARDS");
  if (!index || !total) return std::nullopt;
  return Shard{
      .index = static_cast<int>(*index), .total = static_cast<int>(*total), .filter = filter};
}

// Whether a failure only says that the values of one of these checks differ from their baseline.
// It is known by its text. Counting failures would miss that a test can intercept one.
bool IsBaselineFailure(std::string_view failure, const std::vector<BaselineCheck>& checks) {
  return std::ranges::any_of(checks, [&](const BaselineCheck& check) {
    // GoogleTest's copy of a message ends at any null character.
    return check.failed && check.comparison.verdict != Verdict::kError &&
           failure.find(check.message.c_str()) != std::string_view::npos;
  });
}

Outcome OutcomeOf(const TestStatus& test, const std::vector<BaselineCheck>& checks) {
  if (test.suite_has_failed) return Outcome::kFailed;
  if (!test.has_started) return Outcome::kSkipped;
  for (const std::string& failure : test.failures) {
    if (!IsBaselineFailure(failure, checks)) return Outcome::kFailed;
  }
  // A test that needs a GPU only after its baselines has done all that it can under the model.
  if (test.skipped_otherwise || (test.skipped_for_gpu && checks.empty())) return Outcome::kSkipped;
  return test.failures.empty() ? Outcome::kPassed : Outcome::kFailedBaseline;
}

class LibraryJournal final : public TestJournal {
 public:
  LibraryJournal(GeneratedTarget executable, std::function<TestProgramStatus()> read_status)
      : executable_(executable), read_status_(std::move(read_status)) {
    RequireGuardCanCount(settings_);
  }

  void Start() override {
    if (!checker_.saves_results()) return;
    const TestProgramStatus program = read_status_();
    Results unfinished;
    for (const TestStatus& test : program.tests) {
      unfinished.tests.push_back(
          {.name = test.name, .location = test.location, .outcome = Outcome::kUnfinished});
    }
    checker_.Start(WithProgram(std::move(unfinished), program));
  }

  std::optional<std::string> CheckBaseline(TestId test, std::string_view test_name,
                                           std::string_view label, GeneratedTarget library,
                                           const Profile& profile) override {
    const std::lock_guard lock(mutex_);
    TestActivity& activity = activities_[test];
    if (!activity.labels.emplace(label).second) {
      throw Error((label.empty()
                       ? "This test has checked a baseline with no label already"
                       : "The label \"" + std::string(label) + "\" is used twice in this test") +
                  ". Give each check its own: EXPECT_BASELINE(profile, \"label\").");
    }
    if (settings_.guard && profile.measured()) checked_launches_.AddChecked(profile);
    const BuildTarget target = Resolve(library != nullptr ? library : executable_);
    return Keep(checker_.Check(test_name, label, target, profile), activity);
  }

  bool Guards() const override { return settings_.guard; }

  void BeginGuard() override {
    checked_launches_ = {};
    StartWatching([] { return std::string(); });
  }

  std::optional<std::string> EndGuard(const TestStatus& test) override {
    const std::vector<WatchedPart> parts = StopWatching();
    // What a test launched before it was cut short says nothing about its kernels.
    if (test.skipped_otherwise || test.has_fatal_failure) return std::nullopt;
    const std::lock_guard lock(mutex_);
    TestActivity& activity = activities_[test.id];
    if (parts.empty()) {
      if (test.skipped_for_gpu || !test.failures.empty() || !activity.labels.empty())
        return std::nullopt;
      return idle_tests_.Check(test.name, Resolve(executable_), std::cout);
    }
    const Profile& profile = parts.front().profile;
    const auto label = GuardLabel(profile, activity.labels, checked_launches_);
    if (!label) return std::nullopt;
    BaselineCheck check = checker_.Check(test.name, *label, Resolve(executable_), profile);
    AdviseForGuard(check, settings_);
    return Keep(check, activity);
  }

  void KeepProfile(TestId test, const Profile& profile) override {
    const std::lock_guard lock(mutex_);
    if (settings_.guard) checked_launches_.AddMeasured(profile);
    if (!checker_.saves_results()) return;
    (test == nullptr ? results_.shared_profiles : activities_[test].run.profiles)
        .push_back(profile);
  }

  void EndRepetition() override {
    const std::lock_guard lock(mutex_);
    auto activities = std::exchange(activities_, {});
    if (!keeps_runs()) return;
    for (const TestStatus& test : read_status_().tests) {
      TestRun& run = results_.tests.emplace_back(std::move(activities[test.id].run));
      run.name = test.name;
      run.location = test.location;
      run.outcome = OutcomeOf(test, run.checks);
      run.cut_short = test.has_fatal_failure;
      if (settings_.guard) run.guarded = true;
    }
  }

  bool Finish() override {
    const std::lock_guard lock(mutex_);
    if (!keeps_runs()) return true;
    const TestProgramStatus program = read_status_();
    // An environment's failure concerns every repetition, though it may come after the last.
    if (program.environment_has_failed) {
      for (TestRun& run : results_.tests) run.outcome = Outcome::kFailed;
    }
    return checker_.Finish(WithProgram(std::exchange(results_, {}), program));
  }

 private:
  // What one test has done in this repetition.
  struct TestActivity {
    std::set<std::string, std::less<>> labels;
    TestRun run;
  };

  bool keeps_runs() const { return checker_.updates() || checker_.saves_results(); }

  // Keeps a check for the end of the run, and gives its message if it fails.
  std::optional<std::string> Keep(const BaselineCheck& check, TestActivity& activity) const {
    if (keeps_runs()) activity.run.checks.push_back(check);
    if (!check.failed) return std::nullopt;
    return check.message;
  }

  BuildTarget Resolve(GeneratedTarget fields) const {
    if (fields == nullptr) return checker_.Resolve({.name = program_invocation_short_name});
    const bool is_named = fields[4] == std::string_view("named");
    return checker_.Resolve({.name = fields[0],
                             .source_root = fields[1],
                             .folder = fields[2],
                             .compiler = fields[3],
                             .named_by = is_named ? NamedBy::kCMake : NamedBy::kDefault});
  }

  // Adds what the results say of the executable as a whole.
  Results WithProgram(Results results, const TestProgramStatus& program) {
    results.target = Resolve(executable_);
    results.shard = ThisShard(program.filter);
    if (all_tests_.empty()) all_tests_ = program.list_all_tests();
    results.packed_tests = all_tests_;
    return results;
  }

  const GeneratedTarget executable_;
  const std::function<TestProgramStatus()> read_status_;
  std::mutex mutex_;
  const Settings settings_ = ProcessSettings();
  BaselineChecker checker_{settings_, std::cout};
  IdleTests idle_tests_{settings_};
  CheckedLaunches checked_launches_;  // Those of the guarded test.
  std::map<TestId, TestActivity> activities_;
  Results results_;
  std::string all_tests_;  // As Results::packed_tests has them.
};

}  // namespace

std::unique_ptr<TestJournal> MakeTestJournal(GeneratedTarget executable,
                                             std::function<TestProgramStatus()> read_status) {
  return std::make_unique<LibraryJournal>(executable, std::move(read_status));
}

}  // namespace warpcheck::internal

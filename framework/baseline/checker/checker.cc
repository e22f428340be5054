#include "baseline/checker/checker.h"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdlib>
#include <ostream>
#include <set>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "baseline/checker/misplaced_baselines.h"
#include "baseline/checker/update.h"
#include "baseline/comparison/failure.h"
#include "core/command_line.h"
#include "core/describe.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

namespace fs = std::filesystem;

bool IsInCi() {
  const char* value = std::getenv("CI");
  return value != nullptr && *value != '\0';
}

// The path is made absolute, since a test may change the working directory.
std::optional<fs::path> FolderSetting(const fs::path& folder) {
  if (folder.empty()) return std::nullopt;
  return fs::absolute(folder);
}

// A --gtest_filter for one test. Filters have no escapes, so a wildcard stands in for each
// character that would be an operator.
std::string FilterFor(std::string_view test) {
  std::string filter(test);
  std::ranges::replace_if(filter, [](char c) { return c == ':' || c == '-' || c == '*'; }, '?');
  return filter;
}

// An update can record a spill only in an entry of format 2, and keeps bounds.
bool SpillNeedsEdit(const MetricComparison& metric) {
  return metric.is_uncounted_spill() &&
         (!metric.kernel || metric.expected.min || metric.expected.max);
}

// An update cannot make such a metric pass.
bool NeedsEditByHand(const MetricComparison& metric) {
  return metric.breaks_bound() || SpillNeedsEdit(metric);
}

std::string DescribeUpdate(const EntryUpdate& entry) {
  const std::string_view verb = entry.is_upgraded ? "upgraded" : "updated";
  std::string text =
      fmt::format("{} {} in {}", entry.is_new ? "recorded" : verb, entry.key, entry.file);
  for (const ValueUpdate& value : entry.values) {
    if (!entry.is_new || value.tolerance) text += "\n  " + Describe(value);
  }
  const std::string hint = entry.is_new ? IndexKeyHint(entry.key) : "";
  return hint.empty() ? text : text + "\n  note: " + hint;
}

}  // namespace

BaselineChecker::BaselineChecker(const Settings& settings, std::ostream& out)
    : settings_(settings),
      out_(out),
      updates_(settings.update != UpdateMode::kOff),
      regressions_only_(settings.baseline == BaselinePolicy::kRegressions),
      expectations_folder_(FolderSetting(settings.expectations)),
      results_folder_(FolderSetting(settings.results)) {
  if (settings.update == UpdateMode::kOn && IsInCi()) {
    throw Error(
        "WARPCHECK_UPDATE=1 is refused where CI is set, because it would let every regression "
        "pass. If this job is meant to record baselines, set WARPCHECK_UPDATE=force.");
  }
}

BuildTarget BaselineChecker::Resolve(BuildTarget target) const {
  if (expectations_folder_) {
    target.folder = *expectations_folder_;
    target.named_by = NamedBy::kSetting;
  }
  const fs::path relative =
      fs::path(target.folder).lexically_normal().lexically_relative(target.source_root);
  if (!relative.empty() && *relative.begin() != "..") target.relative_folder = relative;
  return target;
}

const Baselines& BaselineChecker::BaselinesFor(const BuildTarget& target, const Origin& origin,
                                               const std::string& key) {
  if (target.folder.empty()) {
    throw Error(fmt::format(
        "{} has no folder of expectations. Call warpcheck_enable() on its CMake target, or set "
        "WARPCHECK_EXPECTATIONS.",
        target.name));
  }
  const std::string place = target.folder + '\0' + Describe(origin);
  return baselines_.try_emplace(place, target.folder, origin).first->second.For(key);
}

// Takes a check that has no entry, and would pass or be recorded as new. Throws an Error if its
// entry may exist in a folder that was moved or misnamed.
void BaselineChecker::RequireReallyMissing(const BaselineCheck& check) {
  if (updates_) {
    RequireSourceTree(check.target);
    return;
  }
  const Origin& origin = check.profile.origin();
  RequireFolderInReach(check.target, origin);
  RequireSameGpuBackend(check.target, origin);
  for (const fs::path& folder : NearbyFolders(check.target, origin)) {
    const Comparison there =
        Compare(BaselinesFor({.folder = folder}, origin, check.key), check.key, check.profile);
    if (there.verdict != Verdict::kRegressed && there.verdict != Verdict::kChanged) continue;
    throw Error(fmt::format(
        "{} has no baselines for this device, but the test has one at {}, and is worse than that. "
        "If the target was renamed or the path is wrong, move the files or correct the path. "
        "Otherwise record its own with WARPCHECK_UPDATE=1.",
        check.target.folder, FormatLocation(there.entry)));
  }
}

bool BaselineChecker::Fails(const Comparison& comparison) const {
  if (comparison.verdict == Verdict::kError) return true;
  if (updates_) return std::ranges::any_of(comparison.metrics, NeedsEditByHand);
  return comparison.verdict >= Verdict::kChanged ||
         (comparison.verdict != Verdict::kMatched && !regressions_only_);
}

std::string BaselineChecker::UpdateCommand(std::string_view test, const Origin& origin) const {
  std::string command = "WARPCHECK_UPDATE=1 WARPCHECK_BACKEND=" + origin.backend;
  if (BackendOf(origin).runs_on_host) command += " WARPCHECK_ARCH=" + QuoteArgument(origin.arch);
  if (expectations_folder_) {
    command += " WARPCHECK_EXPECTATIONS=" + QuoteArgument(expectations_folder_->native());
  }
  std::error_code ignored;
  command += fmt::format(" {} --gtest_filter={}",
                         QuoteArgument(fs::read_symlink("/proc/self/exe", ignored).native()),
                         QuoteArgument(FilterFor(test)));
  if (test.find("DISABLED_") != test.npos) command += " --gtest_also_run_disabled_tests";
  const auto repeat = [&](std::string_view name, std::optional<std::uint64_t> value) {
    if (value) command += fmt::format(" {}{}={}", kFlagPrefix, name, *value);
  };
  repeat("sm_count", settings_.sm_count);
  repeat("shrink_machine", settings_.shrink_machine);
  repeat("device", settings_.device);
  repeat("loop_limit", settings_.loop_limit);
  return command;
}

// The last lines of a failure, which say how to accept the change.
std::string BaselineChecker::Advice(std::string_view test, const BaselineCheck& check) const {
  const Comparison& comparison = check.comparison;
  if (comparison.verdict == Verdict::kError) return {};
  std::string advice;
  if (std::ranges::any_of(comparison.metrics, &MetricComparison::breaks_bound)) {
    advice += "\n  An update keeps bounds: to allow a value past one, edit the bound by hand.";
  }
  if (std::ranges::any_of(comparison.metrics, SpillNeedsEdit)) {
    advice += "\n  Spills are not counted here: to allow them, delete the entry's local_ metrics.";
  }
  if (updates_) return advice;
  advice += fmt::format("\n  To {}, run:\n    {}",
                        comparison.verdict == Verdict::kMissing ? "record it" : "accept the change",
                        UpdateCommand(test, check.profile.origin()));
  if (results_folder_) {
    advice += "\n  or, with this run's results:\n    warpcheck accept " +
              QuoteArgument(results_folder_->native());
  }
  return advice;
}

void BaselineChecker::OfferUpgrade(const Comparison& comparison) {
  if (!comparison.is_trimmed && (!comparison.can_be_upgraded || updates_)) return;
  const std::string offer = fmt::format(
      "{} has entries of format 1. They do not guard each kernel apart, occupancy, the size of the "
      "launch, copies, host memory, or any count that they do not list. To upgrade {}run the "
      "tests with WARPCHECK_UPDATE=1.",
      comparison.entry.file,
      comparison.is_trimmed ? "one from which a count was deleted, add `launch = {}` to it and "
                            : "them, ");
  if (offered_upgrades_.insert(offer).second) Say(offer);
}

BaselineCheck BaselineChecker::Check(std::string_view test, std::string_view label,
                                     const BuildTarget& target, const Profile& profile) {
  const Origin& origin = profile.origin();
  BaselineCheck check{.key = EntryKey(test, label), .target = target, .profile = profile};
  try {
    check.comparison = Compare(BaselinesFor(target, origin, check.key), check.key, profile);
    if (check.comparison.verdict == Verdict::kMissing && !Fails(check.comparison))
      RequireReallyMissing(check);
  } catch (const Error& error) {
    check.comparison = {.error = error.what()};
  }
  check.failed = Fails(check.comparison);
  OfferUpgrade(check.comparison);
  if (check.comparison.verdict == Verdict::kMatched) return check;

  check.message = ExplainComparison(check.key, check.comparison, profile, target.compiler) +
                  Advice(test, check);
  if (!check.failed && !updates_) {
    Say(check.message + "\n  It passes because WARPCHECK_BASELINE is regressions.");
  }
  return check;
}

// Returns false if an update was refused for a check that has not already failed its test.
bool BaselineChecker::Update(const Results& results) {
  std::map<std::string, std::vector<Observation>> by_folder;
  std::set<std::string_view> already_reported;
  for (const TestRun& test : results.tests) {
    if (!test.may_be_recorded()) {
      if (test.checks.empty()) continue;
      Say(test.outcome == Outcome::kSkipped
              ? fmt::format("recorded nothing from {}, which was skipped. {}", test.name,
                            kSkipAdvice)
              : fmt::format("recorded nothing from {}, which failed", test.name));
      continue;
    }
    for (const BaselineCheck& check : test.checks) {
      if (check.failed) already_reported.insert(check.key);
      if (check.comparison.verdict == Verdict::kError) continue;
      by_folder[check.target.folder].push_back(ObservationOf(test, check));
    }
  }
  bool succeeded = true;
  for (const auto& [folder, observations] : by_folder) {
    const UpdateReport report = UpdateBaselines(folder, observations);
    for (const EntryUpdate& entry : report.updated) Say(DescribeUpdate(entry));
    for (const RefusedUpdate& refusal : report.refused) {
      if (already_reported.contains(refusal.key)) continue;
      Say(fmt::format("could not update {}. {}", refusal.key, refusal.reason));
      succeeded = false;
    }
  }
  return succeeded;
}

fs::path BaselineChecker::Save(Results results) const {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  results.finished_at = std::chrono::duration_cast<std::chrono::microseconds>(now).count();
  results.runner = ThisRunner(settings_);
  AttachSources(results);
  return WriteResults(*results_folder_, std::move(results));
}

void BaselineChecker::Start(Results unfinished) {
  try {
    if (results_folder_) unfinished_file_ = Save(std::move(unfinished));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Finish meets it too, and reports it.
  }
}

bool BaselineChecker::Finish(Results results) {
  bool succeeded = true;
  try {
    if (updates_) succeeded = Update(results);
  } catch (const Error& error) {
    Say(fmt::format("FAILED to update the baselines. {}", error.what()));
    succeeded = false;
  }
  if (!results_folder_) return succeeded;
  try {
    Save(std::move(results));
    std::error_code ignored;  // If it stays, the later file takes precedence.
    if (unfinished_file_) fs::remove(*unfinished_file_, ignored);
  } catch (const Error& error) {
    Say(fmt::format("FAILED to save the results. {}", error.what()));
    succeeded = false;
  }
  return succeeded;
}

void BaselineChecker::Say(std::string_view text) {
  out_ << "warpcheck: " << text << '\n' << std::flush;
}

}  // namespace warpcheck::internal

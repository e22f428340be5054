#include "baseline/checker/update.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "baseline/comparison/comparison.h"
#include "baseline/comparison/failure.h"
#include "baseline/files/baselines.h"
#include "baseline/files/editor.h"
#include "baseline/files/safe_io.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

namespace fs = std::filesystem;

// A value that varied gets a tolerance of this many times the range that it was seen to cover,
// since a few runs seldom show the whole range.
constexpr double kSpreadsTolerated = 2;

using Observations = std::vector<const Observation*>;

struct ObservedRange {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void Add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }

  // The middle of two whole numbers is rounded, so that a count stays a count.
  double Middle() const {
    const double middle = low + (high - low) / 2;
    return low == std::floor(low) && high == std::floor(high) ? std::round(middle) : middle;
  }
};

// All that was observed of one metric of one entry of one file.
struct MetricEvidence {
  Expectation expected;  // It has no numbers if the metric is still to be recorded.
  bool is_new = false;
  Change gravest = Change::kNone;
  ObservedRange range;
  std::map<std::string, ObservedRange> by_device;
};

[[noreturn]] void RefuseMetric(const Expectation& expected, std::string_view problem) {
  throw Error(
      fmt::format("{}: {} {}.", FormatLocation(expected.location), expected.metric, problem));
}

// A tolerance is for counts that vary from run to run. It must not hide that two products of one
// architecture give different counts.
void RequireProductsToAgree(const MetricEvidence& evidence) {
  const auto& devices = evidence.by_device;
  const auto lowest = std::ranges::min_element(devices, {}, [](auto& d) { return d.second.high; });
  const auto highest = std::ranges::max_element(devices, {}, [](auto& d) { return d.second.low; });
  if (highest->second.low <= lowest->second.high) return;
  RefuseMetric(
      evidence.expected,
      fmt::format("is {} on {} but {} on {}. Override it in the file of one of the products",
                  FormatExactly(lowest->second.high), lowest->first,
                  FormatExactly(highest->second.low), highest->first));
}

// Returns nothing if the file is right as it is. Throws an Error if no value that an update may
// write would make the test pass.
std::optional<ValueUpdate> ChooseNewValue(const MetricEvidence& evidence,
                                          const UpdateOptions& options) {
  const Expectation& expected = evidence.expected;
  const auto [low, high] = evidence.range;
  if (evidence.gravest == Change::kUnmeasured) {
    RefuseMetric(expected, "was not measured. To stop checking it, delete it from the entry");
  }
  for (const double now : {high, low}) {
    if (!CompareMetric(expected, {.value = now}).breaks_bound()) continue;
    RefuseMetric(expected,
                 fmt::format("is {}, and must be {}. An update keeps bounds: edit it by hand",
                             FormatExactly(now), DescribeExpectation(expected)));
  }
  if (!evidence.is_new && evidence.gravest == Change::kNone) return std::nullopt;

  ValueUpdate update{
      .metric = expected.metric, .before = expected.value, .after = evidence.range.Middle()};
  if (evidence.gravest == Change::kWorse && !options.take_regressions) {
    const double worst = Judge(expected, high) == Change::kWorse ? high : low;
    RefuseMetric(expected,
                 fmt::format("regressed from {} to {}. Mend it, or accept regressions too",
                             FormatExactly(*expected.value), FormatExactly(worst)));
  }
  Expectation updated = expected;
  updated.value = update.after;
  if (Judge(updated, low) != Change::kNone || Judge(updated, high) != Change::kNone) {
    RequireProductsToAgree(evidence);
    update.tolerance = kSpreadsTolerated * (high - low);
  }
  return update;
}

// Works out the changes to a folder's files, and then makes them. Call Read for every origin, Add
// for each entry, and CarryOut last. The caller holds the folder's WriteLock throughout.
class UpdatePlan {
 public:
  UpdatePlan(fs::path folder, const UpdateOptions& options)
      : folder_(std::move(folder)), options_(options) {}

  // The observations must all be of one entry, on one architecture and one backend.
  void Add(const Observations& observations) {
    const std::string& key = observations.front()->key;
    std::map<const ExpectationFile*, std::vector<MetricEvidence>> by_file;
    for (const Observation* observation : observations) {
      Attempt(key, [&] { GatherEvidence(*observation, by_file); });
    }
    for (const auto& [file, evidence] : by_file) {
      EntryUpdate entry{.file = file->path, .key = key, .is_new = file->Find(key) == nullptr};
      bool is_complete = true;
      for (const MetricEvidence& each : evidence) {
        is_complete &= Attempt(key, [&] {
          if (const auto update = ChooseNewValue(each, options_)) entry.values.push_back(*update);
        });
      }
      // A new entry is recorded whole or not at all, since what it left out would never be checked.
      if (entry.values.empty() || (entry.is_new && !is_complete)) continue;
      FileEdit& edit = edits_[file];
      const Observation& last = *observations.back();
      edit.conditions = {.compiler = last.compiler, .sm_count = last.profile.origin().sm_count};
      for (const ValueUpdate& value : entry.values) {
        edit.values[key].push_back(
            {.metric = value.metric, .value = value.after, .tolerance = value.tolerance});
      }
      report_.updated.push_back(std::move(entry));
    }
  }

  void Read(const Origin& origin) {
    const std::string name = FilesOfDevice(folder_, origin).back();
    if (baselines_.contains(name)) return;
    const Baselines& read = baselines_.emplace(name, ReadBaselines(folder_, origin)).first->second;
    for (const auto* file : {&read.architecture, &read.product}) files_.emplace(file->path, file);
  }

  UpdateReport CarryOut() && {
    // Every edit is made in memory first, so that one which fails leaves all the files unchanged.
    std::map<std::string, std::string> texts;
    for (const auto& [file, edit] : edits_) {
      texts[file->path] =
          SetValues(ReadExpectationText(file->path), *file, edit.values, edit.conditions);
    }
    for (const auto& [path, text] : texts) {
      if (!options_.dry_run) ReplaceFile(path, text);
    }
    std::ranges::stable_sort(report_.updated, {}, &EntryUpdate::file);
    return std::move(report_);
  }

 private:
  struct FileEdit {
    NewValues values;
    RecordingConditions conditions;
  };

  // Runs a step, and returns whether it succeeded. An Error from it becomes a refusal of the entry.
  template <typename Step>
  bool Attempt(const std::string& key, const Step& step) {
    try {
      step();
      return true;
    } catch (const Error& refusal) {
      report_.refused.push_back({.key = key, .reason = refusal.what()});
      return false;
    }
  }

  // Adds each metric of the observation to the evidence of the file that holds its expectation.
  void GatherEvidence(
      const Observation& observation,
      std::map<const ExpectationFile*, std::vector<MetricEvidence>>& by_file) const {
    const Profile& profile = observation.profile;
    const Baselines& baselines = baselines_.at(FilesOfDevice(folder_, profile.origin()).back());
    BaselineEntry entry = baselines.Lookup(observation.key).value_or(BaselineEntry());
    RequireEntryToCover(entry, profile);
    if (baselines.architecture.Find(observation.key) == nullptr) {
      for (const std::string& metric : MetricsOfNewEntry(profile)) {
        if (entry.Find(metric) != nullptr) continue;
        entry.expectations.push_back({.metric = metric,
                                      .tolerance = baselines.ToleranceFor(metric),
                                      .location = {baselines.architecture.path, 0}});
      }
    }
    for (const Expectation& expected : entry.expectations) {
      std::vector<MetricEvidence>& all = by_file[files_.at(expected.location.file)];
      auto evidence = std::ranges::find_if(
          all, [&](const MetricEvidence& each) { return each.expected.metric == expected.metric; });
      if (evidence == all.end()) {
        evidence =
            all.insert(evidence, {.expected = expected, .is_new = expected.location.line == 0});
      }
      // No value can be written for an uncounted spill, so here it counts as unmeasured.
      const std::optional<double> now = ReadMetric(profile, expected.metric).value;
      if (!now) {
        evidence->gravest = Change::kUnmeasured;
        continue;
      }
      evidence->gravest = std::max(evidence->gravest, Judge(expected, *now));
      evidence->range.Add(*now);
      evidence->by_device[profile.origin().device].Add(*now);
    }
  }

  fs::path folder_;
  UpdateOptions options_;
  std::map<std::string, Baselines> baselines_;  // By the most specific file of each device.
  std::map<std::string, const ExpectationFile*> files_;  // One for each path.
  std::map<const ExpectationFile*, FileEdit> edits_;
  UpdateReport report_;
};

}  // namespace

std::string Describe(const ValueUpdate& value) {
  std::string text = value.metric + ": ";
  if (value.before) text += FormatExactly(*value.before) + " -> ";
  text += FormatExactly(value.after);
  if (value.tolerance)
    text += fmt::format(" +/- {}, as it varied", FormatExactly(*value.tolerance));
  return text;
}

UpdateReport UpdateBaselines(const fs::path& folder, std::span<const Observation> observations,
                             const UpdateOptions& options) {
  std::map<std::pair<std::string, std::string>, Observations> by_entry;
  std::set<fs::path> files;
  for (const Observation& observation : observations) {
    const std::vector<fs::path> own = FilesOfDevice(folder, observation.profile.origin());
    by_entry[{own.front(), observation.key}].push_back(&observation);
    files.insert(own.begin(), own.end());
  }
  if (options.dry_run) files.clear();
  for (const fs::path& file : files) CreateFolder(file.parent_path());
  const WriteLock lock(std::vector(files.begin(), files.end()));

  UpdatePlan plan(folder, options);
  for (const Observation& observation : observations) plan.Read(observation.profile.origin());
  for (const auto& [entry, its_observations] : by_entry) plan.Add(its_observations);
  return std::move(plan).CarryOut();
}

}  // namespace warpcheck::internal

#include "baseline/checker/entry_update.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "baseline/comparison/buffers.h"
#include "baseline/comparison/comparison.h"
#include "baseline/comparison/failure.h"
#include "baseline/comparison/kernels.h"
#include "core/gaps.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

// A value that varied gets a tolerance of this many times the range that it was seen to cover,
// since a few runs seldom show the whole range.
constexpr double kSpreadsTolerated = 2;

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
  Expectation expected;               // It has no numbers if the metric is unlisted.
  std::optional<std::string> kernel;  // The label of its kernel in the entry, if it is one's.
  std::string title;
  bool is_spill = false;  // It counts local traffic, which a spill has put out of sight.
  Change gravest = Change::kNone;
  ObservedRange range;
  std::map<std::string, ObservedRange> by_device;
};

[[noreturn]] void RefuseMetric(const MetricEvidence& evidence, std::string_view problem) {
  throw Error(fmt::format("{}: {} {}.", FormatLocation(evidence.expected.location), evidence.title,
                          problem));
}

// A tolerance is for counts that vary from run to run. It must not hide that two products of one
// architecture give different counts.
void RequireProductsToAgree(const MetricEvidence& evidence) {
  const auto& devices = evidence.by_device;
  const auto lowest = std::ranges::min_element(devices, {}, [](auto& d) { return d.second.high; });
  const auto highest = std::ranges::max_element(devices, {}, [](auto& d) { return d.second.low; });
  if (highest->second.low <= lowest->second.high) return;
  RefuseMetric(
      evidence,
      fmt::format("is {} on {} but {} on {}. Override it in the file of one of the products",
                  FormatExactly(lowest->second.high), lowest->first,
                  FormatExactly(highest->second.low), highest->first));
}

bool HasBound(const Expectation& expected) { return expected.min || expected.max; }

// `{ min = 0 }` is how a user stops checking a count.
bool IsOptOut(const Expectation& expected) {
  return expected.min == 0 && !expected.value && !expected.max;
}

// Returns nothing if the file is right as it is. Throws an Error if no value that an update may
// write would make the test pass. `tolerance` is the one that the new value will have.
std::optional<ValueUpdate> ChooseNewValue(const MetricEvidence& evidence,
                                          const Tolerance& tolerance, bool take_regressions) {
  const Expectation& expected = evidence.expected;
  const auto [low, high] = evidence.range;
  if (evidence.gravest == Change::kUnmeasured) {
    RefuseMetric(evidence, "was not measured. To stop checking it, delete it from the entry");
  }
  for (const double now : {high, low}) {
    if (!CompareMetric(expected, {.value = now}).breaks_bound()) continue;
    RefuseMetric(evidence,
                 fmt::format("is {}, and must be {}. An update keeps bounds: edit it by hand",
                             FormatExactly(now), DescribeExpectation(expected)));
  }
  if (evidence.gravest == Change::kNone) return std::nullopt;

  if (evidence.gravest >= Change::kChanged && !take_regressions) {
    const double worst = Judge(expected, high) >= Change::kChanged ? high : low;
    RefuseMetric(evidence,
                 fmt::format("{} from {} to {}. Mend it, or accept regressions too",
                             evidence.gravest == Change::kWorse ? "regressed" : "changed",
                             FormatExactly(expected.value.value()), FormatExactly(worst)));
  }
  ValueUpdate update{
      .metric = evidence.title, .before = expected.value, .after = evidence.range.Middle()};
  if (!tolerance.Allows(update.after, low) || !tolerance.Allows(update.after, high)) {
    RequireProductsToAgree(evidence);
    update.tolerance = kSpreadsTolerated * (high - low);
  }
  return update;
}

// Adds a metric before the first that comes later in the catalogue. Raw counters come last.
Expectation& InsertInOrder(std::string_view metric, ExpectationList& list) {
  const auto rank = [](std::string_view name) {
    return std::ranges::find(Catalogue(), name, &Metric::name) - Catalogue().begin();
  };
  const auto later = std::ranges::find_if(list.expectations, [&](const Expectation& each) {
    return DescribesLaunch(each.metric) == DescribesLaunch(metric) &&
           rank(each.metric) > rank(metric);
  });
  return *list.expectations.insert(
      later, {.metric = std::string(metric), .location = {list.location.file, 0}});
}

// Whether format 2 has a use for a value of format 1. It has none for a plain zero or a plain
// ideal.
bool SurvivesUpgrade(const Expectation& expected) {
  if (HasBound(expected) || expected.tolerance) return true;
  if (expected.metric.ends_with("_ideal_transactions")) return false;
  return !IsZeroUnlessListed(expected.metric) || expected.value != 0;
}

// Holds a draft of the entry for each file that has it, and brings the drafts up to date in steps.
class EntryPlanner {
 public:
  EntryPlanner(std::span<const ObservationOnDevice> observations, bool take_regressions)
      : observations_(observations),
        first_(*observations.front().observation),
        main_file_(observations.front().baselines->architecture),
        take_regressions_(take_regressions) {
    for (const ObservationOnDevice& each : observations) {
      kernels_.push_back(SplitByKernel(each.observation->profile));
      if (each.baselines->product.Find(first_.key) != nullptr) StartDraft(each.baselines->product);
    }
    StartDraft(main_file_);
  }

  EntryPlan Plan() && {
    if (!Attempt([this] { Update(); })) changed_.clear();
    // What a new entry left out would never be checked. Half of a change could hide the other half.
    const EntryDraft& main = drafts_.at(main_file_.path);
    if (!plan_.refusals.empty() && (main.report.is_new || main.entry.guards_everything()))
      changed_.clear();
    for (const std::string& path : changed_) plan_.drafts.push_back(std::move(drafts_.at(path)));
    return std::move(plan_);
  }

 private:
  using Evidence = std::vector<MetricEvidence>;

  BaselineEntry& main_entry() { return drafts_.at(main_file_.path).entry; }

  void StartDraft(const ExpectationFile& file) {
    const BaselineEntry* old = file.Find(first_.key);
    EntryDraft draft{.report = {.file = file.path, .key = first_.key, .is_new = old == nullptr}};
    draft.entry.location = {file.path, 0};
    if (old != nullptr) draft.entry = *old;
    drafts_.emplace(file.path, std::move(draft));
  }

  // Runs a step, and returns whether it succeeded. An Error from it becomes a refusal.
  template <typename Step>
  bool Attempt(const Step& step) {
    try {
      step();
      return true;
    } catch (const Error& refusal) {
      plan_.refusals.emplace_back(refusal.what());
      return false;
    }
  }

  void Update() {
    bool suits_format_2 = true;
    for (const ObservationOnDevice& each : observations_) {
      RequireEntryToCover(CombinedEntry(each), each.observation->profile);
      suits_format_2 &= SuitsFormat2(each.observation->profile);
    }
    EntryUpdate& report = drafts_.at(main_file_.path).report;
    if (report.is_new && !suits_format_2) {
      for (const std::string& metric : MetricsOfFormat1(first_.profile))
        InsertInOrder(metric, main_entry());
    } else if (report.is_new || main_entry().guards_everything()) {
      RequireGuardableBuffers(first_.profile);
      MatchKernels();
    }
    RefreshValues(/*is_recording=*/report.is_new);
    if (suits_format_2 && plan_.refusals.empty() && IsWholeFormat1(main_entry())) {
      report.is_upgraded = true;
      Upgrade();
      RefreshValues(/*is_recording=*/true);
    }
    if (!changed_.contains(main_file_.path)) return;
    for (std::size_t i = 0; i < main_entry().kernels.size(); ++i)
      main_entry().kernels[i].accesses =
          RecordAccesses(kernels_.front()[i].profile, first_.sources);
  }

  // Gives the entry the kernels that ran, in the order of `kernels_` and under their present names.
  void MatchKernels() {
    const std::vector<KernelProfile>& now = kernels_.front();
    for (const std::vector<KernelProfile>& others : kernels_) {
      if (std::ranges::equal(now, others, {}, &KernelProfile::name, &KernelProfile::name)) continue;
      throw Error("Its runs launched different kernels. Give each case a label of its own.");
    }
    BaselineEntry& entry = main_entry();
    // A product's file may know a kernel by its old name.
    const bool keeps_labels = std::ranges::any_of(drafts_, [&](const auto& each) {
      const BaselineEntry& other = each.second.entry;
      return &other != &entry && other.guards_everything() && !other.is_flat();
    });
    std::vector<KernelEntry> matched;
    for (const KernelPair& pair : PairKernels(entry.kernels, now)) {
      if (!pair.after) {
        DropKernel(entry.kernels[*pair.before]);
        continue;
      }
      KernelEntry& kernel = matched.emplace_back();
      kernel.location = {main_file_.path, 0};
      if (pair.before) kernel = entry.kernels[*pair.before];
      if (!keeps_labels || kernel.label.empty()) kernel.label = now[*pair.after].label;
    }
    const auto is_of_work = [](const Expectation& each) { return IsOfWholeWork(each.metric); };
    if (matched.size() == 1 && !keeps_labels && std::ranges::all_of(entry.expectations, is_of_work))
      matched.front().label.clear();
    entry.kernels = std::move(matched);
  }

  void DropKernel(const KernelEntry& kernel) {
    if (std::ranges::any_of(kernel.expectations, HasBound)) {
      throw Error(fmt::format(
          "{}: The kernel {} no longer runs. An update keeps bounds: delete its table by hand.",
          FormatLocation(kernel.location), kernel.label));
    }
    const Expectation* launches = kernel.Find("kernel_launches");
    Note(main_file_.path, {.metric = TitleOfMetric("kernel_launches", kernel.label),
                           .before = launches == nullptr ? std::nullopt : launches->value});
  }

  // The totals of one kernel are its own. Those of several give way to each kernel's counts, which
  // inherit their tolerances and opt-outs, and stay only where they have a bound.
  void Upgrade() {
    RequireGuardableBuffers(first_.profile);
    std::vector<Expectation> totals = std::exchange(main_entry().expectations, {});
    MatchKernels();
    BaselineEntry& entry = main_entry();
    for (Expectation& total : totals) {
      if (!SurvivesUpgrade(total)) continue;
      if (entry.kernels.size() == 1 && !IsOfWholeWork(total.metric)) {
        entry.kernels.front().expectations.push_back(std::move(total));
        continue;
      }
      const bool is_divided = IsZeroUnlessListed(total.metric) && !IsOfWholeWork(total.metric) &&
                              !first_.profile.measurement().counters.contains(total.metric);
      if (IsOptOut(total) && (is_divided || DescribesLaunch(total.metric))) {
        for (KernelEntry& kernel : entry.kernels) InsertInOrder(total.metric, kernel).min = 0;
        continue;
      }
      for (std::size_t i = 0; i < entry.kernels.size() && is_divided && total.tolerance; ++i) {
        const double share =
            ReadMetric(kernels_.front()[i].profile, total.metric).value.value_or(0);
        if (share == 0) continue;
        Expectation& own = InsertInOrder(total.metric, entry.kernels[i]);
        own.value = share;
        own.tolerance = total.tolerance;
      }
      if (!is_divided || HasBound(total)) entry.expectations.push_back(std::move(total));
    }
    changed_.insert(main_file_.path);
  }

  BaselineEntry CombinedEntry(const ObservationOnDevice& on_device) {
    const auto overrides = drafts_.find(on_device.baselines->product.path);
    return on_device.baselines->Combine(
        main_entry(), overrides == drafts_.end() ? nullptr : &overrides->second.entry);
  }

  // Adds the rows of one list to the evidence of the files that hold their expectations.
  static void AddEvidence(const std::vector<MetricComparison>& rows,
                          const std::optional<std::string>& kernel, const Profile& profile,
                          Evidence& all) {
    for (const MetricComparison& row : rows) {
      const Expectation& expected = row.expected;
      auto evidence = std::ranges::find_if(all, [&](const MetricEvidence& each) {
        return each.expected.metric == expected.metric && each.kernel == kernel &&
               each.expected.location.file == expected.location.file;
      });
      if (evidence == all.end()) {
        evidence = all.insert(evidence, {expected, kernel, TitleOfMetric(expected.metric, kernel)});
      }
      evidence->is_spill |= row.is_uncounted_spill() && kernel && !HasBound(expected);
      if (!row.now) {
        // This names the gap, if there is one.
        if (const Metric* metric = FindMetric(expected.metric);
            metric != nullptr && metric->from_sites && !row.is_uncounted_spill()) {
          RequireNoGap(profile, metric->from_sites->traffic, expected.metric);
        }
        evidence->gravest = Change::kUnmeasured;
        continue;
      }
      evidence->gravest = std::max(evidence->gravest, row.change);
      evidence->range.Add(*row.now);
      evidence->by_device[profile.origin().device].Add(*row.now);
    }
  }

  Evidence GatherEvidence() {
    Evidence all;
    for (std::size_t run = 0; run < observations_.size(); ++run) {
      const Profile& profile = observations_[run].observation->profile;
      const BaselineEntry entry = CombinedEntry(observations_[run]);
      for (std::size_t i = 0; i < entry.kernels.size(); ++i) {
        const Profile& part = kernels_[run][i].profile;
        AddEvidence(JudgeKernel(entry, entry.kernels[i], &part).rows, entry.kernels[i].label, part,
                    all);
      }
      AddEvidence(JudgeWholeWork(entry, profile), std::nullopt, profile, all);
    }
    return all;
  }

  // The list of a file's draft in which some evidence's metric is, or belongs.
  ExpectationList& ListOf(const MetricEvidence& evidence) {
    BaselineEntry& entry = drafts_.at(evidence.expected.location.file).entry;
    const bool is_override = &entry != &main_entry();
    if (is_override && entry.is_flat() &&
        entry.kernels[0].Find(evidence.expected.metric) != nullptr)
      return entry.kernels[0];
    KernelEntry* kernel = evidence.kernel ? entry.FindKernel(*evidence.kernel) : nullptr;
    if (kernel == nullptr) return entry;
    return *kernel;
  }

  // In a new entry of format 2, a count that only a product's file had would be taken for zero.
  void AddOverriddenToNewEntry(Evidence& all) {
    if (!drafts_.at(main_file_.path).report.is_new) return;
    for (std::size_t i = 0, count = all.size(); i < count; ++i) {
      MetricEvidence copy = all[i];
      copy.expected = {.metric = copy.expected.metric, .location = {main_file_.path, 0}};
      copy.gravest = Change::kUnlisted;
      const auto is_same = [&](const MetricEvidence& each) {
        return each.title == copy.title && each.expected.location.file == main_file_.path;
      };
      if (!copy.by_device.empty() && std::ranges::none_of(all, is_same)) all.push_back(copy);
    }
  }

  // While an entry `is_recording`, what it does not list yet is new, and no regression from zero.
  void RefreshValues(bool is_recording) {
    Evidence all = GatherEvidence();
    AddOverriddenToNewEntry(all);
    for (MetricEvidence& evidence : all) {
      ExpectationList& list = ListOf(evidence);
      if (is_recording && list.Find(evidence.expected.metric) == nullptr &&
          evidence.range.high > 0 && evidence.gravest != Change::kUnmeasured) {
        evidence.expected.value.reset();
        evidence.gravest = Change::kUnlisted;
      }
      Attempt([&] { RefreshValue(evidence, list, is_recording); });
    }
  }

  void RefreshValue(const MetricEvidence& evidence, ExpectationList& list, bool is_recording) {
    const std::string& metric = evidence.expected.metric;
    const std::string& path = evidence.expected.location.file;
    const auto remove = [&] {
      std::erase_if(list.expectations,
                    [&](const Expectation& each) { return each.metric == metric; });
    };
    // The size of the spill takes its place, and is refused if regressions are.
    if (evidence.is_spill && path == main_file_.path) {
      changed_.insert(path);
      return remove();
    }
    Expectation* listed = list.Find(metric);
    const Tolerance tolerance = listed != nullptr && evidence.expected.tolerance
                                    ? *evidence.expected.tolerance
                                    : observations_.front().baselines->ToleranceFor(metric);
    const auto update = ChooseNewValue(evidence, tolerance, take_regressions_ || is_recording);
    if (!update) return;
    Note(path, *update);
    Expectation& expected = listed == nullptr ? InsertInOrder(metric, list) : *listed;
    expected.value = update->after;
    if (update->tolerance) expected.tolerance = Tolerance{.floor = *update->tolerance};
    const bool is_implied = path == main_file_.path && main_entry().guards_everything() &&
                            IsZeroUnlessListed(metric, first_.profile.origin()) &&
                            evidence.kernel.has_value() != IsOfWholeWork(metric);
    if (is_implied && expected.value == 0 && !HasBound(expected) && !expected.tolerance) remove();
  }

  void Note(const std::string& path, const ValueUpdate& update) {
    changed_.insert(path);
    EntryUpdate& report = drafts_.at(path).report;
    if (!report.is_upgraded || update.tolerance) report.values.push_back(update);
  }

  const std::span<const ObservationOnDevice> observations_;
  const Observation& first_;
  const ExpectationFile& main_file_;  // The architecture's.
  const bool take_regressions_;
  std::vector<std::vector<KernelProfile>> kernels_;  // Of each observation.
  std::map<std::string, EntryDraft> drafts_;         // By the file's path.
  std::set<std::string> changed_;  // The paths of those that differ from their files.
  EntryPlan plan_;
};

}  // namespace

EntryPlan PlanEntryUpdate(std::span<const ObservationOnDevice> observations,
                          bool take_regressions) {
  return EntryPlanner(observations, take_regressions).Plan();
}

}  // namespace warpcheck::internal

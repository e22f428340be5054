#include "baseline/comparison/snapshots.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <string_view>
#include <utility>

#include "baseline/comparison/buffers.h"
#include "baseline/comparison/kernels.h"
#include "core/backends.h"
#include "core/buffer_metrics.h"
#include "core/buffers.h"
#include "core/catalogue.h"
#include "core/gaps.h"

namespace warpcheck::internal {
namespace {

bool IsCompared(const std::string& name, const Snapshot& before, const Snapshot& after) {
  const auto lists = [&](const Snapshot& side) {
    return side.is_file() && side.entry.Find(name) != nullptr;
  };
  if (before.is_part_of_format_2 && !after.is_file() &&
      (DescribesLaunch(name) || NeedsAddresses(name) ||
       after.profile.measurement().counters.contains(name))) {
    return true;
  }
  if (before.is_file() || after.is_file()) return lists(before) || lists(after);
  const Metric* metric = FindMetric(name);
  return metric == nullptr ||
         (!metric->is_ratio() && metric->metric_class != MetricClass::kResource);
}

// Whether traffic that is not counted, such as a texture's, keeps a Profile from having a metric.
// Local memory is left to BeginsToSpill, since the model never counts spills.
bool IsHiddenByGap(const std::string& name, const Snapshot& side) {
  if (side.is_file()) return false;
  if (NeedsAddresses(name)) {
    const std::optional<Kind> kind = ParseMetricPath(name).footprint();
    return kind && side.entry.Find(name) == nullptr &&
           FirstUnseen(side.profile.measurement(), *kind);
  }
  const Metric* metric = FindMetric(name);
  if (metric == nullptr || !metric->from_sites) return false;
  const Traffic& traffic = metric->from_sites->traffic;
  return traffic.space != Space::kLocal && HasGap(side.profile, traffic);
}

bool BeginsToSpill(const Expectation& earlier, const Snapshot& before, const Snapshot& after) {
  const auto has_uncounted_spill = [&](const Snapshot& side) {
    return !side.is_file() && ReadMetric(side.profile, earlier.metric).is_uncounted_spill;
  };
  if (!has_uncounted_spill(after)) return false;
  // The local traffic that a GPU counted may be the very spill that the model cannot count.
  return before.counts_spills ? NominalValue(earlier) == 0 : !has_uncounted_spill(before);
}

SnapshotChange AsSnapshotChange(Change change) {
  if (change == Change::kBetter) return SnapshotChange::kBetter;
  if (change == Change::kChanged) return SnapshotChange::kChanged;
  return change == Change::kWorse ? SnapshotChange::kWorse : SnapshotChange::kSame;
}

MetricDifference JudgeAsDifference(const Expectation& expected, const MetricReading& now) {
  MetricComparison judged = CompareMetric(expected, now);
  const SnapshotChange change = AsSnapshotChange(judged.change);
  return {.metric = expected.metric, .change = change, .judged = std::move(judged)};
}

// Judges two numbers that have no tolerance, such as two bounds.
MetricDifference CompareExactly(const std::string& metric, double before, double after) {
  return JudgeAsDifference({.metric = metric, .value = before}, {.value = after});
}

// Compares the same bound of two files. For a metric with no direction, the tighter is the better.
MetricDifference CompareBounds(const Expectation& earlier, double before, double after) {
  MetricDifference bounds = CompareExactly(earlier.metric, before, after);
  if (bounds.change != SnapshotChange::kChanged) return bounds;
  const bool is_looser = earlier.max ? after > before : after < before;
  bounds.judged->change = is_looser ? Change::kWorse : Change::kBetter;
  bounds.change = AsSnapshotChange(bounds.judged->change);
  return bounds;
}

// Compares a metric that both sides have.
MetricDifference CompareListed(const Expectation& earlier, const Expectation& later,
                               bool earlier_is_file) {
  if (later.value) return JudgeAsDifference(earlier, {.value = later.value});

  // The later side is a file that gives only bounds.
  if (!earlier_is_file) {
    const bool is_allowed = Judge(later, *earlier.value) == Change::kNone;
    return {.metric = earlier.metric,
            .change = is_allowed ? SnapshotChange::kSame : SnapshotChange::kIncomparable};
  }
  const std::optional<double> before = NominalValue(earlier);
  const std::optional<double> after = NominalValue(later);
  if (before && after) return CompareBounds(later, *before, *after);
  return {.metric = earlier.metric, .change = SnapshotChange::kSame};
}

// Compares the bounds of two files. `later` is null if its file lacks the metric. An update never
// changes a bound but may change a value, so a value is no substitute for a bound.
std::optional<MetricDifference> FindLoosenedBound(const Expectation& earlier,
                                                  const Expectation* later) {
  const std::optional<double> before = BoundOnWorseSide(earlier);
  if (!before) return std::nullopt;
  const std::optional<double> after = later == nullptr ? std::nullopt : BoundOnWorseSide(*later);
  if (!after)
    return MetricDifference{.metric = earlier.metric, .change = SnapshotChange::kBoundDropped};
  MetricDifference bounds = CompareBounds(earlier, *before, *after);
  if (bounds.change != SnapshotChange::kWorse) return std::nullopt;
  return bounds;
}

// The lowest and the highest value that pass: the ends of a value's tolerance, or else the bounds.
std::pair<double, double> AllowedRange(const Expectation& expected) {
  if (!expected.value) return {expected.min.value_or(-HUGE_VAL), expected.max.value_or(HUGE_VAL)};
  const double margin = expected.tolerance.value_or(Tolerance()).Around(*expected.value);
  return {*expected.value - margin, *expected.value + margin};
}

bool AllowsWorse(const Expectation& earlier, const Expectation& later) {
  const bool allows_less = AllowedRange(later).first < AllowedRange(earlier).first;
  const bool allows_more = AllowedRange(later).second > AllowedRange(earlier).second;
  if (!HasDirection(earlier.metric)) return allows_less || allows_more;
  return WorseDirection(earlier.metric) == Worse::kHigher ? allows_more : allows_less;
}

MetricDifference CompareOneMetric(const std::string& metric, const Snapshot& before,
                                  const Snapshot& after) {
  MetricDifference result{.metric = metric, .change = SnapshotChange::kIncomparable};
  const Expectation* earlier = before.entry.Find(metric);
  const Expectation* later = after.entry.Find(metric);
  if (earlier == nullptr) return result;

  const bool are_files = before.is_file() && after.is_file();
  if (BeginsToSpill(*earlier, before, after)) {
    result = JudgeAsDifference(*earlier, {.is_uncounted_spill = true});
  } else if (IsHiddenByGap(metric, after)) {
    result.change = SnapshotChange::kHiddenByGap;
  } else if (later != nullptr) {
    result = CompareListed(*earlier, *later, before.is_file());
  }
  if (are_files && result.change != SnapshotChange::kWorse)
    result = FindLoosenedBound(*earlier, later).value_or(result);
  result.checks_less = later == nullptr || (are_files && AllowsWorse(*earlier, *later));
  return result;
}

// Whether one side's lack of the metric says nothing. A backend may be unable to tell what another
// found to be zero, and only the model has spills that it does not count.
bool IsBeyondOneSide(const std::string& metric, const Snapshot& before, const Snapshot& after) {
  if (metric == kUncountedSpillBytes && before.counts_spills != after.counts_spills) return true;
  const Metric* row = FindMetric(metric);
  if (!IsZeroUnlessListed(metric) || (row != nullptr && row->from_sites)) return false;
  const Expectation* earlier = before.entry.Find(metric);
  const Expectation* later = after.entry.Find(metric);
  // A buffer that has come or gone shows in its other rows.
  if (row == nullptr)
    return earlier == nullptr ? later->value == 0 : later == nullptr && earlier->value == 0;
  if (earlier == nullptr) return later->value == 0 && !before.is_file();
  return later == nullptr && earlier->value == 0 && !after.is_file();
}

// Compares the lists of two sides, whatever kernels they have.
std::vector<MetricDifference> CompareLists(const Snapshot& before, const Snapshot& after) {
  std::vector<MetricDifference> differences;
  std::set<std::string_view> seen;
  for (const Snapshot* side : {&before, &after}) {
    for (const Expectation& each : side->entry.expectations) {
      const std::string& metric = each.metric;
      if (!seen.insert(metric).second || !IsCompared(metric, before, after) ||
          IsBeyondOneSide(metric, before, after)) {
        continue;
      }
      MetricDifference& difference =
          differences.emplace_back(CompareOneMetric(metric, before, after));
      if (const Expectation* earlier = before.entry.Find(metric)) difference.before = *earlier;
      if (const Expectation* later = after.entry.Find(metric)) difference.after = *later;
    }
  }
  return differences;
}

// A Snapshot of one of a file's lists, with the zeros that it implies.
Snapshot PartOfFile(const Snapshot& file, const ExpectationList& list) {
  Snapshot part{.counts_spills = file.counts_spills, .is_part_of_format_2 = true};
  static_cast<ExpectationList&>(part.entry) = WithZeros(list, file.entry);
  return part;
}

// One side, taken apart into its kernels.
class SplitSnapshot {
 public:
  explicit SplitSnapshot(const Snapshot& whole) : whole_(whole), kernels_(whole.entry.kernels) {
    if (whole.is_file()) return;
    profiles_ = SplitByKernel(whole.profile);
    for (const KernelProfile& each : profiles_) kernels_.push_back(EntryOfKernel(each));
  }

  const std::vector<KernelEntry>& kernels() const { return kernels_; }
  const std::string& NameOf(std::size_t kernel) const {
    return whole_.is_file() ? kernels_[kernel].label : profiles_[kernel].name;
  }

  // `partner` is what stands for the kernel on the other side. Where this side lacks the kernel,
  // each of those counts is zero.
  Snapshot Kernel(std::optional<std::size_t> kernel, const Snapshot* partner) const {
    if (kernel && whole_.is_file()) return PartOfFile(whole_, kernels_[*kernel]);
    Snapshot part = kernel ? SnapshotOf(profiles_[*kernel].profile)
                           : Snapshot{.counts_spills = whole_.counts_spills};
    std::erase_if(part.entry.expectations,
                  [](const auto& each) { return IsOfWholeWork(each.metric); });
    if (kernel) {
      const MetricReading priced = ReadPricedPart(part.profile, kCopyWavefronts);
      if (priced.value && part.entry.Find(kCopyWavefronts) == nullptr)
        part.entry.expectations.push_back(ExpectAgain(kCopyWavefronts, *priced.value));
      return part;
    }
    for (const Expectation& each : partner->entry.expectations) {
      if (IsZeroUnlessListed(each.metric)) part.entry.expectations.push_back({each.metric, 0});
    }
    return part;
  }

  // `other` is the other side, which may have totals of its own to be compared.
  Snapshot WholeWork(const Snapshot& other) const {
    if (whole_.is_file()) return PartOfFile(whole_, whole_.entry);
    Snapshot part = whole_;
    std::erase_if(part.entry.expectations, [&](const Expectation& each) {
      if (other.is_file() && other.entry.Find(each.metric) != nullptr) return false;
      const bool is_counter = whole_.profile.measurement().counters.contains(each.metric);
      return !IsOfWholeWork(each.metric) && (!is_counter || profiles_.size() == 1);
    });
    return part;
  }

  // A kernel that this side lacks has no collisions.
  bool SeesCollisions(std::optional<std::size_t> kernel) const {
    if (!kernel) return true;
    if (!whole_.is_file()) return whole_.profile.Has(kAtomicCollisions);
    const bool is_of_model = !whole_.counts_spills;
    return is_of_model || ListsCollisions(whole_.entry, kernels_[*kernel]);
  }

  std::optional<std::string> AccessesOf(std::size_t kernel) const {
    if (!whole_.is_file()) return RecordAccesses(profiles_[kernel].profile, whole_.sources.get());
    const KernelEntry& entry = kernels_[kernel];
    return entry.accesses_line == 0 ? std::nullopt : std::optional(entry.accesses);
  }

 private:
  const Snapshot& whole_;
  std::vector<KernelEntry> kernels_;
  std::vector<KernelProfile> profiles_;  // Empty for a file.
};

// Lets `judge` revise the judgements of some differences by one another, as a test does.
template <typename Judge>
void JudgeTogether(std::vector<MetricDifference>& differences, const Judge& judge) {
  std::vector<MetricComparison*> rows;
  for (MetricDifference& each : differences) {
    if (each.judged) rows.push_back(&*each.judged);
  }
  judge(rows);
  for (MetricDifference& each : differences) {
    if (each.judged) each.change = AsSnapshotChange(each.judged->change);
  }
}

void CompareKernel(const SplitSnapshot& before, const SplitSnapshot& after, const KernelPair& pair,
                   bool is_alone, SnapshotComparison& comparison) {
  const Snapshot present =
      pair.before ? before.Kernel(pair.before, nullptr) : after.Kernel(pair.after, nullptr);
  std::vector<MetricDifference> differences =
      pair.before ? CompareLists(present, after.Kernel(pair.after, &present))
                  : CompareLists(before.Kernel(pair.before, &present), present);
  const std::string& label =
      pair.after ? after.kernels()[*pair.after].label : before.kernels()[*pair.before].label;
  const bool sees_collisions =
      before.SeesCollisions(pair.before) && after.SeesCollisions(pair.after);
  KernelComparison kernel{.label = is_alone ? "" : label, .is_new = !pair.before};
  JudgeTogether(differences, [&](std::span<MetricComparison* const> rows) {
    JudgeHiddenCosts(rows, sees_collisions);
    kernel.is_only_resized = JudgeLaunchSize(rows);
  });
  bool has_changed = false;
  for (MetricDifference& each : differences) {
    // A kernel that came or went has no occupancy or size to compare.
    if (!(pair.before && pair.after) && each.change == SnapshotChange::kIncomparable) continue;
    has_changed |= each.change != SnapshotChange::kSame;
    each.kernel = kernel.label;
    if (each.judged) each.judged->kernel = kernel.label;
    comparison.differences.push_back(std::move(each));
  }
  if (!has_changed) return;
  if (pair.after) kernel.name = after.NameOf(*pair.after);
  if (pair.after && kernel.name.empty()) kernel.name = "the kernel";
  kernel.accesses = pair.before ? before.AccessesOf(*pair.before) : "";
  comparison.kernels.push_back(std::move(kernel));
}

Snapshot WithOnlyTotals(Snapshot side) {
  side.entry = TotalsOf(side.entry);
  return side;
}

std::vector<MetricDifference> CompareTotals(const Snapshot& before, const Snapshot& after) {
  std::vector<MetricDifference> differences =
      CompareLists(WithOnlyTotals(before), WithOnlyTotals(after));
  JudgeTogether(differences, JudgeFootprints);
  if (!after.entry.guards_everything()) return differences;
  // An upgrade drops the plain ideals, and guards what lies beyond them.
  for (MetricDifference& each : differences) {
    if (each.metric.ends_with("_ideal_transactions") && each.before && !each.after &&
        !each.before->min && !each.before->max) {
      each.checks_less = false;
    }
  }
  return differences;
}

}  // namespace

Snapshot SnapshotOf(const Profile& profile) {
  Snapshot snapshot{.profile = profile, .counts_spills = BackendOf(profile.origin()).counts_spills};
  for (const std::string& metric : profile.Metrics())
    snapshot.entry.expectations.push_back(ExpectAgain(metric, profile[metric]));
  for (const auto& [metric, value] : ValuesOfBuffers(profile))
    snapshot.entry.expectations.push_back(ExpectAgain(metric, value));
  return snapshot;
}

SnapshotComparison CompareSnapshots(const Snapshot& before, const Snapshot& after) {
  const auto has_kernels = [](const Snapshot& side) {
    return !side.is_file() || side.entry.guards_everything();
  };
  if (!has_kernels(before) || !has_kernels(after))
    return {.differences = CompareTotals(before, after)};

  const SplitSnapshot earlier(before);
  const SplitSnapshot later(after);
  const std::vector<KernelPair> pairs = PairKernels(earlier.kernels(), later.kernels());
  SnapshotComparison comparison;
  for (const KernelPair& pair : pairs)
    CompareKernel(earlier, later, pair, pairs.size() == 1, comparison);
  std::ranges::move(CompareLists(earlier.WholeWork(after), later.WholeWork(before)),
                    std::back_inserter(comparison.differences));
  JudgeTogether(comparison.differences, JudgeFootprints);
  return comparison;
}

}  // namespace warpcheck::internal

#include "baseline/comparison/kernels.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "baseline/comparison/buffers.h"
#include "core/backends.h"
#include "core/buffer_metrics.h"
#include "core/catalogue.h"
#include "core/gaps.h"
#include "core/kernel_name.h"
#include "core/text.h"

namespace warpcheck::internal {
namespace {

using Rows = std::span<MetricComparison* const>;

constexpr std::string_view kOccupancy = "theoretical_occupancy";

// How far a count may stray from an exact multiple, as ragged edges make it, and still be in step.
constexpr double kScalingSlack = 0.05;

bool NamesLambda(std::string_view name) { return name.find("{lambda") != std::string_view::npos; }

std::string LabelOf(const std::string& name) {
  constexpr std::size_t kLongestLabel = 60;
  if (name.empty()) return "?";
  if (name.size() <= kLongestLabel) return name;
  return fmt::format("{}<{}{:08x}>", Abridge(WithoutTemplateArguments(name), kLongestLabel),
                     NamesLambda(name) ? "{lambda} " : "", StableHash(name));
}

// The kernel to which each function's sites belong, which is the function itself if several may
// have called it.
std::map<std::string_view, std::string_view> OwnersOfFunctions(const Measurement& measurement) {
  std::map<std::string_view, std::string_view> owners;
  for (const KernelInfo& kernel : measurement.kernels) {
    for (const std::string& callee : kernel.shared_callees) {
      std::string_view& owner = owners.emplace(callee, kernel.name).first->second;
      if (owner != kernel.name) owner = callee;
    }
  }
  return owners;
}

bool IsLocalCount(const Metric& metric) {
  return metric.from_sites && metric.from_sites->traffic.space == Space::kLocal;
}

bool IsGuardedCount(const Metric& metric) {
  if (metric.is_exact_with_addresses) return true;
  if (metric.name == kUnpricedCopies) return true;
  if (metric.metric_class == MetricClass::kLaunch) return metric.worse == Worse::kHigher;
  // An ideal is no cost. What lies beyond it shows in the transactions and in bank_conflicts.
  return metric.metric_class == MetricClass::kExact && !metric.is_ratio() &&
         !metric.name.ends_with("_ideal_transactions");
}

bool IsLaunchSize(std::string_view metric) {
  return metric == "blocks_launched" || metric == "warps_launched";
}

bool RecordsSpill(const ExpectationList& list) {
  const Expectation* spill = list.Find(kUncountedSpillBytes);
  return spill != nullptr && NominalValue(*spill) > 0;
}

// Zero if each allows the other's counts, and otherwise the sum of the logarithms of their ratios.
double Distance(const KernelEntry& before, const KernelEntry& after) {
  double distance = 0;
  for (const Expectation& each : before.expectations) {
    const Expectation* other = after.Find(each.metric);
    if (other == nullptr && !IsZeroUnlessListed(each.metric)) continue;
    const double now = other == nullptr ? 0 : NominalValue(*other).value_or(0);
    if (Judge(each, now) == Change::kNone) continue;
    distance += std::abs(std::log1p(now) - std::log1p(NominalValue(each).value_or(0)));
  }
  for (const Expectation& each : after.expectations) {
    if (before.Find(each.metric) == nullptr) distance += std::log1p(NominalValue(each).value_or(0));
  }
  return distance;
}

MetricComparison* FindValues(Rows rows, std::string_view metric) {
  const auto found = std::ranges::find_if(rows, [&](const MetricComparison* row) {
    return row->expected.metric == metric && row->expected.value && row->now;
  });
  return found == rows.end() ? nullptr : *found;
}

double GrowthOf(const MetricComparison& row) {
  return row.now.value() / row.expected.value.value();
}

// By what factor the kernel's requests grew. Unset if it had none.
std::optional<double> GrowthOfRequests(Rows rows) {
  double before = 0;
  double now = 0;
  for (const MetricComparison* row : rows) {
    const Metric* metric = FindMetric(row->expected.metric);
    if (metric == nullptr || !metric->from_sites || metric->unit != "requests") continue;
    if (metric->name == kUnpricedCopies) continue;  // They are among the copies' requests.
    before += row->expected.value.value_or(row->now.value_or(0));
    now += row->now.value_or(0);
  }
  return before == 0 ? std::nullopt : std::optional(now / before);
}

bool OnlyFollowsSize(const MetricComparison& row, double factor) {
  const std::string& name = row.expected.metric;
  if (row.breaks_bound()) return false;
  if (IsLaunchSize(name) || row.change == Change::kUnlisted) return true;
  if (!row.now || !row.expected.value || DescribesLaunch(name)) return row.change == Change::kNone;
  const Metric* metric = FindMetric(name);
  const bool is_traffic = metric != nullptr && metric->from_sites && !metric->is_ratio();
  return ScalesWithLaunch(*row.expected.value, *row.now, factor) ||
         (!is_traffic && row.change == Change::kNone);
}

// Judges a list and its zeros. A zero is passed over where the backend or a filter cannot give the
// metric at all, but never where it could and some traffic is not counted.
std::vector<MetricComparison> JudgeList(const ExpectationList& list, const BaselineEntry& entry,
                                        const Profile& profile) {
  std::vector<MetricComparison> rows;
  for (const Expectation& expected : WithZeros(list, entry).expectations) {
    const MetricReading now = &list == &entry ? ReadMetric(profile, expected.metric)
                                              : ReadPricedPart(profile, expected.metric);
    const bool is_implied = list.Find(expected.metric) == nullptr;
    if (is_implied && !IsZeroUnlessListed(expected.metric, profile.origin())) continue;
    if (is_implied && !now.value) {
      if (NeedsAddresses(expected.metric)) continue;  // The buffer's other rows say what is wrong.
      const Metric& metric = *FindMetric(expected.metric);
      const bool is_incomplete =
          metric.from_sites ? HasGap(profile, metric.from_sites->traffic)
                            : metric.from_transfers != nullptr && profile.measurement().transfers;
      if (!is_incomplete || now.is_uncounted_spill) continue;
    }
    rows.push_back(CompareMetric(expected, now));
  }
  return rows;
}

// Adds a row for a metric that belongs in the list, if it has none and there is a value.
void AddIfUnlisted(std::string_view metric, const ExpectationList& list, const Profile& profile,
                   std::vector<MetricComparison>& rows) {
  const auto is_its = [&](const MetricComparison& row) { return row.expected.metric == metric; };
  const MetricReading now = ReadMetric(profile, metric);
  if (!now.value || std::ranges::any_of(rows, is_its)) return;
  rows.push_back(CompareMetric({.metric = std::string(metric), .location = list.location}, now));
}

// A footprint of the whole work is judged by the totals of the kernels, which are not among `rows`.
void JudgeFootprintsOfWork(const BaselineEntry& entry, const Profile& profile,
                           std::vector<MetricComparison>& rows) {
  if (std::ranges::count(rows, Change::kBetter, &MetricComparison::change) == 0) return;
  std::vector<MetricComparison> totals;
  for (const Expectation& total : TotalsOf(entry).expectations) {
    if (entry.Find(total.metric) == nullptr && !NeedsAddresses(total.metric))
      totals.push_back(CompareMetric(total, ReadMetric(profile, total.metric)));
  }
  std::vector<MetricComparison*> all;
  for (auto* list : {&rows, &totals}) {
    for (MetricComparison& row : *list) all.push_back(&row);
  }
  JudgeFootprints(all);
}

void AddToTotal(const Expectation& part, Expectation& total) {
  const Tolerance margin{.floor = total.tolerance.value_or(Tolerance()).Around(*total.value) +
                                  part.tolerance.value_or(Tolerance()).Around(*part.value)};
  if (part.metric == kOccupancy) {
    total.value = std::min(total.value, part.value);
  } else if (part.metric == kUncountedSpillBytes) {
    total.value = std::max(total.value, part.value);
  } else {
    *total.value += *part.value;
  }
  total.tolerance = margin;
}

}  // namespace

std::vector<KernelProfile> SplitByKernel(const Profile& profile) {
  const Measurement& whole = profile.measurement();
  if (whole.kernels.size() == 1) {
    const std::string& name = whole.kernels.front().name;
    return {{.name = name, .label = LabelOf(name), .profile = profile}};
  }
  const auto owners = OwnersOfFunctions(whole);
  std::map<std::string_view, Measurement> parts;
  const auto part_of = [&](std::string_view function) -> Measurement& {
    const auto owner = owners.find(function);
    const auto [part, is_new] = parts.try_emplace(owner == owners.end() ? function : owner->second);
    if (is_new)
      part->second = {.origin = whole.origin, .filters = whole.filters, .edition = whole.edition};
    return part->second;
  };
  for (const KernelInfo& kernel : whole.kernels) part_of(kernel.name).kernels.push_back(kernel);
  for (const Site& site : whole.sites) part_of(site.kernel).sites.push_back(site);
  for (const Gap& gap : whole.gaps) part_of(gap.kernel).gaps.push_back(gap);

  std::vector<KernelProfile> kernels;
  for (auto& [function, part] : parts) {
    const std::string name(function);
    kernels.push_back({.name = name, .label = LabelOf(name), .profile = Profile(std::move(part))});
  }
  if (kernels.size() == 1) kernels.front().profile = profile;
  return kernels;
}

bool IsZeroUnlessListed(std::string_view metric) {
  const Metric* row = FindMetric(metric);
  return row != nullptr ? IsGuardedCount(*row) : ParseMetricPath(metric).is_buffer_count();
}

bool IsZeroUnlessListed(std::string_view metric, const Origin& origin) {
  if (!IsZeroUnlessListed(metric)) return false;
  const Metric& row = *FindMetric(ParseMetricPath(metric).metric);
  return !row.is_exact_with_addresses || row.FormulaOn(origin) != nullptr;
}

ExpectationList WithZeros(const ExpectationList& list, const BaselineEntry& entry) {
  ExpectationList all = list;
  if (!entry.guards_everything()) return all;
  const bool is_of_work = &list == &entry;
  for (const Metric& metric : Catalogue()) {
    if (!IsGuardedCount(metric) || (metric.from_transfers != nullptr) != is_of_work) continue;
    if (list.Find(metric.name) != nullptr || (IsLocalCount(metric) && RecordsSpill(list))) continue;
    const auto shared = entry.shared_tolerances.find(metric.name);
    all.expectations.push_back(
        {.metric = std::string(metric.name),
         .value = 0,
         .tolerance = shared == entry.shared_tolerances.end() ? Tolerance() : shared->second,
         .location = list.location});
  }
  if (is_of_work) AddZerosOfBuffers(all, entry.shared_tolerances);
  return all;
}

MetricReading ReadPricedPart(const Profile& profile, std::string_view metric) {
  const Metric* row = FindMetric(metric);
  const bool may_lack_costs = row != nullptr && row->from_sites && row->from_sites->sums_costs &&
                              !HasGap(profile, row->from_sites->traffic);
  return ReadMetric(may_lack_costs && !profile.Has(metric) ? profile.CountedOnly() : profile,
                    metric);
}

KernelEntry EntryOfKernel(const KernelProfile& kernel) {
  KernelEntry entry;
  entry.label = kernel.label;
  for (const Metric& metric : Catalogue()) {
    if (!(IsGuardedCount(metric) || DescribesLaunch(metric.name)) || IsOfWholeWork(metric.name))
      continue;
    const double value = ReadPricedPart(kernel.profile, metric.name).value.value_or(0);
    if (value != 0) entry.expectations.push_back(ExpectAgain(metric.name, value));
  }
  return entry;
}

std::vector<KernelPair> PairKernels(std::span<const KernelEntry> before,
                                    std::span<const KernelEntry> after) {
  std::vector<KernelPair> pairs(after.size());
  std::vector<bool> is_taken(before.size());
  const auto join = [&](std::size_t old, std::size_t now) {
    if (is_taken[old] || pairs[now].before) return;
    pairs[now].before = old;
    is_taken[old] = true;
  };
  for (std::size_t now = 0; now < after.size(); ++now) {
    pairs[now].after = now;
    const auto namesake = std::ranges::find(before, after[now].label, &KernelEntry::label);
    if (namesake != before.end() && !NamesLambda(namesake->label))
      join(namesake - before.begin(), now);
  }
  // Equal counts come first, then a lambda's own label, then other arguments of one template, and
  // then the nearest counts.
  std::vector<std::tuple<bool, bool, bool, double, std::size_t, std::size_t>> candidates;
  for (std::size_t old = 0; old < before.size(); ++old) {
    for (std::size_t now = 0; now < after.size(); ++now) {
      if (is_taken[old] || pairs[now].before) continue;
      const double distance = Distance(before[old], after[now]);
      const bool is_other_template =
          WithoutTemplateArguments(before[old].label) != WithoutTemplateArguments(after[now].label);
      candidates.emplace_back(distance != 0, before[old].label != after[now].label,
                              is_other_template, distance, old, now);
    }
  }
  std::ranges::sort(candidates);
  for (const auto& [differs, is_renamed, is_other_template, distance, old, now] : candidates)
    join(old, now);
  for (std::size_t old = 0; old < before.size(); ++old) {
    if (!is_taken[old]) pairs.push_back({.before = old});
  }
  return pairs;
}

std::vector<KernelPair> PairKernels(std::span<const KernelEntry> before,
                                    std::span<const KernelProfile> after) {
  if (before.size() == 1 && after.size() == 1) return {{.before = 0, .after = 0}};
  std::vector<KernelEntry> entries(after.size());
  std::ranges::transform(after, entries.begin(), EntryOfKernel);
  return PairKernels(before, entries);
}

bool ScalesWithLaunch(double before, double now, double factor) {
  const double scaled = before * factor;
  return std::abs(now - scaled) <= kScalingSlack * std::min(scaled, std::abs(scaled - before));
}

void JudgeHiddenCosts(Rows rows, bool sees_collisions) {
  const auto doubt = [](MetricComparison* row) {
    if (row != nullptr && row->change != Change::kNone && !row->breaks_bound())
      row->change = Change::kChanged;
  };
  MetricComparison* unpriced = FindValues(rows, kUnpricedCopies);
  if (unpriced != nullptr && unpriced->change == Change::kChanged) {
    const MetricComparison* copies = FindValues(rows, "async_copy_requests");
    const bool has_same_priced_copies = copies != nullptr && copies->rise() == unpriced->rise();
    if (has_same_priced_copies) {
      unpriced->change = copies->change;
    } else {
      doubt(FindValues(rows, kCopyWavefronts));
    }
  }
  MetricComparison* sectors = FindValues(rows, kAtomicSectors);
  const MetricComparison* lanes = FindValues(rows, "global_atomic_lanes");
  if (!sees_collisions && sectors != nullptr && sectors->change == Change::kBetter &&
      lanes != nullptr && lanes->now > 0 && lanes->change != Change::kBetter) {
    doubt(sectors);
  }
}

bool ListsCollisions(const BaselineEntry& entry, const KernelEntry& kernel) {
  return kernel.Find(kAtomicCollisions) != nullptr || entry.Find(kAtomicCollisions) != nullptr;
}

bool JudgeLaunchSize(Rows rows) {
  std::vector<MetricComparison*> sizes;
  Change gravest = Change::kNone;
  for (MetricComparison* row : rows) {
    if (!IsLaunchSize(row->expected.metric)) {
      gravest = std::max(gravest, row->change);
    } else if (row->change == Change::kChanged) {
      sizes.push_back(row);
    }
  }
  const MetricComparison* warps = FindValues(rows, "warps_launched");
  if (sizes.empty() || warps == nullptr || warps->expected.value == 0) return false;

  const double growth = GrowthOf(*warps);
  if (std::ranges::all_of(rows, [&](const auto* row) { return OnlyFollowsSize(*row, growth); })) {
    for (MetricComparison* row : rows) {
      if (row->change == Change::kBetter || row->change == Change::kWorse)
        row->change = Change::kChanged;
    }
    return true;
  }
  const double requests = GrowthOfRequests(rows).value_or(growth);
  const bool has_collapsed = growth <= 0.5 && requests >= 1;
  for (MetricComparison* size : sizes) {
    if (size->rise() > 0) continue;
    if (has_collapsed) {
      size->change = Change::kWorse;
    } else if (gravest == Change::kBetter && GrowthOf(*size) >= requests * (1 - kScalingSlack)) {
      size->change = Change::kBetter;
    }
  }
  return false;
}

JudgedKernel JudgeKernel(const BaselineEntry& entry, const KernelEntry& kernel,
                         const Profile* now) {
  JudgedKernel judged;
  if (now == nullptr) {
    for (const Expectation& each : kernel.expectations) {
      if (IsZeroUnlessListed(each.metric) && each.metric != kUnpricedCopies)
        judged.rows.push_back(CompareMetric(each, {.value = 0}));
    }
    return judged;
  }
  judged.rows = JudgeList(kernel, entry, *now);
  for (const Metric& metric : Catalogue()) {
    const bool was_asked_for = now->measurement().counters.contains(metric.name) &&
                               !IsOfWholeWork(metric.name) && entry.Find(metric.name) == nullptr;
    // The local traffic of a kernel that no longer spills can be counted again.
    const bool is_revealed =
        IsLocalCount(metric) && RecordsSpill(kernel) && ReadMetric(*now, metric.name).value > 0;
    if (DescribesLaunch(metric.name) || was_asked_for || is_revealed)
      AddIfUnlisted(metric.name, kernel, *now, judged.rows);
  }
  std::vector<MetricComparison*> rows;
  rows.reserve(judged.rows.size());
  for (MetricComparison& row : judged.rows) rows.push_back(&row);
  JudgeHiddenCosts(rows, BackendOf(now->origin()).sees_addresses || ListsCollisions(entry, kernel));
  judged.is_only_resized = JudgeLaunchSize(rows);
  return judged;
}

std::vector<MetricComparison> JudgeWholeWork(const BaselineEntry& entry, const Profile& profile) {
  std::vector<MetricComparison> rows = JudgeList(entry, entry, profile);
  JudgeFootprintsOfWork(entry, profile, rows);
  if (!entry.guards_everything()) return rows;
  const bool has_one_kernel = entry.kernels.size() == 1;
  for (const auto& [name, value] : profile.measurement().counters) {
    const Metric* metric = FindMetric(name);
    const bool is_left_to_kernels =
        !IsOfWholeWork(name) && (has_one_kernel || metric->FormulaOn(profile.origin()) != nullptr);
    if (!is_left_to_kernels) AddIfUnlisted(name, entry, profile, rows);
  }
  for (const BufferValue& each : ValuesOfBuffers(profile)) {
    if (each.is_worth_listing()) AddIfUnlisted(each.name, entry, profile, rows);
  }
  return rows;
}

BaselineEntry TotalsOf(const BaselineEntry& entry) {
  BaselineEntry totals;
  static_cast<ExpectationList&>(totals) = WithZeros(entry, entry);
  std::vector<ExpectationList> kernels;
  kernels.reserve(entry.kernels.size());
  for (const KernelEntry& kernel : entry.kernels) kernels.push_back(WithZeros(kernel, entry));
  if (kernels.empty()) return totals;

  for (Expectation total : kernels.front().expectations) {
    if (totals.Find(total.metric) != nullptr) continue;
    bool adds_up = true;
    for (const ExpectationList& kernel : std::span(kernels).subspan(1)) {
      const Expectation* part = kernel.Find(total.metric);
      adds_up = (IsZeroUnlessListed(total.metric) || DescribesLaunch(total.metric)) &&
                total.value && part != nullptr && part->value;
      if (!adds_up) break;
      AddToTotal(*part, total);
      total.min = total.max = std::nullopt;
    }
    if (adds_up) totals.expectations.push_back(std::move(total));
  }
  return totals;
}

}  // namespace warpcheck::internal

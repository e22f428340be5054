#include "baseline/comparison/comparison.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "baseline/comparison/buffers.h"
#include "baseline/comparison/kernels.h"
#include "core/buffer_metrics.h"
#include "core/catalogue.h"
#include "core/gaps.h"
#include "core/kernel_name.h"
#include "report/places.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

bool IsInFormat1(const Metric& metric) {
  return metric.metric_class == MetricClass::kExact && !metric.is_ratio();
}

Verdict VerdictOf(Change change) {
  switch (change) {
    case Change::kNone:
      return Verdict::kMatched;
    case Change::kBetter:
      return Verdict::kImproved;
    case Change::kUnlisted:
      return Verdict::kIncomplete;
    case Change::kChanged:
      return Verdict::kChanged;
    case Change::kWorse:
      return Verdict::kRegressed;
    case Change::kUnmeasured:
      break;
  }
  return Verdict::kError;
}

// A Profile explains why it lacks a metric in the Error that it throws when asked for it.
std::string WhyUnmeasured(const Expectation& expected, bool is_listed, const Profile& profile) {
  try {
    const MetricPath path = ParseMetricPath(expected.metric);
    std::ignore = (path.is_of_buffer() ? profile.Buffer(path.buffer) : profile)[path.metric];
    return {};
  } catch (const Error& cause) {
    return fmt::format("{}: {}{}", FormatLocation(expected.location), cause.what(),
                       is_listed ? " Or stop checking it, by deleting that line." : "");
  }
}

// A user who writes an entry by hand lists a few metrics, and not most of them.
bool ListsMostOfFormat1(const BaselineEntry& entry) {
  int lead = 0;
  for (const Metric& metric : Catalogue()) {
    if (IsInFormat1(metric) && metric.edition == 1)
      lead += entry.Find(metric.name) != nullptr ? 1 : -1;
  }
  return !entry.guards_everything() && lead > 0;
}

bool IsWholeFirstEdition(const BaselineEntry& entry) {
  return IsWholeFormat1(entry) && std::ranges::none_of(Catalogue(), [&](const Metric& metric) {
           return IsInFormat1(metric) && metric.edition != 1 && entry.Find(metric.name) != nullptr;
         });
}

bool WasAGapInFirstEdition(const Site& site) {
  using enum Mechanism;
  return site.mechanism == kTma || site.mechanism == kWgmma || site.mechanism == kTexture ||
         site.mechanism == kRemoteShared;
}

// Adds the rows of one list, apart from the zeros that it implies and that hold. Returns whether
// any changed. `profile` is null for a kernel that no longer runs.
bool AddRows(std::vector<MetricComparison> rows, const ExpectationList& list,
             const std::optional<std::string>& kernel, const Profile* profile,
             Comparison& comparison) {
  bool has_changed = false;
  for (MetricComparison& row : rows) {
    const bool is_listed = list.Find(row.expected.metric) != nullptr;
    if (row.change == Change::kNone && !is_listed) continue;
    has_changed |= row.change != Change::kNone;
    comparison.verdict = std::max(comparison.verdict, VerdictOf(row.change));
    if (row.change == Change::kUnmeasured && comparison.error.empty() && profile != nullptr)
      comparison.error = WhyUnmeasured(row.expected, is_listed, *profile);
    row.kernel = kernel;
    comparison.metrics.push_back(std::move(row));
  }
  return has_changed;
}

// A new kernel is judged by an empty list, so that all of its counts rise from zero.
void AddKernels(const BaselineEntry& entry, const Profile& profile, Comparison& comparison) {
  const std::vector<KernelProfile> kernels = SplitByKernel(profile);
  const std::vector<KernelPair> pairs = PairKernels(entry.kernels, kernels);
  KernelEntry nothing;
  nothing.location = entry.location;
  for (const KernelPair& pair : pairs) {
    const KernelEntry& before = pair.before ? entry.kernels[*pair.before] : nothing;
    const KernelProfile* now = pair.after ? &kernels[*pair.after] : nullptr;
    const Profile* its_profile = now == nullptr ? nullptr : &now->profile;
    JudgedKernel judged = JudgeKernel(entry, before, its_profile);
    KernelComparison kernel{.label = now == nullptr ? before.label : now->label,
                            .name = now == nullptr ? "" : now->name,
                            .is_new = !pair.before,
                            .is_only_resized = judged.is_only_resized};
    if (pairs.size() == 1) kernel.label.clear();
    if (kernel.is_new || before.accesses_line != 0) kernel.accesses = before.accesses;
    if (AddRows(std::move(judged.rows), before, kernel.label, its_profile, comparison))
      comparison.kernels.push_back(std::move(kernel));
  }
}

Comparison CompareWithEntry(const BaselineEntry& entry, const Profile& profile) {
  try {
    RequireEntryToCover(entry, profile);
  } catch (const Error& outdated) {
    return {.verdict = Verdict::kError, .entry = entry.location, .error = outdated.what()};
  }
  Comparison comparison{.verdict = Verdict::kMatched, .entry = entry.location};
  if (entry.guards_everything()) AddKernels(entry, profile, comparison);
  AddRows(JudgeWholeWork(entry, profile), entry, std::nullopt, &profile, comparison);
  return comparison;
}

// An entry is merely missing only if an update could record it.
Comparison CompareWithoutEntry(const ExpectationFile& file, const Profile& profile) {
  const SourceLocation whole_file{.file = file.path, .line = 0};
  try {
    MetricsOfFormat1(profile);
    RequireGuardableBuffers(profile);
    if (profile.measurement().transfers) std::ignore = profile["bytes_copied"];
    return {.verdict = Verdict::kMissing, .entry = whole_file};
  } catch (const Error& unrecordable) {
    return {.verdict = Verdict::kError, .entry = whole_file, .error = unrecordable.what()};
  }
}

}  // namespace

std::string_view Name(Verdict verdict) {
  constexpr std::array kNames = {"matched", "improved",  "missing", "incomplete",
                                 "changed", "regressed", "error"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

Comparison Compare(const Baselines& baselines, std::string_view key, const Profile& profile) {
  const std::optional<BaselineEntry> entry = baselines.Lookup(key);
  Comparison comparison = entry ? CompareWithEntry(*entry, profile)
                                : CompareWithoutEntry(baselines.architecture, profile);
  const BaselineEntry* own = baselines.architecture.Find(key);
  comparison.can_be_upgraded = own != nullptr && IsWholeFormat1(*own) && SuitsFormat2(profile);
  comparison.is_trimmed = own != nullptr && ListsMostOfFormat1(*own) && !IsWholeFormat1(*own);
  comparison.recorded = baselines.architecture.recorded;
  return comparison;
}

void RequireEntryToCover(const BaselineEntry& entry, const Profile& profile) {
  if (entry.guards_everything()) RequireGuardableBuffers(profile);
  const auto site = std::ranges::find_if(profile.sites(), WasAGapInFirstEdition);
  if (site == profile.sites().end() || IsCountedOnly(profile.measurement()) ||
      !IsWholeFirstEdition(entry)) {
    return;
  }
  throw Error(fmt::format(
      "{}: {} has a kind of traffic that an older warpcheck could not count when it recorded this "
      "entry: {} at {}. If that is intended, delete the entry and record it again.",
      FormatLocation(entry.location), ShortKernelName(site->kernel), DescribeAccess(*site),
      PlaceAlone(site->stack).name));
}

bool SuitsFormat2(const Profile& profile) { return profile.measurement().edition >= 2; }

bool IsWholeFormat1(const BaselineEntry& entry) {
  return !entry.guards_everything() && std::ranges::all_of(Catalogue(), [&](const Metric& metric) {
    const bool is_local = metric.from_sites && metric.from_sites->traffic.space == Space::kLocal;
    return !IsInFormat1(metric) || is_local || metric.edition != 1 ||
           entry.Find(metric.name) != nullptr;
  });
}

std::vector<std::string> MetricsOfFormat1(const Profile& profile) {
  std::vector<std::string> names;
  for (const Metric& metric : Catalogue()) {
    if (metric.edition > profile.measurement().edition) continue;
    const bool comes_unasked = metric.is_exact_with_addresses && profile.Has(metric.name) &&
                               !profile.measurement().counters.contains(metric.name);
    if (!IsInFormat1(metric) && !comes_unasked) continue;
    if (ReadMetric(profile, metric.name).is_uncounted_spill) continue;
    if (metric.from_sites) RequireNoGap(profile, metric.from_sites->traffic, metric.name);
    // What is missing now has been acknowledged, or is the cost of requests that the entry guards.
    if (!profile.Has(metric.name)) continue;
    names.emplace_back(metric.name);
  }
  for (const auto& [name, value] : profile.measurement().counters) names.push_back(name);
  return names;
}

std::optional<MetricComparison> FindDisagreement(const Profile& earlier, const Profile& later) {
  for (const std::string& name : earlier.Metrics()) {
    const Metric* metric = FindMetric(name);
    const bool is_resource = metric != nullptr && metric->metric_class == MetricClass::kResource;
    if (is_resource || !later.Has(name)) continue;
    MetricComparison comparison =
        CompareMetric(ExpectAgain(name, earlier[name]), {.value = later[name]});
    if (comparison.change != Change::kNone) return comparison;
  }
  for (const auto& [name, value] : ValuesOfBuffers(earlier)) {
    MetricComparison comparison = CompareMetric(ExpectAgain(name, value), ReadMetric(later, name));
    if (comparison.now && comparison.change != Change::kNone) return comparison;
  }
  return std::nullopt;
}

}  // namespace warpcheck::internal

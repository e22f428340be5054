#include "baseline/comparison/comparison.h"

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/core.h>

#include "core/catalogue.h"
#include "core/gaps.h"
#include "core/kernel_name.h"
#include "report/places.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

bool IsInNewEntries(const Metric& metric) {
  return metric.metric_class == MetricClass::kExact && !metric.is_ratio();
}

Verdict VerdictOf(Change change) {
  switch (change) {
    case Change::kNone:
      return Verdict::kMatched;
    case Change::kBetter:
      return Verdict::kImproved;
    case Change::kWorse:
      return Verdict::kRegressed;
    case Change::kUnmeasured:
      break;
  }
  return Verdict::kError;
}

// A Profile explains why it lacks a metric in the Error that it throws when asked for it.
std::string WhyUnmeasured(const Expectation& expected, const Profile& profile) {
  try {
    std::ignore = profile[expected.metric];
    return {};
  } catch (const Error& cause) {
    return fmt::format("{}: {} Or stop checking it, by deleting that line.",
                       FormatLocation(expected.location), cause.what());
  }
}

// Whether an update recorded the entry under the first edition of the catalogue. One that was
// written by hand, or trimmed, is meant to check only what it lists.
bool IsWholeFirstEdition(const BaselineEntry& entry) {
  return std::ranges::all_of(Catalogue(), [&](const Metric& metric) {
    const bool is_local = metric.from_sites && metric.from_sites->traffic.space == Space::kLocal;
    if (!IsInNewEntries(metric) || is_local) return true;
    return (entry.Find(metric.name) != nullptr) == (metric.edition == 1);
  });
}

bool WasAGapInFirstEdition(const Site& site) {
  using enum Mechanism;
  return site.mechanism == kTma || site.mechanism == kWgmma || site.mechanism == kTexture ||
         site.mechanism == kRemoteShared;
}

Comparison CompareWithEntry(const BaselineEntry& entry, const Profile& profile) {
  try {
    RequireEntryToCover(entry, profile);
  } catch (const Error& outdated) {
    return {.verdict = Verdict::kError, .entry = entry.location, .error = outdated.what()};
  }
  Comparison comparison{.verdict = Verdict::kMatched, .entry = entry.location};
  for (const Expectation& expected : entry.expectations) {
    comparison.metrics.push_back(CompareMetric(expected, ReadMetric(profile, expected.metric)));
    const Change change = comparison.metrics.back().change;
    comparison.verdict = std::max(comparison.verdict, VerdictOf(change));
    if (change == Change::kUnmeasured && comparison.error.empty())
      comparison.error = WhyUnmeasured(expected, profile);
  }
  return comparison;
}

// An entry is merely missing only if an update could record it.
Comparison CompareWithoutEntry(const ExpectationFile& file, const Profile& profile) {
  const SourceLocation whole_file{.file = file.path, .line = 0};
  try {
    MetricsOfNewEntry(profile);
    return {.verdict = Verdict::kMissing, .entry = whole_file};
  } catch (const Error& unrecordable) {
    return {.verdict = Verdict::kError, .entry = whole_file, .error = unrecordable.what()};
  }
}

}  // namespace

std::string_view Name(Verdict verdict) {
  constexpr std::array kNames = {"matched", "improved", "missing", "regressed", "error"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

Comparison Compare(const Baselines& baselines, std::string_view key, const Profile& profile) {
  const std::optional<BaselineEntry> entry = baselines.Lookup(key);
  Comparison comparison = entry ? CompareWithEntry(*entry, profile)
                                : CompareWithoutEntry(baselines.architecture, profile);
  comparison.recorded = baselines.architecture.recorded;
  return comparison;
}

void RequireEntryToCover(const BaselineEntry& entry, const Profile& profile) {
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

std::vector<std::string> MetricsOfNewEntry(const Profile& profile) {
  std::vector<std::string> names;
  for (const Metric& metric : Catalogue()) {
    if (metric.edition > profile.measurement().edition) continue;
    const bool comes_unasked = metric.is_exact_with_addresses && profile.Has(metric.name) &&
                               !profile.measurement().counters.contains(metric.name);
    if (!IsInNewEntries(metric) && !comes_unasked) continue;
    if (ReadMetric(profile, metric.name).is_uncounted_spill) continue;
    if (metric.from_sites) RequireNoGap(profile, metric.from_sites->traffic, metric.name);
    // A kernel whose machine code could not be read also has gaps, which have been acknowledged.
    if (metric.from_kernels != nullptr && !profile.Has(metric.name)) continue;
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
  return std::nullopt;
}

}  // namespace warpcheck::internal

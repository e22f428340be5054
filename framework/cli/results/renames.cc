#include "cli/results/renames.h"

#include <algorithm>
#include <list>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "baseline/comparison/failure.h"
#include "baseline/comparison/judgement.h"
#include "baseline/comparison/kernels.h"
#include "core/buffer_metrics.h"
#include "core/describe.h"
#include "report/wording.h"
#include "source/stacks.h"

namespace warpcheck::internal::cli {
namespace {

// A run is compared with many old entries, so its metrics are worked out once.
using ReadingsByMetric = std::map<std::string, MetricReading, std::less<>>;

struct NewEntry {
  std::string key;
  std::vector<ReadingsByMetric> runs;
};

struct OldEntry {
  std::string key;
  BaselineEntry entry;
};

// Entries among which any old one may have become any new one. Both lists are in the order of their
// keys, which most renames keep, so the search for an equal seldom goes far.
struct RenameCandidates {
  std::list<NewEntry> new_entries;
  std::list<OldEntry> old_entries;
};

ReadingsByMetric ReadAllMetrics(const Profile& profile) {
  ReadingsByMetric readings;
  for (const std::string& metric : profile.Metrics())
    readings[metric] = ReadMetric(profile, metric);
  for (const auto& [metric, value] : ValuesOfBuffers(profile)) readings[metric] = {.value = value};
  readings[std::string(kCopyWavefronts)] = ReadPricedPart(profile, kCopyWavefronts);
  return readings;
}

// The first metric of any run whose change from the old entry is at least as grave as `least`.
std::optional<MetricComparison> FindChange(const OldEntry& old, const NewEntry& now, Change least) {
  for (const ReadingsByMetric& run : now.runs) {
    for (const Expectation& expected : old.entry.expectations) {
      const auto found = run.find(expected.metric);
      const MetricReading reading = found == run.end() ? MetricReading() : found->second;
      // A backend or a filter may be unable to give a count that the entry took for zero.
      const Metric* metric = FindMetric(expected.metric);
      if (!reading.value && expected.value == 0 && IsZeroUnlessListed(expected.metric) &&
          (metric == nullptr || !metric->from_sites))
        continue;
      if (Judge(expected, reading) >= least) return CompareMetric(expected, reading);
    }
  }
  return std::nullopt;
}

// A new entry that equals an old one is taken for its successor, so neither is a suspect any more.
void RemoveEqualPairs(RenameCandidates& candidates) {
  candidates.new_entries.remove_if([&](const NewEntry& now) {
    const auto equal = std::ranges::find_if(candidates.old_entries, [&](const OldEntry& old) {
      return !FindChange(old, now, Change::kBetter);
    });
    if (equal == candidates.old_entries.end()) return false;
    candidates.old_entries.erase(equal);
    return true;
  });
}

std::string ExplainRefusal(const OldEntry& old, const MetricComparison& worse) {
  return fmt::format(
      "It may be {} under a new name, and is {}: {} was {} ({}), and is {}. Mend it. If that is "
      "intended, or the two are unrelated, run warpcheck accept --prune without --no-regressions.",
      old.key, worse.change == Change::kChanged ? "different" : "worse", worse.expected.metric,
      DescribeExpectation(worse.expected), ShortLocation(worse.expected.location),
      worse.now ? FormatExactly(*worse.now) : "not measured");
}

// Refuses each new entry that is worse than an old one. If any is refused, all the old ones must
// stay.
void RefuseWorseSuccessors(RenameCandidates& candidates, RenameReport& report) {
  RemoveEqualPairs(candidates);
  const std::size_t refused_before = report.refused.size();
  for (const NewEntry& now : candidates.new_entries) {
    for (const OldEntry& old : candidates.old_entries) {
      const auto worse = FindChange(old, now, Change::kChanged);
      if (!worse) continue;
      report.refused.push_back({.key = now.key, .reason = ExplainRefusal(old, *worse)});
      break;
    }
  }
  if (report.refused.size() == refused_before) return;
  for (const OldEntry& old : candidates.old_entries) report.needed.insert(old.key);
}

// Gives "Test:label" for "Suite.Test:label".
std::string WithoutSuite(const std::string& key) { return key.substr(key.find('.') + 1); }

}  // namespace

RenameReport CheckRenames(const Baselines& baselines, const Origin& origin,
                          std::span<const Observation> observations,
                          const std::set<std::string>& old_keys, Suspects suspects) {
  if (old_keys.empty()) return {};
  std::map<std::string, RenameCandidates> namesakes;
  for (const std::string& key : old_keys) {
    if (auto entry = baselines.Lookup(key))
      namesakes[WithoutSuite(key)].old_entries.push_back({key, TotalsOf(*entry)});
  }
  std::map<std::string, std::vector<ReadingsByMetric>> runs;
  for (const Observation& each : observations) {
    if (Describe(each.profile.origin()) == Describe(origin) &&
        baselines.architecture.Find(each.key) == nullptr)
      runs[each.key].push_back(ReadAllMetrics(each.profile));
  }
  for (auto& [key, readings] : runs)
    namesakes[WithoutSuite(key)].new_entries.push_back({key, std::move(readings)});

  RenameReport report;
  RenameCandidates rest;
  for (auto& [name, candidates] : namesakes) {
    RefuseWorseSuccessors(candidates, report);
    if (candidates.old_entries.empty())
      rest.new_entries.splice(rest.new_entries.end(), candidates.new_entries);
    rest.old_entries.splice(rest.old_entries.end(), candidates.old_entries);
  }
  if (suspects == Suspects::kAll) RefuseWorseSuccessors(rest, report);
  for (const OldEntry& old : rest.old_entries) report.unclaimed.insert(old.key);
  return report;
}

}  // namespace warpcheck::internal::cli

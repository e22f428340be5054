// Compares a whole Profile with its baseline, or with another run of the same test.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/profile.h>

#include "baseline/comparison/judgement.h"
#include "baseline/files/baselines.h"
#include "baseline/files/expectations.h"

namespace warpcheck::internal {

// What became of one EXPECT_BASELINE, in rising order of gravity. An entry has the verdict of its
// gravest metric. Whether that fails the test depends on the settings: see BaselineChecker.
enum class Verdict {
  kMatched,
  kImproved,
  kMissing,  // There is no entry yet, and one could be recorded.
  kRegressed,
  kError,  // The Profile cannot be judged, as when it lacks a metric that the entry lists.
};

std::string_view Name(Verdict verdict);

struct Comparison {
  Verdict verdict = Verdict::kError;
  SourceLocation entry;                   // For kMissing, the file that lacks it, and line 0.
  RecordingConditions recorded;           // Those of the architecture's file.
  std::vector<MetricComparison> metrics;  // One for each metric that the entry lists.
  std::string error;                      // For kError, the cause and the fix.
};

// Judges each metric that the entry `key` lists, and no other.
Comparison Compare(const Baselines& baselines, std::string_view key, const Profile& profile);

// Throws an Error if the Profile has traffic that could not be counted when the entry was recorded,
// such as TMA's, unless CountedOnly() has acknowledged it. The entry would otherwise pass a kernel
// that began to use it.
void RequireEntryToCover(const BaselineEntry& entry, const Profile& profile);

// The metrics that a new entry lists: every exact count, and the counters that the Profile has. It
// leaves out local traffic if a kernel has uncounted spills. Throws an Error if any other count
// would be incomplete.
std::vector<std::string> MetricsOfNewEntry(const Profile& profile);

// The first metric of both Profiles that differs by more than its default tolerance, with `earlier`
// as the expectation. Resources, such as registers, are not compared.
std::optional<MetricComparison> FindDisagreement(const Profile& earlier, const Profile& later);

}  // namespace warpcheck::internal

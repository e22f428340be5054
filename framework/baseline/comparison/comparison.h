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
  kMissing,     // There is no entry yet, and one could be recorded.
  kIncomplete,  // The entry lacks a metric that was asked for, or has become measurable.
  kChanged,     // Something differs that has no known direction, so it may be a regression.
  kRegressed,
  kError,  // The Profile cannot be judged, as when it lacks a metric that the entry lists.
};

std::string_view Name(Verdict verdict);

// A kernel that has a row that changed, in a comparison that takes each kernel apart.
struct KernelComparison {
  std::string label;                    // As in the `kernel` of its rows.
  std::string name;                     // As in the Profile. Empty if the kernel no longer runs.
  std::optional<std::string> accesses;  // The earlier side's record, if it has one.
  bool is_new = false;
  bool is_only_resized = false;
};

struct Comparison {
  Verdict verdict = Verdict::kError;
  SourceLocation entry;                   // For kMissing, the file that lacks it, and line 0.
  RecordingConditions recorded;           // Those of the architecture's file.
  std::vector<MetricComparison> metrics;  // Those that the entry lists, and any that changed.
  std::string error;                      // For kError, the cause and the fix.
  std::vector<KernelComparison> kernels;
  bool can_be_upgraded = false;  // Whether an update would bring the entry to format 2.
  bool is_trimmed = false;  // Whether it has most of a recorded entry of format 1, but not all.
};

// Judges a Profile by the entry `key`. Throws an Error if the files contradict each other.
Comparison Compare(const Baselines& baselines, std::string_view key, const Profile& profile);

// Throws an Error if the Profile has traffic that could not be counted when the entry was recorded,
// such as TMA's, unless CountedOnly() has acknowledged it. The entry would otherwise pass a kernel
// that began to use it.
void RequireEntryToCover(const BaselineEntry& entry, const Profile& profile);

// Whether the Profile has all that an entry of format 2 guards. One that version 0.1 saved has not.
bool SuitsFormat2(const Profile& profile);

// Whether an update recorded the entry in format 1. One that was written by hand, or trimmed, is
// meant to check only what it lists.
bool IsWholeFormat1(const BaselineEntry& entry);

// The metrics that a new entry of format 1 lists: every exact count, and the counters that the
// Profile has. It leaves out local traffic if a kernel has uncounted spills. Throws an Error if any
// other count would be incomplete.
std::vector<std::string> MetricsOfFormat1(const Profile& profile);

// The first metric of both Profiles that differs by more than its default tolerance, with `earlier`
// as the expectation. Resources, such as registers, are not compared.
std::optional<MetricComparison> FindDisagreement(const Profile& earlier, const Profile& later);

}  // namespace warpcheck::internal

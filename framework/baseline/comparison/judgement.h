// The heart of the comparison engine: how one value stands against one Expectation.
//
// EXPECT_BASELINE, updates, `warpcheck diff` and `warpcheck accept` all get their answers from
// Judge, so they cannot disagree about what is worse. comparison.h applies it to a whole entry, and
// snapshots.h to two sides of which either may be a file. The callers choose only what to do about
// an answer, and how to word it.
//
//   const Expectation expected{.metric = "gld_transactions", .value = 400};
//   Judge(expected, 800);                                   // Change::kWorse
//   Judge(expected, ReadMetric(profile, expected.metric));  // May also be Change::kUnmeasured.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <warpcheck/profile.h>

#include "baseline/files/expectations.h"

namespace warpcheck::internal {

// What a Profile has for one metric.
struct MetricReading {
  std::optional<double> value;  // Unset if it was not measured, or would be incomplete.
  // Whether the value is unset because the metric counts local memory, and a kernel has register
  // spills that the backend knows of but cannot count.
  bool is_uncounted_spill = false;
};

MetricReading ReadMetric(const Profile& profile, std::string_view metric);

// In rising order of gravity, so that std::max gives the graver of two.
enum class Change {
  kNone,  // The value is within its tolerance and its bounds.
  kBetter,
  kUnlisted,    // The value was measured, and belongs in an entry that lacks it.
  kChanged,     // The value differs, and it is not known which way is worse.
  kWorse,       // This includes a value that is past either bound, and an uncounted spill.
  kUnmeasured,  // There is no value to judge.
};

std::string_view Name(Change change);

// The catalogue says whether more or less of the metric is worse, if that is known. An unset
// tolerance allows no difference. An expectation with no numbers stands for one that is unlisted.
Change Judge(const Expectation& expected, double now);

// An uncounted spill is worse than any expectation. A kernel that spills is recorded without its
// local metrics, so an entry that lists one is from before the spill.
Change Judge(const Expectation& expected, const MetricReading& now);

// Judge's answer together with what it was given, which is all that a message needs.
struct MetricComparison {
  Expectation expected;
  std::optional<double> now;  // Unset for kUnmeasured, and for the kWorse of an uncounted spill.
  Change change = Change::kNone;
  // Set if the metric is one kernel's. It is the kernel's label, or empty if there is no other.
  std::optional<std::string> kernel;

  bool breaks_bound() const;
  bool is_uncounted_spill() const { return !now && change == Change::kWorse; }

  // The number that `now` is judged against: the bound that it breaks, or else the expected value.
  // Both functions require `now` to be set, and the metric to be listed.
  double reference() const;
  // How far `now` is above the reference. It is negative if `now` is below.
  double rise() const { return now.value() - reference(); }
};

MetricComparison CompareMetric(const Expectation& expected, const MetricReading& now);

// Expects a value that was once measured to recur, within its metric's default tolerance.
Expectation ExpectAgain(std::string_view metric, double value);

// The bound that keeps the metric from getting worse: the `max` of a count, or the `min` of an
// efficiency. For a metric with no direction, it is whichever is set.
std::optional<double> BoundOnWorseSide(const Expectation& expected);

// The one number that stands for an expectation: its value, or else the bound on its worse side.
std::optional<double> NominalValue(const Expectation& expected);

}  // namespace warpcheck::internal

// Compares two states of one test, of which either may be an entry of a file or a Profile. This is
// what `warpcheck diff` asks. Values are judged as EXPECT_BASELINE judges them, but a later side
// that is a file raises questions of its own: whether it has loosened a bound, or checks less.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <warpcheck/profile.h>

#include "baseline/comparison/accesses.h"
#include "baseline/comparison/comparison.h"
#include "baseline/comparison/judgement.h"
#include "baseline/files/expectations.h"

namespace warpcheck::internal {

// One test's numbers at one time. The default stands for a file that lists nothing for the test.
struct Snapshot {
  BaselineEntry entry;  // What a file lists, or else ExpectAgain of each metric of the Profile.
  Profile profile;      // Empty for a file.
  bool counts_spills = false;  // A GPU counts spills as local traffic, and the model does not.
  std::shared_ptr<const SavedSources> sources;  // Those of the Profile's results.
  bool is_part_of_format_2 = false;             // It ought to list the launch, and any counter.

  bool is_file() const { return !profile.measured(); }
};

Snapshot SnapshotOf(const Profile& profile);

// How one metric differs between two Snapshots.
enum class SnapshotChange {
  kSame,  // The earlier side allows the later.
  kBetter,
  kChanged,       // The value differs, and it is not known which way is worse.
  kWorse,         // The value is worse, a bound is looser, or a kernel has begun to spill.
  kBoundDropped,  // The later file lacks a bound that the earlier had on the worse side.
  kHiddenByGap,   // The later Profile lacks the metric, as some of its traffic is not counted.
  kIncomparable,  // The sides differ in no known direction, as when only one has the metric.
};

struct MetricDifference {
  std::string metric;
  SnapshotChange change = SnapshotChange::kIncomparable;
  std::optional<MetricComparison> judged;  // The numbers behind the change, if it has any.
  // Whether the later side lacks the metric, or is a file that passes a worse value than the
  // earlier file did.
  bool checks_less = false;
  std::optional<std::string> kernel;  // As in MetricComparison.
  // What each side has for the metric, if anything.
  std::optional<Expectation> before;
  std::optional<Expectation> after;
};

struct SnapshotComparison {
  std::vector<MetricDifference> differences;
  std::vector<KernelComparison> kernels;
};

// Gives the earlier side's metrics first, in its order. A file decides which metrics are compared.
// Between two Profiles, all counts and counters are, but no ratios or resources. Each kernel is
// compared apart, unless a side is an entry that has only totals.
SnapshotComparison CompareSnapshots(const Snapshot& before, const Snapshot& after);

}  // namespace warpcheck::internal

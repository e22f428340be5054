// How an entry of format 2 guards each kernel apart: which kernels a Profile has, which of the
// entry's they are, and how each stands against what is expected of it.

#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/profile.h>

#include "baseline/comparison/judgement.h"
#include "baseline/files/expectations.h"

namespace warpcheck::internal {

inline constexpr std::string_view kUncountedSpillBytes = "uncounted_spill_bytes";
inline constexpr std::string_view kCopyWavefronts = "async_copy_wavefronts";
inline constexpr std::string_view kUnpricedCopies = "unpriced_async_copies";
inline constexpr std::string_view kAtomicSectors = "global_atomic_transactions";
inline constexpr std::string_view kAtomicCollisions = "global_atomic_collisions";

// One kernel's part of a Profile. Overloads are one kernel here, since sites cannot tell them
// apart. A function that several kernels may have called counts as a kernel with no launches.
struct KernelProfile {
  std::string name;
  std::string label;  // The name, or a short form of it that no other has.
  Profile profile;
};

// They are in the order of their names.
std::vector<KernelProfile> SplitByKernel(const Profile& profile);

// Whether an entry of format 2 expects this metric to be zero unless it lists it.
bool IsZeroUnlessListed(std::string_view metric);
// The same for one backend, which may have a count only on request, where another always has it.
bool IsZeroUnlessListed(std::string_view metric, const Origin& origin);

// The list with each such count that it lacks, at zero. `entry` is the one that it is part of, or
// is. Local traffic is left out beside a recorded spill, which keeps it from being counted.
ExpectationList WithZeros(const ExpectationList& list, const BaselineEntry& entry);

// Like ReadMetric, but a cost that some sites lack is the sum over the others. An entry of format 2
// can go by that, since it also guards how many requests have no cost.
MetricReading ReadPricedPart(const Profile& profile, std::string_view metric);

// What a new entry would expect of the kernel, without the record of its accesses.
KernelEntry EntryOfKernel(const KernelProfile& kernel);

// A kernel's place on each of two sides. At most one is unset, for a kernel that came or went.
struct KernelPair {
  std::optional<std::size_t> before;
  std::optional<std::size_t> after;
};

// Kernels of one label are the same. Those that remain were renamed, and are paired by their
// counts, the most alike first. A lambda is named by its place among its function's others, so
// equal counts outrank its label. The pairs are in the order of `after`, and then of `before`.
std::vector<KernelPair> PairKernels(std::span<const KernelEntry> before,
                                    std::span<const KernelEntry> after);
std::vector<KernelPair> PairKernels(std::span<const KernelEntry> before,
                                    std::span<const KernelProfile> after);

// Makes kChanged of a kernel's rows that seem to have a direction, but may only have moved cost
// into or out of sight: the wavefronts of copies, and atomic sectors unless `sees_collisions`.
void JudgeHiddenCosts(std::span<MetricComparison* const> rows, bool sees_collisions);

// Whether the entry lists the collisions of atomics, for this kernel or for the whole work.
bool ListsCollisions(const BaselineEntry& entry, const KernelEntry& kernel);

// A launch's size has no direction of its own, so this judges it by the other rows of its kernel.
// A grid that has collapsed is worse. One that shrinks with an improvement is part of it. If the
// counts have only scaled with the size, they all become kChanged, and the result is true.
bool JudgeLaunchSize(std::span<MetricComparison* const> rows);

// Whether a count went from `before` to `now` in step with a launch that grew by this factor.
bool ScalesWithLaunch(double before, double now, double factor);

struct JudgedKernel {
  std::vector<MetricComparison> rows;  // Zeros included. Their `kernel` is not set.
  bool is_only_resized = false;
};

// Judges a kernel of `entry` by what it lists, by the zeros, and by what it ought to list. `now` is
// null if the kernel no longer runs.
JudgedKernel JudgeKernel(const BaselineEntry& entry, const KernelEntry& kernel, const Profile* now);

// Judges what an entry of either format expects of the work as a whole.
std::vector<MetricComparison> JudgeWholeWork(const BaselineEntry& entry, const Profile& profile);

// The entry as one that only lists totals, zeros included. Bounds on a kernel among several are
// left out, since they do not add up.
BaselineEntry TotalsOf(const BaselineEntry& entry);

}  // namespace warpcheck::internal

// The memory counters and the label of a benchmark's row.

#pragma once

#include <span>
#include <string>

#include <warpcheck/internal/harness.h>
#include <warpcheck/profile.h>

namespace warpcheck::internal {

// Gives the counters that every row has, the metrics in `asked_for`, and those of the buffers.
// Throws an Error if some global or shared traffic was not counted, unless `counted_only` allows
// that.
BenchmarkCounts SumUpForBenchmark(const Profile& profile, std::span<const std::string> asked_for,
                                  bool counted_only);

}  // namespace warpcheck::internal

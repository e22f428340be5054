// The cure for low occupancy: which resource limits it, and how much of that would do. It is tried
// with the toolkit's occupancy calculator, so it is the same on every backend.

#pragma once

#include <string>

#include <warpcheck/measurement.h>

namespace warpcheck::internal {

// Says how the kernel could reach `wanted` percent, or at least the next step above what it has.
// The text is empty if nothing would raise its occupancy, or the calculator does not explain it.
std::string CureForOccupancy(const KernelInfo& kernel, const Origin& origin, double wanted);

}  // namespace warpcheck::internal

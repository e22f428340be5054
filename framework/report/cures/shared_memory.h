// Cures for excess wavefronts in shared memory.

#pragma once

#include <string>

#include <warpcheck/measurement.h>

namespace warpcheck::internal {

// For a site of the measurement, or a sum of them, that has excess wavefronts.
std::string CureForConflict(const Site& site, const Measurement& measurement);

}  // namespace warpcheck::internal

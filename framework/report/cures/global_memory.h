// Cures for excess sectors in global memory.

#pragma once

#include <string>

#include <warpcheck/measurement.h>

namespace warpcheck::internal {

// For a site of the measurement, or a sum of them, that has excess transactions.
std::string CureForUncoalesced(const Site& site, const Measurement& measurement);

}  // namespace warpcheck::internal

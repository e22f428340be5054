// The costs of cp.async that depend on both of its sides, as CUPTI's SASS metrics count them.

#pragma once

#include "memory/rules/lanes.h"
#include "memory/rules/rules.h"

namespace warpcheck::internal {

// Where a cp.async writes. Its request has the sources, of just the lanes that read something.
struct Destinations {
  Mask lanes = 0;         // These include the lanes that only fill their bytes with zeros.
  Addresses addresses{};  // In shared memory. Any for an inactive lane.

  bool operator==(const Destinations&) const = default;
};

// What cp.async.cg fetches. It lands a sector whole, so two lanes share one only if they also share
// the 32 bytes that it goes to, and read different halves.
U64 SectorsPastL1(const Request& request);

// The cost of the shared side. Its `lines` are those of the source, on which the wavefronts depend
// too. The request must have destinations, and may have no active lane.
Cost AsyncCopyCost(const Access& access, const Request& request);

}  // namespace warpcheck::internal

// The cases whose counts differ between trace and another backend. The comparison fails on any
// other difference. One that is listed may be absent, if it depends on how warps are scheduled.

#pragma once

#include <vector>

#include "agreement/known_differences.h"

namespace warpcheck::agreement {

inline constexpr const char* kCollisionsInManyLines =
    "Under gpu this is a hardware counter. Where lanes collide in a request that spans many lines, "
    "the hardware sometimes sends a sector or two more than the collisions need.";

inline const std::vector<KnownDifference> kKnownTraceDifferences = {
    {"tuning/atomics.SharedFloatAtomic",
     {"bank_conflicts", "shared_atomic_requests", "shared_atomic_transactions",
      "shared_load_ideal_transactions", "shared_load_requests", "shared_load_transactions"},
     "The warps of a block make each other retry, and patches change their timing."},
    {"tuning/atomics.GroupBy", {"global_atomic_collisions"}, kCollisionsInManyLines},
    {"tuning/atomics.ScatterAddDouble", {"global_atomic_collisions"}, kCollisionsInManyLines},
    {"held_out/learning.NonMaximumSuppression",
     {"bank_conflicts", "shared_load_transactions"},
     "No rule is known for CUPTI's count of a 16-byte load whose active lanes are scattered."},
};

}  // namespace warpcheck::agreement

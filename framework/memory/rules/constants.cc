#include "memory/rules/constants.h"

#include <bit>

#include "memory/rules/lanes.h"

namespace warpcheck::internal {

Cost ConstantCost(const Access& access, const Request& request) {
  const U64 turns = std::popcount(FirstAtEachAddress(request.addresses, request.active));
  // An index can look uniform and yet differ, if lanes chose it on different sides of a branch.
  const bool is_by_lane = !access.has_uniform_address || turns > 1;
  Cost cost;
  cost.Add({.requests = 1,
            .transactions = turns,
            .ideal_transactions = 1,
            .lanes = is_by_lane ? static_cast<U64>(std::popcount(request.active)) : 0},
           access.parts);
  return cost;
}

}  // namespace warpcheck::internal

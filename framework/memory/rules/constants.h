// The price of a load from constant memory. Its cache serves one address at a time, and gives the
// value to every lane that asked for it. So lanes that differ take turns, however near they are.

#pragma once

#include "memory/rules/rules.h"

namespace warpcheck::internal {

// A transaction is one turn. `lanes` counts the lanes that have an index of their own.
Cost ConstantCost(const Access& access, const Request& request);

}  // namespace warpcheck::internal

// Which loops ptxas unrolls, and how far. It publishes no rules. These were found by growing loops
// until ptxas 13.0 left them alone, and are the same from sm_75 to sm_120.

#pragma once

#include "model/passes/counted_loop.h"

namespace warpcheck::internal::model {

// For a loop with a constant number of iterations: how many copies of its body ptxas makes. That is
// the number of iterations if the loop disappears, and 1 if it stays as it is.
U64 CopiesOfConstantLoop(const CountedLoop& loop);

// For any other counted loop: the most iterations that ptxas runs at a time, which is 4, 2 or 1. It
// also makes code for each smaller one of those numbers.
U64 CopiesOfVariableLoop(const CountedLoop& loop);

}  // namespace warpcheck::internal::model

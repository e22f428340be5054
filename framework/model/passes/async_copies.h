// What ptxas makes of a cp.async that has a source size. If it can see that the size is all or
// nothing, the machine code has a predicate. Otherwise it has a count of bytes, which costs more.

#pragma once

#include <span>

#include "model/analysis/def_use.h"
#include "model/passes/lowering.h"

namespace warpcheck::internal::model {

// Sets Lowering::reads_parts.
void LowerAsyncCopies(const DefUse& uses, std::span<Lowering> lowerings);

}  // namespace warpcheck::internal::model

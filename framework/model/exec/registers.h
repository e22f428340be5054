#pragma once

#include <vector>

#include "model/exec/def_use.h"
#include "model/exec/flow.h"
#include "model/exec/row.h"
#include "model/ptx/syntax.h"

namespace warpcheck::model::exec {

// PTX has a register for nearly every value. Those that are never live together share rows, so
// that a block's registers stay in the host's caches.
struct Registers {
  std::vector<U32> first_row;
  std::vector<bool> is_needed;
  std::vector<bool> may_steer;  // Its value may decide a branch, so a loop may be waiting on it.
  std::vector<bool> outlives_block;
  U32 rows = 0;
};

Registers AllocateRegisters(const DefUse& uses, const ControlFlow& flow);

}  // namespace warpcheck::model::exec

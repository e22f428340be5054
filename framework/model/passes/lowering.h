// A GPU runs machine code rather than PTX, and in making that code ptxas merges some memory
// instructions and drops others. This pass predicts which. It changes only how an instruction is
// counted, never what it computes.

#pragma once

#include <vector>

#include "model/analysis/def_use.h"
#include "model/analysis/flow.h"
#include "model/passes/placement.h"
#include "model/passes/ptxas_target.h"

namespace warpcheck::internal::model {

// What ptxas makes of one instruction.
struct Lowering {
  bool dropped = false;  // It makes no request: it is needless, or merged into another.
  int width = 0;         // The bytes of the merged access that it stands for, or else 0.
  S64 shift = 0;         // From its own address to that of the merged access.
  // Whether the address of an atomic or of a constant load, and an atomic's operand, are the same
  // in every lane. One lane may then act for all.
  bool has_uniform_address = false;
  bool has_uniform_operand = false;
  bool reads_parts = false;  // Of a cp.async. See Access::reads_parts.
};

// Returns a Lowering for each instruction of the function.
std::vector<Lowering> LowerLikePtxas(const PtxasTarget& target, const FindPlacement& find_placement,
                                     const ControlFlow& flow, const DefUse& uses);

}  // namespace warpcheck::internal::model

// What ptxas makes of the loads from constant memory, where both __constant__ variables and a
// kernel's parameters are.
//
// A value at a fixed address costs next to nothing: it is an operand of the instructions that use
// it, or is fetched as often as ptxas likes. Only a load whose address is computed at run time
// makes a request.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/analysis/flow.h"
#include "model/passes/addresses.h"
#include "model/passes/lowering.h"
#include "model/passes/ptxas_target.h"

namespace warpcheck::internal::model {

// Whether this is an ld.const or an ld.param whose address is in a register.
bool LoadsConstantByRegister(const ptx::Instruction& instruction);

// The most bytes that one instruction loads from constant memory. ptxas splits a wider load.
int WidestConstantLoad(const PtxasTarget& target, bool has_uniform_address);

// Sets the Lowering of each such load. `addresses` and `lowerings` are by instruction, and
// `uniform` says of each register whether it is the same in every lane.
void LowerConstantLoads(const PtxasTarget& target, const ptx::Body& body, const ControlFlow& flow,
                        std::span<const std::optional<SymbolicValue>> addresses,
                        const std::vector<bool>& uniform, std::span<Lowering> lowerings);

}  // namespace warpcheck::internal::model

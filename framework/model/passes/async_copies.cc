#include "model/passes/async_copies.h"

namespace warpcheck::internal::model {
namespace {

// Follows copies and choices back to literals. `depth` ends a cycle of copies.
bool IsAllOrNothing(const DefUse& uses, const ptx::Operand& size, U64 all, int depth = 8) {
  if (size.kind == ptx::Operand::Kind::kInteger) return size.value == 0 || size.value == all;
  if (size.kind != ptx::Operand::Kind::kRegister || depth == 0) return false;
  if (uses.body.registers[size.index] == "pred") return true;
  if (uses.writers[size.index].size() != 1) return false;
  const ptx::Instruction& writer = uses.body.instructions[uses.writers[size.index].front()];
  const auto holds = [&](std::size_t operand) {
    return IsAllOrNothing(uses, writer.operands.at(operand), all, depth - 1);
  };
  return writer.name == "selp" ? holds(1) && holds(2) : writer.name == "mov" && holds(1);
}

}  // namespace

// cp.async.cg.shared.global [destination], [source], bytes, source size, cache policy;
void LowerAsyncCopies(const DefUse& uses, std::span<Lowering> lowerings) {
  for (std::size_t i = 0; i < lowerings.size(); ++i) {
    const ptx::Instruction& copy = uses.body.instructions[i];
    if (copy.name != "cp" || !copy.Has("cg")) continue;
    const bool has_size = copy.operands.size() > (copy.Has("L2::cache_hint") ? 4U : 3U);
    lowerings[i].reads_parts =
        has_size && !IsAllOrNothing(uses, copy.operands[3], copy.operands[2].value);
  }
}

}  // namespace warpcheck::internal::model

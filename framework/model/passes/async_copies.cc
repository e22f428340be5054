#include "model/passes/async_copies.h"

namespace warpcheck::internal::model {
namespace {

// The bits that may be set in a value, as far as the instructions that compute it show. `depth`
// ends a cycle of them.
U64 PossibleBits(const DefUse& uses, const ptx::Operand& value, int depth = 8) {
  constexpr U64 kAny = ~U64{0};
  if (value.kind == ptx::Operand::Kind::kInteger) return value.value;
  if (value.kind != ptx::Operand::Kind::kRegister || depth == 0) return kAny;
  if (uses.writers[value.index].size() != 1) return kAny;
  const ptx::Instruction& writer = uses.body.instructions[uses.writers[value.index].front()];
  const auto bits = [&](std::size_t operand) {
    return PossibleBits(uses, writer.operands.at(operand), depth - 1);
  };
  if (writer.name == "mov" || writer.name == "cvt") return bits(1);
  if (writer.name == "selp") return bits(1) | bits(2);
  if (writer.name == "and") return bits(1) & bits(2);
  if (writer.name == "shl" && writer.operands.at(2).kind == ptx::Operand::Kind::kInteger) {
    return bits(1) << bits(2) % 64;
  }
  return kAny;
}

bool IsAllOrNothing(const DefUse& uses, const ptx::Operand& size, U64 all) {
  const bool is_predicate =
      size.kind == ptx::Operand::Kind::kRegister && uses.body.registers[size.index] == "pred";
  return is_predicate || (PossibleBits(uses, size) & ~all) == 0;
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

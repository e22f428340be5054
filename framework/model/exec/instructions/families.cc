#include "model/exec/instructions/families.h"

#include <algorithm>
#include <unordered_map>

namespace warpcheck::model::exec {
namespace {

using Table = std::unordered_map<std::string_view, DecodeFunction>;

const Table& MakeTable(std::initializer_list<Family> families) {
  auto& table = *new Table;  // Kernels may be launched from static destructors.
  for (const Family family : families) {
    for (const InstructionSpec& spec : family) table.emplace(spec.name, spec.decode);
  }
  return table;
}

bool IsFloatType(std::string_view modifier) {
  const auto type = ptx::FindType(modifier);
  return type && type->is_float();
}

}  // namespace

void DecodeNoEffect(Decoder& d) {
  d.IgnoreTheRest();
  if (d.operand_count() > 0) d.operand(d.operand_count() - 1);
}

DecodeFunction FindInstruction(const ptx::Instruction& instruction) {
  static const Table& floating = MakeTable({FloatingInstructions()});
  static const Table& others = MakeTable(
      {AsyncInstructions(), AtomicInstructions(), BarrierInstructions(), BitInstructions(),
       CollectiveInstructions(), CompareInstructions(), ControlInstructions(),
       ConvertInstructions(), IntegerInstructions(), LoadStoreInstructions(), MatrixInstructions(),
       MoveInstructions(), VideoInstructions(), WmmaInstructions()});
  if (const auto found = floating.find(instruction.name);
      found != floating.end() && std::ranges::any_of(instruction.modifiers, IsFloatType)) {
    return found->second;
  }
  const auto found = others.find(instruction.name);
  return found == others.end() ? nullptr : found->second;
}

}  // namespace warpcheck::model::exec

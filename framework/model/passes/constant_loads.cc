#include "model/passes/constant_loads.h"

#include <algorithm>
#include <map>

#include "model/passes/effects.h"

namespace warpcheck::internal::model {
namespace {

// The bytes that a load reads, as far as ptxas can tell.
struct ConstantBytes {
  bool are_parameters = false;
  U64 root = 0;  // With `offset`, as in SymbolicValue.
  S64 offset = 0;
  int width = 0;

  auto operator<=>(const ConstantBytes&) const = default;
};

// The unguarded loads that a basic block has made so far, each with its instruction.
using LoadedConstants = std::map<ConstantBytes, U32>;

// Two loads of whole words that fill an aligned vector become one, which may then merge again.
// `widest` is the most that it may grow to.
void MergeWithNeighbours(U32 load, ConstantBytes bytes, int widest, LoadedConstants& loaded,
                         std::span<Lowering> lowerings) {
  while (bytes.width >= static_cast<int>(sizeof(U32)) && bytes.width < widest) {
    ConstantBytes other_half = bytes;
    other_half.offset ^= bytes.width;
    const auto neighbour = loaded.extract(other_half);
    if (neighbour.empty()) break;
    lowerings[load].dropped = true;
    load = neighbour.mapped();
    bytes.width *= 2;
    bytes.offset &= -S64{bytes.width};
    lowerings[load].width = bytes.width;
    lowerings[load].shift += bytes.offset - other_half.offset;
  }
  loaded.emplace(bytes, load);
}

}  // namespace

bool LoadsConstantByRegister(const ptx::Instruction& instruction) {
  const ptx::Operand* address = AddressOperand(instruction);
  return instruction.name == "ld" && address != nullptr &&
         address->elements[0].kind == ptx::Operand::Kind::kRegister &&
         (instruction.Has("const") || instruction.Has("param") || instruction.Has("param::entry"));
}

int WidestConstantLoad(const PtxasTarget& target, bool has_uniform_address) {
  return has_uniform_address && target.capability >= 100 ? 16 : 8;
}

void LowerConstantLoads(const PtxasTarget& target, const ptx::Body& body, const ControlFlow& flow,
                        std::span<const std::optional<SymbolicValue>> addresses,
                        const std::vector<bool>& uniform, std::span<Lowering> lowerings) {
  for (const BasicBlock& block : flow.blocks) {
    LoadedConstants loaded;
    for (U32 i = block.begin; i < block.end; ++i) {
      const ptx::Instruction& load = body.instructions[i];
      if (!addresses[i] || !LoadsConstantByRegister(load)) continue;
      const ConstantBytes bytes{.are_parameters = !load.Has("const"),
                                .root = addresses[i]->root,
                                .offset = addresses[i]->offset,
                                .width = ElementsOf(load).width()};
      Lowering& lowering = lowerings[i];
      lowering.has_uniform_address = uniform[AddressOperand(load)->elements[0].index];
      lowering.dropped = bytes.root == 0 || loaded.contains(bytes);
      if (lowering.dropped || load.guard) continue;
      const int widest = std::min(WidestConstantLoad(target, lowering.has_uniform_address),
                                  1 << addresses[i]->zeros);
      MergeWithNeighbours(i, bytes, widest, loaded, lowerings);
    }
  }
}

}  // namespace warpcheck::internal::model

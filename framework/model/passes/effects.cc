#include "model/passes/effects.h"

#include <algorithm>
#include <string_view>

#include "model/analysis/def_use.h"

namespace warpcheck::internal::model {

Spaces SpacesOf(const ptx::Instruction& access) {
  if (access.Has("nc") || access.Has("const") || ReadsATexture(access)) return 0;
  if (access.name == "suld") return kGlobalSpace | kSurfaceSpace;
  if (access.name == "sust" || access.name == "sured") return kSurfaceSpace;
  for (const std::string_view modifier : access.modifiers) {
    if (modifier == "global") return kGlobalSpace;
    if (modifier == "local") return kLocalSpace;
    if (modifier.starts_with("shared")) return kSharedSpace;
    if (modifier.starts_with("param")) return 0;
  }
  return access.name == "ldmatrix" || access.name == "stmatrix" ? kSharedSpace : kAllSpaces;
}

bool BecomesACall(const ptx::Instruction& instruction) {
  const std::string_view name = instruction.name;
  if (name != "div" && name != "rem" && name != "sqrt" && name != "rcp") return false;
  if (instruction.Has("s64") || instruction.Has("u64")) {
    return !instruction.operands.empty() &&
           instruction.operands.back().kind != ptx::Operand::Kind::kInteger;
  }
  return (instruction.Has("f32") || instruction.Has("f64")) && !instruction.Has("approx") &&
         !instruction.Has("full");
}

Spaces Clobbers(const ptx::Instruction& instruction) {
  constexpr std::string_view kOrdering[] = {"bar",      "barrier", "membar", "fence",
                                            "mbarrier", "cp",      "call",   "nanosleep"};
  const std::string_view name = instruction.name;
  if (std::ranges::find(kOrdering, name) != std::end(kOrdering) || BecomesACall(instruction) ||
      instruction.Has("acquire") || instruction.Has("acq_rel") ||
      (name == "griddepcontrol" && instruction.Has("wait")) ||
      (name == "wgmma" && (instruction.Has("fence") || instruction.Has("wait_group")))) {
    return kAllSpaces;
  }
  const bool writes = name == "st" || name == "atom" || name == "red" || name == "stmatrix" ||
                      name == "sust" || name == "sured" || name == "tensormap" ||
                      (name == "wmma" && instruction.Has("store"));
  return writes ? SpacesOf(instruction) : 0;
}

std::vector<Spaces> LoopClobbers(const ptx::Body& body, const ControlFlow& flow) {
  std::vector<Spaces> clobbers(flow.blocks.size());
  for (const BasicBlock& block : flow.blocks) {
    if (block.loops.empty()) continue;
    Spaces spaces = 0;
    for (U32 i = block.begin; i < block.end; ++i) spaces |= Clobbers(body.instructions[i]);
    for (const U32 header : block.loops) clobbers[header] |= spaces;
  }
  return clobbers;
}

bool IsCollective(const ptx::Instruction& instruction) {
  const std::string_view name = instruction.name;
  return name == "shfl" || name == "vote" || name == "match" || name == "redux";
}

std::vector<bool> DivergentBlocks(const ptx::Body& body, const ControlFlow& flow,
                                  const std::vector<bool>& uniform_registers) {
  std::vector<bool> divergent(flow.blocks.size());
  for (const U32 index : flow.in_order) {
    const BasicBlock& block = flow.blocks[index];
    if (index == 0) continue;
    const BasicBlock& above = flow.blocks[block.dominator];
    const auto& guard = body.instructions[above.end - 1].guard;
    const auto stays = [&](U32 next) {
      return !IsExit(body, flow.blocks[next]) && flow.blocks[next].loops == above.loops;
    };
    const bool is_a_side = block.predecessors.size() == 1 && above.successors.size() == 2 &&
                           guard && !uniform_registers[guard->index] &&
                           std::ranges::all_of(above.successors, stays);
    divergent[index] = is_a_side || divergent[block.dominator];
  }
  return divergent;
}

const ptx::Operand* AddressOperand(const ptx::Instruction& instruction) {
  const auto found =
      std::ranges::find(instruction.operands, ptx::Operand::Kind::kAddress, &ptx::Operand::kind);
  return found == instruction.operands.end() ? nullptr : &*found;
}

AccessElements ElementsOf(const ptx::Instruction& access) {
  AccessElements elements;
  for (const std::string_view modifier : access.modifiers) {
    if (modifier == "v2" || modifier == "v4" || modifier == "v8")
      elements.count = modifier[1] - '0';
    if (const auto type = ptx::FindType(modifier)) elements.bytes = type->bytes();
  }
  return elements;
}

}  // namespace warpcheck::internal::model

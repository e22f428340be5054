#include "model/analysis/def_use.h"

#include <algorithm>
#include <string_view>

namespace warpcheck::internal::model {
namespace {

bool DiffersByLane(const ptx::Operand& operand) {
  return operand.kind == ptx::Operand::Kind::kName &&
         (operand.name == "%tid" || operand.name.starts_with("%lane"));
}

bool IsClock(const ptx::Operand& operand) {
  return operand.name.starts_with("%clock") || operand.name.starts_with("%globaltimer");
}

}  // namespace

bool WritesAnyOf(const ptx::Instruction& instruction, const std::vector<bool>& registers) {
  return std::ranges::any_of(instruction.Writes(), [&](U32 reg) { return registers[reg]; });
}

bool IsPure(const ptx::Instruction& instruction) {
  constexpr std::string_view kNames[] = {
      "mov",   "add",   "mul",  "mad",  "fma",   "setp", "shl", "cvt",  "and",  "sub",
      "shr",   "or",    "selp", "xor",  "min",   "max",  "not", "cvta", "neg",  "abs",
      "div",   "rem",   "bfe",  "bfi",  "prmt",  "lop3", "shf", "clz",  "popc", "brev",
      "mul24", "mad24", "rcp",  "sqrt", "rsqrt", "ex2",  "lg2", "set"};
  if (instruction.name == "ld") return instruction.Has("const") || instruction.Has("param");
  return std::ranges::find(kNames, instruction.name) != std::end(kNames) &&
         !instruction.Has("cc") && std::ranges::none_of(instruction.operands, IsClock);
}

bool LoadsFromACall(const ptx::Body& body, const ptx::Instruction& instruction) {
  if (instruction.name != "ld" || !instruction.Has("param")) return false;
  const auto names_other = [&](const ptx::Operand& base) {
    return base.kind == ptx::Operand::Kind::kVariable && base.index >= body.kernel_parameters;
  };
  return body.kernel_parameters == 0 ||
         std::ranges::any_of(instruction.operands, [&](const ptx::Operand& operand) {
           return std::ranges::any_of(operand.elements, names_other);
         });
}

bool ReadsATexture(const ptx::Instruction& instruction) {
  const std::string_view name = instruction.name;
  return name == "tex" || name == "tld4" || name == "txq" || name == "suq";
}

bool IsWeakLoad(const ptx::Instruction& instruction) {
  if (ReadsATexture(instruction) || instruction.name == "suld") return true;
  return (instruction.name == "ld" || instruction.name == "ldmatrix") && !IsPure(instruction) &&
         !instruction.IsVolatileAccess() && !instruction.Has("cg") && !instruction.Has("cv");
}

DefUse::DefUse(const ptx::Body& function_body)
    : body(function_body), writers(body.registers.size()), readers(body.registers.size()) {
  for (U32 i = 0; i < body.instructions.size(); ++i) {
    for (const U32 reg : body.instructions[i].Writes()) writers[reg].push_back(i);
    for (const U32 reg : body.instructions[i].Reads()) readers[reg].push_back(i);
  }
}

std::vector<bool> DefUse::InputsOf(std::vector<U32> registers) const {
  std::vector<bool> found(writers.size());
  while (!registers.empty()) {
    const U32 reg = registers.back();
    registers.pop_back();
    if (found[reg]) continue;
    found[reg] = true;
    for (const U32 writer : writers[reg]) {
      for (const U32 input : body.instructions[writer].Reads()) registers.push_back(input);
    }
  }
  return found;
}

std::vector<bool> DefUse::Needed() const {
  std::vector<U32> inputs;
  for (const ptx::Instruction& instruction : body.instructions) {
    if (IsPure(instruction) || IsWeakLoad(instruction)) continue;
    for (const U32 reg : instruction.Reads()) inputs.push_back(reg);
  }
  return InputsOf(std::move(inputs));
}

std::vector<bool> DefUse::Uniform() const {
  std::vector<U32> varying;  // Instructions.
  for (U32 i = 0; i < body.instructions.size(); ++i) {
    const ptx::Instruction& instruction = body.instructions[i];
    const bool loads_common_data = IsWeakLoad(instruction) && instruction.name == "ld" &&
                                   (instruction.Has("global") || instruction.Has("shared"));
    if (!(IsPure(instruction) || loads_common_data) || LoadsFromACall(body, instruction) ||
        std::ranges::any_of(instruction.operands, DiffersByLane)) {
      varying.push_back(i);
    }
  }
  std::vector<bool> uniform(writers.size(), true);
  while (!varying.empty()) {
    const ptx::Instruction& instruction = body.instructions[varying.back()];
    varying.pop_back();
    for (const U32 reg : instruction.Writes()) {
      if (uniform[reg]) varying.insert(varying.end(), readers[reg].begin(), readers[reg].end());
      uniform[reg] = false;
    }
  }
  return uniform;
}

}  // namespace warpcheck::internal::model

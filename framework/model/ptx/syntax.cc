#include "model/ptx/syntax.h"

#include <algorithm>
#include <bit>

namespace warpcheck::internal::model::ptx {
namespace {

using enum Type::Category;

constexpr Type kTypes[] = {
    {"b32", kBits, 32},         {"f32", kFloat, 32},        {"u32", kUnsigned, 32},
    {"s32", kSigned, 32},       {"b64", kBits, 64},         {"f64", kFloat, 64},
    {"u64", kUnsigned, 64},     {"s64", kSigned, 64},       {"b16", kBits, 16},
    {"f16", kFloat, 16},        {"u16", kUnsigned, 16},     {"s16", kSigned, 16},
    {"b8", kBits, 8},           {"u8", kUnsigned, 8},       {"s8", kSigned, 8},
    {"pred", kPredicate, 1},    {"b128", kBits, 128},       {"b1", kBits, 1},
    {"u4", kUnsigned, 4},       {"s4", kSigned, 4},         {"u2", kUnsigned, 2},
    {"s2", kSigned, 2},         {"bf16", kFloat, 16},       {"tf32", kFloat, 32},
    {"e4m3", kFloat, 8},        {"e5m2", kFloat, 8},        {"u16x2", kUnsigned, 32, 2},
    {"s16x2", kSigned, 32, 2},  {"f16x2", kFloat, 32, 2},   {"bf16x2", kFloat, 32, 2},
    {"f32x2", kFloat, 64, 2},   {"e4m3x2", kFloat, 16, 2},  {"e5m2x2", kFloat, 16, 2},
    {"e2m3x2", kFloat, 16, 2},  {"e3m2x2", kFloat, 16, 2},  {"e2m1x2", kFloat, 8, 2},
    {"ue8m0x2", kFloat, 16, 2}, {"u8x4", kUnsigned, 32, 4}, {"s8x4", kSigned, 32, 4}};

void CollectRegisters(const Operand& operand, std::vector<std::uint32_t>& registers) {
  if (operand.kind == Operand::Kind::kRegister) registers.push_back(operand.index);
  for (const Operand& element : operand.elements) CollectRegisters(element, registers);
}

bool WritesFirstOperand(const Instruction& instruction) {
  if (instruction.operands.empty()) return false;
  const std::string_view name = instruction.name;
  const Operand::Kind kind = instruction.operands[0].kind;
  if (name == "bar" || name == "barrier") return instruction.Has("red");
  if (name == "call") return kind == Operand::Kind::kList;
  return kind != Operand::Kind::kAddress && name != "brx" && name != "nanosleep" &&
         name != "stackrestore";
}

}  // namespace

std::optional<Type> FindType(std::string_view name) {
  const auto* type = std::ranges::find(kTypes, name, &Type::name);
  return type == std::end(kTypes) ? std::nullopt : std::optional(*type);
}

bool Instruction::Has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

bool Instruction::IsVolatileAccess() const {
  return (name == "ld" || name == "st") &&
         (Has("volatile") || Has("relaxed") || Has("acquire") || Has("release") || Has("async"));
}

bool Instruction::NamesSharedMemory() const {
  return std::ranges::any_of(modifiers,
                             [](auto modifier) { return modifier.starts_with("shared"); });
}

std::string Instruction::Opcode() const {
  std::string opcode(name);
  for (const std::string_view modifier : modifiers) opcode.append(".").append(modifier);
  return opcode;
}

std::vector<std::uint32_t> Instruction::Reads() const {
  std::vector<std::uint32_t> registers;
  if (guard) CollectRegisters(*guard, registers);
  const bool accumulates = name == "wgmma";  // It reads the registers that it writes.
  for (std::size_t i = WritesFirstOperand(*this) && !accumulates ? 1 : 0; i < operands.size();
       ++i) {
    CollectRegisters(operands[i], registers);
  }
  return registers;
}

std::vector<std::uint32_t> Instruction::Writes() const {
  std::vector<std::uint32_t> registers;
  if (WritesFirstOperand(*this)) CollectRegisters(operands[0], registers);
  return registers;
}

std::uint64_t BitsOf(const Operand& number, const Type& type) {
  if (number.kind == Operand::Kind::kDouble && type.bits == 32) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(number.value)));
  }
  if (number.kind == Operand::Kind::kFloat && type == "f64") {
    return std::bit_cast<std::uint64_t>(
        double{std::bit_cast<float>(static_cast<std::uint32_t>(number.value))});
  }
  return type == "pred" ? static_cast<std::uint64_t>(number.value != 0) : number.value;
}

}  // namespace warpcheck::internal::model::ptx

#include "binary/machine_code.h"

#include <string>

#include "binary/byte_reader.h"

namespace warpcheck::internal {
namespace {

// Some bits of an instruction, all within one of its halves.
struct BitField {
  int first;
  int bits;
};

constexpr BitField kOpcodeField{.first = 0, .bits = 9};
constexpr BitField kOperandsField{.first = 9, .bits = 3};  // Registers, a literal or a constant.
constexpr BitField kGuardField{.first = 12, .bits = 3};
constexpr BitField kIndexField{.first = 24, .bits = 8};  // The register that a constant load adds.
constexpr BitField kBankField{.first = 54, .bits = 5};
constexpr BitField kSourcePredicateField{.first = 87, .bits = 3};

constexpr unsigned kLdc = 0x182;
constexpr unsigned kUldc = 0x0b9;
constexpr unsigned kIndexedUldc = 0x0bb;
constexpr unsigned kLdcu = 0x1ac;  // It replaces ULDC from sm_100 on.

constexpr unsigned kFirstTextureOpcode = 0x160;  // TEX, TLD4, TLD, TMML, TXD and TXQ
constexpr unsigned kLastTextureOpcode = 0x170;
constexpr unsigned kFirstWgmmaOpcode = 0x1f0;  // HGMMA, IGMMA, BGMMA and QGMMA
constexpr unsigned kLastWgmmaOpcode = 0x1f3;

// The registers that always read as zero. ULDC has 64 uniform registers, and LDCU has 256.
constexpr unsigned kZeroRegister = 255;
constexpr unsigned kZeroRegisterOfUldc = 63;

// Before sm_100, arithmetic and conversions can take one operand straight from a constant bank.
constexpr unsigned kLastArithmeticOpcode = 0x113;
constexpr unsigned kThirdOperandIsConstant = 3;
constexpr unsigned kSecondOperandIsConstant = 5;

// A surface instruction has two opcodes, this one and the next. They differ in where the surface's
// handle is.
struct SurfaceOpcode {
  unsigned first;
  Kind kind;
};

constexpr SurfaceOpcode kSurfaceOpcodes[] = {
    {.first = 0x193, .kind = Kind::kAtomic},  // SUATOM
    {.first = 0x195, .kind = Kind::kAtomic},  // SUATOM.CAS
    {.first = 0x197, .kind = Kind::kLoad},    // SULD.P
    {.first = 0x199, .kind = Kind::kLoad},    // SULD.D
    {.first = 0x19b, .kind = Kind::kStore},   // SUST.P
    {.first = 0x19d, .kind = Kind::kStore},   // SUST.D
    {.first = 0x19f, .kind = Kind::kAtomic},  // SURED
};

unsigned ReadField(const std::array<std::uint64_t, 2>& bits, BitField field) {
  return bits[field.first / 64] >> field.first % 64 & ((1U << field.bits) - 1);
}

}  // namespace

unsigned MachineInstruction::opcode() const { return ReadField(bits_, kOpcodeField); }

unsigned MachineInstruction::guard() const { return ReadField(bits_, kGuardField); }

unsigned MachineInstruction::source_predicate() const {
  return ReadField(bits_, kSourcePredicateField);
}

bool MachineInstruction::UsesTextureUnit() const {
  return opcode() >= kFirstTextureOpcode && opcode() <= kLastTextureOpcode;
}

bool MachineInstruction::IsWgmma() const {
  return opcode() >= kFirstWgmmaOpcode && opcode() <= kLastWgmmaOpcode;
}

std::optional<ConstantLoad> MachineInstruction::AsConstantLoad() const {
  const unsigned code = opcode();
  if (code != kLdc && code != kUldc && code != kIndexedUldc && code != kLdcu) return std::nullopt;
  const unsigned zero = code == kIndexedUldc ? kZeroRegisterOfUldc : kZeroRegister;
  return ConstantLoad{.bank = ReadField(bits_, kBankField),
                      .is_indexed = code != kUldc && ReadField(bits_, kIndexField) != zero,
                      .is_uniform = code != kLdc};
}

std::optional<Kind> MachineInstruction::AsSurfaceAccess() const {
  const unsigned code = opcode();
  for (const SurfaceOpcode& surface : kSurfaceOpcodes) {
    if (code == surface.first || code == surface.first + 1) return surface.kind;
  }
  return std::nullopt;
}

bool MachineInstruction::ReadsConstantVariable() const {
  if (ReadField(bits_, kBankField) != ConstantLoad::kVariableBank) return false;
  const unsigned operands = ReadField(bits_, kOperandsField);
  return AsConstantLoad() ||
         (opcode() <= kLastArithmeticOpcode &&
          (operands == kSecondOperandIsConstant || operands == kThirdOperandIsConstant));
}

FunctionText::FunctionText(const Cubin& cubin, std::string_view function)
    : code_(cubin.Section(".text." + std::string(function))) {}

std::optional<MachineInstruction> FunctionText::At(std::uint64_t offset) const {
  if (offset + MachineInstruction::kBytes > code_.size()) return std::nullopt;
  return MachineInstruction(ByteReader(code_, offset).Read<std::array<std::uint64_t, 2>>());
}

bool FunctionText::ReadsConstantVariable() const {
  for (std::uint64_t offset = 0; const auto each = At(offset);
       offset += MachineInstruction::kBytes) {
    if (each->ReadsConstantVariable()) return true;
  }
  return false;
}

}  // namespace warpcheck::internal

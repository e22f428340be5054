#include "binary/machine_code.h"

#include <algorithm>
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
constexpr BitField kWidthField{.first = 73, .bits = 3};
constexpr BitField kThroughL1Field{.first = 81, .bits = 1};
constexpr BitField kPartsField{.first = 82, .bits = 1};
constexpr BitField kAtomicOperationField{.first = 87, .bits = 4};

constexpr unsigned kSharedAtomic = 0x18c;
constexpr unsigned kSharedSwap = 0x18d;
constexpr unsigned kGenericSwap = 0x18b;
constexpr unsigned kSpinOperation = 3;
constexpr unsigned kArriveOperation = 9;
// sm_80 to sm_89 have the first, and later chips the second. No other operation has either number.
constexpr unsigned kCountedIncrementOperations[] = {10, 11};

constexpr unsigned kLoadOf32Bytes = 0x17e;
constexpr unsigned kStoreOf32Bytes = 0x17f;
constexpr unsigned kMultimemLoadOfIntegers = 0x1a4;
constexpr unsigned kMultimemLoadOfFloats = 0x1a5;
constexpr unsigned kBulkMemset = 0x1cb;
constexpr unsigned kLocalStore = 0x187;
constexpr unsigned kTensorLoad = 0x1b4;
constexpr unsigned kTensorStore = 0x1b5;
constexpr unsigned kTensorReduction = 0x1b6;
constexpr unsigned kTensorMemoryCopy = 0x1e7;
constexpr unsigned kTensorMemoryMma = 0x1ea;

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

bool MachineInstruction::CopiesPastL1() const { return ReadField(bits_, kThroughL1Field) == 0; }

bool MachineInstruction::CopiesParts() const { return ReadField(bits_, kPartsField) != 0; }

bool MachineInstruction::IsCountedIncrement() const {
  return opcode() == kSharedAtomic &&
         std::ranges::count(kCountedIncrementOperations, ReadField(bits_, kAtomicOperationField)) !=
             0;
}

bool MachineInstruction::IsSwap() const {
  return opcode() == kSharedSwap || opcode() == kGenericSwap;
}

bool MachineInstruction::IsSpinningSwap() const {
  return IsSwap() && ReadField(bits_, kAtomicOperationField) == kSpinOperation;
}

std::optional<Kind> MachineInstruction::AsTensorCopy() const {
  if (opcode() == kTensorLoad) return Kind::kLoad;
  if (opcode() == kTensorStore || opcode() == kTensorReduction) return Kind::kStore;
  return std::nullopt;
}

bool MachineInstruction::IsLocalStore() const { return opcode() == kLocalStore; }

int MachineInstruction::BytesOfLane() const {
  // The two narrowest widths each have an unsigned and a signed form.
  constexpr std::array kWidths = {1, 1, 2, 2, 4, 8, 16, 16};
  return kWidths[ReadField(bits_, kWidthField)];
}

bool MachineInstruction::FeedsTensorMemory() const {
  return opcode() == kTensorMemoryCopy || opcode() == kTensorMemoryMma;
}

bool MachineInstruction::IsBulkMemset() const { return opcode() == kBulkMemset; }

bool MachineInstruction::IsMultimemLoad() const {
  return opcode() == kMultimemLoadOfIntegers || opcode() == kMultimemLoadOfFloats;
}

std::optional<Kind> MachineInstruction::AsAccessOf32Bytes() const {
  if (opcode() == kLoadOf32Bytes) return Kind::kLoad;
  return opcode() == kStoreOf32Bytes ? std::optional(Kind::kStore) : std::nullopt;
}

bool MachineInstruction::IsAtomicArrival() const {
  return opcode() == kSharedAtomic && ReadField(bits_, kAtomicOperationField) == kArriveOperation;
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

std::optional<ConstantLoad> MachineInstruction::AsCountedConstantLoad(bool is_debug_build) const {
  const std::optional<ConstantLoad> load = AsConstantLoad();
  if (!load || !load->is_indexed) return std::nullopt;
  const bool is_counted = load->bank == ConstantLoad::kVariableBank ||
                          (load->bank == ConstantLoad::kParameterBank && !is_debug_build);
  return is_counted ? load : std::nullopt;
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

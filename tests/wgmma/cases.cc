#include "wgmma/cases.h"

#include <algorithm>

#include <fmt/core.h>

#include "agreement/scramble.h"

namespace warpcheck::test::wgmma {
namespace {

using agreement::Scramble;

constexpr ElementType kF32{.name = "f32", .bits = 32, .exponent_bits = 8};
constexpr ElementType kTf32{.name = "tf32", .bits = 32, .exponent_bits = 8};
constexpr ElementType kF16{.name = "f16", .bits = 16, .exponent_bits = 5};
constexpr ElementType kBf16{.name = "bf16", .bits = 16, .exponent_bits = 8};
constexpr ElementType kE4m3{.name = "e4m3", .bits = 8, .exponent_bits = 4};
constexpr ElementType kE5m2{.name = "e5m2", .bits = 8, .exponent_bits = 5};
constexpr ElementType kS32{.name = "s32", .bits = 32};
constexpr ElementType kS8{.name = "s8", .bits = 8};
constexpr ElementType kU8{.name = "u8", .bits = 8};
constexpr ElementType kB1{.name = "b1", .bits = 1};

constexpr int kSwizzles[] = {0, 32, 64, 128};
constexpr std::string_view kNamesOfValues[] = {"alike",   "spread", "any",   "tiny",     "huge",
                                               "special", "sparse", "zeros", "subnormal"};

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : next_(Scramble(seed)) {}

  std::uint32_t Bits() { return Scramble(next_++); }
  // Both ends are included.
  int Between(int low, int high) { return low + static_cast<int>(Bits() % (high - low + 1)); }
  bool Chance(int percent) { return Between(1, 100) <= percent; }

 private:
  std::uint64_t next_;
};

// The exponent as it is encoded, with its bias.
int DrawExponent(Dice& dice, const ElementType& type, Values values, bool is_accumulator) {
  const int bias = (1 << (type.exponent_bits - 1)) - 1;
  const int largest = 2 * bias;
  switch (values) {
    case Values::kAlike:
    case Values::kSpecial:
      return dice.Between(bias - 2, bias + 1);
    case Values::kSpread:
    case Values::kSparse:
      return dice.Between(std::max(bias - 14, 0), bias + 6);
    case Values::kAny:
      return dice.Between(0, largest);
    case Values::kTiny:
      return is_accumulator || type.exponent_bits < 8 ? dice.Between(0, 2) : dice.Between(50, 62);
    case Values::kHuge:
      return is_accumulator ? dice.Between(largest - 2, largest)
                            : bias + bias / 2 - dice.Between(0, 2);
    case Values::kZeros:
      return dice.Between(0, 1);
    default:
      if (is_accumulator) return dice.Between(0, largest / 3);
      return dice.Chance(50) ? 0 : dice.Between(0, bias + 1);
  }
}

std::uint32_t DrawFloat(Dice& dice, const ElementType& type, Values values, bool is_accumulator) {
  const int fraction_bits = type.bits - 1 - type.exponent_bits;
  const std::uint32_t fraction_mask = (1U << fraction_bits) - 1;
  const std::uint32_t sign = dice.Chance(50) ? 1U << (type.bits - 1) : 0;
  if (values == Values::kSpecial && dice.Chance(2)) {
    const std::uint32_t fractions[] = {0, 0, 0, 1, fraction_mask};
    return sign | ((1U << type.exponent_bits) - 1) << fraction_bits | fractions[dice.Between(0, 4)];
  }
  const int zeros = values == Values::kZeros ? 85 : values == Values::kSparse ? 70 : 3;
  if (dice.Chance(zeros)) return sign;
  const std::uint32_t exponent = DrawExponent(dice, type, values, is_accumulator);
  return sign | exponent << fraction_bits | (dice.Bits() & fraction_mask);
}

std::uint32_t DrawWord(Dice& dice, const ElementType& type, Values values, bool is_accumulator) {
  if (type.exponent_bits == 0) {
    const bool at_the_limits = is_accumulator && values == Values::kHuge;
    return at_the_limits ? 0x80000000U + dice.Between(-100'000, 100'000) : dice.Bits();
  }
  std::uint32_t word = 0;
  for (int bit = 0; bit < 32; bit += type.bits) {
    word |= DrawFloat(dice, type, values, is_accumulator) << bit;
  }
  return word;
}

// The layout that a library would choose: no gaps, and nothing twice.
Layout DenseLayout(int swizzle, bool is_transposed) {
  if (swizzle == 0) return {};
  return {.swizzle = swizzle,
          .leading_offset = is_transposed ? 16 * swizzle : 16,
          .stride_offset = 8 * swizzle};
}

// Every field is arbitrary, as far as 80 lines still fit in the tile.
Layout DrawLayout(Dice& dice, int swizzle) {
  return {.swizzle = swizzle,
          .start = 16 * dice.Between(0, 80),
          .leading_offset = 16 * dice.Between(0, 64),
          .stride_offset = 16 * dice.Between(0, 64),
          .base_offset = dice.Between(0, 7)};
}

std::vector<Instruction> EveryMixOfTypes() {
  std::vector<Instruction> mixes = {{kF32, kF16, kF16},
                                    {kF16, kF16, kF16},
                                    {kF32, kBf16, kBf16},
                                    {kF32, kTf32, kTf32},
                                    {kS32, kB1, kB1}};
  for (const ElementType& a : {kE4m3, kE5m2}) {
    for (const ElementType& b : {kE4m3, kE5m2})
      mixes.insert(mixes.end(), {{kF32, a, b}, {kF16, a, b}});
  }
  for (const ElementType& a : {kS8, kU8}) {
    for (const ElementType& b : {kS8, kU8}) {
      mixes.insert(mixes.end(),
                   {{kS32, a, b}, {.accumulator = kS32, .a = a, .b = b, .saturates = true}});
    }
  }
  return mixes;
}

// The arithmetic: each mix of types on each kind of values, from shared memory and from registers.
void AddEveryType(std::vector<Case>& cases) {
  int count = 0;
  for (Instruction each : EveryMixOfTypes()) {
    const bool is_float = each.a.exponent_bits != 0;
    for (const bool a_in_registers : {false, true}) {
      each.columns = a_in_registers ? 24 : 48;
      each.a_in_registers = a_in_registers;
      each.negates_a = is_float && count % 3 == 1;
      each.negates_b = is_float && count % 5 > 2;
      ++count;
      for (int index = 0; index < std::ssize(kNamesOfValues); ++index) {
        const auto values = static_cast<Values>(index);
        if (!is_float && values != Values::kAlike && values != Values::kHuge) continue;
        cases.push_back({.instruction = each,
                         .values = values,
                         .accumulates = !a_in_registers || index % 3 != 0});
      }
    }
  }
}

// Each n. The place of A, the transposition and the swizzle take turns.
void AddEveryShape(std::vector<Case>& cases) {
  for (int index = 0; index < 32; ++index) {
    const Instruction each = {.accumulator = index % 5 == 1 ? kF16 : kF32,
                              .a = kF16,
                              .b = kF16,
                              .columns = 8 * (index + 1),
                              .a_in_registers = index % 3 == 0,
                              .transposes_b = index / 4 % 2 == 1};
    for (const int swizzle : kSwizzles) {
      cases.push_back({.instruction = each,
                       .a = DenseLayout(swizzle, /*is_transposed=*/false),
                       .b = DenseLayout(swizzle, each.transposes_b)});
    }
  }
}

// Descriptors of all kinds, for each size of element and each way round.
void AddEveryLayout(std::vector<Case>& cases) {
  std::vector<Instruction> instructions = {
      {kF32, kTf32, kTf32}, {kF32, kE4m3, kE4m3}, {kS32, kS8, kS8}, {kS32, kB1, kB1}};
  for (const bool transposes_a : {false, true}) {
    for (const bool transposes_b : {false, true}) {
      instructions.push_back({.accumulator = kF32,
                              .a = kBf16,
                              .b = kBf16,
                              .transposes_a = transposes_a,
                              .transposes_b = transposes_b});
    }
  }
  Dice dice(0);
  for (Instruction each : instructions) {
    each.columns = 80;
    for (const int swizzle : kSwizzles) {
      cases.push_back({.instruction = each,
                       .a = DenseLayout(swizzle, each.transposes_a),
                       .b = DenseLayout(swizzle, each.transposes_b)});
      for (const int other : kSwizzles) {
        cases.push_back(
            {.instruction = each, .a = DrawLayout(dice, swizzle), .b = DrawLayout(dice, other)});
      }
    }
  }
}

std::string NameOf(const Layout& layout) {
  return fmt::format("{}/{}/{}/{}/{}", layout.swizzle, layout.start, layout.leading_offset,
                     layout.stride_offset, layout.base_offset);
}

}  // namespace

std::string Instruction::Text(std::string_view accumulators) const {
  std::string text = fmt::format("m64n{}k{}{}.{}.{}.{}{} {},{},%b,%keep", columns, 256 / a.bits,
                                 saturates ? ".satfinite" : "", accumulator.name, a.name, b.name,
                                 a.bits == 1 ? ".and.popc" : "", accumulators,
                                 a_in_registers ? "{%a0,%a1,%a2,%a3}" : "%a");
  if (a.exponent_bits != 0) text += fmt::format(",{},{}", negates_a ? -1 : 1, negates_b ? -1 : 1);
  if (a.bits == 16 && !a_in_registers) text += transposes_a ? ",1" : ",0";
  if (a.bits == 16) text += transposes_b ? ",1" : ",0";
  return text;
}

std::string Case::Name() const {
  return fmt::format("{} {} keep={:d} a={} b={}", instruction.Text("d"),
                     kNamesOfValues[static_cast<int>(values)], accumulates, NameOf(a), NameOf(b));
}

std::vector<Case> AllCases() {
  std::vector<Case> cases;
  AddEveryType(cases);
  AddEveryShape(cases);
  AddEveryLayout(cases);
  return cases;
}

Operands OperandsOf(const Case& each) {
  const Instruction& instruction = each.instruction;
  std::uint64_t seed = 0;
  for (const char letter : each.Name()) seed = Scramble(seed + letter);
  const auto draw = [&](std::vector<std::uint32_t>& words, int count, const ElementType& type,
                        bool is_accumulator = false) {
    Dice dice(seed++);
    for (int i = 0; i < count; ++i)
      words.push_back(DrawWord(dice, type, each.values, is_accumulator));
  };
  Operands operands;
  draw(operands.tile, kBytesForA / 4, instruction.a);
  draw(operands.tile, kBytesForB / 4, instruction.b);
  draw(operands.registers, kRegistersOfA * kThreads, instruction.a);
  draw(operands.registers, instruction.accumulator_registers() * kThreads, instruction.accumulator,
       /*is_accumulator=*/true);
  return operands;
}

}  // namespace warpcheck::test::wgmma

// The cases of wgmma. Each is one instruction, executed once by one warpgroup, on operands that are
// drawn at random but are the same in every run.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpcheck::test::wgmma {

struct ElementType {
  std::string_view name;
  int bits = 0;
  int exponent_bits = 0;  // 0 for an integer.
};

// Everything that PTX fixes at compile time.
struct Instruction {
  ElementType accumulator;
  ElementType a;
  ElementType b;
  int columns = 0;  // The n of its shape.
  bool a_in_registers = false;
  bool transposes_a = false;
  bool transposes_b = false;
  bool negates_a = false;
  bool negates_b = false;
  bool saturates = false;

  // The instruction with the names that the kernel gives its operands, and `accumulators` as given.
  std::string Text(std::string_view accumulators) const;
  int accumulator_registers() const { return columns * accumulator.bits / 64; }
};

// What the elements look like. Integers are any bits, but for kHuge accumulators lie at the limits.
enum class Values {
  kAlike,     // Close to 1, so that sums cancel.
  kSpread,    // Over enough powers of two that small products lose bits.
  kAny,       // Any finite number.
  kTiny,      // Sums are subnormal, or underflow.
  kHuge,      // Sums overflow.
  kSpecial,   // A few are infinite, or NaN.
  kSparse,    // Most are zero, so that a single product often decides the sum.
  kZeros,     // Nearly all are zero, and so are many sums. The rest are tiny.
  kSubnormal  // Half of the factors are.
};

// A matrix descriptor's fields, in bytes. The start is an offset in the operand's part of the tile.
struct Layout {
  int swizzle = 0;  // 0, 32, 64 or 128.
  int start = 0;
  int leading_offset = 128;
  int stride_offset = 256;
  int base_offset = 0;
};

struct Case {
  Instruction instruction;
  Values values = Values::kAlike;
  bool accumulates = true;  // scale-d
  Layout a;
  Layout b;

  std::string Name() const;
};

// The kernel's tile of shared memory has a part for A, and after it one for B.
inline constexpr int kBytesForA = 12 << 10;
inline constexpr int kBytesForB = 36 << 10;

std::vector<Case> AllCases();

inline constexpr int kThreads = 128;
inline constexpr int kRegistersOfA = 4;

struct Operands {
  std::vector<std::uint32_t> tile;
  // A row of kThreads words for each register: first those of A, and then the accumulator's.
  std::vector<std::uint32_t> registers;
};

Operands OperandsOf(const Case& each);

}  // namespace warpcheck::test::wgmma

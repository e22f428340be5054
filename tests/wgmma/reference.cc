// The layouts are those of the PTX manual, element by element. The floating-point sums follow the
// rule in framework/model/isa/warpgroup/float_product.h.

#include "wgmma/reference.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace warpcheck::test::wgmma {
namespace {

constexpr int kRows = 64;
constexpr int kBitsAlongK = 256;

// The position of an element in an array of words.
struct Place {
  std::uint32_t Read(std::span<const std::uint32_t> words) const {
    return words[bit / 32] >> bit % 32 & mask();
  }
  void Write(std::span<std::uint32_t> words, std::uint32_t element) const {
    words[bit / 32] = (words[bit / 32] & ~(mask() << bit % 32)) | element << bit % 32;
  }
  std::uint32_t mask() const { return ~0U >> (32 - bits); }

  int bit;
  int bits;
};

// `line` is a row of A or a column of B. The tile is aligned to the widest swizzle's pattern.
Place InTile(const Layout& layout, bool is_transposed, int first_byte, int line, int k, int bits) {
  const int width = std::max(layout.swizzle, 16);  // Of a row of the pattern, in bytes.
  const int along_k = k * bits / 8;
  int byte = first_byte + layout.start;
  if (!is_transposed) {
    byte += line / 8 * layout.stride_offset + line % 8 * width;
    byte += layout.swizzle == 0 ? along_k / 16 * layout.leading_offset + along_k % 16 : along_k;
  } else {
    const int next_lines = layout.swizzle == 0 ? layout.stride_offset : layout.leading_offset;
    const int next_k = layout.swizzle == 0 ? layout.leading_offset : layout.stride_offset;
    byte += 2 * line / width * next_lines + 2 * line % width + k / 8 * next_k + k % 8 * width;
  }
  byte ^= (byte / 128 + 8 - layout.base_offset) % (width / 16) * 16;
  return {.bit = 8 * byte + k * bits % 8, .bits = bits};
}

// Four threads share a row of a fragment, and each has `run` adjacent elements at a time.
Place InRegisters(int first_register, int row, int column, int run, int bits) {
  const int thread = row / 16 * 32 + row % 8 * 4 + column / run % 4;
  const int index = (column / (4 * run) * 2 + row / 8 % 2) * run + column % run;
  const int word = (first_register + index * bits / 32) * kThreads + thread;
  return {.bit = 32 * word + index * bits % 32, .bits = bits};
}

struct Number {
  double value = 0;
  int exponent = 0;  // As it is encoded, without the bias.
};

int BiasOf(const ElementType& type) { return (1 << (type.exponent_bits - 1)) - 1; }
int FractionBitsOf(const ElementType& type) { return type.bits - 1 - type.exponent_bits; }

Number Decode(std::uint32_t element, const ElementType& type) {
  const bool has_top_bit = element >> (type.bits - 1) != 0;
  if (type.exponent_bits == 0) {
    const bool is_negative = type.name[0] == 's' && has_top_bit;
    return {.value = element - (is_negative ? std::ldexp(1, type.bits) : 0)};
  }
  if (type.name == "tf32") element &= ~0x1FFFU;
  const std::uint32_t one = 1U << FractionBitsOf(type);
  const std::uint32_t fraction = element % one;
  const int biased = static_cast<int>(element / one % (1U << type.exponent_bits));
  const int exponent = std::max(biased, 1) - BiasOf(type);
  double size = std::ldexp(fraction + (biased != 0 ? one : 0), exponent - FractionBitsOf(type));
  if (biased == 2 * BiasOf(type) + 1 && (type.name != "e4m3" || fraction == one - 1)) {
    size = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  }
  return {.value = has_top_bit ? -size : size, .exponent = exponent};
}

// An f16 is rounded to nearest. An f32 is cut off, after at most `kept_bits` of its fraction.
std::uint32_t Encode(double value, const ElementType& type, int kept_bits) {
  const std::uint32_t sign = 1U << (type.bits - 1);
  const int fraction_bits = FractionBitsOf(type);
  if (std::isnan(value)) return sign - 1;
  const int exponent = std::clamp(std::ilogb(value), 1 - BiasOf(type), BiasOf(type));
  const int bits = std::min(fraction_bits, kept_bits);
  const double exact = std::ldexp(std::abs(value), bits - exponent);
  const double whole = type.bits == 16 ? std::nearbyint(exact) : std::trunc(exact);
  if (whole == 0) return 0;
  const double magnitude = exponent + BiasOf(type) - 1 + std::min(std::ldexp(whole, -bits), 2.0);
  return (value < 0 ? sign : 0) | static_cast<std::uint32_t>(std::ldexp(magnitude, fraction_bits));
}

std::uint32_t Sum(std::span<const Number> terms, const Instruction& instruction) {
  double plain = 0;
  int largest = -133;
  for (const Number& term : terms) {
    plain += term.value;
    if (term.value != 0) largest = std::max(largest, term.exponent);
  }
  if (instruction.a.exponent_bits == 0) {
    const auto sum = static_cast<std::int64_t>(plain);
    return instruction.saturates ? std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX) : sum;
  }
  const int kept_bits = instruction.a.bits == 8 ? 13 : 25;
  const double unit = std::ldexp(1, largest - kept_bits);
  double units = 0;
  for (const Number& term : terms) units += std::trunc(term.value / unit);
  return Encode(std::isfinite(plain) ? units * unit : plain, instruction.accumulator, kept_bits);
}

}  // namespace

std::vector<std::uint32_t> ExpectedRegisters(const Case& each, const Operands& operands) {
  const Instruction& instruction = each.instruction;
  const int bits = instruction.a.bits;
  const int depth = kBitsAlongK / bits;
  std::vector<Number> a;  // Line after line.
  std::vector<Number> b;
  for (int i = 0; i < kRows * depth; ++i) {
    const std::uint32_t element =
        instruction.a_in_registers
            ? InRegisters(0, i / depth, i % depth, 32 / bits, bits).Read(operands.registers)
            : InTile(each.a, instruction.transposes_a, 0, i / depth, i % depth, bits)
                  .Read(operands.tile);
    a.push_back(Decode(element, instruction.a));
  }
  for (int i = 0; i < instruction.columns * depth; ++i) {
    const Place place =
        InTile(each.b, instruction.transposes_b, kBytesForA, i / depth, i % depth, bits);
    b.push_back(Decode(place.Read(operands.tile), instruction.b));
  }

  const double sign = instruction.negates_a == instruction.negates_b ? 1 : -1;
  std::vector<std::uint32_t> registers = operands.registers;
  std::vector<Number> terms(depth + 1);
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < instruction.columns; ++column) {
      const Place place = InRegisters(kRegistersOfA, row, column, 2, instruction.accumulator.bits);
      for (int k = 0; k < depth; ++k) {
        const Number& x = a[row * depth + k];
        const Number& y = b[column * depth + k];
        terms[k] = {.value = sign * x.value * y.value, .exponent = x.exponent + y.exponent};
      }
      terms[depth] = Decode(each.accumulates ? place.Read(registers) : 0, instruction.accumulator);
      place.Write(registers, Sum(terms, instruction));
    }
  }
  return registers;
}

}  // namespace warpcheck::test::wgmma

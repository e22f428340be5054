#include "model/isa/arithmetic/float_values.h"

#include "core/half.h"
#include "model/isa/decoder/lanewise.h"

namespace warpcheck::internal::model {
namespace {

constexpr U32 kInfinity = 0x7F800000;

bool IsHalf(const Type& type) { return type.name.starts_with("f16"); }

U32 FloatToHalf(U32 bits) {
  const U32 magnitude = bits & 0x7FFFFFFF;
  // Adding a half leaves a subnormal's bits, rounded, at the bottom of the sum.
  const U32 subnormal = std::bit_cast<U32>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3F000000;
  const U32 normal = (magnitude - kHalfRebias + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  U32 half = magnitude < 0x38800000 ? subnormal : normal;
  half = magnitude >= 0x47800000 ? 0x7C00 : half;
  return magnitude > kInfinity ? 0x7FFF : half | (bits >> 16 & 0x8000);
}

U32 FloatToBfloat(U32 bits) {
  return (bits & 0x7FFFFFFF) > kInfinity ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// Makes a subnormal zero, keeping its sign. The value is one part of the type, in the low bits.
Slot Flush(Decoder& d, Slot value, const Type& type) {
  if (type == "f64") return value;
  const FloatFormat format = FormatOf(type);
  const U32 sign = 1U << (format.exponent_bits + format.fraction_bits);
  return d.Compute(Vector([](U32 a, U32 exponent, U32 sign_bit) {
                     return (a & exponent) == 0 ? a & sign_bit : a;
                   }),
                   {value, d.Constant(sign - (1U << format.fraction_bits)), d.Constant(sign)});
}

}  // namespace

bool IsArithmetic(const Type& type) {
  return type.is_float() && PartBits(type) >= 16 && type != "tf32";
}

std::optional<Rounding> TakeRounding(Decoder& d) {
  const auto index = d.TakeOneOf({"rn", "rz", "rm", "rp", "rna"});
  return index ? std::optional(static_cast<Rounding>(*index)) : std::nullopt;
}

Slot Widen(Decoder& d, Slot value, const Type& type, int part, bool flushes) {
  const bool narrow = PartBits(type) == 16;
  if (part == 1) value = narrow ? Extract(d, value, 16, 16, false) : value + 1;
  if (flushes) value = Flush(d, value, type);
  if (!narrow) return value;
  if (!IsHalf(type)) return d.Compute(Vector([](U32 a) { return a << 16; }), {value});
  return d.Compute(Vector([](U32 a) { return Canonical(std::bit_cast<float>(HalfToFloat(a))); }),
                   {value});
}

Slot Narrow(Decoder& d, Slot value, const Type& type, bool flushes) {
  if (PartBits(type) != 16) return flushes ? Flush(d, value, type) : value;
  if (!IsHalf(type)) {
    value = d.Compute(Vector([](U32 a) { return FloatToBfloat(a); }), {value});
    return flushes ? Flush(d, value, type) : value;
  }
  if (flushes) {
    // Below this, a result is subnormal even when rounded to a normal number's digits.
    value = d.Compute(
        Vector([](U32 a) { return (a & 0x7FFFFFFF) < 0x387FF000 ? a & 0x80000000 : a; }), {value});
  }
  return d.Compute(Vector([](U32 a) { return FloatToHalf(a); }), {value});
}

Slot Pack(Decoder& d, Slot first, Slot second, const Type& type) {
  if (type.bits < 64) return Insert(d, first, second, PartBits(type), PartBits(type));
  return d.Compute(Vector([](U32 a, U32 b) { return Halves{a, b}; }), {first, second});
}

Slot Saturate(Decoder& d, Slot value, const Type& type) {
  const auto saturate = ByFloat(type, []<class T>(T) {
    return Vector([](T a) {
      const T positive = a > 0 ? a : 0;
      return positive < 1 ? positive : 1;
    });
  });
  return d.Compute(saturate, {value});
}

Slot Rectify(Decoder& d, Slot value) {
  return d.Compute(Vector([](float a) { return a <= 0 ? 0.0F : a; }), {value});
}

}  // namespace warpcheck::internal::model

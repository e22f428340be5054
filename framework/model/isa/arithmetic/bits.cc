// Logic, shifts, bit fields and permutations.

#include <algorithm>
#include <bit>

#include "model/isa/decoder/family.h"
#include "model/isa/decoder/lanewise.h"

namespace warpcheck::internal::model {
namespace {

template <class T>
constexpr U32 kBitsIn = 8 * sizeof(T);

U64 LowBits(U32 count) { return count >= 64 ? ~U64{0} : (U64{1} << count) - 1; }

template <LaneFunction<2> (*kFunctionFor)(const Type&)>
void DecodeLogic(Decoder& d) {
  const Type type = d.TakeType();
  d.Result(type, d.Compute(kFunctionFor(type), {d.Source(1, type), d.Source(2, type)}));
}

void DecodeNot(Decoder& d) {
  const Type type = d.TakeType();
  d.Result(type, d.Compute(BitXor(type), {d.Source(1, type), d.Constant(LowBits(type.bits))}));
}

void DecodeCnot(Decoder& d) {
  const Type type = d.TakeType();
  const auto is_zero =
      ByWidth(type, []<class T>(T) { return Scalar([](T a) -> T { return a == 0 ? 1 : 0; }); });
  d.Result(type, d.Compute(is_zero, {IntegerSource(d, 1, type)}));
}

void DecodeLop3(Decoder& d) {
  d.Require(d.Take("b32"));
  const auto look_up = Vector([](U32 a, U32 b, U32 c, U32 table) {
    const auto choose = [](U32 by, U32 one, U32 zero) { return (by & one) | (~by & zero); };
    const auto pair = [&](int i) { return choose(c, -(table >> (i + 1) & 1), -(table >> i & 1)); };
    return choose(a, choose(b, pair(6), pair(4)), choose(b, pair(2), pair(0)));
  });
  const Slot value = d.Compute(
      look_up, {d.Source(1, kB32), d.Source(2, kB32), d.Source(3, kB32), d.Source(4, kB32)});
  const auto logic = d.TakeOneOf({"and", "or"});
  if (!logic) return d.Result(kB32, value);

  // A second result combines "the first is not zero" with a predicate.
  const Operand& results = d.operand(0);
  d.Require(results.kind == Operand::Kind::kPair);
  const Slot is_set = d.Compute(Vector([](U32 a) -> U32 { return a != 0 ? 1 : 0; }), {value});
  d.Assign(results.elements[1], kPred,
           d.Compute((logic == 0 ? BitAnd : BitOr)(kPred), {is_set, d.Source(5, kPred)}));
  d.Assign(results.elements[0], kB32, value);
}

void DecodeShl(Decoder& d) {
  const Type type = d.TakeType();
  const auto shift = ByWidth(type, []<class T>(T) {
    return Vector([](T a, U32 n) -> T { return n < kBitsIn<T> ? a << (n % kBitsIn<T>) : 0; });
  });
  d.Result(type, d.Compute(shift, {d.Source(1, type), d.Source(2, kB32)}));
}

void DecodeShr(Decoder& d) {
  const Type type = d.TakeType();
  const auto shift = ByInteger(type, []<class T>(T) {
    return Vector([](T a, U32 n) -> T {
      const T shifted = a >> (n < kBitsIn<T> ? n : kBitsIn<T> - 1);
      return std::is_signed_v<T> || n < kBitsIn<T> ? shifted : 0;
    });
  });
  d.Result(type, d.Compute(shift, {IntegerSource(d, 1, type), d.Source(2, kB32)}));
}

void DecodeShf(Decoder& d) {
  d.Require(d.Take("b32"));
  const bool left = d.RequireOneOf({"r", "l"}) == 1;
  const bool wraps = d.RequireOneOf({"clamp", "wrap"}) == 1;
  const auto funnel = Vector([](U32 low, U32 high, U32 count, U32 count_mask, U32 leftward) {
    const U32 n = std::min(count & count_mask, 32U);
    const U32 right = leftward != 0 ? 32 - n : n;
    return right == 32 ? high : low >> (right % 32) | high << 1 << (31 - right % 32);
  });
  d.Result(kB32, d.Compute(funnel, {d.Source(1, kB32), d.Source(2, kB32), d.Source(3, kB32),
                                    d.Constant(wraps ? 31 : ~0U), d.Constant(left ? 1 : 0)}));
}

void DecodePopc(Decoder& d) {
  const Type type = d.TakeType();
  const auto count =
      ByWidth(type, []<class T>(T) { return Vector([](T a) { return std::popcount(a); }); });
  d.Result(kB32, d.Compute(count, {d.Source(1, type)}));
}

// Unlike std::countl_zero this vectorises, since it reads the answer off a float's exponent.
U32 LeadingZeros(U32 a) {
  // With no two ones in a row, the conversion cannot round up to the next power of two.
  const auto sparse = static_cast<S32>(a & ~(a >> 1));
  const U32 exponent = std::bit_cast<U32>(static_cast<float>(sparse)) >> 23;
  return sparse < 0 ? 0 : std::min(127 + 31 - exponent, 32U);
}

void DecodeClz(Decoder& d) {
  const Type type = d.TakeType();
  const auto count = type.bits == 64 ? Scalar([](U64 a) { return std::countl_zero(a); })
                                     : Vector([](U32 a) { return LeadingZeros(a); });
  d.Result(kB32, d.Compute(count, {d.Source(1, type)}));
}

void DecodeBfind(Decoder& d) {
  const Type type = d.TakeType();
  const auto find = ByInteger(type, []<class T>(T) {
    return Scalar([](T a, bool as_shift) -> U32 {
      if constexpr (std::is_signed_v<T>) a = a < 0 ? ~a : a;
      if (a == 0) return ~0U;
      const U32 shift = std::countl_zero(static_cast<std::make_unsigned_t<T>>(a));
      return as_shift ? shift : kBitsIn<T> - 1 - shift;
    });
  });
  d.Result(kB32, d.Compute(find, {d.Source(1, type), d.Constant(d.Take("shiftamt") ? 1 : 0)}));
}

void DecodeFns(Decoder& d) {
  d.Require(d.Take("b32"));
  const auto find = Scalar([](U32 mask, U32 base, S32 offset) -> U32 {
    if (offset == 0) return base < 32 && Has(mask, base) ? base : ~0U;
    const int step = offset > 0 ? 1 : -1;
    for (U32 bit = base; bit < 32; bit += step) {
      if (!Has(mask, bit)) continue;
      offset -= step;
      if (offset == 0) return bit;
    }
    return ~0U;
  });
  d.Result(kB32, d.Compute(find, {d.Source(1, kB32), d.Source(2, kB32), d.Source(3, kB32)}));
}

U32 Reversed(U32 a) {
  a = (a & 0x55555555) << 1 | (a >> 1 & 0x55555555);
  a = (a & 0x33333333) << 2 | (a >> 2 & 0x33333333);
  return __builtin_bswap32((a & 0x0F0F0F0F) << 4 | (a >> 4 & 0x0F0F0F0F));
}

void DecodeBrev(Decoder& d) {
  const Type type = d.TakeType();
  const auto reverse =
      type.bits == 64 ? Scalar([](Halves a) { return Halves{Reversed(a.high), Reversed(a.low)}; })
                      : Scalar([](U32 a) { return Reversed(a); });
  d.Result(type, d.Compute(reverse, {d.Source(1, type)}));
}

void DecodeBfe(Decoder& d) {
  const Type type = d.TakeType();
  const auto extract = ByInteger(type, []<class T>(T) {
    return Scalar([](T a, U8 first, U8 length) -> T {
      if (length == 0 || (!std::is_signed_v<T> && first >= kBitsIn<T>)) return 0;
      const U32 last = std::min<U32>(first + length, kBitsIn<T>) - 1;
      const U32 up = kBitsIn<T> - 1 - last;
      return static_cast<T>(static_cast<U64>(a) << up) >> (up + std::min<U32>(first, last));
    });
  });
  d.Result(type, d.Compute(extract, {d.Source(1, type), d.Source(2, kB32), d.Source(3, kB32)}));
}

void DecodeBfi(Decoder& d) {
  const Type type = d.TakeType();
  const auto insert = ByWidth(type, []<class T>(T) {
    return Scalar([](T a, T b, U8 first, U8 length) -> T {
      if (first >= kBitsIn<T>) return b;
      const U64 field = LowBits(length) << first;
      return (b & ~field) | (a << first & field);
    });
  });
  d.Result(type, d.Compute(insert, {d.Source(1, type), d.Source(2, type), d.Source(3, kB32),
                                    d.Source(4, kB32)}));
}

// A position or width of szext or bmsk: modulo 32, or at most 32.
Slot BoundedSource(Decoder& d, std::size_t index, bool wraps) {
  return d.Compute(Scalar([](U32 n, bool wrap) { return wrap ? n % 32 : std::min(n, 32U); }),
                   {d.Source(index, kB32), d.Constant(wraps ? 1 : 0)});
}

void DecodeSzext(Decoder& d) {
  const Type type = d.TakeType();
  const bool wraps = d.RequireOneOf({"clamp", "wrap"}) == 1;
  const auto extend = Scalar([](U32 a, U32 bits, bool is_signed) -> U32 {
    const bool negative = is_signed && bits != 0 && Has(a, bits - 1);
    return negative ? a | ~LowBits(bits) : a & LowBits(bits);
  });
  d.Result(kB32, d.Compute(extend, {d.Source(1, kB32), BoundedSource(d, 2, wraps),
                                    d.Constant(type.is_signed() ? 1 : 0)}));
}

void DecodeBmsk(Decoder& d) {
  d.Require(d.Take("b32"));
  const bool wraps = d.RequireOneOf({"clamp", "wrap"}) == 1;
  d.Result(kB32,
           d.Compute(Scalar([](U32 first, U32 bits) -> U32 { return LowBits(bits) << first; }),
                     {BoundedSource(d, 1, wraps), BoundedSource(d, 2, wraps)}));
}

void DecodePrmt(Decoder& d) {
  // Each mode's four selectors, the first in the low bits.
  constexpr U64 kModes[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                            0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  d.Require(d.Take("b32"));
  Slot selector = d.Source(3, kB32);
  if (const auto mode = d.TakeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    selector = d.Compute(Scalar([](U32 c, U64 table) -> U32 { return table >> (c % 4 * 16); }),
                         {selector, d.Constant(kModes[*mode])});
  }
  const auto permute = Vector([](U32 a, U32 b, U32 c) {
    const auto byte = [&](int i) {
      const U32 choice = c >> (4 * i);
      const U32 chosen = ((choice & 4) != 0 ? b : a) >> (choice % 4 * 8) & 0xFF;
      return ((choice & 8) != 0 ? (chosen >> 7) * 0xFF : chosen) << (8 * i);
    };
    return byte(0) | byte(1) | byte(2) | byte(3);
  });
  d.Result(kB32, d.Compute(permute, {d.Source(1, kB32), d.Source(2, kB32), selector}));
}

constexpr InstructionSpec kBitInstructions[] = {
    {"and pred|$bits", DecodeLogic<BitAnd>},
    {"or pred|$bits", DecodeLogic<BitOr>},
    {"xor pred|$bits", DecodeLogic<BitXor>},
    {"not pred|$bits", DecodeNot},
    {"cnot $bits", DecodeCnot},
    {"lop3 [and|or] b32", DecodeLop3},
    {"shl $bits", DecodeShl},
    {"shr $bits|$int", DecodeShr},
    {"shf l|r clamp|wrap b32", DecodeShf},
    {"popc b32|b64", DecodePopc},
    {"clz b32|b64", DecodeClz},
    {"bfind [shiftamt] $words", DecodeBfind},
    {"fns b32", DecodeFns},
    {"brev b32|b64", DecodeBrev},
    {"bfe $words", DecodeBfe},
    {"bfi b32|b64", DecodeBfi},
    {"szext clamp|wrap $word", DecodeSzext},
    {"bmsk clamp|wrap b32", DecodeBmsk},
    {"prmt b32 [f4e|b4e|rc8|ecl|ecr|rc16]", DecodePrmt},
};

}  // namespace

InstructionFamily BitInstructions() { return kBitInstructions; }

}  // namespace warpcheck::internal::model

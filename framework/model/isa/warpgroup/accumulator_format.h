// How an element of wgmma's accumulator enters a sum, and how the sum becomes an element again.
// float_product.h has the whole rule. These work on the bits, and vectorise.

#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/integers.h"
#include "model/isa/arithmetic/float_fields.h"

namespace warpcheck::internal::model {

// The exact sum of two integers, with all but its first 24 bits cut off.
struct CutSum {
  CutSum(S32 first, S32 second) {
    // A float holds the sum of the high parts exactly, and so what their rounding loses too.
    constexpr S32 kLow = 0xFFF;
    const float high = static_cast<float>(first & ~kLow) + static_cast<float>(second & ~kLow);
    const auto low = static_cast<float>((first & kLow) + (second & kLow));
    const float nearest = high + low;
    const float lost = low - (nearest - high);
    bits = std::bit_cast<U32>(nearest) - (lost * nearest < 0 ? 1 : 0);
    is_inexact = lost != 0 ? 1 : 0;
  }

  U32 bits;  // Of a float.
  U32 is_inexact;
};

template <int kExponentBits, int kFractionBits>
class AccumulatorFormat {
 public:
  static bool IsFinite(U32 element) { return MagnitudeOf(element) < kInfinity; }

  // A subnormal number has the least normal exponent.
  static S32 ExponentOf(U32 element) {
    return MagnitudeOf(element) == 0 ? kExponentOfZero : BiasedExponentOf(element) - kBias;
  }

  // The element as a multiple of 2^unit, cut off toward zero. That must be less than 2^30.
  static S32 InUnits(U32 element, S32 unit) {
    constexpr int kTop = 30;  // Where the significand's leading bit is put, to be shifted down.
    const S32 biased = BiasedExponentOf(element);
    const S32 significand = MagnitudeOf(element) - ((biased - 1) << kFractionBits);
    const U32 shift = std::min<U32>(kTop + unit - (biased - kBias), 31);
    const S32 units = significand << (kTop - kFractionBits) >> shift;
    return (element & kSign) != 0 ? -units : units;
  }

  // Encodes (products + before) × 2^unit. An f32 is cut off, and has no more fraction bits than the
  // terms kept. An f16 is rounded to nearest. A zero is always positive.
  static U32 Encode(S32 products, S32 before, S32 unit, S32 kept_bits) {
    const CutSum sum(products, before);
    const auto biased_in_float = static_cast<S32>(sum.bits >> kFloatFraction & 0xFF);
    const S32 biased = std::min(biased_in_float - 127 + unit + kBias, 2 * kBias + 1);
    U32 significand = (sum.bits & ((1U << kFloatFraction) - 1)) | 1U << kFloatFraction;
    const U32 dropped = std::min(kFloatFraction - kFractionBits + std::max(1 - biased, 0), 31);
    if constexpr (kFractionBits == kFloatFraction) {
      significand = significand >> dropped & ~0U << std::max(kFractionBits - kept_bits, 0);
    } else {
      significand |= sum.is_inexact;
      const U32 under_half = 0x7FFFFFFFU >> (32 - dropped);
      significand = (significand + under_half + (significand >> dropped & 1)) >> dropped;
    }
    // The leading one adds the last 1 to the exponent, and a carry out of the fraction one more.
    const U32 magnitude = (std::max(biased - 1, 0) << kFractionBits) + significand;
    const U32 sign = sum.bits >> 31 << (kExponentBits + kFractionBits);
    return biased_in_float == 0 || magnitude == 0 ? 0 : sign | std::min<U32>(magnitude, kInfinity);
  }

  // For an element that is not finite. Every NaN becomes the GPU's own.
  static U32 Canonical(U32 element) {
    return MagnitudeOf(element) == kInfinity ? element & (kSign | kInfinity) : kNan;
  }

  // Adds an infinity or a NaN to the element.
  static U32 AddSpecial(U32 element, double special) {
    const U32 infinity = (special < 0 ? kSign : 0) | kInfinity;
    const bool agree = IsFinite(element) || Canonical(element) == infinity;
    return std::isinf(special) && agree ? infinity : kNan;
  }

 private:
  static constexpr S32 kFloatFraction = 23;
  static constexpr S32 kBias = (1 << (kExponentBits - 1)) - 1;
  static constexpr U32 kSign = 1U << (kExponentBits + kFractionBits);
  static constexpr S32 kInfinity = ((1 << kExponentBits) - 1) << kFractionBits;
  static constexpr S32 kNan = kSign - 1;

  // Bits above the format's are ignored.
  static S32 MagnitudeOf(U32 element) { return static_cast<S32>(element & (kSign - 1)); }
  static S32 BiasedExponentOf(U32 element) {
    return std::max(MagnitudeOf(element) >> kFractionBits, 1);
  }
};

using FloatAccumulator = AccumulatorFormat</*kExponentBits=*/8, /*kFractionBits=*/23>;
using HalfAccumulator = AccumulatorFormat</*kExponentBits=*/5, /*kFractionBits=*/10>;

}  // namespace warpcheck::internal::model

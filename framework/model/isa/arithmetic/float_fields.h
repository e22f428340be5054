// Reads floating-point numbers of up to 32 bits in loops that vectorise, for the tensor cores.

#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <type_traits>

#include "model/isa/arithmetic/float_format.h"

namespace warpcheck::internal::model {

// The exponent of a zero. It is never the largest of a sum, even with another added to it.
inline constexpr S32 kExponentOfZero = -1024;

// The exponent must be one that a normal number of the type can have.
template <class Real>
Real PowerOfTwo(S32 exponent) {
  using Bits = std::conditional_t<std::is_same_v<Real, float>, U32, U64>;
  using Limits = std::numeric_limits<Real>;
  const auto biased = static_cast<U32>(exponent + Limits::max_exponent - 1);
  return std::bit_cast<Real>(Bits{biased} << (Limits::digits - 1));
}

// Takes the numbers of one format apart. Unlike Decode in float_format.h, it vectorises.
class FloatFields {
 public:
  explicit FloatFields(const FloatFormat& format)
      : fraction_bits_(format.fraction_bits),
        padding_(format.padding),
        sign_bit_(format.exponent_bits + format.fraction_bits + format.padding),
        bias_((1 << (format.exponent_bits - 1)) - 1),
        all_ones_(static_cast<S32>((1U << (format.exponent_bits + format.fraction_bits)) - 1)),
        least_nan_(format.specials == FloatFormat::Specials::kNanOnly
                       ? all_ones_
                       : all_ones_ - (1 << fraction_bits_) + 2),
        infinity_(format.specials == FloatFormat::Specials::kNanOnly ? -1 : least_nan_ - 1),
        last_place_(PowerOfTwo<float>(-fraction_bits_)) {}

  int bits() const { return sign_bit_ + 1; }

  // A subnormal number has the least normal exponent. Bits above the format's are ignored.
  S32 ExponentOf(U32 encoded) const {
    return MagnitudeOf(encoded) == 0 ? kExponentOfZero : BiasedExponentOf(encoded) - bias_;
  }

  float ValueOf(U32 encoded) const {
    const S32 magnitude = MagnitudeOf(encoded);
    const S32 biased = BiasedExponentOf(encoded);
    const auto significand = static_cast<float>(magnitude - ((biased - 1) << fraction_bits_));
    float value = significand * last_place_ * PowerOfTwo<float>(biased - bias_);
    value = magnitude == infinity_ ? std::numeric_limits<float>::infinity() : value;
    value = magnitude >= least_nan_ ? std::numeric_limits<float>::quiet_NaN() : value;
    return std::bit_cast<float>(std::bit_cast<U32>(value) | encoded >> sign_bit_ << 31);
  }

 private:
  S32 MagnitudeOf(U32 encoded) const { return static_cast<S32>(encoded >> padding_) & all_ones_; }
  S32 BiasedExponentOf(U32 encoded) const {
    return std::max(MagnitudeOf(encoded) >> fraction_bits_, 1);
  }

  S32 fraction_bits_;
  S32 padding_;
  S32 sign_bit_;
  S32 bias_;
  S32 all_ones_;  // This and the next two are magnitudes: encodings without sign or padding.
  S32 least_nan_;
  S32 infinity_;  // -1 if the format has none.
  float last_place_;
};

}  // namespace warpcheck::internal::model

// wgmma's floating-point arithmetic, bit for bit as an sm_90 GPU does it. PTX leaves it open, so
// this follows the results that tests/agreement/wgmma records.
//
// Each element of the result is one sum, of the old element and of all k products:
//
//  1. The products are exact. Each has the sum of its factors' exponents, and is not normalised.
//  2. Every term is cut off, toward zero, at a fixed number of bits below the largest exponent.
//  3. Those whole numbers are added exactly, so their order does not matter.
//  4. The sum is cut off to an f32, or rounded to the nearest f16.
//
// All of this is in a header, so that the handler's AVX2 twin (code/handler.h) can inline it. The
// loops over the rows are written to vectorise: they choose between values, and never branch.

#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "model/isa/arithmetic/float_format.h"
#include "model/isa/warpgroup/packed_matrix.h"

namespace warpcheck::internal::model {

struct FloatArithmetic {
  FloatFormat a;
  FloatFormat b;
  FloatFormat accumulator;
  bool negates = false;  // Whether exactly one of A and B is scaled by -1.
};

// The exponent of a zero. It takes no part in the largest exponent, even with another added to it.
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
        all_ones_((1 << (format.exponent_bits + format.fraction_bits)) - 1),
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

// A or B, with each element converted once. Both arrays are indexed by k, and then by line.
template <int kMostLines>
struct FloatFactors {
  static constexpr int kDeepest = 4 * kWordsAlongK;

  FloatFactors(const PackedMatrix& matrix, const FloatFormat& format, bool negates) {
    const FloatFields fields(format);
    const int in_a_word = 32 / fields.bits();
    const float sign = negates ? -1 : 1;
    const int lines = matrix.lines;
    depth = kWordsAlongK * in_a_word;
    S32 unusual = 0;
    for (int k = 0; k < depth; ++k) {
      const auto& words = matrix.words[k / in_a_word];
      const int shift = k % in_a_word * fields.bits();
      for (int line = 0; line < lines; ++line) {
        const float value = fields.ValueOf(words[line] >> shift);
        values[k][line] = sign * value;
        exponents[k][line] = static_cast<S16>(fields.ExponentOf(words[line] >> shift));
        const float size = std::abs(value);
        unusual |= static_cast<S32>(size != 0) &
                   ~(static_cast<S32>(size >= 0x1p-50F) & static_cast<S32>(size <= 0x1p50F));
      }
    }
    is_ordinary = unusual == 0;
  }

  int depth = 0;  // The k of the shape.
  // Whether all elements are finite, and of such a size that a float holds any product exactly.
  bool is_ordinary = true;
  alignas(64) std::array<std::array<float, kMostLines>, kDeepest> values;
  alignas(64) std::array<std::array<S16, kMostLines>, kDeepest> exponents;
};

// The product of two matrices, of which it works out one column at a time.
class FloatProduct {
 public:
  FloatProduct(const FloatArithmetic& arithmetic, const PackedMatrix& a, const PackedMatrix& b)
      : a_(a, arithmetic.a, arithmetic.negates),
        b_(b, arithmetic.b, /*negates=*/false),
        accumulator_fields_(arithmetic.accumulator),
        kept_bits_(FloatFields(arithmetic.a).bits() == 8 ? kKeptBitsOfFp8 : kKeptBits) {}

  void AddColumn(int column, AccumulatorColumn& accumulator) const {
    const bool is_half = accumulator_fields_.bits() == 16;
    Column<float> before;
    Column<S32> largest;
    if (is_half) {
      const FloatFields fields = accumulator_fields_;
      for (int row = 0; row < kWgmmaRows; ++row) {
        before[row] = fields.ValueOf(accumulator[row]);
        largest[row] = fields.ExponentOf(accumulator[row]);
      }
    } else {
      before = std::bit_cast<Column<float>>(accumulator);
      for (int row = 0; row < kWgmmaRows; ++row) largest[row] = ExponentOfFloat(before[row]);
    }
    IncludeExponentsOfProducts(column, largest);

    Column<S32> products{};
    if (a_.is_ordinary && b_.is_ordinary) {
      SumProducts<float>(column, largest, products);
    } else {
      SumProducts<double>(column, largest, products);
      IncludeInfinitiesAndNans(column, before);
    }

    Column<double> sums;
    for (int row = 0; row < kWgmmaRows; ++row) {
      const double scale = PowerOfTwo<double>(kept_bits_ - largest[row]);
      const float finite = IsFinite(before[row]) ? before[row] : 0;
      const double units = static_cast<S32>(finite * scale) + static_cast<double>(products[row]);
      sums[row] = units * PowerOfTwo<double>(largest[row] - kept_bits_);
    }
    is_half ? RoundToHalves(sums, before, accumulator) : CutToFloats(sums, before, accumulator);
  }

 private:
  template <class T>
  using Column = std::array<T, kWgmmaRows>;

  // How many bits below the largest exponent the terms keep. With these, no sum of products
  // overflows 32 bits: each is less than 4 times that power of two.
  static constexpr S32 kKeptBits = 25;
  static constexpr S32 kKeptBitsOfFp8 = 13;
  // No sum is aligned to a lower exponent than this.
  static constexpr S32 kLeastExponent = -300;
  static constexpr int kTermsAtOnce = 8;  // Every k is a multiple of it.

  template <class Real>
  static bool IsFinite(Real value) {
    return std::abs(value) <= std::numeric_limits<Real>::max();
  }

  static S32 ExponentOfFloat(float value) {
    const auto biased = static_cast<S32>(std::bit_cast<U32>(value) >> 23 & 0xFF);
    return value == 0 ? kExponentOfZero : std::max(biased, 1) - 127;
  }

  void IncludeExponentsOfProducts(int column, Column<S32>& largest) const {
    Column<S16> of_products;
    of_products.fill(kLeastExponent);
    for (int first = 0; first < a_.depth; first += kTermsAtOnce) {
      for (int row = 0; row < kWgmmaRows; ++row) {
        S16 most = of_products[row];
#pragma GCC unroll 8
        for (int i = 0; i < kTermsAtOnce; ++i) {
          const int k = first + i;
          most = std::max(most, static_cast<S16>(a_.exponents[k][row] + b_.exponents[k][column]));
        }
        of_products[row] = most;
      }
    }
    for (int row = 0; row < kWgmmaRows; ++row) {
      largest[row] = std::max<S32>(largest[row], of_products[row]);
    }
  }

  // Adds up the finite products, in units of the last bit that is kept. `Real` must hold each of
  // them exactly.
  template <class Real>
  void SumProducts(int column, const Column<S32>& largest, Column<S32>& sums) const {
    Column<Real> scales;
    for (int row = 0; row < kWgmmaRows; ++row) {
      // A scale is too large for a Real only if all products are zero.
      scales[row] = PowerOfTwo<Real>(
          std::min(kept_bits_ - largest[row], std::numeric_limits<Real>::max_exponent - 1));
    }
    for (int first = 0; first < a_.depth; first += kTermsAtOnce) {
      for (int row = 0; row < kWgmmaRows; ++row) {
        S32 sum = sums[row];
#pragma GCC unroll 8
        for (int i = 0; i < kTermsAtOnce; ++i) {
          const int k = first + i;
          Real term = Real{a_.values[k][row]} * b_.values[k][column] * scales[row];
          if constexpr (std::is_same_v<Real, double>) term = IsFinite(term) ? term : 0;
          sum += static_cast<S32>(term);
        }
        sums[row] = sum;
      }
    }
  }

  // Adds the products that are not finite, which decide the result by themselves.
  void IncludeInfinitiesAndNans(int column, Column<float>& sums) const {
    for (int k = 0; k < a_.depth; ++k) {
      for (int row = 0; row < kWgmmaRows; ++row) {
        const double product = double{a_.values[k][row]} * b_.values[k][column];
        sums[row] += static_cast<float>(IsFinite(product) ? 0 : product);
      }
    }
  }

  // In these two, an element of `specials` that is not finite takes the place of the sum.

  void CutToFloats(const Column<double>& sums, const Column<float>& specials,
                   AccumulatorColumn& results) const {
    // A sum of 8-bit products has no more fraction bits than its terms had.
    const U32 kept = ~0U << std::max(23 - kept_bits_, 0);
    for (int row = 0; row < kWgmmaRows; ++row) {
      const auto nearest = static_cast<float>(sums[row]);
      // What rounding added. It is scaled up, so that a float can tell it from zero.
      const auto excess = static_cast<float>((std::abs(double{nearest}) - std::abs(sums[row])) * 0x1p200);
      const U32 cut = (std::bit_cast<U32>(nearest) - (excess > 0 ? 1 : 0)) & kept;
      const U32 special = std::isnan(specials[row]) ? 0x7FFFFFFF : std::bit_cast<U32>(specials[row]);
      results[row] = IsFinite(specials[row]) ? cut : special;
    }
  }

  static void RoundToHalves(const Column<double>& sums, const Column<float>& specials,
                            AccumulatorColumn& results) {
    constexpr S32 kInfinity = 0x7C00;
    constexpr double kRounder = 0x1p52;  // Adding it leaves no fraction.
    for (int row = 0; row < kWgmmaRows; ++row) {
      const auto rough = static_cast<float>(sums[row]);
      const S32 exponent = std::max(ExponentOfFloat(rough), -14);
      const double significand = std::abs(sums[row]) * PowerOfTwo<double>(10 - exponent);
      // The leading one adds the last 1 to the exponent, and a carry out of the fraction one more.
      const S32 rounded = ((exponent + 14) << 10) + static_cast<S32>(significand + kRounder - kRounder);
      const bool is_finite = IsFinite(specials[row]);
      const U32 sign = std::bit_cast<U32>(is_finite ? rough : specials[row]) >> 31 << 15;
      const U32 result = sign | (is_finite ? std::min(rounded, kInfinity) : kInfinity);
      results[row] = std::isnan(specials[row]) ? 0x7FFF : result;
    }
  }

  FloatFactors<kWgmmaRows> a_;
  FloatFactors<kMostWgmmaColumns> b_;
  FloatFields accumulator_fields_;
  S32 kept_bits_;
};

}  // namespace warpcheck::internal::model

// wgmma's floating-point arithmetic. PTX leaves it open, so this follows the rule that Microsoft's
// MMA-Sim gives for Hopper's tensor cores.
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
#include <cmath>
#include <limits>
#include <type_traits>

#include "model/isa/arithmetic/float_fields.h"
#include "model/isa/warpgroup/accumulator_format.h"
#include "model/isa/warpgroup/packed_matrix.h"

namespace warpcheck::internal::model {

struct FloatArithmetic {
  FloatFormat a;
  FloatFormat b;
  FloatFormat accumulator;
  bool negates = false;  // Whether exactly one of A and B is scaled by -1.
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
        accumulates_halves_(FloatFields(arithmetic.accumulator).bits() == 16),
        kept_bits_(FloatFields(arithmetic.a).bits() == 8 ? kKeptBitsOfFp8 : kKeptBits) {}

  void AddColumn(int column, AccumulatorColumn& accumulator) const {
    if (accumulates_halves_) {
      AddColumnTo<HalfAccumulator>(column, accumulator);
    } else {
      AddColumnTo<FloatAccumulator>(column, accumulator);
    }
  }

 private:
  template <class T>
  struct alignas(64) Column : std::array<T, kWgmmaRows> {};

  // How many bits below the largest exponent the terms keep. With these, no sum of products
  // overflows 32 bits: each is less than 4 times that power of two.
  static constexpr S32 kKeptBits = 25;
  static constexpr S32 kKeptBitsOfFp8 = 13;
  static constexpr S32 kLeastExponent = -133;  // Terms are never aligned to a smaller one.
  static constexpr int kTermsAtOnce = 8;       // Every k is a multiple of it.

  template <class Format>
  void AddColumnTo(int column, AccumulatorColumn& accumulator) const {
    const S32 kept_bits = kept_bits_;
    Column<S16> largest;
    for (int row = 0; row < kWgmmaRows; ++row) {
      largest[row] = std::max(Format::ExponentOf(accumulator[row]), kLeastExponent);
    }
    IncludeExponentsOfProducts(column, largest);

    Column<S32> products;
    if (a_.is_ordinary && b_.is_ordinary) {
      SumProducts<float>(column, largest, products);
    } else {
      SumProducts<double>(column, largest, products);
      IncludeInfinitiesAndNans<Format>(column, accumulator);
    }

    for (int row = 0; row < kWgmmaRows; ++row) {
      const U32 before = accumulator[row];
      const S32 unit = largest[row] - kept_bits;
      const U32 after =
          Format::Encode(products[row], Format::InUnits(before, unit), unit, kept_bits);
      accumulator[row] = Format::IsFinite(before) ? after : Format::Canonical(before);
    }
  }

  void IncludeExponentsOfProducts(int column, Column<S16>& largest) const {
    for (int first = 0; first < a_.depth; first += kTermsAtOnce) {
      for (int row = 0; row < kWgmmaRows; ++row) {
        S16 most = largest[row];
#pragma GCC unroll 8
        for (int i = 0; i < kTermsAtOnce; ++i) {
          const int k = first + i;
          most = std::max(most, static_cast<S16>(a_.exponents[k][row] + b_.exponents[k][column]));
        }
        largest[row] = most;
      }
    }
  }

  // Adds up the finite products, in units of the last bit that is kept. `Real` must hold each of
  // them exactly.
  template <class Real>
  void SumProducts(int column, const Column<S16>& largest, Column<S32>& sums) const {
    Column<Real> scales;
    for (int row = 0; row < kWgmmaRows; ++row) {
      // A scale is too large for a Real only if all products are zero.
      scales[row] = PowerOfTwo<Real>(
          std::min(kept_bits_ - largest[row], std::numeric_limits<Real>::max_exponent - 1));
      sums[row] = 0;
    }
    for (int first = 0; first < a_.depth; first += kTermsAtOnce) {
      for (int row = 0; row < kWgmmaRows; ++row) {
        S32 sum = sums[row];
#pragma GCC unroll 8
        for (int i = 0; i < kTermsAtOnce; ++i) {
          const int k = first + i;
          Real term = Real{a_.values[k][row]} * b_.values[k][column] * scales[row];
          if constexpr (std::is_same_v<Real, double>) term = std::isfinite(term) ? term : 0;
          sum += static_cast<S32>(term);
        }
        sums[row] = sum;
      }
    }
  }

  // Puts the products that are not finite into the accumulator, since they alone decide the result.
  template <class Format>
  void IncludeInfinitiesAndNans(int column, AccumulatorColumn& accumulator) const {
    Column<double> sums{};
    for (int k = 0; k < a_.depth; ++k) {
      for (int row = 0; row < kWgmmaRows; ++row) {
        sums[row] += double{a_.values[k][row]} * b_.values[k][column];
      }
    }
    for (int row = 0; row < kWgmmaRows; ++row) {
      if (!std::isfinite(sums[row]))
        accumulator[row] = Format::AddSpecial(accumulator[row], sums[row]);
    }
  }

  FloatFactors<kWgmmaRows> a_;
  FloatFactors<kMostWgmmaColumns> b_;
  bool accumulates_halves_;
  S32 kept_bits_;
};

}  // namespace warpcheck::internal::model

// wgmma's arithmetic on bytes and on single bits, which is exact until the sum overflows.

#pragma once

#include <algorithm>
#include <bit>

#include "model/isa/warpgroup/packed_matrix.h"

namespace warpcheck::internal::model {

enum class IntegerElement : U8 { kSignedByte, kUnsignedByte, kBit };

struct IntegerArithmetic {
  IntegerElement a = IntegerElement::kSignedByte;
  IntegerElement b = IntegerElement::kSignedByte;
  bool saturates = false;  // Otherwise a sum that overflows wraps around.
};

// The product of two matrices, of which it works out one column at a time. They must outlive it.
class IntegerProduct {
 public:
  IntegerProduct(const IntegerArithmetic& arithmetic, const PackedMatrix& a, const PackedMatrix& b)
      : arithmetic_(arithmetic), a_(a), b_(b) {
    for (int k = 0; k < kBytesAlongK; ++k) {
      for (int row = 0; row < kWgmmaRows; ++row)
        bytes_of_a_[k][row] = ByteOf(a, arithmetic.a, row, k);
    }
  }

  void AddColumn(int column, AccumulatorColumn& accumulator) const {
    std::array<S32, kWgmmaRows> sums{};
    if (arithmetic_.a == IntegerElement::kBit) {
      for (int word = 0; word < kWordsAlongK; ++word) {
        for (int row = 0; row < kWgmmaRows; ++row) {
          sums[row] += std::popcount(a_.words[word][row] & b_.words[word][column]);
        }
      }
    } else {
      for (int k = 0; k < kBytesAlongK; ++k) {
        const S32 factor = ByteOf(b_, arithmetic_.b, column, k);
        for (int row = 0; row < kWgmmaRows; ++row) sums[row] += bytes_of_a_[k][row] * factor;
      }
    }
    if (arithmetic_.saturates) {
      for (int row = 0; row < kWgmmaRows; ++row) {
        const auto before = static_cast<S32>(accumulator[row]);
        sums[row] =
            std::clamp(sums[row], INT32_MIN - std::min(before, 0), INT32_MAX - std::max(before, 0));
      }
    }
    for (int row = 0; row < kWgmmaRows; ++row) accumulator[row] += sums[row];
  }

 private:
  static constexpr int kBytesAlongK = 4 * kWordsAlongK;

  static S32 ByteOf(const PackedMatrix& matrix, IntegerElement type, int line, int k) {
    const auto byte = static_cast<S32>(matrix.words[k / 4][line] >> (k % 4 * 8) & 0xFF);
    const S32 sign = type == IntegerElement::kSignedByte ? 0x80 : 0;
    return (byte ^ sign) - sign;
  }

  IntegerArithmetic arithmetic_;
  const PackedMatrix& a_;
  const PackedMatrix& b_;
  std::array<std::array<S32, kWgmmaRows>, kBytesAlongK> bytes_of_a_;
};

}  // namespace warpcheck::internal::model

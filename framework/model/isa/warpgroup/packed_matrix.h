// The operands of a wgmma, once they have been gathered from shared memory or from registers.

#pragma once

#include <array>

#include "core/integers.h"

namespace warpcheck::internal::model {

inline constexpr int kWgmmaRows = 64;  // The m of every shape.
inline constexpr int kMostWgmmaColumns = 256;
// Whatever the type, k is as many elements as fill 32 bytes.
inline constexpr int kWordsAlongK = 8;

// A or B, with its elements still encoded. A line is a row of A or a column of B, and so runs along
// k. The same word of all lines is contiguous, which lets loops over the lines vectorise.
struct PackedMatrix {
  int lines = 0;
  std::array<std::array<U32, kMostWgmmaColumns>, kWordsAlongK> words;
};

// One column of the accumulator, encoded. An f16 is in the low half of its word.
using AccumulatorColumn = std::array<U32, kWgmmaRows>;

}  // namespace warpcheck::internal::model

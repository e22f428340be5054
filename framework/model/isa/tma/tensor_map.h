// A tensor map describes a tensor in global memory, and the box of it that one copy moves. To a
// program it is 128 opaque bytes. The model gives those the layout that an sm_90 GPU does, because
// programs edit them: on the device with tensormap.replace, and on the host by hand.

#pragma once

#include <array>
#include <cstddef>

#include "core/integers.h"
#include "memory/rules/price.h"

namespace warpcheck::internal::model {

inline constexpr int kMostTensorRank = 5;
inline constexpr U32 kTensorMapBytes = 128;
inline constexpr U32 kTensorMapAlignment = 64;

// In the order of tensormap.replace's numbers, which differs from that of CUtensorMapDataType.
enum class TensorElement : U8 {
  kU8,
  kU16,
  kU32,
  kS32,
  kU64,
  kS64,
  kF16,
  kF32,
  kF32Ftz,  // Reductions flush subnormal values to zero.
  kF64,
  kBf16,
};

U32 BytesOf(TensorElement element);
bool IsFloat(TensorElement element);

// A run of bits within one of a map's 32-bit words.
struct MapField {
  int word = 0;
  int first_bit = 0;
  int bits = 32;
};

// Where a map keeps each of its properties. A field that is a size holds that size less one.
namespace map_fields {

inline constexpr MapField kIsIm2col{.word = 2, .first_bit = 0, .bits = 1};
inline constexpr MapField kRank{.word = 2, .first_bit = 4, .bits = 3};
inline constexpr MapField kElement{.word = 2, .first_bit = 7, .bits = 4};
inline constexpr MapField kInterleave{.word = 2, .first_bit = 11, .bits = 2};
inline constexpr MapField kSwizzle{.word = 2, .first_bit = 13, .bits = 2};
inline constexpr MapField kFillsWithNan{.word = 2, .first_bit = 15, .bits = 1};
inline constexpr MapField kRoundsToTf32{.word = 2, .first_bit = 16, .bits = 1};
inline constexpr MapField kL2Promotion{.word = 2, .first_bit = 17, .bits = 2};
inline constexpr MapField kPixels{.word = 15, .first_bit = 0, .bits = 10};

// The stride of dimension `index + 1` is a 36-bit number of chunks, kept in two parts.
constexpr MapField StrideLow(int index) { return {.word = 3 + index}; }
constexpr MapField StrideHigh(int index) { return {.word = 7, .first_bit = 4 * index, .bits = 4}; }
constexpr MapField Size(int axis) { return {.word = 8 + axis}; }
constexpr MapField Step(int axis) { return {.word = 13, .first_bit = 3 * axis, .bits = 3}; }
constexpr MapField Box(int axis) {
  if (axis == 0) return {.word = 13, .first_bit = 24, .bits = 8};
  return {.word = 14, .first_bit = 8 * (axis - 1), .bits = 8};
}

}  // namespace map_fields

// The spatial axes of an im2col map share 16 bits for a corner, and likewise for a copy's offsets.
constexpr int Im2colBits(int rank) { return 16 / (rank - 2); }

// What a map says. Axis 0 is the innermost, whose elements are consecutive in memory.
struct TensorMap {
  template <class T>
  using ByAxis = std::array<T, kMostTensorRank>;

  static TensorMap Read(const void* bytes);
  void Write(void* bytes) const;

  U64 address = 0;
  int rank = 1;
  TensorElement element = TensorElement::kU8;
  bool rounds_to_tf32 = false;  // When it loads.
  bool fills_with_nan = false;  // Rather than with zeros, where a box leaves the tensor.
  U32 interleave = 0;           // 0 for none, 1 for 16 bytes, 2 for 32.
  U32 swizzle = 0;              // 0 for none, 1 for 32 bytes, 2 for 64, 3 for 128.
  U32 l2_promotion = 0;

  ByAxis<U64> sizes{1, 1, 1, 1, 1};  // In elements.
  ByAxis<U64> strides{};             // In bytes. That of axis 0 is not used.
  ByAxis<U32> box{1, 1, 1, 1, 1};    // In elements. With im2col, only axis 0 has one: the channels.
  ByAxis<U32> steps{1, 1, 1, 1, 1};  // A copy takes every nth element of its box.

  // An im2col map sees the tensor as images, with the channels on axis 0 and the batch on the last.
  // A copy takes so many pixels from a window, whose corners are these offsets from the image's.
  bool is_im2col = false;
  U32 pixels = 1;
  ByAxis<S32> lower_corner{};
  ByAxis<S32> upper_corner{};
};

}  // namespace warpcheck::internal::model

#include "model/isa/tma/tensor_map.h"

#include <cstring>

namespace warpcheck::internal::model {
namespace {

// A map's bytes. The first two words are the tensor's address.
struct MapWords {
  U32 Get(const MapField& field) const {
    return words[field.word] >> field.first_bit & Ones(field);
  }
  S32 GetSigned(const MapField& field) const {
    const int unused = 32 - field.bits;
    return static_cast<S32>(Get(field) << unused) >> unused;
  }
  // The field must still be zero.
  void Put(const MapField& field, U64 value) {
    words[field.word] |= (static_cast<U32>(value) & Ones(field)) << field.first_bit;
  }
  static U32 Ones(const MapField& field) { return ~0U >> (32 - field.bits); }

  std::array<U32, kTensorMapBytes / sizeof(U32)> words{};
};

MapField LowerCorner(int rank, int axis) {
  const int bits = Im2colBits(rank);
  return {.word = 14, .first_bit = bits * (axis - 1), .bits = bits};
}

MapField UpperCorner(int rank, int axis) {
  MapField field = LowerCorner(rank, axis);
  field.first_bit += 16;
  return field;
}

}  // namespace

U32 BytesOf(TensorElement element) {
  using enum TensorElement;
  if (element == kU8) return 1;
  if (element == kU16 || element == kF16 || element == kBf16) return 2;
  return element == kU64 || element == kS64 || element == kF64 ? 8 : 4;
}

bool IsFloat(TensorElement element) { return element >= TensorElement::kF16; }

TensorMap TensorMap::Read(const void* bytes) {
  namespace fields = map_fields;
  MapWords in;
  std::memcpy(in.words.data(), bytes, kTensorMapBytes);
  TensorMap map{.address = U64{in.words[1]} << 32 | in.words[0],
                .rank = static_cast<int>(in.Get(fields::kRank)) + 1,
                .element = static_cast<TensorElement>(in.Get(fields::kElement)),
                .rounds_to_tf32 = in.Get(fields::kRoundsToTf32) != 0,
                .fills_with_nan = in.Get(fields::kFillsWithNan) != 0,
                .interleave = in.Get(fields::kInterleave),
                .swizzle = in.Get(fields::kSwizzle),
                .l2_promotion = in.Get(fields::kL2Promotion),
                .is_im2col = in.Get(fields::kIsIm2col) != 0};
  for (int axis = 0; axis < map.rank && axis < kMostTensorRank; ++axis) {
    map.sizes[axis] = U64{in.Get(fields::Size(axis))} + 1;
    map.steps[axis] = in.Get(fields::Step(axis)) + 1;
    if (axis == 0 || !map.is_im2col) map.box[axis] = in.Get(fields::Box(axis)) + 1;
    if (axis == 0) continue;
    const U64 high = in.Get(fields::StrideHigh(axis - 1));
    map.strides[axis] = (high << 32 | in.Get(fields::StrideLow(axis - 1))) * kChunkBytes;
    if (!map.is_im2col || axis == map.rank - 1) continue;
    map.lower_corner[axis] = in.GetSigned(LowerCorner(map.rank, axis));
    map.upper_corner[axis] = in.GetSigned(UpperCorner(map.rank, axis));
  }
  if (map.is_im2col) map.pixels = in.Get(fields::kPixels) + 1;
  return map;
}

void TensorMap::Write(void* bytes) const {
  namespace fields = map_fields;
  MapWords out{{static_cast<U32>(address), static_cast<U32>(address >> 32)}};
  out.Put(fields::kIsIm2col, is_im2col ? 1 : 0);
  out.Put(fields::kRank, rank - 1);
  out.Put(fields::kElement, static_cast<U32>(element));
  out.Put(fields::kRoundsToTf32, rounds_to_tf32 ? 1 : 0);
  out.Put(fields::kFillsWithNan, fills_with_nan ? 1 : 0);
  out.Put(fields::kInterleave, interleave);
  out.Put(fields::kSwizzle, swizzle);
  out.Put(fields::kL2Promotion, l2_promotion);
  for (int axis = 0; axis < rank; ++axis) {
    out.Put(fields::Size(axis), sizes[axis] - 1);
    out.Put(fields::Step(axis), steps[axis] - 1);
    out.Put(fields::Box(axis), box[axis] - 1);
    if (axis == 0) continue;
    out.Put(fields::StrideLow(axis - 1), strides[axis] / kChunkBytes);
    out.Put(fields::StrideHigh(axis - 1), strides[axis] / kChunkBytes >> 32);
    if (!is_im2col || axis == rank - 1) continue;
    out.Put(LowerCorner(rank, axis), lower_corner[axis]);
    out.Put(UpperCorner(rank, axis), upper_corner[axis]);
  }
  if (is_im2col) out.Put(fields::kPixels, pixels - 1);
  std::memcpy(bytes, out.words.data(), kTensorMapBytes);
}

}  // namespace warpcheck::internal::model

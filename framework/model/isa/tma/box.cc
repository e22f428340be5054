#include "model/isa/tma/box.h"

#include <algorithm>

#include <fmt/core.h>

namespace warpcheck::internal::model {
namespace {

using Coordinates = TensorMap::ByAxis<S64>;

U32 RowBytes(const TensorMap& map) { return map.box[0] * BytesOf(map.element); }
U32 SwizzleBytes(const TensorMap& map) { return kChunkBytes << map.swizzle; }

// The last pixel of an im2col map's window on a spatial axis.
S64 WindowEnd(const TensorMap& map, int axis) {
  return static_cast<S64>(map.sizes[axis]) - 1 + map.upper_corner[axis];
}

// Appends the row that starts at those coordinates.
void AddRow(const TensorMap& map, const Coordinates& at, Box& box) {
  const U32 offset = box.rows++ * box.row_bytes;
  U64 origin = map.address;
  for (int axis = 1; axis < map.rank; ++axis) {
    if (static_cast<U64>(at[axis]) >= map.sizes[axis]) return;
    origin += at[axis] * map.strides[axis];
  }
  const S64 element = BytesOf(map.element);
  const S64 first = std::max<S64>(at[0], 0);
  const S64 end = std::min<S64>(at[0] + map.box[0], static_cast<S64>(map.sizes[0]));
  if (first >= end) return;
  box.pieces.push_back({.address = origin + first * element,
                        .offset = static_cast<U32>(offset + (first - at[0]) * element),
                        .bytes = static_cast<U32>((end - first) * element)});
}

// Counts through the box like an odometer, with axis 1 turning fastest.
void AddTiledRows(const TensorMap& map, const Coordinates& start, Box& box) {
  Coordinates at = start;
  for (int axis = 0; axis < map.rank;) {
    AddRow(map, at, box);
    for (axis = 1; axis < map.rank; ++axis) {
      at[axis] += map.steps[axis];
      if (at[axis] < start[axis] + map.box[axis]) break;
      at[axis] = start[axis];
    }
  }
}

// Each row is one pixel. The walk begins anywhere in the window, wraps at its edges, and goes on
// into the next image.
void AddIm2colRows(const TensorMap& map, Coordinates pixel, const BoxPosition& position, Box& box) {
  const int batch_axis = map.rank - 1;
  for (U32 count = 0; count < map.pixels; ++count) {
    Coordinates shifted = pixel;
    for (int axis = 1; axis < batch_axis; ++axis) shifted[axis] += position.offsets[axis];
    AddRow(map, shifted, box);
    for (int axis = 1; axis <= batch_axis; ++axis) {
      pixel[axis] += map.steps[axis];
      if (axis == batch_axis || pixel[axis] <= WindowEnd(map, axis)) break;
      pixel[axis] = map.lower_corner[axis];
    }
  }
}

}  // namespace

std::string WhyIllegal(const TensorMap& map, const BoxPosition& position, bool is_store) {
  if (map.element > TensorElement::kBf16 || RowBytes(map) % kChunkBytes != 0 ||
      map.address % kChunkBytes != 0 || (map.swizzle != 0 && RowBytes(map) > SwizzleBytes(map))) {
    return "The tensor map is not valid.";
  }
  if (const S64 byte = S64{position.start[0]} * BytesOf(map.element); byte % kChunkBytes != 0) {
    return fmt::format(
        "The box starts at element {} of its rows, which is byte {}. That must be a multiple of "
        "{}.",
        position.start[0], byte, kChunkBytes);
  }
  for (int axis = 0; is_store && axis < map.rank; ++axis) {
    if (position.start[axis] >= 0) continue;
    return fmt::format("Coordinate {} is {}, but only a load may start before the tensor.", axis,
                       position.start[axis]);
  }
  return {};
}

Box BoxAt(const TensorMap& map, const BoxPosition& position) {
  Box box{.row_bytes = RowBytes(map)};
  box.pitch = map.swizzle != 0 ? SwizzleBytes(map) : box.row_bytes;
  Coordinates start;
  std::ranges::copy(position.start, start.begin());
  if (map.is_im2col) {
    AddIm2colRows(map, start, position, box);
  } else {
    AddTiledRows(map, start, box);
  }
  return box;
}

}  // namespace warpcheck::internal::model

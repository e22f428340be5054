#include "model/isa/tma/box.h"

#include <algorithm>

#include <fmt/core.h>

namespace warpcheck::internal::model {
namespace {

using Coordinates = TensorMap::ByAxis<S64>;

U32 SwizzleBytes(const TensorMap& map) { return kChunkBytes << map.swizzle; }

// What a coordinate on axis 0 counts: an element, or in an interleaved tensor a slice of channels.
U32 UnitBytes(const TensorMap& map) {
  return map.interleave != 0 ? kChunkBytes * map.interleave : BytesOf(map.element);
}

// Only an interleaved tensor can have a step along its rows.
U32 StepAlongRow(const TensorMap& map) { return map.interleave != 0 ? map.steps[0] : 1; }

U32 RowBytes(const TensorMap& map) {
  return (map.box[0] + StepAlongRow(map) - 1) / StepAlongRow(map) * UnitBytes(map);
}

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
  const S64 unit = UnitBytes(map);
  const S64 step = StepAlongRow(map);
  const S64 run = step == 1 ? map.box[0] : 1;
  for (S64 along = 0; along < map.box[0]; along += run * step) {
    const S64 start = at[0] + along;
    const S64 first = std::max<S64>(start, 0);
    const S64 end = std::min<S64>(start + run, static_cast<S64>(map.sizes[0]));
    if (first >= end) continue;
    box.pieces.push_back(
        {.address = origin + first * unit,
         .offset = static_cast<U32>(offset + (along / step + first - start) * unit),
         .bytes = static_cast<U32>((end - first) * unit)});
  }
}

// Counts through the box like an odometer, with axis 1 turning fastest. A box of an interleaved
// tensor has one group of channels, whatever its size on that axis, the last but one.
void AddTiledRows(const TensorMap& map, const Coordinates& start, Box& box) {
  Coordinates at = start;
  for (int axis = 0; axis < map.rank;) {
    AddRow(map, at, box);
    for (axis = 1; axis < map.rank; ++axis) {
      if (map.interleave != 0 && axis == map.rank - 2) continue;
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
      map.address % kChunkBytes != 0 ||
      (map.swizzle != 0 && map.interleave == 0 && RowBytes(map) > SwizzleBytes(map))) {
    return "The tensor map is not valid.";
  }
  if (const S64 byte = S64{position.start[0]} * UnitBytes(map); byte % kChunkBytes != 0) {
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
  box.run_bytes = StepAlongRow(map) == 1 ? box.row_bytes : UnitBytes(map);
  box.pitch = map.swizzle != 0 && map.interleave == 0 ? SwizzleBytes(map) : box.row_bytes;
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

// Copies and fills. Preparing one checks it, and returns the action that carries it out. That may
// run at once or be kept in a graph.

#pragma once

#include "model/device/device.h"

namespace warpcheck::internal::model {

// A block of memory of up to three dimensions. `extent.width` is in bytes, and each pitch is the
// distance in bytes from one row, or slice, to the next.
struct Box {
  void* start = nullptr;
  cudaExtent extent{};
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;
  std::optional<std::weak_ptr<void>> array;  // Set in a CUDA array. It expires when that is freed.
};

Box PitchedBox(const void* start, std::size_t pitch, std::size_t width, std::size_t height);
inline Box LinearBox(const void* start, std::size_t bytes) {
  return PitchedBox(start, bytes, bytes, 1);
}
Box BoxIn(const cudaPitchedPtr& volume, const cudaPos& corner, const cudaExtent& extent);
// Here too, x and the width are in bytes. Refuses a box that is not whole texels of the array.
Box BoxIn(const Array& array, const cudaPos& corner, const cudaExtent& extent);

// Refuses an unknown handle.
const Array& ArrayOf(Device& device, cudaArray_const_t handle);

// The two boxes must have the same extent.
NodeAction PrepareCopy(Device& device, const Box& to, const Box& from, cudaMemcpyKind kind);
NodeAction PrepareLinearCopy(Device& device, void* to, const void* from, std::size_t bytes,
                             cudaMemcpyKind kind);
NodeAction PrepareVolumeCopy(Device& device, const cudaMemcpy3DParms* copy);

// Fills the box by repeating the value's lowest 1, 2 or 4 bytes.
NodeAction PrepareFill(Device& device, const Box& box, std::uint32_t value,
                       std::size_t value_bytes = 1);

}  // namespace warpcheck::internal::model

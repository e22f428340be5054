#include "model/api/array_copies.h"

#include "model/device/transfers.h"

namespace warpcheck::internal::model {
namespace {

Box RectangleIn(Device& device, cudaArray_const_t array, std::size_t x, std::size_t y,
                std::size_t width, std::size_t height) {
  if (width == 0 || height == 0) return {};
  return BoxIn(ArrayOf(device, array), {x, y, 0}, {width, height, 1});
}

// An array's rows follow each other with no padding, so a run is one long row.
Box RunIn(Device& device, cudaArray_const_t handle, std::size_t x, std::size_t y,
          std::size_t bytes) {
  if (bytes == 0) return {};
  const Array& array = ArrayOf(device, handle);
  Box run = BoxIn(array, {x, y, 0}, {array.format.bytes(), 1, 1});
  Require(bytes <= array.box.slice_pitch() - y * array.box.row_pitch - x);
  run.extent.width = bytes;
  return run;
}

}  // namespace

NodeAction Copy2DToArray(Device& device, cudaArray_t to, std::size_t x, std::size_t y,
                         const void* from, std::size_t pitch, std::size_t width, std::size_t height,
                         cudaMemcpyKind kind) {
  return PrepareCopy(device, RectangleIn(device, to, x, y, width, height),
                     PitchedBox(from, pitch, width, height), kind);
}

NodeAction Copy2DFromArray(Device& device, void* to, std::size_t pitch, cudaArray_const_t from,
                           std::size_t x, std::size_t y, std::size_t width, std::size_t height,
                           cudaMemcpyKind kind) {
  return PrepareCopy(device, PitchedBox(to, pitch, width, height),
                     RectangleIn(device, from, x, y, width, height), kind);
}

NodeAction Copy2DBetweenArrays(Device& device, cudaArray_t to, std::size_t to_x, std::size_t to_y,
                               cudaArray_const_t from, std::size_t from_x, std::size_t from_y,
                               std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return PrepareCopy(device, RectangleIn(device, to, to_x, to_y, width, height),
                     RectangleIn(device, from, from_x, from_y, width, height), kind);
}

NodeAction CopyToArray(Device& device, cudaArray_t to, std::size_t x, std::size_t y,
                       const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return PrepareCopy(device, RunIn(device, to, x, y, bytes), LinearBox(from, bytes), kind);
}

NodeAction CopyFromArray(Device& device, void* to, cudaArray_const_t from, std::size_t x,
                         std::size_t y, std::size_t bytes, cudaMemcpyKind kind) {
  return PrepareCopy(device, LinearBox(to, bytes), RunIn(device, from, x, y, bytes), kind);
}

NodeAction CopyBetweenArrays(Device& device, cudaArray_t to, std::size_t to_x, std::size_t to_y,
                             cudaArray_const_t from, std::size_t from_x, std::size_t from_y,
                             std::size_t bytes, cudaMemcpyKind kind) {
  return PrepareCopy(device, RunIn(device, to, to_x, to_y, bytes),
                     RunIn(device, from, from_x, from_y, bytes), kind);
}

}  // namespace warpcheck::internal::model

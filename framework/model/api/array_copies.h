// Copies to, from and between the first slices of CUDA arrays. Each function has the arguments of
// the runtime's, and prepares its action as those of device/transfers.h do. Every x is in bytes.

#pragma once

#include "model/api/serve.h"

namespace warpcheck::internal::model {

// These copy a rectangle.

NodeAction Copy2DToArray(Device& device, cudaArray_t to, std::size_t x, std::size_t y,
                         const void* from, std::size_t pitch, std::size_t width, std::size_t height,
                         cudaMemcpyKind kind);
NodeAction Copy2DFromArray(Device& device, void* to, std::size_t pitch, cudaArray_const_t from,
                           std::size_t x, std::size_t y, std::size_t width, std::size_t height,
                           cudaMemcpyKind kind);
NodeAction Copy2DBetweenArrays(Device& device, cudaArray_t to, std::size_t to_x, std::size_t to_y,
                               cudaArray_const_t from, std::size_t from_x, std::size_t from_y,
                               std::size_t width, std::size_t height, cudaMemcpyKind kind);

// These copy a run of bytes, which may go on from the end of one row to the start of the next.

NodeAction CopyToArray(Device& device, cudaArray_t to, std::size_t x, std::size_t y,
                       const void* from, std::size_t bytes, cudaMemcpyKind kind);
NodeAction CopyFromArray(Device& device, void* to, cudaArray_const_t from, std::size_t x,
                         std::size_t y, std::size_t bytes, cudaMemcpyKind kind);
NodeAction CopyBetweenArrays(Device& device, cudaArray_t to, std::size_t to_x, std::size_t to_y,
                             cudaArray_const_t from, std::size_t from_x, std::size_t from_y,
                             std::size_t bytes, cudaMemcpyKind kind);

}  // namespace warpcheck::internal::model

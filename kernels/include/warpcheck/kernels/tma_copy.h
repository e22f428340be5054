// A kernel that copies a matrix through shared memory with TMA, the Tensor Memory Accelerator.

#pragma once

#include <cuda_runtime_api.h>

namespace warpcheck::kernels {

// The floats in one box, whatever its shape.
inline constexpr int kTmaBoxFloats = 1024;

// Whether the code that the current device would run was compiled for sm_90 or later.
bool CanUseTma();

// Copies a matrix of `rows` x `columns`, where `columns` is a multiple of 4. Each block loads one
// box and stores it again. A box has `box_columns` columns, which is a power of two from 4 to 256,
// and may reach past the matrix. Throws std::runtime_error unless CanUseTma().
void CopyByTma(float* out, const float* in, int rows, int columns, int box_columns,
               cudaStream_t stream = nullptr);

}  // namespace warpcheck::kernels

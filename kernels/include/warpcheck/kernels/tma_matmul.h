// A matrix product in Hopper's way: TMA brings the tiles, and wgmma multiplies them where they lie.

#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime_api.h>

namespace warpcheck::kernels {

inline constexpr int kTmaMatmulTile = 64;  // Every side of a block's tiles.

// wgmma reads a tile as 8 × 8 blocks, whose eight rows of 16 bytes must lie in different banks.
enum class OperandLayout {
  kSwizzled,    // Rows of 128 bytes, with their 16-byte pieces shuffled. One box brings a tile.
  kUnswizzled,  // Rows of 16 bytes, so that each block is contiguous. A tile takes eight boxes.
};

// Whether the code that the current device would run was compiled for sm_90a.
bool CanMultiplyWithWgmma();

// c = a × bᵀ, for row-major n × n matrices. n is a multiple of the tile. Throws std::runtime_error
// unless CanMultiplyWithWgmma().
void MatmulTma(float* c, const __half* a, const __half* b, int n, OperandLayout layout,
               cudaStream_t stream = nullptr);

}  // namespace warpcheck::kernels

// Kernels that copy from global to shared memory with cp.async.

#pragma once

#include <cuda_runtime_api.h>

namespace warpcheck::kernels {

inline constexpr int kAsyncCopyTile = 128;

// Whether the code that the current device would run was compiled for sm_80 or later.
bool CanCopyAsync();

// Reverses each run of kAsyncCopyTile elements, which cp.async brings into shared memory. n is a
// multiple of the tile. Throws std::runtime_error unless CanCopyAsync().
void ReverseTilesAsync(float4* out, const float4* in, int n, cudaStream_t stream = nullptr);

inline constexpr int kAsyncRowWords = 32;  // So a row is one 128-byte line.

// How SumRowsAsync keeps its tile in shared memory.
enum class TileLayout {
  kDense,     // As in global memory. Every row starts in the same bank.
  kPadded,    // With 16 unused bytes after each row.
  kSwizzled,  // The 16-byte chunks of each row trade places, by an XOR with the row's number.
};

// Sets sums[r] to `passes` times the sum of row r. In each pass a block brings its kAsyncCopyTile
// rows into shared memory with cp.async.cg, whose lanes go along the rows. Each thread then reads
// a row of its own, so a warp goes down a column, as in a GEMM. `rows` is a multiple of the tile.
// Throws std::runtime_error unless CanCopyAsync().
void SumRowsAsync(int* sums, const int* in, int rows, int passes, TileLayout layout,
                  cudaStream_t stream = nullptr);

}  // namespace warpcheck::kernels

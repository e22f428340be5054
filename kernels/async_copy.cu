#include <warpcheck/kernels/async_copy.h>

#include <cuda_pipeline_primitives.h>

#include "launch.cuh"
#include "word_sum.cuh"

namespace warpcheck::kernels {
namespace {

__global__ void reverse_tiles_async(float4* out, const float4* in) {
  // Two lanes share a sector only if they also fill the two halves of a 32-byte block here.
  __shared__ __align__(32) float4 tile[kAsyncCopyTile];
  const int i = ThreadInGrid();
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[i], sizeof(float4));  // warpcheck: cp-async
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  out[i] = tile[kAsyncCopyTile - 1 - threadIdx.x];
}

// A chunk is the 16 bytes that one lane copies.
constexpr int kChunksPerTileRow = kAsyncRowWords * sizeof(int) / sizeof(int4);

template <TileLayout kLayout>
__global__ void sum_rows_async(int* sums, const int4* in, int passes) {
  constexpr int kPadding = kLayout == TileLayout::kPadded ? 1 : 0;
  __shared__ __align__(128) int4 tile[kAsyncCopyTile][kChunksPerTileRow + kPadding];
  const auto chunk_at = [&](int row, int column) {
    return &tile[row][kLayout == TileLayout::kSwizzled ? column ^ row % kChunksPerTileRow : column];
  };
  const int4* const rows = in + blockIdx.x * kAsyncCopyTile * kChunksPerTileRow;
  int sum = 0;
  for (int pass = 0; pass < passes; ++pass) {
#pragma unroll
    for (int step = 0; step < kChunksPerTileRow; ++step) {
      const int i = step * kAsyncCopyTile + threadIdx.x;
      int4* const to = chunk_at(i / kChunksPerTileRow, i % kChunksPerTileRow);
      __pipeline_memcpy_async(to, &rows[i], sizeof(int4));  // warpcheck: fill-tile
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
#pragma unroll
    for (int column = 0; column < kChunksPerTileRow; ++column) {
      sum += WordSum(*chunk_at(threadIdx.x, column));  // warpcheck: read-tile
    }
    __syncthreads();
  }
  sums[ThreadInGrid()] = sum;
}

// Before sm_80 the toolkit substitutes a plain load and store, which is not what the caller asked.
void RequireAsyncCopies() {
  if (CanCopyAsync()) return;
  throw std::runtime_error(
      "cp.async needs sm_80. Run on such a device, with its architecture in "
      "CMAKE_CUDA_ARCHITECTURES.");
}

}  // namespace

bool CanCopyAsync() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, reverse_tiles_async);
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("Could not load the cp.async kernel: ") +
                             cudaGetErrorString(status));
  }
  return attributes.ptxVersion >= 80;
}

void ReverseTilesAsync(float4* out, const float4* in, int n, cudaStream_t stream) {
  RequireMultiple("ReverseTilesAsync's n", n, kAsyncCopyTile);
  RequireAsyncCopies();
  reverse_tiles_async<<<n / kAsyncCopyTile, kAsyncCopyTile, 0, stream>>>(out, in);
}

void SumRowsAsync(int* sums, const int* in, int rows, int passes, TileLayout layout,
                  cudaStream_t stream) {
  RequireMultiple("SumRowsAsync's rows", rows, kAsyncCopyTile);
  RequireAsyncCopies();
  const auto kernel = layout == TileLayout::kDense    ? sum_rows_async<TileLayout::kDense>
                      : layout == TileLayout::kPadded ? sum_rows_async<TileLayout::kPadded>
                                                      : sum_rows_async<TileLayout::kSwizzled>;
  kernel<<<rows / kAsyncCopyTile, kAsyncCopyTile, 0, stream>>>(
      sums, reinterpret_cast<const int4*>(in), passes);
}

}  // namespace warpcheck::kernels

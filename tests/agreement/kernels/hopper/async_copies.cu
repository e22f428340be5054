// Pipelines that fill shared memory with cp.async.

#include <cmath>
#include <cstdint>

#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>
#include <cuda/pipeline>

#include "agreement/case.h"
#include "agreement/kernels/hopper/tensor_cores.cuh"
#include "agreement/kernels/hopper/tma.cuh"

namespace warpcheck::agreement {
namespace {

// Copies 16 bytes past the L1 cache, or writes zeros if the source is outside its matrix.
__device__ void copy_chunk(void* to, const void* from, bool inside) {
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
               "l"(from), "r"(inside ? 16 : 0)
               : "memory");
}

__device__ void fetch_tokens(__half* tile, const __half* head, int first, int tokens) {
#pragma unroll
  for (int pass = 0; pass < 4; ++pass) {
    const int row = pass * 8 + threadIdx.x / 8, column = threadIdx.x % 8 * 8;
    copy_chunk(swizzled<128>(tile, row, column),
               head + min(first + row, tokens - 1) * kHeadSize + column, first + row < tokens);
  }
}

__device__ void load_matrices(uint32_t (&r)[4], const __half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(shared_address(row))
               : "memory");
}

__device__ void load_matrices_transposed(uint32_t (&r)[4], const __half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(shared_address(row))
               : "memory");
}

__device__ void mma_16x8x16(float* d, const uint32_t* a, const uint32_t* b) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// Two warps take 32 queries, and fetch the next 32 keys and values while they work on these.
__global__ void causal_attention(__half* out, const __half* q, const __half* k, const __half* v,
                                 int tokens) {
  constexpr int kTile = 32;
  __shared__ alignas(128) __half queries[kTile * kHeadSize];
  __shared__ alignas(128) __half keys[2][kTile * kHeadSize], values[2][kTile * kHeadSize];
  const int head = blockIdx.y * tokens * kHeadSize, first = blockIdx.x * kTile;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  fetch_tokens(queries, q + head, first, tokens);
  fetch_tokens(keys[0], k + head, 0, tokens);
  fetch_tokens(values[0], v + head, 0, tokens);
  __pipeline_commit();

  RunningSoftmax softmax;
  for (int key = 0, stage = 0; key <= first; key += kTile, stage ^= 1) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if (key < first) {
      fetch_tokens(keys[stage ^ 1], k + head, key + kTile, tokens);
      fetch_tokens(values[stage ^ 1], v + head, key + kTile, tokens);
      __pipeline_commit();
    }
    float scores[kTile / 2] = {};
    uint32_t a[4], b[4], weights[kTile / 4];
#pragma unroll
    for (int d = 0; d < kHeadSize; d += 16) {
      load_matrices(a, swizzled<128>(queries, warp * 16 + lane % 16, d + lane / 16 * 8));
#pragma unroll
      for (int n = 0; n < kTile; n += 16) {
        load_matrices(b, swizzled<128>(keys[stage], n + lane / 16 * 8 + lane % 8, d + (lane & 8)));
        mma_16x8x16(scores + n / 2, a, b);
        mma_16x8x16(scores + n / 2 + 4, a, b + 2);
      }
    }
#pragma unroll
    for (int i = 0; i < kTile / 2; ++i) {
      if (key + fragment_column(i) > first + fragment_row(i)) scores[i] = -INFINITY;
    }
    softmax.weigh(scores, weights);
#pragma unroll
    for (int n = 0; n < kTile; n += 16) {
#pragma unroll
      for (int d = 0; d < kHeadSize; d += 16) {
        load_matrices_transposed(b, swizzled<128>(values[stage], n + lane % 16, d + lane / 16 * 8));
        mma_16x8x16(softmax.values + d / 2, weights + n / 4, b);
        mma_16x8x16(softmax.values + d / 2 + 4, weights + n / 4, b + 2);
      }
    }
  }
  softmax.store(out + head + first * kHeadSize, tokens - first);
}

AGREEMENT_CASE(CausalAttention) {
  const int heads = 2, tokens = 83, count = heads * tokens * kHeadSize;
  const __half* q = c.In(c.Reals<__half>(count, -2, 2));
  const __half* k = c.In(c.Reals<__half>(count, -2, 2));
  const __half* v = c.In(c.Reals<__half>(count));
  causal_attention<<<dim3(CeilDiv(tokens, 32), heads), 64>>>(c.Out<__half>(count), q, k, v, tokens);
}

// A linear layer in 8-bit integers. Its rows are only 8-byte aligned, so it copies 8 bytes a lane.
__global__ void quantised_linear(int8_t* out, const int8_t* in, const int8_t* weights,
                                 const int* bias, int rows, int columns, int depth, int shift) {
  constexpr int kTile = 32, kPitch = kTile + 8, kStages = 3;
  __shared__ alignas(16) int8_t a[kStages][kTile][kPitch], b[kStages][kTile][kPitch];
  const int top = blockIdx.y * kTile, left = blockIdx.x * kTile;
  const auto fetch = [&](int step) {
    const int row = threadIdx.x / 4, byte = threadIdx.x % 4 * 8, k = step * kTile + byte;
    const auto copy = [&](int8_t* to, const int8_t* matrix, int line, int lines) {
      if (line < lines && k < depth) {
        __pipeline_memcpy_async(to, matrix + line * depth + k, 8);
      } else {
        __pipeline_memcpy_async(to, matrix, 8, /*zfill=*/8);
      }
    };
    if (step * kTile < depth) {
      copy(&a[step % kStages][row][byte], in, top + row, rows);
      copy(&b[step % kStages][row][byte], weights, left + row, columns);
    }
    __pipeline_commit();
  };
  for (int step = 0; step < kStages - 1; ++step) fetch(step);

  const int x = threadIdx.x % 8, y = threadIdx.x / 8;
  int sums[2][4] = {};
  for (int step = 0; step * kTile < depth; ++step) {
    __pipeline_wait_prior(kStages - 2);
    __syncthreads();
    fetch(step + kStages - 1);
    for (int k = 0; k < kTile; k += 8) {
      for (int i = 0; i < 2; ++i) {
        const int2 u = *reinterpret_cast<int2*>(&a[step % kStages][y + 16 * i][k]);
        for (int j = 0; j < 4; ++j) {
          const int2 w = *reinterpret_cast<int2*>(&b[step % kStages][x + 8 * j][k]);
          sums[i][j] = __dp4a(u.y, w.y, __dp4a(u.x, w.x, sums[i][j]));
        }
      }
    }
  }
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 4; ++j) {
      const int row = top + y + 16 * i, column = left + x + 8 * j;
      if (row >= rows || column >= columns) continue;
      out[row * columns + column] = min(max((sums[i][j] + bias[column]) >> shift, -128), 127);
    }
  }
}

AGREEMENT_CASE(QuantisedLinear) {
  const int rows = 70, columns = 44, depth = 200;
  const int8_t* in = c.In(c.Ints<int8_t>(rows * depth, -128, 127));
  const int8_t* weights = c.In(c.Ints<int8_t>(columns * depth, -127, 127));
  const int* bias = c.In(c.Ints(columns, -9000, 9000));
  quantised_linear<<<dim3(CeilDiv(columns, 32), CeilDiv(rows, 32)), 128>>>(
      c.Out<int8_t>(rows * columns), in, weights, bias, rows, columns, depth, 10);
}

// One step of diffusion in an insulated box. A block marches up through the planes, each of which
// arrives with its halo, a float at a time.
__global__ void diffuse(float* out, const float* in, int3 size, float rate) {
  constexpr int kWidth = 32 + 2, kHeight = 8 + 2, kStages = 3;
  using State = cuda::pipeline_shared_state<cuda::thread_scope_block, kStages>;
  __shared__ float planes[kStages][kHeight][kWidth];
  __shared__ alignas(State) char state[sizeof(State)];  // make_pipeline initialises it.
  const auto block = cooperative_groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, reinterpret_cast<State*>(state));
  const int left = blockIdx.x * 32, top = blockIdx.y * 8, tx = threadIdx.x, ty = threadIdx.y;
  const bool inside = left + tx < size.x && top + ty < size.y;
  float* column = out + (top + ty) * size.x + left + tx;

  float below = 0, unfinished = 0;  // The last plane's cell, and its result but for this plane.
  for (int z = 0, fetched = 0; z < size.z; ++z) {
    for (; fetched < min(z + kStages, size.z); ++fetched) {
      pipeline.producer_acquire();
      for (int i = ty * 32 + tx; i < kHeight * kWidth; i += 256) {
        const int x = min(max(left + i % kWidth - 1, 0), size.x - 1);
        const int y = min(max(top + i / kWidth - 1, 0), size.y - 1);
        cuda::memcpy_async(&planes[fetched % kStages][i / kWidth][i % kWidth],
                           in + (fetched * size.y + y) * size.x + x, sizeof(float), pipeline);
      }
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    const auto& plane = planes[z % kStages];
    const float cell = plane[ty + 1][tx + 1];
    const float around =
        plane[ty][tx + 1] + plane[ty + 2][tx + 1] + plane[ty + 1][tx] + plane[ty + 1][tx + 2];
    pipeline.consumer_release();
    if (inside && z > 0) column[(z - 1) * size.y * size.x] = unfinished + rate * cell;
    unfinished = cell + rate * (around + (z > 0 ? below : cell) - 6 * cell);
    below = cell;
  }
  if (inside) column[(size.z - 1) * size.y * size.x] = unfinished + rate * below;
}

AGREEMENT_CASE(MarchingStencil) {
  const int3 size = {45, 19, 9};
  const int cells = size.x * size.y * size.z;
  const float* in = c.In(c.Reals<float>(cells, 0, 1));
  diffuse<<<dim3(CeilDiv(size.x, 32), CeilDiv(size.y, 8)), dim3(32, 8)>>>(c.Out<float>(cells), in,
                                                                          size, 0.125f);
}

// Multiplies by 32 columns in TF32. Each block takes half of K, and the TMA adds its tile to the
// result. Two terms have the same sum in either order.
__global__ void split_k_tf32(const __grid_constant__ CUtensorMap out, const float* a,
                             const float* b, int rows, int depth) {
  constexpr int kRows = 64, kColumns = 32, kChunks = 8, kDepth = 4 * kChunks;
  // There is no swizzle. A spare row keeps the chunks of one row in different banks.
  __shared__ float4 a_tiles[2][kChunks][kRows + 1], b_tiles[2][kChunks][kColumns + 1];
  __shared__ alignas(128) float result[kRows][kColumns];
  const int top = blockIdx.x * kRows, steps = depth / 2 / kDepth;
  const auto fetch = [&](int step) {
    const int chunk = threadIdx.x % kChunks, k = (blockIdx.y * steps + step) * kDepth + 4 * chunk;
    for (int row = threadIdx.x / kChunks; row < kRows; row += 128 / kChunks) {
      copy_chunk(&a_tiles[step % 2][chunk][row], a + min(top + row, rows - 1) * depth + k,
                 top + row < rows);
      if (row < kColumns) copy_chunk(&b_tiles[step % 2][chunk][row], b + row * depth + k, true);
    }
  };
  fetch(0);
  float sums[kColumns / 2] = {};
  for (int step = 0; step < steps; ++step) {
    asm volatile("cp.async.wait_all;" ::: "memory");
    fence_async_proxy();
    __syncthreads();
    if (step + 1 < steps) fetch(step + 1);
    wgmma_begin(sums);
#pragma unroll
    for (int chunk = 0; chunk < kChunks; chunk += 2) {
      wgmma_tf32(sums, descriptor(a_tiles[step % 2][chunk], sizeof(a_tiles[0][0]), 128),
                 descriptor(b_tiles[step % 2][chunk], sizeof(b_tiles[0][0]), 128));
    }
    wgmma_end(sums);
  }
#pragma unroll
  for (int i = 0; i < kColumns / 2; i += 2) {
    *reinterpret_cast<float2*>(&result[fragment_row(i)][fragment_column(i)]) = {sums[i],
                                                                                sums[i + 1]};
  }
  fence_async_proxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    const int32_t corner[] = {0, top};
    ptx::cp_reduce_async_bulk_tensor(ptx::space_global, ptx::space_shared, ptx::op_add, &out,
                                     corner, result);
    drain_stores();
  }
}

AGREEMENT_CASE(SplitKTf32) {
  const int rows = 100, columns = 32, depth = 192;
  const float* a = c.In(c.Reals<float>(rows * depth));
  const float* b = c.In(c.Reals<float>(columns * depth));
  const CUtensorMap out = TiledMap(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, c.Out<float>(rows * columns),
                                   {columns, rows}, {columns, 64}, CU_TENSOR_MAP_SWIZZLE_NONE);
  split_k_tf32<<<dim3(CeilDiv(rows, 64), 2), 128>>>(out, a, b, rows, depth);
}

}  // namespace
}  // namespace warpcheck::agreement

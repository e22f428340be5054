// Products by warpgroups, on tiles that the Tensor Memory Accelerator brings.

#include <cmath>
#include <cstdint>
#include <vector>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "agreement/case.h"
#include "agreement/kernels/hopper/tensor_cores.cuh"
#include "agreement/kernels/hopper/tma.cuh"

namespace warpcheck::agreement {
namespace {

__device__ void sync_cluster() {
  asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
}

__device__ void arrive_in_block(uint64_t* barrier, int rank) {
  asm volatile(
      "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;\n"
      "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [remote]; }" ::"r"(
          shared_address(barrier)),
      "r"(rank)
      : "memory");
}

// The shared memory of a block that makes 128x64 outputs, 64 steps of K at a time.
struct LinearTiles {
  static constexpr int kStages = 3;
  __nv_bfloat16 a[kStages][128 * 64];
  __nv_bfloat16 b[kStages][64 * 64];
  __nv_bfloat16 out[2][64 * 64];
  uint64_t full[kStages];
  uint64_t empty[kStages];
};

// Adds the bias, clamps at zero, and lays a warpgroup's sums out as the TMA will read them.
__device__ void stage_outputs(__nv_bfloat16* tile, const float (&sums)[32], const float* bias,
                              int columns) {
  const int warp = threadIdx.x / 32 % 4, lane = threadIdx.x % 32;
#pragma unroll
  for (int column = 0; column < 64; column += 16) {
    uint32_t pairs[4];
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const int i = column / 2 + 2 * j;
      const float2 shift = fragment_column(i) < columns
                               ? *reinterpret_cast<const float2*>(bias + fragment_column(i))
                               : float2{};
      asm("cvt.rn.relu.bf16x2.f32 %0, %1, %2;"
          : "=r"(pairs[j])
          : "f"(sums[i + 1] + shift.y), "f"(sums[i] + shift.x));
    }
    const __nv_bfloat16* row = swizzled<128>(tile, warp * 16 + lane % 16, column + lane / 16 * 8);
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                     shared_address(row)),
                 "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                 : "memory");
  }
}

// One warpgroup fetches, and gives its registers to two that multiply. The two blocks of a cluster
// need the same weights, so each fetches half of them for both.
__global__ void __cluster_dims__(2, 1, 1) __launch_bounds__(384, 1)
    specialised_linear(const __grid_constant__ CUtensorMap out,
                       const __grid_constant__ CUtensorMap in,
                       const __grid_constant__ CUtensorMap weights, const float* bias, int columns,
                       int steps) {
  constexpr int kStages = LinearTiles::kStages;
  extern __shared__ uint8_t memory[];
  auto& tiles = *reinterpret_cast<LinearTiles*>(memory + (0 - shared_address(memory)) % 1024);
  const int top = blockIdx.x * 128, left = blockIdx.y * 64, rank = blockIdx.x % 2;
  const int group = __shfl_sync(~0u, threadIdx.x / 128, 0), tid = threadIdx.x % 128;
  if (threadIdx.x == 0) {
    init_barriers(tiles.full, kStages, 1);
    init_barriers(tiles.empty, kStages, 4);  // Both consumers of both blocks.
    ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
  }
  sync_cluster();

  if (group == 0) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    for (int step = 0; tid == 0 && step < steps; ++step) {
      const int stage = step % kStages;
      wait_phase(&tiles.empty[stage], step / kStages - 1);
      expect_bytes(&tiles.full[stage], sizeof(tiles.a[0]) + sizeof(tiles.b[0]));
      load_box(tiles.a[stage], in, &tiles.full[stage], step * 64, top);
      const int32_t corner[] = {step * 64, left + rank * 32};
      const uint16_t both_blocks = 0b11;
      ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global,
                                tiles.b[stage] + rank * 32 * 64, &weights, corner,
                                &tiles.full[stage], both_blocks);
    }
    sync_cluster();  // A block must outlive the other's arrivals on its barriers.
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    const int consumer = group - 1;
    float sums[32] = {};
    for (int step = 0; step < steps; ++step) {
      const int stage = step % kStages;
      wait_phase(&tiles.full[stage], step / kStages);
      wgmma_begin(sums);
#pragma unroll
      for (int k = 0; k < 64; k += 16) {
        wgmma_bf16(sums, swizzled_descriptor<128>(tiles.a[stage] + consumer * 64 * 64 + k),
                   swizzled_descriptor<128>(tiles.b[stage] + k));
      }
      wgmma_end<1>(sums);
      if (step > 0 && tid < 2) arrive_in_block(&tiles.empty[(step - 1) % kStages], tid);
    }
    wgmma_wait(sums);
    stage_outputs(tiles.out[consumer], sums, bias + left, columns - left);
    fence_async_proxy();
    asm volatile("bar.sync %0, 128;" ::"r"(group) : "memory");
    if (tid == 0) {
      store_box(out, tiles.out[consumer], left, top + consumer * 64);
      drain_stores();
    }
    sync_cluster();
  }
}

AGREEMENT_CASE(SpecialisedLinear) {
  const int rows = 232, columns = 120, depth = 296, shared_bytes = sizeof(LinearTiles) + 1024;
  const auto type = CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
  const auto swizzle = CU_TENSOR_MAP_SWIZZLE_128B;
  const CUtensorMap in =
      TiledMap(type, c.In(c.Reals<__nv_bfloat16>(rows * depth)), {depth, rows}, {64, 128}, swizzle);
  const CUtensorMap weights = TiledMap(type, c.In(c.Reals<__nv_bfloat16>(columns * depth)),
                                       {depth, columns}, {64, 32}, swizzle);
  const float* bias = c.In(c.Reals<float>(columns));
  const CUtensorMap out =
      TiledMap(type, c.Out<__nv_bfloat16>(rows * columns), {columns, rows}, {64, 64}, swizzle);
  Check(cudaFuncSetAttribute(specialised_linear, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             shared_bytes));
  specialised_linear<<<dim3(CeilDiv(rows, 128), CeilDiv(columns, 64)), 384, shared_bytes>>>(
      out, in, weights, bias, columns, CeilDiv(depth, 64));
}

// Each pair of heads shares its keys and values. The weights stay in registers for the second
// product, which reads the values as they lie, a token to a row.
__global__ void __launch_bounds__(128)
    grouped_attention(__half* out, const __grid_constant__ CUtensorMap q,
                      const __grid_constant__ CUtensorMap k, const __grid_constant__ CUtensorMap v,
                      int query_count, int key_count) {
  constexpr int kTile = 64;
  __shared__ alignas(1024) __half queries[kTile * kHeadSize];
  __shared__ alignas(1024) __half keys[2][kTile * kHeadSize], values[2][kTile * kHeadSize];
  __shared__ uint64_t queries_full, keys_full[2], values_full[2];
  const int first = blockIdx.x * kTile, head = blockIdx.y;
  const auto fetch = [&](int step) {
    if (step * kTile >= key_count) return;
    const int stage = step % 2;
    expect_bytes(&keys_full[stage], sizeof(keys[0]));
    load_box(keys[stage], k, &keys_full[stage], 0, step * kTile, head / 2);
    expect_bytes(&values_full[stage], sizeof(values[0]));
    load_box(values[stage], v, &values_full[stage], 0, step * kTile, head / 2);
  };
  if (threadIdx.x == 0) {
    init_barriers(&queries_full, 1, 1);
    init_barriers(keys_full, 2, 1);
    init_barriers(values_full, 2, 1);
    expect_bytes(&queries_full, sizeof(queries));
    load_box(queries, q, &queries_full, 0, first, head);
    fetch(0);
    fetch(1);
  }
  __syncthreads();
  wait_phase(&queries_full, 0);

  RunningSoftmax softmax;
  for (int step = 0; step * kTile < key_count; ++step) {
    const int stage = step % 2;
    float scores[kTile / 2] = {};
    wait_phase(&keys_full[stage], step / 2);
    wgmma_begin(scores);
#pragma unroll
    for (int d = 0; d < kHeadSize; d += 16) {
      wgmma_f16(scores, swizzled_descriptor<128>(queries + d),
                swizzled_descriptor<128>(keys[stage] + d));
    }
    wgmma_end(scores);
#pragma unroll
    for (int i = 0; i < kTile / 2; ++i) {
      if (step * kTile + fragment_column(i) >= key_count) scores[i] = -INFINITY;
    }
    uint32_t weights[kTile / 4];
    softmax.weigh(scores, weights);
    wait_phase(&values_full[stage], step / 2);
    pin(weights);
    wgmma_begin(softmax.values);
#pragma unroll
    for (int key = 0; key < kTile; key += 16) {
      wgmma_f16_transposed(softmax.values, weights + key / 4,
                           swizzled_descriptor<128>(values[stage] + key * kHeadSize));
    }
    wgmma_end(softmax.values);
    __syncthreads();
    if (threadIdx.x == 0) fetch(step + 2);
  }
  softmax.store(out + (head * query_count + first) * kHeadSize, query_count - first);
}

AGREEMENT_CASE(GroupedQueryAttention) {
  const int heads = 4, queries = 72, keys = 150;
  const auto random_tokens = [&c](cuuint64_t tokens, cuuint64_t head_count) {
    return TiledMap(CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
                    c.In(c.Reals<__half>(head_count * tokens * kHeadSize, -2, 2)),
                    {kHeadSize, tokens, head_count}, {kHeadSize, 64, 1},
                    CU_TENSOR_MAP_SWIZZLE_128B);
  };
  const CUtensorMap q = random_tokens(queries, heads);
  const CUtensorMap k = random_tokens(keys, heads / 2);
  const CUtensorMap v = random_tokens(keys, heads / 2);
  grouped_attention<<<dim3(CeilDiv(queries, 64), heads), 128>>>(
      c.Out<__half>(heads * queries * kHeadSize), q, k, v, queries, keys);
}

// Multiplies 8-bit floats that have a scale for each 128 steps of K. Tensor cores sum these with
// few bits, so each stretch is summed afresh, and then scaled and added in full precision. A fifth
// warp fetches the tiles and the rows' scales.
__global__ void __launch_bounds__(160)
    block_scaled_gemm(float* out, const __grid_constant__ CUtensorMap a,
                      const __grid_constant__ CUtensorMap b,
                      const __grid_constant__ CUtensorMap a_scales, const float* b_scales, int rows,
                      int columns, int steps) {
  constexpr int kRows = 64, kColumns = 32, kDepth = 128, kStages = 2;
  __shared__ alignas(1024) uint8_t a_tiles[kStages][kRows * kDepth];
  __shared__ alignas(1024) uint8_t b_tiles[kStages][kColumns * kDepth];
  __shared__ alignas(128) float row_scales[kStages][kRows];
  __shared__ uint64_t full[kStages], empty[kStages];
  const int top = blockIdx.x * kRows, left = blockIdx.y * kColumns;
  if (threadIdx.x == 0) {
    init_barriers(full, kStages, 1);
    init_barriers(empty, kStages, 128);
  }
  __syncthreads();

  if (threadIdx.x >= 128) {
    uint32_t elected = 0;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
                 : "=r"(elected));
    for (int step = 0; elected && step < steps; ++step) {
      const int stage = step % kStages;
      if (step >= kStages) wait_phase(&empty[stage], step / kStages - 1);
      expect_bytes(&full[stage], sizeof(a_tiles[0]) + sizeof(b_tiles[0]) + sizeof(row_scales[0]));
      load_box(a_tiles[stage], a, &full[stage], step * kDepth, top);
      load_box(b_tiles[stage], b, &full[stage], step * kDepth, left);
      load_box(row_scales[stage], a_scales, &full[stage], step * rows + top);
    }
    return;
  }

  float sums[kColumns / 2] = {}, stretch[kColumns / 2] = {};
  for (int step = 0; step < steps; ++step) {
    const int stage = step % kStages;
    const float b_scale = __ldg(b_scales + blockIdx.y * steps + step);
    wait_phase(&full[stage], step / kStages);
    const float scales[] = {row_scales[stage][fragment_row(0)] * b_scale,
                            row_scales[stage][fragment_row(2)] * b_scale};
    wgmma_begin(stretch);
#pragma unroll
    for (int k = 0; k < kDepth; k += 32) {
      wgmma_e5m2_e4m3(stretch, swizzled_descriptor<128>(a_tiles[stage] + k),
                      swizzled_descriptor<128>(b_tiles[stage] + k), k > 0);
    }
    wgmma_end(stretch);
    ptx::mbarrier_arrive(&empty[stage]);
#pragma unroll
    for (int i = 0; i < kColumns / 2; ++i) sums[i] += scales[i / 2 % 2] * stretch[i];
  }
#pragma unroll
  for (int i = 0; i < kColumns / 2; i += 2) {
    const int row = top + fragment_row(i), column = left + fragment_column(i);
    if (row >= rows) continue;
    *reinterpret_cast<float2*>(out + row * columns + column) = {sums[i], sums[i + 1]};
  }
}

// The bits of 8-bit floats of either sign, whose magnitudes lie between two encodings.
std::vector<uint8_t> RandomFp8(Context& c, int count, int smallest, int largest) {
  std::vector<uint8_t> values = c.Ints<uint8_t>(count, smallest, largest);
  for (uint8_t& value : values) value |= c.Int(0, 1) << 7;
  return values;
}

AGREEMENT_CASE(BlockScaledFp8) {
  constexpr int kRows = 88, kColumns = 64, kSteps = 3, kDepth = 128 * kSteps;
  const CUtensorMap a =  // E5M2, from 1/16 to 4.
      TiledMap(CU_TENSOR_MAP_DATA_TYPE_UINT8, c.In(RandomFp8(c, kRows * kDepth, 0x2c, 0x44)),
               {kDepth, kRows}, {128, 64}, CU_TENSOR_MAP_SWIZZLE_128B);
  const CUtensorMap b =  // E4M3, from 1/8 to 4.
      TiledMap(CU_TENSOR_MAP_DATA_TYPE_UINT8, c.In(RandomFp8(c, kColumns * kDepth, 0x20, 0x48)),
               {kDepth, kColumns}, {128, 32}, CU_TENSOR_MAP_SWIZZLE_128B);
  const CUtensorMap a_scales =
      TiledMap(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, c.In(c.Reals<float>(kSteps * kRows, 0.5f, 2)),
               {kSteps * kRows}, {64}, CU_TENSOR_MAP_SWIZZLE_NONE);
  const float* b_scales = c.In(c.Reals<float>(kColumns / 32 * kSteps, 0.5f, 2));
  block_scaled_gemm<<<dim3(CeilDiv(kRows, 64), kColumns / 32), 160>>>(
      c.Out<float>(kRows * kColumns), a, b, a_scales, b_scales, kRows, kColumns, kSteps);
}

}  // namespace
}  // namespace warpcheck::agreement

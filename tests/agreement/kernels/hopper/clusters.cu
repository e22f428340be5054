// Blocks that work together, through each other's shared memory or through global atomics.

#include <cstdint>
#include <vector>

// Cooperative groups offer clusters only to nvcc, unless asked. clang-tidy has to ask.
#if defined(__clang__) && defined(__CUDA__)
#define _CG_CLUSTER_INTRINSICS_AVAILABLE  // NOLINT(bugprone-reserved-identifier)
#endif
#include <cooperative_groups.h>

#include "agreement/case.h"
#include "agreement/kernels/hopper/tma.cuh"

namespace warpcheck::agreement {
namespace {

namespace cg = cooperative_groups;

constexpr int kClusterSize = 4;
constexpr int kLevels = 64;

// Counts pairs of grey levels in two images, as registration by mutual information does. Each block
// of a cluster keeps a quarter of the bins.
__global__ void __cluster_dims__(kClusterSize, 1, 1)
    joint_histogram(unsigned* histogram, const uchar4* fixed, const uchar4* moving, int quads) {
  constexpr int kOwned = kLevels * kLevels / kClusterSize;
  __shared__ unsigned bins[kOwned];
  const cg::cluster_group cluster = cg::this_cluster();
  for (int i = threadIdx.x; i < kOwned; i += blockDim.x) bins[i] = 0;
  cluster.sync();
  const auto count = [&](int first, int second) {
    const int bin = first / 4 * kLevels + second / 4;
    atomicAdd(cluster.map_shared_rank(bins, bin / kOwned) + bin % kOwned, 1);
  };
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < quads; i += gridDim.x * blockDim.x) {
    const uchar4 a = fixed[i], b = moving[i];
    count(a.x, b.x);
    count(a.y, b.y);
    count(a.z, b.z);
    count(a.w, b.w);
  }
  cluster.sync();
  for (int i = threadIdx.x; i < kOwned; i += blockDim.x) {
    if (bins[i] != 0) atomicAdd(histogram + cluster.block_rank() * kOwned + i, bins[i]);
  }
}

AGREEMENT_CASE(JointHistogram) {
  const int pixels = 9000;
  const std::vector<uint8_t> fixed = c.Ints<uint8_t>(pixels, 12, 243);
  std::vector<uint8_t> moving = fixed;
  for (uint8_t& level : moving) level += c.Int(-12, 12);
  joint_histogram<<<2 * kClusterSize, 128>>>(c.Out<unsigned>(kLevels * kLevels),
                                             reinterpret_cast<uchar4*>(c.In(fixed)),
                                             reinterpret_cast<uchar4*>(c.In(moving)), pixels / 4);
}

// Waits for a phase whose bytes come from other blocks.
__device__ void wait_for_cluster(uint64_t* barrier, int phase) {
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, barrier, phase & 1)) {
  }
}

__device__ uint32_t address_in_block(const void* local, int rank) {
  uint32_t remote = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(remote)
      : "r"(shared_address(local)), "r"(rank));
  return remote;
}

constexpr int kStripRows = 8, kStripWidth = 64;

// Smooths a field on a torus, which stays in a cluster's shared memory, a strip to a block. Blocks
// push their edges to their neighbours. None can get two steps ahead, so two buffers are enough.
__global__ void __cluster_dims__(kClusterSize, 1, 1) relax_torus(float* field, int steps) {
  constexpr int kCells = kStripRows * kStripWidth;
  __shared__ alignas(16) float strips[2][kStripRows + 2][kStripWidth];
  __shared__ uint64_t halos[2];
  const cg::cluster_group cluster = cg::this_cluster();
  const int tid = threadIdx.x, rank = cluster.block_rank();
  float* mine = field + blockIdx.x * kCells;
  for (int i = tid; i < kCells; i += 128) strips[0][i / kStripWidth + 1][i % kStripWidth] = mine[i];
  if (tid == 0) init_barriers(halos, 2, 1);
  cluster.sync();

  for (int step = 0; step < steps; ++step) {
    auto& now = strips[step % 2];
    if (tid == 0) expect_bytes(&halos[step % 2], 2 * sizeof(now[0]));
    if (tid < 32) {
      const bool upwards = tid < 16;
      const int x = tid % 16 * 4, to = (rank + (upwards ? kClusterSize - 1 : 1)) % kClusterSize;
      const float4 edge = *reinterpret_cast<float4*>(&now[upwards ? 1 : kStripRows][x]);
      asm volatile(
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 "
          "[%0], {%2, %3, %4, %5}, [%1];" ::"r"(
              address_in_block(&now[upwards ? kStripRows + 1 : 0][x], to)),
          "r"(address_in_block(&halos[step % 2], to)), "f"(edge.x), "f"(edge.y), "f"(edge.z),
          "f"(edge.w)
          : "memory");
    }
    wait_for_cluster(&halos[step % 2], step / 2);
    for (int i = tid; i < kCells; i += 128) {
      const int y = i / kStripWidth + 1, x = i % kStripWidth;
      const float around = now[y - 1][x] + now[y + 1][x] + now[y][(x + 1) % kStripWidth] +
                           now[y][(x + kStripWidth - 1) % kStripWidth];
      strips[(step + 1) % 2][y][x] = 0.5f * now[y][x] + 0.125f * around;
    }
    __syncthreads();
  }
  for (int i = tid; i < kCells; i += 128) {
    mine[i] = strips[steps % 2][i / kStripWidth + 1][i % kStripWidth];
  }
  cluster.sync();
}

AGREEMENT_CASE(HaloExchange) {
  const int blocks = 2 * kClusterSize;
  relax_torus<<<blocks, 128>>>(c.InOut(c.Reals<float>(blocks * kStripRows * kStripWidth)), 5);
}

constexpr int kExperts = 16, kTokensInBlock = 128;

// Sorts a cluster's tokens by the expert that each was routed to, and keeps their order otherwise.
// The result is the tokens' indices, each with its expert.
__global__ void sort_by_expert(int2* sorted, const uint8_t* experts) {
  constexpr int kWarps = kTokensInBlock / 32;
  __shared__ unsigned in_warp[kWarps][kExperts], in_block[kExperts], in_cluster[kExperts];
  __shared__ unsigned starts[kExperts];
  __shared__ int2 slots[kTokensInBlock];
  __shared__ uint64_t summed;
  const cg::cluster_group cluster = cg::this_cluster();
  const int tid = threadIdx.x, warp = tid / 32, token = blockIdx.x * kTokensInBlock + tid;
  const int rank = cluster.block_rank(), blocks = cluster.num_blocks();
  if (tid < kWarps * kExperts) in_warp[tid / kExperts][tid % kExperts] = 0;
  if (tid < kExperts) in_cluster[tid] = 0;
  if (tid == 0) {
    init_barriers(&summed, 1, 1);
    expect_bytes(&summed, blocks * sizeof(in_cluster));
  }
  __syncthreads();
  const int expert = experts[token];
  const unsigned peers = __match_any_sync(~0u, expert);
  unsigned place = __popc(peers & ((1u << tid % 32) - 1));
  if (place == 0) in_warp[warp][expert] = __popc(peers);
  __syncthreads();
  unsigned count = 0;
  if (tid < kExperts) {
    for (const auto& counts : in_warp) count += counts[tid];
    in_block[tid] = count;
  }
  cluster.sync();

  if (tid < kExperts) {
    for (int other = 0; other < blocks; ++other) {
      ptx::red_async(ptx::op_add, cluster.map_shared_rank(&in_cluster[tid], other), count,
                     cluster.map_shared_rank(&summed, other));
    }
    unsigned start = 0;
    for (int other = 0; other < rank; ++other)
      start += cluster.map_shared_rank(in_block, other)[tid];
    wait_for_cluster(&summed, 0);
    for (int lower = 0; lower < tid; ++lower) start += in_cluster[lower];
    starts[tid] = start;
  }
  __syncthreads();
  place += starts[expert];
  for (int earlier = 0; earlier < warp; ++earlier) place += in_warp[earlier][expert];
  cluster.map_shared_rank(slots, place / kTokensInBlock)[place % kTokensInBlock] = {token, expert};
  cluster.sync();
  sorted[token] = slots[tid];
}

AGREEMENT_CASE(SortByExpert) {
  const int blocks = 2 * kClusterSize, tokens = blocks * kTokensInBlock;
  const uint8_t* experts = c.In(c.Ints<uint8_t>(tokens, 0, kExperts - 1));
  cudaLaunchAttribute cluster = {};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {kClusterSize, 1, 1};
  cudaLaunchConfig_t launch = {};
  launch.gridDim = blocks;
  launch.blockDim = kTokensInBlock;
  launch.attrs = &cluster;
  launch.numAttrs = 1;
  Check(cudaLaunchKernelEx(&launch, sort_by_expert, reinterpret_cast<int2*>(c.Out<int>(2 * tokens)),
                           experts));
}

constexpr int kPillarSide = 16, kPillarWidth = 64;

// Gathers a lidar's points into a grid of pillars. Points that follow each other often share one.
// Coordinates are whole centimetres, so that their sums are exact in any order.
__global__ void gather_pillars(float4* moments, int* tops, unsigned long long* brightest,
                               unsigned* ground_points, const short4* points, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const short4 point = points[i];
  if (point.z < 20) {
    atomicInc(ground_points, ~0u);
    return;
  }
  const int pillar = point.y / kPillarWidth * kPillarSide + point.x / kPillarWidth;
  atomicAdd(moments + pillar, make_float4(point.x, point.y, point.z, 1));
  atomicMax(tops + pillar, point.z);
  atomicMax(brightest + pillar, static_cast<unsigned long long>(point.w) << 32 | i);
}

AGREEMENT_CASE(LidarPillars) {
  const int count = 3000, pillars = kPillarSide * kPillarSide;
  const int extent = kPillarSide * kPillarWidth;
  std::vector<short4> points(count);
  int x = 0, y = 0;
  for (short4& point : points) {
    x = (x + c.Int(0, 24)) % extent;
    y = (y + extent + c.Int(-9, 12)) % extent;
    const int height = c.Int(0, 200), brightness = c.Int(0, 255);
    point = make_short4(x, y, height, brightness);
  }
  auto* moments = reinterpret_cast<float4*>(c.Out<float>(4 * pillars));
  int* tops = c.Out<int>(pillars);
  auto* brightest = c.Out<unsigned long long>(pillars);
  auto* ground_points = c.Out<unsigned>(1);
  gather_pillars<<<CeilDiv(count, 256), 256>>>(moments, tops, brightest, ground_points,
                                               c.In(points), count);
}

}  // namespace
}  // namespace warpcheck::agreement

#include <warpcheck/kernels/tma_matmul.h>

#include <cstdint>

#include "launch.cuh"
#include "tma.cuh"

namespace warpcheck::kernels {
namespace {

constexpr int kWarpgroupSize = 4 * kWarpSize;
constexpr int kHalvesInAChunk = 8;  // wgmma's layouts are made of 16-byte chunks.

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

constexpr int kWgmmaDepth = 16;  // The k of one instruction.
constexpr int kSumsOfAThread = kTmaMatmulTile * kTmaMatmulTile / kWarpgroupSize;

// Tells wgmma where the 16 columns of a tile from `column` on are. Its fields count chunks.
__device__ std::uint64_t DescriptorOf(const __half* tile, int column, bool is_swizzled) {
  const std::uint64_t next_chunk = is_swizzled ? 1 : kTmaMatmulTile;
  const std::uint64_t next_eight_rows = is_swizzled ? 8 * kTmaMatmulTile / kHalvesInAChunk : 8;
  const std::uint64_t start = tma::SharedAddress(tile) / 16 + column / kHalvesInAChunk * next_chunk;
  return start | next_chunk << 16 | next_eight_rows << 32 | std::uint64_t{is_swizzled} << 62;
}

// Starts d += a × bᵀ, for 64 × 16 elements of each.
__device__ void StartProduct(float (&d)[kSumsOfAThread], std::uint64_t a, std::uint64_t b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9,"
      " %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27,"
      " %28, %29, %30, %31}, %32, %33, 1, 1, 1, 0, 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
        "+f"(d[7]), "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]),
        "+f"(d[14]), "+f"(d[15]), "+f"(d[16]), "+f"(d[17]), "+f"(d[18]), "+f"(d[19]), "+f"(d[20]),
        "+f"(d[21]), "+f"(d[22]), "+f"(d[23]), "+f"(d[24]), "+f"(d[25]), "+f"(d[26]), "+f"(d[27]),
        "+f"(d[28]), "+f"(d[29]), "+f"(d[30]), "+f"(d[31])
      : "l"(a), "l"(b));
}

#endif

// One warpgroup computes a tile of c. It has no pipeline: while it waits, the other blocks of its
// multiprocessor run. In code for any other architecture than sm_90a, it is empty.
__global__ void matmul_tma([[maybe_unused]] float* c,
                           [[maybe_unused]] const __grid_constant__ CUtensorMap a,
                           [[maybe_unused]] const __grid_constant__ CUtensorMap b,
                           [[maybe_unused]] int n, [[maybe_unused]] int box_width) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  constexpr int kSide = kTmaMatmulTile;
  __shared__ __align__(1024) __half a_tile[kSide * kSide];
  __shared__ __align__(1024) __half b_tile[kSide * kSide];
  __shared__ tma::Barrier loaded;
  if (threadIdx.x == 0) loaded.Init(/*arrivals=*/1);
  __syncthreads();

  const int top = blockIdx.y * kSide;
  const int left = blockIdx.x * kSide;
  const bool is_swizzled = box_width == kSide;
  float sums[kSumsOfAThread] = {};
  for (int start = 0; start < n; start += kSide) {
    if (threadIdx.x == 0) {
      loaded.ArriveAndExpect(sizeof a_tile + sizeof b_tile);
      for (int k = 0; k < kSide; k += box_width) {
        tma::Load(&a_tile[k * kSide], a, top, start + k, loaded);   // warpcheck: boxes
        tma::Load(&b_tile[k * kSide], b, left, start + k, loaded);  // warpcheck: boxes
      }
    }
    loaded.Wait(start / kSide % 2);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int k = 0; k < kSide; k += kWgmmaDepth) {
      const std::uint64_t from_a = DescriptorOf(a_tile, k, is_swizzled);
      StartProduct(sums, from_a, DescriptorOf(b_tile, k, is_swizzled));  // warpcheck: wgmma
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    __syncthreads();
  }

  // Each warp has 16 rows, in which four lanes share each run of 8 columns.
  const int row = top + threadIdx.x / kWarpSize * 16 + threadIdx.x % kWarpSize / 4;
  float* const first = &c[row * n + left + threadIdx.x % 4 * 2];
#pragma unroll
  for (int i = 0; i < kSumsOfAThread; i += 2) {
    asm volatile("" : "+f"(sums[i]), "+f"(sums[i + 1]));  // Keeps their use after the wait.
    *reinterpret_cast<float2*>(first + i / 2 % 2 * 8 * n + i / 4 * 8) = {sums[i], sums[i + 1]};
  }
#endif
}

}  // namespace

// A kernel's attributes do not tell sm_90a from sm_90, but the empty kernel has no shared memory.
bool CanMultiplyWithWgmma() { return AttributesOf(matmul_tma, "wgmma").sharedSizeBytes != 0; }

void MatmulTma(float* c, const __half* a, const __half* b, int n, OperandLayout layout,
               cudaStream_t stream) {
  RequireMultiple("MatmulTma's n", n, kTmaMatmulTile);
  if (!CanMultiplyWithWgmma()) {
    throw std::runtime_error(
        "wgmma needs sm_90a. Run on an sm_90 device, with 90 in CMAKE_CUDA_ARCHITECTURES.");
  }
  const bool is_swizzled = layout == OperandLayout::kSwizzled;
  const int box_width = is_swizzled ? kTmaMatmulTile : kHalvesInAChunk;
  const auto map_of = [&](const __half* matrix) {
    return tma::MapOf(matrix, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, {n, n}, {kTmaMatmulTile, box_width},
                      is_swizzled ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE);
  };
  const dim3 grid(n / kTmaMatmulTile, n / kTmaMatmulTile);
  matmul_tma<<<grid, kWarpgroupSize, 0, stream>>>(c, map_of(a), map_of(b), n, box_width);
}

}  // namespace warpcheck::kernels

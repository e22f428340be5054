#include "cute_gemm.h"

#include <cute/tensor.hpp>

namespace warpcheck::test {
namespace {

using namespace cute;  // NOLINT(google-build-using-namespace): CuTe is written so.

using TileSize = Int<kCuteTile>;
constexpr int kCuteThreads = 128;

// Shared memory holds 8 × 8 matrices whole, one in each 128 bytes. ldmatrix then has no conflicts,
// with the swizzle or without. But without it the eight chunks of a row, which a quarter of a warp
// copies, all fall in the same banks.
template <int kSwizzleBits>
__global__ void cute_gemm(int m, int n, int k, const half_t* a, const half_t* b, float* c) {
  using Matrices = Layout<Shape<_8, Shape<_8, _8>>, Stride<_8, Stride<_1, _64>>>;
  const Shape<TileSize, TileSize> tile;
  const auto layout = tile_to_shape(composition(Swizzle<kSwizzleBits, 3, 3>(), Matrices()), tile);
  __shared__ __align__(128) half_t memory[2][kCuteTile * kCuteTile];
  const Tensor a_tile = make_tensor(make_smem_ptr(&memory[0][0]), layout);
  const Tensor b_tile = make_tensor(make_smem_ptr(&memory[1][0]), layout);

  const auto matrix = [](auto* data, int rows, int columns) {
    return make_tensor(make_gmem_ptr(data), make_shape(rows, columns), LayoutRight());
  };
  const Tensor a_rows = local_tile(matrix(a, m, k), tile, make_coord(blockIdx.x, _));
  const Tensor b_rows = local_tile(matrix(b, n, k), tile, make_coord(blockIdx.y, _));
  const Tensor result = local_tile(matrix(c, m, n), tile, make_coord(blockIdx.x, blockIdx.y));

  const auto fill =
      make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEALWAYS<uint128_t>, half_t>(),
                      Layout<Shape<_16, _8>, Stride<_8, _1>>(), Layout<Shape<_1, _8>>());
  const auto my_fill = fill.get_slice(threadIdx.x);
  const Tensor a_from = my_fill.partition_S(a_rows);
  const Tensor b_from = my_fill.partition_S(b_rows);
  Tensor a_to = my_fill.partition_D(a_tile);
  Tensor b_to = my_fill.partition_D(b_tile);

  const auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN(), Layout<Shape<_2, _2>>(),
                                  Tile<_32, _32, _16>());
  const auto my_mma = mma.get_slice(threadIdx.x);
  Tensor a_fragment = my_mma.partition_fragment_A(a_tile);
  Tensor b_fragment = my_mma.partition_fragment_B(b_tile);
  Tensor sums = partition_fragment_C(mma, tile);
  clear(sums);

  const Copy_Atom<SM75_U32x4_LDSM_N, half_t> ldmatrix;
  const auto read_a = make_tiled_copy_A(ldmatrix, mma).get_slice(threadIdx.x);
  const auto read_b = make_tiled_copy_B(ldmatrix, mma).get_slice(threadIdx.x);

#pragma unroll 1
  for (int step = 0; step < k / kCuteTile; ++step) {
    copy(fill, a_from(_, _, _, step), a_to);  // warpcheck: blamed
    copy(fill, b_from(_, _, _, step), b_to);  // warpcheck: blamed
    cp_async_fence();
    cp_async_wait<0>();
    __syncthreads();
    copy(ldmatrix, read_a.partition_S(a_tile), read_a.retile_D(a_fragment));
    copy(ldmatrix, read_b.partition_S(b_tile), read_b.retile_D(b_fragment));
    gemm(mma, a_fragment, b_fragment, sums);
    __syncthreads();
  }
  copy(sums, my_mma.partition_C(result));
}

}  // namespace

void CuteGemm(int m, int n, int k, const __half* a, const __half* b, float* c, bool swizzled) {
  const auto kernel = swizzled ? cute_gemm<3> : cute_gemm<0>;
  kernel<<<dim3(m / kCuteTile, n / kCuteTile), kCuteThreads>>>(
      m, n, k, reinterpret_cast<const half_t*>(a), reinterpret_cast<const half_t*>(b), c);
}

}  // namespace warpcheck::test

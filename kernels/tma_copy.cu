#include <warpcheck/kernels/tma_copy.h>

#include "launch.cuh"
#include "tma.cuh"

namespace warpcheck::kernels {
namespace {

constexpr int kNarrowestBox = 4;  // TMA moves 16 bytes at the least.
constexpr int kWidestBox = 256;

__global__ void copy_by_tma([[maybe_unused]] const __grid_constant__ CUtensorMap out,
                            [[maybe_unused]] const __grid_constant__ CUtensorMap in,
                            [[maybe_unused]] tma::Extent box, [[maybe_unused]] int boxes_across) {
#if __CUDA_ARCH__ >= 900
  __shared__ __align__(128) float tile[kTmaBoxFloats];
  __shared__ tma::Barrier loaded;
  const int row = blockIdx.x / boxes_across * box.rows;
  const int column = blockIdx.x % boxes_across * box.columns;
  loaded.Init(/*arrivals=*/1);
  loaded.ArriveAndExpect(sizeof tile);
  tma::Load(tile, in, row, column, loaded);  // warpcheck: tma-load
  loaded.Wait(/*parity=*/0);
  tma::Store(out, row, column, tile);  // warpcheck: tma-store
  tma::WaitForStores();
#endif
}

}  // namespace

bool CanUseTma() { return PtxVersionOf(copy_by_tma, "TMA") >= 90; }

void CopyByTma(float* out, const float* in, int rows, int columns, int box_columns,
               cudaStream_t stream) {
  RequireMultiple("CopyByTma's columns", columns, kNarrowestBox);
  if (box_columns < kNarrowestBox || kWidestBox % box_columns != 0) {
    throw std::invalid_argument("CopyByTma's box_columns is " + std::to_string(box_columns) +
                                ". Make it a power of two from 4 to 256.");
  }
  if (!CanUseTma()) {
    throw std::runtime_error(
        "TMA needs sm_90. Run on such a device, with its architecture in "
        "CMAKE_CUDA_ARCHITECTURES.");
  }
  const tma::Extent size{rows, columns};
  const tma::Extent box{kTmaBoxFloats / box_columns, box_columns};
  const int boxes_across = BlocksFor(columns, box.columns);
  copy_by_tma<<<boxes_across * BlocksFor(rows, box.rows), 1, 0, stream>>>(
      tma::MapOf(out, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, size, box),
      tma::MapOf(in, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, size, box), box, boxes_across);
}

}  // namespace warpcheck::kernels

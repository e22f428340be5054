// Instantiates CUTLASS's sm_90a GEMM once for each schedule, through its builders.

#include "hopper_gemms.h"

// clang-tidy would take minutes over these templates, none of which is ours.
#ifndef __clang_analyzer__

#include <stdexcept>
#include <type_traits>

// clang-format off: the builders need CuTe's tensors first.
#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
// clang-format on

namespace warpcheck::test {
namespace {

using cute::Int;
using cutlass::arch::OpClassTensorOp;
using cutlass::arch::Sm90;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;
using Half = cutlass::half_t;

constexpr int kAlignment = 8;  // In elements.
constexpr int kStages = 3;

// The strides of a dense matrix whose first mode has `rows` elements. CUTLASS's type for them has
// a constant 1 for the contiguous mode, and a third mode for batches.
template <class Strides>
Strides DenseStrides(int rows, int columns) {
  Strides strides{};
  if constexpr (cute::is_static_v<decltype(cute::get<0>(strides))>) {
    cute::get<1>(strides) = rows;
  } else {
    cute::get<0>(strides) = columns;
  }
  return strides;
}

template <HopperSchedule kSchedule, class MainloopSchedule, class EpilogueSchedule>
void RunGemm(int m, int n, int k, const Half* a, const Half* b, Half* c) {
  constexpr HopperTiling kTiling = TilingOf(kSchedule);
  using Tile = cute::Shape<Int<kTiling.m>, Int<kTiling.n>, Int<kHopperTileDepth>>;
  using Cluster = cute::Shape<Int<kTiling.cluster_m>, Int<kTiling.cluster_n>, Int<1>>;
  using LayoutA = std::conditional_t<kTiling.a_in_rows, RowMajor, ColumnMajor>;
  using LayoutB = std::conditional_t<kTiling.b_in_rows, RowMajor, ColumnMajor>;
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      Sm90, OpClassTensorOp, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto, float,
      float, Half, RowMajor, kAlignment, Half, RowMajor, kAlignment,
      EpilogueSchedule>::CollectiveOp;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      Sm90, OpClassTensorOp, Half, LayoutA, kAlignment, Half, LayoutB, kAlignment, float, Tile,
      Cluster, cutlass::gemm::collective::StageCount<kStages>, MainloopSchedule>::CollectiveOp;
  using Kernel =
      cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop, Epilogue>;
  using Gemm = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;

  const auto strides_c = DenseStrides<typename Kernel::StrideC>(m, n);
  typename Gemm::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                                     {m, n, k},
                                     {a, DenseStrides<typename Kernel::StrideA>(m, k), b,
                                      DenseStrides<typename Kernel::StrideB>(n, k)},
                                     {{1.0F, 1.0F}, c, strides_c, c, strides_c}};
  arguments.hw_info.sm_count = kHopperPersistentBlocks;
  const cutlass::Status status = Gemm()(arguments);
  if (status != cutlass::Status::kSuccess) throw std::runtime_error(cutlassGetStatusString(status));
}

}  // namespace

void HopperGemm(HopperSchedule schedule, int m, int n, int k, const __half* a, const __half* b,
                __half* c) {
  namespace epilogue = cutlass::epilogue;
  namespace gemm = cutlass::gemm;
  using Schedule = HopperSchedule;
  constexpr decltype(&RunGemm<Schedule::kTma, gemm::KernelTma, epilogue::NoSmemWarpSpecialized>)
      kGemms[] = {
          RunGemm<Schedule::kTma, gemm::KernelTma, epilogue::NoSmemWarpSpecialized>,
          RunGemm<Schedule::kWarpSpecialized, gemm::KernelTmaWarpSpecialized,
                  epilogue::NoSmemWarpSpecialized>,
          RunGemm<Schedule::kCooperative, gemm::KernelTmaWarpSpecializedCooperative,
                  epilogue::TmaWarpSpecializedCooperative>,
          RunGemm<Schedule::kPingpong, gemm::KernelTmaWarpSpecializedPingpong,
                  epilogue::TmaWarpSpecialized>,
      };
  kGemms[static_cast<int>(schedule)](m, n, k, reinterpret_cast<const Half*>(a),
                                     reinterpret_cast<const Half*>(b), reinterpret_cast<Half*>(c));
}

}  // namespace warpcheck::test

#endif

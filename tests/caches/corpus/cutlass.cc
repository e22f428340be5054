// The GEMMs of tests/cutlass: one that loads with cp.async, and two that multicast with TMA.

#include "caches/corpus/corpus.h"
#include "cutlass/hopper_gemms.h"
#include "cutlass/kernels.h"

namespace warpcheck::test::caches {
namespace {

using Gemm = std::function<void(int m, int n, int k, const __half* a, const __half* b, __half* c)>;

Work Multiply(const Gemm& gemm, int m, int n, int k) {
  const auto zeros = [](std::size_t rows, std::size_t columns) {
    DeviceArray<__half> matrix(rows * columns);
    CheckCuda(cudaMemset(matrix.data(), 0, matrix.bytes()));
    return matrix;
  };
  return [=, a = zeros(m, k), b = zeros(k, n), c = zeros(m, n)] {
    gemm(m, n, k, a.data(), b.data(), c.data());
  };
}

Gemm On(HopperSchedule schedule) {
  return [=](auto... arguments) { HopperGemm(schedule, arguments...); };
}

}  // namespace

std::vector<Case> CutlassCases() {
  return {
      {"cutlass/sm80_square", Set::kTuning, [] { return Multiply(CutlassGemm, 1024, 1024, 256); }},
      {"cutlass/sm80_tall", Set::kHeldOut, [] { return Multiply(CutlassGemm, 4096, 256, 256); }},
      {"cutlass/sm90_tma", Set::kTuning,
       [] { return Multiply(On(HopperSchedule::kTma), 1024, 1024, 256); }},
      {"cutlass/sm90_specialized", Set::kHeldOut,
       [] { return Multiply(On(HopperSchedule::kWarpSpecialized), 512, 1024, 512); }},
      {"cutlass/sm90_pingpong", Set::kTuning,
       [] { return Multiply(On(HopperSchedule::kPingpong), 512, 512, 512); }},
  };
}

}  // namespace warpcheck::test::caches

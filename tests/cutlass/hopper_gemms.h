// CUTLASS's GEMMs for sm_90a, which load with TMA and multiply with wgmma.

#pragma once

#include <cuda_fp16.h>

namespace warpcheck::test {

// How the kernel shares its work among warps. Each has a tile and a cluster of its own, below.
enum class HopperSchedule {
  kTma,              // Every warp multiplies, and one of them also loads.
  kWarpSpecialized,  // One warpgroup loads, and another multiplies.
  kCooperative,      // Two warpgroups multiply, half a tile each. TMA stores the result.
  kPingpong,         // Two warpgroups multiply, each a tile in its turn. TMA stores the result.
};

struct HopperTiling {
  int m;  // The rows of the product in one tile.
  int n;
  int cluster_m;  // The blocks of a cluster along m, which share their columns of b.
  int cluster_n;
  bool a_in_rows;
  bool b_in_rows;
};

inline constexpr int kHopperTileDepth = 64;  // Along k.
// The last two schedules keep this many blocks busy with tile after tile, whatever the GPU.
inline constexpr int kHopperPersistentBlocks = 4;

constexpr HopperTiling TilingOf(HopperSchedule schedule) {
  switch (schedule) {
    case HopperSchedule::kTma:
      return {/*m=*/64, /*n=*/64, /*cluster_m=*/2, /*cluster_n=*/1, true, false};
    case HopperSchedule::kWarpSpecialized:
      return {/*m=*/64, /*n=*/64, /*cluster_m=*/1, /*cluster_n=*/2, false, true};
    case HopperSchedule::kCooperative:
      return {/*m=*/128, /*n=*/128, /*cluster_m=*/2, /*cluster_n=*/1, true, false};
    default:
      return {/*m=*/64, /*n=*/128, /*cluster_m=*/2, /*cluster_n=*/2, true, true};
  }
}

// c += a × b, with sums in float. `a` is m × k and `b` is k × n, laid out as the schedule's tiling
// says; `c` is m × n, in rows. Throws if CUTLASS refuses.
void HopperGemm(HopperSchedule schedule, int m, int n, int k, const __half* a, const __half* b,
                __half* c);

}  // namespace warpcheck::test

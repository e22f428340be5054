// What the counters say of a matrix product by TMA and wgmma, against closed forms.

#include <cstdlib>

#include <warpcheck/kernels/tma_matmul.h>

#include "selftest/measure_workload.h"
#include "support/tracing.h"

namespace warpcheck::test {
namespace {

constexpr int kTilesAcross = kSide / kernels::kTmaMatmulTile;
// In a step, a block loads a tile of each matrix and multiplies the two.
constexpr int kSteps = kTilesAcross * kTilesAcross * kTilesAcross;
constexpr int kSectorsInATile = kernels::kTmaMatmulTile * kernels::kTmaMatmulTile * 2 / 32;

class TmaMatmul : public KernelTest {
 protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (!IsSkipped() && !kernels::CanMultiplyWithWgmma()) GTEST_SKIP() << "wgmma needs sm_90a";
  }
};

// Each of four warps issues four m64n64k16 in a step. For each, it reads its 16 rows of A and a
// quarter of B's 64 columns. Each is 32 bytes long, and a wavefront delivers 128.
TEST_F(TmaMatmul, WgmmaCostsTheSameInEitherLayout) {
  for (const char* workload : {"matmul_tma_swizzled", "matmul_tma_unswizzled"}) {
    const Profile p = MeasureAndVerify(workload);
    EXPECT_WGMMA_REQUESTS(p.Only("wgmma"), 4 * 4 * kSteps);
    EXPECT_WGMMA_WAVEFRONTS(p, 4 * 4 * kSteps * (16 + 64 / 4) * 32 / 128);
    EXPECT_SHARED_LOAD_REQUESTS(p, 0);
    EXPECT_GLD_REQUESTS(p, 0);
  }
}

TEST_F(TmaMatmul, ASwizzledTileIsOneBoxOfWholeSectors) {
  SKIP_UNDER_TRACE("tensor copies");
  const Profile p =
      MeasureAndVerify("matmul_tma_swizzled", Options().Counters({"tma_load_transactions"}));
  EXPECT_TMA_LOAD_REQUESTS(p.Only("boxes"), 2 * kSteps);
  EXPECT_TMA_LOAD_TRANSACTIONS(p, 2 * kSteps * kSectorsInATile);
}

TEST_F(TmaMatmul, AnUnswizzledOneIsEightBoxesOfHalfSectors) {
  SKIP_UNDER_TRACE("tensor copies");
  const Profile p =
      MeasureAndVerify("matmul_tma_unswizzled", Options().Counters({"tma_load_transactions"}));
  EXPECT_TMA_LOAD_REQUESTS(p.Only("boxes"), 8 * 2 * kSteps);
  EXPECT_TMA_LOAD_TRANSACTIONS(p, 2 * 2 * kSteps * kSectorsInATile);
}

// unswizzled.py runs this, with a folder for its baseline.
TEST_F(TmaMatmul, DISABLED_MatchesABaselineOfItsOwn) {
  SKIP_UNDER_TRACE("tensor copies");
  const bool is_swizzled = std::getenv("UNSWIZZLED") == nullptr;
  EXPECT_BASELINE(MeasureAndVerify(is_swizzled ? "matmul_tma_swizzled" : "matmul_tma_unswizzled"));
}

}  // namespace
}  // namespace warpcheck::test

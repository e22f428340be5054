// Footprints and buffers of cp.async and of TMA.

#include <vector>

#include <warpcheck/kernels/async_copy.h>
#include <warpcheck/kernels/tma_copy.h>

#include "buffers/buffers_test.h"
#include "buffers/kernels.h"

namespace warpcheck::test {
namespace {

using ::testing::Not;

class AsyncCopyBuffers : public BuffersTest {
 protected:
  void SetUp() override {
    BuffersTest::SetUp();
    if (!kernels::CanCopyAsync()) GTEST_SKIP() << "cp.async needs sm_80.";
  }

  Profile SumRows(int passes, kernels::TileLayout layout, const Options& options) const {
    constexpr int kRows = kFloats / kernels::kAsyncRowWords;
    int* const sums = reinterpret_cast<int*>(out);
    return Measure([&] { kernels::SumRowsAsync(sums, memory.As<int>(), kRows, passes, layout); },
                   options);
  }
};

TEST_F(AsyncCopyBuffers, AreReadByTheSourceSide) {
  EXPECT_THAT(SumRows(1, kernels::TileLayout::kSwizzled, InAndOut()).Buffer("in"),
              ReadsEachSectorOnce());
  const Profile p = SumRows(3, kernels::TileLayout::kDense, InAndOut()).Buffer("in");
  EXPECT_LOAD_FOOTPRINT(p, kSectors);
  EXPECT_GLD_TRANSACTIONS(p, 3 * kSectors);
  EXPECT_STORE_FOOTPRINT(p, 0);
}

// Every other row starts in the middle of 32 bytes of shared memory.
TEST_F(AsyncCopyBuffers, ASectorThatIsFetchedAgainIsReadTwice) {
  const Profile p = SumRows(1, kernels::TileLayout::kPadded, InAndOut()).Buffer("in");
  EXPECT_LOAD_FOOTPRINT(p, kSectors);
  EXPECT_GLD_TRANSACTIONS(p, kSectors * 3 / 2);
  EXPECT_THAT(p, Not(ReadsEachSectorOnce()));
}

TEST_F(AsyncCopyBuffers, ARequestIsDividedByItsLanes) {
  const Profile p = SumRows(1, kernels::TileLayout::kDense,
                            Options().Buffer("head", in, 48).Buffer("rest", in + 12, kBytes - 48));
  EXPECT_LOAD_FOOTPRINT(p, kSectors);
  EXPECT_GLD_TRANSACTIONS(p.Buffer("head"), 2);
  EXPECT_GLD_TRANSACTIONS(p.Buffer("rest"), kSectors - 1);
  EXPECT_THAT(p.Buffer("rest"), ReadsEachSectorOnce());
}

class TmaBuffers : public BuffersTest {
 protected:
  void SetUp() override {
    BuffersTest::SetUp();
    if (!kernels::CanUseTma()) GTEST_SKIP() << "TMA needs sm_90.";
  }

  // A backend on a GPU may be blind to these copies. Then it must give no number for them.
  static bool IsBlind(const Profile& p) {
    const std::vector<Gap>& gaps = p.measurement().gaps;
    for (const Gap& gap : gaps) {
      EXPECT_EQ(gap.mechanism, Mechanism::kTma);
      const char* footprint = gap.kind == Kind::kLoad ? "load_footprint" : "store_footprint";
      EXPECT_ERROR(p[footprint], "would be incomplete");
      EXPECT_ERROR(p.Buffer("in")[footprint], "would be incomplete");
    }
    EXPECT_TRUE(gaps.empty() || p.backend() != "model");
    return !gaps.empty();
  }
};

TEST_F(TmaBuffers, WhatLiesOutsideTheTensorIsNotRead) {
  constexpr int kRows = 50;
  constexpr int kColumns = 40;
  constexpr int kMatrixBytes = kRows * kColumns * sizeof(float);
  const Profile p =
      Measure([&] { kernels::CopyByTma(out, in, kRows, kColumns, 32); },
              Options().Buffer("in", in, kMatrixBytes).Buffer("out", out, kMatrixBytes));
  if (IsBlind(p)) return;
  EXPECT_LOAD_FOOTPRINT(p, kMatrixBytes / kSectorBytes);
  EXPECT_THAT(p.Buffer("in"), ReadsEachSectorOnce());
  EXPECT_THAT(p.Buffer("out"), WritesEachSectorOnce());
  EXPECT_TMA_LOAD_TRANSACTIONS(p.Buffer("in"), p["tma_load_transactions"]);
}

TEST_F(TmaBuffers, BoxesOfHalfASectorReadEachTwice) {
  const Profile p = Measure([&] { kernels::CopyByTma(out, in, 256, 16, 4); }, InAndOut());
  if (IsBlind(p)) return;
  EXPECT_LOAD_FOOTPRINT(p.Buffer("in"), kSectors);
  EXPECT_TMA_LOAD_TRANSACTIONS(p.Buffer("in"), 2 * kSectors);
  EXPECT_THAT(p.Buffer("in"), Not(ReadsEachSectorOnce()));
  EXPECT_THAT(p.Buffer("out"), Not(WritesEachSectorOnce()));
}

TEST_F(TmaBuffers, AMulticastReadsOnce) {
  const Profile p = Measure([&] { MulticastAndStore(out, in, 4096); },
                            Options().Buffer("in", in, 4096).Buffer("out", out, 4096));
  if (IsBlind(p)) return;
  EXPECT_TMA_LOAD_TRANSACTIONS(p.Buffer("in"), 2 * 128);
  EXPECT_THAT(p.Buffer("in"), ReadsEachSectorOnce());
  EXPECT_THAT(p.Buffer("out"), WritesEachSectorOnce());
}

TEST_F(TmaBuffers, ACopyIsDividedByItsBytes) {
  const Profile p = Measure([&] { MulticastAndStore(out, in, 4096); },
                            Options().Buffer("in", in + 25, 1000).Buffer("next", in + 275, 4));
  if (IsBlind(p)) return;
  EXPECT_LOAD_FOOTPRINT(p, 128);
  EXPECT_LOAD_FOOTPRINT(p.Buffer("in"), 32);  // Bytes 100 to 1,099 are in sectors 3 to 34.
  EXPECT_LOAD_FOOTPRINT(p.Buffer("next"), 1);
  EXPECT_TMA_LOAD_REQUESTS(p.Buffer("next"), 1);
  EXPECT_THAT(p.Buffer("in"), ReadsEachSectorOnce());
}

}  // namespace
}  // namespace warpcheck::test

// What the counters say of copies by TMA, against closed forms.

#include <stdexcept>

#include <warpcheck/kernels/kernels.h>

#include "selftest/measure_workload.h"
#include "support/tracing.h"

namespace warpcheck::test {
namespace {

constexpr int kFloats = kSide * kSide;
constexpr int kBoxes = kFloats / kernels::kTmaBoxFloats;
constexpr int kSectors = kFloats * sizeof(float) / kSectorBytes;

class TmaCopy : public KernelTest {
 protected:
  void SetUp() override {
    if (!kernels::CanUseTma()) GTEST_SKIP() << "TMA needs sm_90";
  }

  static Profile WithSectors(const Workload& workload) {
    return MeasureAndVerify(
        workload, Options().Counters({"tma_load_transactions", "tma_store_transactions"}));
  }
};

TEST_F(TmaCopy, MakesOneRequestForEachBoxAndNoPlainOnes) {
  const Profile p = MeasureAndVerify("tma_wide_boxes");
  EXPECT_GLD_REQUESTS(p, 0);
  EXPECT_GST_REQUESTS(p, 0);
  EXPECT_SHARED_STORE_REQUESTS(p, 0);
  if (IsGapOfTrace(p, "tma_load_requests") && IsGapOfTrace(p, "tma_store_requests")) return;
  EXPECT_TMA_LOAD_REQUESTS(p.Only("tma-load"), kBoxes);
  EXPECT_TMA_STORE_REQUESTS(p.Only("tma-store"), kBoxes);
}

TEST_F(TmaCopy, RowsOfWholeSectorsMoveEachOnce) {
  SKIP_UNDER_TRACE("tensor copies");
  for (const int box_columns : {8, 128}) {
    SCOPED_TRACE(box_columns);
    const Profile p = WithSectors(TmaCopyWorkload(kSide, kSide, box_columns));
    EXPECT_TMA_LOAD_TRANSACTIONS(p, kSectors);
    EXPECT_TMA_STORE_TRANSACTIONS(p, kSectors);
  }
}

TEST_F(TmaCopy, RowsOfHalfASectorMoveEachTwice) {
  SKIP_UNDER_TRACE("tensor copies");
  constexpr int kRows = 2 * kSide;  // As many as such a box has.
  const Profile p = WithSectors(TmaCopyWorkload(kRows, kSide / 2, /*box_columns=*/4));
  EXPECT_TMA_LOAD_REQUESTS(p, kBoxes);
  EXPECT_TMA_LOAD_TRANSACTIONS(p, 2 * kSectors);
  EXPECT_TMA_STORE_TRANSACTIONS(p, 2 * kSectors);
}

TEST_F(TmaCopy, OnlyALoadPaysForThePartOfABoxOutsideTheMatrix) {
  SKIP_UNDER_TRACE("tensor copies");
  const Profile p = WithSectors(TmaCopyWorkload(kSide, kSide, /*box_columns=*/256));
  EXPECT_TMA_LOAD_REQUESTS(p, 2 * kBoxes);
  EXPECT_TMA_LOAD_TRANSACTIONS(p, 2 * kSectors);
  EXPECT_TMA_STORE_TRANSACTIONS(p, kSectors);
}

TEST_F(TmaCopy, RefusesABoxThatItCannotMake) {
  EXPECT_THAT([] { kernels::CopyByTma(nullptr, nullptr, kSide, kSide, 12); },
              ::testing::ThrowsMessage<std::invalid_argument>(::testing::HasSubstr("is 12.")));
}

}  // namespace
}  // namespace warpcheck::test

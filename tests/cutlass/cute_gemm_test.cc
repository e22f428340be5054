// A GEMM whose swizzle matters only to cp.async, so that no other count shows its loss.

#include "cute_gemm.h"

#include <cstdlib>
#include <vector>

#include "sm80_test.h"

namespace warpcheck::test {
namespace {

constexpr int kM = 2 * kCuteTile;
constexpr int kN = kCuteTile;
constexpr int kK = 3 * kCuteTile;

// Each block copies its rows of both matrices, and each request copies 512 bytes.
constexpr int kCopies = (kM / kCuteTile) * (kN / kCuteTile) * 2 * kCuteTile * kK * 2 / 512;

class CuteGemms : public Sm80Test {
 protected:
  // Checks the product too. Its terms are so small that it is exact.
  static Profile MeasureGemm(bool swizzled) {
    const auto element = [](int row, int k) { return static_cast<float>((row * 7 + k * k) % 11); };
    std::vector<__half> rows(kM * kK);
    for (int i = 0; i < kM * kK; ++i) rows[i] = element(i / kK, i % kK);
    std::vector<float> product(kM * kN);
    for (int i = 0; i < kM * kN; ++i) {
      for (int k = 0; k < kK; ++k) product[i] += element(i / kN, k) * element(i % kN, k);
    }
    const DeviceArray a(rows);  // Its first kN rows serve as `b`.
    const auto c = Floats(kM * kN, 0);
    Profile p = Measure([&] { CuteGemm(kM, kN, kK, a.data(), a.data(), c.data(), swizzled); });
    EXPECT_EQ(c.ToHost(), product);
    return p;
  }
};

TEST_F(CuteGemms, WithASwizzleCopyEachLineInOneWavefront) {
  const Profile p = MeasureGemm(/*swizzled=*/true);
  EXPECT_ASYNC_COPY_REQUESTS(p, kCopies);
  EXPECT_ASYNC_COPY_WAVEFRONTS(p, 4 * kCopies);
  EXPECT_THAT(p, HasNoBankConflicts());
}

TEST_F(CuteGemms, WithoutOneTakeAWavefrontForEachLane) {
  const Profile p = MeasureGemm(/*swizzled=*/false);
  EXPECT_ASYNC_COPY_WAVEFRONTS(p, 32 * kCopies);
  EXPECT_BANK_CONFLICTS(p, 0);
  EXPECT_THAT(p, testing::Not(HasNoBankConflicts()));
}

// tests/support/unswizzled.py runs this, with a folder for its baseline.
TEST_F(CuteGemms, DISABLED_MatchTheirBaseline) {
  EXPECT_BASELINE(MeasureGemm(/*swizzled=*/std::getenv("UNSWIZZLED") == nullptr));
}

}  // namespace
}  // namespace warpcheck::test

// Kernels that come with no source, no PTX and a CUDA runtime of their own.

#include <cublas_v2.h>

#include "programs/program_test.h"

namespace warpcheck::test {
namespace {

using ::testing::Eq;
using ::testing::Ge;

Owned<cublasHandle_t> NewCublas() {
  cublasHandle_t handle = nullptr;
  EXPECT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  return {handle, cublasDestroy};
}

TEST(Cublas, SaxpyReadsBothVectorsAndWritesOne) {
  WARPCHECK_REQUIRE_GPU();
  constexpr int kFloats = 1 << 16;
  constexpr float kAlpha = 3;
  const auto cublas = NewCublas();
  const auto x = Floats(kFloats, 1);
  const auto y = Floats(kFloats, 2);
  const Profile p = Measure(
      [&] { return cublasSaxpy(cublas.get(), kFloats, &kAlpha, x.data(), 1, y.data(), 1); });
  EXPECT_EQ(y.ToHost(), std::vector<float>(kFloats, 5));
  EXPECT_GLD_TRANSACTIONS(p, 2 * kFloats / 8);
  EXPECT_GST_TRANSACTIONS(p, kFloats / 8);
}

// cuBLAS chooses the tiling, so the hardware's own count stands in for a closed form.
TEST(Cublas, SgemmAgreesWithTheHardware) {
  WARPCHECK_REQUIRE_COUNTERS();
  constexpr int kSide = 256;
  constexpr float kOne = 1;
  constexpr float kZero = 0;
  const auto cublas = NewCublas();
  const auto ones = Floats(kSide * kSide, 1);
  const auto product = Floats(kSide * kSide, 0);
  const auto multiply = [&] {
    return cublasSgemm(cublas.get(), CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &kOne,
                       ones.data(), kSide, ones.data(), kSide, &kZero, product.data(), kSide);
  };
  const Profile p = Measure(multiply, Options().Counters({kStoreSectors}));
  EXPECT_EQ(product.ToHost(), std::vector<float>(kSide * kSide, kSide));
  EXPECT_GLD_TRANSACTIONS(p, Ge(2 * kSide * kSide / 8));
  EXPECT_GST_TRANSACTIONS(p, Ge(kSide * kSide / 8));
  EXPECT_GST_TRANSACTIONS(p, Eq(p[kStoreSectors]));
}

}  // namespace
}  // namespace warpcheck::test

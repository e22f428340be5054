#include <warpcheck/kernels/copy.h>
#include <warpcheck/warpcheck.h>

#include "scale.h"

namespace {

constexpr int kCount = 1024;

class Consumer : public warpcheck::KernelTest {
 protected:
  void SetUp() override { ASSERT_EQ(cudaMalloc(&values, 2 * kCount * sizeof(float)), cudaSuccess); }
  void TearDown() override { cudaFree(values); }

  float* values = nullptr;
};

TEST_F(Consumer, MeasuresItsOwnKernel) {
  const auto p = warpcheck::Measure([&] { Scale(values, kCount, 2); });
  EXPECT_GLD_TRANSACTIONS(p, kCount / 4);
  EXPECT_THAT(p, testing::Not(warpcheck::IsCoalesced()));
  EXPECT_THAT(p.sites().at(0).stack.front().file, testing::EndsWith("scale.cu"));
}

// The type puts square brackets in the test's name, which CMake cannot keep in a list.
template <typename>
class Typed : public Consumer {};
TYPED_TEST_SUITE(Typed, float[1], );

TYPED_TEST(Typed, MeasuresAReferenceKernel) {
  float* const values = this->values;
  const auto p =
      warpcheck::Measure([&] { warpcheck::kernels::Copy(values + kCount, values, kCount); });
  EXPECT_GLD_TRANSACTIONS(p, kCount / 8);
}

}  // namespace

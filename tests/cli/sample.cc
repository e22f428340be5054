// A user's tests, before and after a commit that makes some kernels worse and one better.
//
//   SAMPLE_COMMIT=1     is that commit
//   SAMPLE_LABEL=text   labels the baselines of Transpose.Tiled
//   SAMPLE_BROKEN=1     fails Particles.Energy for another reason than its baseline
//   SAMPLE_EARLY=1      fails Copy.Vectorised before it measures
//   SAMPLE_CRASH=1      ends the process in Copy.Vectorised
//   SAMPLE_TEARDOWN=1   fails the tear-down of the suite Histogram

#include <cstdlib>

#include <warpcheck/warpcheck.h>

#include "selftest/measure_workload.h"

namespace warpcheck::test {
namespace {

bool IsSet(const char* variable) { return std::getenv(variable) != nullptr; }

Profile Changing(const char* before, const char* after) {
  return MeasureAndVerify(IsSet("SAMPLE_COMMIT") ? after : before);
}

TEST(Transpose, Tiled) {
  const Profile p = Changing("transpose_padded", "transpose_tiled");
  if (const char* label = std::getenv("SAMPLE_LABEL")) {
    EXPECT_BASELINE(p, label);
  } else {
    EXPECT_BASELINE(p);
  }
}

TEST(Particles, Energy) {
  EXPECT_BASELINE(Changing("energy_from_arrays", "energy_from_structs"));
  EXPECT_FALSE(IsSet("SAMPLE_BROKEN"));
}

TEST(Reduction, Sum) { EXPECT_BASELINE(Changing("reduce_interleaved", "reduce_sequential")); }

TEST(Gather, Records) {
  if (!IsSet("SAMPLE_COMMIT")) GTEST_SKIP();
  EXPECT_BASELINE(MeasureAndVerify("gather_record"));
}

TEST(Copy, Vectorised) {
  ASSERT_FALSE(IsSet("SAMPLE_EARLY"));
  if (IsSet("SAMPLE_CRASH")) std::_Exit(EXIT_FAILURE);
  EXPECT_BASELINE(MeasureAndVerify("copy_vector"));
}

class Histogram : public testing::Test {
 protected:
  static void TearDownTestSuite() { EXPECT_FALSE(IsSet("SAMPLE_TEARDOWN")); }
};

TEST_F(Histogram, InSharedMemory) { EXPECT_BASELINE(MeasureAndVerify("histogram_shared")); }
TEST(Transpose, Swizzled) { EXPECT_BASELINE(MeasureAndVerify("transpose_swizzled")); }

TEST(Copy, Misaligned) { EXPECT_GLD_EFFICIENCY(MeasureAndVerify("copy_misaligned"), 80); }

}  // namespace
}  // namespace warpcheck::test

// Tests for the guard to cover. Only those of the suite Own know of warpcheck. The variables GATHER
// and FILL give the kernels' strides.

#include <cstdlib>
#include <string>
#include <thread>

#include <gtest/gtest.h>

#include <warpcheck/baseline.h>
#include <warpcheck/kernel_test.h>
#include <warpcheck/measure.h>

#include "kernels.h"

namespace {

using warpcheck::Measure;

int Stride(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? 1 : std::stoi(value);
}

void RunGather() { Gather(Stride("GATHER")); }
void RunFill() { Fill(Stride("FILL")); }

TEST(Plain, LaunchesNothing) { EXPECT_EQ(Stride("UNSET"), 1); }
TEST(Plain, Gathers) { RunGather(); }
TEST(Plain, Fills) { RunFill(); }
TEST(Plain, GathersOnAThread) { std::thread(RunGather).join(); }

TEST(Plain, FillsAndGathers) {
  RunFill();
  RunGather();
}

TEST(Plain, HasALaunchRefused) {
  Gather(1, 2048);
  EXPECT_NE(cudaGetLastError(), cudaSuccess);
}

TEST(Plain, Dies) { EXPECT_EXIT((RunGather(), std::exit(3)), testing::ExitedWithCode(3), ""); }

class Fixture : public testing::Test {
 public:
  Fixture() { RunFill(); }
  ~Fixture() override { RunGather(); }
};

TEST_F(Fixture, LaunchesForIt) {}

TEST(Own, Measures) {
  RunFill();
  const auto options = warpcheck::Options().BeforeEachRun(RunFill).Counters({"bank_reads"});
  const warpcheck::Profile p = Measure(RunGather, options);
  EXPECT_EQ(p["kernel_launches"], 1);
  EXPECT_EQ(p["gld_transactions"], 4 * Stride("GATHER"));
  RunGather();
}

TEST(Own, ChecksAll) { EXPECT_BASELINE(Measure(RunGather)); }

TEST(Own, ChecksSome) {
  RunFill();
  EXPECT_BASELINE(Measure(RunGather));
}

TEST(Own, ChecksOneMeasure) {
  const warpcheck::Profile p = Measure(RunGather);
  EXPECT_BASELINE(p);
  EXPECT_BASELINE(p.Loads(), "loads");
  EXPECT_EQ(Measure(RunGather)["kernel_launches"], 1);
}

TEST(Own, ChecksOneKernel) {
  const warpcheck::Profile p = Measure([] {
    RunFill();
    RunGather();
  });
  EXPECT_BASELINE(p.Kernel("gather"));
}

TEST(Own, EndsOnAGpu) {
  RunGather();
  WARPCHECK_REQUIRE_GPU();
}

TEST(Unrecorded, Skips) {
  RunGather();
  GTEST_SKIP();
}

TEST(Unrecorded, Fails) {
  RunGather();
  ADD_FAILURE() << "The result is wrong.";
}

// These would pass without the guard, or without warpcheck.
TEST(Uncounted, IgnoresAFault) { Gather(1 << 20); }

TEST(Uncounted, ExpectsAFault) {
  EXPECT_THROW(Measure([] { Gather(1 << 20); }), warpcheck::Error);
}

}  // namespace

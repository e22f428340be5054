// Options: hardware counters, and the extra runs of the work that they need.

#include "programs/program_test.h"

namespace warpcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::Eq;
using ::testing::Ge;
using ::testing::Le;
using ::testing::Lt;

class Runs : public ProgramTest {
 protected:
  // The driver does some of these with kernels of its own.
  void ReadAmongCopies() const {
    CheckCuda(cudaMemset(out.As<char>() + 1, 0, out.bytes() - 3));
    CheckCuda(cudaMemcpy(out.data(), in.data() + 1, out.bytes(), cudaMemcpyDeviceToDevice));
    Read(2);
    ExpectOutput(1);
  }

  Profile IncrementFromFive(Options options) const {
    options.BeforeEachRun([&] { Fill(out.data(), 5.0F); });
    return Measure([&] { Increment(out.data()); }, options);
  }
};

TEST_F(Runs, CopiesAndMemsetsAreNotCounted) {
  const Profile p = Measure([&] { ReadAmongCopies(); });
  EXPECT_KERNEL_LAUNCHES(p, 1);
  EXPECT_GLD_TRANSACTIONS(p, 2 * kSectors);
  EXPECT_GST_TRANSACTIONS(p, kSectors);
}

TEST_F(Runs, CopiesAndMemsetsAreNotCountedByTheHardware) {
  WARPCHECK_REQUIRE_COUNTERS();
  const Profile p =
      Measure([&] { ReadAmongCopies(); }, Options().Counters({kLoadSectors, kStoreSectors}));
  EXPECT_METRIC(p, kLoadSectors, Eq(2 * kSectors));
  EXPECT_METRIC(p, kStoreSectors, Eq(kSectors));
}

TEST_F(Runs, TheHardwareCountsMoreLaunchesThanOneBatchHolds) {
  WARPCHECK_REQUIRE_COUNTERS();
  constexpr int kLaunches = 600;
  const auto work = [&] {
    for (int i = 0; i < kLaunches; ++i) ReadAmongCopies();
  };
  const Profile p = Measure(work, Options().Counters({kStoreSectors}));
  EXPECT_METRIC(p, kStoreSectors, Eq(kLaunches * kSectors));
}

TEST_F(Runs, BeforeEachRunComesFirstAndIsNotCounted) {
  const Profile p = IncrementFromFive(Options());
  ExpectOutput(6);
  EXPECT_KERNEL_LAUNCHES(p, 1);
  EXPECT_GST_TRANSACTIONS(p, kSectors);
}

TEST_F(Runs, BeforeEachRunRestoresTheInputsForEveryPass) {
  WARPCHECK_REQUIRE_COUNTERS();
  const Profile p = IncrementFromFive(Options().Counters(
      {kStoreSectors, "bank_reads", "bank_writes", "lsu_requests", "l2_read_transactions",
       "l2_write_transactions", "dram_read_transactions", "l1_hit_rate", "l2_hit_rate"}));
  ExpectOutput(6);
  EXPECT_KERNEL_LAUNCHES(p, 1);
  EXPECT_GST_TRANSACTIONS(p, kSectors);
  EXPECT_METRIC(p, kStoreSectors, Eq(kSectors));
}

class HardwareCounters : public ProgramTest {};

TEST_F(HardwareCounters, L2StartsColdUnlessItIsToBeWarm) {
  WARPCHECK_REQUIRE_COUNTERS();
  constexpr int kFloats = 1 << 17;  // Both arrays fit the smallest L2.
  const auto from = Floats(kFloats, 1);
  const auto to = Floats(kFloats, 0);
  const auto copy = [&] { StridedRead(to.data(), from.data(), 1, nullptr, kFloats / kBlockSize); };
  Options options = Options().Counters({"dram_read_transactions"});
  EXPECT_DRAM_READ_TRANSACTIONS(Measure(copy, options), kFloats / 8);
  EXPECT_DRAM_READ_TRANSACTIONS(Measure(copy, options.WarmCache()), Lt(kFloats / 8 / 4));
}

TEST_F(HardwareCounters, RawNamesAreSummedOverLaunches) {
  WARPCHECK_REQUIRE_COUNTERS();
  constexpr int kLaunches = 40;
  const auto work = [&] {
    for (int i = 0; i < kLaunches; ++i) Read(4);
  };
  const Profile p = Measure(work, Options().Counters({kLoadSectors}));
  EXPECT_GLD_TRANSACTIONS(p, kLaunches * 4 * kSectors);
  EXPECT_METRIC(p, kLoadSectors, Eq(kLaunches * 4 * kSectors));
}

TEST_F(HardwareCounters, DifferentSetsTakeTurns) {
  WARPCHECK_REQUIRE_COUNTERS();
  for (int round = 0; round < 2; ++round) {
    const Profile loads = Measure([&] { Read(2); }, Options().Counters({kLoadSectors}));
    EXPECT_METRIC(loads, kLoadSectors, Eq(2 * kSectors));
    EXPECT_FALSE(loads.Has(kStoreSectors));

    const Profile stores = Measure([&] { Read(2); }, Options().Counters({kStoreSectors}));
    EXPECT_METRIC(stores, kStoreSectors, Eq(kSectors));
    EXPECT_THAT([&] { stores[kLoadSectors]; }, FailsWith("was not collected"));
  }
}

TEST_F(HardwareCounters, ARateNeedsExactlyOneLaunch) {
  WARPCHECK_REQUIRE_COUNTERS();
  const Options rate = Options().Counters({"l1_hit_rate"});
  const auto twice = [&] {
    Read(0);
    Read(0);
  };
  EXPECT_THAT([&] { Measure(twice, rate)["l1_hit_rate"]; }, FailsWith("launch"));
  EXPECT_L1_HIT_RATE(Measure([&] { Read(0); }, rate), AllOf(Ge(0), Le(100)));
}

}  // namespace
}  // namespace warpcheck::test

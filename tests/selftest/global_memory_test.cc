// What the counters say of global and local memory, against closed forms.

#include <algorithm>

#include <warpcheck/kernels/kernels.h>

#include "selftest/measure_workload.h"

namespace warpcheck::test {
namespace {

using kernels::CachePolicy;
using ::testing::Gt;
using ::testing::Lt;

constexpr int kFloatsPerSector = 8;
constexpr int kMatrixSectors = kSide * kSide / kFloatsPerSector;

class Matmul : public KernelTest {};

// Counting A's broadcast once for each block would give 128³ ÷ 32 + 128³ ÷ 128 = 81,920 requests.
TEST_F(Matmul, NaiveLoadsTheBroadcastOnceForEachWarp) {
  const Profile p = MeasureAndVerify("matmul_naive");
  EXPECT_GLD_REQUESTS(p, 131'072);
  EXPECT_GLD_TRANSACTIONS(p, 327'680);
  EXPECT_GLD_IDEAL_TRANSACTIONS(p, 327'680);
  EXPECT_GST_REQUESTS(p, kMatrixWarps);
  EXPECT_GST_TRANSACTIONS(p, kMatrixSectors);

  EXPECT_GLD_REQUESTS(p.Only("broadcast-a"), kSide * kMatrixWarps);
  EXPECT_GLD_TRANSACTIONS_PER_REQUEST(p.Only("broadcast-a"), 1);
  EXPECT_GLD_TRANSACTIONS_PER_REQUEST(p.Only("row-of-b"), 4);
}

// For each 32 steps of k, a warp loads 32 × (1 + 4) sectors without tiles, and 4 + 4 with them.
TEST_F(Matmul, TilesCutTheSectorsTwentyfold) {
  const Profile p = MeasureAndVerify("matmul_tiled");
  EXPECT_GLD_REQUESTS(p, 131'072 / kernels::kMatmulTile);
  EXPECT_GLD_TRANSACTIONS(p, 327'680 / 20);
  EXPECT_GST_TRANSACTIONS(p, kMatrixSectors);
}

class LogicalAndPhysical : public KernelTest {};

TEST_F(LogicalAndPhysical, TransactionsDoNotDependOnTheBlockSize) {
  for (const int block_size : {32, 96, 256, 1024}) {
    const Profile p = MeasureAndVerify(RereadWorkload(kThreads, block_size));
    EXPECT_GLD_TRANSACTIONS(p, kPasses * kThreads / kFloatsPerSector) << "blocks of " << block_size;
  }
}

TEST_F(LogicalAndPhysical, RereadDataComesFromDramOnce) {
  WARPCHECK_REQUIRE_COUNTERS();
  constexpr int kFloats = 1 << 17;  // With the output, it fits the smallest L2.
  const Profile p = MeasureAndVerify(RereadWorkload(kFloats, 256),
                                     Options().Counters({"dram_read_transactions"}));
  EXPECT_GLD_TRANSACTIONS(p, kPasses * kFloats / kFloatsPerSector);
  EXPECT_DRAM_READ_TRANSACTIONS(p, kFloats / kFloatsPerSector);
}

TEST_F(LogicalAndPhysical, APrivateTableIsNoGlobalTraffic) {
  constexpr int kSectors = kTableThreads / kFloatsPerSector;
  const Profile p = MeasureAndVerify("private_table");
  EXPECT_GLD_TRANSACTIONS(p, kSectors);
  EXPECT_GST_TRANSACTIONS(p, kSectors);
  EXPECT_LOCAL_STORE_TRANSACTIONS(p, kernels::kPrivateTableSize * kSectors);
  EXPECT_LOCAL_LOAD_TRANSACTIONS(p, kernels::kPrivateTableSize * kSectors);
}

// At 1 KiB each, the tables of the resident threads are several times the size of L2.
TEST_F(LogicalAndPhysical, LocalTrafficReachesDram) {
  WARPCHECK_REQUIRE_COUNTERS();
  constexpr int kManyThreads = 1 << 19;
  constexpr int kSectors = kManyThreads / kFloatsPerSector;
  const Profile p = MeasureAndVerify(PrivateTableWorkload(kManyThreads),
                                     Options().Counters({"dram_write_transactions"}));
  EXPECT_GST_TRANSACTIONS(p, kSectors);
  EXPECT_DRAM_WRITE_TRANSACTIONS(p, Gt(20 * kSectors));
}

class TransactionSize : public KernelTest, public ::testing::WithParamInterface<CachePolicy> {};

TEST_P(TransactionSize, AnAlignedWarpIsOneLineOfFourSectors) {
  const Profile p = MeasureAndVerify(StridedCopyWorkload(GetParam(), 0, 1));
  EXPECT_GLD_REQUESTS(p, kWarps);
  EXPECT_GLD_LINES(p, kWarps);
  EXPECT_GLD_TRANSACTIONS(p, 4 * kWarps);
  EXPECT_GLD_EFFICIENCY(p, 100);
}

TEST_P(TransactionSize, AnOffsetAddsASectorAndALine) {
  for (const int offset : {1, 4, 7, 8, 9, 16, 31, 32}) {
    SCOPED_TRACE(::testing::Message() << "offset " << offset);
    const Profile p = MeasureAndVerify(StridedCopyWorkload(GetParam(), offset, 1));
    EXPECT_GLD_TRANSACTIONS(p, (offset % kFloatsPerSector == 0 ? 4 : 5) * kWarps);
    EXPECT_GLD_LINES(p, (offset % 32 == 0 ? 1 : 2) * kWarps);
    EXPECT_GLD_IDEAL_TRANSACTIONS(p, 4 * kWarps);
  }
}

TEST_P(TransactionSize, AStrideMultipliesThemUntilEachLaneHasItsOwn) {
  for (const int stride : {0, 2, 3, 4, 8, 16, 32, 33}) {
    SCOPED_TRACE(::testing::Message() << "stride " << stride);
    const Profile p = MeasureAndVerify(StridedCopyWorkload(GetParam(), 0, stride));
    EXPECT_GLD_TRANSACTIONS(p, std::clamp(4 * stride, 1, 32) * kWarps);
    EXPECT_GLD_LINES(p, std::clamp(stride, 1, 32) * kWarps);
    EXPECT_GLD_IDEAL_TRANSACTIONS(p, (stride == 0 ? 1 : 4) * kWarps);
  }
}

INSTANTIATE_TEST_SUITE_P(, TransactionSize,
                         ::testing::Values(CachePolicy::kThroughL1, CachePolicy::kPastL1),
                         [](const auto& test) {
                           return test.param == CachePolicy::kThroughL1 ? "ThroughL1" : "PastL1";
                         });

class Copy : public KernelTest {};

TEST_F(Copy, VectorsMoveFourTimesAsMuchInEachRequest) {
  const Profile scalar = MeasureAndVerify("copy_scalar");
  EXPECT_GLD_REQUESTS(scalar, kWarps);
  EXPECT_GLD_TRANSACTIONS(scalar, 4 * kWarps);

  const Profile vector = MeasureAndVerify("copy_vector");
  EXPECT_GLD_REQUESTS(vector, kWarps);
  EXPECT_GLD_TRANSACTIONS(vector, 16 * kWarps);
  EXPECT_GST_TRANSACTIONS(vector, 16 * kWarps);
  EXPECT_GST_LINES(vector, 4 * kWarps);
}

class Gather : public KernelTest {};

TEST_F(Gather, AnIntUsesAnEighthOfItsSector) {
  const Profile p = MeasureAndVerify("gather_int");
  EXPECT_GLD_REQUESTS(p, kWarps);
  EXPECT_GLD_TRANSACTIONS(p, kThreads);
  EXPECT_GLD_EFFICIENCY(p, 12.5);
}

TEST_F(Gather, AnInt4UsesHalf) {
  const Profile p = MeasureAndVerify("gather_int4");
  EXPECT_GLD_REQUESTS(p, kWarps);
  EXPECT_GLD_TRANSACTIONS(p, kThreads);
  EXPECT_GLD_EFFICIENCY(p, 50);
}

// The record fills one sector, and each of its two instructions pays for all of it.
TEST_F(Gather, TheHalvesOfARecordNeverCoalesce) {
  const Profile p = MeasureAndVerify("gather_record");
  EXPECT_EQ(p.Loads().sites().size(), 2U);
  EXPECT_GLD_REQUESTS(p, 2 * kWarps);
  EXPECT_GLD_TRANSACTIONS(p, 2 * kThreads);
  EXPECT_GLD_EFFICIENCY(p, 50);
}

class Particles : public KernelTest {};

TEST_F(Particles, EachFieldOfAStructTouchesAllFourFieldsSectors) {
  const Profile p = MeasureAndVerify("energy_from_structs");
  EXPECT_GLD_REQUESTS(p, 4 * kWarps);
  EXPECT_GLD_TRANSACTIONS_PER_REQUEST(p, 16);
  EXPECT_GLD_EFFICIENCY(p, 25);
}

TEST_F(Particles, ArraysAreReadOnce) {
  const Profile p = MeasureAndVerify("energy_from_arrays");
  EXPECT_GLD_REQUESTS(p, 4 * kWarps);
  EXPECT_GLD_TRANSACTIONS_PER_REQUEST(p, 4);
  EXPECT_GLD_EFFICIENCY(p, 100);
}

class Spill : public KernelTest {};

TEST_F(Spill, ChangesNoGlobalMetric) {
  for (const char* name : {"mix_in_registers", "mix_spilling"}) {
    const Profile p = MeasureAndVerify(name);
    EXPECT_GLD_TRANSACTIONS(p, 4 * kernels::kMixWords * kWarps) << name;
    EXPECT_GST_TRANSACTIONS(p, 4 * kernels::kMixWords * kWarps) << name;
  }
}

// ptxas chooses what to spill, but at least the words that 32 registers can't hold.
TEST_F(Spill, GoesThroughLocalMemory) {
  WARPCHECK_REQUIRE_COUNTERS();
  constexpr int kLeastSectors = 4 * (kernels::kMixWords - 32) * kWarps;
  const Profile p = MeasureAndVerify("mix_spilling");
  EXPECT_REGISTERS_PER_THREAD(p, Lt(kernels::kMixWords));
  EXPECT_LOCAL_STORE_TRANSACTIONS(p, Gt(kLeastSectors));
  EXPECT_LOCAL_LOAD_TRANSACTIONS(p, Gt(kLeastSectors));
}

}  // namespace
}  // namespace warpcheck::test

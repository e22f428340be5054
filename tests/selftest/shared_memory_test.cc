// What the counters say of shared memory and atomics, against closed forms.

#include <ostream>

#include <warpcheck/kernels/kernels.h>

#include "selftest/measure_workload.h"
#include "support/tracing.h"

namespace warpcheck::test {
namespace {

using ::testing::Ge;

// What one warp's load costs.
struct BankCase {
  int width;
  int stride;
  int wavefronts;
  int ideal;
  int bank_reads;
};

void PrintTo(const BankCase& each, std::ostream* out) {
  *out << "Width" << each.width << "Stride" << each.stride;
}

constexpr BankCase kBankCases[] = {
    {.width = 4, .stride = 1, .wavefronts = 1, .ideal = 1, .bank_reads = 32},
    {.width = 4, .stride = 0, .wavefronts = 1, .ideal = 1, .bank_reads = 1},
    {.width = 4, .stride = 2, .wavefronts = 2, .ideal = 1, .bank_reads = 32},
    {.width = 4, .stride = 8, .wavefronts = 8, .ideal = 1, .bank_reads = 32},
    {.width = 4, .stride = 32, .wavefronts = 32, .ideal = 1, .bank_reads = 32},
    {.width = 4, .stride = 33, .wavefronts = 1, .ideal = 1, .bank_reads = 32},
    // Wider loads are served by half-warps and quarter-warps, or twice that when lanes pair up.
    {.width = 8, .stride = 1, .wavefronts = 2, .ideal = 2, .bank_reads = 64},
    {.width = 8, .stride = 0, .wavefronts = 1, .ideal = 1, .bank_reads = 2},
    {.width = 8, .stride = 16, .wavefronts = 32, .ideal = 2, .bank_reads = 64},
    {.width = 16, .stride = 1, .wavefronts = 4, .ideal = 4, .bank_reads = 128},
    {.width = 16, .stride = 0, .wavefronts = 2, .ideal = 2, .bank_reads = 8},
    {.width = 16, .stride = 8, .wavefronts = 32, .ideal = 4, .bank_reads = 128},
};

class Banks : public KernelTest, public ::testing::WithParamInterface<BankCase> {};

TEST_P(Banks, WavefrontsAndBankReads) {
  const BankCase& each = GetParam();
  const Profile p = MeasureAndVerify(BanksWorkload(each.width, each.stride),
                                     IsTraced() ? Options() : Options().Counters({"bank_reads"}));
  EXPECT_SHARED_LOAD_REQUESTS(p, kBankLoads);
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, each.wavefronts * kBankLoads);
  EXPECT_SHARED_LOAD_IDEAL_TRANSACTIONS(p, each.ideal * kBankLoads);
  EXPECT_BANK_CONFLICTS(p, (each.wavefronts - each.ideal) * kBankLoads);
  if (IsTraced()) return;  // It has no hardware counters.
  EXPECT_BANK_READS(p, each.bank_reads * kBankLoads);
}

INSTANTIATE_TEST_SUITE_P(, Banks, ::testing::ValuesIn(kBankCases),
                         ::testing::PrintToStringParamName());

class Broadcast : public KernelTest {};

TEST_F(Broadcast, MakesAsManyRequestsAndFarFewerBankReads) {
  WARPCHECK_REQUIRE_COUNTERS();
  const Options counters = Options().Counters({"lsu_requests", "bank_reads"});
  const Profile consecutive = MeasureAndVerify("banks_consecutive", counters);
  const Profile broadcast = MeasureAndVerify("banks_broadcast", counters);
  EXPECT_LSU_REQUESTS(broadcast, Ge(kBankLoads));
  EXPECT_LSU_REQUESTS(broadcast, consecutive["lsu_requests"]);
  EXPECT_BANK_READS(broadcast, consecutive["bank_reads"] / 32);
}

class AsyncCopy : public KernelTest {
 protected:
  // A warp's request copies four rows. As many requests read the tile.
  static constexpr int kRequests = kAsyncPasses * kAsyncRows / 4;

  void SetUp() override {
    if (!kernels::CanCopyAsync()) GTEST_SKIP() << "cp.async needs sm_80";
  }
};

TEST_F(AsyncCopy, IsAGlobalLoadAndNoSharedStore) {
  const Profile p = MeasureAndVerify("async_copy");
  EXPECT_GLD_REQUESTS(p.Only("cp-async"), kWarps);
  EXPECT_GLD_TRANSACTIONS(p, 16 * kWarps);
  EXPECT_GLD_EFFICIENCY(p, 100);
  EXPECT_SHARED_STORE_REQUESTS(p, 0);
  EXPECT_SHARED_LOAD_REQUESTS(p, kWarps);
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, 4 * kWarps);
}

TEST_F(AsyncCopy, ADenseTileIsCheapToFillAndDearToRead) {
  const Profile p = MeasureAndVerify("async_dense");
  EXPECT_ASYNC_COPY_REQUESTS(p.Only("fill-tile"), kRequests);
  EXPECT_ASYNC_COPY_WAVEFRONTS(p, 4 * kRequests);
  EXPECT_GLD_TRANSACTIONS(p, 16 * kRequests);
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, 32 * kRequests);
  EXPECT_THAT(p.Only("fill-tile"), HasNoBankConflicts());
  EXPECT_THAT(p.Only("read-tile"), ::testing::Not(HasNoBankConflicts()));
}

// Of every eight rows, one fills a row of the banks, in one wavefront. Three start at another
// sector and lie across two rows. The other four start in the middle of a sector, so the halves of
// each sector are fetched and written apart: that is three wavefronts if one chunk lies across the
// boundary, and otherwise four.
TEST_F(AsyncCopy, PaddingMovesTheCostIntoTheCopy) {
  const Profile p = MeasureAndVerify("async_padded");
  EXPECT_ASYNC_COPY_WAVEFRONTS(p, (1 + 3 * 2 + 2 * 3 + 2 * 4) * kRequests / 2);
  EXPECT_GLD_TRANSACTIONS(p, 24 * kRequests);
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, 4 * kRequests);
  EXPECT_BANK_CONFLICTS(p, 0);
  EXPECT_THAT(p.Only("fill-tile"), ::testing::Not(HasNoBankConflicts()));
}

TEST_F(AsyncCopy, ASwizzleMakesBothCheap) {
  const Profile p = MeasureAndVerify("async_swizzled");
  EXPECT_ASYNC_COPY_WAVEFRONTS(p, 4 * kRequests);
  EXPECT_GLD_TRANSACTIONS(p, 16 * kRequests);
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, 4 * kRequests);
  EXPECT_THAT(p, HasNoBankConflicts());
}

class LoadMatrix : public KernelTest {};

TEST_F(LoadMatrix, TakesOneWavefrontForEachPaddedMatrix) {
  const Profile p = MeasureAndVerify("fragments_padded");
  EXPECT_SHARED_LOAD_REQUESTS(p, kWarps);
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, 4 * kWarps);
  EXPECT_SHARED_STORE_TRANSACTIONS(p, 4 * kWarps);
  EXPECT_BANK_CONFLICTS(p, 0);
}

TEST_F(LoadMatrix, TakesOneForEachRowOfADenseMatrix) {
  const Profile p = MeasureAndVerify("fragments_dense");
  EXPECT_SHARED_LOAD_REQUESTS(p, kWarps);
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, 4 * 8 * kWarps);
  EXPECT_SHARED_LOAD_IDEAL_TRANSACTIONS(p, 4 * kWarps);
}

class TiledMatmul : public KernelTest {};

// A warp reads 32 rows of B's tile, and one row of A's, which ptxas merges into eight 16-byte
// broadcasts of two wavefronts each.
TEST_F(TiledMatmul, ReadsItsTilesWithoutConflicts) {
  constexpr int kWarpSteps = kMatrixWarps * kSide / kernels::kMatmulTile;
  const Profile p = MeasureAndVerify("matmul_tiled");
  EXPECT_SHARED_STORE_TRANSACTIONS(p, 2 * kWarpSteps);
  EXPECT_SHARED_LOAD_REQUESTS(p, (32 + 8) * kWarpSteps);
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, (32 + 8 * 2) * kWarpSteps);
  EXPECT_BANK_CONFLICTS(p, 0);
}

class Transpose : public KernelTest {};

TEST_F(Transpose, NaiveWritesASectorForEachElement) {
  const Profile p = MeasureAndVerify("transpose_naive");
  EXPECT_GLD_TRANSACTIONS(p, 4 * kMatrixWarps);
  EXPECT_GST_TRANSACTIONS(p, kSide * kSide);
  EXPECT_GST_EFFICIENCY(p, 12.5);
  EXPECT_SHARED_LOAD_REQUESTS(p, 0);
}

TEST_F(Transpose, ATileMovesTheCostIntoBankConflicts) {
  const Profile p = MeasureAndVerify("transpose_tiled");
  EXPECT_GLD_TRANSACTIONS(p, 4 * kMatrixWarps);
  EXPECT_GST_TRANSACTIONS(p, 4 * kMatrixWarps);
  EXPECT_SHARED_STORE_TRANSACTIONS(p, kMatrixWarps);
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, 32 * kMatrixWarps);
  EXPECT_BANK_CONFLICTS(p, 31 * kMatrixWarps);
}

TEST_F(Transpose, PaddingOrASwizzleRemovesThem) {
  for (const char* name : {"transpose_padded", "transpose_swizzled"}) {
    SCOPED_TRACE(name);
    const Profile p = MeasureAndVerify(name);
    EXPECT_GLD_TRANSACTIONS(p, 4 * kMatrixWarps);
    EXPECT_GST_TRANSACTIONS(p, 4 * kMatrixWarps);
    EXPECT_SHARED_STORE_TRANSACTIONS(p, kMatrixWarps);
    EXPECT_SHARED_LOAD_TRANSACTIONS(p, kMatrixWarps);
    EXPECT_BANK_CONFLICTS(p, 0);
  }
}

// Each round makes two loads and a store of the same shape, with 128, 64 … 1 threads.
class Reduction : public KernelTest {
 protected:
  static constexpr int kBlocks = kThreads / kernels::kReductionBlock;
  static constexpr int kActiveWarps = 4 + 2 + 1 + 1 + 1 + 1 + 1 + 1;
};

TEST_F(Reduction, SequentialTakesOneWavefrontForEachActiveWarp) {
  const Profile p = MeasureAndVerify("reduce_sequential");
  EXPECT_GLD_TRANSACTIONS(p, 4 * kWarps);
  EXPECT_GST_TRANSACTIONS(p, kBlocks);
  EXPECT_SHARED_LOAD_REQUESTS(p, (2 * kActiveWarps + 1) * kBlocks);
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, (2 * kActiveWarps + 1) * kBlocks);
  EXPECT_SHARED_STORE_TRANSACTIONS(p, kActiveWarps * kBlocks + kWarps);
  EXPECT_BANK_CONFLICTS(p, 0);
}

// Bank 0 serves one word from each of the eight rows of banks, until fewer threads remain.
TEST_F(Reduction, InterleavedGetsNoCheaperUntilFourThreadsRemain) {
  constexpr int kWavefronts = 8 + 8 + 8 + 8 + 8 + 4 + 2 + 1;
  const Profile rounds = MeasureAndVerify("reduce_interleaved").Only("interleaved");
  EXPECT_SHARED_LOAD_REQUESTS(rounds, 2 * kActiveWarps * kBlocks);
  EXPECT_SHARED_LOAD_TRANSACTIONS(rounds, 2 * kWavefronts * kBlocks);
  EXPECT_SHARED_STORE_TRANSACTIONS(rounds, kWavefronts * kBlocks);
  EXPECT_BANK_CONFLICTS(rounds, 3 * (kWavefronts - kActiveWarps) * kBlocks);
}

class Histogram : public KernelTest {};

TEST_F(Histogram, GlobalAtomicsAreNeitherLoadsNorStores) {
  const Profile p = MeasureAndVerify("histogram_global");
  EXPECT_GLOBAL_ATOMIC_REQUESTS(p, kWarps);
  EXPECT_GLOBAL_ATOMIC_TRANSACTIONS(p, 4 * kWarps);
  EXPECT_GLD_TRANSACTIONS(p, kWarps);
  EXPECT_GST_REQUESTS(p, 0);
}

TEST_F(Histogram, SharedBinsLeaveOneGlobalAtomicForEachBinAndBlock) {
  constexpr int kFlushes = kernels::kHistogramBins * kThreads / kernels::kHistogramValuesPerBlock;
  const Profile p = MeasureAndVerify("histogram_shared");
  EXPECT_SHARED_ATOMIC_REQUESTS(p, kWarps);
  EXPECT_SHARED_ATOMIC_TRANSACTIONS(p, kWarps);
  EXPECT_GLOBAL_ATOMIC_REQUESTS(p, kFlushes / 32);
  EXPECT_GLOBAL_ATOMIC_TRANSACTIONS(p, kFlushes / 8);
}

}  // namespace
}  // namespace warpcheck::test

// The costs of cp.async. CUPTI cannot count a cp.async.cg that ptxas guards with predicate P0, so
// on a GPU a guarded copy may be a gap. It is never another number.

#include <functional>

#include "programs/async_copy_kernels.h"
#include "programs/program_test.h"

namespace warpcheck::test {
namespace {

class AsyncCopies : public KernelTest {
 protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (!IsSkipped() && !HasAsyncCopies()) GTEST_SKIP() << "cp.async needs code for sm_80.";
  }

  // Where there is a gap, the way that its error names must give the count.
  static Profile ExpectSectorsOrGap(const std::function<void()>& work, int sectors) {
    Profile p = Measure(work);
    if (p.backend() == "gpu" && !p.Has("gld_transactions")) {
      EXPECT_THAT([&] { p["gld_transactions"]; }, FailsWith(kFetchedSectors));
      EXPECT_THAT([&] { p["async_copy_wavefronts"]; }, FailsWith("predicate P0"));
      EXPECT_EQ(Measure(work, Options().Counters({kFetchedSectors}))[kFetchedSectors], sectors);
    } else {
      EXPECT_GLD_TRANSACTIONS(p, sectors);
    }
    return p;
  }

  const DeviceArray<float> in = Floats(kCopiedFloats, 1);
};

TEST_F(AsyncCopies, CountOnlyTheLanesThatTheirGuardLetsThrough) {
  ExpectSectorsOrGap([&] { CopyUnderOneGuard(in.data(), 8); }, 4);
  ExpectSectorsOrGap([&] { CopyUnderManyGuards(in.data(), 0xff, -1); }, kGuardedCopies * 16);
  for (int k = 0; k < kGuardedCopies; ++k) {
    ExpectSectorsOrGap([&] { CopyUnderManyGuards(in.data(), 1U << k, -1); }, 16);
  }
}

TEST_F(AsyncCopies, AreCountedWhereTheGuardLetsAllLanesThroughOrNone) {
  EXPECT_GLD_TRANSACTIONS(Measure([&] { CopyUnderOneGuard(in.data(), 32); }), 16);
  EXPECT_GLD_TRANSACTIONS(Measure([&] { CopyUnderOneGuard(in.data(), 0); }), 0);
}

TEST_F(AsyncCopies, WithAStrideNeverPassAsCoalesced) {
  for (int k = 0; k < kGuardedCopies; ++k) {
    const Profile p = ExpectSectorsOrGap([&] { CopyUnderManyGuards(in.data(), 0xff, k); },
                                         (kGuardedCopies + 1) * 16);
    if (p.Has("gld_transactions")) {
      EXPECT_THAT(p, testing::Not(IsCoalesced()));
    } else {
      EXPECT_THAT([&] { testing::Value(p, IsCoalesced()); }, FailsWith("predicate P0"));
    }
  }
}

TEST_F(AsyncCopies, WithASourceSizeInPlaceOfAGuardAreCounted) {
  EXPECT_GLD_TRANSACTIONS(Measure([&] { CopyOrFillWithZeros(in.data(), 8); }), 4);
}

// The rows touch 20 sectors, but one that feeds two 32-byte blocks of shared memory is fetched
// twice.
TEST_F(AsyncCopies, CountASectorForEachBlockThatItGoesTo) {
  EXPECT_GLD_TRANSACTIONS(Measure([&] { CopyMisalignedRows(in.data()); }), 24);
}

TEST_F(AsyncCopies, ConflictOnlyWhereTheDestinationIsAtFault) {
  const struct {
    const char* what;
    TileCopy copy;
    int wavefronts;
    bool conflicts;
  } cases[] = {
      {"whole lines", {}, 4, false},
      {"half lines", {.row_bytes = 64}, 8, false},
      {"a line for each lane", {.row_bytes = 16}, 32, false},
      {"rows that straddle lines", {.source_pitch = 160}, 7, false},
      {"rows that straddle sectors", {.row_bytes = 64, .source_pitch = 80}, 15, false},
      {"half of the rows are zeros", {.row_bytes = 64, .rows_read = 4}, 10, false},
      {"all rows are zeros", {.rows_read = 0}, 4, false},
      {"padded by a chunk", {.tile_pitch = 144}, 10, true},
      {"padded by a sector", {.tile_pitch = 160}, 7, true},
      {"half lines, padded", {.row_bytes = 64, .tile_pitch = 80}, 15, true},
      {"transposed", {.tile_pitch = 16, .tile_stride = 128}, 32, true},
      {"transposed, from anywhere",
       {.source_pitch = 144, .tile_pitch = 16, .tile_stride = 128},
       32,
       true},
      {"whole lines, with a size", {.has_source_size = true}, 8, false},
      {"half lines, with a size", {.row_bytes = 64, .has_source_size = true}, 16, false},
      {"straddling sectors, with a size",
       {.row_bytes = 64, .source_pitch = 80, .has_source_size = true},
       23,
       false},
      {"padded, with a size", {.tile_pitch = 144, .has_source_size = true}, 14, true},
      {"half lines, padded, with a size",
       {.row_bytes = 64, .tile_pitch = 80, .has_source_size = true},
       27,
       true},
      {"half a warp, half lines, with a size",
       {.row_bytes = 64, .has_source_size = true, .lanes = 16},
       8,
       false},
      {"the same in many blocks",
       {.row_bytes = 64, .has_source_size = true, .lanes = 16, .blocks = 10},
       80,
       false},
      {"one row, with a size", {.row_bytes = 64, .has_source_size = true, .lanes = 4}, 2, false},
      {"five rows, with a size",
       {.row_bytes = 64, .has_source_size = true, .lanes = 20},
       10,
       false},
      {"five rows", {.row_bytes = 64, .lanes = 20}, 5, false},
      {"half a warp, padded, with a size",
       {.tile_pitch = 144, .has_source_size = true, .lanes = 16},
       6,
       true},
      {".ca, padded", {.past_l1 = false, .tile_pitch = 144}, 4, false},
      {".ca, half lines", {.past_l1 = false, .row_bytes = 64}, 8, false},
      {".ca, strided", {.past_l1 = false, .tile_pitch = 256, .tile_stride = 32}, 8, true},
      {"doubles", {.width = 8, .row_bytes = 32}, 8, false},
      {"doubles, strided", {.width = 8, .tile_pitch = 256, .tile_stride = 16}, 4, true},
      {"words, transposed",
       {.width = 4, .row_bytes = 32, .tile_pitch = 4, .tile_stride = 128},
       11,
       true},
      {"words, transposed and padded",
       {.width = 4, .row_bytes = 32, .tile_pitch = 4, .tile_stride = 144},
       4,
       false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.what);
    const Profile p = Measure([&] { CopyTile(in.data(), each.copy); });
    EXPECT_ASYNC_COPY_WAVEFRONTS(p, each.wavefronts);
    EXPECT_EQ(testing::Value(p, HasNoBankConflicts()), !each.conflicts);
    EXPECT_EQ(testing::Value(p.Shared(), HasNoBankConflicts()), !each.conflicts);
    EXPECT_BANK_CONFLICTS(p, 0);
  }
}

}  // namespace
}  // namespace warpcheck::test

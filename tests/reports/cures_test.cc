// Each test reads the cure that a failure gives, applies it, and measures the effect that it
// promised. A backend that sees no addresses promises none, but must show the same effect.

#include <cstdlib>
#include <string>

#include "kernels.h"
#include "report_test.h"

namespace warpcheck::test {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr Walk kDown32{.lanes = 32, .goes_down = true};
constexpr Walk kDown16{.lanes = 16, .goes_down = true};
constexpr const char* kNeedsAddresses =
    "the counts do not show which layout would cure it; the trace and model backends try paddings "
    "and "
    "swizzles";

class Cures : public ReportTest {
 protected:
  Profile Tile(int width, Layout layout, Walk store, Walk load) const {
    return Measure([&] { ThroughTile(out.data(), width, layout, store, load); });
  }

  Profile Runs(int offset, int run, int stride) const {
    return Measure([&] { ReadRuns(out.data(), in.data() + offset, run, stride); });
  }

  // Matches a failure that ends with the cure which suits the Profile's backend.
  static auto Advises(const Profile& p, const std::string& tried, const std::string& from_counts) {
    return EndsWith(p.sites().at(0).sample ? tried : from_counts);
  }
};

TEST_F(Cures, PadsASquareTileByOneElement) {
  const Profile p = Tile(4, {.pitch = 128}, {}, kDown32);
  EXPECT_THAT(Failure(p, HasNoBankConflicts()),
              Advises(p,
                      "32-way conflict: pad each row by 4 bytes: 32 → 1 wavefront (rows of 128 "
                      "bytes become 132)",
                      "32-way conflict: pad each row by one element, or swizzle the column index"));
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, 32);
  const Profile cured = Tile(4, {.pitch = 132}, {}, kDown32);
  EXPECT_SHARED_LOAD_TRANSACTIONS(cured, 1);
  EXPECT_THAT(cured, HasNoBankConflicts());
}

// Four lanes store 32 bytes of each row, as they do the accumulator of an MMA.
TEST_F(Cures, PadsAnAccumulatorByMoreThanItsWidth) {
  const auto padded_by = [&](int bytes) {
    return Tile(8, {.pitch = 512 + bytes}, {.lanes = 4}, {});
  };
  const Profile p = padded_by(0);
  EXPECT_THAT(Failure(p, HasNoBankConflicts()),
              Advises(p,
                      "4-way conflict: pad each row by 32 bytes: 8 → 2 wavefronts (rows of 512 "
                      "bytes become 544)",
                      kNeedsAddresses));
  EXPECT_SHARED_STORE_TRANSACTIONS(p, 8);
  EXPECT_SHARED_STORE_TRANSACTIONS(padded_by(32), 2);
  EXPECT_THAT(padded_by(32), HasNoBankConflicts());
  EXPECT_THAT(padded_by(8), ::testing::Not(HasNoBankConflicts()));
}

TEST_F(Cures, SwizzlesWherePaddingWouldSpoilAnotherAccess) {
  const auto laid_out = [&](Layout layout) { return Tile(4, layout, kDown16, {.lanes = 16}); };
  const Profile p = laid_out({.pitch = 64});
  EXPECT_THAT(Failure(p, HasNoBankConflicts()),
              Advises(p,
                      "8-way conflict: swizzle each row's 4-byte chunks, as chunk ^ (row % 16): "
                      "8 → 1 wavefront (rows of 64 bytes)",
                      kNeedsAddresses));
  EXPECT_SHARED_STORE_TRANSACTIONS(p, 8);
  EXPECT_THAT(laid_out({.pitch = 64, .chunk_bytes = 4, .chunks = 16}), HasNoBankConflicts());

  const Profile padded = laid_out({.pitch = 72});
  EXPECT_SHARED_STORE_TRANSACTIONS(padded, 1);
  EXPECT_SHARED_LOAD_TRANSACTIONS(padded, 2);
}

TEST_F(Cures, RemovesAPaddingThatIsTooSmallToWork) {
  const auto laid_out = [&](Layout layout) { return Tile(4, layout, {.lanes = 16}, kDown16); };
  const Profile p = laid_out({.pitch = 68});
  EXPECT_THAT(
      Failure(p, HasNoBankConflicts()),
      Advises(p,
              "2-way conflict: remove the padding, and swizzle each row's 4-byte chunks, as "
              "chunk ^ (row % 16): 2 → 1 wavefront (rows of 68 bytes become 64)",
              kNeedsAddresses));
  EXPECT_BANK_CONFLICTS(p, 2);
  EXPECT_THAT(laid_out({.pitch = 64, .chunk_bytes = 4, .chunks = 16}), HasNoBankConflicts());
}

TEST_F(Cures, DoesNotPadLanesThatAreInOneRow) {
  const auto strided = [&](int by) {
    return Tile(16, {.pitch = 1024}, {}, {.element_stride = by});
  };
  const Profile p = strided(2);
  EXPECT_THAT(Failure(p, HasNoBankConflicts()),
              Advises(p,
                      "2-way conflict, from a stride of 32 bytes: give consecutive threads "
                      "consecutive elements: 8 → 4 wavefronts",
                      kNeedsAddresses));
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, 8);
  EXPECT_SHARED_LOAD_TRANSACTIONS(strided(1), 4);
}

class CopyCures : public Cures {
 protected:
  static constexpr Layout kSwizzled{.pitch = 128, .chunk_bytes = 16, .chunks = 8};

  void SetUp() override {
    if (!HasAsyncCopies()) GTEST_SKIP() << "cp.async needs code for sm_80 or later.";
  }

  Profile Copied(Layout layout, int offset = 0) const {
    return Measure([&] { ThroughCopiedTile(out.data(), in.data(), layout, offset); });
  }

  const ProfileMatcher ideal = HasMetric("async_copy_wavefronts", ::testing::Eq(8 * 4));
};

// The costliest request is not the first, so its rows do not show where the tile begins.
TEST_F(CopyCures, RemovesThePaddingThatSlowsACopy) {
  const Profile p = Copied({.pitch = 144});
  const std::string tried =
      "remove the padding, and swizzle each row's 16-byte chunks, as chunk ^ (row % 8): 11 → 4 "
      "wavefronts in the sampled request (rows of 144 bytes become 128)";
  EXPECT_THAT(Failure(p, ideal),
              Advises(p, tried, "swizzle within rows rather than leave a gap between them"));
  // The source is perfect, so the cure for its sectors lies in shared memory too.
  EXPECT_THAT(
      Failure(p, IsCoalesced()),
      HasSubstr(p.sites().at(0).sample ? tried : "swizzle the tile rather than leave a gap"));
  EXPECT_THAT(Copied(kSwizzled), ::testing::AllOf(ideal, IsCoalesced(), HasNoBankConflicts()));
}

TEST_F(CopyCures, AlignsTheTile) {
  const Profile p = Copied(kSwizzled, /*offset=*/32);
  EXPECT_THAT(Failure(p, ideal),
              HasSubstr(p.sites().at(0).sample
                            ? "misaligned by 32 bytes: start the tile and its rows on 128-byte "
                              "boundaries: 8 → 4 wavefronts"
                            : "into one aligned row of the tile"));
  EXPECT_THAT(Copied(kSwizzled, /*offset=*/128), ideal);
}

TEST_F(Cures, AlignsRowsThatStartInsideASector) {
  const Profile p = Runs(/*offset=*/0, /*run=*/16, /*stride=*/33);
  const std::string align =
      "start each warp's range on a 32-byte boundary, by aligning the base and padding the rows";
  EXPECT_THAT(Failure(p, IsCoalesced()),
              Advises(p, "misaligned by 4 bytes: " + align + ": 5 → 4 sectors",
                      "probably misaligned: " + align));
  EXPECT_GLD_TRANSACTIONS(p, 5);
  EXPECT_GLD_TRANSACTIONS(Runs(0, 16, 40), 4);
}

TEST_F(Cures, TellsShortRunsFromMisalignment) {
  const Profile p = Runs(/*offset=*/0, /*run=*/4, /*stride=*/128);
  const std::string coalesce =
      "give consecutive threads consecutive addresses, or stage the data through shared memory";
  EXPECT_THAT(Failure(p, IsCoalesced()),
              Advises(p, "runs of 16 bytes, 512 bytes apart: " + coalesce + ": 8 → 4 sectors",
                      "large stride, or scattered: " + coalesce));
  EXPECT_GLD_TRANSACTIONS(p, 8);
  EXPECT_GLD_TRANSACTIONS(Runs(0, 32, 128), 4);
}

TEST_F(Cures, JoinsTheMembersOfAVector) {
  const Profile p = Measure([&] { SumQuads(out.data(), in.data(), /*as_vector=*/false); });
  EXPECT_THAT(Failure(p, IsCoalesced()),
              HasSubstr(p.sites().at(0).sample
                            ? "in place of 4 loads, move 16 bytes at once, with a vector type or a "
                              "struct declared alignas(16): 64 → 16 sectors"
                            : "move each whole struct with one aligned vector access"));
  EXPECT_GLD_TRANSACTIONS(p, 64);
  EXPECT_GLD_TRANSACTIONS(Measure([&] { SumQuads(out.data(), in.data(), /*as_vector=*/true); }),
                          16);
}

TEST_F(Cures, KeepsAParameterOutOfLocalMemory) {
  const Profile p = Measure([&] { PointToParameter(out.data(), /*is_grid_constant=*/false); });
  EXPECT_THAT(Failure(p, HasNoLocalTraffic()), HasSubstr("declare it const __grid_constant__"));
  const Profile cured = Measure([&] { PointToParameter(out.data(), /*is_grid_constant=*/true); });
  EXPECT_LOCAL_STORE_TRANSACTIONS(cured, 0);
}

TEST_F(Cures, CombinesTheLanesOfAnAtomic) {
  const ProfileMatcher takes_no_turns = HasMetric("global_atomic_excess_lanes", ::testing::Eq(0));
  const Profile p = Measure([&] { AddToOneFloat(out.data(), /*combines=*/false); });
  EXPECT_THAT(Failure(p, takes_no_turns), EndsWith("let one lane make the atomic"));
  const Profile cured = Measure([&] { AddToOneFloat(out.data() + 1, /*combines=*/true); });
  EXPECT_THAT(cured, takes_no_turns);
  EXPECT_GLOBAL_ATOMIC_LANES(cured, 1);
  EXPECT_EQ(out.ToHost()[1], 32);
}

TEST_F(Cures, ReplacesTheSwapLoopOfAHalfAtomic) {
  const ProfileMatcher is_one_request = HasMetric("global_atomic_requests", ::testing::Eq(1));
  const Profile p = Measure([&] { AddToHalves(out.data(), /*as_pair=*/false); });
  EXPECT_THAT(Failure(p, is_one_request), HasSubstr("add a __half2"));
  const Profile cured = Measure([&] { AddToHalves(out.data() + 1, /*as_pair=*/true); });
  EXPECT_THAT(cured, is_one_request);
  EXPECT_EQ(out.ToHost()[1], out.ToHost()[0]);
  // Its lanes still collide, but there is no loop to blame.
  EXPECT_THAT(Failure(cured, HasMetric("global_atomic_lanes", ::testing::Eq(1))),
              HasSubstr("lanes take turns at one address"));
}

// The limits differ among architectures, so these read the numbers out of the cure.
class OccupancyCures : public ReportTest {
 protected:
  static std::string CureOf(const Profile& p) {
    return Failure(p, HasMetric("theoretical_occupancy", ::testing::Eq(100)));
  }

  static double NumberAfter(const std::string& words, std::string text) {
    std::erase(text, ',');
    const std::size_t start = text.find(words);
    EXPECT_NE(start, std::string::npos) << text;
    return std::stod(text.substr(start + words.size()));
  }

  static auto IsWhatWasPromised(const std::string& cure) {
    return ::testing::DoubleNear(NumberAfter("→ ", cure), 0.051);
  }

  Profile Block(int threads, int shared_bytes) const {
    return Measure([&] { LaunchBlock(out.data(), threads, shared_bytes); });
  }
};

TEST_F(OccupancyCures, BoundsTheRegisters) {
  const std::string cure = CureOf(Measure([&] { KeepValuesLive(out.data(), false); }));
  EXPECT_THAT(cure, HasSubstr("__launch_bounds__(128, 5)"));
  EXPECT_THEORETICAL_OCCUPANCY(Measure([&] { KeepValuesLive(out.data(), true); }),
                               IsWhatWasPromised(cure));
}

TEST_F(OccupancyCures, GivesTheMostSharedMemoryThatWillDo) {
  const Profile p = Block(128, 48 << 10);
  const std::string cure = CureOf(p);
  const auto bytes = static_cast<int>(NumberAfter("use at most ", cure));
  EXPECT_THEORETICAL_OCCUPANCY(Block(128, bytes), IsWhatWasPromised(cure));
  EXPECT_THEORETICAL_OCCUPANCY(Block(128, bytes + 1), p["theoretical_occupancy"]);
}

TEST_F(OccupancyCures, EnlargesTinyBlocks) {
  const std::string cure = CureOf(Block(32, 0));
  const auto threads = static_cast<int>(NumberAfter("launch blocks of ", cure));
  EXPECT_THEORETICAL_OCCUPANCY(Block(threads, 0), IsWhatWasPromised(cure));
}

// These cures need a baseline, so baseline_cures.py runs each test once for each Version.
class BaselineCures : public ReportTest {
 protected:
  static Version ChosenVersion() {
    const char* number = std::getenv("VERSION");
    return static_cast<Version>(number == nullptr ? 0 : std::stoi(number));
  }
};

TEST_F(BaselineCures, DISABLED_VectorWidth) {
  EXPECT_BASELINE(Measure([&] { CopyFloats(out.data(), in.data(), ChosenVersion()); }));
}

TEST_F(BaselineCures, DISABLED_SecondRead) {
  EXPECT_BASELINE(Measure([&] { StoreTwice(out.data(), in.data(), ChosenVersion()); }));
}

}  // namespace
}  // namespace warpcheck::test

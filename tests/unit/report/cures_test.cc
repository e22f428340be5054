// The cures that hand-built sites get. tests/reports applies cures to real kernels.

#include "report/cures/cures.h"

#include <functional>
#include <tuple>

#include <gmock/gmock.h>

#include "chips/architectures.h"
#include "core/integers.h"
#include "report/explanation.h"
#include "unit/profiles.h"

namespace warpcheck::internal::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Site WithWidth(int width, Site site) {
  site.width = width;
  return site;
}

// 100 equal requests, in which each lane has this address, or is inactive if that is -1.
Site Sampled(const internal::Access& access, const std::function<int(int lane)>& address,
             std::string_view arch = "sm_90") {
  SampleAccess sample{.matrices = access.matrices};
  std::array<std::uint64_t, 32> addresses{};
  std::uint32_t lanes = 0;
  for (int lane = 0; lane < 32; ++lane) {
    addresses[lane] = sample.offsets[lane] = address(lane);
    if (address(lane) >= 0) lanes |= 1U << lane;
  }
  const Cost cost = FindArchitecture(arch)->rules->CostOf(access, {addresses, lanes});
  sample.transactions = cost.transactions;
  Site site = WithWidth(access.width, Access(access.space, access.kind, 0, 0));
  site.requests = 0;
  for (int i = 0; i < 100; ++i) AddTo(site, cost);
  site.sample = sample;
  return site;
}

Site Global(int first, int stride, std::string_view arch = "sm_90") {
  return Sampled({}, [=](int lane) { return first + lane * stride; }, arch);
}

Site Shared(const std::function<int(int lane)>& address, Kind kind = Kind::kLoad) {
  return Sampled({.space = Space::kShared, .kind = kind}, address);
}

// The cure for the first of a kernel's sites.
std::string Cure(const std::vector<Site>& sites) {
  return CureForWaste(sites.front(), ProfileOf(sites));
}

TEST(Cures, SayNoMoreThanTheCountsSupport) {
  const std::pair<Site, const char*> cases[] = {
      {GlobalLoad(5), "probably misaligned: start each warp's range on a 32-byte boundary"},
      {WithWidth(1, Access(Space::kGlobal, Kind::kLoad, 2, 1)), "probably misaligned"},
      {GlobalLoad(8), "small stride, as in an array of structs: use a struct of arrays"},
      {GlobalLoad(32), "large stride, or scattered: give consecutive threads"},
      {SharedLoad(32), "32-way conflict: pad each row by one element"},
      {SharedLoad(2), "2-way conflict: the counts do not show which layout"},
      {Access(Space::kShared, Kind::kLoad, 5, 2), "2.5-way conflict on average: the counts do not"},
      {WithWidth(16, Access(Space::kShared, Kind::kLoad, 32, 4)),
       "8-way conflict: pad each row by 16"},
      {Access(Space::kShared, Kind::kAtomic, 4, 1), "4-way conflict: combine the lanes' updates"},
      {LocalStore(), "register spill, or an array indexed at run time"}};
  for (const auto& [site, cure] : cases) {
    EXPECT_THAT(Cure({site}), StartsWith(cure));
    EXPECT_THAT(Cure({site}), Not(HasSubstr("→")));
  }
  EXPECT_EQ(Cure({GlobalLoad()}), "");
}

TEST(Cures, FollowFromAGlobalSample) {
  const std::tuple<Site, const char*, const char*> cases[] = {
      {Global(36, 4), "misaligned by 4 bytes: start each", "5 → 4 sectors"},
      {Global(132, -4), "misaligned by 8 bytes", "5 → 4 sectors"},
      {Global(0, 12), "stride of 12 bytes, as in an array of structs", "12 → 4 sectors"},
      {Sampled({}, [](int lane) { return lane < 20 ? lane * 4096 : -1; }),
       "stride of 4,096 bytes: give consecutive", "20 → 3 sectors"},
      {Sampled({}, [](int lane) { return (lane / 3 * 4 + lane % 3) * 4; }),
       "runs of 12 bytes, 16 bytes apart: leave no gaps", "6 → 4 sectors"},
      {Sampled({}, [](int lane) { return lane * lane * 36; }), "scattered", "32 → 4 sectors"}};
  for (const auto& [site, diagnosis, effect] : cases) {
    EXPECT_THAT(Cure({site}), testing::AllOf(StartsWith(diagnosis), EndsWith(effect)));
  }
}

TEST(Cures, ArePricedByTheRulesOfTheProfilesArchitecture) {
  Measurement fermi = MeasurementOf({Global(32, 4, "sm_20")});
  fermi.origin.arch = "sm_20";
  EXPECT_EQ(CureForWaste(fermi.sites[0], Profile(fermi)),
            "misaligned by 32 bytes: start each warp's range on a 128-byte boundary, by aligning "
            "the base and padding the rows: 2 → 1 transaction");
}

TEST(Cures, AreNotTriedOnASampleThatTheRulesCannotExplain) {
  const auto changed = [](const std::function<void(Site&)>& change) {
    Site site = Shared([](int lane) { return lane * 128; });
    change(site);
    return Cure({site});
  };
  EXPECT_THAT(changed([](Site&) {}), HasSubstr("→"));
  // The first is how an older warpcheck saved it.
  EXPECT_THAT(changed([](Site& site) { site.sample->transactions = 0; }), Not(HasSubstr("→")));
  EXPECT_THAT(changed([](Site& site) { site.sample->matrices = 9; }), Not(HasSubstr("→")));
  EXPECT_THAT(changed([](Site& site) { site.sample->offsets.fill(-1); }), Not(HasSubstr("→")));
  EXPECT_THAT(changed([](Site& site) { site.sample->offsets[1] = 3; }), Not(HasSubstr("→")));
  EXPECT_THAT(changed([](Site& site) { site.width = 0; }), Not(HasSubstr("→")));
}

TEST(Cures, HeedOnlyTheAccessesToTheSameTile) {
  const Site column = Shared([](int lane) { return lane % 16 * 64 + lane / 16 * 4; });
  Site rows = Shared([](int lane) { return lane * 4; }, Kind::kStore);
  EXPECT_THAT(Cure({column, rows}), HasSubstr("swizzle"));
  EXPECT_THAT(Cure({column, In("other", rows)}), HasSubstr("pad each row by 8 bytes"));
  rows.sample->origin = 1024;
  EXPECT_THAT(Cure({column, rows}), HasSubstr("pad each row by 8 bytes"));

  // Its sample lies elsewhere, but others of its requests overlap the column.
  rows.sample->reach_end = 2048;
  EXPECT_THAT(Cure({column, rows}), HasSubstr("swizzle"));
}

TEST(Cures, KeepTheWidestAccessToTheTileAligned) {
  const Site column = Shared([](int lane) { return lane * 128; });
  const Site vectors =
      Sampled({.space = Space::kShared, .width = 16}, [](int lane) { return lane * 16; });
  EXPECT_THAT(Cure({column, vectors}), HasSubstr("pad each row by 16 bytes: 32 → 4 wavefronts"));
}

TEST(Cures, OfferOnlyTheHardwaresSwizzlesBesideTma) {
  const Site matrices = Sampled({.space = Space::kShared, .width = 16, .matrices = 4},
                                [](int lane) { return lane % 16 * 128 + lane / 16 * 16; });
  EXPECT_THAT(Cure({matrices}), HasSubstr("pad each row by 16 bytes: 32 → 4 wavefronts"));
  EXPECT_EQ(Cure({matrices, Unpriced(Mechanism::kTma)}),
            "8-way conflict: swizzle each row's 16-byte chunks, as chunk ^ (row % 8): 32 → 4 "
            "wavefronts (rows of 128 bytes); to TMA and wgmma, that is the 128-byte swizzle");
}

TEST(Cures, SayWhenNoLayoutWillDo) {
  EXPECT_THAT(Cure({Shared([](int lane) { return lane * lane * 4; })}),
              EndsWith("no padding or swizzle was found to help"));
  EXPECT_THAT(Cure({Shared([](int lane) { return lane % 2 * 128; }, Kind::kAtomic)}),
              HasSubstr("from lanes at one address: combine the lanes' updates"));

  // The second access already undoes the swizzle that the first one needs.
  const internal::Access ldmatrix{.space = Space::kShared, .width = 16, .matrices = 4};
  const Site plain = Sampled(ldmatrix, [](int lane) { return lane * 128; });
  const Site swizzled = Sampled(ldmatrix, [](int lane) { return lane * 128 + lane % 8 * 16; });
  EXPECT_THAT(Cure({plain, At({{"/absent/copy.cu", 9}}, swizzled), Unpriced(Mechanism::kTma)}),
              EndsWith("would slow another access, such as that at copy.cu:9"));
}

// Sixteen bytes for each lane, from rows that begin 16 bytes into a line.
TEST(Cures, CallACopyAConflictOnlyIfItsSourceDoesNotAccountForIt) {
  const auto cure = [](std::uint64_t wavefronts_each) {
    Site copy = WithWidth(16, Access(Space::kShared, Kind::kStore, wavefronts_each, 4));
    copy.mechanism = Mechanism::kAsyncCopy;
    copy.lanes = 32 * copy.requests;
    copy.lines = 5 * copy.requests;
    copy.source_sectors = 17 * copy.requests;
    copy.ideal_source_sectors = 16 * copy.requests;
    return ExplainMetric(ProfileOf({copy, copy}), "async_copy_wavefronts");
  };
  EXPECT_THAT(cure(18), HasSubstr("not a bank conflict"));
  EXPECT_THAT(cure(20), HasSubstr("5-way conflict"));
}

TEST(Cures, NameLostVectorWidthOnlyIfTheRequestsRoseByItsFactor) {
  const Profile p = ProfileOf({GlobalLoad()});
  EXPECT_THAT(ExplainRise(p, "gld_requests", 75),
              HasSubstr("4 times the requests, as when vector width is lost: move 16 bytes"));
  EXPECT_THAT(ExplainRise(p, "gld_requests", 50), HasSubstr("move 8 bytes at once"));
  for (const double rise : {-100, 0, 10, 90, 100}) {
    EXPECT_THAT(ExplainRise(p, "gld_requests", rise), Not(HasSubstr("vector"))) << rise;
  }
}

TEST(Cures, NameASecondReadOnlyIfTheRiseIsALoadWithATwin) {
  const Site elsewhere = At({{"/absent/copy.cu", 9}}, GlobalLoad());
  const auto explain = [](const std::vector<Site>& sites, double rise) {
    return ExplainRise(ProfileOf(sites), "gld_transactions", rise);
  };
  EXPECT_THAT(explain({GlobalLoad(), elsewhere}, 400), HasSubstr("second read"));
  EXPECT_THAT(explain({GlobalLoad(), GlobalLoad()}, 400), HasSubstr("second read"));
  EXPECT_THAT(explain({GlobalLoad(), elsewhere}, 300), Not(HasSubstr("second read")));
  EXPECT_THAT(explain({GlobalLoad()}, 400), Not(HasSubstr("second read")));
}

TEST(Cures, TakeALocalStoreForAParameterOnlyOnTheKernelsFirstLine) {
  const auto cure = [](std::string_view line) {
    return CureForWaste(LocalStore(), ProfileOf({LocalStore()}), line);
  };
  EXPECT_THAT(cure("__global__ void copy(Table table) {"), HasSubstr("__grid_constant__"));
  EXPECT_THAT(cure("__global__ void copy(int i) { float a[9] = {}; }"), StartsWith("register"));
  EXPECT_THAT(cure("a[i] = 1;"), StartsWith("register spill"));
}

// What a failure says of a kernel on sm_90, whose occupancy has fallen to `now` percent.
std::string LostOccupancy(double before, double now, U64 threads, U64 registers, U64 shared_bytes) {
  Measurement measurement = MeasurementOf({});
  measurement.kernels = {{.name = "full", .theoretical_occupancy = 100},
                         {.name = "probe",
                          .registers_per_thread = registers,
                          .shared_bytes_per_block = shared_bytes,
                          .theoretical_occupancy = now,
                          .threads_per_block = threads}};
  return ExplainRise(Profile(measurement), "theoretical_occupancy", now - before);
}

TEST(Cures, NameWhatLimitsOccupancy) {
  EXPECT_EQ(LostOccupancy(100, 25, 128, 122, 0), R"(
    probe  25%
    limited by 122 registers for each thread: use at most 32, by keeping fewer values live or with __launch_bounds__(128, 16), which may spill: 25% → 100%
    full  100%)");
  // 228 KiB for four blocks, less the KiB that each reserves.
  EXPECT_THAT(LostOccupancy(50, 12.5, 256, 32, 204'800),
              HasSubstr("limited by 204,800 bytes of shared memory for each block: use at most "
                        "57,344 bytes: 12.5% → 50%"));
  EXPECT_THAT(LostOccupancy(50, 12.5, 256, 128, 204'800),
              HasSubstr("(256, 4), which may spill, and use at most 57,344 bytes: 12.5% → 50%"));
  EXPECT_THAT(LostOccupancy(100, 50, 32, 16, 0),
              HasSubstr("limited by blocks of 32 threads: launch blocks of 64: 50% → 100%"));
}

TEST(Cures, AimAtTheNextStepOfOccupancyWithoutABaseline) {
  EXPECT_THAT(LostOccupancy(25, 25, 128, 122, 0), HasSubstr("use at most 96,"));
}

TEST(Cures, LeaveOccupancyThatIsFullOrBetterOrUnexplained) {
  EXPECT_THAT(LostOccupancy(100, 100, 128, 32, 0), Not(HasSubstr("limited")));
  EXPECT_THAT(LostOccupancy(12.5, 25, 128, 122, 0), Not(HasSubstr("limited")));
  EXPECT_THAT(LostOccupancy(100, 25, 128, 32, 0), Not(HasSubstr("limited")));
  EXPECT_THAT(LostOccupancy(100, 25, 0, 32, 0), Not(HasSubstr("limited")));
}

}  // namespace
}  // namespace warpcheck::internal::test

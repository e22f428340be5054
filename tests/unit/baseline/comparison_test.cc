// The comparison engine by itself, with no files and no wording.

#include "baseline/comparison/comparison.h"

#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "baseline/comparison/judgement.h"
#include "baseline/comparison/snapshots.h"
#include "unit/profiles.h"

namespace warpcheck::internal::test {
namespace {

constexpr const char* kSectors = "gld_transactions";
constexpr const char* kLocalStores = "local_store_transactions";

// Has 100 times as many gld_transactions.
Profile Loading(int sectors_each) { return ProfileOf({GlobalLoad(sectors_each)}); }

// As the model gives it: the spill is known, but is a gap.
Profile WithUncountedSpill() {
  Measurement measurement = MeasurementOf({GlobalLoad()});
  measurement.origin = {.backend = "model", .arch = "sm_90"};
  measurement.kernels[0].spilled_bytes = 40;
  measurement.gaps.push_back({.kernel = "copy", .space = Space::kLocal, .kind = Kind::kStore});
  return Profile(measurement);
}

Baselines BaselinesOf(const std::string& lines) {
  return {.architecture = ParseExpectations("[tests.\"A.B\"]\n" + lines, "sm_90.toml")};
}

Snapshot Listing(const std::string& lines) { return {.entry = *BaselinesOf(lines).Lookup("A.B")}; }

MetricDifference DifferenceIn(const std::string& metric, const Snapshot& before,
                              const Snapshot& after) {
  for (const MetricDifference& each : CompareSnapshots(before, after).differences) {
    if (each.metric == metric) return each;
  }
  throw Error(metric + " was not compared");
}

TEST(Judge, KnowsWhichWayIsWorse) {
  const Expectation count{.metric = kSectors, .value = 400};
  EXPECT_EQ(Judge(count, 400), Change::kNone);
  EXPECT_EQ(Judge(count, 401), Change::kWorse);
  EXPECT_EQ(Judge(count, 399), Change::kBetter);
  const Expectation efficiency{.metric = "gld_efficiency", .value = 50};
  EXPECT_EQ(Judge(efficiency, 51), Change::kBetter);
  EXPECT_EQ(Judge(efficiency, 49), Change::kWorse);
}

TEST(Judge, KnowsNoDirectionForARawCounter) {
  for (const char* counter : {"sm__inst_executed_pipe_tensor.sum", "lts__t_sector_hit_rate.pct"}) {
    const Expectation expected{.metric = counter, .value = 400, .max = 500};
    EXPECT_EQ(Judge(expected, 0), Change::kChanged);
    EXPECT_EQ(Judge(expected, 400), Change::kNone);
    EXPECT_EQ(Judge(expected, 450), Change::kChanged);
    EXPECT_EQ(Judge(expected, 501), Change::kWorse);
  }
}

TEST(Judge, AllowsTheWholeToleranceOnBothSides) {
  const Expectation expected{
      .metric = kSectors, .value = 400, .tolerance = Tolerance{.percent = 5}};
  EXPECT_EQ(Judge(expected, 379), Change::kBetter);
  EXPECT_EQ(Judge(expected, 380), Change::kNone);
  EXPECT_EQ(Judge(expected, 420), Change::kNone);
  EXPECT_EQ(Judge(expected, 421), Change::kWorse);
}

TEST(Judge, PutsEitherBoundBeforeTheTolerance) {
  const Expectation expected{.metric = kSectors,
                             .value = 400,
                             .min = 390,
                             .max = 410,
                             .tolerance = Tolerance{.floor = 50}};
  EXPECT_EQ(Judge(expected, 410), Change::kNone);
  for (const auto& [now, rise] : {std::pair(415, 5), std::pair(380, -10)}) {
    const MetricComparison comparison = CompareMetric(expected, {.value = now});
    EXPECT_EQ(comparison.change, Change::kWorse);
    EXPECT_TRUE(comparison.breaks_bound());
    EXPECT_EQ(comparison.rise(), rise);
  }
}

TEST(Judge, NeverPassesWhatWasNotMeasured) {
  const Expectation anything{.metric = kSectors, .min = 0};
  EXPECT_EQ(Judge(anything, ReadMetric(WithGap(Space::kGlobal, {}), kSectors)),
            Change::kUnmeasured);
  EXPECT_EQ(Judge(anything, ReadMetric(Loading(4), "l1_hit_rate")), Change::kUnmeasured);
}

TEST(Judge, TakesAnUncountedSpillForWorse) {
  for (const Profile& profile : {WithUncountedSpill(), WithUncountedSpill().CountedOnly()}) {
    const MetricComparison comparison =
        CompareMetric({.metric = kLocalStores, .max = 1000}, ReadMetric(profile, kLocalStores));
    EXPECT_EQ(comparison.change, Change::kWorse);
    EXPECT_TRUE(comparison.is_uncounted_spill());
    EXPECT_EQ(ReadMetric(profile, kSectors).value, 400);
  }
}

TEST(Compare, GivesTheVerdictOfTheGravestMetric) {
  const auto verdict = [](const std::string& lines) {
    return Compare(BaselinesOf(lines), "A.B", Loading(4)).verdict;
  };
  EXPECT_EQ(verdict("gld_transactions = 400"), Verdict::kMatched);
  EXPECT_EQ(verdict("gld_transactions = 500\ngld_requests = 100"), Verdict::kImproved);
  EXPECT_EQ(verdict("gld_transactions = 500\ngld_requests = 99"), Verdict::kRegressed);
  EXPECT_EQ(verdict("l1_hit_rate = 50\ngld_requests = 99"), Verdict::kError);
}

TEST(Compare, CallsAnEntryMissingOnlyIfItCouldBeRecorded) {
  EXPECT_EQ(Compare({}, "A.B", WithUncountedSpill()).verdict, Verdict::kMissing);
  EXPECT_EQ(Compare({}, "A.B", WithGap(Space::kGlobal, {})).verdict, Verdict::kError);
}

TEST(FindDisagreement, AllowsACountersToleranceAndIgnoresResources) {
  Measurement more_registers = MeasurementOf({GlobalLoad()});
  more_registers.kernels[0].registers_per_thread = 32;
  const Profile earlier(more_registers);
  more_registers.kernels[0].registers_per_thread = 40;
  EXPECT_FALSE(FindDisagreement(earlier, Profile(more_registers)));
  const auto reading = [](double sectors) {
    return WithCounter("dram_read_transactions", sectors);
  };
  EXPECT_FALSE(FindDisagreement(reading(1e6), reading(1e6 + 1)));
  EXPECT_TRUE(FindDisagreement(reading(2e6), reading(1e6)));
  EXPECT_EQ(FindDisagreement(Loading(4), Loading(8)).value().expected.metric, kSectors);
}

TEST(CompareSnapshots, JudgesAProfileAsItsBaselineWould) {
  for (const char* line : {"gld_transactions = 800", "gld_transactions = { min = 500, max = 900 }",
                           "gld_transactions = { value = 700, tolerance = 100 }"}) {
    for (const int sectors_each : {4, 8, 32}) {
      const Profile profile = Loading(sectors_each);
      EXPECT_EQ(DifferenceIn(kSectors, Listing(line), SnapshotOf(profile)).judged.value().change,
                Compare(BaselinesOf(line), "A.B", profile).metrics.at(0).change)
          << line << " against " << profile[kSectors];
    }
  }
}

TEST(CompareSnapshots, LetsAFileChooseTheMetrics) {
  const Snapshot measured = SnapshotOf(Loading(4));
  EXPECT_EQ(CompareSnapshots(Listing("gld_efficiency = 100"), measured).differences.size(), 1);
  EXPECT_EQ(CompareSnapshots(measured, Listing("gld_efficiency = 100")).differences.size(), 1);
  EXPECT_EQ(DifferenceIn("gst_requests", measured, measured).change, SnapshotChange::kSame);
  EXPECT_ERROR(DifferenceIn("gld_efficiency", measured, measured), "was not compared");
}

TEST(CompareSnapshots, NoticesAFileThatChecksLess) {
  struct Case {
    const char* before;
    const char* after;
    SnapshotChange change;
    bool checks_less;
  };
  const Case cases[] = {
      {"{ max = 8 }", "{ max = 8 }", SnapshotChange::kSame, false},
      {"{ max = 8 }", "{ max = 4 }", SnapshotChange::kBetter, false},
      {"{ max = 8 }", "{ max = 9 }", SnapshotChange::kWorse, true},
      {"{ max = 8 }", "4", SnapshotChange::kBoundDropped, false},
      {"{ value = 4, max = 8 }", "{ value = 4, max = 9 }", SnapshotChange::kWorse, false},
      {"4", "{ value = 4, tolerance = 1 }", SnapshotChange::kSame, true},
      {"4", "{ min = 1 }", SnapshotChange::kSame, true},
  };
  const std::string key = "gld_transactions = ";
  for (const Case& each : cases) {
    SCOPED_TRACE(std::string(each.before) + " -> " + each.after);
    const MetricDifference found =
        DifferenceIn(kSectors, Listing(key + each.before), Listing(key + each.after));
    EXPECT_EQ(found.change, each.change);
    EXPECT_EQ(found.checks_less, each.checks_less);
  }
  const MetricDifference dropped = DifferenceIn(kSectors, Listing(key + "4"), Snapshot());
  EXPECT_EQ(dropped.change, SnapshotChange::kIncomparable);
  EXPECT_TRUE(dropped.checks_less);
}

TEST(CompareSnapshots, NoticesTrafficThatIsNoLongerCounted) {
  const Snapshot plain = SnapshotOf(Loading(4));
  const Snapshot spilling = SnapshotOf(WithUncountedSpill());
  EXPECT_EQ(DifferenceIn(kSectors, plain, SnapshotOf(WithGap(Space::kGlobal, {}))).change,
            SnapshotChange::kHiddenByGap);
  EXPECT_EQ(DifferenceIn(kLocalStores, plain, spilling).change, SnapshotChange::kWorse);
  // What the GPU counted may be the same spill.
  EXPECT_EQ(DifferenceIn(kLocalStores, SnapshotOf(ProfileOf({LocalStore()})), spilling).change,
            SnapshotChange::kIncomparable);
}

}  // namespace
}  // namespace warpcheck::internal::test

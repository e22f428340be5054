#include <warpcheck/profile.h>

#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "core/catalogue.h"
#include "unit/profiles.h"

namespace warpcheck::internal::test {
namespace {

using testing::Contains;
using testing::Not;

Profile Mixed() {
  return ProfileOf({GlobalLoad(4), GlobalLoad(32), GlobalStore(8), SharedLoad(32),
                    Access(Space::kShared, Kind::kStore, 2, 1), LocalStore(),
                    Access(Space::kShared, Kind::kAtomic, 5, 1),
                    Access(Space::kGlobal, Kind::kAtomic, 1, 1)});
}

TEST(Profile, SumsSitesAndRecomputesRatios) {
  const std::map<std::string, double> expected = {{"gld_requests", 200},
                                                  {"gld_transactions", 3600},
                                                  {"gld_ideal_transactions", 800},
                                                  {"gld_transactions_per_request", 18},
                                                  {"gld_efficiency", 100.0 * 800 / 3600},
                                                  {"gld_lines", 3300},
                                                  {"gst_requests", 100},
                                                  {"gst_transactions", 800},
                                                  {"gst_ideal_transactions", 400},
                                                  {"gst_transactions_per_request", 8},
                                                  {"gst_efficiency", 50},
                                                  {"gst_lines", 200},
                                                  {"shared_load_requests", 100},
                                                  {"shared_load_transactions", 3200},
                                                  {"shared_load_ideal_transactions", 100},
                                                  {"shared_store_requests", 100},
                                                  {"shared_store_transactions", 200},
                                                  {"shared_store_ideal_transactions", 100},
                                                  {"bank_conflicts", 3100 + 100 + 400},
                                                  {"local_load_transactions", 0},
                                                  {"local_store_transactions", 400},
                                                  {"global_atomic_requests", 100},
                                                  {"global_atomic_transactions", 100},
                                                  {"shared_atomic_requests", 100},
                                                  {"shared_atomic_transactions", 500},
                                                  {"kernel_launches", 1}};
  const Profile p = Mixed();
  std::map<std::string, double> actual;
  for (const std::string& name : p.Metrics()) {
    if (FindMetric(name)->edition == 1) actual[name] = p[name];
  }
  EXPECT_EQ(actual, expected);
}

TEST(Profile, KeepsEachMechanismInItsOwnMetrics) {
  using Values = std::map<std::string, double>;
  const auto counted = [](Mechanism mechanism, Space space, Kind kind) {
    Site site = Access(space, kind, 3, 2);
    site.mechanism = mechanism;
    site.lanes = 700;
    const Profile p = ProfileOf({site});
    Values values;
    for (const std::string& name : p.Metrics()) {
      if (p[name] != 0 && name != "kernel_launches" && !FindMetric(name)->is_ratio())
        values[name] = p[name];
    }
    return values;
  };
  using enum Mechanism;
  using enum Space;
  using enum Kind;
  EXPECT_EQ(counted(kAsyncCopy, kGlobal, kLoad), counted(kPlain, kGlobal, kLoad));
  EXPECT_EQ(counted(kAsyncCopy, kShared, kStore),
            (Values{{"async_copy_requests", 100}, {"async_copy_wavefronts", 300}}));
  EXPECT_EQ(counted(kTma, kGlobal, kLoad), (Values{{"tma_load_requests", 100}}));
  EXPECT_EQ(counted(kTma, kGlobal, kStore), (Values{{"tma_store_requests", 100}}));
  EXPECT_EQ(counted(kWgmma, kShared, kLoad),
            (Values{{"wgmma_requests", 100}, {"wgmma_wavefronts", 300}}));
  EXPECT_EQ(counted(kTexture, kGlobal, kLoad), (Values{{"texture_requests", 100}}));
  EXPECT_EQ(counted(kConstant, kGlobal, kLoad),
            (Values{{"constant_load_requests", 100}, {"constant_load_lanes", 700}}));
  for (const Kind kind : {kLoad, kStore, kAtomic}) {
    EXPECT_EQ(counted(kSurface, kGlobal, kind), (Values{{"surface_requests", 100}}));
    EXPECT_EQ(counted(kRemoteShared, kShared, kind), (Values{{"remote_shared_requests", 100}}));
  }
  EXPECT_EQ(counted(kPlain, kGlobal, kAtomic).at("global_atomic_lanes"), 700);
}

TEST(Profile, FindsExcessLanesInEachAtomicByItself) {
  Site crowded = Access(Space::kGlobal, Kind::kAtomic, 1, 1);
  crowded.lanes = 3200;
  Site sparse = crowded;
  sparse.lanes = 100;
  EXPECT_EQ(ProfileOf({crowded, sparse})["global_atomic_excess_lanes"], 2400);
}

TEST(Profile, HasCollisionsUnaskedOnlyIfItsBackendSeesAddresses) {
  Measurement measurement = MeasurementOf({Access(Space::kGlobal, Kind::kAtomic, 1, 1)});
  measurement.sites[0].collisions = 31;
  EXPECT_ERROR(Profile(measurement)["global_atomic_collisions"], "was not collected");
  measurement.origin.backend = "model";
  EXPECT_EQ(Profile(measurement).Global()["global_atomic_collisions"], 31);
}

TEST(Profile, GivesTheLargestResourceOnlyIfEveryKernelHasOne) {
  Measurement measurement = MeasurementOf({In("a", GlobalLoad()), In("b", GlobalLoad())});
  measurement.kernels[0].registers_per_thread = 40;
  EXPECT_ERROR(Profile(measurement)["registers_per_thread"], "is not known for every kernel");
  measurement.kernels[1].registers_per_thread = 16;
  EXPECT_EQ(Profile(measurement)["registers_per_thread"], 40);
}

TEST(Profile, SaysWhyAValueIsMissing) {
  const Profile p = WithCounter("bank_reads", 7, {GlobalLoad()});
  EXPECT_EQ(p["bank_reads"], 7);
  EXPECT_ERROR(p["gld_transaction"], "Did you mean \"gld_transactions\"?");
  EXPECT_ERROR(p["gst_efficiency"], "is a ratio, and the Profile has no global store requests");
  EXPECT_ERROR(p["bank_writes"], "Options().Counters({\"bank_writes\"})");
  EXPECT_ERROR(p.CountedOnly()["bank_writes"], "bank_writes was not collected");
  EXPECT_ERROR(p["lts__t_sectors.sum"], "was not collected (gpu: NVIDIA H200, sm_90)");
  EXPECT_ERROR(p.Loads()["bank_reads"], "so the Profile after .Loads() has none");
  EXPECT_ERROR(Profile()["gld_requests"], "This Profile is empty");
}

TEST(Profile, RefusesACounterThatIsNotANumber) {
  EXPECT_ERROR(WithCounter("bank_reads", NAN), "bank_reads came back without a value");
  EXPECT_ERROR(WithCounter("l1_hit_rate", INFINITY), "l1_hit_rate came back without a value");
}

TEST(Profile, ListsRawCountersLast) {
  EXPECT_EQ(WithCounter("a__b.sum", 1).Metrics().back(), "a__b.sum");
}

TEST(Profile, WithholdsOnlyTheMetricsThatAGapAffects) {
  const Profile p = WithGap(Space::kGlobal, {GlobalLoad(), GlobalStore()});
  EXPECT_ERROR(p["gld_requests"], "global loads that are not counted, from bulk copies");
  EXPECT_ERROR(p.Loads()["gld_requests"], "CountedOnly()");
  EXPECT_THAT(p.Metrics(), Not(Contains("gld_efficiency")));
  EXPECT_EQ(p["gst_requests"], 100);
  EXPECT_EQ(p.CountedOnly()["gld_requests"], 100);
}

TEST(Filters, SelectBySpaceKindAndPredicate) {
  const Profile p = Mixed();
  EXPECT_EQ(p.Global().sites().size(), 4U);
  EXPECT_EQ(p.Shared().sites().size(), 3U);
  EXPECT_EQ(p.Loads().sites().size(), 3U);
  EXPECT_EQ(p.Stores().Global()["gst_transactions"], 800);
  EXPECT_EQ(p.Where([](const Site& site) { return site.lines == 100; })["gld_efficiency"], 100);
}

TEST(Filters, RefuseToSelectNothing) {
  EXPECT_ERROR(ProfileOf({GlobalLoad()}).Global().Stores(),
               "Cannot apply Stores() to the Profile after .Global() (gpu: NVIDIA H200, sm_90): it "
               "selects no memory instruction.");
}

TEST(Filters, DoNotTakeAnUnrelatedGapForASelection) {
  const Profile p = WithGap(Space::kLocal, {GlobalLoad()});
  EXPECT_ERROR(p.Where([](const Site&) { return false; }), "only uncounted traffic from bulk");
}

TEST(Filters, FindATagAnywhereInTheStack) {
  const SourceFile file("k.cu", "Fetch();  // warpcheck: halo, edge\r\nx = *p;\ny = *q;\n");
  const Profile p = ProfileOf(
      {At({file.Line(1), file.Line(2)}, GlobalLoad(32)), At({file.Line(3)}, GlobalLoad(4))});
  EXPECT_EQ(p.Only("edge")["gld_transactions"], 3200);
  EXPECT_EQ(p.Except("halo")["gld_transactions"], 400);
  EXPECT_ERROR(p.Except("hal"), "no line has that tag (there are: edge, halo)");
}

TEST(Filters, RefuseTagsThatTheyCannotSee) {
  EXPECT_ERROR(ProfileOf({GlobalLoad()}).Except("a"), "/absent/copy.cu cannot be read");
  EXPECT_ERROR(ProfileOf({At({}, GlobalLoad())}).Except("a"), "-lineinfo");
}

TEST(Filters, SelectKernelsByNameOrGlob) {
  const Profile p = ProfileOf({In("scan<int>", GlobalLoad(4)), In("scan<float>", GlobalLoad(8)),
                               In("scan_tail", GlobalLoad(32))});
  EXPECT_EQ(p.Kernel("scan")["gld_transactions"], 1200);
  EXPECT_EQ(p.Kernel("scan")["kernel_launches"], 2);
  EXPECT_EQ(p.Kernel("scan<float>")["gld_transactions"], 800);
  EXPECT_EQ(p.Kernel("*_tail")["gld_transactions"], 3200);
  EXPECT_ERROR(p.Kernel("sca"), "no such kernel ran. Give a glob, or one of: scan, scan_tail.");
}

TEST(Filters, RefuseToDivideACalleeBetweenKernels) {
  Measurement measurement = MeasurementOf({In("a", GlobalLoad()), In("b", GlobalLoad())});
  measurement.sites.push_back(In("helper", GlobalStore()));
  measurement.kernels[0].shared_callees = {"helper"};
  EXPECT_EQ(Profile(measurement).Kernel("a")["gst_requests"], 100);
  measurement.kernels[1].shared_callees = {"helper"};
  EXPECT_ERROR(Profile(measurement).Kernel("a"), "the accesses of helper cannot be divided");
}

TEST(Stack, ResolvesOnceAndOnlyWhenRead) {
  int calls = 0;
  const Profile p = ProfileOf({At(Stack([&] {
                                    ++calls;
                                    return std::vector<SourceLocation>{{"k.cu", 3}};
                                  }),
                                  GlobalLoad())});
  EXPECT_EQ(p.Global().Kernel("copy")["gld_requests"], 100);
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(p.Loads().sites()[0].stack.front().line, 3);
  EXPECT_EQ(p.sites()[0].stack.back().file, "k.cu");
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace warpcheck::internal::test

#include <warpcheck/matchers.h>

#include <cmath>

#include <gmock/gmock.h>

#include <warpcheck/metric_assertions.h>

#include "unit/matchers/failures.h"
#include "unit/profiles.h"

namespace warpcheck::internal::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Le;
using testing::Not;
using testing::StartsWith;

std::string Explanation(const Profile& profile, const ProfileMatcher& matcher) {
  testing::StringMatchResultListener listener;
  matcher.MatchAndExplain(profile, &listener);
  return listener.str();
}

// A matcher that cannot judge must not pass when negated.
std::string Refusal(const Profile& profile, const ProfileMatcher& matcher) {
  return ErrorFrom([&] { testing::Value(profile, Not(matcher)); });
}

TEST(Matchers, DescribeThemselvesAndTheirNegations) {
  const std::tuple<ProfileMatcher, std::string, std::string> cases[] = {
      {IsCoalesced(), "has only coalesced global accesses", "has an uncoalesced global access"},
      {HasNoBankConflicts(), "has no shared-memory bank conflicts",
       "has shared-memory bank conflicts"},
      {HasAccessWidthAtLeast(16), "has only accesses of at least 16 bytes",
       "has an access of less than 16 bytes"},
      {HasNoLocalTraffic(), "has no local-memory traffic", "has local-memory traffic"},
      {HasMetric("gld_lines", Le(4)), "has gld_lines that is <= 4",
       "has gld_lines that isn't <= 4"},
      {HasMetric("gld_lines", 4), "has gld_lines that is 4", "has gld_lines that isn't 4"},
      {IsNoWorseThan(ProfileOf({GlobalLoad(8)}), {"gld_lines", "gld_efficiency"}),
       "is no worse than 200 lines in gld_lines and 50% in gld_efficiency",
       "is worse than 200 lines in gld_lines or 50% in gld_efficiency"}};
  for (const auto& [matcher, description, negation] : cases) {
    EXPECT_EQ(testing::DescribeMatcher<const Profile&>(matcher), description);
    EXPECT_EQ(testing::DescribeMatcher<const Profile&>(matcher, true), negation);
  }
}

TEST(Matchers, LeaveSourceLinesUnresolvedWhenTheyPass) {
  int lookups = 0;
  const Stack lazy([&] {
    ++lookups;
    return std::vector<SourceLocation>();
  });
  const Profile p = ProfileOf({At(lazy, GlobalLoad()), At(lazy, SharedLoad(2))});
  EXPECT_GLD_REQUESTS(p, 100);
  EXPECT_THAT(p, AllOf(IsCoalesced(), HasAccessWidthAtLeast(4), HasNoLocalTraffic(),
                       HasMetric("gld_requests", 100), IsNoWorseThan(p, {"bank_conflicts"})));
  EXPECT_THAT(p, Not(HasNoBankConflicts()));
  EXPECT_EQ(lookups, 0);
}

TEST(HasNoBankConflicts, FailsWithTheLineAndTheCure) {
  const SourceFile file("transpose.cu", "\n    out[i] = tile[threadIdx.x][j];\n");
  const Profile p = ProfileOf({In("transpose<float>", At({file.Line(2)}, SharedLoad(32)))});
  EXPECT_EQ(FAILURE_OF(EXPECT_THAT(p, HasNoBankConflicts())), R"(Value of: p
Expected: has no shared-memory bank conflicts
  Actual: a gpu Profile of transpose<float> (of type warpcheck::Profile), which has 3,100 excess wavefronts (gpu: NVIDIA H200, sm_90)
    transpose<float>  transpose.cu:2  shared load, 4 B  100 requests  32.0 wavefronts each, ideal 1.0
        out[i] = tile[threadIdx.x][j];
    32-way conflict: pad each row by one element, or swizzle the column index)");
}

TEST(HasNoBankConflicts, AgreesWithTheMetric) {
  for (const Kind kind : {Kind::kLoad, Kind::kStore, Kind::kAtomic}) {
    for (const int wavefronts : {2, 3}) {
      const Profile p = ProfileOf({Access(Space::kShared, kind, wavefronts, 2), GlobalLoad(32)});
      EXPECT_EQ(testing::Value(p, HasNoBankConflicts()), p["bank_conflicts"] == 0);
    }
  }
}

TEST(IsCoalesced, JudgesEachGlobalSite) {
  const Site broadcast = Access(Space::kGlobal, Kind::kLoad, 1, 1);
  EXPECT_THAT(ProfileOf({GlobalLoad(), broadcast, SharedLoad(32)}), IsCoalesced());
  EXPECT_THAT(ProfileOf({Access(Space::kGlobal, Kind::kAtomic, 32, 4)}), Not(IsCoalesced()));
  const std::string text = Explanation(ProfileOf({GlobalLoad(), GlobalStore(5)}), IsCoalesced());
  EXPECT_THAT(text, StartsWith("which has 100 excess sectors (gpu: NVIDIA H200, sm_90)\n"
                               "    copy  copy.cu:7  global store"));
  EXPECT_THAT(text, Not(HasSubstr("global load")));
}

TEST(HasAccessWidthAtLeast, JudgesGlobalAndSharedSites) {
  Site wide = GlobalLoad();
  wide.width = 16;
  EXPECT_THAT(ProfileOf({wide, LocalStore()}), HasAccessWidthAtLeast(16));
  EXPECT_EQ(Explanation(ProfileOf({wide, SharedLoad()}), HasAccessWidthAtLeast(16)),
            R"(which has 100 narrower requests (gpu: NVIDIA H200, sm_90)
    copy  copy.cu:7  shared load, 4 B  100 requests  1.0 wavefronts each, ideal 1.0
    narrow access: move 16 bytes at once, with a vector type or a struct declared alignas(16))");
  EXPECT_ERROR(HasAccessWidthAtLeast(0), "HasAccessWidthAtLeast(0) cannot fail.");
}

TEST(SiteMatchers, RefuseWhenThereIsNothingToJudge) {
  const Site never_ran{.kernel = "copy", .space = Space::kShared};
  EXPECT_EQ(Refusal(ProfileOf({GlobalLoad(), never_ran}).Loads(), HasNoBankConflicts()),
            "HasNoBankConflicts() has nothing to judge: the Profile after .Loads() has no shared "
            "memory access (gpu: NVIDIA H200, sm_90). To state that there is none, expect 0 "
            "requests.");
  EXPECT_THAT(Refusal(ProfileOf({SharedLoad()}), IsCoalesced()), HasSubstr("no global memory"));
  EXPECT_THAT(Refusal(ProfileOf({LocalStore()}), HasAccessWidthAtLeast(4)),
              HasSubstr("no global or shared memory"));
  EXPECT_THAT(Refusal(Profile(), HasNoLocalTraffic()), HasSubstr("This Profile is empty"));
}

TEST(SiteMatchers, JudgeWhatHasAPriceBesideWhatHasNone) {
  Site operands = SharedLoad();
  operands.mechanism = Mechanism::kWgmma;
  const Profile p =
      ProfileOf({Unpriced(Mechanism::kTma), Unpriced(Mechanism::kTexture),
                 Unpriced(Mechanism::kRemoteShared, Space::kShared), operands, GlobalStore()});
  EXPECT_THAT(p, IsCoalesced());
  EXPECT_THAT(p, HasNoBankConflicts());
  EXPECT_THAT(p, HasAccessWidthAtLeast(4));
  operands.transactions *= 2;
  EXPECT_THAT(ProfileOf({operands}), Not(HasNoBankConflicts()));
}

TEST(SiteMatchers, NameTheCounterOfTrafficThatTheyCannotJudge) {
  EXPECT_THAT(Refusal(ProfileOf({Unpriced(Mechanism::kTma)}), IsCoalesced()),
              HasSubstr(R"(Counters({"tma_load_transactions", "tma_store_transactions"}))"));
  EXPECT_THAT(Refusal(ProfileOf({Unpriced(Mechanism::kTexture)}), IsCoalesced()),
              HasSubstr(R"(Counters({"texture_transactions"}))"));
}

TEST(SiteMatchers, RefuseAGapInTheirOwnSpaceOnly) {
  const std::vector<Site> sites = {GlobalLoad(), SharedLoad()};
  const std::tuple<ProfileMatcher, Space, Space> cases[] = {
      {IsCoalesced(), Space::kGlobal, Space::kShared},
      {HasNoBankConflicts(), Space::kShared, Space::kGlobal},
      {HasAccessWidthAtLeast(4), Space::kShared, Space::kLocal},
      {HasNoLocalTraffic(), Space::kLocal, Space::kGlobal}};
  for (const auto& [matcher, own, other] : cases) {
    EXPECT_THAT(Refusal(WithGap(own, sites), matcher), HasSubstr(") would be incomplete"));
    EXPECT_THAT(WithGap(own, sites).CountedOnly(), matcher);
    EXPECT_THAT(WithGap(other, sites), matcher);
  }
}

TEST(HasNoLocalTraffic, FailsOnCountedTraffic) {
  EXPECT_THAT(ProfileOf({}), HasNoLocalTraffic());
  const Profile p = ProfileOf({GlobalLoad(), LocalStore()});
  EXPECT_THAT(p, Not(HasNoLocalTraffic()));
  EXPECT_THAT(Explanation(p, HasNoLocalTraffic()),
              AllOf(StartsWith("which has 400 local transactions (gpu"),
                    HasSubstr("copy.cu:7  local store"), HasSubstr("register spill")));
}

TEST(HasNoLocalTraffic, FailsWithTheBytesOfAnUncountedSpill) {
  Measurement measurement = WithGap(Space::kLocal, {GlobalLoad()}).measurement();
  measurement.origin = {.backend = "model", .arch = "sm_90"};
  measurement.kernels[0].spilled_bytes = 96;
  const Profile p(measurement);
  EXPECT_THAT(p, Not(HasNoLocalTraffic()));
  EXPECT_EQ(Explanation(p, HasNoLocalTraffic()), R"(which has spilled registers (model: sm_90)
    copy  spills 96 bytes for each thread
    register spill: keep fewer values live, or raise the register limit (__launch_bounds__, -maxrregcount))");
  EXPECT_THAT(p.CountedOnly(), Not(HasNoLocalTraffic()));
  EXPECT_THAT(p.CountedOnly().Loads(), Not(HasNoLocalTraffic()));
  EXPECT_THAT(p.Global(), HasNoLocalTraffic());
}

TEST(HasMetric, JudgesAndExplainsOneMetric) {
  const Profile p = WithCounter("bank_reads", 1010, {GlobalLoad(8)});
  EXPECT_THAT(p, AllOf(HasMetric("gld_lines", Le(200)), Not(HasMetric("gld_lines", Le(199)))));
  EXPECT_THAT(p, AllOf(HasMetric("bank_reads", 1000), Not(HasMetric("bank_reads", Le(1000)))));
  EXPECT_THAT(Explanation(p, HasMetric("gld_transactions", Le(400))),
              StartsWith("whose gld_transactions is 800 sectors (gpu: NVIDIA H200, sm_90)\n"
                         "    copy  copy.cu:7"));
  EXPECT_THAT(Refusal(p, HasMetric("gst_efficiency", Le(1))), HasSubstr("is a ratio"));
  EXPECT_ERROR(HasMetric("gld_line", 1), "Did you mean \"gld_lines\"?");
}

TEST(IsNoWorseThan, FollowsEachMetricsDirection) {
  const Profile good = ProfileOf({GlobalLoad(4)});
  const Profile bad = ProfileOf({GlobalLoad(8)});
  for (const char* metric : {"gld_transactions", "gld_efficiency"}) {
    EXPECT_THAT(good, AllOf(IsNoWorseThan(bad, {metric}), IsNoWorseThan(good, {metric})));
    EXPECT_THAT(bad, Not(IsNoWorseThan(good, {"gld_requests", metric})));
  }
  EXPECT_THAT(
      Explanation(bad, IsNoWorseThan(good, {"gld_requests", "gld_lines", "gld_efficiency"})),
      StartsWith("whose gld_lines is 200 lines, and whose gld_efficiency is 50% (gpu: "
                 "NVIDIA H200, sm_90)\n    copy  copy.cu:7"));
  EXPECT_THAT(WithCounter("bank_reads", 1001),
              Not(IsNoWorseThan(WithCounter("bank_reads", 1000), {"bank_reads"})));
}

TEST(IsNoWorseThan, RefusesWhatItCannotCompare) {
  const Profile gpu = ProfileOf({GlobalLoad()});
  Measurement model = gpu.measurement();
  model.origin = {.backend = "model", .arch = "sm_90"};
  EXPECT_THAT(Refusal(Profile(model), IsNoWorseThan(gpu, {"gld_requests"})),
              HasSubstr("different backends (model: sm_90 against gpu: NVIDIA H200, sm_90)"));
  EXPECT_THAT(Refusal(ProfileOf({GlobalLoad(8)}),
                      IsNoWorseThan(WithCounter("bank_reads", 1), {"gld_requests", "bank_reads"})),
              HasSubstr("bank_reads was not collected"));
  EXPECT_ERROR(IsNoWorseThan(gpu, {}), "has no metric to compare");
}

TEST(WithinPercent, JudgesAnyNumberButNaN) {
  EXPECT_THAT(105, WithinPercent(100, 5));
  EXPECT_THAT(-95.0, WithinPercent(-100, 5));
  EXPECT_THAT(0.001, Not(WithinPercent(0, 5)));
  EXPECT_THAT(FAILURE_OF(EXPECT_THAT(90, WithinPercent(100, 5))), EndsWith(", which is 10% below"));
  EXPECT_EQ(testing::DescribeMatcher<int>(WithinPercent(1000, 0.5), true),
            "isn't within 0.5% of 1,000");
  EXPECT_ERROR(testing::Value(NAN, Not(WithinPercent(1, 1))), "cannot judge NaN");
  EXPECT_ERROR(WithinPercent(NAN, 1), "means nothing");
  EXPECT_ERROR(WithinPercent(1, -1), "means nothing");
}

}  // namespace
}  // namespace warpcheck::internal::test

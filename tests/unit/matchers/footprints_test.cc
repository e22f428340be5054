// The words of the matchers of reads and writes. tests/buffers tries them on kernels.

#include <gmock/gmock.h>

#include <warpcheck/matchers.h>

#include "unit/profiles.h"

namespace warpcheck::internal::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string Failure(const Profile& profile, const ProfileMatcher& matcher) {
  testing::StringMatchResultListener listener;
  EXPECT_FALSE(matcher.MatchAndExplain(profile, &listener));
  return listener.str();
}

// One line touches 400 sectors of the buffer "a".
Measurement Touching(const Site& site, std::uint64_t footprint, std::uint64_t sectors) {
  Measurement work = MeasurementOf({site});
  work.origin = {"model", "sm_90"};
  const std::uint64_t read = site.kind == Kind::kLoad ? footprint : 0;
  work.buffers = {{"a", sectors * kSectorBytes, sectors, read, footprint - read, {site}}};
  work.counters = {{"load_footprint", read}, {"store_footprint", footprint - read}};
  return work;
}

TEST(OnceMatchers, DescribeThemselvesAndTheirNegations) {
  const std::tuple<ProfileMatcher, std::string, std::string> cases[] = {
      {ReadsEachSectorOnce(), "reads each sector once", "doesn't read each sector once"},
      {WritesEachSectorOnce(), "writes each sector once", "doesn't write each sector once"},
      {ReadsNoSectorTwice(), "reads no sector twice", "reads some sector twice"},
      {WritesNoSectorTwice(), "writes no sector twice", "writes some sector twice"}};
  for (const auto& [matcher, description, negation] : cases) {
    EXPECT_EQ(testing::DescribeMatcher<const Profile&>(matcher), description);
    EXPECT_EQ(testing::DescribeMatcher<const Profile&>(matcher, true), negation);
  }
}

TEST(OnceMatchers, NameTheBufferHowOftenAndTheLines) {
  EXPECT_EQ(
      Failure(Profile(Touching(GlobalLoad(), 100, 100)).Buffer("a"), ReadsEachSectorOnce()),
      R"(which reads all 100 sectors of the buffer "a", 4 times on average: 300 reads too many (model: sm_90)
    copy  copy.cu:7  global load, 4 B  100 requests  4.0 sectors each, ideal 4.0
  A sector counts once for each request that touches it, whichever of its bytes that needs, and even if a cache has it.)");
  EXPECT_EQ(
      Failure(Profile(Touching(GlobalStore(), 399, 500)).Buffer("a"), WritesNoSectorTwice()),
      R"(which writes 399 of the 500 sectors of the buffer "a", 1.003 times on average: 1 write too many (model: sm_90)
    copy  copy.cu:7  global store, 4 B  100 requests  4.0 sectors each, ideal 4.0
  A sector counts once for each store or atomic request that touches it, whichever of its bytes that writes.)");
}

TEST(OnceMatchers, SayWhatToUseForAPartOfABuffer) {
  EXPECT_EQ(Failure(Profile(Touching(GlobalLoad(), 400, 800)).Buffer("a"), ReadsEachSectorOnce()),
            R"(which reads 400 of the 800 sectors of the buffer "a", once each (model: sm_90)
    copy  copy.cu:7  global load, 4 B  100 requests  4.0 sectors each, ideal 4.0
  If only a part of the buffer is needed, use ReadsNoSectorTwice().)");
  EXPECT_EQ(Failure(Profile(Touching(GlobalLoad(), 400, 800)).Buffer("a"), WritesEachSectorOnce()),
            R"(which writes none of the 800 sectors of the buffer "a" (model: sm_90)
  Check the pointer that Options::Buffer was given.)");
}

TEST(OnceMatchers, OnAWholeProfileFindTheBufferToBlame) {
  Measurement work = Touching(GlobalLoad(), 200, 200);
  work.sites.push_back(At({{"k.cu", 1}}, GlobalLoad()));
  work.counters["load_footprint"] = 600;
  EXPECT_THAT(
      Failure(Profile(work), ReadsEachSectorOnce()),
      StartsWith(
          R"(which reads 600 distinct sectors, 1.333 times on average: 200 reads too many (model: sm_90)
  It reads all 200 sectors of the buffer "a", 2 times on average:
    copy  copy.cu:7  global load, 4 B  100 requests  4.0 sectors each, ideal 4.0
  A sector counts)"));
  work.counters["load_footprint"] = 500;
  EXPECT_THAT(Failure(Profile(work), ReadsEachSectorOnce()),
              testing::AllOf(HasSubstr("The rest is in no one buffer."), HasSubstr("k.cu:1")));
}

TEST(OnceMatchers, ThrowWhereTheyCannotJudge) {
  const auto refusal = [](const Profile& profile) {
    return ErrorFrom([&] { testing::Value(profile, testing::Not(ReadsEachSectorOnce())); });
  };
  EXPECT_EQ(refusal(ProfileOf({GlobalLoad()})),
            "ReadsEachSectorOnce() needs addresses, which this backend does not see (gpu: NVIDIA "
            "H200, sm_90). Use the trace backend, with ADDRESSES in warpcheck_add_test or with "
            "WARPCHECK_BACKEND=trace, or else WARPCHECK_BACKEND=model.");
  EXPECT_THAT(refusal(Profile(Touching(GlobalStore(), 400, 400))), HasSubstr("nothing to judge"));

  Measurement old = Touching(GlobalLoad(), 100, 100);
  old.origin.from_documented_rules = true;
  EXPECT_THAT(refusal(Profile(old)), HasSubstr("cannot judge GPUs before Volta"));
}

TEST(OnceMatchers, AGapOfAnyMechanismInGlobalMemoryHidesTheFootprint) {
  using enum Mechanism;
  for (const Mechanism mechanism : {kPlain, kAsyncCopy, kTma, kTexture, kSurface, kConstant}) {
    for (const Space space : {Space::kGlobal, Space::kShared, Space::kLocal}) {
      Measurement work = Touching(GlobalLoad(), 400, 400);
      work.gaps = {{.kernel = "copy", .space = space, .cause = "x", .mechanism = mechanism}};
      const bool hides = space == Space::kGlobal && mechanism != kConstant;
      for (const Profile& p : {Profile(work), Profile(work).Buffer("a")}) {
        EXPECT_EQ(p.Has("load_footprint"), !hides);
        EXPECT_EQ(p["store_footprint"], 0);
        EXPECT_THAT(p.CountedOnly(), ReadsEachSectorOnce());
      }
    }
  }
}

}  // namespace
}  // namespace warpcheck::internal::test

// Presents the shared library's criteria to GoogleTest and gMock.

#include <warpcheck/matchers.h>

#include <utility>

#include <warpcheck/assertions.h>
#include <warpcheck/internal/criteria.h>

namespace warpcheck {
namespace internal {
namespace {

MetricGoal GoalOf(const ExpectedValue& expected) {
  if (expected.is_number()) return expected.number();
  const testing::Matcher<double>& matcher = expected.matcher();
  const auto judge = [matcher](double value, std::ostream* explanation) {
    if (explanation == nullptr) return matcher.Matches(value);
    testing::StringMatchResultListener listener;
    const bool matches = matcher.MatchAndExplain(value, &listener);
    *explanation << listener.str();
    return matches;
  };
  const auto describe = [matcher](bool negated) {
    return testing::DescribeMatcher<double>(matcher, negated);
  };
  return Criterion<double>{.judge = judge, .describe = describe};
}

}  // namespace

testing::AssertionResult CheckMetric(const Profile& profile, std::string_view metric,
                                     const ExpectedValue& expected) {
  const auto failure = MetricFailure(profile, std::string(metric), GoalOf(expected));
  return failure ? testing::AssertionFailure() << *failure : testing::AssertionSuccess();
}

}  // namespace internal

ProfileMatcher IsCoalesced() { return internal::CoalescedCriterion(); }

ProfileMatcher HasNoBankConflicts() { return internal::NoBankConflictsCriterion(); }

ProfileMatcher HasAccessWidthAtLeast(int bytes) { return internal::AccessWidthCriterion(bytes); }

ProfileMatcher HasNoLocalTraffic() { return internal::NoLocalTrafficCriterion(); }

ProfileMatcher ReadsEachSectorOnce() { return internal::EachSectorOnceCriterion(Kind::kLoad); }

ProfileMatcher WritesEachSectorOnce() { return internal::EachSectorOnceCriterion(Kind::kStore); }

ProfileMatcher ReadsNoSectorTwice() { return internal::NoSectorTwiceCriterion(Kind::kLoad); }

ProfileMatcher WritesNoSectorTwice() { return internal::NoSectorTwiceCriterion(Kind::kStore); }

ProfileMatcher HasMetric(std::string metric, const internal::ExpectedValue& expected) {
  return internal::MetricCriterion(std::move(metric), internal::GoalOf(expected));
}

ProfileMatcher IsNoWorseThan(const Profile& other, const std::vector<std::string>& metrics) {
  return internal::NoWorseCriterion(other, metrics);
}

}  // namespace warpcheck

// The judging behind the gMock matchers. It lies in the shared library, which has the catalogue and
// the source files but no GoogleTest. Nothing here is part of the API: <warpcheck/matchers.h> is.

#pragma once

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include <warpcheck/export.h>
#include <warpcheck/profile.h>

namespace warpcheck::internal {

// A condition on a Profile or a number, with the words for it. It owns all that it needs, and has
// the members by which gMock knows a matcher, so it converts to a testing::Matcher.
template <typename Subject>
struct Criterion {
  using is_gtest_matcher = void;

  // Says whether the subject meets the condition, and writes why to `explanation` unless that is
  // null. Throws an Error if it cannot tell.
  std::function<bool(const Subject& subject, std::ostream* explanation)> judge;
  // Gives a verb phrase for the condition, or for its opposite: "is within 5% of 100".
  std::function<std::string(bool negated)> describe;

  bool MatchAndExplain(const Subject& subject, std::ostream* explanation) const {
    return judge(subject, explanation);
  }
  void DescribeTo(std::ostream* out) const { *out << describe(false); }
  void DescribeNegationTo(std::ostream* out) const { *out << describe(true); }
};

// What a metric should be: a number, give or take the metric's default tolerance, or any value that
// meets a criterion.
using MetricGoal = std::variant<double, Criterion<double>>;

// One for each matcher of <warpcheck/matchers.h>, which says what they mean. They throw an Error
// for arguments that make no sense.
WARPCHECK_API Criterion<Profile> CoalescedCriterion();
WARPCHECK_API Criterion<Profile> NoBankConflictsCriterion();
WARPCHECK_API Criterion<Profile> AccessWidthCriterion(int bytes);
WARPCHECK_API Criterion<Profile> NoLocalTrafficCriterion();
WARPCHECK_API Criterion<Profile> EachSectorOnceCriterion(Kind load_or_store);
WARPCHECK_API Criterion<Profile> NoSectorTwiceCriterion(Kind load_or_store);
WARPCHECK_API Criterion<Profile> MetricCriterion(std::string metric, MetricGoal goal);
WARPCHECK_API Criterion<Profile> NoWorseCriterion(const Profile& other,
                                                  const std::vector<std::string>& metrics);
WARPCHECK_API Criterion<double> WithinPercentCriterion(double value, double percent);

// Gives the message with which EXPECT_METRIC fails, or nothing if the metric meets the goal.
WARPCHECK_API std::optional<std::string> MetricFailure(const Profile& profile, std::string metric,
                                                       MetricGoal goal);

// Throws an Error unless `value` is a whole number in [lowest, 2^bits).
WARPCHECK_API void RequireInteger(double value, double lowest, int bits);

}  // namespace warpcheck::internal

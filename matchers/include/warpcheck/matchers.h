// gMock matchers for a Profile, as in EXPECT_THAT(p, IsCoalesced()).
//
// One that cannot judge throws an Error, since `false` would pass under Not.

#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <warpcheck/expected_value.h>
#include <warpcheck/internal/criteria.h>
#include <warpcheck/profile.h>

namespace warpcheck {

using ProfileMatcher = testing::Matcher<const Profile&>;

// No global load, store or atomic takes more than its ideal transactions. Throws if there is none.
[[nodiscard]] ProfileMatcher IsCoalesced();

// No shared load, store or atomic takes more than its ideal wavefronts, and no cp.async takes more
// than its source accounts for. Throws if there is none of these.
[[nodiscard]] ProfileMatcher HasNoBankConflicts();

// Every global and shared access moves at least `bytes` for each lane. Throws if there is none.
ProfileMatcher HasAccessWidthAtLeast(int bytes);

// No register is spilled, and no per-thread array is accessed in memory.
[[nodiscard]] ProfileMatcher HasNoLocalTraffic();

// No sector of global memory is read, or written, by two requests. For the Profile of a buffer,
// none of its sectors is left out either. An atomic is a write. These throw unless the Profile has
// its footprint, which naming a buffer collects:
//
//   const Profile p = Measure(work, Options().Buffer("in", in, bytes));
//   EXPECT_THAT(p.Buffer("in"), ReadsEachSectorOnce());
[[nodiscard]] ProfileMatcher ReadsEachSectorOnce();
[[nodiscard]] ProfileMatcher WritesEachSectorOnce();

// The same, for a buffer of which only a part is used. These throw if no sector is.
[[nodiscard]] ProfileMatcher ReadsNoSectorTwice();
[[nodiscard]] ProfileMatcher WritesNoSectorTwice();

// The matcher form of EXPECT_METRIC.
ProfileMatcher HasMetric(std::string metric, const internal::ExpectedValue& expected);

// Each of these metrics is as good as in `other`, or better, with no tolerance. Throws if the two
// Profiles come from different backends.
ProfileMatcher IsNoWorseThan(const Profile& other, const std::vector<std::string>& metrics);

namespace internal {

// What WithinPercent returns. It is a matcher of every number type, which it judges as a double.
class WithinPercentMatcher {
 public:
  using is_gtest_matcher = void;

  WithinPercentMatcher(double value, double percent)
      : criterion_(WithinPercentCriterion(value, percent)) {}

  template <typename Number>
  bool MatchAndExplain(const Number& actual, std::ostream* explanation) const {
    return criterion_.MatchAndExplain(static_cast<double>(actual), explanation);
  }
  void DescribeTo(std::ostream* out) const { criterion_.DescribeTo(out); }
  void DescribeNegationTo(std::ostream* out) const { criterion_.DescribeNegationTo(out); }

 private:
  Criterion<double> criterion_;
};

}  // namespace internal

// A number of any type is no further from `value` than `percent` of `value`.
inline internal::WithinPercentMatcher WithinPercent(double value, double percent) {
  return {value, percent};
}

}  // namespace warpcheck

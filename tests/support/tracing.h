// For tests that run under every backend, of traffic that the trace backend cannot count.

#pragma once

#include <warpcheck/warpcheck.h>

namespace warpcheck::test {

inline bool IsTraced() { return !internal::RunsOnModel() && internal::LacksCounters(); }

// Returns whether the backend is trace, and then expects the metric to be a gap and not a number.
inline bool IsGapOfTrace(const Profile& profile, const char* metric) {
  if (!IsTraced()) return false;
  EXPECT_THAT(
      [&] { profile[metric]; },
      ::testing::ThrowsMessage<Error>(::testing::HasSubstr("the Sanitizer API does not report")));
  return true;
}

}  // namespace warpcheck::test

// For a test that would be left with nothing to check.
#define SKIP_UNDER_TRACE(what) \
  if (::warpcheck::test::IsTraced()) GTEST_SKIP() << "trace cannot count " what

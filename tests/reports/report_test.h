#pragma once

#include <string>
#include <vector>

#include <warpcheck/warpcheck.h>

#include "support/device_array.h"

namespace warpcheck::test {

class ReportTest : public KernelTest {
 protected:
  // What the matcher says of a Profile that it must reject.
  static std::string Failure(const Profile& profile, const ProfileMatcher& matcher) {
    ::testing::StringMatchResultListener explanation;
    EXPECT_FALSE(::testing::ExplainMatchResult(matcher, profile, &explanation));
    return explanation.str();
  }

  const DeviceArray<float> in{std::vector<float>(2048, 1)};
  const DeviceArray<float> out{std::vector<float>(128, 0)};
};

}  // namespace warpcheck::test

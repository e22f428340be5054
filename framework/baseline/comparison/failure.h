// Puts the engine's answers into words, for a test's failure and for the command's reports. Nothing
// here decides whether a value is worse.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <warpcheck/profile.h>

#include "baseline/comparison/comparison.h"

namespace warpcheck::internal {

// Gives "8,192", "8,200 +/- 164", "at most 2,048" or "not listed".
std::string DescribeExpectation(const Expectation& expected);

// Gives "gld_transactions", or "gather: gld_transactions" for one kernel of several.
std::string TitleOfMetric(std::string_view metric, const std::optional<std::string>& kernel);

// Gives the rise above the comparison's reference: "+63,488 (+3,100%)". It is empty without one.
std::string DescribeChange(const MetricComparison& comparison);

// A warning that the baseline was recorded with another compiler than `compiler`. It is empty if
// they are the same, or if either is unknown.
std::string CompilerHint(const RecordingConditions& recorded, std::string_view compiler);

// A warning that GoogleTest named the test by the position of its parameter or type, so that its
// key will shift when the list changes. It is empty for any other test.
std::string IndexKeyHint(std::string_view key);

// The text of a failed EXPECT_BASELINE: the verdict, a table of what changed, the instructions to
// blame, and hints. The caller adds the command that accepts the change. `compiler` is the version
// of the CUDA compiler that built the test.
std::string ExplainComparison(std::string_view key, const Comparison& comparison,
                              const Profile& profile, std::string_view compiler);

}  // namespace warpcheck::internal

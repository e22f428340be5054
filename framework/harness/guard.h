// The decisions behind WARPCHECK_GUARD=all, which gives each test that launches a kernel a
// baseline.

#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <set>
#include <string>

#include <warpcheck/profile.h>

#include "baseline/files/baselines.h"
#include "baseline/results/results.h"
#include "core/settings.h"

namespace warpcheck::internal {

using LaunchesByKernel = std::map<std::string, std::uint64_t>;  // By symbol.

// Throws an Error if the guard is on and the backend is off, so that every test would pass.
void RequireGuardCanCount(const Settings& settings);

// Returns the label of the entry that holds a whole test's Profile. `own_labels` are those of the
// test's own baselines, and `measured` the launches of its own Measures. There is no entry if the
// test has baselines and measures all of its launches, since it has then said what matters.
std::optional<std::string> GuardLabel(const Profile& whole_test,
                                      const std::set<std::string, std::less<>>& own_labels,
                                      const LaunchesByKernel& measured);

// Makes a check's advice fit a test that has no EXPECT_BASELINE.
void AdviseForGuard(BaselineCheck& check, const Settings& settings);

// Notices a test that has an entry but launches nothing, as when it has begun to return early.
class IdleTests {
 public:
  explicit IdleTests(const Settings& settings) : settings_(settings) {}

  // Takes a test that passed without a launch. Returns the message with which it fails, if it does.
  // That counts as an improvement, so where those pass, the message goes to `out`.
  std::optional<std::string> Check(const std::string& test, const BuildTarget& target,
                                   std::ostream& out);

 private:
  const Settings& settings_;
  std::optional<Baselines> baselines_;
};

}  // namespace warpcheck::internal

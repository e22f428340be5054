// The decisions behind WARPCHECK_GUARD=all, which gives each test that launches a kernel a
// baseline.

#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <warpcheck/profile.h>

#include "baseline/files/baselines.h"
#include "baseline/results/results.h"
#include "core/settings.h"

namespace warpcheck::internal {

// The launches that a test both measures and checks against baselines of its own.
class CheckedLaunches {
 public:
  void AddMeasured(const Profile& profile);
  // A Profile that was narrowed to some sites covers no launch, since the rest goes unchecked.
  void AddChecked(const Profile& profile);

  // Whether these are all the launches that a kernel made in the whole test.
  bool Cover(const KernelInfo& kernel) const;

 private:
  using LaunchesByKernel = std::map<std::string, std::uint64_t>;  // By symbol.

  LaunchesByKernel measured_;
  // Profiles with different filters may be views of the same launches, so they do not add up.
  std::map<std::vector<std::string>, LaunchesByKernel> checked_by_filters_;
  std::vector<Profile> checked_;
};

// Throws an Error if the guard is on and the backend is off, so that every test would pass.
void RequireGuardCanCount(const Settings& settings);

// Returns the label of the entry that holds a whole test's Profile. `own_labels` are those of the
// test's own baselines. There is no entry if those cover all of its launches.
std::optional<std::string> GuardLabel(const Profile& whole_test,
                                      const std::set<std::string, std::less<>>& own_labels,
                                      const CheckedLaunches& checked);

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
  std::optional<LazyBaselines> baselines_;
};

}  // namespace warpcheck::internal

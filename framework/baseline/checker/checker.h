// What a test process does with baselines. It knows nothing of GoogleTest: harness/ tells it about
// the tests, and turns its answers into failures.

#pragma once

#include <filesystem>
#include <iosfwd>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include <warpcheck/profile.h>

#include "baseline/files/baselines.h"
#include "baseline/results/results.h"
#include "core/settings.h"

namespace warpcheck::internal {

// Checks Profiles against their baselines, decides by the settings which verdicts fail a test, and
// at the end records updates and saves results. A process has one, which lives as long as its tests
// run. It is not thread-safe.
//
//   BaselineChecker checker(ProcessSettings(), std::cout);
//   const BaselineCheck check = checker.Check("Suite.Test", "", checker.Resolve(target), profile);
//   if (check.failed) std::cout << check.message;
//   checker.Finish(results);  // They hold each test's outcome and checks.
class BaselineChecker {
 public:
  // Throws an Error for an update where CI is set. Reports go to `out`, which must outlive this.
  BaselineChecker(const Settings& settings, std::ostream& out);

  bool saves_results() const { return results_folder_.has_value(); }
  bool updates() const { return updates_; }

  // Takes a target as the build defines it. Applies WARPCHECK_EXPECTATIONS, and fills in the
  // relative folder.
  BuildTarget Resolve(BuildTarget target) const;

  // Compares a Profile with its baseline. Each file is read once in the checker's life, and nothing
  // is written. Throws an Error only for an empty Profile or a name that is not UTF-8: any other
  // problem becomes the verdict kError.
  BaselineCheck Check(std::string_view test, std::string_view label, const BuildTarget& target,
                      const Profile& profile);

  // If results are wanted, saves some that list the tests as unfinished. They stand until Finish
  // replaces them, so that a crash does not go unreported.
  void Start(Results unfinished);

  // Saves the results and records the updates, with one write for each file. Returns false, having
  // said why, if any of that could not be done.
  bool Finish(Results results);

 private:
  const Baselines& BaselinesFor(const BuildTarget& target, const Origin& origin,
                                const std::string& key);
  void RequireReallyMissing(const BaselineCheck& check);
  bool Fails(const Comparison& comparison) const;
  std::string Advice(std::string_view test, const BaselineCheck& check) const;
  std::string UpdateCommand(std::string_view test, const Origin& origin) const;
  void OfferUpgrade(const Comparison& comparison);
  bool Update(const Results& results);
  std::filesystem::path Save(Results results) const;
  void Say(std::string_view text);

  const Settings settings_;
  std::ostream& out_;
  bool updates_ = false;
  bool regressions_only_ = false;
  std::optional<std::filesystem::path> expectations_folder_;
  std::optional<std::filesystem::path> results_folder_;
  std::optional<std::filesystem::path> unfinished_file_;
  std::map<std::string, LazyBaselines> baselines_;  // By folder and device.
  std::set<std::string> offered_upgrades_;          // What OfferUpgrade has said.
};

}  // namespace warpcheck::internal

// Which entries of an expectation file the tests still check, as far as results can show.

#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "baseline/files/baselines.h"
#include "cli/results/coverage.h"

namespace warpcheck::internal::cli {

// Knows what became of each test that uses a folder of expectations, on one backend and
// architecture. `warpcheck accept` asks it which entries may be pruned, and which may have been
// renamed.
class EntryUsage {
 public:
  // `jobs` are all that use the folder, on any device, and must outlive this.
  EntryUsage(std::span<const TestJob* const> jobs, const Origin& origin);

  // Whether any executable still has the test that the key belongs to.
  bool IsListed(std::string_view key) const { return !OwnersOf(key).empty(); }

  // The keys that the guard may have recorded, and whose test ran only without it.
  std::set<std::string> UnguardedKeys(const Baselines& baselines) const;

  // The other keys whose test no longer exists, or ran to its end without checking them.
  std::set<std::string> StaleKeys(const Baselines& baselines) const;

  // The keys of both kinds, and also those that a test did not check before ASSERT_BASELINE ended
  // it.
  std::set<std::string> UncheckedKeys(const Baselines& baselines) const;

  // Finds a test that has no entry, and that failed or did not run. Any stale entry may have been
  // its own under an earlier name.
  std::optional<std::string> FindUnknownTest(const Baselines& baselines) const;

 private:
  // How much is known of a test's checks, from least to most.
  enum class ChecksKnown { kNone, kSkipped, kSomeChecks, kEveryCheck };

  void AddJob(const TestJob& job);
  std::vector<std::string_view> OwnersOf(std::string_view key) const;
  bool IsUnguarded(std::string_view key, const Baselines& baselines) const;
  std::set<std::string> KeysNotChecked(const Baselines& baselines, ChecksKnown least) const;

  // If several executables list a test, this is the least that is known in any of them.
  std::map<std::string_view, ChecksKnown> tests_;
  std::set<std::string_view> checked_;  // The keys that some run checked.
  std::set<std::string_view> guarded_tests_;
  std::set<std::string_view> tests_with_checks_;
};

}  // namespace warpcheck::internal::cli

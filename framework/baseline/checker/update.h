// Writes measured values into the files of an expectations folder. This serves both
// WARPCHECK_UPDATE=1 and `warpcheck accept`.

#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <warpcheck/profile.h>

#include "baseline/comparison/accesses.h"
#include "baseline/results/results.h"

namespace warpcheck::internal {

// A Profile from a test that passed, or that failed for its baselines alone.
struct Observation {
  std::string key;
  Profile profile;
  std::string compiler;
  const SavedSources* sources = nullptr;  // Those of its results, unless it was made here.
  bool is_guarded = false;                // Its test ran under WARPCHECK_GUARD=all.
};

inline Observation ObservationOf(const TestRun& test, const BaselineCheck& check,
                                 const SavedSources* sources = nullptr) {
  return {check.key, check.profile, check.target.compiler, sources, test.guarded.value_or(false)};
}

struct UpdateOptions {
  bool take_regressions = true;  // Otherwise only new entries and better values are taken.
  bool dry_run = false;          // Reports what would change, and writes nothing.
};

struct ValueUpdate {
  std::string metric;            // As TitleOfMetric gives it.
  std::optional<double> before;  // Unset in a new entry, and for a metric that it lacked.
  double after = 0;
  std::optional<double> tolerance;  // Set if the value varied, and so is given a tolerance.
};

// Gives "gld_transactions: 8 -> 32".
std::string Describe(const ValueUpdate& value);

struct EntryUpdate {
  std::string file;
  std::string key;
  bool is_new = false;
  bool is_upgraded = false;  // From format 1. `values` then leaves out what it did not list.
  std::vector<ValueUpdate> values;
};

// An entry that could not be updated, or not wholly, so that its test will still fail.
struct RefusedUpdate {
  std::string key;
  std::string reason;  // The cause and the fix, in whole sentences.
};

struct UpdateReport {
  std::vector<EntryUpdate> updated;
  std::vector<RefusedUpdate> refused;
};

// Takes observations from any mix of devices. Several of one key from one kind of device are
// repeats, and a value that varied among them gets a tolerance.
//
// An entry that was recorded in format 1 is upgraded, unless a value of it is refused. One of
// format 2 is updated whole or not at all.
//
// It refuses a value that is out of bounds, that was not measured, that may be worse when
// regressions are not taken, or that two products of an architecture disagree about.
//
// It locks the folder, reads the files afresh and replaces them whole, so any number of processes
// may update at once, and any may be killed. If a file is invalid or cannot be written, it throws
// an Error and leaves that file as it was.
UpdateReport UpdateBaselines(const std::filesystem::path& folder,
                             std::span<const Observation> observations,
                             const UpdateOptions& options = {});

}  // namespace warpcheck::internal

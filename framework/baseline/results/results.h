// What one test process saves under WARPCHECK_RESULTS: all that the warpcheck command needs in
// order to report on it and accept it, on any machine and in any checkout. results_form.h has the
// JSON form.

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/profile.h>

#include "baseline/comparison/comparison.h"
#include "baseline/results/runner.h"

namespace warpcheck::internal {

// What chose a target's folder of expectations.
enum class NamedBy {
  kDefault,  // Nothing did, so it is expectations/<target>.
  kCMake,    // The EXPECTATIONS argument.
  kSetting,  // WARPCHECK_EXPECTATIONS.
};

// A CMake target with an expectations folder. Paths are those of the machine that ran the tests.
struct BuildTarget {
  std::string name;
  std::string source_root;      // The top of the CMake project. Empty if unknown.
  std::string folder;           // Absolute. Empty if the executable has none.
  std::string relative_folder;  // From source_root. Empty if the folder lies outside it.
  std::string compiler;
  NamedBy named_by = NamedBy::kDefault;  // Only the test process needs this, so it is not saved.
};

// What one EXPECT_BASELINE was given, and what it found.
struct BaselineCheck {
  std::string key;
  BuildTarget target;  // The executable, or a library of tests with a folder of its own.
  Profile profile;     // As it was passed, so perhaps narrowed by a filter.
  Comparison comparison;
  bool failed = false;  // Whether it failed the test, which also depends on the settings.
  std::string message;  // The explanation, unless it matched.
};

// How a test ended. One that checks a baseline and is then ended by WARPCHECK_REQUIRE_GPU() has
// done all that it can under the model. So it has the outcome of its baselines, and is not
// kSkipped.
enum class Outcome {
  kPassed,
  kFailedBaseline,  // It failed only because entries regressed, improved or were missing.
  kFailed,
  kSkipped,
  kUnfinished,  // Its process never reached the end of its tests.
};

std::string_view Name(Outcome outcome);

// What to do about a test that checks a baseline and is then skipped.
inline constexpr std::string_view kSkipAdvice =
    "Call GTEST_SKIP() before the baseline, or end the test with return or "
    "WARPCHECK_REQUIRE_GPU().";

// One run of a test. Under --gtest_repeat a test has several.
struct TestRun {
  std::string name;  // GoogleTest's full name.
  SourceLocation location;
  Outcome outcome = Outcome::kPassed;
  std::vector<Profile> profiles;  // All that Measure returned.
  std::vector<BaselineCheck> checks;
  // Whether a fatal failure, such as ASSERT_BASELINE's, ended it early. Older files don't say.
  std::optional<bool> cut_short;
  // Whether it ran under WARPCHECK_GUARD=all. That is saved only if it did.
  std::optional<bool> guarded;

  // The counts of a test that failed for another reason may be those of a broken kernel.
  bool may_be_recorded() const {
    return outcome == Outcome::kPassed || outcome == Outcome::kFailedBaseline;
  }

  // Whether `checks` are all that the test has.
  bool made_every_check() const {
    return may_be_recorded() && !cut_short.value_or(outcome != Outcome::kPassed);
  }
};

// One of the parts into which GoogleTest split the tests that a filter selects.
struct Shard {
  int index = 0;  // From 0, as GTEST_SHARD_INDEX is.
  int total = 1;
  std::string filter;
};

// The contents of one results file.
struct Results {
  BuildTarget target;                     // The executable.
  std::uint64_t finished_at = 0;          // Microseconds since 1970.
  std::vector<std::string> listed_tests;  // All of its tests, whatever the filter or the shard.
  // In a saved file, this may name another in the same folder that has `listed_tests` in its place.
  std::optional<std::string> test_list;
  // What a test process gives WriteResults in place of both: the names, each followed by a null
  // character. In a large suite, making a string of each would cost more than running one test.
  std::string packed_tests;
  std::vector<TestRun> tests;
  std::vector<Profile> shared_profiles;  // Measured outside any test, as in SetUpTestSuite.
  // The lines of the files outside the toolkit that sites point into, by the path in their stacks.
  std::map<std::string, std::vector<std::string>, std::less<>> sources;
  // The files in any stack that belong to libraries other than the toolkit. Unset if none do.
  std::optional<std::vector<std::string>> library_files;
  std::optional<Runner> runner;  // Older files have neither this nor the shard.
  std::optional<Shard> shard;
  // The metrics that a later warpcheck saved, and that the Profiles here therefore lack. This is
  // found when the file is read, and is not saved.
  std::set<std::string> unknown_metrics;
};

// Fills in `sources` and `library_files` from this machine's files.
void AttachSources(Results& results);

// How the name of a file ends if it holds only the `listed_tests` of other results.
inline constexpr std::string_view kTestListEnding = ".tests.json";

// Creates the folder, and in it a file named "*.json" that no other process on any machine would
// choose. The file appears whole or not at all. Returns its path.
//
// A process that ran a small part of a large executable does not repeat the list of all its tests.
// That goes in a file which is named for its contents, and which such processes therefore share.
std::filesystem::path WriteResults(const std::filesystem::path& folder, Results results);

}  // namespace warpcheck::internal

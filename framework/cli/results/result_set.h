// Reads the results of any number of test processes, from any number of machines, and decides which
// of a test's runs still count.

#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "baseline/results/results.h"

namespace warpcheck::internal::cli {

// What reports give as the device of a test that has no Profile.
inline constexpr char kNothingMeasured[] = "nothing measured";

// One results file, and what the other files show about it.
struct TestProcess {
  std::filesystem::path file;
  std::string folder;  // The real path of the folder that the file was found in.
  Results results;     // Without `listed_tests`, which many processes may share.
  std::shared_ptr<const std::vector<std::string>> listed_tests;
  std::optional<Origin> origin;  // Unset if it measured nothing.
  // For each check that replaces an earlier run and disagrees with it, a note that says how. By the
  // check's key.
  std::map<std::string, std::string, std::less<>> replaced;
  // The tests that failed here and passed later, but in another folder or on another machine.
  std::set<std::string, std::less<>> passed_elsewhere;
};

// Reads files, and every *.json under folders, and returns the oldest first. A test's runs are
// dropped if the same machine ran it again, under the same conditions and into the same folder.
// Throws an Error that names any path that is missing, holds no results, or is malformed.
std::vector<TestProcess> ReadProcesses(std::span<const std::string> paths);

// A note on why the test failed. There is none if it did not, or if only its baselines did.
std::optional<std::string> FailureNote(const TestRun& test);

// If the test has passed since, but elsewhere, a note on why this failure has not been replaced.
std::optional<std::string> WhyFailureStillCounts(const TestProcess& process, const TestRun& test);

// Says that results have these metrics, which only a later warpcheck knows, and what follows from
// that: `consequence` is a clause such as "they are not compared".
std::string UnknownMetricsNote(const std::set<std::string>& metrics, std::string_view consequence);

// A Profile, under the name that reports give it.
struct NamedProfile {
  std::string name;  // The key of its check, or the test's name with "#2" for the second Profile.
  Profile profile;
  const BaselineCheck* check = nullptr;  // Points into the TestRun. Null if there was no check.
};

// The Profiles that the test checked against a baseline, and then the others that it measured.
std::vector<NamedProfile> ProfilesOf(const TestRun& test);

// The Profiles measured outside any test.
std::vector<NamedProfile> SharedProfilesOf(const Results& results);

// Words the answer of FindDisagreement: "gld_transactions was 8, then 32".
std::optional<std::string> DescribeDisagreement(const Profile& earlier, const Profile& later);

}  // namespace warpcheck::internal::cli

// How the static library for GoogleTest has the shared one check baselines and save results. The
// tests are described in plain data, since the shared library knows no GoogleTest. Nothing here is
// part of the API.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/export.h>
#include <warpcheck/profile.h>

namespace warpcheck::internal {

// An address that stands for one test. Two tests can have the same name.
using TestId = const void*;

// An array that warpcheck_enable() generates for a CMake target. It holds the target's name, its
// source root, its folder of expectations, its compiler, and "named" or "default" for how that
// folder was chosen.
using GeneratedTarget = const char* const*;

// One test, and how it has fared in the current repetition.
struct TestStatus {
  TestId id = nullptr;
  std::string name;  // "Suite.Test".
  SourceLocation location;
  bool has_started = false;           // A global environment can skip a test before it starts.
  bool suite_has_failed = false;      // Its suite's set-up or tear-down failed.
  std::vector<std::string> failures;  // The message of each.
  bool has_fatal_failure = false;
  bool skipped_for_gpu = false;  // WARPCHECK_REQUIRE_GPU() ended it.
  bool skipped_otherwise = false;
};

struct TestProgramStatus {
  std::vector<TestStatus> tests;  // Those that the filter and the shard let this process run.
  // Gives the names of all the executable's tests, each followed by a null character.
  std::string (*list_all_tests)() = nullptr;
  std::string filter;
  bool environment_has_failed = false;  // Something failed outside any suite.
};

// Notes what a process's tests measure and check, and at the end records the baselines and saves
// the results, if the settings ask for that. Otherwise it keeps no Profile, so memory stays flat.
//
// Call Start, then EndRepetition after each pass over the tests, then Finish. In between, any
// thread may call CheckBaseline and KeepProfile. Only Start and Finish write files.
class TestJournal {
 public:
  virtual ~TestJournal() = default;

  // Saves every selected test as unfinished, so that a crash does not go unreported.
  virtual void Start() = 0;

  // Gives the message with which EXPECT_BASELINE fails, or nothing if it passes. `library` is null
  // unless the test lies in a library that has expectations of its own. Throws an Error if the test
  // has used this label before.
  virtual std::optional<std::string> CheckBaseline(TestId test, std::string_view test_name,
                                                   std::string_view label, GeneratedTarget library,
                                                   const Profile& profile) = 0;

  // Keeps what Measure returned, for the results. `test` is null outside any test.
  virtual void KeepProfile(TestId test, const Profile& profile) = 0;

  // Whether WARPCHECK_GUARD gives each test a baseline. If so, call the next two round each test.
  virtual bool Guards() const = 0;
  // Starts to count the test's launches. Throws an Error if the backend cannot.
  virtual void BeginGuard() = 0;
  // Stops counting, checks the launches against the test's baseline if there were any, and gives
  // the message with which that fails. Throws an Error if the launches could not be counted.
  virtual std::optional<std::string> EndGuard(const TestStatus& test) = 0;

  // Takes the outcome of each test. Call it when nothing can fail a test any more.
  virtual void EndRepetition() = 0;

  // Returns false, having said why, if an update or the results could not be written.
  virtual bool Finish() = 0;
};

// `executable` is null if warpcheck_enable() was not called on it. The journal calls `read_status`
// only if it has something to write. Throws an Error if the settings forbid the run.
WARPCHECK_API std::unique_ptr<TestJournal> MakeTestJournal(
    GeneratedTarget executable, std::function<TestProgramStatus()> read_status);

}  // namespace warpcheck::internal

// Finds the tests that a set of results should hold and does not. Every process lists all the tests
// of its executable, so a single results file is enough to show which others are missing.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/formats/report.h"
#include "cli/results/completeness.h"
#include "cli/results/result_set.h"

namespace warpcheck::internal::cli {

// The processes that ran one build of an executable on one backend and architecture, on however
// many machines. Between them they should have run each of its tests.
struct TestJob {
  std::optional<Origin> origin;               // Unset if no process measured anything.
  std::vector<const TestProcess*> processes;  // Oldest first, and never empty.

  // The newest knows best which tests the executable has.
  const Results& newest() const { return processes.back()->results; }
  const std::vector<std::string>& listed_tests() const { return *processes.back()->listed_tests; }
};

// The jobs point into `processes`. A process that measured nothing has no device. It joins the jobs
// whose processes had its settings, and of those, if it can, only the ones in its own folder and on
// its own machine.
std::vector<TestJob> GroupIntoJobs(std::span<const TestProcess> processes);

// Whether GoogleTest runs the test only on request.
bool IsDisabled(std::string_view test);

// The listed tests of which the job has no run, except for those that are disabled.
std::vector<std::string> TestsNotRun(const TestJob& job);

// Adds to the report the tests that the job did not run. They are a failure if one of its shards is
// missing, or if all are required. `side` says which of two sets of results the job is from, or is
// empty.
void AddCoverage(const TestJob& job, const Completeness& wanted, std::string_view side,
                 Report& report);

}  // namespace warpcheck::internal::cli

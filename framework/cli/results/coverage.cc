#include "cli/results/coverage.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "core/describe.h"
#include "core/text.h"

namespace warpcheck::internal::cli {
namespace {

// The executable's name and compiler, then its backend, its architecture and perhaps its product.
using JobKey = std::vector<std::string>;

// What a process that measured nothing has in common with the others of its job.
using Circumstances = std::vector<std::string>;

// The most specific come first: with the machine and the folder, and then without them.
std::vector<Circumstances> CircumstancesOf(const TestProcess& process) {
  const BuildTarget& target = process.results.target;
  const Runner runner = process.results.runner.value_or(Runner());
  return {{target.name, target.compiler, runner.settings, runner.host, runner.boot, process.folder},
          {target.name, target.compiler, runner.settings}};
}

JobKey ArchitectureKey(const TestProcess& process) {
  const BuildTarget& target = process.results.target;
  if (process.origin)
    return {target.name, target.compiler, process.origin->backend, process.origin->arch};
  return {target.name, target.compiler, "", process.results.runner.value_or(Runner()).settings};
}

// A pool of machines may mix the products of an architecture, each of which then runs other tests.
// Where two products ran the same test, each was meant to run them all.
std::set<JobKey> JobsToSplitByProduct(std::span<const TestProcess> processes) {
  std::map<JobKey, std::map<std::string_view, std::string_view>> products;  // By test.
  std::set<JobKey> keys;
  for (const TestProcess& process : processes) {
    if (!process.origin) continue;
    const JobKey key = ArchitectureKey(process);
    const std::string_view product = process.origin->device;
    auto& by_test = products[key];
    for (const TestRun& test : process.results.tests) {
      if (by_test.try_emplace(test.name, product).first->second != product) keys.insert(key);
    }
  }
  return keys;
}

// A sentence for each way in which the tests were split, unless all of its shards are there.
std::set<std::string> MissingShards(const TestJob& job) {
  std::map<std::pair<int, std::string>, std::set<int>> present;  // By their number and filter.
  for (const TestProcess* process : job.processes) {
    if (const auto& shard = process->results.shard)
      present[{shard->total, shard->filter}].insert(shard->index);
  }
  std::set<std::string> sentences;
  for (const auto& [split, indices] : present) {
    const int total = split.first;
    if (std::ssize(indices) == total) continue;
    int first = 0;
    while (indices.contains(first)) ++first;
    const auto others = total - std::ssize(indices) - 1;
    sentences.insert(fmt::format(
        "The tests were split into {} shards, and there are no results from the one with "
        "GTEST_SHARD_INDEX={}{}. Run it, or add its results. To see only some shards, give "
        "--allow-missing-shards.",
        total, first, others == 0 ? "" : " or from " + FormatCount(others, "other")));
  }
  return sentences;
}

}  // namespace

std::vector<TestJob> GroupIntoJobs(std::span<const TestProcess> processes) {
  const std::set<JobKey> by_product = JobsToSplitByProduct(processes);
  const auto key_of = [&](const TestProcess& process) {
    JobKey key = ArchitectureKey(process);
    if (by_product.contains(key)) key.push_back(process.origin->device);
    return key;
  };
  std::map<Circumstances, std::set<JobKey>> alike;
  for (const TestProcess& process : processes) {
    if (!process.origin) continue;
    for (const Circumstances& circumstances : CircumstancesOf(process))
      alike[circumstances].insert(key_of(process));
  }
  const auto jobs_of = [&](const TestProcess& process) -> std::set<JobKey> {
    for (const Circumstances& circumstances : CircumstancesOf(process)) {
      if (!process.origin && alike.contains(circumstances)) return alike.at(circumstances);
    }
    return {key_of(process)};
  };
  std::map<JobKey, TestJob> by_key;
  for (const TestProcess& process : processes) {
    for (const JobKey& key : jobs_of(process)) {
      TestJob& job = by_key[key];
      if (!job.origin) job.origin = process.origin;
      job.processes.push_back(&process);
    }
  }
  std::vector<TestJob> jobs;
  jobs.reserve(by_key.size());
  for (auto& [key, job] : by_key) jobs.push_back(std::move(job));
  return jobs;
}

bool IsDisabled(std::string_view test) {
  const auto is_marked = [](std::string_view name) {
    return name.starts_with("DISABLED_") || name.find("/DISABLED_") != std::string_view::npos;
  };
  return is_marked(test) || is_marked(test.substr(test.find('.') + 1));
}

std::vector<std::string> TestsNotRun(const TestJob& job) {
  std::set<std::string_view> ran;
  for (const TestProcess* process : job.processes) {
    for (const TestRun& test : process->results.tests) ran.insert(test.name);
  }
  std::vector<std::string> tests = job.listed_tests();
  std::erase_if(tests,
                [&](const std::string& test) { return ran.contains(test) || IsDisabled(test); });
  return tests;
}

void AddCoverage(const TestJob& job, const Completeness& wanted, std::string_view side,
                 Report& report) {
  const std::string& target = job.newest().target.name;
  const NotRun not_run{.subject = side.empty() ? target : fmt::format("{} in {}", target, side),
                       .origin = job.origin ? Describe(*job.origin) : kNothingMeasured,
                       .tests = TestsNotRun(job)};
  if (not_run.tests.empty()) return;
  report.not_run.push_back(not_run);

  std::vector<std::string> notes;
  if (!wanted.allow_missing_shards)
    std::ranges::copy(MissingShards(job), std::back_inserter(notes));
  if (wanted.require_all && notes.empty()) {
    notes.emplace_back(
        "--require-all asks for results from every test. Check the filter, and that the results of "
        "every machine are here.");
  }
  if (notes.empty()) return;
  notes.insert(notes.begin(), not_run.Summary());
  report.entries.push_back({.name = not_run.subject,
                            .target = target,
                            .origin = not_run.origin,
                            .status = Status::kFailed,
                            .notes = std::move(notes)});
}

}  // namespace warpcheck::internal::cli

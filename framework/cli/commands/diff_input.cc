#include "cli/commands/diff_input.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <set>
#include <span>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "baseline/files/baselines.h"
#include "cli/formats/terminal.h"
#include "cli/results/coverage.h"
#include "cli/results/result_set.h"
#include "core/backends.h"
#include "core/describe.h"

namespace warpcheck::internal::cli {
namespace {

namespace fs = std::filesystem;

// Takes a pipe too, as in <(git show main:sm_90.toml).
ExpectationFile ReadFileOrPipe(const std::string& path) {
  if (!fs::is_fifo(path)) return ReadExpectations(path);
  std::ifstream in(path);
  std::string text;
  for (char letter = 0; text.size() <= kLargestExpectationFile && in.get(letter);) text += letter;
  if (text.empty())
    throw Error(fmt::format("Nothing came through {}. Check the command that feeds it.", path));
  return ParseExpectations(text, path);
}

// A file does not say what counted it, but its folder's name does.
DiffInput ReadFileInput(const std::string& path) {
  const Baselines baselines{.architecture = ReadFileOrPipe(path)};
  const BackendSpec backend = BackendOfFolder(fs::absolute(path).parent_path().filename().native());
  RunsByTest tests;
  for (const auto& [key, entry] : baselines.architecture.entries)
    tests[key][""].push_back(
        {.snapshot = {.entry = *baselines.Lookup(key), .counts_spills = backend.counts_spills}});
  const std::string device =
      backend.baseline_folder.empty() ? path : fmt::format("{}: {}", backend.name, path);
  return {.is_file = true, .devices = {{device, std::move(tests)}}};
}

bool IsWanted(const std::string& device, const std::string& wanted_device) {
  return device == kNothingMeasured || device.find(wanted_device) != std::string::npos;
}

std::string DeviceOf(const TestProcess& process) {
  return process.origin ? Describe(*process.origin) : kNothingMeasured;
}

// A metric that cannot be compared must not look like one that has stayed the same.
void AddUnknownMetrics(std::span<const TestProcess> processes, const std::string& wanted_device,
                       const Completeness& wanted, std::string_view side, Report& report) {
  std::map<std::pair<std::string, std::string>, std::set<std::string>> by_target_and_device;
  for (const TestProcess& process : processes) {
    if (!IsWanted(DeviceOf(process), wanted_device)) continue;
    for (const std::string& metric : process.results.unknown_metrics)
      by_target_and_device[{process.results.target.name, DeviceOf(process)}].insert(metric);
  }
  for (const auto& [target_and_device, metrics] : by_target_and_device) {
    const auto& [target, device] = target_and_device;
    report.entries.push_back({.name = fmt::format("{} in {}", target, side),
                              .target = target,
                              .origin = device,
                              .status = wanted.require_all ? Status::kFailed : Status::kChanged,
                              .notes = {UnknownMetricsNote(metrics, "they are not compared")}});
  }
}

DiffInput ReadResultsInput(std::string_view side, const std::string& path,
                           const std::string& wanted_device, const Completeness& wanted) {
  DiffInput input;
  const std::vector<TestProcess> processes = ReadProcesses({&path, 1});
  for (const TestProcess& process : processes) {
    const BuildTarget& target = process.results.target;
    const auto sources = std::make_shared<const SavedSources>(process.results.sources);
    for (const TestRun& test : process.results.tests) {
      if (const auto note = FailureNote(test); note && IsWanted(DeviceOf(process), wanted_device)) {
        ReportEntry& failure = input.failures.emplace_back(ReportEntry{.name = test.name,
                                                                       .origin = DeviceOf(process),
                                                                       .status = Status::kFailed,
                                                                       .notes = {*note}});
        if (const auto outlasting = WhyFailureStillCounts(process, test))
          failure.notes.push_back(*outlasting);
      }
      for (const NamedProfile& named : ProfilesOf(test)) {
        Snapshot snapshot = SnapshotOf(named.profile);
        snapshot.sources = sources;
        input.devices[Describe(named.profile.origin())][named.name][target.name].push_back(
            {.snapshot = std::move(snapshot), .compiler = target.compiler});
      }
    }
  }
  if (input.devices.empty())
    throw Error(fmt::format("The tests in {} measured nothing, so there is nothing to compare.{}",
                            path,
                            input.failures.empty() ? "" : " Some failed: see warpcheck report."));
  const auto is_on_wanted_device = [&](const TestProcess* process) {
    return process->origin && IsWanted(DeviceOf(*process), wanted_device);
  };
  for (const TestJob& job : GroupIntoJobs(processes)) {
    if (!job.origin || std::ranges::any_of(job.processes, is_on_wanted_device))
      AddCoverage(job, wanted, side, input.omissions);
  }
  AddUnknownMetrics(processes, wanted_device, wanted, side, input.omissions);
  return input;
}

}  // namespace

std::string ListDevices(const RunsByDevice& devices) {
  std::string text;
  for (const auto& [device, tests] : devices)
    text += fmt::format("{}\"{}\"", text.empty() ? "" : " and ", Printable(device));
  return text;
}

DiffInput ReadDiffInput(std::string_view side, const std::string& path,
                        const std::string& wanted_device, const Completeness& wanted) {
  if (!fs::exists(path))
    throw Error(
        fmt::format("{} does not exist. Give an expectation file, or a folder of results.", path));
  const bool is_file = !fs::is_directory(path) && fs::path(path).extension() != ".json";
  DiffInput input =
      is_file ? ReadFileInput(path) : ReadResultsInput(side, path, wanted_device, wanted);
  const std::string devices = ListDevices(input.devices);
  std::erase_if(input.devices,
                [&](const auto& device) { return !IsWanted(device.first, wanted_device); });
  if (input.devices.empty())
    throw Error(fmt::format("{} has no device \"{}\". It has {}.", path, wanted_device, devices));
  return input;
}

}  // namespace warpcheck::internal::cli

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "baseline/baselines.h"
#include "baseline/failure.h"
#include "cli/changes.h"
#include "cli/commands.h"
#include "cli/result_set.h"
#include "core/describe.h"
#include "core/gaps.h"
#include "report/formats/formats.h"
#include "report/wording.h"

namespace warpcheck::cli {
namespace {

namespace fs = std::filesystem;

// One test's values: those that a file lists, or those of a Profile.
struct Values {
  Entry entry;
  Profile profile;
  bool is_from_gpu = false;
};

// A test's name, then its target, which a file does not know.
using Tests = std::map<std::string, std::map<std::string, Values>>;

// A file is a single device.
using Devices = std::map<std::string, Tests>;

// One argument.
struct Side {
  Devices devices;
  std::vector<ReportEntry> failures;  // The tests that failed for another reason than a baseline.
};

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

// A file does not say what counted it, but the model's have a folder of their own.
Side FileSide(const std::string& path) {
  const Baselines baselines{.architecture = ReadFileOrPipe(path)};
  const bool is_model = fs::absolute(path).parent_path().filename() == "model";
  Tests tests;
  for (const auto& [key, entry] : baselines.architecture.entries)
    tests[key][""] = {.entry = *baselines.Lookup(key), .is_from_gpu = !is_model};
  return {.devices = {{is_model ? "model: " + path : path, std::move(tests)}}};
}

Side ResultsSide(const std::string& path) {
  Side side;
  for (const Process& process : ReadProcesses({&path, 1})) {
    for (const TestRun& test : process.results.tests) {
      if (const auto note = FailureNote(test)) {
        side.failures.push_back(
            {.name = test.name,
             .origin = process.origin ? Describe(*process.origin) : kNothingMeasured,
             .status = Status::kFailed,
             .notes = {*note}});
      }
      for (const NamedProfile& named : ProfilesOf(test)) {
        Values values{.profile = named.profile, .is_from_gpu = named.profile.backend() == "gpu"};
        for (const std::string& metric : named.profile.Metrics()) {
          values.entry.expectations.push_back({.metric = metric,
                                               .value = named.profile[metric],
                                               .tolerance = DefaultTolerance(metric)});
        }
        side.devices[Describe(named.profile.origin())][named.name][process.results.target.name] =
            std::move(values);
      }
    }
  }
  if (side.devices.empty())
    throw Error(fmt::format("The tests in {} measured nothing, so there is nothing to compare.{}",
                            path,
                            side.failures.empty() ? "" : " Some failed: see warpcheck report."));
  return side;
}

std::string DevicesOf(const Devices& devices) {
  std::string text;
  for (const auto& [device, tests] : devices)
    text += fmt::format("{}\"{}\"", text.empty() ? "" : " and ", Printable(device));
  return text;
}

Side ReadSide(const std::string& path, const std::string& wanted_device) {
  const bool is_file =
      fs::exists(path) && !fs::is_directory(path) && fs::path(path).extension() != ".json";
  if (!fs::exists(path))
    throw Error(
        fmt::format("{} does not exist. Give an expectation file, or a folder of results.", path));
  Side side = is_file ? FileSide(path) : ResultsSide(path);
  const std::string devices = DevicesOf(side.devices);
  const auto is_unwanted = [&](const std::string& device) {
    return device != kNothingMeasured && device.find(wanted_device) == std::string::npos;
  };
  std::erase_if(side.devices, [&](const auto& device) { return is_unwanted(device.first); });
  std::erase_if(side.failures, [&](const ReportEntry& test) { return is_unwanted(test.origin); });
  if (side.devices.empty())
    throw Error(fmt::format("{} has no device \"{}\". It has {}.", path, wanted_device, devices));
  return side;
}

// A file says which metrics matter. Between two Profiles, those of a new baseline do.
bool IsCompared(const std::string& name, const Values& before, const Values& after) {
  if (!before.profile.measured() && before.entry.Find(name) != nullptr) return true;
  if (!after.profile.measured()) return after.entry.Find(name) != nullptr;
  const Metric* metric = FindMetric(name);
  return before.profile.measured() &&
         (metric == nullptr ||
          (!metric->is_ratio() && metric->metric_class != MetricClass::kResource));
}

std::string Cell(const Values& values, const std::string& metric) {
  const Expectation* expected = values.entry.Find(metric);
  if (values.profile.measured())
    return expected == nullptr ? "not measured" : FormatExactly(*expected->value);
  return expected == nullptr ? "not listed" : DescribeExpectation(*expected);
}

// Whether traffic that is not counted, such as a texture's, keeps the Profile from having a metric.
// Spills are judged apart, since the model never counts them.
bool IsHiddenByGap(const std::string& name, const Profile& profile) {
  const Metric* metric = FindMetric(name);
  if (!profile.measured() || metric == nullptr || !metric->from_sites) return false;
  const Traffic& traffic = metric->from_sites->traffic;
  return traffic.space != Space::kLocal && HasGap(profile, traffic);
}

bool BeginsToSpill(const Expectation& old_one, const Values& before, const Profile& after) {
  if (!after.measured() || !IsHiddenBySpill(old_one.metric, after)) return false;
  // What a GPU counted may be the very spill that the model cannot count.
  if (before.is_from_gpu) return Level(old_one) == 0;
  return !before.profile.measured() || !IsHiddenBySpill(old_one.metric, before.profile);
}

MetricChange CompareMetric(const std::string& metric, const Values& before, const Values& after) {
  const Expectation* old_one = before.entry.Find(metric);
  const Expectation* new_one = after.entry.Find(metric);
  if (old_one != nullptr && BeginsToSpill(*old_one, before, after.profile)) {
    return ToMetricChange({.expected = *old_one, .change = Change::kWorse});
  }
  MetricChange row{.metric = metric, .status = Status::kChanged};
  if (old_one != nullptr && IsHiddenByGap(metric, after.profile)) {
    row.status = Status::kFailed;
  } else if (old_one != nullptr && new_one != nullptr) {
    if (new_one->value) {
      row = ToMetricChange({*old_one, new_one->value, Judge(*old_one, *new_one->value)});
    } else if (before.profile.measured()) {
      if (IsWithinBounds(*new_one, *old_one->value)) row.status = Status::kUnchanged;
    } else if (Level(*old_one) && Level(*new_one)) {
      const Expectation level{.metric = metric,
                              .value = Level(*old_one)};  // A looser bound is worse.
      row = ToMetricChange({level, Level(*new_one), Judge(level, *Level(*new_one))});
    } else {
      row.status = Status::kUnchanged;
    }
  }
  row.before_text = Cell(before, metric);
  row.now_text = Cell(after, metric);
  const bool are_files = !before.profile.measured() && !after.profile.measured();
  if (are_files && row.status == Status::kUnchanged && row.before_text != row.now_text)
    row.status = Status::kChanged;
  return row;
}

void CompareValues(const Values& before, const Values& after, ReportEntry& entry) {
  entry.status = Status::kUnchanged;
  std::set<std::string_view> seen;
  for (const Values* values : {&before, &after}) {
    for (const Expectation& each : values->entry.expectations) {
      if (!seen.insert(each.metric).second || !IsCompared(each.metric, before, after)) continue;
      entry.changes.push_back(CompareMetric(each.metric, before, after));
      entry.status = std::min(entry.status, entry.changes.back().status);
    }
  }
  if (entry.status != Status::kUnchanged) entry.profile = after.profile;
}

// Pairs the keys that two maps share, and gives the rest a null partner.
template <typename Map, typename Visit>
void Match(const Map& before, const Map& after, const Visit& visit) {
  for (const auto& [key, value] : before) {
    const auto partner = after.find(key);
    visit(key, &value, partner == after.end() ? nullptr : &partner->second);
  }
  for (const auto& [key, value] : after) {
    if (!before.contains(key)) visit(key, nullptr, &value);
  }
}

// `blank` names the two devices.
void CompareTests(const Tests& before, const Tests& after, const ReportEntry& blank,
                  Report& report) {
  const auto add = [&](const std::string& name, const Values* old_values,
                       const Values* new_values) {
    ReportEntry& entry = report.entries.emplace_back(blank);
    entry.name = name;
    entry.status = old_values == nullptr ? Status::kNew : Status::kRemoved;
    if (old_values != nullptr && new_values != nullptr)
      CompareValues(*old_values, *new_values, entry);
  };
  using Targets = Tests::mapped_type;
  Match(before, after,
        [&](const std::string& name, const Targets* old_ones, const Targets* new_ones) {
          const auto only = [](const Targets* targets) {
            return targets == nullptr ? nullptr : &targets->begin()->second;
          };
          if (old_ones == nullptr || new_ones == nullptr ||
              old_ones->size() + new_ones->size() == 2) {
            add(name, only(old_ones), only(new_ones));
            return;
          }
          Match(*old_ones, *new_ones,
                [&](const std::string& target, const Values* old_values, const Values* new_values) {
                  add(target.empty() ? name : fmt::format("{}/{}", target, name), old_values,
                      new_values);
                });
        });
}

// A test that failed before it measured has not been removed, and one that failed later is not
// fine.
void AddFailure(const ReportEntry& failure, Report& report) {
  std::erase_if(report.entries, [&](const ReportEntry& entry) {
    const bool is_its = entry.name == failure.name || entry.name.starts_with(failure.name + ":") ||
                        entry.name.starts_with(failure.name + "#");
    return is_its && entry.status != Status::kRegressed &&
           (entry.origin == failure.origin || entry.status == Status::kRemoved);
  });
  report.entries.push_back(failure);
}

}  // namespace

Output Diff(const DiffRequest& request, const Palette& palette) {
  const Devices before = ReadSide(request.before, request.from).devices;
  const Side after_side = ReadSide(request.after, request.to);
  const Devices& after = after_side.devices;
  Report report{.before_heading = "before", .now_heading = "after"};
  if (before.size() == 1 && after.size() == 1) {
    CompareTests(before.begin()->second, after.begin()->second,
                 {.origin = after.begin()->first, .baseline = {before.begin()->first}}, report);
  } else if (std::ranges::any_of(
                 before, [&](const auto& device) { return after.contains(device.first); })) {
    const Tests none;
    Match(before, after,
          [&](const std::string& device, const Tests* old_tests, const Tests* new_tests) {
            CompareTests(old_tests == nullptr ? none : *old_tests,
                         new_tests == nullptr ? none : *new_tests, {.origin = device}, report);
          });
  } else {
    throw Error(
        fmt::format("Cannot tell which devices to compare: {} has {}, and {} has {}. Choose one of "
                    "each with --from and --to.",
                    request.before, DevicesOf(before), request.after, DevicesOf(after)));
  }
  for (const ReportEntry& failure : after_side.failures) AddFailure(failure, report);
  report.Sort();
  return {request.format == "markdown" ? ToMarkdown(report) : ToText(report, palette),
          report.has_failures() ? ExitCode::kRegression : ExitCode::kFine};
}

}  // namespace warpcheck::cli

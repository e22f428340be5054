// The JSON form of Results, which the library writes and the warpcheck command reads. It is
// documented for users in docs/cli.md.

#pragma once

#include <array>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "baseline/results/results.h"
#include "report/json_form.h"
#include "report/profile_json.h"

namespace warpcheck::internal::json_form {

constexpr int kResultsFormat = 1;

constexpr auto Choices(Tag<Change>) {
  return std::array{Change::kNone,    Change::kBetter, Change::kUnlisted,
                    Change::kChanged, Change::kWorse,  Change::kUnmeasured};
}

constexpr auto Choices(Tag<Verdict>) {
  return std::array{Verdict::kMatched, Verdict::kImproved,  Verdict::kMissing, Verdict::kIncomplete,
                    Verdict::kChanged, Verdict::kRegressed, Verdict::kError};
}

constexpr auto Choices(Tag<Outcome>) {
  return std::array{Outcome::kPassed, Outcome::kFailedBaseline, Outcome::kFailed, Outcome::kSkipped,
                    Outcome::kUnfinished};
}

inline void WriteValue(Tag<Profile>, const JsonWriter& out, const Profile& profile) {
  WriteProfile(out, profile);
}

inline void ReadValue(Tag<Profile>, const JsonReader& in, Profile& profile) {
  try {
    profile = ReadProfile(in);
  } catch (const Error& error) {
    throw Error(fmt::format("{}, at {}: {}", in.source().name, in.path(), error.what()));
  }
}

void Members(auto& member, Tag<Tolerance>, auto& tolerance) {
  member("percent", tolerance.percent);
  member("floor", tolerance.floor);
}

void Members(auto& member, Tag<Expectation>, auto& expected) {
  member("metric", expected.metric);
  member("value", expected.value);
  member("min", expected.min);
  member("max", expected.max);
  member("tolerance", expected.tolerance);
  member("location", expected.location);
}

void Members(auto& member, Tag<RecordingConditions>, auto& conditions) {
  member("compiler", conditions.compiler);
  member("sm_count", conditions.sm_count);
}

void Members(auto& member, Tag<MetricComparison>, auto& metric) {
  member("expected", metric.expected);
  member("now", metric.now);
  member("change", metric.change);
  member("kernel", metric.kernel);
}

void Members(auto& member, Tag<KernelComparison>, auto& kernel) {
  member("label", kernel.label);
  member("name", kernel.name);
  member("accesses", kernel.accesses);
  member("is_new", kernel.is_new);
  member("is_only_resized", kernel.is_only_resized);
}

// The member is left out while there are none, which is how older versions wrote it. The first
// overload is for writing, and the second for reading.
using ComparedKernels = std::vector<KernelComparison>;

void KernelsMember(auto& write, const ComparedKernels& kernels) {
  if (!kernels.empty()) write("kernels", kernels);
}

void KernelsMember(auto& read, ComparedKernels& kernels) {
  std::optional<ComparedKernels> saved;
  read("kernels", saved);
  kernels = saved.value_or(ComparedKernels());
}

void Members(auto& member, Tag<Comparison>, auto& comparison) {
  member("verdict", comparison.verdict);
  member("entry", comparison.entry);
  member("recorded", comparison.recorded);
  member("metrics", comparison.metrics);
  member("error", comparison.error);
  KernelsMember(member, comparison.kernels);
}

void Members(auto& member, Tag<BuildTarget>, auto& target) {
  member("name", target.name);
  member("source_root", target.source_root);
  member("folder", target.folder);
  member("relative_folder", target.relative_folder);
  member("compiler", target.compiler);
}

void Members(auto& member, Tag<BaselineCheck>, auto& check) {
  member("key", check.key);
  member("target", check.target);
  member("profile", check.profile);
  member("comparison", check.comparison);
  member("failed", check.failed);
  member("message", check.message);
}

void Members(auto& member, Tag<TestRun>, auto& test) {
  member("name", test.name);
  member("location", test.location);
  member("outcome", test.outcome);
  member("profiles", test.profiles);
  member("checks", test.checks);
  member("cut_short", test.cut_short);
  member("guarded", test.guarded);
}

void Members(auto& member, Tag<Runner>, auto& runner) {
  member("host", runner.host);
  member("boot", runner.boot);
  member("settings", runner.settings);
}

void Members(auto& member, Tag<Shard>, auto& shard) {
  member("index", shard.index);
  member("total", shard.total);
  member("filter", shard.filter);
}

// A file has only one of the two, so that a version which knows no `test_list` refuses the file,
// rather than take it for that of an executable with no tests. The first overload is for writing,
// and the second for reading.
void TestListMembers(auto& write, const Results& results) {
  write("test_list", results.test_list);
  if (!results.test_list) write("listed_tests", results.listed_tests);
}

void TestListMembers(auto& read, Results& results) {
  read("test_list", results.test_list);
  if (!results.test_list) read("listed_tests", results.listed_tests);
}

void Members(auto& member, Tag<Results>, auto& results) {
  int format = kResultsFormat;
  member("format", format);
  member("target", results.target);
  member("finished_at", results.finished_at);
  TestListMembers(member, results);
  member("tests", results.tests);
  member("shared_profiles", results.shared_profiles);
  member("sources", results.sources);
  member("library_files", results.library_files);
  member("runner", results.runner);
  member("shard", results.shard);
}

}  // namespace warpcheck::internal::json_form

#include "cli/results/entry_usage.h"

#include <algorithm>

namespace warpcheck::internal::cli {
namespace {

template <typename Map>
void KeepLeast(Map& map, std::string_view key, typename Map::mapped_type value) {
  auto& held = map.try_emplace(key, value).first->second;
  held = std::min(held, value);
}

std::set<std::string_view> KeysOf(const Baselines& baselines) {
  std::set<std::string_view> keys;
  for (const ExpectationFile* file : {&baselines.architecture, &baselines.product}) {
    for (const auto& [key, entry] : file->entries) keys.insert(key);
  }
  return keys;
}

}  // namespace

EntryUsage::EntryUsage(std::span<const TestJob* const> jobs, const Origin& origin) {
  std::set<std::string_view> ran_here;  // Executables.
  for (const TestJob* job : jobs) {
    if (!job->origin || !ShareFile(*job->origin, origin)) continue;
    ran_here.insert(job->newest().target.name);
    AddJob(*job);
  }
  // The tests of another device's job keep their entries, as a skipped test does.
  for (const TestJob* job : jobs) {
    const bool is_counted = ran_here.contains(job->newest().target.name);
    for (const std::string& test : job->listed_tests()) {
      if (!is_counted || !tests_.contains(test)) KeepLeast(tests_, test, ChecksKnown::kSkipped);
    }
  }
}

void EntryUsage::AddJob(const TestJob& job) {
  const auto checks_known_from = [](const TestRun& run) {
    if (run.made_every_check()) return ChecksKnown::kEveryCheck;
    if (run.may_be_recorded()) return ChecksKnown::kSomeChecks;
    return run.outcome == Outcome::kSkipped ? ChecksKnown::kSkipped : ChecksKnown::kNone;
  };
  std::map<std::string_view, ChecksKnown> runs;
  for (const TestProcess* process : job.processes) {
    for (const TestRun& run : process->results.tests) {
      KeepLeast(runs, run.name, checks_known_from(run));
      for (const BaselineCheck& check : run.checks) checked_.insert(check.key);
      if (run.guarded.value_or(false)) guarded_tests_.insert(run.name);
      if (!run.checks.empty()) tests_with_checks_.insert(run.name);
    }
  }
  for (const std::string& test : job.listed_tests()) {
    const ChecksKnown without_run = IsDisabled(test) ? ChecksKnown::kSkipped : ChecksKnown::kNone;
    KeepLeast(tests_, test, runs.contains(test) ? runs.at(test) : without_run);
  }
}

// The listed tests that the key may belong to. There may be several: a label follows a colon, but a
// test's name may have colons of its own.
std::vector<std::string_view> EntryUsage::OwnersOf(std::string_view key) const {
  std::vector<std::string_view> owners;
  for (std::size_t end = key.size(); end != std::string_view::npos; end = key.rfind(':')) {
    key = key.substr(0, end);
    if (tests_.contains(key)) owners.push_back(key);
  }
  return owners;
}

bool EntryUsage::IsUnguarded(std::string_view key, const Baselines& baselines) const {
  if (!baselines.architecture.recorded.guard || checked_.contains(key)) return false;
  return std::ranges::any_of(OwnersOf(key), [&](std::string_view test) {
    if (tests_.at(test) < ChecksKnown::kSomeChecks || guarded_tests_.contains(test)) return false;
    if (!tests_with_checks_.contains(test)) return key == test;
    return key.substr(0, key.find_last_not_of('\'') + 1) == EntryKey(test, kWholeTestLabel);
  });
}

std::set<std::string> EntryUsage::UnguardedKeys(const Baselines& baselines) const {
  std::set<std::string> keys;
  for (const std::string_view key : KeysOf(baselines)) {
    if (IsUnguarded(key, baselines)) keys.emplace(key);
  }
  return keys;
}

std::set<std::string> EntryUsage::KeysNotChecked(const Baselines& baselines,
                                                 ChecksKnown least) const {
  const auto is_known = [&](std::string_view test) { return tests_.at(test) >= least; };
  std::set<std::string> keys;
  for (const std::string_view key : KeysOf(baselines)) {
    const std::vector<std::string_view> owners = OwnersOf(key);
    if (owners.empty() || (!checked_.contains(key) && std::ranges::all_of(owners, is_known)))
      keys.emplace(key);
  }
  return keys;
}

std::set<std::string> EntryUsage::StaleKeys(const Baselines& baselines) const {
  std::set<std::string> keys = KeysNotChecked(baselines, ChecksKnown::kEveryCheck);
  std::erase_if(keys, [&](const std::string& key) { return IsUnguarded(key, baselines); });
  return keys;
}

std::set<std::string> EntryUsage::UncheckedKeys(const Baselines& baselines) const {
  return KeysNotChecked(baselines, ChecksKnown::kSomeChecks);
}

std::optional<std::string> EntryUsage::FindUnknownTest(const Baselines& baselines) const {
  std::set<std::string_view> with_entries;
  for (const std::string_view key : KeysOf(baselines)) {
    for (const std::string_view owner : OwnersOf(key)) with_entries.insert(owner);
  }
  for (const auto& [test, known] : tests_) {
    if (known == ChecksKnown::kNone && !with_entries.contains(test)) return std::string(test);
  }
  return std::nullopt;
}

}  // namespace warpcheck::internal::cli

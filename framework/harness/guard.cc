#include "harness/guard.h"

#include <algorithm>
#include <ostream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <warpcheck/error.h>

#include "core/command_line.h"
#include "core/gaps.h"
#include "harness/device_choice.h"
#include "measure/backend_choice.h"

namespace warpcheck::internal {

void CheckedLaunches::AddMeasured(const Profile& profile) {
  for (const KernelInfo& kernel : profile.kernels()) measured_[kernel.symbol] += kernel.launches;
}

void CheckedLaunches::AddChecked(const Profile& profile) {
  std::vector<std::string> filters = profile.measurement().filters;
  std::erase(filters, kCountedOnly);
  const auto keeps_whole_kernels = [](const std::string& filter) {
    return filter.starts_with("Kernel(");
  };
  const auto is_same = [&](const Profile& other) {
    return &other.measurement() == &profile.measurement();
  };
  if (!std::ranges::all_of(filters, keeps_whole_kernels) || std::ranges::any_of(checked_, is_same))
    return;
  checked_.push_back(profile);
  for (const KernelInfo& kernel : profile.kernels())
    checked_by_filters_[filters][kernel.symbol] += kernel.launches;
}

bool CheckedLaunches::Cover(const KernelInfo& kernel) const {
  const auto has_all = [&](const LaunchesByKernel& launches) {
    const auto found = launches.find(kernel.symbol);
    return found != launches.end() && found->second >= kernel.launches;
  };
  return has_all(measured_) && std::ranges::any_of(checked_by_filters_, [&](const auto& each) {
           return has_all(each.second);
         });
}

void RequireGuardCanCount(const Settings& settings) {
  if (!settings.guard || !settings.backend || settings.backend->counts) return;
  throw Error(
      "WARPCHECK_GUARD=all cannot check anything while the backend is off. Unset "
      "WARPCHECK_BACKEND, or set WARPCHECK_GUARD=off.");
}

std::optional<std::string> GuardLabel(const Profile& whole_test,
                                      const std::set<std::string, std::less<>>& own_labels,
                                      const CheckedLaunches& checked) {
  if (own_labels.empty()) return "";
  const auto is_covered = [&](const KernelInfo& kernel) { return checked.Cover(kernel); };
  if (std::ranges::all_of(whole_test.kernels(), is_covered)) return std::nullopt;
  std::string label(kWholeTestLabel);
  while (own_labels.contains(label)) label += '\'';
  return label;
}

void AdviseForGuard(BaselineCheck& check, const Settings& settings) {
  if (check.comparison.verdict == Verdict::kError && !check.profile.measurement().gaps.empty()) {
    check.message += "\n  To guard the test without that kernel, name it in WARPCHECK_IGNORE.";
  }
  // The command that records the entry must guard the test, and the same kernels of it.
  const std::size_t command = check.message.rfind("WARPCHECK_UPDATE=1 WARPCHECK_BACKEND=");
  if (command == std::string::npos) return;
  std::string variables = "WARPCHECK_GUARD=all ";
  if (!settings.ignore.empty()) {
    const std::string globs = fmt::format("{}", fmt::join(settings.ignore, ","));
    variables += fmt::format("WARPCHECK_IGNORE={} ", QuoteArgument(globs));
  }
  check.message.insert(command, variables);
}

std::optional<std::string> IdleTests::Check(const std::string& test, const BuildTarget& target,
                                            std::ostream& out) {
  if (target.folder.empty()) return std::nullopt;
  const auto device = static_cast<int>(NamedDevice().value_or(0));
  const Baselines* baselines = nullptr;
  try {
    if (!baselines_) baselines_.emplace(target.folder, ChosenBackend()->OriginOf(device));
    baselines = &baselines_->For(test);
  } catch (const Error&) {
    return std::nullopt;  // Each test that does launch meets the same Error, and fails with it.
  }
  const auto entry = baselines->Lookup(test);
  if (!entry) return std::nullopt;
  std::string message = fmt::format(
      "{} has a baseline at {}:{}, and launched no kernel{}. If that is intended, delete the "
      "entry.",
      test, entry->location.file, entry->location.line,
      settings_.ignore.empty() ? "" : " that WARPCHECK_IGNORE leaves in");
  if (settings_.baseline == BaselinePolicy::kStrict && settings_.update == UpdateMode::kOff)
    return message;
  out << "warpcheck: " << message << '\n';
  return std::nullopt;
}

}  // namespace warpcheck::internal

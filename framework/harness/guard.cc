#include "harness/guard.h"

#include <algorithm>
#include <ostream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <warpcheck/error.h>

#include "core/command_line.h"
#include "harness/device_choice.h"
#include "measure/backend_choice.h"

namespace warpcheck::internal {

void RequireGuardCanCount(const Settings& settings) {
  if (!settings.guard || !settings.backend || settings.backend->counts) return;
  throw Error(
      "WARPCHECK_GUARD=all cannot check anything while the backend is off. Unset "
      "WARPCHECK_BACKEND, or set WARPCHECK_GUARD=off.");
}

std::optional<std::string> GuardLabel(const Profile& whole_test,
                                      const std::set<std::string, std::less<>>& own_labels,
                                      const LaunchesByKernel& measured) {
  if (own_labels.empty()) return "";
  const auto was_measured = [&](const KernelInfo& kernel) {
    const auto launches = measured.find(kernel.symbol);
    return launches != measured.end() && launches->second == kernel.launches;
  };
  if (std::ranges::all_of(whole_test.kernels(), was_measured)) return std::nullopt;
  std::string label = "whole test";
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
  if (!baselines_) {
    const auto device = static_cast<int>(NamedDevice().value_or(0));
    try {
      baselines_ = ReadBaselines(target.folder, ChosenBackend()->OriginOf(device));
    } catch (const Error&) {
      baselines_.emplace();  // Each test that does launch meets the same Error, and fails with it.
    }
  }
  const auto entry = baselines_->Lookup(test);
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

#include "model/device/architecture.h"

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include <warpcheck/error.h>

namespace warpcheck::internal::model {
namespace {

// The architecture of a process that has no device code at all.
constexpr int kFallbackCapability = 90;

[[noreturn]] void RefuseArchitecture(std::string_view cause) {
  std::string names;
  for (const Architecture& each : Architectures()) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", each.name);
  }
  throw Error(
      fmt::format("{} Set WARPCHECK_ARCH (or --warpcheck_arch) to one of: {}.", cause, names));
}

// The oldest chip that can run this PTX, or else the newest.
Chip ChipFor(int ptx_capability) {
  const std::span<const Architecture> all = Architectures();
  const auto fit = std::ranges::find_if(
      all, [&](const Architecture& each) { return each.chip.capability >= ptx_capability; });
  return (fit == all.end() ? fit - 1 : fit)->chip;
}

}  // namespace

Architecture ChooseArchitecture(std::optional<std::string_view> name, const BuiltFor& binary) {
  const std::string newest = fmt::format("sm_{}", binary.newest.value_or(kFallbackCapability));
  const Architecture* found = FindArchitecture(name.value_or(newest));
  if (found == nullptr) {
    RefuseArchitecture(
        name ? fmt::format("The model has no architecture \"{}\".", *name)
             : fmt::format("The newest architecture in this binary is {}, which the model has "
                           "no rules for.",
                           newest));
  }
  Architecture chosen = *found;
  if (chosen.is_old()) {
    chosen.chip = ChipFor(binary.oldest_ptx.value_or(kFallbackCapability));
    chosen.chip.sm_count = found->chip.sm_count;
  }
  return chosen;
}

}  // namespace warpcheck::internal::model

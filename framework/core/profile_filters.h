// How a filter such as Loads() or Only("tag") makes a narrower Profile.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <warpcheck/profile.h>

#include "core/buffers.h"

namespace warpcheck::internal {

// Throws an Error which says that the filter cannot be applied, and why.
[[noreturn]] void RefuseFilter(const Measurement& from, std::string_view filter,
                               std::string_view why);

// Throws an Error if the filter has left no site, since any test of such a Profile would pass.
void RequireSomeSite(const Measurement& from, std::string_view filter, const Measurement& narrowed);

// Removes the kernels that any of the globs names, which may be all or none. A glob is read as in
// Profile::Kernel, except that one such as "reference::*" is compared with the qualified name.
// Throws an Error if some access may belong both to a kernel that goes and to one that stays.
void RemoveKernels(Measurement& measurement, std::span<const std::string> globs);

// Returns a copy with only the sites, gaps and spills that `keep` accepts, and no hardware
// counters or transfers. `keep` is called with each Site, the buffers' too, and each Gap. `filter`
// is the call as the user wrote it.
template <typename Keep>
Measurement Narrow(const Measurement& from, const std::string& filter, const Keep& keep) {
  Measurement narrowed = from;
  std::erase_if(narrowed.sites, [&](const Site& site) { return !keep(site); });
  std::erase_if(narrowed.gaps, [&](const Gap& gap) { return !keep(gap); });
  for (KernelInfo& kernel : narrowed.kernels) {
    std::erase_if(kernel.uncounted_instructions, [&](const Gap& gap) { return !keep(gap); });
    const auto keeps_local = [&](Kind kind) {
      return keep(Gap{.kernel = kernel.name, .space = Space::kLocal, .kind = kind});
    };
    if (!keeps_local(Kind::kLoad) && !keeps_local(Kind::kStore)) kernel.spilled_bytes.reset();
  }
  narrowed.filters.push_back(filter);
  narrowed.counters.clear();
  narrowed.simulated_machine.reset();
  for (BufferTraffic& buffer : narrowed.buffers) {
    std::erase_if(buffer.sites, [&](const Site& site) { return !keep(site); });
  }
  CarryFootprints(from, narrowed);
  narrowed.transfers.reset();
  return narrowed;
}

// Narrows a measurement into a Profile that has at least one site, or throws an Error.
template <typename Keep>
Profile Select(const Measurement& from, const std::string& filter, const Keep& keep) {
  Measurement narrowed = Narrow(from, filter, keep);
  RequireSomeSite(from, filter, narrowed);
  return Profile(std::move(narrowed));
}

}  // namespace warpcheck::internal

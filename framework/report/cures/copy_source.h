// The part of a cp.async's wavefronts that is due to its source, which no layout of shared memory
// can cure. It goes by an instruction's sums, so it is the same on every backend.

#pragma once

#include <cstdint>

#include <warpcheck/site.h>

namespace warpcheck::internal {

// The most wavefronts that the shared side of a copy may take if its destination is well laid out.
// The rules behind this are in memory/rules/async_copy.cc.
std::uint64_t WavefrontsDueToSource(const Site& copy);

}  // namespace warpcheck::internal

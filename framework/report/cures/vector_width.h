// Cures for accesses that are narrower than they could be.

#pragma once

#include <optional>
#include <string>

#include <warpcheck/measurement.h>

#include "report/cures/sampled_request.h"

namespace warpcheck::internal {

inline constexpr int kWidestVectorBytes = 16;

// Gives "move 16 bytes at once, with a vector type or ...".
std::string AdviseVector(int bytes);

// For a request whose lanes leave gaps that the kernel's other instructions fill, as the four loads
// of a float4's members do. It is unset for any other.
std::optional<std::string> CureForSplitVector(const SampledRequest& request,
                                              const Measurement& measurement);

}  // namespace warpcheck::internal

// Holds what a backend saw run on the GPU against what the work launched.

#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/measurement.h>

#include "gpu/driver/launch_totals.h"

namespace warpcheck::internal::gpu {

// The name that a Site gives to a kernel or a device function.
std::string FunctionName(std::string_view symbol);

// Throws an Error: "Could not count <function> (<origin>): <why>."
[[noreturn]] void ThrowCouldNotCount(const Origin& origin, std::string_view symbol,
                                     std::string_view why);

// One such reason.
inline constexpr std::string_view kRanWithoutLaunch =
    "it ran without a launch that the measured work made. Keep other threads from launching while "
    "Measure starts and ends";

// Throws an Error if this is one of the device runtime's functions that launch a kernel or a graph.
void RejectDeviceLaunch(const Origin& origin, std::string_view function);

// The kernels of one measurement. NVIDIA's tools have several ways to lose a launch and report
// success. Every warp starts its kernel exactly once, so a count of those starts shows them all.
class LaunchedKernels {
 public:
  // Throws an Error unless the warps that were seen to start are those of the launches.
  void Add(const Origin& origin, const std::string& symbol, const LaunchTotals& totals,
           std::uint64_t warps_started);
  void Add(const LaunchedKernels& other);

  // Returns what the launches tell of each kernel, in the order of their symbols.
  std::vector<KernelInfo> Describe() const;

 private:
  Launches launches_;
  // The kernels that have __block_size__, whose shape the arguments of a launch do not give.
  std::set<std::string, std::less<>> size_themselves_;
};

}  // namespace warpcheck::internal::gpu

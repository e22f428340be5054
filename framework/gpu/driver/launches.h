// Describes a kernel's launch from the arguments that the driver was given for it.

#pragma once

#include <cstdint>

#include "gpu/driver/driver.h"
#include "gpu/driver/launch_totals.h"

namespace warpcheck::internal::gpu {

// The arguments of one launch. As in the driver's API, `function` may really be a CUkernel.
struct LaunchShape {
  CUfunction function = nullptr;
  std::uint64_t blocks = 0;
  std::uint64_t threads_per_block = 0;
  std::uint64_t dynamic_shared_bytes = 0;
  CUstream stream = nullptr;
  // The kernel's arguments are in one of these two, as cuLaunchKernel takes them.
  void** arguments = nullptr;
  void** extra = nullptr;
};

// Reads any of the driver's structs for a launch, all of which use the same names. `call` is the
// struct that has the kernel's arguments, and may be `config` itself.
template <typename Config, typename Call>
LaunchShape ShapeOf(CUfunction function, const Config& config, const Call& call,
                    CUstream stream = nullptr) {
  LaunchShape shape = {
      .function = function,
      .blocks = std::uint64_t{config.gridDimX} * config.gridDimY * config.gridDimZ,
      .threads_per_block = std::uint64_t{config.blockDimX} * config.blockDimY * config.blockDimZ,
      .dynamic_shared_bytes = config.sharedMemBytes,
      .stream = stream,
      .arguments = call.kernelParams};
  if constexpr (requires { call.extra; }) shape.extra = call.extra;
  return shape;
}

// Whether a launch into this stream only adds a node to a graph. A null stream is the legacy one.
bool IsCapturing(const Driver& driver, CUstream stream);

// Returns the function itself, or that of the CUkernel which a launch has named in its place.
CUfunction AsFunction(const Driver& driver, CUfunction function);

std::uint64_t FunctionAttribute(const Driver& driver, CUfunction function,
                                CUfunction_attribute which);

// Adds one launch to the totals of its kernel.
void AddLaunch(const Driver& driver, const LaunchShape& shape, bool in_graph, Launches& launches);

}  // namespace warpcheck::internal::gpu

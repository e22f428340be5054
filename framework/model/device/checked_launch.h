// Turns a kernel's launch into something that can be run, after the checks that a GPU would make.

#pragma once

#include "model/device/device.h"

namespace warpcheck::internal::model {

inline Extent ToExtent(dim3 size) { return {size.x, size.y, size.z}; }

// A launch that has been checked, as a graph's kernel node remembers it.
struct CheckedLaunch {
  const LoadedKernel* loaded = nullptr;
  Launch launch;  // Its cluster size is also set where that comes from __cluster_dims__.
  std::vector<std::byte> arguments;
};

// Checks a launch as a GPU would, and copies its arguments. The node runs the kernel, and may be
// kept in a graph. `launch` gives the shape; the device supplies the rest.
Graph::Node PrepareLaunch(Device& device, const void* host_function, Launch launch,
                          void** arguments);

// Returns a pointer to each argument, given the `extra` list, which passes them all in one buffer.
std::vector<void*> UnpackArguments(const Kernel& kernel, void** extra);

// The same launch with another cluster size, checked again.
Graph::Node WithCluster(Device& device, CheckedLaunch kernel, const Extent& cluster);

}  // namespace warpcheck::internal::model

// What the driver says of one GPU.

#pragma once

#include <cstdint>
#include <string>

#include <warpcheck/measurement.h>

#include "gpu/driver/cleanup.h"
#include "gpu/driver/driver.h"

namespace warpcheck::internal::gpu {

// Returns null if the calling thread has none.
CUcontext CurrentContext(const Driver& driver);

// Makes a device's primary context the current one, for as long as the result exists.
[[nodiscard]] Cleanup UsePrimaryContext(const Driver& driver, CUdevice device);

// Waits for all the work of a context, which need not be the current one.
CUresult Synchronize(const Driver& driver, CUcontext context);

// Returns the GPU's name, architecture and number of multiprocessors. The Origin's backend is left
// for the caller to name.
Origin DescribeDevice(const Driver& driver, CUdevice device);

std::uint64_t L2Bytes(const Driver& driver, CUdevice device);

// Identifies the GPU to every process of the machine, whichever devices each of them can see.
std::string PciBusId(const Driver& driver, CUdevice device);

}  // namespace warpcheck::internal::gpu

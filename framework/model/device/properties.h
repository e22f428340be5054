// What the device says of itself and of a kernel, and the limits that follow.

#pragma once

#include <optional>

#include <cuda_runtime_api.h>

#include "chips/occupancy.h"
#include "model/device/architecture.h"
#include "model/loader/loaded_binary.h"
#include "model/machine/launch.h"

namespace warpcheck::internal::model {

constexpr Extent kMaxBlock = {1024, 1024, 64};
constexpr Extent kMaxGrid = {0x7FFFFFFF, 65535, 65535};
constexpr int kPitchAlignment = 512;

cudaDeviceProp PropertiesOf(const Architecture& architecture);

// Returns nothing for an attribute that the model has no value for.
std::optional<int> AttributeOf(const Architecture& architecture, cudaDeviceAttr attribute);

// The most threads that a block can have if each needs this many registers.
int ThreadsThatFit(std::uint64_t registers_per_thread);

// The most dynamic shared memory that a launch of the kernel may ask for.
int MaxDynamicSharedBytes(const LoadedKernel& loaded);
std::uint32_t MostBlocksInCluster(const LoadedKernel& loaded, const Chip& chip);
cudaFuncAttributes AttributesOf(const LoadedKernel& loaded, const Chip& chip);

// How many such blocks one multiprocessor holds at once.
int ResidentBlocks(const LoadedKernel& loaded, const Architecture& architecture, int threads,
                   std::size_t dynamic_shared_bytes);

// The launch's theoretical occupancy, in percent. Returns nothing if the kernel's registers are not
// known, or the architecture's limits, as for one that only lends its rules to a newer chip.
std::optional<double> OccupancyOf(const LoadedKernel& loaded, const Architecture& architecture,
                                  const Launch& launch);

}  // namespace warpcheck::internal::model

#include "chips/occupancy.h"

#include <algorithm>

#include <cuda_occupancy.h>

#include "memory/rules/lanes.h"

namespace warpcheck::internal {

cudaDeviceProp LimitsOf(const Chip& chip) {
  cudaDeviceProp device{};
  device.major = chip.major();
  device.minor = chip.minor();
  device.multiProcessorCount = chip.sm_count;
  device.warpSize = kLanes;
  device.maxThreadsPerBlock = kMaxThreadsPerBlock;
  device.maxThreadsPerMultiProcessor = chip.threads_per_sm;
  device.maxBlocksPerMultiProcessor = chip.blocks_per_sm;
  device.regsPerBlock = device.regsPerMultiprocessor = kRegistersPerSm;
  device.sharedMemPerBlock = kDefaultSharedBytesPerBlock;
  device.sharedMemPerBlockOptin = chip.max_shared_bytes_per_block();
  device.sharedMemPerMultiprocessor = chip.shared_kib_per_sm * std::size_t{1024};
  device.reservedSharedMemPerBlock = chip.reserved_shared_bytes();
  return device;
}

std::optional<int> BlocksThatFit(const Chip& chip, const cudaFuncAttributes& kernel, int threads,
                                 std::size_t dynamic_shared_bytes) {
  cudaOccDeviceProp device(LimitsOf(chip));
  // Older toolkits do not know sm_107. It has the sizes of shared memory that sm_100 has, and its
  // lower limit on blocks is applied below.
  if (chip.capability == 107) device.computeMinor = 0;

  const cudaOccFuncAttributes attributes(kernel);
  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &attributes, &state, threads,
                                              dynamic_shared_bytes) != CUDA_OCC_SUCCESS) {
    return std::nullopt;
  }
  return std::min(result.activeBlocksPerMultiprocessor, chip.blocks_per_sm);
}

double OccupancyOfBlocks(const Chip& chip, int blocks, int threads) {
  const int warps = blocks * ((threads + kLanes - 1) / kLanes);
  return 100.0 * warps * kLanes / chip.threads_per_sm;
}

}  // namespace warpcheck::internal

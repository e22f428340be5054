// How many blocks a chip's multiprocessor holds at once, by the toolkit's occupancy calculator.

#pragma once

#include <cstddef>
#include <optional>

#include <cuda_runtime_api.h>

#include "chips/architectures.h"

namespace warpcheck::internal {

// These limits are the same on every chip.
constexpr int kMaxThreadsPerBlock = 1024;
constexpr int kRegistersPerSm = 64 * 1024;
constexpr int kDefaultSharedBytesPerBlock = 48 * 1024;

// The chip's version, and the limits on what a block or a multiprocessor holds. The rest is zero.
cudaDeviceProp LimitsOf(const Chip& chip);

// Returns nothing if the calculator does not know the chip.
std::optional<int> BlocksThatFit(const Chip& chip, const cudaFuncAttributes& kernel, int threads,
                                 std::size_t dynamic_shared_bytes);

// The warps of these blocks, in percent of the most that a multiprocessor holds.
double OccupancyOfBlocks(const Chip& chip, int blocks, int threads);

}  // namespace warpcheck::internal

// Sums runs of values with global atomics, whose lanes may collide on one address.

#pragma once

#include <cuda_runtime_api.h>

namespace warpcheck::kernels {

enum class ScatterMethod {
  kEachLane,     // Every lane makes an atomic, so those of one run collide.
  kCombineFirst  // Each run is summed with shuffles, and only its first lane makes an atomic.
};

// Clears the n / run `sums`, and adds value i to sum i / run. `run` must divide 32, and n must be a
// multiple of 32.
void ScatterAdd(float* sums, const float* values, int n, int run, ScatterMethod method,
                cudaStream_t stream = nullptr);

}  // namespace warpcheck::kernels

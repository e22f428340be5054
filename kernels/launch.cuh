// What the reference kernels use to size their grids and to check their arguments.

#pragma once

#include <stdexcept>
#include <string>

#include <cuda_runtime.h>

namespace warpcheck::kernels {

constexpr int kWarpSize = 32;
constexpr int kBlockSize = 256;

inline int BlocksFor(int threads, int block_size = kBlockSize) {
  return threads / block_size + (threads % block_size != 0 ? 1 : 0);
}

__device__ inline int ThreadInGrid() { return blockIdx.x * blockDim.x + threadIdx.x; }

// For the kernels that divide a warp into equal groups of lanes.
inline void RequireDivisor(const std::string& what, int value, int whole) {
  if (value > 0 && whole % value == 0) return;
  throw std::invalid_argument(what + " is " + std::to_string(value) + ". Make it a divisor of " +
                              std::to_string(whole) + ".");
}

// For the kernels that handle whole tiles only.
inline void RequireMultiple(const std::string& what, int value, int unit) {
  if (value % unit == 0) return;
  throw std::invalid_argument(what + " is " + std::to_string(value) + ". Make it a multiple of " +
                              std::to_string(unit) + ".");
}

// Those of the current device's code for a kernel.
template <class Kernel>
cudaFuncAttributes AttributesOf(Kernel* kernel, const std::string& name) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
  if (status == cudaSuccess) return attributes;
  throw std::runtime_error("Could not load the " + name + " kernel: " + cudaGetErrorString(status));
}

// The architecture, such as 90, that this code was compiled for.
template <class Kernel>
int PtxVersionOf(Kernel* kernel, const std::string& name) {
  return AttributesOf(kernel, name).ptxVersion;
}

}  // namespace warpcheck::kernels

#include "kernels.h"

namespace {

constexpr int kFloats = 32 * 32;

float* Floats() {
  float* memory = nullptr;
  cudaMalloc(&memory, kFloats * sizeof(float));
  return memory;
}

}  // namespace

__global__ void gather(float* out, const float* in, int stride) {
  const float value = in[threadIdx.x * stride];  // warpcheck: gather
  out[threadIdx.x] = value;
}

namespace reference {

template <typename T, int kValue>
__global__ void fill(T* out, int stride) {
  out[threadIdx.x * stride] = kValue;
}

}  // namespace reference

void Gather(int stride, int threads) {
  float* out = Floats();
  float* in = Floats();
  gather<<<1, threads>>>(out, in, stride);
}

void Fill(int stride) { reference::fill<float, 1><<<1, 32>>>(Floats(), stride); }

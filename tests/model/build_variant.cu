#include "model/build_variant.h"

#include <alloca.h>

namespace warpcheck::test::VARIANT {

// Holds all of its terms at once, which takes more than 24 registers.
__global__ void sum(float* data, int rounds) {
  float terms[kVariantTerms];
#pragma unroll
  for (int i = 0; i < kVariantTerms; ++i) terms[i] = data[i * 32 + threadIdx.x];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kVariantTerms; ++i) terms[i] = terms[i] * terms[(i + 7) % kVariantTerms];
  }
  float total = 1;
#pragma unroll
  for (const float term : terms) total += term;
  data[threadIdx.x] = total;
}

__device__ __noinline__ float Twice(float value) { return 2 * value; }

__device__ __noinline__ int Fibonacci(int n) {
  return n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);
}

__global__ void recursive(int* data) { data[threadIdx.x] = Fibonacci(data[threadIdx.x] + 5); }

__global__ void calling(float* data) { data[threadIdx.x] = Twice(data[threadIdx.x]); }

__global__ void allocating(int* data, int words) {
  volatile int* stack = static_cast<int*>(alloca(words * sizeof(int)));
  stack[data[0]] = 1;
  data[threadIdx.x] = stack[data[1]];
}

void UseStacks(int* ints, float* floats) {
  allocating<<<1, 32>>>(ints, 8);
  recursive<<<1, 32>>>(ints);
  calling<<<1, 32>>>(floats);
}

void Sum(float* data) {
  cudaMemsetAsync(data, 0, kVariantTerms * 32 * sizeof(float));
  sum<<<1, 32>>>(data, 2);
}

}  // namespace warpcheck::test::VARIANT

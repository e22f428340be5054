// What the kernels of the corpus have in common.

#pragma once

#include "caches/corpus/corpus.h"

namespace warpcheck::test::caches {

inline constexpr int kBlock = 256;

__device__ inline unsigned Thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline int Fold(int4 v) { return v.x ^ v.y ^ v.z ^ v.w; }

// Keeps the loads that made the value alive, and stores nothing: no input folds to this number.
__device__ inline void Keep(int* out, int value) {
  if (value == 0x12345678) *out = value;
}

__host__ __device__ inline unsigned Scramble(unsigned x) {
  x = (x ^ (x >> 16)) * 0x7FEB352DU;
  x = (x ^ (x >> 15)) * 0x846CA68BU;
  return x ^ (x >> 16);
}

// The blocks that give each of so many items a thread.
inline unsigned BlocksFor(std::size_t items) { return items / kBlock; }

}  // namespace warpcheck::test::caches

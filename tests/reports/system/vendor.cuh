// The outer layer of a made-up library, which is in a SYSTEM include folder.

#pragma once

#include <element.cuh>

__device__ __forceinline__ void AddRowToColumn(float* out, const float* in) {
  const float row = LoadElement(in + threadIdx.x);          // warpcheck: row
  const float column = LoadElement(in + 32 * threadIdx.x);  // warpcheck: column
  StoreElement(out + threadIdx.x, row + column);
}

// Like every kernel of CUTLASS, it begins with a line that is the same for all its accesses.
template <typename Float>
__global__ void vendor_kernel(Float* out, const Float* in) {
  AddRowToColumn(out, in);
}

// Kernels whose footprints are known. Where a function takes `indices`, thread i of n uses the
// element that its index names, and does nothing if that is negative.

#pragma once

#include <cuda_runtime_api.h>

namespace warpcheck::test {

// out[i] = in[indices[i]]. T is char, float or float4.
template <typename T>
void ReadAt(T* out, const T* in, const int* indices, int n);
// Adds 1 to the element with an atomic.
void AddAt(float* elements, const int* indices, int n);
// The elements are halves, for which no GPU has an atomic instruction. n is at most 32.
void AddToHalvesAt(void* elements, const int* indices, int n);

// One warp copies 32 floats, and adds to each a fetch from the texture.
void CopyAndFetch(float* out, const float* in, cudaTextureObject_t texture);
// One warp sets out[i] from a table in constant memory and an array in local memory, both at
// indices[i], which is below 64.
void LookUp(float* out, const int* indices);

// A cluster of two blocks receives `bytes` by one multicast, and the first stores them with a bulk
// copy. `bytes` is a multiple of 16, up to 4,096. It needs sm_90.
void MulticastAndStore(void* out, const void* in, int bytes);

}  // namespace warpcheck::test

// Kernels that need what only a GPU has. Unless a launcher says otherwise, it starts kThreads
// threads, and thread i takes element i.

#pragma once

#include <cuda_runtime_api.h>

namespace warpcheck::test {

// Two launches of one thread. Each raises flags[side], and waits about a second at most for the
// other's. met[side] tells whether it came.
void Handshake(int* flags, int* met, cudaStream_t first, cudaStream_t second);

// A cooperative launch: ++data[i], then, after a grid-wide barrier, out[i] = data[i ^ kBlockSize].
void ExchangeAcrossGrid(float* out, float* data);

void ReadTexture(float* out, cudaTextureObject_t texture);

// Whether the device would run code that was compiled for sm_90 or later, as the rest needs.
bool RunsHopperCode();

// out[i] = in[i ^ kBlockSize], from the shared memory of the other block in a cluster of two.
void ExchangeInCluster(float* out, const float* in);

// out[i] = in[i], by a kernel whose __block_size__ gives it clusters of two. It needs CUDA 13.
void CopyWithItsOwnBlockSize(float* out, const float* in);

// out[i] = in[i], with the tensor memory accelerator doing the load, or the store.
void BulkLoad(float* out, const float* in);
void BulkStore(float* out, const float* in);

}  // namespace warpcheck::test

#include "buffers/kernels.h"

#include <cuda_fp16.h>

#include "tma.cuh"

namespace warpcheck::test {
namespace {

constexpr int kBlockSize = 128;
constexpr int kTableSize = 64;

__constant__ float table[kTableSize];

int BlocksFor(int n) { return (n + kBlockSize - 1) / kBlockSize; }

template <typename T>
__global__ void read_at(T* out, const T* in, const int* indices, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const int index = indices[i];  // warpcheck: index
  if (index < 0) return;
  const T value = in[index];  // warpcheck: element
  out[i] = value;
}

__global__ void add_at(float* elements, const int* indices, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && indices[i] >= 0) atomicAdd(&elements[indices[i]], 1.0F);
}

__global__ void add_to_halves_at(__half* elements, const int* indices) {
  atomicAdd(&elements[indices[threadIdx.x]], __float2half(1));
}

__global__ void copy_and_fetch(float* out, const float* in, cudaTextureObject_t texture) {
  out[threadIdx.x] = in[threadIdx.x] + tex1Dfetch<float>(texture, static_cast<int>(threadIdx.x));
}

__global__ void look_up(float* out, const int* indices) {
  const int index = indices[threadIdx.x];
  float own[kTableSize];
  for (int i = 0; i < kTableSize; ++i) own[i] = table[i];
  own[index / 2] = 1;
  out[threadIdx.x] = table[index] + own[index];
}

__global__ void multicast_and_store([[maybe_unused]] void* out, [[maybe_unused]] const void* in,
                                    [[maybe_unused]] int bytes) {
#if __CUDA_ARCH__ >= 900
  using kernels::tma::SharedAddress;
  constexpr unsigned short kBothBlocks = 3;
  __shared__ __align__(128) char tile[4096];
  __shared__ kernels::tma::Barrier loaded;
  loaded.Init(/*arrivals=*/1);
  loaded.ArriveAndExpect(bytes);
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  if (blockIdx.x == 0) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
        " [%0], [%1], %2, [%3], %4;" ::"r"(SharedAddress(tile)),
        "l"(in), "r"(bytes), "r"(loaded.address()), "h"(kBothBlocks)
        : "memory");
  }
  loaded.Wait(/*parity=*/0);
  if (blockIdx.x == 0) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(out),
                 "r"(SharedAddress(tile)), "r"(bytes)
                 : "memory");
    kernels::tma::WaitForStores();
  }
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#endif
}

}  // namespace

template <typename T>
void ReadAt(T* out, const T* in, const int* indices, int n) {
  read_at<<<BlocksFor(n), kBlockSize>>>(out, in, indices, n);
}

template void ReadAt(char*, const char*, const int*, int);
template void ReadAt(float*, const float*, const int*, int);
template void ReadAt(float4*, const float4*, const int*, int);

void AddAt(float* elements, const int* indices, int n) {
  add_at<<<BlocksFor(n), kBlockSize>>>(elements, indices, n);
}

void AddToHalvesAt(void* elements, const int* indices, int n) {
  add_to_halves_at<<<1, n>>>(static_cast<__half*>(elements), indices);
}

void CopyAndFetch(float* out, const float* in, cudaTextureObject_t texture) {
  copy_and_fetch<<<1, 32>>>(out, in, texture);
}

void LookUp(float* out, const int* indices) { look_up<<<1, 32>>>(out, indices); }

void MulticastAndStore(void* out, const void* in, int bytes) {
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t config{};
  config.gridDim = 2;
  config.blockDim = 1;
  config.attrs = &cluster;
  config.numAttrs = 1;
  cudaLaunchKernelEx(&config, multicast_and_store, out, in, bytes);
}

}  // namespace warpcheck::test

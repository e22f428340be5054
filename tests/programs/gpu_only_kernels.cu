#include "programs/gpu_only_kernels.h"

#include <cooperative_groups.h>

#include "programs/everyday_kernels.h"
#include "support/device_array.h"

namespace warpcheck::test {
namespace {

namespace cg = cooperative_groups;

__global__ void handshake(volatile int* flags, int* met, int side) {
  constexpr long long kPatience = 2'000'000'000;  // Cycles.
  flags[side] = 1;
  const long long start = clock64();
  bool seen = false;
  while (!seen && clock64() - start < kPatience) seen = flags[1 - side] == 1;
  met[side] = seen;
}

__global__ void exchange_across_grid(float* out, float* data) {
  const int i = cg::this_grid().thread_rank();
  ++data[i];  // warpcheck: payload
  cg::this_grid().sync();
  out[i] = data[i ^ kBlockSize];  // warpcheck: payload
}

__global__ void read_texture(float* out, cudaTextureObject_t texture) {
  const int i = cg::this_grid().thread_rank();
  out[i] = tex1Dfetch<float>(texture, i);
}

__global__ void exchange_in_cluster([[maybe_unused]] float* out, [[maybe_unused]] const float* in) {
#if __CUDA_ARCH__ >= 900
  __shared__ float tile[kBlockSize];
  const int i = cg::this_grid().thread_rank();
  const cg::cluster_group cluster = cg::this_cluster();
  tile[threadIdx.x] = in[i];
  cluster.sync();
  out[i] = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1)[threadIdx.x];
  cluster.sync();
#endif
}

#if __CUDA_ARCH__ >= 900
__device__ void WaitFor(unsigned barrier) {
  for (int arrived = 0; arrived == 0;) {
    asm volatile(
        "{ .reg .pred done; mbarrier.try_wait.parity.shared.b64 done, [%1], 0;"
        "selp.s32 %0, 1, 0, done; }"
        : "=r"(arrived)
        : "r"(barrier)
        : "memory");
  }
}
#endif

#if CUDART_VERSION >= 13000 && __CUDA_ARCH__ >= 900
#define IN_PAIRS_OF_BLOCKS __block_size__((kBlockSize, 1, 1), (2, 1, 1))
#else
#define IN_PAIRS_OF_BLOCKS
#endif

__global__ void IN_PAIRS_OF_BLOCKS copy_self_sized(float* out, const float* in) {
  const int i = cg::this_grid().thread_rank();
  out[i] = in[i];
}

__global__ void bulk_load([[maybe_unused]] float* out, [[maybe_unused]] const float* in) {
#if __CUDA_ARCH__ >= 900
  __shared__ __align__(128) float tile[kBlockSize];
  __shared__ unsigned long long mbarrier;
  const unsigned barrier = __cvta_generic_to_shared(&mbarrier);
  if (threadIdx.x == 0) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1;"
        "fence.proxy.async;"
        "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];"
        :
        : "r"(barrier), "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile))),
          "l"(in + blockIdx.x * kBlockSize), "n"(sizeof tile)
        : "memory");
  }
  __syncthreads();
  WaitFor(barrier);
  out[cg::this_grid().thread_rank()] = tile[threadIdx.x];
#endif
}

__global__ void bulk_store([[maybe_unused]] float* out, [[maybe_unused]] const float* in) {
#if __CUDA_ARCH__ >= 900
  __shared__ __align__(128) float tile[kBlockSize];
  tile[threadIdx.x] = in[cg::this_grid().thread_rank()];
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile(
        "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
        "cp.async.bulk.commit_group;"
        "cp.async.bulk.wait_group 0;"
        :
        : "l"(out + blockIdx.x * kBlockSize),
          "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile))), "n"(sizeof tile)
        : "memory");
  }
#endif
}

template <typename Kernel>
cudaFuncAttributes Attributes(Kernel* kernel) {
  cudaFuncAttributes attributes{};
  CheckCuda(cudaFuncGetAttributes(&attributes, kernel));
  return attributes;
}

void LaunchInPairs(void (*kernel)(float*, const float*), float* out, const float* in) {
  cudaLaunchAttribute pairs{};
  pairs.id = cudaLaunchAttributeClusterDimension;
  pairs.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{kBlocks, kBlockSize, 0, nullptr, &pairs, 1};
  CheckCuda(cudaLaunchKernelEx(&config, kernel, out, in));
}

}  // namespace

void Handshake(int* flags, int* met, cudaStream_t first, cudaStream_t second) {
  // Both sides are one kernel, since CUPTI waits for the GPU at each kernel's first launch.
  handshake<<<1, 1, 0, first>>>(flags, met, 0);
  handshake<<<1, 1, 0, second>>>(flags, met, 1);
}

void ExchangeAcrossGrid(float* out, float* data) {
  void* arguments[] = {&out, &data};
  CheckCuda(cudaLaunchCooperativeKernel(exchange_across_grid, kBlocks, kBlockSize, arguments));
}

void ReadTexture(float* out, cudaTextureObject_t texture) {
  read_texture<<<kBlocks, kBlockSize>>>(out, texture);
}

bool RunsHopperCode() { return Attributes(bulk_load).ptxVersion >= 90; }

void ExchangeInCluster(float* out, const float* in) { LaunchInPairs(exchange_in_cluster, out, in); }

void CopyWithItsOwnBlockSize(float* out, const float* in) {
  copy_self_sized<<<kBlocks / 2, 1>>>(out, in);
}

void BulkLoad(float* out, const float* in) { bulk_load<<<kBlocks, kBlockSize>>>(out, in); }
void BulkStore(float* out, const float* in) { bulk_store<<<kBlocks, kBlockSize>>>(out, in); }

}  // namespace warpcheck::test

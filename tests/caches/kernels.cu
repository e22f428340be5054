#include <cuda_pipeline.h>

#include "caches/kernels.h"

namespace warpcheck::test {
namespace {

constexpr int kBlock = 256;

__device__ int sink;

__device__ int Thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Keeps the loads that made the value alive, and stores nothing.
__device__ void Keep(int value) {
  if (value == 0x12345678) sink = value;
}

template <LoadForm kForm>
__global__ void load_words(const int* in, int stride) {
  const int* address = in + Thread() * stride;
  int value = 0;
  if constexpr (kForm == LoadForm::kFetch128) {
    asm volatile("ld.global.L2::128B.s32 %0, [%1];" : "=r"(value) : "l"(address));
  } else if constexpr (kForm == LoadForm::kFetch256) {
#if __CUDA_ARCH__ >= 800
    asm volatile("ld.global.L2::256B.s32 %0, [%1];" : "=r"(value) : "l"(address));
#else
    value = *address;
#endif
  } else {
    if constexpr (kForm == LoadForm::kAfterPrefetch)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
    value = *address;
  }
  Keep(value);
}

__global__ void store_words(int* out, int stride) { out[Thread() * stride] = 1; }

__global__ void add_to_words(int* out) { atomicAdd(&out[Thread()], 1); }

template <bool kPastL1>
__global__ void sweep_data(const int4* in, int n, int sweeps) {
  int sum = 0;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (int i = Thread(); i < n; i += gridDim.x * blockDim.x) {
      const int4 words = kPastL1 ? __ldcg(in + i) : in[i];
      sum += words.x ^ words.y ^ words.z ^ words.w;
    }
  }
  Keep(sum);
}

__global__ void read_panels(const int4* a, const int4* b, int columns, int group) {
  const int row = blockIdx.x / (group * columns) * group + blockIdx.x % group;
  const int column = blockIdx.x / group % columns;
  const int4 x = a[row * blockDim.x + threadIdx.x];
  const int4 y = b[column * blockDim.x + threadIdx.x];
  Keep(x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w);
}

__global__ void read_from_queue(const int* in, int n, int* next) {
  __shared__ int piece;
  for (int taken = 0; taken < 8; ++taken) {
    __syncthreads();
    if (threadIdx.x == 0) piece = atomicAdd(next, 1);
    __syncthreads();
    Keep(in[piece * (blockIdx.x + 1) % n * kBlock + threadIdx.x]);
  }
}

__global__ void use_local_array(int* out, int step) {
  int words[kLocalWords];
#pragma unroll 1
  for (int i = 0; i < kLocalWords; ++i) words[i * step] = i;
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < kLocalWords; ++i) sum += words[i * step];
  out[Thread()] = sum;
}

__global__ void copy_async_twice(const int4* in, int padding) {
  __shared__ alignas(128) int4 tile[kBlock + 1];
#pragma unroll 1
  for (int time = 0; time < 2; ++time) {
    __pipeline_memcpy_async(&tile[threadIdx.x + padding / 16], &in[threadIdx.x], sizeof(int4));
    __pipeline_commit();
    __pipeline_wait_prior(0);
  }
  Keep(tile[threadIdx.x + padding / 16].x);
}

__global__ void multicast([[maybe_unused]] const int* in) {
#if __CUDA_ARCH__ >= 900
  constexpr int kBytes = 4096;
  __shared__ alignas(128) char tile[kBytes];
  __shared__ unsigned long long arrivals;
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(tile));
  const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(&arrivals));
  asm volatile(
      "mbarrier.init.shared.b64 [%0], 1;\n"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;\n"
      "barrier.cluster.arrive; barrier.cluster.wait;" ::"r"(barrier),
      "n"(kBytes)
      : "memory");
  if (blockIdx.x == 0) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
        "[%0], [%1], %2, [%3], %4;" ::"r"(to),
        "l"(in), "n"(kBytes), "r"(barrier), "h"(static_cast<unsigned short>(3))
        : "memory");
  }
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0;\n"
      "@!done bra again; }\n"
      "barrier.cluster.arrive; barrier.cluster.wait;" ::"r"(barrier)
      : "memory");
#endif
}

__global__ void fetch_texture(int* out, cudaTextureObject_t texture) {
  out[Thread()] = tex1Dfetch<int>(texture, Thread());
}

__global__ void __maxnreg__(32) spill(volatile int* data) {
  int values[64];
#pragma unroll
  for (int i = 0; i < 64; ++i) values[i] = data[i];
#pragma unroll
  for (int i = 63; i >= 0; --i) data[i] = values[i];
}

__global__ void scatter_loads(const volatile int* in, int times) {
  for (int time = 0; time < times; ++time) Keep(in[threadIdx.x * 32]);
}

}  // namespace

void LoadWords(const int* in, int n, int stride, LoadForm form) {
  using Form = LoadForm;
  auto* kernel = load_words<Form::kPlain>;
  if (form == Form::kFetch128) kernel = load_words<Form::kFetch128>;
  if (form == Form::kFetch256) kernel = load_words<Form::kFetch256>;
  if (form == Form::kAfterPrefetch) kernel = load_words<Form::kAfterPrefetch>;
  kernel<<<n / kBlock, kBlock>>>(in, stride);
}

void StoreWords(int* out, int n, int stride) { store_words<<<n / kBlock, kBlock>>>(out, stride); }

void AddToWords(int* out, int n) { add_to_words<<<n / kBlock, kBlock>>>(out); }

void SweepData(const int* in, std::size_t bytes, int sweeps, int blocks, LoadForm form,
               int shared_bytes) {
  auto* kernel = form == LoadForm::kPastL1 ? sweep_data<true> : sweep_data<false>;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  kernel<<<blocks, 1024, shared_bytes>>>(reinterpret_cast<const int4*>(in), bytes / 16, sweeps);
}

void ReadPanels(const int* a, int rows, const int* b, int columns, int group) {
  read_panels<<<rows * columns, kPanelBytes / 16>>>(
      reinterpret_cast<const int4*>(a), reinterpret_cast<const int4*>(b), columns, group);
}

void ReadFromQueue(const int* in, int n, int* next) {
  read_from_queue<<<n / 8, kBlock>>>(in, n, next);
}

void UseLocalArray(int* out, int n) { use_local_array<<<n / kBlock, kBlock>>>(out, 1); }

void CopyAsyncTwice(const int* in, int padding) {
  copy_async_twice<<<1, kBlock>>>(reinterpret_cast<const int4*>(in), padding);
}

void Multicast(const int* in) {
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t launch{};
  launch.gridDim = 2;
  launch.blockDim = 1;
  launch.attrs = &cluster;
  launch.numAttrs = 1;
  cudaLaunchKernelEx(&launch, multicast, in);
}

void FetchTexture(int* out, cudaTextureObject_t texture) { fetch_texture<<<1, 32>>>(out, texture); }

void Spill(int* data) { spill<<<1, 32>>>(data); }

void ScatterLoads(const int* in, int warps, int times) { scatter_loads<<<warps, 32>>>(in, times); }

}  // namespace warpcheck::test

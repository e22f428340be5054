// Kernels that between them have every class of memory instruction. The tests read their line
// tables, and the records that capture_records.cu took of them on a GPU.

#include <cub/block/block_load.cuh>

__device__ __forceinline__ float Inner(const float* in) {
  return __ldg(in + 2 * threadIdx.x);  // warpcheck: inner
}

__device__ __forceinline__ float Outer(const float* in) {
  return 2 * Inner(in);  // warpcheck: outer
}

__device__ __noinline__ inline float Called(const float* in) {
  return in[4 * threadIdx.x];  // warpcheck: called
}

extern "C" {

// NOLINTBEGIN(misc-definitions-in-headers): each program includes this once.

__global__ void Inlined(float* out, const float* in) {
  const float value = Outer(in);        // warpcheck: helpers
  atomicAdd(out + threadIdx.x, value);  // warpcheck: atomic
}

__constant__ int table[32];

__global__ void ConstantToSurface(cudaSurfaceObject_t surface) {
  const int entry = table[threadIdx.x];  // warpcheck: table
  surf1Dwrite(entry, surface, 4 * threadIdx.x);
}

__global__ void WithCub(float* out, const float* in) {
  float items[2];
  cub::BlockLoad<float, 32, 2>().Load(in, items);  // warpcheck: cub
  out[threadIdx.x] = items[0] + items[1];
}

__global__ void FirstCaller(float* out, const float* in) { out[threadIdx.x] = Called(in); }
__global__ void SecondCaller(float* out, const float* in) { out[threadIdx.x] = -Called(in); }

__global__ void Partial(double* out, unsigned lanes) {
  if (threadIdx.x < lanes) out[threadIdx.x] = 1;
}

__global__ void Generic(float* data, unsigned shared_lanes) {
  __shared__ float tile[256];
  tile[threadIdx.x] = 1;
  __syncthreads();
  const float* volatile either = threadIdx.x < shared_lanes ? tile : data;
  data[512 + threadIdx.x] = either[2 * threadIdx.x];
}

__global__ void SharedAtomic(int* out) {
  __shared__ int bins[32];
  bins[threadIdx.x] = 0;
  __syncthreads();
  out[threadIdx.x] = atomicAdd(&bins[threadIdx.x / 4], static_cast<int>(threadIdx.x));
}

__global__ void Local(float* out, int count) {
  float values[32];
#pragma unroll 1
  for (int i = 0; i < count; ++i) values[i] = static_cast<float>(i);
  out[threadIdx.x] = values[threadIdx.x];
}

__global__ void Texture(float* out, cudaTextureObject_t texture) {
  out[threadIdx.x] = tex1Dfetch<float>(texture, static_cast<int>(threadIdx.x));
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900

__global__ void Matrices(unsigned* out, const float* in) {
  __shared__ uint4 rows[256];
  const auto base = static_cast<unsigned>(__cvta_generic_to_shared(rows));
  unsigned fragment = 0;
  asm volatile(
      "cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" ::"r"(base + 16 * threadIdx.x),
      "l"(in + 4 * threadIdx.x)
      : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
               : "=r"(fragment)
               : "r"(base + 128 * threadIdx.x)
               : "memory");
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %1};" ::"r"(base + 16 * threadIdx.x),
      "r"(fragment)
      : "memory");
  out[threadIdx.x] = fragment;
}

__global__ void BulkStore(float* out) {
  __shared__ __align__(128) float tile[32];
  tile[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(out),
      "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile)))
      : "memory");
}

#endif

// NOLINTEND(misc-definitions-in-headers)
}

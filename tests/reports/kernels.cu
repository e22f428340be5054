#include <array>

#include <cuda_fp16.h>

#include <vendor.cuh>

#include "kernels.h"
#include "support/device_array.h"

namespace warpcheck::test {
namespace {

constexpr int kTileBytes = 8192;

template <typename T>
__device__ T* ElementOf(char* tile, const Layout& layout, const Walk& walk, int thread) {
  const int along = thread % walk.lanes;
  const int across = thread / walk.lanes;
  const int row = walk.goes_down ? along : across;
  const int column = (walk.goes_down ? across : along) * walk.element_stride * int{sizeof(T)};
  const int swizzle = row / layout.rows_alike % layout.chunks * layout.chunk_bytes;
  return reinterpret_cast<T*>(tile + row * layout.pitch + (column ^ swizzle));
}

template <typename T>
__global__ void through_tile(T* out, Layout layout, Walk store, Walk load) {
  __shared__ __align__(128) char tile[kTileBytes];
  *ElementOf<T>(tile, layout, store, threadIdx.x) = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = *ElementOf<T>(tile, layout, load, threadIdx.x);
}

__global__ void through_copied_tile([[maybe_unused]] float4* out, [[maybe_unused]] const float4* in,
                                    [[maybe_unused]] Layout layout, [[maybe_unused]] int offset) {
#if __CUDA_ARCH__ >= 800
  __shared__ __align__(128) char tile[kTileBytes];
#pragma unroll 1
  for (int thread = threadIdx.x; thread < 256; thread += 32) {
    const auto to = static_cast<unsigned>(
        __cvta_generic_to_shared(ElementOf<float4>(tile + offset, layout, Walk{8}, thread)));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(in + thread)
                 : "memory");
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[threadIdx.x] = *ElementOf<float4>(tile + offset, layout, Walk{32, true}, threadIdx.x);
#endif
}

__global__ void read_runs(float* out, const float* in, int run, int stride) {
  out[threadIdx.x] = in[threadIdx.x / run * stride + threadIdx.x % run];
}

__global__ void sum_scalars(float* out, const float* in) {
  const float* quad = in + 4 * threadIdx.x;
  out[threadIdx.x] = quad[0] + quad[1] + quad[2] + quad[3];
}

__global__ void sum_vector(float* out, const float4* in) {
  const float4 quad = in[threadIdx.x];
  out[threadIdx.x] = quad.x + quad.y + quad.z + quad.w;
}

struct Table {
  float values[32];
};

__device__ __noinline__ float EntryOf(const Table* table) { return table->values[threadIdx.x]; }

__global__ void copied_parameter(float* out, Table table) {
  const float entry = EntryOf(&table);
  out[threadIdx.x] = entry;
}

__global__ void constant_parameter(float* out, const __grid_constant__ Table table) {
  const float entry = EntryOf(&table);
  out[threadIdx.x] = entry;
}

__global__ void add_to_one_float(float* sum, bool combines) {
  float value = 1;
  for (int distance = 16; combines && distance > 0; distance /= 2) {
    value += __shfl_xor_sync(~0U, value, distance);
  }
  if (!combines || threadIdx.x == 0) atomicAdd(sum + threadIdx.x / 32, value);
}

__global__ void add_to_half(__half* halves) { atomicAdd(halves + threadIdx.x / 16, __half(1)); }

__global__ void add_to_pair(__half2* pairs) {
  const float high = threadIdx.x < 16 ? 0 : 1;
  atomicAdd(pairs + threadIdx.x / 32, __floats2half2_rn(1 - high, high));
}

__device__ void MixValues(float* out, int rounds) {
  constexpr int kLive = 100;
  float values[kLive];
#pragma unroll
  for (int i = 0; i < kLive; ++i) values[i] = out[i];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kLive; ++i) values[i] *= values[(i + 1) % kLive];
  }
#pragma unroll
  for (int i = 1; i < kLive; ++i) values[0] += values[i];
  if (values[0] < 0) *out = 0;
}

__global__ void mix_unbounded(float* out, int rounds) { MixValues(out, rounds); }

__global__ void __launch_bounds__(128, 5) mix_bounded(float* out, int rounds) {
  MixValues(out, rounds);
}

__global__ void clear_first(float* out) { *out = 0; }

struct alignas(16) Quad {
  float values[4];
};

template <typename T>
__global__ void copy_floats(float* out, const float* in) {
  for (int i = 0; i < 128 * int{sizeof(float)} / int{sizeof(T)}; i += 32) {
    reinterpret_cast<T*>(out)[i + threadIdx.x] = reinterpret_cast<const T*>(in)[i + threadIdx.x];
  }
}

__global__ void store_variable(float* out, const float* in) {
  const float value = in[threadIdx.x];
  out[threadIdx.x] = value;
  out[32 + threadIdx.x] = value;
}

__global__ void store_aliased(float* out, const float* in) {
  out[threadIdx.x] = in[threadIdx.x];
  out[32 + threadIdx.x] = in[threadIdx.x];
}

__global__ void store_restricted(float* __restrict__ out, const float* __restrict__ in) {
  out[threadIdx.x] = in[threadIdx.x];
  out[32 + threadIdx.x] = in[threadIdx.x];
}

__global__ void wrapper_kernel(float* out, const float* in) {
  AddRowToColumn(out, in);  // warpcheck: wrapper
}

__global__ void mixed_kernel(float* out, const float* in) {
  AddRowToColumn(out, in);  // warpcheck: mixed
  out[32 + threadIdx.x] = 0;
}

}  // namespace

void ThroughTile(void* out, int width, Layout layout, Walk store, Walk load) {
  if (width == 4) through_tile<<<1, 32>>>(static_cast<float*>(out), layout, store, load);
  if (width == 8) through_tile<<<1, 32>>>(static_cast<float2*>(out), layout, store, load);
  if (width == 16) through_tile<<<1, 32>>>(static_cast<float4*>(out), layout, store, load);
}

bool HasAsyncCopies() {
  cudaFuncAttributes attributes{};
  CheckCuda(cudaFuncGetAttributes(&attributes, through_copied_tile));
  return attributes.ptxVersion >= 80;
}

void ThroughCopiedTile(void* out, const void* in, Layout layout, int offset) {
  through_copied_tile<<<1, 32>>>(static_cast<float4*>(out), static_cast<const float4*>(in), layout,
                                 offset);
}

void ReadRuns(float* out, const float* in, int run, int stride) {
  read_runs<<<1, 32>>>(out, in, run, stride);
}

void SumQuads(float* out, const float* in, bool as_vector) {
  if (as_vector) {
    sum_vector<<<1, 32>>>(out, reinterpret_cast<const float4*>(in));
  } else {
    sum_scalars<<<1, 32>>>(out, in);
  }
}

void PointToParameter(float* out, bool is_grid_constant) {
  (is_grid_constant ? constant_parameter : copied_parameter)<<<1, 32>>>(out, Table());
}

void AddToOneFloat(float* sum, bool combines) { add_to_one_float<<<1, 32>>>(sum, combines); }

void AddToHalves(void* halves, bool as_pair) {
  if (as_pair) {
    add_to_pair<<<1, 32>>>(static_cast<__half2*>(halves));
  } else {
    add_to_half<<<1, 32>>>(static_cast<__half*>(halves));
  }
}

void KeepValuesLive(float* out, bool is_bounded) {
  (is_bounded ? mix_bounded : mix_unbounded)<<<1, 128>>>(out, 1);
}

void LaunchBlock(float* out, int threads, int shared_bytes) {
  clear_first<<<1, threads, shared_bytes>>>(out);
}

void CopyFloats(float* out, const float* in, Version version) {
  const std::array kernels = {copy_floats<float4>, copy_floats<float>, copy_floats<Quad>};
  kernels.at(static_cast<int>(version))<<<1, 32>>>(out, in);
}

void StoreTwice(float* out, const float* in, Version version) {
  const std::array kernels = {store_variable, store_aliased, store_restricted};
  kernels.at(static_cast<int>(version))<<<1, 32>>>(out, in);
}

void RunVendorKernel(float* out, const float* in) { vendor_kernel<<<1, 32>>>(out, in); }

void RunWrapperKernel(float* out, const float* in) { wrapper_kernel<<<1, 32>>>(out, in); }

void RunMixedKernel(float* out, const float* in) { mixed_kernel<<<1, 32>>>(out, in); }

}  // namespace warpcheck::test

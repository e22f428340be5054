// Kernels that are never run. Their machine code has each way of reading constant memory and of
// reaching a surface or a texture, and each form of copy and of atomic, among other instructions.

#include <initializer_list>

#include <cuda_fp16.h>

__constant__ float floats[256];
__constant__ double doubles[32];
__constant__ signed char bytes[64];
__constant__ short shorts[64];
__constant__ float4 vectors[32];
__constant__ __half2 halves[4];

struct Table {
  int words[64];
};

extern "C" {

__global__ void by_lane(float* out, float4* wide) {
  const unsigned i = threadIdx.x;
  out[i] = floats[i] + doubles[i] + bytes[i] + shorts[i];
  wide[i] = vectors[i];
}

__global__ void neighbours(float* out) {
  const unsigned i = 4 * threadIdx.x;
  out[i] = floats[i] + floats[i + 1] * floats[i + 2] + floats[i + 3] + bytes[i] * bytes[i + 1];
}

__global__ void by_warp(float* out, int n) {
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < n; ++k) sum += floats[k] * out[threadIdx.x + k];
  out[threadIdx.x] = sum;
}

__global__ void as_second_operand(float* out) { out[threadIdx.x] *= floats[3]; }

__global__ void as_third_operand(float* out) {
  out[threadIdx.x] = fmaf(out[threadIdx.x], out[threadIdx.x + 32], floats[3]);
}

__global__ void as_other_operands(double* out, __half2* pairs, float* converted) {
  out[threadIdx.x] *= doubles[2];
  pairs[threadIdx.x] = __hfma2(pairs[threadIdx.x], halves[1], pairs[threadIdx.x + 32]);
  converted[threadIdx.x] = __float2int_rn(floats[5]) + __frsqrt_rn(floats[6]);
}

__global__ void parameter_by_lane(int* out, Table table) {
  out[threadIdx.x] = table.words[threadIdx.x];
}

// Barrier 3 has its number where a load has its bank. The sine has a table of jumps or of literals,
// in one of the compiler's own banks.
__global__ void no_constant_variable(double* out, Table table) {
  out[threadIdx.x] = sin(out[threadIdx.x]) + table.words[5];
  asm volatile("bar.sync 3;");
  switch (static_cast<int>(out[threadIdx.x + 32])) {
    case 0:
      out[1] = 1;
      break;
    case 1:
      out[7] *= 3;
      break;
    case 2:
      out[9] += out[2];
      break;
    case 3:
      out[11] = -out[4];
      break;
    default:
      break;
  }
}

// The first handle is the same for all lanes, and the second may differ.
__global__ void surfaces(cudaSurfaceObject_t common, const cudaSurfaceObject_t* own) {
  const int x = 4 * threadIdx.x;
  for (const cudaSurfaceObject_t surface : {common, own[threadIdx.x]}) {
    surf2Dwrite(surf1Dread<int>(surface, x), surface, x, 1);
    asm volatile("sust.p.1d.b32.trap [%0, {%1}], {%1};" ::"l"(surface), "r"(x));
    asm volatile("sured.b.add.1d.u32.trap [%0, {%1}], %1;" ::"l"(surface), "r"(x));
  }
}

__global__ void textures(float* out, cudaTextureObject_t texture) {
  unsigned width = 0;
  asm("txq.width.b32 %0, [%1];" : "=r"(width) : "l"(texture));
  out[width] = tex1Dfetch<float>(texture, threadIdx.x) + tex2D<float>(texture, out[0], 1) +
               tex2Dgather<float4>(texture, out[1], 1).x;
}

// NOLINTNEXTLINE(misc-unused-parameters): before sm_80 there is no such copy.
__global__ void copies(const float4* in, unsigned to) {
#if __CUDA_ARCH__ >= 800
#pragma unroll
  for (unsigned k = 0; k < 4; ++k) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to + 16 * k), "l"(in + k),
                 "r"(threadIdx.x < 8 * k ? 0 : 16));
  }
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(in), "r"(to % 17));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(to), "l"(in));
  asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 8, %2;" ::"r"(to), "l"(in), "r"(to));
#endif
}

// NOLINTNEXTLINE(misc-unused-parameters): before sm_90 there is no such copy.
__global__ void tensor_copies(const void* map, void* plain, unsigned at) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
      "    [%1], [%0, {0}], [%1];"
      "cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
      "    [%1], [%0, {0, 1, 2}], [%1], {3};"
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, 1}], [%1];"
      "cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [%0, {0}], [%1];"
      "cp.async.bulk.prefetch.tensor.1d.L2.global [%0, {0}];"
      "cp.async.bulk.global.shared::cta.bulk_group [%2], [%1], 64;" ::"l"(map),
      "r"(at), "l"(plain));
#endif
}

// NOLINTNEXTLINE(misc-unused-parameters): sm_75 has none of these instructions.
__global__ void rarities(unsigned long long* out, unsigned at) {
#if __CUDA_ARCH__ >= 800
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(out[0]) : "r"(at));
#endif
#if __CUDA_ARCH__ >= 900
  asm volatile("multimem.ld_reduce.global.add.u64 %0, [%1];" : "=l"(out[1]) : "l"(out));
  asm volatile("multimem.ld_reduce.global.add.f64 %0, [%1];" : "=l"(out[2]) : "l"(out));
#endif
#if __CUDA_ARCH__ >= 1000
  asm volatile("st.bulk.weak.shared::cta [%0], 64, 0;" ::"r"(at));
#endif
#if __CUDA_ARCH__ >= 1000 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1209
  asm volatile(
      "{ .reg .b64 a, b, c, d;"
      "  ld.global.v4.b64 {a, b, c, d}, [%0];"
      "  st.global.v4.b64 [%0 + 64], {a, b, c, d}; }" ::"l"(out));
#endif
}

// A pointer that comes from memory may be to any space.
__global__ void atomics(int* out, float** anywhere, __half* narrow) {
  __shared__ int counts[32];
  __shared__ float sums[32];
  __shared__ unsigned long long wide[32];
  const int i = out[threadIdx.x];
  atomicAdd(&counts[i], 1);
  atomicAdd(&counts[i + 1], i);
  atomicAdd(&sums[i], 1.0F);
  atomicAdd(&wide[i], 3);
  atomicAdd(anywhere[i], 1.0F);
  atomicAdd(&narrow[i], narrow[0]);
  out[1] =
      atomicCAS(&counts[i + 2], 1, i) + atomicCAS(&wide[i + 1], 1, i) + atomicExch(&counts[i], 2);
  out[2] = atomicCAS(&out[i], 1, i) + atomicCAS(reinterpret_cast<int*>(anywhere[i + 1]), 1, i);
}

}  // extern "C"

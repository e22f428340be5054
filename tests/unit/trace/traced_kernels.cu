// Kernels that are never run. The backend reads their machine code.

#include <cuda_fp16.h>

__constant__ float table[64];

extern "C" {

__global__ void plain(float* out, const float* in) { out[threadIdx.x] = in[threadIdx.x]; }

__global__ void copies(const float4* in, unsigned to) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(in));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(in), "r"(to % 17));
}

__global__ void atomics(int* out, __half* narrow) {
  __shared__ int counts[32];
  __shared__ float sums[32];
  const int i = out[threadIdx.x];
  atomicAdd(&counts[i], 1);
  atomicAdd(&sums[i], 1.0F);
  atomicAdd(&narrow[i], narrow[0]);
  out[0] = atomicCAS(&counts[i + 1], 1, i);
}

__global__ void skips_x(float* out) {
  extern __shared__ float4 points[];
  const float4 point = points[threadIdx.x];
  out[threadIdx.x] = point.y + point.z + point.w;
}

__global__ void reads_table(float* out) {
  out[threadIdx.x] = table[threadIdx.x];  // The constant load.
}

__global__ void fetches(float* out, cudaTextureObject_t texture) {
  out[threadIdx.x] = tex1Dfetch<float>(texture, static_cast<int>(threadIdx.x));
}

__global__ void stores_box(const void* map, unsigned from) {
  asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];" ::"l"(map),
               "r"(from));
}

__global__ void __maxnreg__(32) spills(float* out, int rounds) {
  constexpr int kWords = 48;
  float words[kWords];
#pragma unroll
  for (int k = 0; k < kWords; ++k) words[k] = out[k + threadIdx.x];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < kWords; ++k) words[k] *= words[(k + 1) % kWords];
  }
#pragma unroll
  for (int k = 0; k < kWords; ++k) out[k] = words[k];
}

__global__ void launches_graph(cudaGraphExec_t graph) {
  cudaGraphLaunch(graph, cudaStreamGraphTailLaunch);
}

}  // extern "C"

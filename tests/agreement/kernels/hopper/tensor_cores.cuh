// The forms of wgmma that these kernels use, and the softmax that their attentions share.

#pragma once

#include <cmath>
#include <cstdint>

#include <cuda_fp16.h>

#include "agreement/kernels/hopper/tma.cuh"

namespace warpcheck::agreement {

// Where this thread's i-th accumulator lies in a tile of which each warp has 16 rows.
__device__ inline int fragment_row(int i) {
  return threadIdx.x % 128 / 32 * 16 + threadIdx.x % 32 / 4 + i / 2 % 2 * 8;
}
__device__ inline int fragment_column(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }

// A descriptor tells wgmma how an operand lies in shared memory. Without a swizzle, it is made of
// core matrices of 8 rows by 16 bytes, which are these many bytes apart along K and along the rows.
__device__ inline uint64_t descriptor(const void* start, uint64_t along_k, uint64_t along_rows) {
  return (shared_address(start) & 0x3ffff) >> 4 | along_k >> 4 << 16 | along_rows >> 4 << 32;
}

template <int Bytes>
__device__ uint64_t swizzled_descriptor(const void* start) {
  constexpr uint64_t kMode = Bytes == 128 ? 1 : Bytes == 64 ? 2 : 3;
  return descriptor(start, 16, uint64_t{8} * Bytes) | kMode << 62;
}

// Keeps the compiler from moving a use of these registers across a fence or a wait.
__device__ inline void pin(float& value) { asm volatile("" : "+f"(value)::"memory"); }
__device__ inline void pin(int& value) { asm volatile("" : "+r"(value)::"memory"); }
__device__ inline void pin(uint32_t& value) { asm volatile("" : "+r"(value)::"memory"); }
template <typename T, int N>
__device__ void pin(T (&values)[N]) {
#pragma unroll
  for (T& value : values) pin(value);
}

template <typename T, int N>
__device__ void wgmma_begin(T (&sums)[N]) {
  pin(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

// Waits until at most `Pending` groups of products are unfinished.
template <int Pending = 0, typename T, int N>
__device__ void wgmma_wait(T (&sums)[N]) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
  if constexpr (Pending == 0) pin(sums);
}

// Closes a group of products, and then waits.
template <int Pending = 0, typename T, int N>
__device__ void wgmma_end(T (&sums)[N]) {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  wgmma_wait<Pending>(sums);
}

#define SUMS_4(kind, d, i) kind((d)[i]), kind((d)[(i) + 1]), kind((d)[(i) + 2]), kind((d)[(i) + 3])
#define SUMS_16(kind, d, i) \
  SUMS_4(kind, d, i), SUMS_4(kind, d, (i) + 4), SUMS_4(kind, d, (i) + 8), SUMS_4(kind, d, (i) + 12)
#define SUMS_32(kind, d) SUMS_16(kind, d, 0), SUMS_16(kind, d, 16)
#define FIRST_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define FIRST_32 \
  FIRST_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"

// Each adds the product of 64 rows of `a` and 2N rows of `b`, 32 bytes deep, to N sums a thread.
__device__ inline void wgmma_tf32(float (&d)[16], uint64_t a, uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n32k8.f32.tf32.tf32 {" FIRST_16
               "}, %16, %17, 1, 1, 1;"
               : SUMS_16("+f", d, 0)
               : "l"(a), "l"(b));
}

__device__ inline void wgmma_u8_s8(int (&d)[16], uint64_t a, uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n32k32.s32.u8.s8 {" FIRST_16 "}, %16, %17, 1;"
               : SUMS_16("+r", d, 0)
               : "l"(a), "l"(b));
}

__device__ inline void wgmma_e5m2_e4m3(float (&d)[16], uint64_t a, uint64_t b, int accumulate) {
  asm volatile(
      "{ .reg .pred keep; setp.ne.b32 keep, %18, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n32k32.f32.e5m2.e4m3 {" FIRST_16 "}, %16, %17, keep, 1, 1; }"
      : SUMS_16("+f", d, 0)
      : "l"(a), "l"(b), "r"(accumulate));
}

__device__ inline void wgmma_bf16(float (&d)[32], uint64_t a, uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {" FIRST_32
               "}, %32, %33, 1, 1, 1, 0, 0;"
               : SUMS_32("+f", d)
               : "l"(a), "l"(b));
}

__device__ inline void wgmma_f16(float (&d)[32], uint64_t a, uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" FIRST_32
               "}, %32, %33, 1, 1, 1, 0, 0;"
               : SUMS_32("+f", d)
               : "l"(a), "l"(b));
}

// Here `a` is four registers, and each row of `b` holds one step of K.
__device__ inline void wgmma_f16_transposed(float (&d)[32], const uint32_t* a, uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" FIRST_32
               "}, {%32, %33, %34, %35}, %36, 1, 1, 1, 1;"
               : SUMS_32("+f", d)
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));
}

#undef SUMS_4
#undef SUMS_16
#undef SUMS_32
#undef FIRST_16
#undef FIRST_32

constexpr int kHeadSize = 64;

// A thread's share of two rows of attention, whose softmax is built up one tile of keys at a time.
struct RunningSoftmax {
  float values[kHeadSize / 2] = {};
  float peak[2] = {-INFINITY, -INFINITY};
  float total[2] = {};

  // Turns scores into pairs of half-precision weights, and rescales what has been summed so far.
  template <int N>
  __device__ void weigh(const float (&scores)[N], uint32_t (&weights)[N / 2]) {
    constexpr float kScale = 1.442695f / 8;  // log2(e) over the root of the head's size.
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float top = peak[row];
#pragma unroll
      for (int i = 2 * row; i < N; i += 4) top = fmaxf(top, fmaxf(scores[i], scores[i + 1]));
      top = fmaxf(top, __shfl_xor_sync(~0u, top, 1));
      top = fmaxf(top, __shfl_xor_sync(~0u, top, 2));
      const float shrink = exp2f((peak[row] - top) * kScale);
      peak[row] = top;
      total[row] *= shrink;
#pragma unroll
      for (int i = 2 * row; i < kHeadSize / 2; i += 4) {
        values[i] *= shrink;
        values[i + 1] *= shrink;
      }
#pragma unroll
      for (int i = 2 * row; i < N; i += 4) {
        const float even = exp2f((scores[i] - top) * kScale);
        const float odd = exp2f((scores[i + 1] - top) * kScale);
        total[row] += even + odd;
        const __half2_raw pair = __floats2half2_rn(even, odd);
        weights[i / 2] = pair.x | uint32_t{pair.y} << 16;
      }
    }
  }

  __device__ void store(__half* tile, int rows) {
    for (float& sum : total) {
      sum += __shfl_xor_sync(~0u, sum, 1);
      sum += __shfl_xor_sync(~0u, sum, 2);
    }
#pragma unroll
    for (int i = 0; i < kHeadSize / 2; i += 2) {
      if (fragment_row(i) >= rows) continue;
      const float scale = 1 / total[i / 2 % 2];
      *reinterpret_cast<__half2*>(tile + fragment_row(i) * kHeadSize + fragment_column(i)) =
          __floats2half2_rn(values[i] * scale, values[i + 1] * scale);
    }
  }
};

}  // namespace warpcheck::agreement

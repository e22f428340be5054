#include "programs/loop_kernels.h"

namespace warpcheck::test {
namespace {

constexpr int kLanes = 32;
constexpr int kRowWords = 64;

template <bool kSleeps>
__global__ void pause_in_one_lane(int* out, const int* in, int rounds) {
  if (threadIdx.x == 0) {
    int hash = 1;
#pragma unroll 1
    for (int i = 0; i < rounds; ++i) {
      hash = (hash * 3 + in[i]) & 0xFFFF;
      kSleeps ? __nanosleep(20) : __threadfence();
    }
    out[kLanes] = hash;
  }
  out[threadIdx.x] = in[threadIdx.x + 1024];
}

__global__ void load_and_discard(int* out, const int* in) {
  const longlong2 pair = __ldg(reinterpret_cast<const longlong2*>(in) + threadIdx.x);
  __ldg(in + pair.y);
  out[threadIdx.x] = static_cast<int>(pair.x);
}

__global__ void reread_after_sleep(int* out, const int* in, int rounds) {
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < rounds; ++i) {
    __nanosleep(20);
    int word = 0;
    asm volatile("ld.global.ca.s32 %0, [%1];" : "=r"(word) : "l"(in));
    sum += word;
  }
  out[threadIdx.x] = sum;
}

__device__ __noinline__ int sum_row(const int* row, int words) {
  int sum = 0;
  for (int i = 0; i < words; ++i) sum += row[i];
  return sum;
}

__global__ void sum_in_a_function(int* out, const int* in) {
  const int lane = static_cast<int>(threadIdx.x);
  out[lane] = sum_row(in + lane * kRowWords, 4 * (lane % 8 + 1));
}

__global__ void sum_rolled(int* out, const int* in) {
  const int* word = in + threadIdx.x * kRowWords;
  int sum = 0;
#pragma unroll 1
  for (unsigned i = 0; i <= threadIdx.x % 8; ++i) {
    sum += __ldg(in);
    sum += *word++;
  }
  out[threadIdx.x] = sum;
}

}  // namespace

void FenceInOneLane(int* out, const int* in, int rounds) {
  pause_in_one_lane<false><<<1, kLanes>>>(out, in, rounds);
}

void SleepInOneLane(int* out, const int* in, int rounds) {
  pause_in_one_lane<true><<<1, kLanes>>>(out, in, rounds);
}

void LoadAndDiscard(int* out, const int* in) { load_and_discard<<<1, kLanes>>>(out, in); }

void RereadAfterSleep(int* out, const int* in, int rounds) {
  reread_after_sleep<<<1, kLanes>>>(out, in, rounds);
}

void SumRaggedRowsInAFunction(int* out, const int* in) {
  sum_in_a_function<<<1, kLanes>>>(out, in);
}

void SumRaggedRowsRolled(int* out, const int* in) { sum_rolled<<<1, kLanes>>>(out, in); }

}  // namespace warpcheck::test

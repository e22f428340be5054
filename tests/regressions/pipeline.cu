// A pipeline of two kernels, for the regressions that one launch of one kernel cannot show. The
// variable SEED names an edit, and pipeline.py runs each.

#include <cstdlib>
#include <string_view>

#include <warpcheck/warpcheck.h>

#include "support/device_array.h"

namespace warpcheck::test {
namespace {

constexpr int kBlocks = 16;
constexpr int kBlockSize = 256;
constexpr int kCount = kBlocks * kBlockSize;
constexpr int kWidestStride = 8;

bool Seeded(std::string_view name) {
  const char* seed = std::getenv("SEED");
  return seed != nullptr && seed == name;
}

// Keeps kLive values in registers, if there are any rounds.
template <int kLive>
__device__ float Churn(float x, int rounds) {
  float live[kLive];
#pragma unroll
  for (int k = 0; k < kLive; ++k) live[k] = x + k;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < kLive; ++k) live[k] = live[k] * live[(k + 1) % kLive] + x;
  }
#pragma unroll
  for (int k = 0; k < kLive; ++k) x += live[k];
  return x;
}

enum class Extra { kNone, kSecondRead, kAtomic };

template <int kLive, Extra kExtra>
__global__ void gather(float* out, const float* in, const float* table, int stride, int rounds) {
#pragma unroll 1
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kCount; i += gridDim.x * blockDim.x) {
    float x = table[i * kWidestStride];
    if (kExtra == Extra::kSecondRead) x += in[i ^ 1024];
    x += in[i * stride];
    if (kExtra == Extra::kAtomic) atomicAdd(&out[kCount + i], x);
    out[i] = Churn<kLive>(x, rounds);
  }
}

template <int kName>
__global__ void scale(float* out, const float* in, int stride) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 2 * in[i * stride];
}

auto ChooseGather() {
  if (Seeded("registers")) return gather<80, Extra::kNone>;
  if (Seeded("harmless")) return gather<4, Extra::kNone>;
  if (Seeded("second read")) return gather<1, Extra::kSecondRead>;
  return Seeded("atomic") ? gather<1, Extra::kAtomic> : gather<1, Extra::kNone>;
}

}  // namespace

// In an unnamed namespace, nvcc with clang warns that a member of the test is never used.
TEST(Pipeline, MatchesItsBaseline) {
  const DeviceArray<float> table(2 * kWidestStride * kCount);
  const DeviceArray<float> out(2 * kCount);
  float* pinned = nullptr;
  CheckCuda(cudaMallocHost(&pinned, table.bytes()));
  const float* in = Seeded("host memory") ? pinned : table.data();
  Options options;
  if (Seeded("counter")) options.Counters({"bank_reads"});
  if (Seeded("footprint")) options.Counters({"load_footprint"});

  const auto work = [&] {
    if (Seeded("memset")) cudaMemset(out.data(), 0, out.bytes());
    ChooseGather()<<<Seeded("grid") ? 1 : kBlocks, kBlockSize, Seeded("shared") ? 48 << 10 : 0>>>(
        out.data(), in, table.data(), Seeded("hidden") ? kWidestStride : 1, 0);
    if (Seeded("copy")) cudaMemcpy(pinned, out.data(), out.bytes(), cudaMemcpyDeviceToHost);
    (Seeded("harmless") ? scale<1>
                        : scale<0>)<<<Seeded("size") ? 2 * kBlocks : kBlocks, kBlockSize>>>(
        out.data(), table.data(), Seeded("hidden") ? 1 : kWidestStride);
  };
  EXPECT_BASELINE(Measure(work, options));
  cudaFreeHost(pinned);
}

}  // namespace warpcheck::test

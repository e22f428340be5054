#include <warpcheck/kernels/scatter_add.h>

#include "launch.cuh"

namespace warpcheck::kernels {
namespace {

__global__ void add_each_lane(float* sums, const float* values, int n, int run) {
  const int i = ThreadInGrid();
  if (i < n) atomicAdd(&sums[i / run], values[i]);  // warpcheck: colliding
}

__global__ void combine_then_add(float* sums, const float* values, int n, int run) {
  constexpr unsigned kWholeWarp = ~0U;
  const int i = ThreadInGrid();
  if (i >= n) return;
  float sum = values[i];
  for (int step = run / 2; step > 0; step /= 2) sum += __shfl_down_sync(kWholeWarp, sum, step);
  if (i % run == 0) atomicAdd(&sums[i / run], sum);  // warpcheck: combined
}

}  // namespace

void ScatterAdd(float* sums, const float* values, int n, int run, ScatterMethod method,
                cudaStream_t stream) {
  RequireDivisor("The run", run, kWarpSize);
  RequireMultiple("n", n, kWarpSize);
  cudaMemsetAsync(sums, 0, n / run * sizeof(float), stream);
  const auto kernel = method == ScatterMethod::kEachLane ? add_each_lane : combine_then_add;
  kernel<<<BlocksFor(n), kBlockSize, 0, stream>>>(sums, values, n, run);
}

}  // namespace warpcheck::kernels

#include "perf/model_speed_kernels.h"

#include <cub/device/device_radix_sort.cuh>

#include "support/device_array.h"

namespace warpcheck::perf {
namespace {

__global__ void naive_matmul(float* c, const float* a, const float* b, int n) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void sum_columns(float* sums, const float* values) {
  float sum = 0;
  for (int row = 0; row < 64; ++row) sum += values[row * 256 + threadIdx.x];
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

}  // namespace

void NaiveMatmul(float* c, const float* a, const float* b, int n) {
  naive_matmul<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(c, a, b, n);
}

void SumColumns(float* sums, const float* values, int blocks) {
  sum_columns<<<blocks, 256>>>(sums, values);
}

std::size_t SortStorageBytes(int count) {
  std::size_t bytes = 0;
  test::CheckCuda(
      cub::DeviceRadixSort::SortKeys<std::uint32_t>(nullptr, bytes, nullptr, nullptr, count));
  return bytes;
}

void SortKeys(std::uint32_t* sorted, const std::uint32_t* keys, int count, void* storage) {
  std::size_t bytes = SortStorageBytes(count);
  test::CheckCuda(cub::DeviceRadixSort::SortKeys(storage, bytes, keys, sorted, count));
}

}  // namespace warpcheck::perf

// Algorithms of CUB and Thrust.

#include "caches/corpus/corpus.cuh"

// clang-tidy would take minutes over these templates, none of which is ours.
#ifndef __clang_analyzer__

#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/reverse.h>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

namespace warpcheck::test::caches {
namespace {

// Calls `algorithm(storage, storage_bytes, in, out, n)` on n scrambled numbers below n.
template <typename Algorithm>
Work OnNumbers(int n, Algorithm algorithm) {
  std::vector<int> numbers(n);
  for (int i = 0; i < n; ++i) numbers[i] = static_cast<int>(Scramble(i) % n);
  return
      [=, in = DeviceArray(numbers), out = DeviceArray<int>(n), storage = Bytes<char>(16 * kMiB)] {
        std::size_t bytes = storage.bytes();
        algorithm(storage.data(), bytes, in.data(), out.data(), n);
      };
}

void Sum(void* storage, std::size_t bytes, int* in, int* out, int n) {
  CheckCuda(cub::DeviceReduce::Sum(storage, bytes, in, out, n));
}

void Scan(void* storage, std::size_t bytes, int* in, int* out, int n) {
  CheckCuda(cub::DeviceScan::ExclusiveSum(storage, bytes, in, out, n));
}

void Sort(void* storage, std::size_t bytes, int* in, int* out, int n) {
  CheckCuda(cub::DeviceRadixSort::SortKeys(storage, bytes, in, out, n, 0, 16));
}

void Histogram(void* storage, std::size_t bytes, int* in, int* out, int n) {
  CheckCuda(cub::DeviceHistogram::HistogramEven(storage, bytes, in, out, 257, 0, n, n));
}

void Gather(void* /*storage*/, std::size_t /*bytes*/, int* in, int* out, int n) {
  thrust::gather(thrust::device, in, in + n, in, out);
}

void Reverse(void* /*storage*/, std::size_t /*bytes*/, int* in, int* out, int n) {
  thrust::reverse_copy(thrust::device, in, in + n, out);
}

}  // namespace

std::vector<Case> CubCases() {
  return {
      {"cub/reduce", Set::kTuning, [] { return OnNumbers(4 * kMiB, Sum); }},
      {"cub/scan", Set::kHeldOut, [] { return OnNumbers(2 * kMiB, Scan); }},
      {"cub/radix_sort", Set::kTuning, [] { return OnNumbers(kMiB, Sort); }},
      {"cub/histogram", Set::kHeldOut, [] { return OnNumbers(2 * kMiB, Histogram); }},
      {"thrust/gather", Set::kHeldOut, [] { return OnNumbers(kMiB, Gather); }},
      {"thrust/reverse", Set::kTuning, [] { return OnNumbers(2 * kMiB, Reverse); }},
  };
}

}  // namespace warpcheck::test::caches

#endif

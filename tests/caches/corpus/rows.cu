// Kernels that go along the rows of a matrix, some of them several times.

#include "caches/corpus/corpus.cuh"

namespace warpcheck::test::caches {
namespace {

// As a softmax or a layer norm does, a block reads its row for each statistic, and once more to
// write the result.
__global__ void normalise(int4* out, const int4* in, unsigned length, int statistics) {
  __shared__ int partial[1024];
  const unsigned end = (blockIdx.x + 1) * length;
  int statistic = 0;
  for (int pass = 0; pass < statistics; ++pass) {
    for (unsigned i = end - length + threadIdx.x; i < end; i += blockDim.x)
      statistic += Fold(in[i]);
    partial[threadIdx.x] = statistic;
    __syncthreads();
    statistic = partial[blockDim.x - 1 - threadIdx.x];
    __syncthreads();
  }
  for (unsigned i = end - length + threadIdx.x; i < end; i += blockDim.x)
    out[i] = {Fold(in[i]), statistic, 0, 0};
}

// A matrix times a vector, with so many threads for each row.
__global__ void multiply_vector(int* y, const int4* matrix, const int4* x, unsigned length,
                                unsigned threads) {
  int sum = 0;
  for (unsigned i = Thread() % threads; i < length; i += threads)
    sum += Fold(matrix[Thread() / threads * length + i]) * Fold(x[i]);
  Keep(y, sum);
}

// Each thread goes along a row of its own, a word at a time.
__global__ void sum_own_row(int* sums, const int* matrix, unsigned length) {
  int sum = 0;
#pragma unroll 1
  for (unsigned i = 0; i < length; ++i) sum += matrix[Thread() * length + i];
  sums[Thread()] = sum;
}

Work Normalise(std::size_t bytes, std::size_t row_bytes, int threads, int statistics) {
  return [=, out = Bytes<int4>(bytes), in = Bytes<int4>(bytes)] {
    normalise<<<bytes / row_bytes, threads>>>(out.data(), in.data(), row_bytes / 16, statistics);
  };
}

Work MultiplyVector(std::size_t rows, std::size_t row_bytes, unsigned threads) {
  return [=, matrix = Bytes<int4>(rows * row_bytes), x = Bytes<int4>(row_bytes)] {
    multiply_vector<<<BlocksFor(rows * threads), kBlock>>>(x.As<int>(), matrix.data(), x.data(),
                                                           row_bytes / 16, threads);
  };
}

Work SumOwnRow(std::size_t rows, unsigned length) {
  return [=, sums = DeviceArray<int>(rows), matrix = DeviceArray<int>(rows * length)] {
    sum_own_row<<<BlocksFor(rows), kBlock>>>(sums.data(), matrix.data(), length);
  };
}

}  // namespace

std::vector<Case> RowCases() {
  return {
      {"row/softmax_4k", Set::kTuning, [] { return Normalise(64 * kMiB, 4 * kKiB, 256, 2); }},
      {"row/softmax_64k", Set::kTuning, [] { return Normalise(64 * kMiB, 64 * kKiB, 256, 2); },
       kDramReads},
      {"row/softmax_16k", Set::kTuning, [] { return Normalise(64 * kMiB, 16 * kKiB, 256, 2); }},
      {"row/softmax_32k", Set::kTuning, [] { return Normalise(64 * kMiB, 32 * kKiB, 256, 2); }},
      {"row/norm_8k", Set::kHeldOut, [] { return Normalise(96 * kMiB, 8 * kKiB, 512, 1); }},
      {"row/norm_256k", Set::kHeldOut, [] { return Normalise(96 * kMiB, 256 * kKiB, 512, 1); },
       kDramReads},
      {"row/vector_by_warps", Set::kHeldOut, [] { return MultiplyVector(4096, 8 * kKiB, 32); }},
      {"row/vector_by_threads", Set::kTuning, [] { return MultiplyVector(32768, kKiB, 1); }},
      {"row/own_rows", Set::kTuning, [] { return SumOwnRow(256 * kKiB, 32); }},
  };
}

}  // namespace warpcheck::test::caches

// Kernels that read at scattered addresses.

#include "caches/corpus/corpus.cuh"

namespace warpcheck::test::caches {
namespace {

// Each thread reads four words of the table, each at random within `window` words of its own place.
__global__ void gather(int* out, const int* table, unsigned size, unsigned window) {
  int sum = 0;
  for (unsigned i = 4 * Thread(); i < 4 * Thread() + 4; ++i)
    sum += table[(i + Scramble(i) % window) % size];
  out[Thread()] = sum;
}

// Each warp copies a random row of 512 bytes.
__global__ void look_up_rows(int4* out, const int4* table, unsigned rows) {
  out[Thread()] = table[Scramble(Thread() / 32) % rows * 32 + threadIdx.x % 32];
}

__global__ void count_at_random(int* counts, unsigned size) {
  atomicAdd(&counts[Scramble(Thread()) % size], 1);
}

// A sparse matrix in the ELLPACK format, times a vector.
__global__ void multiply_sparse(float* y, const float* values, const unsigned* columns,
                                const float* x, int per_row) {
  float sum = 0;
  for (int i = 0; i < per_row; ++i) {
    const unsigned at = i * gridDim.x * kBlock + Thread();
    sum += values[at] * x[columns[at]];
  }
  y[Thread()] = sum;
}

Work Gather(std::size_t loads, std::size_t bytes, std::size_t window_bytes) {
  return [=, out = DeviceArray<int>(loads / 4), table = Bytes<int>(bytes)] {
    gather<<<BlocksFor(loads / 4), kBlock>>>(out.data(), table.data(), bytes / 4, window_bytes / 4);
  };
}

Work LookUpRows(std::size_t bytes, std::size_t table_bytes) {
  return [=, out = Bytes<int4>(bytes), table = Bytes<int4>(table_bytes)] {
    look_up_rows<<<BlocksFor(bytes / 16), kBlock>>>(out.data(), table.data(), table_bytes / 512);
  };
}

Work CountAtRandom(std::size_t n, std::size_t bytes) {
  return [=, counts = Bytes<int>(bytes)] {
    count_at_random<<<BlocksFor(n), kBlock>>>(counts.data(), bytes / 4);
  };
}

Work MultiplySparse(unsigned band) {
  constexpr unsigned kRows = 512 * kKiB;
  constexpr int kPerRow = 4;
  std::vector<unsigned> indices(std::size_t{kRows} * kPerRow);
  for (unsigned i = 0; i < indices.size(); ++i) indices[i] = (i + Scramble(i) % band) % kRows;
  return [y = DeviceArray<float>(kRows), values = DeviceArray<float>(indices.size()),
          columns = DeviceArray(indices), x = DeviceArray<float>(kRows)] {
    multiply_sparse<<<BlocksFor(kRows), kBlock>>>(y.data(), values.data(), columns.data(), x.data(),
                                                  kPerRow);
  };
}

}  // namespace

std::vector<Case> GatherCases() {
  return {
      {"gather/nearby", Set::kTuning, [] { return Gather(2 * kMiB, 128 * kMiB, kKiB); }},
      {"gather/table_128m", Set::kTuning, [] { return Gather(2 * kMiB, 128 * kMiB, 128 * kMiB); },
       kDramReads},
      {"gather/table_64k", Set::kTuning, [] { return Gather(2 * kMiB, 64 * kKiB, 64 * kKiB); }},
      {"gather/table_512k", Set::kTuning, [] { return Gather(2 * kMiB, 512 * kKiB, 512 * kKiB); },
       kL2Reads},
      {"gather/table_40m", Set::kTuning, [] { return Gather(4 * kMiB, 40 * kMiB, 40 * kMiB); }},
      {"gather/table_8m", Set::kHeldOut, [] { return Gather(2 * kMiB, 8 * kMiB, 8 * kMiB); }},
      {"gather/rows_4m", Set::kHeldOut, [] { return LookUpRows(64 * kMiB, 4 * kMiB); }},
      {"gather/rows_128m", Set::kHeldOut, [] { return LookUpRows(64 * kMiB, 128 * kMiB); },
       kDramReads},
      {"gather/atomics_64m", Set::kTuning, [] { return CountAtRandom(kMiB, 64 * kMiB); }},
      {"gather/sparse_banded", Set::kHeldOut, [] { return MultiplySparse(64); }},
      {"gather/sparse_random", Set::kHeldOut, [] { return MultiplySparse(512 * kKiB); }, kL2Reads},
  };
}

}  // namespace warpcheck::test::caches

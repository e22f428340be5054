#include <warpcheck/kernels/lookup.h>

#include "launch.cuh"

namespace warpcheck::kernels {
namespace {

// One cache line of entries.
struct alignas(128) Squares {
  constexpr Squares() {
    for (unsigned e = 0; e < kLookupEntries; ++e) entries[e] = e * e;
  }

  unsigned entries[kLookupEntries] = {};
};

__device__ Squares global_table;
__constant__ Squares constant_table;

template <TableMemory kMemory>
__global__ void look_up(unsigned* out, int n, unsigned spread) {
  const int i = ThreadInGrid();
  if (i >= n) return;
  const unsigned first = i & (spread - 1);
  unsigned sum = 0;
  // Unrolled wholly, the loop would read each entry once and keep it.
#pragma unroll 8
  for (unsigned k = 0; k < kLookupsPerThread; ++k) {
    const unsigned e = (first + k) % kLookupEntries;
    if (kMemory == TableMemory::kGlobal) {
      sum += (k + 1) * global_table.entries[e];  // warpcheck: global-lookup
    } else {
      sum += (k + 1) * constant_table.entries[e];  // warpcheck: constant-lookup
    }
  }
  out[i] = sum;
}

}  // namespace

void LookUp(unsigned* out, int n, TableMemory memory, int spread, cudaStream_t stream) {
  RequireDivisor("The spread", spread, kWarpSize);
  const auto kernel = memory == TableMemory::kGlobal ? look_up<TableMemory::kGlobal>
                                                     : look_up<TableMemory::kConstant>;
  kernel<<<BlocksFor(n), kBlockSize, 0, stream>>>(out, n, spread);
}

}  // namespace warpcheck::kernels

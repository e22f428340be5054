// Lookups in a small table, which is in global memory or in constant memory.

#pragma once

#include <cuda_runtime_api.h>

namespace warpcheck::kernels {

inline constexpr int kLookupEntries = 32;  // Of four bytes each. Entry e holds e * e.
inline constexpr int kLookupsPerThread = 64;

enum class TableMemory { kGlobal, kConstant };

// Thread i of n reads entry (i % spread + k) % kLookupEntries for each k below kLookupsPerThread,
// and stores the sum of (k + 1) times each. So a warp reads `spread` different entries at a time.
// `spread` must divide 32.
void LookUp(unsigned* out, int n, TableMemory memory, int spread, cudaStream_t stream = nullptr);

}  // namespace warpcheck::kernels

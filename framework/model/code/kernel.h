// A kernel as the rest of the model sees it: what its PTX declares, and a pointer to its ops.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <warpcheck/site.h>

#include "core/integers.h"

namespace warpcheck::internal::model {

struct KernelCode;

using Extent = std::array<std::uint32_t, 3>;  // In x, y and z.

inline U64 Volume(const Extent& extent) { return U64{extent[0]} * extent[1] * extent[2]; }

// The x, y and z of the element with that index, where x counts fastest.
inline Extent Coordinates(U64 index, const Extent& extent) {
  return {static_cast<U32>(index % extent[0]), static_cast<U32>(index / extent[0] % extent[1]),
          static_cast<U32>(index / extent[0] / extent[1])};
}

// Where one parameter lies, in bytes, among a kernel's arguments or in a function's frame.
struct Parameter {
  std::size_t offset = 0;
  std::size_t size = 0;
};

// The Program that built it owns it and its code. It never changes, so any thread may read it.
struct Kernel {
  std::string symbol;  // Mangled.
  std::vector<Parameter> parameters;
  std::size_t parameter_bytes = 0;
  std::size_t static_shared_bytes = 0;              // With those of the functions that it may call.
  std::size_t local_bytes = 0;                      // For each thread, in the kernel's own frame.
  std::size_t const_bytes = 0;                      // Of the whole program.
  int target = 0;                                   // 90 for `.target sm_90` or sm_90a.
  std::optional<Extent> max_threads;                // .maxntid: only the product is a limit.
  std::optional<Extent> required_threads;           // .reqntid
  std::optional<Extent> required_cluster;           // .reqnctapercluster
  std::optional<std::uint32_t> max_cluster_blocks;  // .maxclusterrank
  bool needs_cluster = false;                       // .explicitcluster
  bool grid_counts_clusters = false;  // .blocksareclusters, which __block_size__ gives.
  std::set<std::string> callees;      // Every function that it may reach.
  bool uses_alloca = false;
  bool reads_constants = false;      // It, or one of its callees, loads a __constant__ variable.
  bool prefetches = false;           // Likewise, it prefetches data, which makes no request.
  bool may_spill_to_shared = false;  // It has `.pragma "enable_smem_spilling"`.
  std::optional<SourceLocation> location;  // The first source line of its body.
  const KernelCode* code = nullptr;
};

}  // namespace warpcheck::internal::model

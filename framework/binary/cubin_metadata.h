// What ptxas and nvlink recorded in a cubin about how they built it: registers, stack, shared
// memory and options. The model runs PTX, which shows none of this. Most functions return nothing
// for a cubin that is empty or malformed.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "binary/cubin.h"

namespace warpcheck::internal {

// What ptxas gave each thread of a kernel.
struct ThreadResources {
  static constexpr std::uint32_t kUnbounded = ~0U;  // A stack's size, where there is recursion.

  std::uint32_t registers = 0;
  std::uint32_t stack_bytes = 0;  // Spills and local arrays, those of called functions included.
};

// Returns the resources of all the cubin's kernels, by their symbols.
std::map<std::string, ThreadResources, std::less<>> ReadResources(Bytes cubin);

// Returns a kernel's static shared memory, including any registers that are spilled to it.
std::optional<std::uint64_t> ReadSharedBytes(Bytes cubin, std::string_view kernel_symbol,
                                             int capability);

// Returns each shared variable's offset in a block's own memory. Only a cubin that was built with
// -G lists them.
std::map<std::string, std::uint64_t, std::less<>> ReadSharedOffsets(Bytes cubin, int capability);

// These return the offsets of some instructions within a function, and throw an Error for a
// malformed cubin. The first gives those that spill registers or load them again. The second gives
// the loads that fetch bytes which nothing uses, and the loads and swaps of whole words that stand
// in for 16-bit atomics.
std::set<std::uint64_t> ReadSpillInstructions(const Cubin& cubin, std::string_view function);
std::set<std::uint64_t> ReadPartlyUsedAccesses(const Cubin& cubin, std::string_view function);

// Returns the compute capability of the PTX that the cubin was made from: 80 for `-gencode
// arch=compute_80,code=sm_90`.
std::optional<int> ReadPtxCapability(Bytes cubin);

// Whether the cubin's notes show that nvlink joined its parts without optimising them again.
bool IsLinkedWithoutOptimisation(Bytes cubin);

}  // namespace warpcheck::internal

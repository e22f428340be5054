// What it costs wgmma to read its operands from shared memory.
//
// The tensor cores read a matrix in blocks of eight rows of 16 bytes, as ldmatrix does. A block is
// one wavefront. Each warp reads its own rows of A, and a quarter of B, which all four then share.
// tests/wgmma holds an sm_90 GPU to this rule, for every shape.

#pragma once

#include <bit>
#include <cstdint>

#include "memory/rules/rules.h"

namespace warpcheck::internal {

// Describes a wgmma that has so many rows of A and columns of B in shared memory, each of 32 bytes.
// Its `matrices` are the blocks that the whole warpgroup reads.
inline Access WgmmaAccess(int lines) {
  constexpr int kBlocksAlongK = 2;
  return {.space = Space::kShared,
          .width = 0,
          .matrices = lines / 8 * kBlocksAlongK,
          .mechanism = Mechanism::kWgmma};
}

// The cost of one warp's share. The request has one lane, whose number is that of the warp within
// its warpgroup. If the blocks do not divide evenly, the first warps read one more.
inline Cost WgmmaCost(const Access& access, const Request& request) {
  constexpr int kWarps = 4;
  const std::uint64_t wavefronts =
      (access.matrices + kWarps - 1 - std::countr_zero(request.active)) / kWarps;
  return {.transactions = wavefronts, .ideal_transactions = wavefronts};
}

}  // namespace warpcheck::internal

// What it costs wgmma to read its operands from shared memory.
//
// The tensor cores read a matrix in blocks of eight rows of 16 bytes, as ldmatrix does. A block is
// one wavefront. Each warp reads its own rows of A, and a quarter of B, which all four then share.
// tests/wgmma holds an sm_90 GPU to this rule, for every shape.

#pragma once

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

// The price of one warp's share, by its number within its warpgroup. A request for it has just the
// lane of that number. If the blocks do not divide evenly, the first warps read one more.
WARPCHECK_HOST_DEVICE inline Price WgmmaPrice(int blocks, int warp) {
  constexpr int kWarps = 4;
  const U32 wavefronts = (blocks + kWarps - 1 - warp) / kWarps;
  return {.transactions = wavefronts, .ideal_transactions = wavefronts};
}

}  // namespace warpcheck::internal

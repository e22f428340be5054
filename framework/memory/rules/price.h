// The price of one request, and the units and sums that the rules of every generation are written
// with. All of it compiles for a GPU too, where the `trace` backend prices requests.

#pragma once

#include <algorithm>

#include "memory/rules/lanes.h"

namespace warpcheck::internal {

inline constexpr int kWordBytes = 4;
// TMA, the Tensor Memory Accelerator, moves data in aligned chunks of this many bytes.
inline constexpr U32 kChunkBytes = 16;
inline constexpr int kLineBytes = 128;
inline constexpr int kBanks = 32;

// What one request adds to its Site. The members mean what they do there.
struct Price {
  U32 transactions = 0;
  U32 ideal_transactions = 0;
  U32 lines = 0;
  U32 lanes = 0;
  U32 collisions = 0;
  U32 touched_sectors = 0;
};

// Calls `serve` with the active lanes of each run of `size` lanes that has any.
template <typename Serve>
WARPCHECK_HOST_DEVICE void ForEachGroup(Mask active, int size, const Serve& serve) {
  const Mask first_group = kAllLanes >> (kLanes - size);
  for (int first = 0; first < kLanes; first += size) {
    if (const Mask lanes = active & (first_group << first)) serve(lanes);
  }
}

// How many lanes' data fill one line: a warp's, a half-warp's or a quarter-warp's.
WARPCHECK_HOST_DEVICE inline int LanesPerLine(int width) {
  return width <= kWordBytes ? kLanes : kLineBytes >> FirstLane(width);
}

// The fewest transactions of `unit` bytes that could carry these lanes' data, or `actual` if a
// broadcast made that fewer still.
WARPCHECK_HOST_DEVICE inline U32 Ideal(U32 actual, Mask lanes, int width, int unit) {
  return std::min<U32>(actual, (CountOf(lanes) * width + unit - 1) / unit);
}

WARPCHECK_HOST_DEVICE inline U32 BankOf(U64 address) { return address / kWordBytes % kBanks; }

// Word n of every lane's local memory lies in line n. So an access to it is priced as a global one
// at these addresses, once for each of its words.
WARPCHECK_HOST_DEVICE inline U64 InterleavedAddress(U64 local_address, int lane) {
  return local_address / kWordBytes * kLineBytes + lane * kWordBytes;
}

}  // namespace warpcheck::internal

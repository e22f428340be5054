// What the simulated caches are given: accesses to 128-byte lines.

#pragma once

#include <vector>

#include "core/integers.h"

namespace warpcheck::internal {

// Numbers a line of the simulated memory, whose layout depends only on the order in which the work
// reaches its allocations. No line has the number 0.
using LineNumber = U32;

// Global memory has the lines below this one, and local memory the rest.
inline constexpr LineNumber kFirstLocalLine = LineNumber{1} << 31;

// A set of a line's 32 words of 4 bytes. Each byte of the mask is one sector.
using WordMask = U32;

inline constexpr WordMask kFirstWordOfEachSector = 0x01010101;

// All the words of the sectors that have any of these.
inline WordMask WholeSectors(WordMask words) {
  words |= words >> 4;
  words |= words >> 2;
  words |= words >> 1;
  return (words & kFirstWordOfEachSector) * 0xFF;
}

inline U64 CountSectors(WordMask whole_sectors) {
  return (whole_sectors & kFirstWordOfEachSector) * kFirstWordOfEachSector >> 24;
}

// How an access goes through the caches.
enum class CacheRoute : U8 {
  kLoad,         // It asks L1, and then L2.
  kLoadPastL1,   // ld.cg, volatile loads, cp.async.cg and TMA.
  kConstant,     // It reaches L2 from the constant cache, which l2_read_transactions leaves out.
  kStore,        // It writes to L1 and to L2.
  kStorePastL1,  // TMA.
  kAtomic,       // L2 carries it out, and fetches the sector if it must.
};

// The part of one request that lies in one line.
struct LineAccess {
  LineNumber line = 0;
  WordMask words = 0;
  CacheRoute route = CacheRoute::kLoad;
  U8 fetched_sectors = 0;   // How many aligned sectors a miss in L2 reads from DRAM.
  bool is_on_host = false;  // The line is pinned host memory, which is not DRAM's.
  bool ends_turn = false;   // See BlockTrace.
};

// All the accesses of one block, divided into turns. A turn has the next few requests of each warp.
using BlockTrace = std::vector<LineAccess>;

}  // namespace warpcheck::internal

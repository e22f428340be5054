// What a copy by TMA, the Tensor Memory Accelerator, asks of global memory, and the price of that.

#pragma once

#include <algorithm>
#include <span>

#include "core/integers.h"
#include "memory/rules/rules.h"

namespace warpcheck::internal {

// Consecutive bytes of global memory, and where they lie in shared memory before any swizzle.
struct ByteRange {
  U64 address = 0;
  U32 shared_address = 0;
  U32 bytes = 0;

  constexpr U64 end() const { return address + bytes; }
};

// One bulk or tensor copy. A single lane makes it, so it has no address for each lane.
struct BulkCopy {
  // One for each row of a box, without what lies outside the tensor. None is empty.
  std::span<const ByteRange> ranges;
  // The rest of a load's rows, which it fills. These have no `address`.
  std::span<const ByteRange> filled;
  bool rounds = false;  // To tf32.
  bool is_multicast = false;
  int receivers = 1;  // The blocks that get the bytes. A multicast may have only one.
};

// TMA cuts a range wherever a 128-byte row of shared memory ends, and for a multicast wherever a
// line of global memory does. Each part costs the sectors that it touches, so two parts may pay for
// the same one. A filled part goes by its place in shared memory.
WARPCHECK_HOST_DEVICE inline U32 SectorsOf(const BulkCopy& copy, const ByteRange& range,
                                           bool is_filled) {
  // A multicast's packets have a least size, which is larger if the receiver must change the bytes:
  // fill them in, in whole or in part, or round them.
  constexpr U32 kLeastMulticastSectors = 2;
  constexpr U32 kLeastSectorsToChange = 3;
  U32 sectors = 0;
  for (U32 done = 0; done < range.bytes;) {
    const U32 to = range.shared_address + done;
    const U32 from = is_filled ? to : range.address + done;  // Only its low bits matter.
    U32 bytes = std::min(range.bytes - done, kLineBytes - to % kLineBytes);
    U32 least = 0;
    if (copy.is_multicast) {
      bytes = std::min(bytes, kLineBytes - from % kLineBytes);
      const bool is_changed = is_filled || bytes % kChunkBytes != 0 || copy.rounds;
      least = is_changed ? kLeastSectorsToChange : kLeastMulticastSectors;
    }
    sectors += std::max(least, (from % kSectorBytes + bytes + kSectorBytes - 1) / kSectorBytes);
    done += bytes;
  }
  return sectors;
}

// The sectors that cross between L2 and the multiprocessors. The ideal is the bytes, in whole
// sectors.
WARPCHECK_HOST_DEVICE inline Price BulkCopyPrice(const BulkCopy& copy) {
  U32 sectors = 0;
  U32 bytes = 0;
  for (const bool is_filled : {false, true}) {
    for (const ByteRange& range : is_filled ? copy.filled : copy.ranges) {
      sectors += SectorsOf(copy, range, is_filled);
      bytes += range.bytes;
    }
  }
  U32 touched = 0;
  for (const ByteRange& range : copy.ranges) {
    touched += (range.end() - 1) / kSectorBytes - range.address / kSectorBytes + 1;
  }
  return {.transactions = sectors * copy.receivers,
          .ideal_transactions = (bytes + kSectorBytes - 1) / kSectorBytes * copy.receivers,
          .touched_sectors = touched};
}

}  // namespace warpcheck::internal

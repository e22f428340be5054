#include "memory/rules/bulk_copy.h"

#include <algorithm>

#include "memory/rules/touched_cells.h"

namespace warpcheck::internal {
namespace {

// A multicast's packets have a least size, which is larger if the receiver must change the bytes:
// fill them in, in whole or in part, or round them.
constexpr U64 kLeastMulticastSectors = 2;
constexpr U64 kLeastSectorsToChange = 3;

// TMA cuts a range wherever a 128-byte row of shared memory ends, and for a multicast wherever a
// line of global memory does. Each part costs the sectors that it touches, so two parts may pay for
// the same one. A filled part goes by its place in shared memory.
U64 SectorsOf(const BulkCopy& copy, const ByteRange& range, bool is_filled) {
  constexpr U64 kChunk = 16;
  U64 sectors = 0;
  for (U64 done = 0; done < range.bytes;) {
    const U64 to = range.shared_address + done;
    const U64 from = is_filled ? to : range.address + done;
    U64 bytes = std::min(range.bytes - done, kLineBytes - to % kLineBytes);
    U64 least = 0;
    if (copy.is_multicast) {
      bytes = std::min(bytes, kLineBytes - from % kLineBytes);
      const bool is_changed = is_filled || bytes % kChunk != 0 || copy.rounds;
      least = is_changed ? kLeastSectorsToChange : kLeastMulticastSectors;
    }
    sectors += std::max(least, (from % kSectorBytes + bytes + kSectorBytes - 1) / kSectorBytes);
    done += bytes;
  }
  return sectors;
}

}  // namespace

Cost BulkCopyCost(const BulkCopy& copy) {
  U64 sectors = 0;
  U64 bytes = 0;
  for (const bool is_filled : {false, true}) {
    for (const ByteRange& range : is_filled ? copy.filled : copy.ranges) {
      sectors += SectorsOf(copy, range, is_filled);
      bytes += range.bytes;
    }
  }
  U64 touched = 0;
  for (const ByteRange& range : copy.ranges) {
    touched += (range.end() - 1) / kSectorBytes - range.address / kSectorBytes + 1;
  }
  return {.transactions = sectors * copy.receivers,
          .ideal_transactions = (bytes + kSectorBytes - 1) / kSectorBytes * copy.receivers,
          .touched_sectors = touched};
}

}  // namespace warpcheck::internal

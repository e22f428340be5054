#include "memory/rules/bulk_copy.h"

#include <algorithm>

namespace warpcheck::internal {
namespace {

// TMA cuts a range wherever a 128-byte row of shared memory ends. Each part costs the sectors that
// it touches, so two parts may pay for the same one. A filled part costs as if it began a sector.
U64 SectorsOf(const ByteRange& range, bool is_filled) {
  U64 sectors = 0;
  for (U32 done = 0; done < range.bytes;) {
    const U32 room = kLineBytes - (range.shared_address + done) % kLineBytes;
    const U32 bytes = std::min(room, range.bytes - done);
    const U64 skipped = is_filled ? 0 : (range.address + done) % kSectorBytes;
    sectors += (skipped + bytes + kSectorBytes - 1) / kSectorBytes;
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
      sectors += SectorsOf(range, is_filled);
      bytes += range.bytes;
    }
  }
  return {.transactions = sectors * copy.receivers,
          .ideal_transactions = (bytes + kSectorBytes - 1) / kSectorBytes * copy.receivers};
}

}  // namespace warpcheck::internal

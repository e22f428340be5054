#include "memory/rules/bulk_copy.h"

namespace warpcheck::internal {

Cost BulkCopyCost(Kind /*kind*/, const BulkCopy& copy) {
  U64 sectors = 0;
  U64 bytes = 0;
  for (const ByteRange& range : copy.ranges) {
    sectors += (range.end() - 1) / kSectorBytes - range.address / kSectorBytes + 1;
    bytes += range.bytes;
  }
  return {.transactions = sectors * copy.receivers,
          .ideal_transactions = (bytes + kSectorBytes - 1) / kSectorBytes * copy.receivers};
}

}  // namespace warpcheck::internal

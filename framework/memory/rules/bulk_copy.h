// What a copy by TMA, the Tensor Memory Accelerator, asks of global memory, and the price of that.

#pragma once

#include <span>

#include "core/integers.h"
#include "memory/rules/rules.h"

namespace warpcheck::internal {

// Consecutive bytes of global memory, and where they lie in shared memory before any swizzle.
struct ByteRange {
  U64 address = 0;
  U32 shared_address = 0;
  U32 bytes = 0;

  U64 end() const { return address + bytes; }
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

// The sectors that cross between L2 and the multiprocessors. The ideal is the bytes, in whole
// sectors.
Cost BulkCopyCost(const BulkCopy& copy);

}  // namespace warpcheck::internal

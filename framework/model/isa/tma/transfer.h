// What bulk copies with and without a tensor map have in common: their operands, the delivery of
// bytes to the blocks of a cluster, reductions, and their requests.
//
// The machine instruction takes one set of operands for the whole warp, so ptxas puts it in a loop.
// Each active lane makes a copy and a request of its own, except as DistinctLanes says. A copy is
// complete as soon as it is issued.

#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>

#include "memory/rules/bulk_copy.h"
#include "model/isa/memory/atomic_update.h"
#include "model/isa/memory/mbarrier.h"
#include "model/isa/memory/memory.h"

namespace warpcheck::internal::model {

inline constexpr U16 kBulkCopySteps = 256;

// Emits an op that works out a pointer's address within its window, and returns its two rows.
Slot AddressValue(Decoder& d, const Pointer& pointer);
Slot SharedAddress(Decoder& d, std::size_t operand);

// Describes the site of a copy between global and shared memory, or between two blocks.
MemoryOp DescribeCopy(Decoder& d, Window window, Kind kind);

// A store to global memory may be repeated to no effect, so ptxas issues it once for all lanes
// whose operands are equal. CUTLASS's epilogues rely on that. Returns the first lane of each such
// set. `operands` has a slot for each row to compare.
Mask DistinctLanes(const Warp& warp, Mask lanes, std::initializer_list<Slot> operands);

// Where a copy into shared memory goes.
struct Delivery {
  Slot address;
  Slot barrier;  // The shared address of the mbarrier that counts the bytes.
  // For a multicast, bit n says whether the block of rank n gets the bytes. Each gets them, and has
  // its barrier told, at the same offsets in its own shared memory.
  std::optional<Slot> receivers;
};

// Takes the destination from operand 0, and the barrier from operand `barrier`. The mask of a
// multicast is operand `mask`.
Delivery TakeDelivery(Decoder& d, std::size_t barrier, std::size_t mask);

// The ranks of the blocks that a multicast goes to. Faults if the cluster lacks one of them.
Mask ReceiversOf(Warp& warp, const Op& op, int lane, Slot receivers);

// Calls `write` with the shared address of each destination of one lane's copy, and tells the
// barrier there that so many bytes have come. Returns the number of destinations.
template <class Write>
int Deliver(Warp& warp, const Op& op, int lane, const Delivery& delivery, U32 bytes, Write write) {
  const U32 address = warp.row(delivery.address)[lane];
  const U32 barrier = warp.row(delivery.barrier)[lane];
  if (!delivery.receivers) {
    write(address);
    CompleteBytes(warp, op, lane, barrier, bytes);
    return 1;
  }
  const Mask ranks = ReceiversOf(warp, op, lane, *delivery.receivers);
  for (const int rank : Lanes(ranks)) {
    const U32 block = (rank + 1U) << kRankShift;
    write(block | (address & kSharedOffsetMask));
    CompleteBytes(warp, op, lane, block | (barrier & kSharedOffsetMask), bytes);
  }
  return std::popcount(ranks);
}

// How cp.reduce.async.bulk combines what it brings with what is there.
struct Reduction {
  AtomicUpdate update;
  bool flushes = false;  // Subnormal floats become zero.
};

// Takes the modifier that names a reduction's function, if the instruction is cp.reduce.
std::optional<AtomicFunction> TakeReductionFunction(Decoder& d);

// Copies the bytes, or with a reduction combines them with those at `to`, each element atomically.
void WriteBytes(std::byte* to, std::span<const std::byte> from,
                const std::optional<Reduction>& reduction);

// Emits the request of one lane's copy.
void EmitCopy(Warp& warp, const Op& op, int lane, const MemoryOp& memory, const BulkCopy& copy);

}  // namespace warpcheck::internal::model

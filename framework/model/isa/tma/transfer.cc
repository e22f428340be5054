#include "model/isa/tma/transfer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include <fmt/core.h>

#include "core/text.h"
#include "model/isa/tma/tensor_map.h"
#include "model/machine/block.h"

namespace warpcheck::internal::model {
namespace {

template <class T>
T Reduced(T old, T operand, const Reduction& reduction) {
  // A double that is NaN passes through an addition with all its bits.
  if constexpr (sizeof(T) == sizeof(double)) {
    for (const T value : {operand, old}) {
      if (reduction.update.type.is_float() && std::isnan(std::bit_cast<double>(value)))
        return value;
    }
  }
  return reduction.update.Apply(old, operand, T{}, reduction.flushes);
}

template <class T>
void ReduceElements(std::byte* to, std::span<const std::byte> from, const Reduction& reduction) {
  for (std::size_t offset = 0; offset < from.size(); offset += sizeof(T)) {
    T operand;
    std::memcpy(&operand, &from[offset], sizeof operand);
    auto* target = reinterpret_cast<T*>(to + offset);
    T old = __atomic_load_n(target, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(target, &old, Reduced(old, operand, reduction),
                                        /*weak=*/true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
    }
  }
}

}  // namespace

Slot AddressValue(Decoder& d, const Pointer& pointer) {
  const auto sum = Scalar([](U32 low, U32 high, U64 offset, U64 mask) {
    return ((U64{high} << 32 | low) + offset) & mask;
  });
  return d.Compute(sum, {pointer.low, pointer.high, d.Constant(pointer.offset),
                         d.Constant(AddressBits(pointer.window))});
}

Slot SharedAddress(Decoder& d, std::size_t operand) {
  return AddressValue(d, PointerOf(d, d.operand(operand), {Window::kShared}));
}

MemoryOp DescribeCopy(Decoder& d, Window window, Kind kind) {
  MemoryOp memory = DescribeAccess(d, {.window = window}, kind, kChunkBytes);
  if (memory.machine_access) {
    memory.machine_access->access.mechanism =
        window == Window::kShared ? Mechanism::kRemoteShared : Mechanism::kTma;
  }
  return memory;
}

Mask DistinctLanes(const Warp& warp, Mask lanes, std::initializer_list<Slot> operands) {
  Mask distinct = 0;
  while (lanes != 0) {
    const int first = FirstLane(lanes);
    distinct |= LaneBit(first);
    for (const int lane : Lanes(lanes)) {
      const auto is_same = [&](Slot slot) { return warp.row(slot)[lane] == warp.row(slot)[first]; };
      if (std::ranges::all_of(operands, is_same)) lanes &= ~LaneBit(lane);
    }
  }
  return distinct;
}

Delivery TakeDelivery(Decoder& d, std::size_t barrier, std::size_t mask) {
  Delivery delivery{.address = SharedAddress(d, 0), .barrier = SharedAddress(d, barrier)};
  if (d.Take("multicast::cluster")) delivery.receivers = d.Source(mask, *ptx::FindType("b16"));
  return delivery;
}

Mask ReceiversOf(Warp& warp, const Op& op, int lane, Slot receivers) {
  const Mask ranks = static_cast<U16>(warp.row(receivers)[lane]);
  const std::size_t blocks = warp.block().cluster().blocks().size();
  if (ranks >> blocks == 0) return ranks;
  warp.Fail(op, lane, FaultKind::kIllegalAddress,
            fmt::format("The multicast's mask is {:#x}, but the cluster has only {}.", ranks,
                        FormatCount(blocks, "block")));
}

std::optional<AtomicFunction> TakeReductionFunction(Decoder& d) {
  if (!d.Take("reduce")) return std::nullopt;
  return static_cast<AtomicFunction>(
      d.RequireOneOf({"add", "min", "max", "and", "or", "xor", "inc", "dec"}));
}

void WriteBytes(std::byte* to, std::span<const std::byte> from,
                const std::optional<Reduction>& reduction) {
  if (!reduction) {
    std::memmove(to, from.data(), from.size());
  } else if (reduction->update.type.bits == 16) {
    ReduceElements<U16>(to, from, *reduction);
  } else if (reduction->update.type.bits == 32) {
    ReduceElements<U32>(to, from, *reduction);
  } else {
    ReduceElements<U64>(to, from, *reduction);
  }
}

void EmitCopy(Warp& warp, const Op& op, int lane, const MemoryOp& memory, const BulkCopy& copy) {
  LanePattern pattern{.lanes = LaneBit(lane), .copy = &copy};
  AccessUnit::Of(warp, op, memory).EmitOneOff(memory.window, pattern);
}

}  // namespace warpcheck::internal::model

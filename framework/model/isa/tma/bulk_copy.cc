// cp.async.bulk and cp.reduce.async.bulk without a tensor map, which move one run of bytes.
// thrust::transform and cuda::memcpy_async use them.

#include <algorithm>
#include <cstring>
#include <vector>

#include <fmt/core.h>

#include "model/isa/decoder/family.h"
#include "model/isa/tma/tensor_map.h"
#include "model/isa/tma/transfer.h"

namespace warpcheck::internal::model {
namespace {

// The start of one side of a lane's copy.
U64 StartOf(Warp& warp, const Op& op, int lane, Window window, Slot address, Kind kind) {
  const U64 start = ReadLane<U64>(&warp.row(address), lane);
  RequireAligned(warp, op, lane, window, start, kChunkBytes, kind);
  return start;
}

U32 SizeOf(Warp& warp, const Op& op, int lane, Slot size) {
  const U32 bytes = warp.row(size)[lane];
  if (bytes % kChunkBytes == 0) return bytes;
  warp.Fail(op, lane, FaultKind::kIllegalInstruction,
            fmt::format("The bulk copy has {} bytes, which must be a multiple of {}.", bytes,
                        kChunkBytes));
}

struct BulkToSharedOperands {
  MemoryOp memory;  // Its window is the source's: global memory, or the block's shared memory.
  Slot source;
  Slot size;
  Delivery delivery;
  std::optional<Reduction> reduction;
  // With .ignore_oob, so many bytes at each end may lie outside the source, and are not copied.
  Slot ignored_before;
  Slot ignored_after;
};

void CopyBulkToShared(Warp& warp, const Op& op, Mask lanes, const BulkToSharedOperands& copy) {
  const Window window = copy.memory.window;
  for (const int lane : Lanes(lanes)) {
    const U32 size = SizeOf(warp, op, lane, copy.size);
    const U32 first = std::min(size, warp.row(copy.ignored_before)[lane]);
    const U32 bytes = size - first - std::min(size - first, warp.row(copy.ignored_after)[lane]);
    if (bytes == 0) {
      Deliver(warp, op, lane, copy.delivery, size, [](U32) {});
      EmitCopy(warp, op, lane, copy.memory, {});
      continue;
    }
    const U64 from = StartOf(warp, op, lane, window, copy.source, Kind::kLoad) + first;
    const std::byte* source = Translate(warp, op, lane, window, from, bytes, Kind::kLoad);
    const int receivers = Deliver(warp, op, lane, copy.delivery, size, [&](U32 to) {
      RequireAligned(warp, op, lane, Window::kShared, to, kChunkBytes, Kind::kStore);
      WriteBytes(Translate(warp, op, lane, Window::kShared, to + first, bytes, Kind::kStore),
                 {source, bytes}, copy.reduction);
    });
    const ByteRange range{.address = from,
                          .shared_address = warp.row(copy.delivery.address)[lane] + first,
                          .bytes = bytes};
    EmitCopy(warp, op, lane, copy.memory,
             {.ranges = {&range, 1},
              .is_multicast = copy.delivery.receivers.has_value(),
              .receivers = receivers});
  }
}

struct BulkToGlobalOperands {
  MemoryOp memory;
  Slot destination;
  Slot source;
  Slot size;
  std::optional<Reduction> reduction;
  // With .cp_mask, bit n says whether byte n of every 16 is copied.
  std::optional<Slot> byte_mask;
};

// The runs of bytes that a copy writes.
std::vector<ByteRange> WrittenRanges(U64 to, U32 from, U32 size, Mask byte_mask) {
  std::vector<ByteRange> ranges;
  if (size != 0 && static_cast<U16>(byte_mask) == UINT16_MAX)
    return {{.address = to, .shared_address = from, .bytes = size}};
  for (U32 byte = 0; byte < size; ++byte) {
    if (!Has(byte_mask, static_cast<int>(byte % kChunkBytes))) continue;
    if (ranges.empty() || ranges.back().end() != to + byte)
      ranges.push_back({.address = to + byte, .shared_address = from + byte});
    ++ranges.back().bytes;
  }
  return ranges;
}

void CopyBulkToGlobal(Warp& warp, const Op& op, Mask lanes, const BulkToGlobalOperands& copy) {
  if (!copy.reduction) {
    lanes = DistinctLanes(warp, lanes,
                          {copy.destination, copy.destination + 1, copy.source, copy.size,
                           copy.byte_mask.value_or(Slot())});
  }
  for (const int lane : Lanes(lanes)) {
    const U32 size = SizeOf(warp, op, lane, copy.size);
    if (size == 0) {
      EmitCopy(warp, op, lane, copy.memory, {});
      continue;
    }
    const auto from =
        static_cast<U32>(StartOf(warp, op, lane, Window::kShared, copy.source, Kind::kLoad));
    const U64 to = StartOf(warp, op, lane, Window::kGlobal, copy.destination, Kind::kStore);
    const std::vector<ByteRange> ranges =
        WrittenRanges(to, from, size, copy.byte_mask ? warp.row(*copy.byte_mask)[lane] : kAllLanes);
    for (const ByteRange& range : ranges) {
      const std::byte* source = Translate(warp, op, lane, Window::kShared, range.shared_address,
                                          range.bytes, Kind::kLoad);
      WriteBytes(
          Translate(warp, op, lane, Window::kGlobal, range.address, range.bytes, Kind::kStore),
          {source, range.bytes}, copy.reduction);
    }
    EmitCopy(warp, op, lane, copy.memory, {.ranges = ranges});
  }
  warp.NoteStore();
}

std::optional<Reduction> TakeBulkReduction(Decoder& d) {
  const auto function = TakeReductionFunction(d);
  if (!function) return std::nullopt;
  d.Ignore({"noftz"});  // The types that may have it must.
  const Type type = d.TakeType();
  return Reduction{.update = {.function = *function, .type = type, .format = FormatOf(type)}};
}

void DecodeBulkToShared(Decoder& d) {
  const Window window = d.Take("global") ? Window::kGlobal : Window::kShared;
  d.Ignore(
      {"async", "bulk", "weak", "shared::cluster", "shared::cta", "mbarrier::complete_tx::bytes"});
  BulkToSharedOperands copy{.source = AddressValue(d, PointerOf(d, d.operand(1), {window})),
                            .size = d.Source(2, kB32),
                            .reduction = TakeBulkReduction(d)};
  std::size_t next = 3;
  if (d.Take("ignore_oob")) {
    copy.ignored_before = d.Source(next++, kB32);
    copy.ignored_after = d.Source(next++, kB32);
  }
  copy.delivery = TakeDelivery(d, /*barrier=*/next, /*mask=*/next + 1);
  if (TakeCacheHints(d)) d.operand(d.operand_count() - 1);
  const Kind remote_kind = copy.reduction ? Kind::kAtomic : Kind::kStore;
  copy.memory = DescribeCopy(d, window, window == Window::kGlobal ? Kind::kLoad : remote_kind);
  EmitAccess(d, HandlerOf<CopyBulkToShared>(kBulkCopySteps), std::move(copy));
}

void DecodeBulkToGlobal(Decoder& d) {
  d.Ignore({"async", "bulk", "weak", "global", "shared::cta", "bulk_group"});
  BulkToGlobalOperands copy{
      .memory = DescribeCopy(d, Window::kGlobal, Kind::kStore),
      .destination = AddressValue(d, PointerOf(d, d.operand(0), {Window::kGlobal})),
      .source = SharedAddress(d, 1),
      .size = d.Source(2, kB32),
      .reduction = TakeBulkReduction(d)};
  std::size_t next = 3;
  if (TakeCacheHints(d)) d.operand(next++);
  if (d.Take("cp_mask")) copy.byte_mask = d.Source(next, kB32);
  EmitAccess(d, HandlerOf<CopyBulkToGlobal>(kBulkCopySteps), std::move(copy));
}

constexpr InstructionSpec kBulkCopyInstructions[] = {
    {"cp async bulk [weak] shared::cta global mbarrier::complete_tx::bytes [L2::cache_hint] "
     "[ignore_oob]",
     DecodeBulkToShared},
    {"cp async bulk [weak] shared::cluster global mbarrier::complete_tx::bytes "
     "[multicast::cluster] [L2::cache_hint]",
     DecodeBulkToShared},
    {"cp async bulk [weak] shared::cluster shared::cta mbarrier::complete_tx::bytes",
     DecodeBulkToShared},
    {"cp reduce async bulk shared::cluster shared::cta mbarrier::complete_tx::bytes "
     "add|min|max|inc|dec|$logic b32|b64|$words",
     DecodeBulkToShared},
    {"cp async bulk [weak] global shared::cta bulk_group [L2::cache_hint] [cp_mask]",
     DecodeBulkToGlobal},
    {"cp reduce async bulk global shared::cta bulk_group [L2::cache_hint] "
     "add|min|max|inc|dec|$logic b32|b64|$words|f32|f64",
     DecodeBulkToGlobal},
    {"cp reduce async bulk global shared::cta bulk_group [L2::cache_hint] add|min|max [noftz] "
     "f16|bf16",
     DecodeBulkToGlobal},
    // No copy is ever pending, and a prefetch changes no value.
    {"cp async bulk commit_group", DecodeNoEffect},
    {"cp async bulk wait_group [read]", DecodeNoEffect},
    {"cp async bulk prefetch L2 global [L2::cache_hint|L2::evict_last]", DecodeNoEffect},
};

}  // namespace

InstructionFamily BulkCopyInstructions() { return kBulkCopyInstructions; }

}  // namespace warpcheck::internal::model

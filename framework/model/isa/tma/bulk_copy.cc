// cp.async.bulk without a tensor map. A copy is complete as soon as it is issued.

#include <algorithm>
#include <cstring>

#include "model/isa/decoder/family.h"
#include "model/isa/decoder/lanewise.h"
#include "model/isa/memory/mbarrier.h"
#include "model/isa/memory/memory.h"

namespace warpcheck::internal::model {
namespace {

constexpr U16 kCopySteps = 256;

struct BulkCopyOperands {
  MemoryOp memory;  // The source. Its width is the alignment that both addresses must have.
  Window destination_window = Window::kShared;
  Slot destination;
  Slot size;
  // With .ignore_oob, so many bytes at each end may lie outside the source, and are not copied.
  Slot ignored_before;
  Slot ignored_after;
  // With .cp_mask, bit n says whether byte n of every 16 is copied.
  std::optional<Slot> byte_mask;
};

void CopyBulk(Warp& warp, const Op& op, Mask lanes, const BulkCopyOperands& copy) {
  const MemoryOp& source = copy.memory;
  const Addresses from = AddressesOf(warp, source);
  for (const int lane : Lanes(lanes)) {
    const U32 size = warp.row(copy.size)[lane];
    if (size == 0) continue;
    const U64 to = ReadLane<U64>(&warp.row(copy.destination), lane);
    RequireAligned(warp, op, lane, source.window, from[lane], source.width, Kind::kLoad);
    RequireAligned(warp, op, lane, copy.destination_window, to, source.width, Kind::kStore);
    const auto move = [&](U32 first, U32 bytes) {
      std::memmove(
          Translate(warp, op, lane, copy.destination_window, to + first, bytes, Kind::kStore),
          Translate(warp, op, lane, source.window, from[lane] + first, bytes, Kind::kLoad), bytes);
    };
    if (copy.byte_mask) {
      for (U32 byte = 0; byte < size; ++byte) {
        if (Has(warp.row(*copy.byte_mask)[lane], static_cast<int>(byte % 16))) move(byte, 1);
      }
      continue;
    }
    const U32 first = warp.row(copy.ignored_before)[lane];
    const U32 end = size - std::min(size, warp.row(copy.ignored_after)[lane]);
    if (first < end) move(first, end - first);
  }
  AccessUnit::Of(warp, op, source);  // Announces the site, with its gaps.
  warp.NoteStore();
}

// The copies without a tensor map, which thrust::transform and cuda::memcpy_async use.
void DecodeBulkCopy(Decoder& d) {
  const auto take_space = [&] {
    return d.RequireOneOf({"global", "shared::cluster", "shared::cta"}) == 0 ? Space::kGlobal
                                                                             : Space::kShared;
  };
  const auto pointer = [&](std::size_t operand, Space space) {
    return PointerOf(d, d.operand(operand),
                     {space == Space::kGlobal ? Window::kGlobal : Window::kShared});
  };
  d.Ignore({"async", "bulk", "weak"});
  const Space to_space = take_space();
  const Space from_space = take_space();
  const bool signals = d.RequireOneOf({"bulk_group", "mbarrier::complete_tx::bytes"}) == 1;

  const Pointer to = pointer(0, to_space);
  const Slot destination =
      d.Compute(Scalar([](U32 low, U32 high, U64 offset, U64 mask) {
                  return ((U64{high} << 32 | low) + offset) & mask;
                }),
                {to.low, to.high, d.Constant(to.offset),
                 d.Constant(to_space == Space::kGlobal ? ~U64{0} : UINT32_MAX)});
  const Pointer from = pointer(1, from_space);
  BulkCopyOperands copy{.memory = DescribeAccess(d, from, Kind::kLoad, /*width=*/16),
                        .destination_window = to.window,
                        .destination = destination};
  copy.memory.gaps = {{.space = from_space, .kind = Kind::kLoad, .cause = "TMA copies"},
                      {.space = to_space, .kind = Kind::kStore, .cause = "TMA copies"}};

  std::size_t next = 2;
  copy.size = d.Source(next++, kB32);
  if (d.Take("ignore_oob")) {
    copy.ignored_before = d.Source(next++, kB32);
    copy.ignored_after = d.Source(next++, kB32);
  }
  const std::size_t barrier = signals ? next++ : 0;
  if (TakeCacheHints(d)) d.operand(next++);
  if (d.Take("cp_mask")) copy.byte_mask = d.Source(next, kB32);
  EmitAccess(d, HandlerOf<CopyBulk>(kCopySteps), copy);
  if (signals) EmitCompletion(d, barrier, copy.size, Window::kShared);
}

constexpr InstructionSpec kBulkCopyInstructions[] = {
    {"cp async bulk [weak] shared::cta global mbarrier::complete_tx::bytes [L2::cache_hint] "
     "[ignore_oob]",
     DecodeBulkCopy},
    {"cp async bulk [weak] shared::cluster global|shared::cta mbarrier::complete_tx::bytes "
     "[L2::cache_hint]",
     DecodeBulkCopy},
    {"cp async bulk [weak] global shared::cta bulk_group [L2::cache_hint] [cp_mask]",
     DecodeBulkCopy},
    // No copy is ever pending, and there is no cache to prefetch into.
    {"cp async bulk commit_group", DecodeNoEffect},
    {"cp async bulk wait_group [read]", DecodeNoEffect},
    {"cp async bulk prefetch L2 global [L2::cache_hint|L2::evict_last]", DecodeNoEffect},
    {"cp async bulk prefetch tensor 1d|2d|3d|4d|5d L2 global "
     "[tile|tile::gather4|im2col|im2col::w|im2col::w::128] [L2::cache_hint|L2::evict_last]",
     DecodeNoEffect},
};

}  // namespace

InstructionFamily BulkCopyInstructions() { return kBulkCopyInstructions; }

}  // namespace warpcheck::internal::model

// cp.async. A copy is complete as soon as it is issued.

#include <algorithm>
#include <cstring>

#include "model/isa/decoder/family.h"
#include "model/isa/decoder/lanewise.h"
#include "model/isa/memory/memory.h"

namespace warpcheck::internal::model {
namespace {

constexpr U16 kCopySteps = 256;

struct AsyncCopyOperands {
  MemoryOp memory;    // The source, in global memory. Its width is the size of the copy.
  Slot destination;   // A shared address.
  Slot source_bytes;  // How many of the bytes to read. The rest become zero.
};

void CopyAsync(Warp& warp, const Op& op, Mask lanes, const AsyncCopyOperands& copy) {
  const MemoryOp& memory = copy.memory;
  const Row& sizes = warp.row(copy.source_bytes);
  const Row& destinations = warp.row(copy.destination);
  const Addresses from = AddressesOf(warp, memory);
  Addresses to;
  Mask reading = 0;
  for (const int lane : Lanes(lanes)) {
    const U32 size = std::min(sizes[lane], memory.width);
    to[lane] = destinations[lane];
    RequireAligned(warp, op, lane, Window::kShared, to[lane], memory.width, Kind::kStore);
    std::byte* target =
        Translate(warp, op, lane, Window::kShared, to[lane], memory.width, Kind::kStore);
    std::memset(target + size, 0, memory.width - size);
    if (size == 0) continue;
    reading |= kLaneBits[lane];
    RequireAligned(warp, op, lane, memory.window, from[lane], memory.width, Kind::kLoad);
    std::memcpy(target, Translate(warp, op, lane, memory.window, from[lane], size, Kind::kLoad),
                size);
  }
  warp.NoteStore();
  LanePattern sources{.lanes = reading, .offsets = from};
  if (memory.machine_access && memory.machine_access->access.cache == CachePolicy::kPastL1) {
    sources.destinations = to.data();
  }
  AccessUnit::Of(warp, op, memory).EmitOneOff(Window::kGlobal, sources);
}

void DecodeAsyncCopy(Decoder& d) {
  const bool past_l1 = d.RequireOneOf({"ca", "cg"}) == 1;
  d.Ignore({"async", "shared", "shared::cta", "global"});
  const std::size_t operands = d.operand_count() - (TakeCacheHints(d) ? 1 : 0);
  d.operand(d.operand_count() - 1);
  const U64 width = d.operand(2).value;
  d.Require(d.operand(2).kind == Operand::Kind::kInteger && width <= 16);

  Slot size = d.Constant(width);
  if (operands > 3) {
    const Operand& given = d.operand(3);
    const bool is_predicate = given.kind == Operand::Kind::kRegister && d.TypeOf(given) == "pred";
    size = is_predicate ? d.Compute(Scalar([](bool ignore, U32 all) { return ignore ? 0 : all; }),
                                    {d.Source(given, kPred), size})
                        : d.Source(given, kB32);
  }
  const Pointer to = PointerOf(d, d.operand(0), {Window::kShared});
  const Slot destination = d.Compute(Add(kB32), {to.low, d.Constant(to.offset)});
  const Pointer from = PointerOf(d, d.operand(1), {Window::kGlobal});
  MemoryOp memory = DescribeAccess(d, from, Kind::kLoad, static_cast<int>(width));
  if (memory.machine_access && past_l1) memory.machine_access->access.cache = CachePolicy::kPastL1;
  EmitAccess(d, HandlerOf<CopyAsync>(kCopySteps),
             {.memory = std::move(memory), .destination = destination, .source_bytes = size});
}

constexpr InstructionSpec kAsyncInstructions[] = {
    {"cp async ca|cg $own_shared global [L2::cache_hint] [$l2_prefetch]", DecodeAsyncCopy},
    // No copy is ever pending.
    {"cp async commit_group|wait_group|wait_all", DecodeNoEffect},
};

}  // namespace

InstructionFamily AsyncInstructions() { return kAsyncInstructions; }

}  // namespace warpcheck::internal::model

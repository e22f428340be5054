// cp.async. A copy is complete as soon as it is issued.

#include <cstring>
#include <utility>

#include "memory/rules/rules.h"
#include "model/isa/decoder/family.h"
#include "model/isa/decoder/lanewise.h"
#include "model/isa/memory/memory.h"
#include "model/passes/lowering.h"

namespace warpcheck::internal::model {
namespace {

constexpr U16 kCopySteps = 256;

// A request has both sides of the copy, so neither of the accesses that find its bytes makes one.
struct AsyncCopyOperands {
  MemoryOp memory;  // Makes the request. Its width is the size of the copy.
  MemoryOp source;
  MemoryOp destination;
  Slot source_bytes;  // How many of the bytes to read. The rest become zero.
};

template <std::size_t kWidth>
void CopyAsync(Warp& warp, const Op& op, Mask lanes, const AsyncCopyOperands& copy) {
  const Row& sizes = warp.row(copy.source_bytes);
  Mask whole = 0;
  for (int lane = 0; lane < kLanes; ++lane) whole |= sizes[lane] >= kWidth ? kLaneBits[lane] : 0;
  whole &= lanes;
  const Destinations destinations{.lanes = lanes, .addresses = AddressesOf(warp, copy.destination)};
  LanePattern request{
      .lanes = whole, .offsets = AddressesOf(warp, copy.source), .destinations = &destinations};

  const HostAddresses to = AccessUnit::Locate(warp, op, copy.destination, lanes);
  if (whole != 0) {
    const HostAddresses from = AccessUnit::Locate(warp, op, copy.source, whole);
    for (const int lane : Lanes(whole)) std::memcpy(to[lane], from[lane], kWidth);
  }
  // Only the bytes that are read have to be in bounds.
  for (const int lane : Lanes(lanes & ~whole)) {
    std::memset(to[lane], 0, kWidth);
    const U32 size = sizes[lane];
    if (size == 0) continue;
    request.lanes |= LaneBit(lane);
    const U64 from = request.offsets[lane];
    RequireAligned(warp, op, lane, copy.source.window, from, kWidth, Kind::kLoad);
    std::memcpy(to[lane], Translate(warp, op, lane, copy.source.window, from, size, Kind::kLoad),
                size);
  }
  warp.NoteStore();
  AccessUnit::Of(warp, op, copy.memory).EmitOneOff(Window::kGlobal, request);
}

void DecodeAsyncCopy(Decoder& d) {
  const bool past_l1 = d.RequireOneOf({"ca", "cg"}) == 1;
  d.Ignore({"async", "shared", "shared::cta", "global"});
  const std::size_t operands = d.operand_count() - (TakeCacheHints(d) ? 1 : 0);
  d.operand(d.operand_count() - 1);
  const U64 width = d.operand(2).value;
  d.Require(d.operand(2).kind == Operand::Kind::kInteger);
  d.Require(width == 16 || (!past_l1 && (width == 4 || width == 8)));

  Slot size = d.Constant(width);
  if (operands > 3) {
    const Operand& given = d.operand(3);
    const bool is_predicate = given.kind == Operand::Kind::kRegister && d.TypeOf(given) == "pred";
    size = is_predicate ? d.Compute(Scalar([](bool ignore, U32 all) { return ignore ? 0 : all; }),
                                    {d.Source(given, kPred), size})
                        : d.Source(given, kB32);
  }
  const auto describe = [&](Pointer pointer, Kind kind, bool counted) {
    pointer.counted &= counted;
    return DescribeAccess(d, pointer, kind, static_cast<int>(width));
  };
  const Pointer to = PointerOf(d, d.operand(0), {Window::kShared});
  const Pointer from = PointerOf(d, d.operand(1), {Window::kGlobal});
  AsyncCopyOperands copy{.memory = describe(from, Kind::kLoad, /*counted=*/true),
                         .source = describe(from, Kind::kLoad, /*counted=*/false),
                         .destination = describe(to, Kind::kStore, /*counted=*/false),
                         .source_bytes = size};
  if (auto& machine = copy.memory.machine_access) {
    machine->access.mechanism = Mechanism::kAsyncCopy;
    machine->access.reads_parts = d.lowering().reads_parts;
    if (past_l1) machine->access.cache = CachePolicy::kPastL1;
  }
  EmitAccess(d,
             width == 4   ? HandlerOf<CopyAsync<4>>(kCopySteps)
             : width == 8 ? HandlerOf<CopyAsync<8>>(kCopySteps)
                          : HandlerOf<CopyAsync<16>>(kCopySteps),
             std::move(copy));
}

constexpr InstructionSpec kAsyncInstructions[] = {
    {"cp async ca|cg $own_shared global [L2::cache_hint] [$l2_prefetch]", DecodeAsyncCopy},
    // No copy is ever pending.
    {"cp async commit_group|wait_group|wait_all", DecodeNoEffect},
};

}  // namespace

InstructionFamily AsyncInstructions() { return kAsyncInstructions; }

}  // namespace warpcheck::internal::model

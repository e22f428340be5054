// mbarrier: barriers in shared memory, which count arrivals and the bytes of asynchronous copies.

#include "model/isa/memory/mbarrier.h"

#include <cstring>

#include "model/isa/decoder/family.h"
#include "model/isa/decoder/linkage.h"
#include "model/isa/memory/memory.h"

namespace warpcheck::internal::model {
namespace {

// An mbarrier object. The token that an arrival returns is the object as it was before.
struct Mbarrier {
  U64 phase : 1;          // Flips each time that nothing is pending and no bytes are outstanding.
  U64 expected : 20;      // The arrivals in each phase.
  U64 pending : 20;       // Those that the present phase still lacks.
  U64 transactions : 23;  // Outstanding bytes. It wraps, as they may come before they are due.

  void AdvanceIfComplete() {
    if (pending != 0 || transactions != 0) return;
    phase ^= 1;
    pending = expected;
  }
};

enum class MbarrierAction { kInit, kArrive, kArriveAndDrop, kTest };

struct MbarrierOperands {
  MbarrierAction action = MbarrierAction::kInit;
  Slot result;        // The token of an arrival, or whether a test found the phase complete.
  Slot count;         // The arrivals to expect in each phase, or those that are made now.
  Slot phase;         // For a test: a token or a parity. Either has the phase in its lowest bit.
  Slot transactions;  // Added to the bytes that the barrier waits for.
  MemoryOp memory;    // The barrier itself.
};

void UseMbarrier(Warp& warp, const Op& op, Mask lanes, const MbarrierOperands& operands) {
  const MbarrierAction action = operands.action;
  const HostAddresses in_host = AccessUnit::Locate(warp, op, operands.memory, lanes);
  U64 digest = lanes;
  bool waits = false;
  for (const int lane : Lanes(lanes)) {
    Mbarrier barrier;
    std::memcpy(&barrier, in_host[lane], sizeof barrier);
    if (action == MbarrierAction::kTest) {
      const bool complete = barrier.phase != (warp.row(operands.phase)[lane] & 1);
      warp.row(operands.result)[lane] = complete ? 1 : 0;
      waits |= !complete;
      digest = Digest(digest, std::bit_cast<U64>(barrier));
      continue;
    }
    const U32 count = warp.row(operands.count)[lane];
    barrier.transactions += warp.row(operands.transactions)[lane];
    WriteLane(&warp.row(operands.result), lane, barrier);
    if (action == MbarrierAction::kInit) {
      barrier = {.expected = count, .pending = count};
    } else if (count > barrier.pending) {
      warp.Fail(op, lane, FaultKind::kIllegalInstruction,
                "More threads arrive at the mbarrier than it expects. Check the count that it was "
                "initialised with.");
    } else {
      if (action == MbarrierAction::kArriveAndDrop) barrier.expected -= count;
      barrier.pending -= count;
      barrier.AdvanceIfComplete();
    }
    std::memcpy(in_host[lane], &barrier, sizeof barrier);
    warp.NoteSignal();
  }
  if (waits) warp.NotePoll(op, digest);
}

// The address in that operand, in the instruction's state space.
Pointer BarrierIn(Decoder& d, std::size_t operand) {
  return PointerOf(d, d.operand(operand), TakeSpace(d));
}

// Fills in the operands' `memory`, and scratch rows for a `result` that nothing wants.
void EmitMbarrier(Decoder& d, Pointer barrier, MbarrierOperands operands) {
  barrier.counted = false;
  operands.memory = DescribeAccess(d, barrier, Kind::kAtomic, sizeof(Mbarrier));
  if (!operands.result.is_register()) operands.result = d.Scratch();
  if (d.linkage().target().capability < 90) {
    // A GPU's metrics count these, and how often a wait polls depends on its scheduling.
    const Kind other_kind = operands.action == MbarrierAction::kInit ? Kind::kStore : Kind::kAtomic;
    operands.memory.gaps = {
        {.space = Space::kShared,
         .kind = operands.action == MbarrierAction::kTest ? Kind::kLoad : other_kind,
         .cause = "mbarrier operations, which before sm_90 are shared accesses"}};
  }
  EmitAccess(d, HandlerOf<UseMbarrier>(/*steps=*/48), std::move(operands));
}

void DecodeArrive(Decoder& d, MbarrierAction action) {
  d.Ignore({"noComplete"});  // It is a promise, and changes nothing.
  const Slot token = d.Destination(d.operand(0), kB64);
  const Slot given = d.operand_count() > 2 ? d.Source(2, kB32) : d.Constant(1);
  const bool expects_bytes = d.Take("expect_tx");
  EmitMbarrier(d, BarrierIn(d, 1),
               {.action = action,
                .result = token,
                .count = expects_bytes ? d.Constant(1) : given,
                .transactions = expects_bytes ? given : Slot()});
}

void DecodeMbarrier(Decoder& d) {
  using enum MbarrierAction;
  TakeOrdering(d);
  d.Require(d.Take("b64"));
  if (d.Take("init")) {
    return EmitMbarrier(d, BarrierIn(d, 0), {.action = kInit, .count = d.Source(1, kB32)});
  }
  if (d.Take("inval")) return EmitMbarrier(d, BarrierIn(d, 0), {.action = kInit});
  if (d.Take("arrive")) return DecodeArrive(d, kArrive);
  if (d.Take("arrive_drop")) return DecodeArrive(d, kArriveAndDrop);
  if (d.Take("pending_count")) {
    return d.Result(kB32, d.Compute(Scalar([](Mbarrier token) -> U32 { return token.pending; }),
                                    {d.Source(1, kB64)}));
  }
  if (d.Take("complete_tx")) return EmitCompletion(d, 0, d.Source(1, kB32), TakeSpace(d).window);
  if (d.Take("expect_tx")) {
    return EmitMbarrier(d, BarrierIn(d, 0), {.action = kArrive, .transactions = d.Source(1, kB32)});
  }
  d.RequireOneOf({"test_wait", "try_wait"});
  d.Ignore({"parity"});              // A token's lowest bit is its phase's parity.
  d.operand(d.operand_count() - 1);  // It may be a time limit.
  EmitMbarrier(
      d, BarrierIn(d, 1),
      {.action = kTest, .result = d.Destination(d.operand(0), kPred), .phase = d.Source(2, kB32)});
}

// cp.async.mbarrier.arrive. Without .noinc, the arrival only undoes the instruction's own
// increment.
void DecodeArriveAfterCopies(Decoder& d) {
  d.Ignore({"async", "mbarrier", "arrive", "b64"});
  EmitMbarrier(d, BarrierIn(d, 0),
               {.action = MbarrierAction::kArrive, .count = d.Constant(d.Take("noinc") ? 1 : 0)});
}

constexpr InstructionSpec kMbarrierInstructions[] = {
    {"mbarrier init|inval [$own_shared] b64", DecodeMbarrier},
    {"mbarrier arrive|arrive_drop [noComplete|expect_tx] [release|relaxed] [cta|cluster] [$shared] "
     "b64",
     DecodeMbarrier},
    {"mbarrier expect_tx|complete_tx [relaxed] [cta|cluster] [$shared] b64", DecodeMbarrier},
    {"mbarrier test_wait|try_wait [parity] [acquire|relaxed] [cta|cluster] [$own_shared] b64",
     DecodeMbarrier},
    {"mbarrier pending_count b64", DecodeMbarrier},
    {"cp async mbarrier arrive [noinc] [$own_shared] b64", DecodeArriveAfterCopies},
};

}  // namespace

void EmitCompletion(Decoder& d, std::size_t address, Slot bytes, Window window) {
  const Slot negated = d.Compute(Scalar([](U32 a) { return -a; }), {bytes});
  EmitMbarrier(d, PointerOf(d, d.operand(address), {window}),
               {.action = MbarrierAction::kArrive, .transactions = negated});
}

void CompleteBytes(Warp& warp, const Op& op, int lane, U32 barrier, U32 bytes) {
  Mbarrier object;
  RequireAligned(warp, op, lane, Window::kShared, barrier, sizeof object, Kind::kAtomic);
  std::byte* in_host =
      Translate(warp, op, lane, Window::kShared, barrier, sizeof object, Kind::kAtomic);
  std::memcpy(&object, in_host, sizeof object);
  object.transactions -= bytes;
  object.AdvanceIfComplete();
  std::memcpy(in_host, &object, sizeof object);
  warp.NoteSignal();
}

InstructionFamily MbarrierInstructions() { return kMbarrierInstructions; }

}  // namespace warpcheck::internal::model

// atom and red, as the host's own atomics, and fences.

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "model/isa/decoder/family.h"
#include "model/isa/decoder/linkage.h"
#include "model/isa/memory/atomic_update.h"
#include "model/isa/memory/mbarrier.h"
#include "model/isa/memory/memory.h"
#include "model/machine/host_thread.h"
#include "model/passes/atomics.h"
#include "model/passes/lowering.h"

namespace warpcheck::internal::model {
namespace {

struct AtomicOperands {
  MemoryOp memory;
  AtomicUpdate update;
  bool flushes = false;  // Subnormal floats become zero, but never in shared memory.

  // One value of a vector atomic, or the only value of any other. Each is indivisible by itself.
  struct Element {
    Slot result;
    Slot operand;
    Slot replacement;  // What kCas stores if it finds `operand`.
  };
  std::vector<Element> elements;
};

Mask LanesOutsideShared(const Warp& warp, const MemoryOp& memory, Mask lanes) {
  const Window window = memory.window;
  if (window != Window::kGeneric) return window == Window::kShared ? 0 : lanes;
  const Addresses addresses = AddressesOf(warp, memory);
  for (const int lane : Lanes(lanes)) {
    if (WindowOf(addresses[lane]) == Window::kShared) lanes &= ~kLaneBits[lane];
  }
  return lanes;
}

// Adds one lane's update to the digest of a poll.
U64 DigestOfAtomic(U64 digest, const void* target, U64 operand, U64 old) {
  return Digest(digest, Digest(Digest(reinterpret_cast<U64>(target), operand), old));
}

template <class T>
void Atomic(Warp& warp, const Op& op, Mask lanes, const AtomicOperands& atomic) {
  const HostAddresses in_host = AccessUnit::Locate(warp, op, atomic.memory, lanes);
  const Mask flushing = atomic.flushes ? LanesOutsideShared(warp, atomic.memory, lanes) : 0;
  U64 digest = lanes;
  for (const int lane : Lanes(lanes)) {
    auto* target = reinterpret_cast<T*>(in_host[lane]);
    for (const AtomicOperands::Element& element : atomic.elements) {
      const T operand = ReadLane<T>(&warp.row(element.operand), lane);
      const T replacement = ReadLane<T>(&warp.row(element.replacement), lane);
      T old = __atomic_load_n(target, __ATOMIC_SEQ_CST);
      T updated;
      do {
        updated = atomic.update.Apply(old, operand, replacement, Has(flushing, lane));
      } while (updated != old && !__atomic_compare_exchange_n(target, &old, updated, true,
                                                              __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
      if (updated != old) warp.NoteSignal();
      WriteLane(&warp.row(element.result), lane, old);
      digest = DigestOfAtomic(digest, target++, operand, old);
    }
  }
  if (atomic.memory.polls) warp.NotePoll(op, digest);
}

// What histograms and counters are made of. A cluster runs on one host thread, so no other can
// touch its shared memory meanwhile, and the host's slow atomics are not needed.
void AddInShared(Warp& warp, const Op& op, Mask lanes, const AtomicOperands& atomic) {
  const HostAddresses in_host = AccessUnit::Locate(warp, op, atomic.memory, lanes);
  const Row& operands = warp.row(atomic.elements[0].operand);
  Row& results = warp.row(atomic.elements[0].result);
  U32 added = 0;
  U64 digest = lanes;
  for (const int lane : Lanes(lanes)) {
    auto* target = reinterpret_cast<U32*>(in_host[lane]);
    const U32 operand = operands[lane];
    const U32 old = std::exchange(*target, *target + operand);
    results[lane] = old;
    added |= operand;
    if (atomic.memory.polls) digest = DigestOfAtomic(digest, target, operand, old);
  }
  if (added != 0) warp.NoteSignal();
  if (atomic.memory.polls) warp.NotePoll(op, digest);
}

void Atomic128(Warp& warp, const Op& op, Mask lanes, const AtomicOperands& atomic) {
  using FourWords = std::array<U32, 4>;
  const AtomicOperands::Element& element = atomic.elements[0];
  const HostAddresses in_host = AccessUnit::Locate(warp, op, atomic.memory, lanes);
  U64 digest = lanes;
  for (const int lane : Lanes(lanes)) {
    const auto read = [&](Slot slot) {
      const Row* rows = &warp.row(slot);
      return FourWords{rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane]};
    };
    const std::lock_guard lock(LockFor(in_host[lane]));
    FourWords old;
    std::memcpy(old.data(), in_host[lane], sizeof old);
    FourWords updated = read(element.operand);
    if (atomic.update.function == AtomicFunction::kCas)
      updated = old == updated ? read(element.replacement) : old;
    std::memcpy(in_host[lane], updated.data(), sizeof updated);
    if (updated != old) warp.NoteSignal();
    for (int i = 0; i < 4; ++i)
      digest = Digest(digest, warp.row(element.result + i)[lane] = old[i]);
  }
  if (atomic.memory.polls) warp.NotePoll(op, digest);
}

Handler<AtomicOperands> AtomicHandlerFor(const Type& type, AtomicFunction function, Window window) {
  constexpr U16 kSteps = 96;
  if (window == Window::kShared && function == AtomicFunction::kAdd && type.bits == 32 &&
      !type.is_float()) {
    return FastHandlerOf<AddInShared>(kSteps);
  }
  if (type.bits == 16) return HandlerOf<Atomic<U16>>(kSteps);
  if (type.bits == 32) return HandlerOf<Atomic<U32>>(kSteps);
  return type.bits == 64 ? HandlerOf<Atomic<U64>>(kSteps) : HandlerOf<Atomic128>(kSteps);
}

// Whether PTX defines the function on such values.
bool IsDefined(AtomicFunction function, const Type& type, int length, bool keeps_subnormals) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, type.name) != names.end();
  };
  if (is_among({"f16", "bf16", "f16x2", "bf16x2"})) {
    return keeps_subnormals &&
           function <= (length > 1 ? AtomicFunction::kMax : AtomicFunction::kAdd);
  }
  if (type == "f32") return function == AtomicFunction::kAdd;
  if (length > 1 || keeps_subnormals) return false;
  if (function == AtomicFunction::kAdd) return is_among({"u32", "s32", "u64", "s64", "f64"});
  if (function <= AtomicFunction::kMax) return is_among({"u32", "s32", "u64", "s64"});
  if (function <= AtomicFunction::kXor) return is_among({"b32", "b64"});
  if (function <= AtomicFunction::kDec) return type == "u32";
  return is_among({"b32", "b64", "b128"}) || (function == AtomicFunction::kCas && type == "b16");
}

AtomicFacts FactsOf(Decoder& d, const AtomicOperands& atomic) {
  const Slot operand = atomic.elements[0].operand;
  const bool has_no_limit = operand == d.Constant(~0U) || operand == d.Constant(~U64{0});
  return {.function = atomic.update.function,
          .type = atomic.update.type,
          .elements = static_cast<int>(atomic.elements.size()),
          .is_shared = atomic.memory.window == Window::kShared,
          .counts = atomic.update.function == AtomicFunction::kAdd
                        ? operand == d.Constant(1)
                        : atomic.update.function == AtomicFunction::kInc && has_no_limit,
          .result_is_used = d.ResultIsUsed(),
          .has_uniform_address = d.lowering().has_uniform_address,
          .has_uniform_operand = d.lowering().has_uniform_operand,
          .is_debug = d.function().module->is_debug};
}

MemoryOp& EmitAtomic(Decoder& d) {
  const bool has_result = d.name() == "atom";
  const auto function = static_cast<AtomicFunction>(
      d.RequireOneOf({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"}));
  const AddressSpace space = TakeSpace(d);
  const Type type = d.TakeType();
  const int length = TakeVectorLength(d);
  TakeOrdering(d);
  const bool keeps_subnormals = d.Take("noftz");
  d.Require(!space.is_constant && space.window != Window::kParam);
  d.Require(IsDefined(function, type, length, keeps_subnormals));

  const std::size_t address = has_result ? 1 : 0;
  const Pointer pointer = PointerOf(d, d.operand(address), space);
  AtomicOperands atomic{.memory = DescribeAccess(d, pointer, Kind::kAtomic, length * type.bytes()),
                        .update = {.function = function, .type = type, .format = FormatOf(type)},
                        .flushes = type == "f32" && !keeps_subnormals};
  for (int i = 0; i < length; ++i) {
    atomic.elements.push_back(
        {.result =
             has_result ? d.Destination(d.Elements(0, length)[i], type) : d.Scratch(RowsOf(type)),
         .operand = d.Source(d.Elements(address + 1, length)[i], type),
         .replacement = function == AtomicFunction::kCas ? d.Source(address + 2, type) : Slot()});
  }
  if (TakeCacheHints(d)) d.operand(d.operand_count() - 1);
  atomic.memory.polls = d.ResultMaySteer();
  if (auto& machine = atomic.memory.machine_access) {
    machine->atomic = LowerAtomic(FactsOf(d, atomic), d.linkage().target().capability);
    machine->access.atomic = machine->atomic.form;
  }
  return EmitAccess(d, AtomicHandlerFor(type, function, pointer.window), std::move(atomic));
}

void DecodeAtomic(Decoder& d) { EmitAtomic(d); }

// red.async updates a block of the cluster, and tells an mbarrier there how many bytes have come.
void DecodeAsyncReduction(Decoder& d) {
  d.Ignore({"async", "mbarrier::complete_tx::bytes"});
  MemoryOp& memory = EmitAtomic(d);
  if (memory.machine_access) memory.machine_access->access.mechanism = Mechanism::kRemoteShared;
  EmitCompletion(d, 2, d.Constant(memory.width), memory.window);
}

// A loop with a fence or a sleep in it may be waiting on plain loads, so these count as polls.
void Fence(Warp& warp, const Op& op, Mask lanes) {
  static std::atomic<U32> order;  // ThreadSanitizer understands this, but not a true fence.
  order.fetch_add(1, std::memory_order_seq_cst);
  warp.NotePoll(op, lanes);
}

// One fence that orders everything serves for every order, scope and proxy.
void DecodeFence(Decoder& d) {
  d.TakeOneOf({"sc", "acq_rel", "acquire", "release"});
  d.TakeOneOf({"cta", "cluster", "gpu", "gl", "sys"});
  d.TakeOneOf({"mbarrier_init", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  if (d.Take("proxy")) {
    d.RequireOneOf({"alias", "async", "async::generic", "tensormap::generic"});
    if (d.operand_count() > 0) d.operand(1);  // The address and the size of a tensor map.
    d.TakeOneOf({"global", "shared::cta", "shared::cluster"});
  }
  d.Emit(HandlerOf<Fence>(/*steps=*/8));
}

struct SleepOperands {
  static constexpr OpKind kOpKind = OpKind::kSleep;

  Slot nanoseconds;
};

void Sleep(Warp& warp, const Op& op, Mask lanes, const SleepOperands& sleep) {
  warp.host_thread().idle_time += warp.row(sleep.nanoseconds)[FirstLane(lanes)];
  warp.NotePoll(op, lanes);
}

void DecodeNanosleep(Decoder& d) {
  d.Emit(HandlerOf<Sleep>(/*steps=*/4), {.nanoseconds = d.Source(0, d.TakeType())});
}

constexpr InstructionSpec kAtomicInstructions[] = {
    {"atom|red [$atomic_order] [$scope] [global|$shared] [L2::cache_hint] "
     "add|min|max|$logic|inc|dec|exch|cas $scalar|b128",
     DecodeAtomic},
    {"atom|red [$atomic_order] [$scope] [global|$shared] [L2::cache_hint] add|min|max [noftz] "
     "[v2|v4|v8] f32|f16|f16x2|bf16|bf16x2",
     DecodeAtomic},
    {"red async relaxed cluster [shared::cluster] mbarrier::complete_tx::bytes "
     "add|min|max|$logic|inc|dec u32|s32|b32|u64",
     DecodeAsyncReduction},
    {"fence [sc|acq_rel|acquire|release] "
     "[mbarrier_init|sync_restrict::shared::cta|sync_restrict::shared::cluster] $scope",
     DecodeFence},
    {"fence proxy alias|async::generic|tensormap::generic [acquire|release] "
     "[sync_restrict::shared::cta|sync_restrict::shared::cluster] [$scope]",
     DecodeFence},
    {"fence|membar proxy alias|async [global|shared::cta|shared::cluster]", DecodeFence},
    {"membar cta|gl|sys", DecodeFence},
    {"nanosleep u32", DecodeNanosleep},
};

}  // namespace

InstructionFamily AtomicInstructions() { return kAtomicInstructions; }

}  // namespace warpcheck::internal::model

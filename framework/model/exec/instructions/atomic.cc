// atom and red, as the host's own atomics, and fences.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "model/exec/core.h"
#include "model/exec/instructions/families.h"
#include "model/exec/instructions/float_values.h"
#include "model/exec/instructions/lanewise.h"
#include "model/exec/instructions/memory.h"
#include "model/exec/ptxas/lowering.h"

namespace warpcheck::model::exec {
namespace {

enum class Function { kAdd, kMin, kMax, kAnd, kOr, kXor, kInc, kDec, kExch, kCas };

struct AtomicOp : MemoryOp {
  Function function = Function::kAdd;
  Type type;
  FloatFormat format;

  // Each is indivisible by itself.
  struct Element {
    Slot result;
    Slot operand;
    Slot replacement;  // Of kCas.
  };
  std::vector<Element> elements;
};

const AtomicOp& AtomicOf(const Op& op) {
  return static_cast<const AtomicOp&>(op.detail<MemoryOp>());
}

template <class T>
T CombineIntegers(const AtomicOp& atomic, T old, T operand, T replacement) {
  using Signed = std::make_signed_t<T>;
  const bool less = atomic.type.is_signed()
                        ? static_cast<Signed>(old) < static_cast<Signed>(operand)
                        : old < operand;
  switch (atomic.function) {
    case Function::kAdd:
      return old + operand;
    case Function::kMin:
      return less ? old : operand;
    case Function::kMax:
      return less ? operand : old;
    case Function::kAnd:
      return old & operand;
    case Function::kOr:
      return old | operand;
    case Function::kXor:
      return old ^ operand;
    case Function::kInc:
      return old >= operand ? 0 : old + 1;
    case Function::kDec:
      return old == 0 || old > operand ? operand : old - 1;
    case Function::kExch:
      return operand;
    default:
      return old == operand ? replacement : old;
  }
}

float Flushed(float value) {
  return std::abs(value) < 0x1p-126F ? std::copysign(0.0F, value) : value;
}

U64 CombineFloats(const AtomicOp& atomic, U64 old, U64 operand) {
  if (atomic.type == "f32") {
    const auto a = std::bit_cast<float>(static_cast<U32>(old));
    const auto b = std::bit_cast<float>(static_cast<U32>(operand));
    const bool flushes = atomic.window != Window::kShared;
    return std::bit_cast<U32>(Canonical(flushes ? Flushed(Flushed(a) + Flushed(b)) : a + b));
  }
  U64 result = 0;
  for (int shift = 0; shift < atomic.type.bits; shift += PartBits(atomic.type)) {
    const double a = Decode(old >> shift, atomic.format);
    const double b = Decode(operand >> shift, atomic.format);
    const double extremum = atomic.function == Function::kMin ? std::fmin(a, b) : std::fmax(a, b);
    result |= Encode(atomic.function == Function::kAdd ? a + b : extremum, atomic.format) << shift;
  }
  return result;
}

template <class T>
void Atomic(Warp& warp, const Op& op, Mask lanes) {
  const AtomicOp& atomic = AtomicOf(op);
  const Targets targets = AccessState::Locate(warp, op, lanes);
  U64 digest = lanes;
  for (const int lane : Lanes(lanes)) {
    auto* target = reinterpret_cast<T*>(targets[lane]);
    for (const AtomicOp::Element& element : atomic.elements) {
      const T operand = ReadLane<T>(&warp.row(element.operand), lane);
      const T replacement = ReadLane<T>(&warp.row(element.replacement), lane);
      T old = __atomic_load_n(target, __ATOMIC_SEQ_CST);
      T updated;
      do {
        updated = atomic.type.is_float() ? static_cast<T>(CombineFloats(atomic, old, operand))
                                         : CombineIntegers(atomic, old, operand, replacement);
      } while (updated != old && !__atomic_compare_exchange_n(target, &old, updated, true,
                                                              __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
      if (updated != old) warp.NoteSignal();
      WriteLane(&warp.row(element.result), lane, old);
      digest = Digest(Digest(digest, reinterpret_cast<U64>(target++) + operand), old);
    }
  }
  if (atomic.polls) warp.NotePoll(op, digest);
}

void Atomic128(Warp& warp, const Op& op, Mask lanes) {
  using Value = std::array<U32, 4>;
  const AtomicOp& atomic = AtomicOf(op);
  const AtomicOp::Element& element = atomic.elements[0];
  const Targets targets = AccessState::Locate(warp, op, lanes);
  U64 digest = lanes;
  for (const int lane : Lanes(lanes)) {
    const auto read = [&](Slot slot) {
      const Row* rows = &warp.row(slot);
      return Value{rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane]};
    };
    const std::lock_guard lock(LockFor(targets[lane]));
    Value old;
    std::memcpy(old.data(), targets[lane], sizeof old);
    Value updated = read(element.operand);
    if (atomic.function == Function::kCas)
      updated = old == updated ? read(element.replacement) : old;
    std::memcpy(targets[lane], updated.data(), sizeof updated);
    if (updated != old) warp.NoteSignal();
    for (int i = 0; i < 4; ++i)
      digest = Digest(digest, warp.row(element.result + i)[lane] = old[i]);
  }
  if (atomic.polls) warp.NotePoll(op, digest);
}

// Shared memory has instructions for 32-bit integers, and for exchanging wider ones. ptxas makes a
// loop of the rest.
void DescribeForm(Decoder& d, const AtomicOp& atomic, Counting& counting) {
  const bool exchanges = atomic.function >= Function::kExch;
  counting.retries =
      atomic.type.is_float() || atomic.type.bits < 32 || (atomic.type.bits > 32 && !exchanges);
  if (atomic.function == Function::kCas) counting.access.atomic = AtomicForm::kCompareAndSwap;
  if (exchanges || counting.retries || d.function().module->is_debug) return;

  // ptxas lets one lane act for all where it can, and from sm_80 on has a counting instruction.
  const bool has_reductions = d.function().module->target >= 80;
  const Slot operand = atomic.elements[0].operand;
  const bool adds = atomic.function == Function::kAdd;
  const bool increments = adds ? operand == d.Constant(1)
                               : atomic.function == Function::kInc &&
                                     (operand == d.Constant(~0U) || operand == d.Constant(~U64{0}));
  const bool reduces = has_reductions && atomic.function <= Function::kXor && !d.ResultIsUsed();
  counting.by_one_lane = d.lowering().has_uniform_address && (adds || reduces);
  if (has_reductions && increments && !d.ResultIsUsed()) {
    counting.access.atomic = AtomicForm::kCounted;
  }
}

void DecodeAtomic(Decoder& d) {
  const bool has_result = d.name() == "atom";
  const auto function = static_cast<Function>(
      d.RequireOneOf({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"}));
  const StateSpace space = TakeSpace(d);
  const Type type = d.TakeType();
  const int length = TakeVectorLength(d);
  TakeOrdering(d);
  d.Ignore({"noftz"});
  d.Require(!space.is_constant && space.window != Window::kParam && type.bits >= 16);
  d.Require(type.is_float() ? IsArithmetic(type) && function <= Function::kMax : type.count == 1);
  d.Require(type.bits <= 64 || function >= Function::kExch);

  const std::size_t address = has_result ? 1 : 0;
  const Pointer pointer = PointerOf(d, d.operand(address), space);
  AtomicOp& atomic =
      *d.Keep(AtomicOp{DescribeAccess(d, pointer, Kind::kAtomic, length * type.bytes()), function,
                       type, FormatOf(type)});
  for (int i = 0; i < length; ++i) {
    atomic.elements.push_back(
        {has_result ? d.Destination(d.Elements(0, length)[i], type) : d.Scratch(RowsOf(type)),
         d.Source(d.Elements(address + 1, length)[i], type),
         function == Function::kCas ? d.Source(address + 2, type) : Slot()});
  }
  if (TakeCacheHints(d)) d.operand(d.operand_count() - 1);
  atomic.polls = d.ResultMaySteer();
  if (atomic.counting) DescribeForm(d, atomic, *atomic.counting);

  constexpr Handler kByBytes[] = {Atomic<U16>, Atomic<U32>, Atomic<U64>, Atomic128};
  EmitAccess(d, {kByBytes[std::countr_zero<U32>(type.bytes()) - 1], 96}, pointer, &atomic);
}

// A loop with a fence or a sleep in it may be waiting on plain loads, so these count as polls.
void Fence(Warp& warp, const Op& op, Mask lanes) {
  static std::atomic<U32> order;  // ThreadSanitizer understands this, but not a true fence.
  order.fetch_add(1, std::memory_order_seq_cst);
  warp.NotePoll(op, lanes);
}

void DecodeFence(Decoder& d) {
  d.IgnoreTheRest();
  d.Emit({Fence, 8});
}

void Sleep(Warp& warp, const Op& op, Mask lanes) {
  warp.core().idle_time += warp.row(op.sources[0])[FirstLane(lanes)];
  warp.NotePoll(op, lanes);
}

void DecodeNanosleep(Decoder& d) {
  const Slot nanoseconds = d.Source(0, TakeIntegerType(d));
  d.Emit(Flow::kSleep, {Sleep, 4}).sources[0] = nanoseconds;
}

constexpr InstructionSpec kInstructions[] = {{"atom", DecodeAtomic},
                                             {"fence", DecodeFence},
                                             {"membar", DecodeFence},
                                             {"nanosleep", DecodeNanosleep},
                                             {"red", DecodeAtomic}};

}  // namespace

Family AtomicInstructions() { return kInstructions; }

}  // namespace warpcheck::model::exec

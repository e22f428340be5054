#include "model/passes/atomics.h"

namespace warpcheck::internal::model {
namespace {

using Loop = AtomicLowering::Loop;
using OneLane = AtomicLowering::OneLane;

// No space has 16-bit atomics. Shared memory has those on 32-bit integers, and wider exchanges.
Loop LoopOf(const AtomicFacts& atomic) {
  if (atomic.type.bits * atomic.elements == 16) return Loop::kOnHalfWord;
  const bool exchanges = atomic.function >= AtomicFunction::kExch;
  const bool has_instruction = !atomic.type.is_float() && (atomic.type.bits == 32 || exchanges);
  return has_instruction ? Loop::kNone : Loop::kInShared;
}

// Equal addends are multiplied by the number of lanes. Other operands are combined by a reduction
// instruction, from sm_80 on, or else by shuffles, which need the whole warp.
OneLane OneLaneOf(const AtomicFacts& atomic, int capability) {
  if (!atomic.has_uniform_address || atomic.type.is_float()) return OneLane::kNever;
  if (atomic.counts) return OneLane::kAlways;
  if (atomic.function > AtomicFunction::kXor) return OneLane::kNever;
  const bool adds = atomic.function == AtomicFunction::kAdd;
  if (adds && atomic.has_uniform_operand) return OneLane::kAlways;
  if (atomic.type.bits != 32 || (atomic.result_is_used && !adds)) return OneLane::kNever;
  return capability >= 80 && !atomic.result_is_used ? OneLane::kAlways : OneLane::kInAWholeWarp;
}

}  // namespace

AtomicLowering LowerAtomic(const AtomicFacts& atomic, int capability) {
  AtomicLowering lowering{.loop = LoopOf(atomic), .is_float = atomic.type.is_float()};
  if (atomic.function == AtomicFunction::kCas) lowering.form = AtomicForm::kCompareAndSwap;
  if (atomic.is_debug) return lowering;
  lowering.one_lane = OneLaneOf(atomic, capability);
  if (capability >= 80 && atomic.is_shared && atomic.counts && !atomic.result_is_used &&
      lowering.loop == Loop::kNone) {
    lowering.form = AtomicForm::kCounted;
  }
  return lowering;
}

}  // namespace warpcheck::internal::model

#include "model/loader/listing.h"

#include "model/code/kernel_code.h"
#include "model/code/memory_op.h"
#include "model/machine/addresses.h"

namespace warpcheck::internal::model {
namespace {

void AppendAtomic(const AtomicLowering& lowering, MemoryInstruction atomic,
                  std::vector<MemoryInstruction>& list) {
  if (lowering.one_lane == AtomicLowering::OneLane::kInAWholeWarp) list.push_back(atomic);
  if (lowering.loop == AtomicLowering::Loop::kOnHalfWord) atomic.width = sizeof(U32);
  if (!atomic.space && lowering.loop == AtomicLowering::Loop::kInShared) {
    // The code tests the address, and has one path for each space.
    list.push_back(atomic);
    atomic.space = Space::kShared;
  }
  list.push_back(atomic);
  if (!lowering.LoopsIn(atomic.space.value_or(Space::kGlobal))) return;
  atomic.kind = Kind::kLoad;
  list.push_back(atomic);
}

}  // namespace

std::vector<MemoryInstruction> ListMemoryInstructions(const Kernel& kernel) {
  std::vector<MemoryInstruction> list;
  for (const auto& function : kernel.code->functions) {
    for (const auto& [instruction, memory] : function->accesses) {
      if (!memory->machine_access || !memory->gaps.empty()) continue;
      const Access& access = memory->machine_access->access;
      MemoryInstruction listed{.space = SpaceOf(memory->window),
                               .kind = access.kind,
                               .width = access.width,
                               .matrices = access.matrices,
                               .is_constant = access.mechanism == Mechanism::kConstant};
      if (listed.is_constant) listed.space = Space::kGlobal;
      const Stack stack = function->StackAt(instruction, {});
      if (!stack.empty()) listed.location = stack.back();
      if (access.kind == Kind::kAtomic) {
        AppendAtomic(memory->machine_access->atomic, listed, list);
      } else {
        list.insert(list.end(), access.parts, listed);
      }
    }
  }
  return list;
}

}  // namespace warpcheck::internal::model

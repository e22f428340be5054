// The requests that one atomic of the source makes. Where the hardware has no instruction for it,
// that is a loop of loads and compare-and-swaps, and where it can, one lane acts for the whole
// warp.

#pragma once

#include <functional>

#include "core/integers.h"
#include "memory/rules/rules.h"

namespace warpcheck::internal {

// The machine code of an atomic, as far as its counts depend on it.
struct AtomicLowering {
  enum class OneLane : U8 {
    kNever,
    kInAWholeWarp,  // There is a second instruction, which the lanes of any other warp all run.
    kAlways,
  };
  enum class Loop : U8 {
    kNone,
    kInShared,    // Each round is a load and a swap. Global memory has an instruction instead.
    kOnHalfWord,  // One load of the whole word, and then a swap in each round, in any space.
  };

  AtomicForm form = AtomicForm::kSerial;
  OneLane one_lane = OneLane::kNever;
  Loop loop = Loop::kNone;
  bool is_float = false;

  bool LoopsIn(Space space) const {
    return loop == Loop::kOnHalfWord || (loop == Loop::kInShared && space == Space::kShared);
  }
};

// Calls `charge` with each request that a warp makes for one atomic. Only its own lanes make a lane
// retry here, though on a GPU other warps can too.
void ForEachRequestOfAtomic(const AtomicLowering& lowering, const Access& access, Request request,
                            const std::function<void(const Access&, const Request&)>& charge);

}  // namespace warpcheck::internal

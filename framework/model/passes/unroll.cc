// nvcc unrolls a loop by four, and ptxas unrolls that again. Lanes with few iterations left then
// wait while others run four at a time, so a loop over ragged rows makes more requests. And
// accesses of different iterations come together, where they may be merged.

#include <algorithm>
#include <utility>

#include "model/passes/constant_loads.h"
#include "model/passes/counted_loop.h"
#include "model/passes/effects.h"
#include "model/passes/rewrite.h"
#include "model/passes/unroll_limits.h"

namespace warpcheck::internal::model {
namespace {

using ptx::Instruction;
using ptx::Operand;

// No loop that ptxas unrolls comes near this, unless nearly all of it is moves.
constexpr std::size_t kMostInstructions = 8192;

// Writes the code that stands for one loop.
class Unroller {
 public:
  Unroller(ptx::Body& body, Edits& edits, const CountedLoop& loop)
      : body_(body), edits_(edits), loop_(loop) {}

  // For a constant number of iterations: a loop over groups of so many, and then those left over.
  void InGroupsOf(U64 copies) {
    const U64 trips = loop_.trips.value_or(0);
    Repeat(copies, BackBranch::kRemoved);
    if (copies != trips) Aim(BranchOnAtLeast(copies, true), 0);
    Repeat(trips % copies, BackBranch::kRemoved);
    Finish();
  }

  // Every copy keeps its exit, so the tests that are added only group the lanes. `copies` is 2
  // or 4.
  void WhileAtLeast(U64 copies) {
    if (loop_.is_unsigned) {
      // An unsigned distance cannot be negative, so a lane that starts past the bound has a copy.
      const std::size_t skip = BranchOnAtLeast(1, true);
      Repeat(1, BackBranch::kLeaves);
      Aim(skip, unrolled_.size());
    }
    for (U64 group = copies; group > 1; group /= 2) {
      const std::size_t skip = BranchOnAtLeast(group, false);
      const std::size_t start = unrolled_.size();
      Repeat(group, BackBranch::kLeaves);
      if (group == copies) Aim(BranchOnAtLeast(group, true), start);
      Aim(skip, unrolled_.size());
    }
    Repeat(1, BackBranch::kLoops);
    Finish();
  }

 private:
  // What becomes of the branch that ends an iteration.
  enum class BackBranch { kRemoved, kLeaves, kLoops };

  Operand NewRegister(std::string_view type) {
    body_.registers.push_back(*ptx::FindType(type));
    return {.kind = Operand::Kind::kRegister,
            .index = static_cast<U32>(body_.registers.size() - 1)};
  }

  // Adds a branch that is taken if at least so many iterations are left, or without `if_so` if
  // fewer are. Returns its position, for Aim.
  std::size_t BranchOnAtLeast(U64 iterations, bool if_so) {
    const std::string_view type = loop_.is_wide ? "s64" : "s32";
    const bool rises = loop_.step > 0;
    const U64 stride = rises ? loop_.step : -loop_.step;
    const Operand span{.kind = Operand::Kind::kInteger, .value = (iterations - 1) * stride};
    const Operand distance = NewRegister(type);
    Operand enough = NewRegister("pred");
    Add({.name = "sub",
         .modifiers = {type},
         .operands = {distance, rises ? loop_.bound : loop_.counter,
                      rises ? loop_.counter : loop_.bound}});
    Add({.name = "setp",
         .modifiers = {loop_.is_inclusive ? "ge" : "gt", type},
         .operands = {enough, distance, span}});
    enough.negated = !if_so;
    Add({.name = "bra", .guard = enough, .operands = {Operand()}});
    return unrolled_.size() - 1;
  }

  void Add(Instruction instruction) {
    instruction.location = loop_.code.back().location;
    unrolled_.push_back(std::move(instruction));
  }

  // Sets the target of a branch. Both are positions in the unrolled code.
  void Aim(std::size_t branch, std::size_t target) {
    unrolled_[branch].operands.back() = edits_.Label(loop_.begin, target);
  }

  void Repeat(U64 times, BackBranch back_branch) {
    for (U64 i = 0; i < times; ++i) {
      const std::size_t start = unrolled_.size();
      unrolled_.insert(unrolled_.end(), loop_.code.begin(), loop_.code.end());
      for (std::size_t at = start; at < unrolled_.size(); ++at) {
        if (unrolled_[at].name != "bra") continue;
        Aim(at, start + unrolled_[at].operands.back().index - loop_.begin);
      }
      if (back_branch == BackBranch::kRemoved) unrolled_.pop_back();
      if (back_branch != BackBranch::kLeaves) continue;
      Instruction& branch = unrolled_.back();
      branch.guard->negated = !branch.guard->negated;
      branch.operands.back().index = loop_.end();
    }
  }

  void Finish() {
    for (U32 i = loop_.begin + 1; i < loop_.end(); ++i) edits_.At(i).clear();
    edits_.At(loop_.begin) = std::move(unrolled_);
  }

  ptx::Body& body_;
  Edits& edits_;
  const CountedLoop& loop_;
  std::vector<Instruction> unrolled_;
};

// A loop without an access has the same counts in any form.
std::vector<CountedLoop> LoopsWithAccesses(const ptx::Body& body) {
  std::vector<CountedLoop> loops = FindCountedLoops(AnalyzeFlow(body), DefUse(body));
  std::erase_if(loops, [](const CountedLoop& loop) {
    return std::ranges::none_of(loop.code, [](const Instruction& each) {
      return (AddressOperand(each) != nullptr && !IsPure(each)) || LoadsConstantByRegister(each);
    });
  });
  return loops;
}

U64 CopiesOf(const CountedLoop& loop) {
  const U64 copies = CopiesOfConstantLoop(loop);
  return copies * loop.code.size() <= kMostInstructions ? copies : 1;
}

// True if a loop has gone, so that the one around it may now be the innermost.
bool UnrollWholly(ptx::Body& body) {
  bool any = false;
  Edits edits(body);
  for (const CountedLoop& loop : LoopsWithAccesses(body)) {
    if (!loop.trips || CopiesOf(loop) != loop.trips) continue;
    Unroller(body, edits, loop).InGroupsOf(*loop.trips);
    any = true;
  }
  edits.Apply();
  return any;
}

}  // namespace

void UnrollLoops(ptx::Body& body) {
  while (UnrollWholly(body)) continue;
  Edits edits(body);
  for (const CountedLoop& loop : LoopsWithAccesses(body)) {
    if (!loop.trips) {
      const U64 copies = CopiesOfVariableLoop(loop);
      if (copies > 1) Unroller(body, edits, loop).WhileAtLeast(copies);
    } else if (const U64 copies = CopiesOf(loop); copies > 1) {
      Unroller(body, edits, loop).InGroupsOf(copies);
    }
  }
  edits.Apply();
}

}  // namespace warpcheck::internal::model

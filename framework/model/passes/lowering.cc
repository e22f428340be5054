#include "model/passes/lowering.h"

#include <algorithm>
#include <bit>
#include <map>
#include <string_view>
#include <utility>

#include "model/passes/addresses.h"
#include "model/passes/async_copies.h"
#include "model/passes/constant_loads.h"
#include "model/passes/effects.h"

namespace warpcheck::internal::model {
namespace {

using ptx::Instruction;

constexpr int kWidestAccess = 16;
constexpr int kLongestVector = 4;
constexpr std::size_t kMostRemembered = 512;  // Keeps the pass linear in a huge function.

// An access that is on every way to the present point, with no change to its memory since.
struct AvailableAccess {
  U32 instruction;
  bool may_lead = true;  // Later loads may merge into it, until a loop comes between.
};

// Accesses within one aligned vector, in the order of execution.
struct MergeGroup {
  struct GroupedAccess {
    U32 instruction;
    std::vector<U32> after;  // The earlier members that were available to it.
  };
  std::vector<GroupedAccess> members;
};

// Whether the instruction can take a 16-bit operand from either half of a register at no extra
// cost. One that needs the zeros above the value gets them from a load of its own.
bool PicksAHalf(const Instruction& user) {
  if (user.name == "cvt") {
    const bool extends_with_zeros = user.modifiers.size() == 2 && user.modifiers[1] == "u16";
    return !extends_with_zeros && !user.Has("bf16");
  }
  constexpr std::string_view kNames[] = {"mov", "st", "setp", "and", "min", "max"};
  return user.Has("f16") || user.Has("bf16") || user.Has("wide") ||
         std::ranges::count(kNames, user.name) != 0;
}

// Walks the blocks in order, keeping the accesses that are available. It drops a load that repeats
// one of those, and groups the others by the aligned vector that they lie in. The first access of a
// group is its leader. At the end it merges each group that fills its vector.
class Lowerer {
 public:
  Lowerer(const PtxasTarget& target, const FindPlacement& find_placement, const ControlFlow& flow,
          const DefUse& uses)
      : target_(target),
        body_(uses.body),
        flow_(flow),
        uses_(uses),
        is_before_hopper_(target.capability < 90),
        uniform_(uses.Uniform()),
        divergent_(DivergentBlocks(body_, flow, uniform_)),
        addresses_(AnalyzeAddresses(target, find_placement, flow, uses)),
        loop_clobbers_(LoopClobbers(body_, flow)),
        lowerings_(body_.instructions.size()) {
    for (const Instruction& instruction : body_.instructions) {
      const bool accesses = AddressOperand(instruction) != nullptr;
      spaces_.push_back(accesses ? SpacesOf(instruction) : 0);
      elements_.push_back(accesses ? ElementsOf(instruction) : AccessElements{});
    }
    LearnAlignments();
  }

  std::vector<Lowering> Run() && {
    std::vector<std::vector<AvailableAccess>> at_end(flow_.blocks.size());
    for (const U32 index : flow_.in_order) {
      Enter(index, at_end);
      for (U32 i = flow_.blocks[index].begin; i < flow_.blocks[index].end; ++i) Visit(i);
      at_end[index] = available_;
    }
    for (const auto& [leader, group] : groups_) Merge(group, VectorBytes(leader));
    MarkUniformAtomics();
    LowerAsyncCopies(uses_, lowerings_);
    LowerConstantLoads(target_, body_, flow_, addresses_, uniform_, lowerings_);
    return std::move(lowerings_);
  }

 private:
  const Instruction& At(U32 index) const { return body_.instructions[index]; }

  // A vector access must be aligned. From that, ptxas learns the alignment of the accesses with the
  // same base, in its own block and in those that it dominates.
  void LearnAlignments() {
    std::map<U64, std::vector<std::pair<U32, int>>> known;  // By root: blocks, and zeros there.
    for (U32 i = 0; i < addresses_.size(); ++i) {
      if (!addresses_[i] || !IsTransfer(i) || At(i).guard) continue;
      const U64 multiple = elements_[i].width() | addresses_[i]->offset;
      const std::pair fact(flow_.block_of[i], std::countr_zero(multiple));
      if (fact.second <= std::max(addresses_[i]->zeros, 2)) continue;
      auto& facts = known[addresses_[i]->root];
      if (std::ranges::count(facts, fact) == 0) facts.push_back(fact);
    }
    for (U32 i = 0; i < addresses_.size(); ++i) {
      const auto facts = addresses_[i] ? known.find(addresses_[i]->root) : known.end();
      if (facts == known.end()) continue;
      for (const auto& [block, zeros] : facts->second) {
        if (zeros > addresses_[i]->zeros && flow_.Dominates(block, flow_.block_of[i])) {
          addresses_[i]->zeros = zeros;
        }
      }
    }
  }

  // Whether it is an ld or st of anything but constants and parameters.
  bool IsTransfer(U32 index) const {
    const Instruction& access = At(index);
    return elements_[index].bytes != 0 && (access.name == "ld" || access.name == "st") &&
           (spaces_[index] != 0 || access.Has("nc"));
  }

  // Keeps the accesses that are available on every way into the block.
  void Enter(U32 index, const std::vector<std::vector<AvailableAccess>>& at_end) {
    const BasicBlock& block = flow_.blocks[index];
    last_stores_.clear();
    available_ = index == 0 ? std::vector<AvailableAccess>() : at_end[block.dominator];
    for (const U32 from : block.predecessors) {
      if (flow_.IsBackEdge(from, index) || from == block.dominator) continue;
      std::vector<AvailableAccess> common;
      for (const AvailableAccess& each : available_) {
        const auto there =
            std::ranges::find(at_end[from], each.instruction, &AvailableAccess::instruction);
        if (there != at_end[from].end())
          common.push_back({each.instruction, each.may_lead && there->may_lead});
      }
      available_ = std::move(common);
    }
    if (!block.latch_run_order) return;
    Forget(loop_clobbers_[index]);
    for (AvailableAccess& each : available_) each.may_lead = false;
  }

  void Forget(Spaces spaces) {
    if (spaces == 0) return;
    std::erase_if(available_, [&](const AvailableAccess& each) {
      return (spaces_[each.instruction] & spaces) != 0;
    });
  }

  void Visit(U32 index) {
    const Instruction& instruction = At(index);
    // Before sm_90, lanes that may have diverged meet in a call.
    const bool is_call =
        is_before_hopper_ && IsCollective(instruction) && divergent_[flow_.block_of[index]];
    const Spaces clobbers = is_call ? kAllSpaces : Clobbers(instruction);
    const bool loads = IsWeakLoad(instruction);
    const bool stores =
        instruction.name == "st" && !instruction.IsVolatileAccess() && spaces_[index] != 0;
    Forget(clobbers);
    const std::optional<U32> last_store = TakeLastStore(clobbers | spaces_[index], index);
    if ((!loads && !stores) || !addresses_[index]) return;

    if (loads && IsRepeated(index)) {
      lowerings_[index].dropped = true;
      return;
    }
    if (IsMergeable(index)) loads ? GroupLoad(index) : GroupStore(index, last_store);
    if (instruction.guard) return;
    if (stores) last_stores_.push_back(index);
    if (stores && last_store && MoveTheSameBytes(*last_store, index)) {
      lowerings_[*last_store].dropped = true;
    }
    if (available_.size() == kMostRemembered) available_.erase(available_.begin());
    available_.push_back({index});
  }

  // Forgets the last store to each of the touched spaces, so that no later store merges with it.
  // Returns the one that is in the space of `access`, if there is one.
  std::optional<U32> TakeLastStore(Spaces touched, U32 access) {
    std::optional<U32> last;
    std::erase_if(last_stores_, [&](U32 store) {
      if (spaces_[store] == spaces_[access]) last = store;
      return (spaces_[store] & touched) != 0;
    });
    return last;
  }

  bool MoveTheSameBytes(U32 a, U32 b) const {
    if (addresses_[a]->root != addresses_[b]->root ||
        addresses_[a]->offset != addresses_[b]->offset || spaces_[a] != spaces_[b]) {
      return false;
    }
    if (At(a).name == "ldmatrix" || At(b).name == "ldmatrix") {
      return !is_before_hopper_ && At(a).modifiers == At(b).modifiers;
    }
    return elements_[a].width() == elements_[b].width();
  }

  // Whether the same load has been made, or the same bytes stored.
  bool IsRepeated(U32 load) const {
    return std::ranges::any_of(available_, [&](const AvailableAccess& each) {
      return MoveTheSameBytes(each.instruction, load);
    });
  }

  // Only in shared memory does ptxas merge 16-bit accesses, and it never merges bytes.
  bool IsMergeable(U32 index) const {
    const Instruction& access = At(index);
    const AccessElements& elements = elements_[index];
    if (!IsTransfer(index) || access.guard ||
        elements.bytes < (spaces_[index] == kSharedSpace ? 2 : 4) ||
        elements.width() >= VectorBytes(index) ||
        addresses_[index]->zeros < std::countr_zero(2U * elements.width())) {
      return false;
    }
    return std::ranges::all_of(access.Writes(), [&](U32 reg) {
      if (body_.registers[reg].bytes() != elements.bytes) return false;
      return elements.bytes > 2 || std::ranges::all_of(uses_.readers[reg], [&](U32 reader) {
               return PicksAHalf(At(reader));
             });
    });
  }

  // The most bytes that a merged access could have, if it included this one.
  int VectorBytes(U32 index) const {
    return std::min(
        {kWidestAccess, kLongestVector * elements_[index].bytes, 1 << addresses_[index]->zeros});
  }

  bool InOneVector(U32 a, U32 b) const {
    const S64 bytes = VectorBytes(a);
    return addresses_[a]->root == addresses_[b]->root && elements_[a].bytes == elements_[b].bytes &&
           spaces_[a] == spaces_[b] && bytes == VectorBytes(b) &&
           (addresses_[a]->offset & -bytes) == (addresses_[b]->offset & -bytes);
  }

  // A load joins one that is on every way to it, even from behind a branch.
  void GroupLoad(U32 load) {
    MergeGroup::GroupedAccess member{load};
    for (const AvailableAccess& each : available_) {
      const auto leader = leaders_.find(each.instruction);
      if (each.may_lead && leader != leaders_.end() && At(each.instruction).name == "ld" &&
          InOneVector(each.instruction, load)) {
        member.after.push_back(each.instruction);
      }
    }
    const U32 leader = member.after.empty() ? load : leaders_[member.after[0]];
    leaders_[load] = leader;
    groups_[leader].members.push_back(std::move(member));
  }

  // A store joins only the access to its space just before it.
  void GroupStore(U32 store, std::optional<U32> previous) {
    const bool joins = previous && leaders_.contains(*previous) && InOneVector(*previous, store) &&
                       !MoveTheSameBytes(*previous, store);
    const U32 leader = joins ? leaders_[*previous] : store;
    leaders_[store] = leader;
    MergeGroup::GroupedAccess member{store};
    for (const MergeGroup::GroupedAccess& earlier : groups_[leader].members)
      member.after.push_back(earlier.instruction);
    groups_[leader].members.push_back(std::move(member));
  }

  // Makes one access of the members that follow the first, if they fill its `bytes`. A load that is
  // not local may leave one element of four unused. Otherwise, tries each half.
  void Merge(const MergeGroup& group, int bytes) {
    if (group.members.size() < 2) return;
    const U32 leader = group.members[0].instruction;
    const int element_bytes = elements_[leader].bytes;
    const auto start_of = [&](U32 member) {
      return static_cast<int>(addresses_[member]->offset & (bytes - 1));
    };
    U32 covered = 0;
    std::vector<U32> followers;
    for (const MergeGroup::GroupedAccess& member : group.members) {
      const U32 index = member.instruction;
      if (index != leader && std::ranges::count(member.after, leader) == 0) continue;
      covered |= ((1U << elements_[index].count) - 1) << (start_of(index) / element_bytes);
      if (index != leader) followers.push_back(index);
    }
    const int count = bytes / element_bytes;
    const bool may_waste = At(leader).name == "ld" && spaces_[leader] != kLocalSpace;
    const int enough = count == kLongestVector && may_waste ? count - 1 : count;
    if (!followers.empty() && std::popcount(covered) >= enough) {
      lowerings_[leader].dropped = true;
      for (const U32 follower : followers) lowerings_[follower].dropped = true;
      const U32 kept = At(leader).name == "ld" ? leader : followers.back();
      lowerings_[kept] = {.width = bytes, .shift = -start_of(kept)};
      return;
    }
    std::array<MergeGroup, 2> halves;
    for (const MergeGroup::GroupedAccess& member : group.members) {
      if (elements_[member.instruction].width() >= bytes / 2) continue;
      halves[start_of(member.instruction) / (bytes / 2)].members.push_back(member);
    }
    for (const MergeGroup& half : halves) Merge(half, bytes / 2);
  }

  void MarkUniformAtomics() {
    for (U32 i = 0; i < body_.instructions.size(); ++i) {
      if ((At(i).name != "atom" && At(i).name != "red") || !addresses_[i]) continue;
      const auto is_uniform = [&](const ptx::Operand& operand) {
        return operand.kind != ptx::Operand::Kind::kRegister || uniform_[operand.index];
      };
      const ptx::Operand* address = AddressOperand(At(i));
      lowerings_[i].has_uniform_address = is_uniform(address->elements[0]);
      lowerings_[i].has_uniform_operand =
          address != &At(i).operands.back() && is_uniform(address[1]);
    }
  }

  const PtxasTarget& target_;
  const ptx::Body& body_;
  const ControlFlow& flow_;
  const DefUse& uses_;
  const bool is_before_hopper_;
  const std::vector<bool> uniform_;    // By register.
  const std::vector<bool> divergent_;  // By block.
  std::vector<std::optional<SymbolicValue>> addresses_;
  const std::vector<Spaces> loop_clobbers_;
  std::vector<Spaces> spaces_;
  std::vector<AccessElements> elements_;
  std::vector<Lowering> lowerings_;

  std::vector<AvailableAccess> available_;
  std::vector<U32> last_stores_;      // Each is the last access to its space.
  std::map<U32, U32> leaders_;        // The first of each grouped access's group.
  std::map<U32, MergeGroup> groups_;  // By leader.
};

}  // namespace

std::vector<Lowering> LowerLikePtxas(const PtxasTarget& target, const FindPlacement& find_placement,
                                     const ControlFlow& flow, const DefUse& uses) {
  return Lowerer(target, find_placement, flow, uses).Run();
}

}  // namespace warpcheck::internal::model

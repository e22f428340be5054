// TrimLoads, HoistLoads and SinkLoads of rewrite.h. nvcc has mostly done the same already, but not
// to vector types, nor to inline assembly such as __ldg() and ldmatrix.

#include <algorithm>
#include <bit>
#include <optional>
#include <span>

#include "model/analysis/def_use.h"
#include "model/passes/effects.h"
#include "model/passes/rewrite.h"

namespace warpcheck::internal::model {
namespace {

constexpr int kWordBytes = 4;

// ptxas predicates a branch's arm up to this length, and moves no load into it.
constexpr int kLongestPredicatedArm = 8;

ptx::Instruction PartOf(const ptx::Instruction& load, const AccessElements& elements,
                        int first_word, int words) {
  const int count = words * kWordBytes / elements.bytes;
  ptx::Instruction part = load;
  std::erase_if(part.modifiers, [](std::string_view each) { return each == "v2" || each == "v4"; });
  if (count > 1) part.modifiers.emplace_back(count == 2 ? "v2" : "v4");
  const auto first = load.operands[0].elements.begin() + first_word * kWordBytes / elements.bytes;
  part.operands[0].elements.assign(first, first + count);
  part.operands[1].value += first_word * kWordBytes;
  return part;
}

// A bit for each 32-bit word of a vector load that is needed.
U32 UsedWords(const ptx::Instruction& load, const AccessElements& elements,
              const std::vector<bool>& needed) {
  U32 words = 0;
  for (int i = 0; i < elements.count; ++i) {
    const ptx::Operand& element = load.operands[0].elements[i];
    if (element.kind != ptx::Operand::Kind::kRegister || !needed[element.index]) continue;
    words |= (elements.bytes == 8 ? 3U : 1U) << (i * elements.bytes / kWordBytes);
  }
  return words;
}

bool Overlaps(const std::vector<U32>& a, const std::vector<U32>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

// Whether it is an unguarded weak load whose results have no other writer.
bool IsMovable(const ptx::Instruction& load, const DefUse& uses) {
  return IsWeakLoad(load) && !load.guard && !Overlaps(load.Reads(), load.Writes()) &&
         std::ranges::all_of(load.Writes(), [&](U32 reg) { return uses.writers[reg].size() == 1; });
}

class Hoister {
 public:
  explicit Hoister(ptx::Body& body)
      : body_(body), flow_(AnalyzeFlow(body)), uses_(body), clobbers_(LoopClobbers(body, flow_)) {}

  void Run() {
    std::map<U32, std::vector<U32>> loads;  // By the header of the loop that they leave.
    for (const U32 block : flow_.in_order) {
      for (U32 i = flow_.blocks[block].begin; i < flow_.blocks[block].end; ++i) {
        if (const auto header = LoopToLeave(block, body_.instructions[i]))
          loads[*header].push_back(i);
      }
    }
    for (auto& [header, moved] : loads) {
      for (const U32 load : moved) MarkTests(body_.instructions[load], header);
      AddConstants(moved, header);
    }
    Edits edits(body_);
    for (const auto& [header, moved] : loads) {
      for (const U32 load : moved) edits.At(load).clear();
    }
    for (const auto& [header, moved] : loads) {
      const U32 begin = flow_.blocks[header].begin;
      const ptx::Operand after_loads = edits.Label(begin, moved.size());
      for (const U32 from : flow_.blocks[header].predecessors) {
        if (!flow_.IsBackEdge(from, header)) continue;
        edits.At(flow_.blocks[from].end - 1).back().operands.back() = after_loads;
      }
      for (const U32 load : moved) {
        edits.At(begin).insert(edits.At(begin).begin(), body_.instructions[load]);
      }
    }
    edits.Apply();
  }

 private:
  // ptxas unrolls before it hoists, so a loop that loads its own bound stays rolled.
  void MarkTests(const ptx::Instruction& load, U32 header) {
    for (const U32 reg : load.Writes()) {
      for (const U32 reader : uses_.readers[reg]) {
        ptx::Instruction& user = body_.instructions[reader];
        user.no_unroll |=
            user.name == "setp" && flow_.blocks[flow_.block_of[reader]].IsInLoop(header);
      }
    }
  }

  // The header of the outermost loop that the load can be moved out of, if there is one.
  std::optional<U32> LoopToLeave(U32 block, const ptx::Instruction& load) const {
    if (flow_.blocks[block].loops.empty() || !IsMovable(load, uses_)) return std::nullopt;
    for (const U32 header : flow_.blocks[block].loops) {
      if ((clobbers_[header] & SpacesOf(load)) == 0 && IsInvariant(load, header) &&
          AlwaysReaches(header, block) && ClosesWithBranches(header)) {
        return header;
      }
    }
    return std::nullopt;
  }

  bool IsWrittenIn(U32 header, U32 reg) const {
    return std::ranges::any_of(uses_.writers[reg], [&](U32 writer) {
      return flow_.blocks[flow_.block_of[writer]].IsInLoop(header);
    });
  }

  // nvcc moves a fetch's constant coordinate into a register just before the fetch.
  bool HoldsAConstant(U32 reg) const {
    if (uses_.writers[reg].size() != 1) return false;
    const ptx::Instruction& writer = body_.instructions[uses_.writers[reg][0]];
    if (writer.name != "mov" || writer.guard || writer.operands.size() != 2) return false;
    const ptx::Operand::Kind kind = writer.operands[1].kind;
    return kind == ptx::Operand::Kind::kInteger || kind == ptx::Operand::Kind::kFloat;
  }

  // Those moves leave the loop with the fetch. Being last in the list, they are put first.
  void AddConstants(std::vector<U32>& moved, U32 header) const {
    for (std::size_t i = 0; i < moved.size(); ++i) {
      for (const U32 reg : body_.instructions[moved[i]].Reads()) {
        if (IsWrittenIn(header, reg) && std::ranges::count(moved, uses_.writers[reg][0]) == 0) {
          moved.push_back(uses_.writers[reg][0]);
        }
      }
    }
  }

  bool IsInvariant(const ptx::Instruction& load, U32 header) const {
    return std::ranges::all_of(load.Reads(), [&](U32 reg) {
      return !IsWrittenIn(header, reg) || (ReadsATexture(load) && HoldsAConstant(reg));
    });
  }

  // Whether no iteration can end, or leave the loop, before the block.
  bool AlwaysReaches(U32 header, U32 block) const {
    return flow_.Dominates(header, block) && std::ranges::all_of(flow_.in_order, [&](U32 other) {
             const BasicBlock& each = flow_.blocks[other];
             if (!each.IsInLoop(header) || flow_.Dominates(block, other)) return true;
             return !Leaves(body_.instructions[each.end - 1]) &&
                    std::ranges::all_of(each.successors, [&](U32 next) {
                      return next != header && flow_.blocks[next].IsInLoop(header);
                    });
           });
  }

  bool ClosesWithBranches(U32 header) const {
    return std::ranges::all_of(flow_.blocks[header].predecessors, [&](U32 from) {
      return !flow_.IsBackEdge(from, header) ||
             (from + 1 != header && body_.instructions[flow_.blocks[from].end - 1].name == "bra");
    });
  }

  ptx::Body& body_;
  const ControlFlow flow_;
  const DefUse uses_;
  const std::vector<Spaces> clobbers_;
};

class Sinker {
 public:
  explicit Sinker(ptx::Body& body) : body_(body), flow_(AnalyzeFlow(body)), uses_(body) {}

  void Run() {
    std::vector<std::pair<U32, U32>> moves;
    for (U32 i = 0; i < body_.instructions.size(); ++i) {
      if (const auto block = Destination(i)) moves.emplace_back(i, flow_.blocks[*block].begin);
    }
    Edits edits(body_);
    for (const auto& [from, to] : moves) edits.At(from).clear();
    for (const auto& [from, to] : moves) {
      edits.At(to).insert(edits.At(to).begin(), body_.instructions[from]);
    }
    edits.Apply();
  }

 private:
  // The block that a load should sink to, if there is one.
  std::optional<U32> Destination(U32 index) const {
    const ptx::Instruction& load = body_.instructions[index];
    const U32 home = flow_.block_of[index];
    if (!load.Has("global") || !flow_.blocks[home].reachable || !IsMovable(load, uses_)) {
      return std::nullopt;
    }
    const std::optional<U32> common = CommonDominatorOfUses(load);
    if (!common || !flow_.Dominates(home, *common)) return std::nullopt;
    U32 block = *common;
    while (block != home && (flow_.blocks[block].loops != flow_.blocks[home].loops ||
                             flow_.blocks[block].predecessors.size() != 1 || IsPredicated(block))) {
      block = flow_.blocks[block].dominator;
    }
    return block != home && IsUndisturbed(index, block) ? std::optional(block) : std::nullopt;
  }

  // Unset if another load uses it, since that one may move too.
  std::optional<U32> CommonDominatorOfUses(const ptx::Instruction& load) const {
    std::optional<U32> common;
    for (const U32 reg : load.Writes()) {
      for (const U32 reader : uses_.readers[reg]) {
        const U32 block = flow_.block_of[reader];
        if (!flow_.blocks[block].reachable || IsWeakLoad(body_.instructions[reader]))
          return std::nullopt;
        common = flow_.CommonDominator(common.value_or(block), block);
      }
    }
    return common;
  }

  bool IsPredicated(U32 index) const {
    const BasicBlock& block = flow_.blocks[index];
    if (block.successors.size() != 1 || IsExit(body_, flow_.blocks[block.successors[0]]))
      return false;
    const auto code = std::span(body_.instructions).subspan(block.begin, block.end - block.begin);
    return flow_.blocks[block.successors[0]].loops == block.loops &&
           std::ranges::none_of(code, BecomesACall) &&
           std::ssize(code) <=
               kLongestPredicatedArm + std::ranges::count(code, "mov", &ptx::Instruction::name);
  }

  // Whether no loop is between the load and the block, nor a change to its address or memory.
  bool IsUndisturbed(U32 index, U32 block) const {
    const ptx::Instruction& load = body_.instructions[index];
    const std::vector<U32> inputs = load.Reads();
    std::vector<bool> seen(flow_.blocks.size());
    for (std::vector<U32> pending = flow_.blocks[block].predecessors; !pending.empty();) {
      const U32 next = pending.back();
      pending.pop_back();
      if (seen[next]) continue;
      seen[next] = true;
      const BasicBlock& between = flow_.blocks[next];
      const bool is_home = next == flow_.block_of[index];
      if (between.loops != flow_.blocks[block].loops) return false;
      for (U32 i = is_home ? index + 1 : between.begin; i < between.end; ++i) {
        const ptx::Instruction& instruction = body_.instructions[i];
        if ((Clobbers(instruction) & SpacesOf(load)) != 0 ||
            Overlaps(instruction.Writes(), inputs)) {
          return false;
        }
      }
      if (!is_home)
        pending.insert(pending.end(), between.predecessors.begin(), between.predecessors.end());
    }
    return true;
  }

  ptx::Body& body_;
  const ControlFlow flow_;
  const DefUse uses_;
};

}  // namespace

void TrimLoads(ptx::Body& body) {
  const std::vector<bool> needed = DefUse(body).Needed();
  Edits edits(body);
  for (U32 i = 0; i < body.instructions.size(); ++i) {
    const ptx::Instruction& load = body.instructions[i];
    const bool may_be_dropped = IsWeakLoad(load) || (load.name == "ld" && IsPure(load));
    if (may_be_dropped && !WritesAnyOf(load, needed)) {
      edits.At(i).clear();
      continue;
    }
    if (load.name != "ld" || !IsWeakLoad(load) || load.operands.size() < 2) continue;
    const AccessElements elements = ElementsOf(load);
    if (elements.count < 2 || elements.count > 4 ||
        (elements.width() != 8 && elements.width() != 16) ||
        std::ssize(load.operands[0].elements) != elements.count ||
        Overlaps(load.Reads(), load.Writes())) {
      continue;
    }
    const U32 used = UsedWords(load, elements, needed);
    const int unused_bytes = elements.width() - kWordBytes * std::popcount(used);
    if (unused_bytes < (load.Has("local") ? kWordBytes : elements.width() / 2)) continue;
    std::vector<ptx::Instruction>& parts = edits.At(i) = {};
    for (U32 rest = used; rest != 0;) {
      const int first = std::countr_zero(rest);
      const bool pair = first % 2 == 0 && (rest >> first & 2) != 0;
      parts.push_back(PartOf(load, elements, first, pair ? 2 : 1));
      rest &= ~((pair ? 3U : 1U) << first);
    }
  }
  edits.Apply();
}

void HoistLoads(ptx::Body& body) { Hoister(body).Run(); }
void SinkLoads(ptx::Body& body) { Sinker(body).Run(); }

}  // namespace warpcheck::internal::model

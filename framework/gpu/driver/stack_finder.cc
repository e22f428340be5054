#include "gpu/driver/stack_finder.h"

#include <algorithm>
#include <climits>
#include <set>
#include <utility>

#include "binary/machine_code.h"
#include "gpu/driver/embedded_ptx.h"

namespace warpcheck::internal::gpu {
namespace {

// A stack of this many frames has a call within a call.
constexpr std::size_t kFewestUncertainFrames = 3;

// One inlined call of a function, as the line table has it.
struct InlinedCall {
  std::vector<SourceLocation> frames;  // Down to the line that makes the call.
  int first_ptx_line = INT_MAX;
  int last_ptx_line = 0;
  std::set<int> copies;  // The PTX lines of its instructions that are like the one in question.
};

// Whether the calls follow one another in the PTX without overlapping, and have as many copies of
// the instruction each, as they do if ptxas guessed right. A call with no copy is allowed if the
// others have only one each, since it may be a call of another function.
bool AreApartAndEven(std::vector<InlinedCall> calls) {
  std::ranges::sort(calls, {}, &InlinedCall::first_ptx_line);
  const auto overlap = [](const InlinedCall& one, const InlinedCall& next) {
    return one.last_ptx_line >= next.first_ptx_line;
  };
  const auto [fewest, most] =
      std::ranges::minmax_element(calls, {}, [](const auto& each) { return each.copies.size(); });
  return std::ranges::adjacent_find(calls, overlap) == calls.end() &&
         (most->copies.size() == 1 || most->copies.size() == fewest->copies.size());
}

}  // namespace

StackFinder::StackFinder(const Cubin& cubin) : cubin_(cubin), source_lines_(cubin) {}

StackFinder::~StackFinder() = default;

Stack StackFinder::Find(std::string_view function, std::uint64_t offset) {
  std::vector<SourceLocation> frames = source_lines_.Lookup(function, offset);
  if (frames.size() < kFewestUncertainFrames) return Stack(std::move(frames));
  if (!ptx_lines_) ptx_lines_.emplace(cubin_, LineTable::kPtxLines);
  // A linked cubin has a section of PTX for each file, which the table names.
  const auto [section, ptx_line] = ptx_lines_->LineAt(function, offset);
  const auto [ptx, is_new] = ptx_.try_emplace(section);
  if (is_new) {
    ptx->second =
        EmbeddedPtx::Find(cubin_.Section(section.empty() ? ".nv_debug_ptx_txt" : section));
  }
  if (ptx->second) {
    Stack stack = ptx->second->StackAt(ptx_line);
    if (!stack.empty() && stack.back() == frames.back()) return stack;
  }
  const std::vector<LocatedInstruction>& instructions = InstructionsOf(function);
  const std::size_t index = offset / MachineInstruction::kBytes;
  return index < instructions.size() ? CheckGuess(function, instructions[index])
                                     : Stack(std::move(frames));
}

const std::vector<StackFinder::LocatedInstruction>& StackFinder::InstructionsOf(
    std::string_view function) {
  const auto [entry, is_new] = instructions_.try_emplace(std::string(function));
  if (!is_new) return entry->second;
  const FunctionText text(cubin_, function);
  for (std::uint64_t offset = 0; const auto code = text.At(offset);
       offset += MachineInstruction::kBytes) {
    entry->second.push_back({.frames = source_lines_.Lookup(function, offset),
                             .ptx_line = ptx_lines_->LineAt(function, offset).line,
                             .opcode = code->opcode()});
  }
  return entry->second;
}

Stack StackFinder::CheckGuess(std::string_view function, const LocatedInstruction& instruction) {
  // Any line of the stack but the outermost may have been reached through other calls too. The
  // innermost such line has all the calls that ptxas could have chosen from.
  const std::vector<SourceLocation>& guess = instruction.frames;
  for (std::size_t depth = guess.size() - 2; depth > 0; --depth) {
    std::vector<InlinedCall> calls;
    for (const LocatedInstruction& other : InstructionsOf(function)) {
      const auto line = std::ranges::find(other.frames, guess[depth]);
      if (line == other.frames.end() || std::next(line) == other.frames.end()) continue;
      const std::vector<SourceLocation> outer(other.frames.begin(), std::next(line));
      auto call = std::ranges::find(calls, outer, &InlinedCall::frames);
      if (call == calls.end()) call = calls.insert(call, {.frames = outer});
      call->first_ptx_line = std::min(call->first_ptx_line, other.ptx_line);
      call->last_ptx_line = std::max(call->last_ptx_line, other.ptx_line);
      if (other.opcode == instruction.opcode && other.frames.back() == guess.back()) {
        call->copies.insert(other.ptx_line);
      }
    }
    if (calls.size() == 1) continue;
    if (AreApartAndEven(calls)) break;

    std::vector<std::vector<SourceLocation>> alternatives;
    for (InlinedCall& call : calls) {
      call.frames.insert(call.frames.end(), guess.begin() + depth + 1, guess.end());
      if (call.frames != guess) alternatives.push_back(std::move(call.frames));
    }
    return {guess, std::move(alternatives)};
  }
  return Stack(guess);
}

}  // namespace warpcheck::internal::gpu

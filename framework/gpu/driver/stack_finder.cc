#include "gpu/driver/stack_finder.h"

#include <algorithm>
#include <climits>
#include <iterator>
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
  const auto code = FunctionText(cubin_, function).At(offset);
  const auto unmarked = code && !frames.empty() ? UnmarkedKindOf(*code) : std::nullopt;
  if (!unmarked && frames.size() < kFewestUncertainFrames) return Stack(std::move(frames));
  if (!ptx_lines_) ptx_lines_.emplace(cubin_, LineTable::kPtxLines);
  if (unmarked) {
    const Stack stack = FindUnmarked(function, offset, *unmarked);
    // With no PTX to match, as for a product that ptxas adds, its neighbour's line is only a guess.
    return !stack.empty() ? stack : Stack(std::move(frames), {std::vector<SourceLocation>()});
  }
  const auto [section, ptx_line] = ptx_lines_->LineAt(function, offset);
  if (EmbeddedPtx* const ptx = PtxOf(section)) {
    Stack stack = ptx->StackAt(ptx_line);
    if (!stack.empty() && stack.back() == frames.back()) return stack;
  }
  const std::vector<LocatedInstruction>& instructions = InstructionsOf(function);
  const std::size_t index = offset / MachineInstruction::kBytes;
  return index < instructions.size() ? CheckGuess(function, instructions[index])
                                     : Stack(std::move(frames));
}

std::string_view StackFinder::CopyOfPtx(const std::string& section) const {
  return cubin_.Section(section.empty() ? ".nv_debug_ptx_txt" : section);
}

EmbeddedPtx* StackFinder::PtxOf(const std::string& section) {
  const auto [ptx, is_new] = ptx_.try_emplace(section);
  if (is_new) ptx->second = EmbeddedPtx::Find(CopyOfPtx(section));
  return ptx->second.get();
}

Stack StackFinder::FindUnmarked(std::string_view function, std::uint64_t offset, Unmarked kind) {
  const std::string section = ptx_lines_->LineAt(function, offset).file;
  const auto [lines, is_new] = unmarked_.try_emplace({std::string(function), kind});
  if (is_new) {
    std::vector<PtxOrigin> code;
    for (const LocatedInstruction& each : InstructionsOf(function)) {
      code.push_back({.ptx_line = each.ptx_line, .unmarked = each.unmarked});
    }
    lines->second = PtxLinesOf(kind, code, CopyOfPtx(section));
  }
  std::vector<std::vector<SourceLocation>> choices;
  for (const int line : lines->second[offset / MachineInstruction::kBytes]) {
    for (std::vector<SourceLocation>& frames : FramesOfPtxLine(function, section, line)) {
      if (std::ranges::find(choices, frames) == choices.end()) choices.push_back(std::move(frames));
    }
  }
  if (choices.empty()) return {};
  return {choices.front(), {choices.begin() + 1, choices.end()}};
}

// Without the PTX, this goes by other machine code from the same line of it. If there is none, the
// nearest lines on either side are both given.
std::vector<std::vector<SourceLocation>> StackFinder::FramesOfPtxLine(std::string_view function,
                                                                      const std::string& section,
                                                                      int ptx_line) {
  if (EmbeddedPtx* const ptx = PtxOf(section)) {
    if (const Stack stack = ptx->StackAt(ptx_line); !stack.empty()) {
      std::vector<std::vector<SourceLocation>> choices = {{stack.begin(), stack.end()}};
      std::ranges::copy(stack.alternatives(), std::back_inserter(choices));
      return choices;
    }
  }
  const LocatedInstruction* before = nullptr;
  const LocatedInstruction* after = nullptr;
  for (const LocatedInstruction& each : InstructionsOf(function)) {
    if (each.unmarked || each.frames.empty()) continue;
    if (each.ptx_line <= ptx_line && (before == nullptr || each.ptx_line > before->ptx_line))
      before = &each;
    if (each.ptx_line >= ptx_line && (after == nullptr || each.ptx_line < after->ptx_line))
      after = &each;
  }
  std::vector<std::vector<SourceLocation>> choices;
  for (const LocatedInstruction* each : {before, after}) {
    if (each != nullptr) choices.push_back(each->frames);
  }
  return choices;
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
                             .opcode = code->opcode(),
                             .unmarked = UnmarkedKindOf(*code)});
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

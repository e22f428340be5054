#include "source/stacks.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace warpcheck::internal {
namespace {

using CallChain = std::vector<SourceLocation>;

CallChain Joined(CallChain outer, const CallChain& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

}  // namespace

CallChain FramesWithout(FileTest is_left_out, CallChain frames) {
  std::erase_if(frames, [&](const SourceLocation& frame) { return is_left_out(frame.file); });
  return frames;
}

CallChain UserFrames(const Stack& stack) { return FramesWithout(IsToolkitHeader, stack.frames()); }

std::vector<CallChain> PossibleUserFrames(const Stack& stack, FileTest is_left_out) {
  std::vector<CallChain> chains = {FramesWithout(is_left_out, stack.frames())};
  for (const CallChain& alternative : stack.alternatives()) {
    if (alternative.empty()) continue;
    CallChain chain = FramesWithout(is_left_out, alternative);
    if (std::ranges::find(chains, chain) == chains.end()) chains.push_back(std::move(chain));
  }
  return chains;
}

bool HasUnlistedCallers(const Stack& stack) {
  return std::ranges::any_of(stack.alternatives(), &CallChain::empty);
}

std::string DescribeCallers(const Stack& stack, FileTest is_left_out) {
  if (stack.alternatives().empty()) return "";
  const std::vector<CallChain> chains = PossibleUserFrames(stack, is_left_out);
  // Each is named by its line at the first depth where the chains part.
  std::size_t depth = chains.front().size();
  for (const CallChain& chain : chains) {
    const auto parting = std::ranges::mismatch(chain, chains.front()).in1;
    depth = std::min<std::size_t>(depth, parting - chain.begin());
  }
  std::vector<std::pair<int, std::string>> places;
  for (const CallChain& chain : chains) {
    if (chain.empty()) continue;
    const SourceLocation& call = chain[std::min(depth, chain.size() - 1)];
    places.emplace_back(call.line, ShortLocation(call));
  }
  std::ranges::sort(places);
  std::vector<std::string> names;
  for (auto& [line, name] : places) {
    if (names.empty() || names.back() != name) names.push_back(std::move(name));
  }
  if (chains.size() == 1 && !HasUnlistedCallers(stack)) return "";
  if (HasUnlistedCallers(stack) || names.size() == 1) names.emplace_back("another call");
  return fmt::format("{}", fmt::join(names, " or "));
}

Stack JoinStacks(const Stack& call, const Stack& within) {
  // The empty chain, which stands for unlisted ones, stays empty.
  std::vector<CallChain> alternatives;
  for (const CallChain& outer : call.alternatives()) {
    alternatives.push_back(outer.empty() ? CallChain() : Joined(outer, within.frames()));
  }
  for (const CallChain& inner : within.alternatives()) {
    alternatives.push_back(inner.empty() ? CallChain() : Joined(call.frames(), inner));
  }
  if (!call.alternatives().empty() && !within.alternatives().empty()) alternatives.emplace_back();
  return {Joined(call.frames(), within.frames()), std::move(alternatives)};
}

std::string ShortLocation(const SourceLocation& location) {
  return fmt::format("{}:{}", location.file.substr(location.file.rfind('/') + 1), location.line);
}

}  // namespace warpcheck::internal

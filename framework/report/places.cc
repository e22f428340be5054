#include "report/places.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "source/libraries.h"
#include "source/source_files.h"
#include "source/stacks.h"

namespace warpcheck::internal {
namespace {

using Frames = std::vector<SourceLocation>;

// The toolkit's frames say least, so they count only in a kernel that has no others, like CUB's.
Frames TellingFrames(const Stack& stack) {
  Frames frames = FramesWithout(IsToolkitHeader, stack.frames());
  return frames.empty() ? stack.frames() : frames;
}

std::size_t CommonFrames(const Frames& a, const Frames& b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

// The depth at which this chain parts from the last of the others, if it ever does.
std::optional<std::size_t> LastParting(const Frames& chain, const std::vector<Frames>& all) {
  std::optional<std::size_t> depth;
  for (const Frames& other : all) {
    if (other == chain) continue;
    depth = std::max(depth.value_or(0), std::min(CommonFrames(chain, other), chain.size() - 1));
  }
  return depth;
}

// How many frames all these chains pass through before they part, or before one of them ends. If
// the kernel has no other chain, all but the innermost frame only lead to the accesses.
std::size_t WrapperFrames(const Frames& chain, const std::vector<Frames>& all) {
  std::optional<std::size_t> depth;
  for (const Frames& other : all) {
    if (other.empty() || other == chain) continue;
    depth =
        std::min({depth.value_or(chain.size() - 1), CommonFrames(chain, other), other.size() - 1});
  }
  return depth.value_or(all.empty() ? 0 : chain.size() - 1);
}

Place ChooseFrames(const Stack& stack, const std::vector<Frames>& whole_chains,
                   const std::vector<Frames>& own_chains) {
  const Frames own = FramesWithout(IsLibraryFile, stack.frames());
  const Frames whole = TellingFrames(stack);
  if (own.empty() || own_chains.size() < 2) {
    const std::optional<std::size_t> depth = LastParting(whole, whole_chains);
    if (depth && IsLibraryFile(whole[*depth].file)) {
      const auto lead = whole.begin() + *depth;
      Frames frames = FramesWithout(IsLibraryFile, {lead, whole.end()});
      frames.insert(frames.begin(), *lead);
      return {.frames = std::move(frames),
              .callers = FramesWithout(IsLibraryFile, {whole.begin(), lead}),
              .doubt = DescribeCallers(stack)};
    }
  }
  if (own.empty()) {
    if (IsToolkitHeader(whole.back().file)) return {};
    return {.frames = {whole.back()}};
  }
  const auto lead = own.begin() + WrapperFrames(own, own_chains);
  return {.frames = {lead, own.end()},
          .callers = {own.begin(), lead},
          .doubt = DescribeCallers(stack, IsLibraryFile)};
}

Place NamedPlace(const Stack& stack, const std::vector<Frames>& whole_chains,
                 const std::vector<Frames>& own_chains) {
  if (stack.empty()) return {.name = "(no line information)"};
  Place place = ChooseFrames(stack, whole_chains, own_chains);
  place.name = place.frames.empty() ? "(library code)" : ShortLocation(place.frames.front());
  if (!place.doubt.empty()) place.name += fmt::format(" (caller uncertain: {})", place.doubt);
  return place;
}

void AddIfNew(std::vector<Frames>& chains, Frames chain) {
  if (std::ranges::find(chains, chain) == chains.end()) chains.push_back(std::move(chain));
}

}  // namespace

SourceLocation Place::NearestOwnLine() const {
  if (frames.empty()) return {};
  return callers.empty() || !IsLibraryFile(frames.front().file) ? frames.front() : callers.back();
}

Place PlaceFinder::Of(const std::string& kernel, const Stack& stack) {
  const KernelChains& chains = ChainsOf(kernel);
  return NamedPlace(stack, chains.whole, chains.own);
}

const PlaceFinder::KernelChains& PlaceFinder::ChainsOf(const std::string& kernel) {
  const auto [entry, is_new] = kernels_.try_emplace(kernel);
  KernelChains& chains = entry->second;
  if (!is_new) return chains;
  const auto add = [&](const auto& access) {
    if (access.kernel != kernel || access.stack.empty()) return;
    AddIfNew(chains.whole, TellingFrames(access.stack));
  };
  std::ranges::for_each(measurement_.sites, add);
  std::ranges::for_each(measurement_.gaps, add);
  for (const Chain& chain : chains.whole) AddIfNew(chains.own, FramesWithout(IsLibraryFile, chain));
  return chains;
}

Place PlaceAlone(const Stack& stack) { return NamedPlace(stack, {}, {}); }

}  // namespace warpcheck::internal

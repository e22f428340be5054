#include "memory/cache/pattern_extent.h"

#include <algorithm>
#include <utility>

namespace warpcheck::internal {

void AddSectorsOfLanes(const WarpRequest& request, Mask lanes, SectorSet& sectors) {
  constexpr U64 kInWord = SectorSet::kSectorsInWord;
  const Addresses& offsets = request.pattern->offsets;
  const U64 base = request.base;
  U64 word = (base + offsets[FirstLane(lanes)]) / kSectorBytes / kInWord;
  U64 bits = 0;
  for (const int lane : Lanes(lanes)) {
    const U64 sector = (base + offsets[lane]) / kSectorBytes;
    if (sector / kInWord != word) {
      sectors.AddWord(word, std::exchange(bits, 0));
      word = sector / kInWord;
    }
    bits |= U64{1} << sector % kInWord;
  }
  sectors.AddWord(word, bits);
}

void PatternExtent::Follow(const LanePattern& pattern) {
  bases_ = 0;
  if (pattern.id == id_ && id_ != LanePattern::kOneOff) return;
  const U64 first = pattern.offsets[FirstLane(pattern.lanes)];
  S64 below = 0;
  S64 above = 0;
  for (const int lane : Lanes(pattern.lanes)) {
    const auto distance = static_cast<S64>(pattern.offsets[lane] - first);
    below = std::min(below, distance);
    above = std::max(above, distance);
  }
  id_ = pattern.id;
  lowest_ = first + below;
  span_ = above - below;
  known_phases_ = 0;
}

void PatternExtent::Add(const WarpRequest& request, const BufferMap::Range& range,
                        SectorSet& sectors) {
  constexpr U64 kPageBytes = SectorSet::kPageBytes;
  const U64 page = Lowest(request) / kPageBytes;
  if (Highest(request) / kPageBytes != page) {
    return AddSectorsOfLanes(request, request.pattern->lanes, sectors);
  }
  page_ = sectors.WordsOf(page).data();
  AddRepeat(request);
  if (id_ == LanePattern::kOneOff) return;
  const U64 begin = std::max(range.begin, page * kPageBytes);
  const U64 end = std::min(range.end, (page + 1) * kPageBytes);
  least_base_ = begin - lowest_;
  bases_ = end - begin - span_;
}

void PatternExtent::AddEachLane(const WarpRequest& request) {
  const Addresses& offsets = request.pattern->offsets;
  const U64 base = request.base - Lowest(request) / SectorSet::kPageBytes * SectorSet::kPageBytes;
  U64* const words = page_;
  for (const int lane : Lanes(request.pattern->lanes)) {
    const U64 sector = (base + offsets[lane]) / kSectorBytes;
    words[sector / kInWord] |= U64{1} << sector % kInWord;
  }
}

void PatternExtent::LearnPhase(const LanePattern& pattern, U64 phase) {
  U64 bits = 0;
  for (const int lane : Lanes(pattern.lanes)) {
    bits |= U64{1} << (pattern.offsets[lane] - lowest_ + phase) / kSectorBytes;
  }
  by_phase_[phase] = bits;
  known_phases_ |= U32{1} << phase;
}

}  // namespace warpcheck::internal

// Which sectors of global memory a request's lanes touch. An access is aligned to its width, so
// each lane lies in one sector.

#pragma once

#include <array>

#include "memory/cache/buffer_map.h"
#include "memory/cache/sector_set.h"
#include "memory/stream/request_stream.h"

namespace warpcheck::internal {

// Adds the sectors of some of a request's lanes, of which there is at least one.
void AddSectorsOfLanes(const WarpRequest& request, Mask lanes, SectorSet& sectors);

// What is worked out only once for a site's pattern of lanes: how far they reach and, if they lie
// within 64 sectors, which of those they touch. Most requests repeat the pattern in the same buffer
// and the same page of the bitmap, and then take one comparison and one OR:
//
//   if (extent.Repeats(request)) return extent.AddRepeat(request);
//   extent.Follow(*request.pattern);
//   extent.Add(request, range, sectors);
class PatternExtent {
 public:
  // Makes this the extent of the pattern, which has an active lane, and forgets the last request.
  void Follow(const LanePattern& pattern);

  // The lowest and the highest address of a request with that pattern.
  U64 Lowest(const WarpRequest& request) const { return request.base + lowest_; }
  U64 Highest(const WarpRequest& request) const { return Lowest(request) + span_; }

  // Adds the sectors of such a request, all of whose lanes are in the range.
  void Add(const WarpRequest& request, const BufferMap::Range& range, SectorSet& sectors);

  // Whether the request has the pattern, the range and the page of the one that was last added.
  bool Repeats(const WarpRequest& request) const {
    return request.pattern->id == id_ && request.base - least_base_ < bases_;
  }

  // Adds the sectors of a request that does, to the same set.
  void AddRepeat(const WarpRequest& request) {
    if (span_ > kWidestInWord) return AddEachLane(request);
    const U64 lowest = Lowest(request) % SectorSet::kPageBytes;
    const U64 phase = lowest % kSectorBytes;
    if ((known_phases_ >> phase & 1) == 0) [[unlikely]] {
      LearnPhase(*request.pattern, phase);
    }
    const U64 bits = by_phase_[phase];
    const U64 shift = lowest / kSectorBytes % kInWord;
    U64* const word = page_ + lowest / kSectorBytes / kInWord;
    word[0] |= bits << shift;
    if (const U64 carried = bits >> 1 >> (kInWord - 1 - shift); carried != 0) word[1] |= carried;
  }

 private:
  static constexpr U64 kInWord = SectorSet::kSectorsInWord;
  static constexpr U64 kWidestInWord = (kInWord - 1) * kSectorBytes;

  void AddEachLane(const WarpRequest& request);
  void LearnPhase(const LanePattern& pattern, U64 phase);

  U64 id_ = LanePattern::kOneOff;
  U64 lowest_ = 0;  // An offset, as in the pattern.
  U64 span_ = 0;

  // A repeat has one of so many bases from the least, and adds to the words of this page.
  U64 least_base_ = 0;
  U64 bases_ = 0;
  U64* page_ = nullptr;

  // A request's phase is how many bytes its lowest lane is into its sector. For each phase that is
  // known, this has a bit for each sector from that one.
  U32 known_phases_ = 0;
  std::array<U64, kSectorBytes> by_phase_{};
};

}  // namespace warpcheck::internal

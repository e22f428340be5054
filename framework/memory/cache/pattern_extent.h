// Which sectors of global memory a request's lanes touch. An access is aligned to its width, so
// each lane lies in one sector.

#pragma once

#include <array>

#include "memory/cache/sector_set.h"
#include "memory/stream/request_stream.h"

namespace warpcheck::internal {

// Adds the sectors of some of a request's lanes, of which there is at least one.
void AddSectorsOfLanes(const WarpRequest& request, Mask lanes, SectorSet& sectors);

// What is worked out only once for a site's pattern of lanes: how far they reach and, if they lie
// within 64 sectors, which of those they touch.
class PatternExtent {
 public:
  // Makes this the extent of the pattern, which has an active lane. The other functions take
  // requests with that pattern.
  void Follow(const LanePattern& pattern) {
    if (pattern.id != id_ || id_ == LanePattern::kOneOff) [[unlikely]] {
      Learn(pattern);
    }
  }

  // The lowest and the highest of the lanes' addresses.
  U64 Lowest(const WarpRequest& request) const { return request.base + lowest_; }
  U64 Highest(const WarpRequest& request) const { return Lowest(request) + span_; }

  void AddSectors(const WarpRequest& request, SectorSet& sectors) {
    constexpr U64 kInWord = SectorSet::kSectorsInWord;
    if (span_ >= (kInWord - 1) * kSectorBytes) {
      return AddSectorsOfLanes(request, request.pattern->lanes, sectors);
    }
    const U64 first = Lowest(request) / kSectorBytes;
    const U64 phase = Lowest(request) % kSectorBytes;
    if ((known_phases_ >> phase & 1) == 0) [[unlikely]] {
      LearnPhase(*request.pattern, phase);
    }
    const U64 shift = first % kInWord;
    sectors.AddWord(first / kInWord, by_phase_[phase] << shift);
    const U64 carried = by_phase_[phase] >> 1 >> (kInWord - 1 - shift);
    if (carried != 0) sectors.AddWord(first / kInWord + 1, carried);
  }

 private:
  void Learn(const LanePattern& pattern);
  void LearnPhase(const LanePattern& pattern, U64 phase);

  U64 id_ = LanePattern::kOneOff;
  U64 lowest_ = 0;  // An offset, as in the pattern.
  U64 span_ = 0;
  // A request's phase is how many bytes its lowest lane is into its sector. For each phase that is
  // known, this has a bit for each sector from that one.
  U32 known_phases_ = 0;
  std::array<U64, kSectorBytes> by_phase_{};
};

}  // namespace warpcheck::internal

// What the requests of one site cost, and the cache that spares most of them being priced.

#pragma once

#include <algorithm>
#include <vector>

#include <warpcheck/site.h>

#include "memory/rules/rules.h"
#include "memory/stream/copy_shapes.h"
#include "memory/stream/request_stream.h"

namespace warpcheck::internal {

// The lowest and the highest of some addresses.
struct AddressRange {
  U64 lowest = ~U64{0};
  U64 highest = 0;

  bool empty() const { return lowest > highest; }
  void Add(U64 address) { Add({address, address}); }
  void Add(const AddressRange& other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }
};

// The sum over a site's requests of one kind, by one mechanism, in one space. A site has several of
// these if its address is generic, if it is a cp.async, or if it is an atomic that loads before it
// swaps.
struct SiteCost {
  Space space = Space::kGlobal;
  Kind kind = Kind::kLoad;
  Mechanism mechanism = Mechanism::kPlain;
  int width = 0;
  Cost total;
  Cost worst;           // Of the single request with the most excess, the first among equals.
  SampleAccess sample;  // That request's lanes.
  AddressRange reach;   // Of all the requests, in the block's own shared memory.

  void Add(const SiteCost& other);
  // Makes a request the sample if it is the worst so far. It adds nothing to the total.
  void NoteRequest(const Access& access, const Request& request, const Cost& cost);
};

// Completes a Site from its cost, and appends it. It comes with its kernel, its stack and its host
// requests. The shared side of a cp.async must follow its global side.
void AppendSite(Site site, const SiteCost& cost, std::vector<Site>& sites);

// Prices the requests that one site makes on one host thread.
//
// A request's price depends only on its pattern and on its phase, which is its base address modulo
// the period of the rules. So while the pattern stays the same, this just counts the requests of
// each phase. When it changes, one request of each phase is priced, and multiplied by that count.
// Where addresses come from data, a pattern seldom comes twice, so its first request is priced at
// once.
class SiteMeter {
 public:
  SiteMeter(const RequestSite& site, const MemoryRules& rules);

  void Add(const WarpRequest& request) {
    if (request.pattern->id != pattern_id_) [[unlikely]] {
      return AddWithNewPattern(request);
    }
    Count(request.base);
  }

  // Prices what has only been counted so far.
  const std::vector<SiteCost>& Finish();

  const RequestSite& site() const { return *site_; }

 private:
  static constexpr U64 kNoPattern = ~U64{0};

  U64& CountOfPhase(U64 base) { return counts_[(base & phase_mask_) >> phase_shift_]; }
  void Count(U64 base) {
    if (notes_reach_) bases_.Add(base);
    if (CountOfPhase(base)++ == 0) [[unlikely]] {
      examples_.push_back(base);
    }
  }

  void AddWithNewPattern(const WarpRequest& request);
  void Price(const LanePattern& pattern, U64 base, U64 times);
  void PriceCounted();
  void PriceCopies();
  void NoteReach(const LanePattern& pattern, const AddressRange& bases);
  void Charge(const Access& access, const Request& request, U64 times);
  SiteCost& CostOf(const Access& access);

  // What Add reads comes first, to share a line of the host's cache.
  U64 pattern_id_ = kNoPattern;
  U64 phase_mask_ = 0;
  int phase_shift_;
  bool notes_reach_ = false;   // Whether the pattern is in shared memory.
  AddressRange bases_;         // Of the requests that have been counted.
  std::vector<U64> counts_;    // By phase.
  std::vector<U64> examples_;  // One base address for each phase that has a count.

  U64 last_id_ = kNoPattern;  // Of the last request, whether it was counted or priced.
  const RequestSite* site_;
  const MemoryRules* rules_;
  std::vector<SiteCost> costs_;
  AddressRange reach_;
  LanePattern pattern_;
  CopyShapes copies_;  // A cp.async is counted here instead.
};

}  // namespace warpcheck::internal

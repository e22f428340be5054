#include "memory/stream/site_cost.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/host_vectors.h"
#include "memory/rules/volta_prices.h"

namespace warpcheck::internal {
namespace {

bool IsWorse(const Cost& a, const Cost& b) {
  return std::pair(a.transactions - a.ideal_transactions, a.transactions) >
         std::pair(b.transactions - b.ideal_transactions, b.transactions);
}

// The start of the line that holds the request's lowest address.
U64 FirstLineOf(const Request& request) {
  U64 lowest = ~U64{0};
  for (const int lane : Lanes(request.active)) lowest = std::min(lowest, request.addresses[lane]);
  return lowest / kLineBytes * kLineBytes;
}

std::array<S64, kLanes> OffsetsOf(const Request& request) {
  const U64 first_line = FirstLineOf(request);
  std::array<S64, kLanes> offsets;
  offsets.fill(-1);
  for (const int lane : Lanes(request.active)) {
    offsets[lane] = static_cast<S64>(request.addresses[lane] - first_line);
  }
  return offsets;
}

Mask LanesWithAddresses(const Access& access, Mask active) {
  if (access.mechanism != Mechanism::kPlain || access.matrices == 0) return active;
  return active & LanesOfMatrices(access.matrices);
}

// The range of these lanes' addresses in shared memory, from each of the bases. Such addresses
// have 32 bits, in which this vectorises.
AddressRange ReachOf(const Addresses& offsets, Mask lanes, const AddressRange& bases) {
  if (lanes == 0) return {};
  return WithWidestVectors([&] {
    U32 lowest = ~0U;
    U32 highest = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      const U32 address = static_cast<U32>(bases.lowest) + static_cast<U32>(offsets[lane]);
      const U32 active = -(lanes >> lane & 1);
      lowest = std::min(lowest, address | ~active);
      highest = std::max(highest, address & active);
    }
    return AddressRange{lowest, highest + (bases.highest - bases.lowest)};
  });
}

SampleAccess SampleOf(const Access& access, Request request, const Cost& cost) {
  SampleAccess sample{.transactions = cost.transactions,
                      .past_l1 = access.cache == CachePolicy::kPastL1,
                      .reads_parts = access.reads_parts};
  const bool is_shared = access.space == Space::kShared;
  if (const Destinations* to = request.destinations; is_shared && to != nullptr) {
    sample.sources = OffsetsOf(request);
    request = {to->addresses, to->lanes};
  } else if (access.mechanism == Mechanism::kPlain) {
    sample.matrices = access.matrices;
    request.active = LanesWithAddresses(access, request.active);
  }
  sample.offsets = OffsetsOf(request);
  if (is_shared) sample.origin = FirstLineOf(request);
  return sample;
}

}  // namespace

void SiteCost::Add(const SiteCost& other) {
  total.Add(other.total);
  reach.Add(other.reach);
  if (!IsWorse(other.worst, worst)) return;
  worst = other.worst;
  sample = other.sample;
}

void SiteCost::NoteRequest(const Access& access, const Request& request, const Cost& cost) {
  if (request.copy != nullptr || !IsWorse(cost, worst)) return;
  worst = cost;
  sample = SampleOf(access, request, cost);
}

void AppendSite(Site site, const SiteCost& cost, std::vector<Site>& sites) {
  site.space = cost.space;
  site.kind = cost.kind;
  site.mechanism = cost.mechanism;
  site.priced = IsPriced(cost.mechanism);
  site.width = site.priced ? cost.width : 0;
  AddTo(site, cost.total);
  if (site.mechanism == Mechanism::kAsyncCopy && site.space == Space::kShared) {
    site.source_sectors = sites.back().transactions;
    site.ideal_source_sectors = sites.back().ideal_transactions;
  }
  if (cost.worst.transactions != 0) site.sample = cost.sample;
  if (site.sample && site.space == Space::kShared && !cost.reach.empty()) {
    site.sample->reach_start = cost.reach.lowest;
    site.sample->reach_end = cost.reach.highest + site.width;
  }
  sites.push_back(std::move(site));
}

SiteMeter::SiteMeter(const RequestSite& site, const MemoryRules& rules)
    : phase_shift_(std::countr_zero(site.alignment)), site_(&site), rules_(&rules) {}

const std::vector<SiteCost>& SiteMeter::Finish() {
  PriceCounted();
  PriceCopies();
  for (SiteCost& cost : costs_) cost.reach = reach_;
  return costs_;
}

void SiteMeter::PriceCounted() {
  pattern_id_ = kNoPattern;
  if (examples_.empty()) return;
  for (const U64 base : examples_) Price(pattern_, base, std::exchange(CountOfPhase(base), 0));
  NoteReach(pattern_, std::exchange(bases_, {}));
  examples_.clear();
}

void SiteMeter::AddWithNewPattern(const WarpRequest& request) {
  if (const Destinations* to = request.pattern->destinations) {
    reach_.Add(ReachOf(to->addresses, to->lanes, {0, 0}));
    copies_.Add(request);
    if (copies_.full()) PriceCopies();
    return;
  }
  PriceCounted();
  const U64 id = request.pattern->id;
  if (std::exchange(last_id_, id) != id || id == LanePattern::kOneOff) {
    NoteReach(*request.pattern, {request.base, request.base});
    return Price(*request.pattern, request.base, 1);
  }
  pattern_ = *request.pattern;
  pattern_id_ = pattern_.id;
  notes_reach_ = pattern_.space == Space::kShared;
  phase_mask_ = rules_->Period(pattern_.space) - 1;
  counts_.resize((phase_mask_ >> phase_shift_) + 1);
  Count(request.base);
}

void SiteMeter::Price(const LanePattern& pattern, U64 base, U64 times) {
  Access access = site_->access;
  access.space = pattern.space;
  if (pattern.is_remote) access.mechanism = Mechanism::kRemoteShared;
  const Addresses addresses = pattern.At(base);
  const Request request{addresses, pattern.lanes, pattern.destinations, pattern.copy};
  if (access.kind != Kind::kAtomic || site_->access.mechanism != Mechanism::kPlain)
    return Charge(access, request, times);
  ForEachRequestOfAtomic(
      site_->atomic, access, request,
      [this, times](const Access& part, const Request& made) { Charge(part, made, times); });
}

void SiteMeter::PriceCopies() {
  for (const auto& [shape, hash, times, destinations] : copies_.counted()) {
    const Request request{shape.sources, shape.reading, &destinations};
    Access access = site_->access;
    access.space = Space::kGlobal;
    if (shape.reading == 0) {
      CostOf(access).total.requests += times;
    } else {
      Charge(access, request, times);
    }
    access.space = Space::kShared;
    access.kind = Kind::kStore;
    Charge(access, request, times);
  }
  copies_.Clear();
}

void SiteMeter::NoteReach(const LanePattern& pattern, const AddressRange& bases) {
  if (pattern.space != Space::kShared || pattern.is_remote) return;
  const Mask lanes = LanesWithAddresses(site_->access, pattern.lanes);
  if (pattern.extent && lanes == pattern.lanes) {
    reach_.Add({bases.lowest + pattern.extent->first, bases.highest + pattern.extent->second});
  } else {
    reach_.Add(ReachOf(pattern.offsets, lanes, bases));
  }
}

void SiteMeter::Charge(const Access& access, const Request& request, U64 times) {
  SiteCost& sum = CostOf(access);
  const Cost cost = rules_->CostOf(access, request);
  if (times == 1) {
    sum.total.Add(cost);  // As for all addresses that come from data. It needs no multiplication.
  } else {
    sum.total.Add(cost, times);
  }
  sum.NoteRequest(access, request, cost);
}

SiteCost& SiteMeter::CostOf(const Access& access) {
  for (SiteCost& cost : costs_) {
    if (cost.space == access.space && cost.kind == access.kind &&
        cost.mechanism == access.mechanism)
      return cost;
  }
  return costs_.emplace_back(SiteCost{access.space, access.kind, access.mechanism, access.width});
}

}  // namespace warpcheck::internal

#include "memory/stream/site_cost.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace warpcheck::internal {
namespace {

bool IsWorse(const Cost& a, const Cost& b) {
  return std::pair(a.transactions - a.ideal_transactions, a.transactions) >
         std::pair(b.transactions - b.ideal_transactions, b.transactions);
}

SampleAccess SampleOf(const Request& request) {
  U64 lowest = ~U64{0};
  for (const int lane : Lanes(request.active)) lowest = std::min(lowest, request.addresses[lane]);
  SampleAccess sample;
  sample.offsets.fill(-1);
  for (const int lane : Lanes(request.active)) {
    sample.offsets[lane] = static_cast<S64>(request.addresses[lane] - lowest / 128 * 128);
  }
  return sample;
}

}  // namespace

void SiteCost::Add(const SiteCost& other) {
  total.Add(other.total);
  if (!IsWorse(other.worst, worst)) return;
  worst = other.worst;
  sample = other.sample;
}

SiteMeter::SiteMeter(const RequestSite& site, const MemoryRules& rules)
    : phase_shift_(std::countr_zero(site.alignment)), site_(&site), rules_(&rules) {}

const std::vector<SiteCost>& SiteMeter::Finish() {
  for (const U64 base : examples_) Price(pattern_, base, std::exchange(CountOfPhase(base), 0));
  examples_.clear();
  PriceCopies();
  pattern_id_ = kNoPattern;
  return costs_;
}

void SiteMeter::AddWithNewPattern(const WarpRequest& request) {
  if (request.pattern->destinations != nullptr) {
    copies_.Add(request);
    if (copies_.full()) PriceCopies();
    return;
  }
  Finish();
  if (request.pattern->id == LanePattern::kOneOff) return Price(*request.pattern, request.base, 1);
  pattern_ = *request.pattern;
  pattern_id_ = pattern_.id;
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
  for (const auto& [shape, hash, times] : copies_.counted()) {
    const Request request{shape.sources, shape.reading, &shape.destinations};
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

void SiteMeter::Charge(const Access& access, const Request& request, U64 times) {
  SiteCost& sum = CostOf(access);
  const Cost cost = rules_->CostOf(access, request);
  sum.total.Add(cost, times);
  if (request.copy != nullptr || !IsWorse(cost, sum.worst)) return;
  sum.worst = cost;
  const Destinations* to = access.space == Space::kShared ? request.destinations : nullptr;
  sum.sample = SampleOf(to != nullptr ? Request{to->addresses, to->lanes} : request);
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

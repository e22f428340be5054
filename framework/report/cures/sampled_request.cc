#include "report/cures/sampled_request.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <set>

#include <fmt/core.h>

#include "chips/architectures.h"
#include "core/text.h"
#include "memory/rules/rules.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

// Fills in the addresses of a sample's active lanes, and returns those lanes.
Mask ReadLanes(const std::array<std::int64_t, kLanes>& offsets, U64 origin, Addresses& addresses) {
  Mask lanes = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    if (offsets[lane] < 0) continue;
    lanes |= LaneBit(lane);
    addresses[lane] = origin + offsets[lane];
  }
  return lanes;
}

std::set<U64> DistinctAddresses(const Addresses& addresses, Mask lanes) {
  std::set<U64> distinct;
  for (const int lane : Lanes(lanes)) distinct.insert(addresses[lane]);
  return distinct;
}

Addresses WithoutGaps(Addresses addresses, Mask lanes, int width) {
  const std::set<U64> distinct = DistinctAddresses(addresses, lanes);
  for (const int lane : Lanes(lanes)) {
    addresses[lane] = std::distance(distinct.begin(), distinct.find(addresses[lane])) * width;
  }
  return addresses;
}

// A Profile may come from a file, so this checks what the rules take for granted.
bool CanBePriced(const Site& site) {
  constexpr int kWidestAccess = 32;
  constexpr int kMostMatrices = 4;
  const SampleAccess& sample = *site.sample;
  const bool is_copy = site.mechanism == Mechanism::kAsyncCopy;
  if (site.space == Space::kLocal || (site.mechanism != Mechanism::kPlain && !is_copy))
    return false;
  if (sample.sources.has_value() != (is_copy && site.space == Space::kShared)) return false;
  if (!std::has_single_bit(static_cast<unsigned>(site.width)) || site.width > kWidestAccess ||
      sample.matrices < 0 || sample.matrices > kMostMatrices || sample.origin % site.width != 0) {
    return false;
  }
  const auto is_misaligned = [&](std::int64_t at) { return at >= 0 && at % site.width != 0; };
  return std::ranges::max(sample.offsets) >= 0 &&
         std::ranges::none_of(sample.offsets, is_misaligned) &&
         (!sample.sources || std::ranges::none_of(*sample.sources, is_misaligned));
}

}  // namespace

SampledRequest::SampledRequest(const Site& site, const MemoryRules& rules)
    : site_(&site), rules_(&rules) {
  const SampleAccess& sample = *site.sample;
  lanes_ = ReadLanes(sample.offsets, sample.origin, addresses_);
  if (sample.sources) reading_lanes_ = ReadLanes(*sample.sources, 0, sources_);
  // The global side of a cp.async is priced as a load, since its sample lacks the destinations.
  access_ = {.space = site.space,
             .kind = site.kind,
             .width = site.width,
             .cache = sample.past_l1 ? CachePolicy::kPastL1 : CachePolicy::kDefault,
             .matrices = sample.matrices,
             .mechanism = sample.sources ? Mechanism::kAsyncCopy : Mechanism::kPlain,
             .reads_parts = sample.reads_parts};
}

std::optional<SampledRequest> SampledRequest::Of(const Site& site, const Origin& origin) {
  const Architecture* architecture = FindArchitecture(origin.arch);
  if (architecture == nullptr || !site.sample || !CanBePriced(site)) return std::nullopt;
  SampledRequest request(site, *architecture->rules);
  // A sample does not name the form of an atomic, but its cost does.
  for (const AtomicForm form :
       {AtomicForm::kSerial, AtomicForm::kCounted, AtomicForm::kCompareAndSwap}) {
    request.access_.atomic = form;
    request.cost_ = request.CostAt(request.addresses_);
    if (request.cost_.transactions == site.sample->transactions) return request;
    if (site.kind != Kind::kAtomic) break;
  }
  return std::nullopt;
}

Cost SampledRequest::Price(const Addresses& addresses, const Addresses& sources) const {
  if (access_.mechanism == Mechanism::kPlain) return rules_->CostOf(access_, {addresses, lanes_});
  const Destinations destinations{.lanes = lanes_, .addresses = addresses};
  return rules_->CostOf(access_, {sources, reading_lanes_, &destinations});
}

Cost SampledRequest::CostAt(const Addresses& addresses) const { return Price(addresses, sources_); }

Cost SampledRequest::CostAsVectors(const Addresses& addresses, int bytes) const {
  Access wide = access_;
  wide.width = bytes;
  return rules_->CostOf(wide, {addresses, lanes_});
}

Cost SampledRequest::CostWithPackedSource() const {
  return Price(addresses_, WithoutGaps(sources_, reading_lanes_, site_->width));
}

Addresses SampledRequest::Packed() const { return WithoutGaps(addresses_, lanes_, site_->width); }

std::vector<ByteRun> SampledRequest::Runs() const {
  std::vector<ByteRun> runs;
  for (const U64 address : DistinctAddresses(addresses_, lanes_)) {
    if (runs.empty() || runs.back().end() != address) runs.push_back({.start = address});
    runs.back().bytes += site_->width;
  }
  return runs;
}

std::string SampledRequest::DescribeEffect(U64 before, U64 after) const {
  const bool is_typical = cost_.transactions * site_->requests == site_->transactions;
  return fmt::format("{} → {}{}", before, FormatCount(after, TransactionNoun(*site_)),
                     is_typical ? "" : " in the sampled request");
}

}  // namespace warpcheck::internal

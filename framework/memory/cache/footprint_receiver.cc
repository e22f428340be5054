#include "memory/cache/footprint_receiver.h"

#include <algorithm>

#include "memory/cache/pattern_extent.h"
#include "memory/rules/bulk_copy.h"
#include "memory/rules/rules.h"

namespace warpcheck::internal {

class FootprintReceiver::Channel final : public RequestChannel {
 public:
  explicit Channel(FootprintReceiver& receiver)
      : receiver_(receiver), buffers_(receiver.footprints_.buffers()) {}

  void AddSite(const RequestSite& site) override {
    const Mechanism mechanism = site.access.mechanism;
    sites_.push_back({.has_addresses = IsPriced(mechanism) && mechanism != Mechanism::kConstant,
                      .loads_too = site.atomic.LoopsIn(Space::kGlobal)});
  }

  void Receive(U64 block, std::span<const WarpRequest> batch) override {
    for (const WarpRequest& request : batch) {
      const LanePattern& pattern = *request.pattern;
      if (pattern.space != Space::kGlobal || pattern.lanes == 0) continue;
      FollowedSite& site = sites_[request.site->number];
      if (!site.has_addresses) continue;
      if (pattern.copy != nullptr) {
        AddCopy(block, request, site);
      } else {
        AddRequest(block, request, site);
      }
    }
    Price(block);
  }

  void Finish() override {
    for (const auto& [buffer, share] : shares_) {
      receiver_.footprints_.Add(buffer, Kind::kLoad, share.read);
      receiver_.footprints_.Add(buffer, Kind::kStore, share.written);
      if (share.pricer) share.pricer->Finish();
    }
  }

 private:
  // One channel's traffic on one buffer, or on the memory in none.
  struct BufferShare {
    SectorSet read;
    SectorSet written;
    std::unique_ptr<RequestChannel> pricer;  // Null for the memory in no buffer.
    // The pricer's own copies of the sites that have reached the buffer, since it numbers them
    // anew. They are by the original's number.
    std::map<std::size_t, RequestSite> sites;
    std::vector<WarpRequest> unpriced;
  };

  // Where the requests of one site go while they stay in one range of addresses.
  struct Route {
    BufferMap::Range range;
    BufferShare* share = nullptr;
    SectorSet* sectors = nullptr;
    const RequestSite* priced_as = nullptr;  // Null if the share has no pricer.
  };

  struct FollowedSite {
    bool has_addresses = false;  // Textures and constant memory have none in global memory.
    bool loads_too = false;      // An atomic that the hardware lacks loads its word first.
    Route route;                 // That of its last request.
    PatternExtent extent;
  };

  void AddRequest(U64 block, const WarpRequest& request, FollowedSite& site) {
    site.extent.Follow(*request.pattern);
    const Route& route = RouteOf(request, site, site.extent.Lowest(request));
    if (site.extent.Highest(request) >= route.range.end) [[unlikely]] {
      return AddInParts(block, request, site);
    }
    site.extent.AddSectors(request, *route.sectors);
    if (site.loads_too) site.extent.AddSectors(request, route.share->read);
    Forward(route, *request.pattern, request.base);
  }

  // Makes a request of its own of the lanes that reach each range.
  void AddInParts(U64 block, const WarpRequest& request, FollowedSite& site) {
    const LanePattern& whole = *request.pattern;
    const Addresses addresses = request.addresses();
    LanePattern part = whole;
    part.id = LanePattern::kOneOff;
    Destinations destinations;
    for (Mask rest = whole.lanes; rest != 0; rest &= ~part.lanes) {
      const Route& route = RouteOf(request, site, addresses[FirstLane(rest)]);
      part.lanes = 0;
      for (const int lane : Lanes(rest)) {
        if (route.range.Holds(addresses[lane])) part.lanes |= LaneBit(lane);
      }
      if (whole.destinations != nullptr) {
        destinations = {.lanes = part.lanes, .addresses = whole.destinations->addresses};
        part.destinations = &destinations;
      }
      AddSectorsOfLanes(request, part.lanes, *route.sectors);
      if (site.loads_too) AddSectorsOfLanes(request, part.lanes, route.share->read);
      Forward(route, part, request.base);
      Price(block);
    }
  }

  // Makes a copy of its own of the bytes that lie in each range. What a load fills in, for lack of
  // tensor, goes with its first bytes.
  void AddCopy(U64 block, const WarpRequest& request, FollowedSite& site) {
    BulkCopy copy = *request.pattern->copy;
    const LanePattern part{.lanes = request.pattern->lanes, .copy = &copy};
    rest_.assign(copy.ranges.begin(), copy.ranges.end());
    while (!rest_.empty()) {
      const Route& route = RouteOf(request, site, rest_.front().address);
      TakeBytesIn(route.range);
      for (const ByteRange& bytes : taken_) route.sectors->AddBytes(bytes.address, bytes.bytes);
      copy.ranges = taken_;
      Forward(route, part, request.base);
      Price(block);
      copy.filled = {};
    }
  }

  // Moves the bytes that lie in the range from rest_ to taken_.
  void TakeBytesIn(const BufferMap::Range& range) {
    const auto add = [](std::vector<ByteRange>& to, const ByteRange& from, U64 begin, U64 end) {
      begin = std::max(begin, from.address);
      end = std::min(end, from.end());
      if (begin >= end) return;
      to.push_back({.address = begin,
                    .shared_address = from.shared_address + static_cast<U32>(begin - from.address),
                    .bytes = static_cast<U32>(end - begin)});
    };
    taken_.clear();
    std::vector<ByteRange> others;
    for (const ByteRange& bytes : rest_) {
      add(others, bytes, 0, range.begin);
      add(taken_, bytes, range.begin, range.end);
      add(others, bytes, range.end, bytes.end());
    }
    rest_.assign(others.begin(), others.end());
  }

  const Route& RouteOf(const WarpRequest& request, FollowedSite& site, U64 address) {
    if (!site.route.range.Holds(address)) [[unlikely]] {
      site.route = FindRoute(*request.site, address);
    }
    return site.route;
  }

  Route FindRoute(const RequestSite& site, U64 address) {
    const BufferMap::Range range = buffers_.RangeAt(address);
    BufferShare& share = shares_[range.buffer];
    Route route{.range = range,
                .share = &share,
                .sectors = site.access.kind == Kind::kLoad ? &share.read : &share.written};
    if (!range.buffer) return route;
    if (!share.pricer) share.pricer = receiver_.OpenPricer(*range.buffer);
    const auto [copy, is_new] = share.sites.try_emplace(site.number, site);
    if (is_new) {
      copy->second.number = share.sites.size() - 1;
      share.pricer->AddSite(copy->second);
    }
    route.priced_as = &copy->second;
    return route;
  }

  // Leaves a request for the buffer's pricer. Its pattern must last until Price is called.
  void Forward(const Route& route, const LanePattern& pattern, U64 base) {
    if (route.priced_as == nullptr) return;
    if (route.share->unpriced.empty()) waiting_.push_back(route.share);
    route.share->unpriced.push_back({route.priced_as, &pattern, base});
  }

  void Price(U64 block) {
    for (BufferShare* share : waiting_) {
      share->pricer->Receive(block, share->unpriced);
      share->unpriced.clear();
    }
    waiting_.clear();
  }

  FootprintReceiver& receiver_;
  const BufferMap& buffers_;
  std::vector<FollowedSite> sites_;  // By the site's number.
  std::map<BufferIndex, BufferShare> shares_;
  std::vector<BufferShare*> waiting_;  // Those that have unpriced requests.
  // The bytes of the bulk copy that is being divided. They are members to spare allocations.
  std::vector<ByteRange> rest_;
  std::vector<ByteRange> taken_;
};

void FootprintReceiver::SetHostMemory(std::map<U64, U64> ranges) {
  if (ranges == host_memory_) return;
  host_memory_ = std::move(ranges);
  for (auto& [buffer, pricer] : pricers_) pricer.SetHostMemory(host_memory_);
}

std::unique_ptr<RequestChannel> FootprintReceiver::Open() {
  return std::make_unique<Channel>(*this);
}

std::unique_ptr<RequestChannel> FootprintReceiver::OpenPricer(std::size_t buffer) {
  const std::lock_guard lock(mutex_);
  const auto [pricer, is_new] = pricers_.try_emplace(buffer, std::string(), rules_);
  if (is_new) pricer->second.SetHostMemory(host_memory_);
  return pricer->second.Open();
}

std::vector<Site> FootprintReceiver::SitesOf(std::size_t buffer) const {
  const auto pricer = pricers_.find(buffer);
  if (pricer == pricers_.end()) return {};
  std::vector<Site> sites = pricer->second.Sites();
  std::erase_if(sites, [](const Site& site) { return site.space != Space::kGlobal; });
  return sites;
}

}  // namespace warpcheck::internal

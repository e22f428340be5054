#include "memory/cache/footprint_receiver.h"

#include <algorithm>

#include "memory/cache/pattern_extent.h"
#include "memory/rules/bulk_copy.h"
#include "memory/rules/rules.h"

namespace warpcheck::internal {

// Follows the requests of one host thread.
class FootprintReceiver::Channel final : public RequestChannel {
 public:
  explicit Channel(FootprintReceiver& receiver)
      : receiver_(receiver), whole_(receiver.whole_.Open()) {}

  void AddSite(const RequestSite& site) override {
    const Mechanism mechanism = site.access.mechanism;
    sites_.push_back({.has_addresses = IsPriced(mechanism) && mechanism != Mechanism::kConstant,
                      .loads_too = site.atomic.LoopsIn(Space::kGlobal)});
    whole_->AddSite(site);
  }

  void Receive(U64 block, std::span<const WarpRequest> batch) override {
    block_ = block;
    FollowedSite* const sites = sites_.data();
    const WarpRequest* unpriced = batch.data();  // The start of a run that no buffer has taken.
    for (const WarpRequest& request : batch) {
      if (request.pattern->space != Space::kGlobal) continue;
      FollowedSite& site = sites[request.site->number];
      if (site.extent.Repeats(request)) [[likely]] {
        site.extent.AddRepeat(request);
      } else if (!AddAnew(request, site)) {
        continue;
      }
      if (site.priced_as == nullptr) continue;
      std::vector<WarpRequest>& waiting = site.share->waiting;
      if (waiting.empty()) shares_with_waiting_.push_back(site.share);
      waiting.push_back({site.priced_as, request.pattern, request.base});
      if (unpriced != &request) whole_->Receive(block, {unpriced, &request});
      unpriced = &request + 1;
    }
    if (const WarpRequest* end = batch.data() + batch.size(); unpriced != end)
      whole_->Receive(block, {unpriced, end});
    for (BufferShare* share : shares_with_waiting_) {
      share->inside.channel->Receive(block, share->waiting);
      share->waiting.clear();
    }
    shares_with_waiting_.clear();
  }

  void Finish() override {
    whole_->Finish();
    for (auto& [buffer, share] : shares_) {
      receiver_.footprints_.Take(buffer, Kind::kLoad, share.read);
      receiver_.footprints_.Take(buffer, Kind::kStore, share.written);
      if (share.inside.channel) share.inside.channel->Finish();
      if (share.parts.channel) share.parts.channel->Finish();
    }
  }

 private:
  // A channel to a buffer's pricer, which hears only of the sites that reach the buffer.
  struct PricerChannel {
    // The copy of a site that has this channel's own number for it.
    const RequestSite& Own(const RequestSite& site) {
      const auto [copy, is_new] = sites.try_emplace(site.number, site);
      if (is_new) {
        copy->second.number = sites.size() - 1;
        channel->AddSite(copy->second);
      }
      return copy->second;
    }

    std::map<std::size_t, RequestSite> sites;  // By the original's number.
    std::unique_ptr<RequestChannel> channel;   // Null until it is needed.
  };

  // This thread's traffic on one buffer, or on the memory in none.
  struct BufferShare {
    SectorSet read;
    SectorSet written;
    PricerChannel inside;  // For requests that lie in the buffer. Their costs go to the whole too.
    PricerChannel parts;   // For the buffer's part of other requests.
    std::vector<WarpRequest> waiting;  // For `inside`, until the end of the batch.
  };

  struct FollowedSite {
    SectorSet& sectors(const RequestSite& site) const {
      return site.access.kind == Kind::kLoad ? share->read : share->written;
    }

    bool has_addresses = false;  // Textures and constant memory have none in global memory.
    bool loads_too = false;      // An atomic that the hardware lacks loads its word first.
    // Where it last went.
    BufferMap::Range range;
    BufferShare* share = nullptr;
    const RequestSite* priced_as = nullptr;  // By the share's `inside`. Null if that is no buffer.
    PatternExtent extent;
  };

  // Adds the sectors of a request that is no repeat. Returns whether it lies in one range, which is
  // then the site's. Otherwise each buffer has been given its part.
  [[gnu::noinline]] bool AddAnew(const WarpRequest& request, FollowedSite& site) {
    if (!site.has_addresses || request.pattern->lanes == 0) return false;
    site.extent.Follow(*request.pattern);
    if (request.pattern->copy != nullptr) return AddCopy(request, site);
    MoveTo(site.extent.Lowest(request), *request.site, site);
    if (site.extent.Highest(request) >= site.range.end) {
      AddInParts(request, site);
      return false;
    }
    if (site.loads_too) {
      AddLanes(request, request.pattern->lanes, site);
    } else {
      site.extent.Add(request, site.range, site.sectors(*request.site));
    }
    return true;
  }

  static void AddLanes(const WarpRequest& request, Mask lanes, const FollowedSite& site) {
    AddSectorsOfLanes(request, lanes, site.sectors(*request.site));
    if (site.loads_too) AddSectorsOfLanes(request, lanes, site.share->read);
  }

  // Makes a request of its own of the lanes that reach each range.
  void AddInParts(const WarpRequest& request, FollowedSite& site) {
    const LanePattern& whole = *request.pattern;
    const Addresses addresses = request.addresses();
    LanePattern part = whole;
    part.id = LanePattern::kOneOff;
    part.extent.reset();
    Destinations destinations;
    for (Mask rest = whole.lanes; rest != 0; rest &= ~part.lanes) {
      MoveTo(addresses[FirstLane(rest)], *request.site, site);
      part.lanes = 0;
      for (const int lane : Lanes(rest)) {
        if (site.range.Holds(addresses[lane])) part.lanes |= LaneBit(lane);
      }
      if (whole.destinations != nullptr) {
        destinations = {.lanes = part.lanes, .addresses = whole.destinations->addresses};
        part.destinations = &destinations;
      }
      AddLanes(request, part.lanes, site);
      PricePart(request, part, site);
    }
  }

  // Like AddAnew. It makes a copy of its own of the bytes that lie in each range, and what a load
  // fills in, for lack of tensor, goes with its first bytes.
  bool AddCopy(const WarpRequest& request, FollowedSite& site) {
    BulkCopy copy = *request.pattern->copy;
    const LanePattern part{.lanes = request.pattern->lanes, .copy = &copy};
    rest_.assign(copy.ranges.begin(), copy.ranges.end());
    for (bool is_first = true; !rest_.empty(); is_first = false) {
      MoveTo(rest_.front().address, *request.site, site);
      TakeBytesIn(site.range);
      SectorSet& sectors = site.sectors(*request.site);
      for (const ByteRange& bytes : taken_) sectors.AddBytes(bytes.address, bytes.bytes);
      if (is_first && rest_.empty()) return true;
      copy.ranges = taken_;
      PricePart(request, part, site);
      copy.filled = {};
    }
    return false;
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

  // Points the site at the range that holds the address.
  void MoveTo(U64 address, const RequestSite& original, FollowedSite& site) {
    if (site.range.Holds(address)) return;
    site.range = receiver_.footprints_.buffers().RangeAt(address);
    site.share = &shares_[site.range.buffer];
    site.priced_as = nullptr;
    if (!site.range.buffer) return;
    PricerChannel& inside = site.share->inside;
    if (!inside.channel)
      inside.channel = receiver_.PricerOf(*site.range.buffer).OpenAlsoFor(receiver_.whole_);
    site.priced_as = &inside.Own(original);
  }

  void PricePart(const WarpRequest& request, const LanePattern& part, const FollowedSite& site) {
    if (!site.range.buffer) return;
    PricerChannel& parts = site.share->parts;
    if (!parts.channel) parts.channel = receiver_.PricerOf(*site.range.buffer).Open();
    const WarpRequest own{&parts.Own(*request.site), &part, request.base};
    parts.channel->Receive(block_, {&own, 1});
  }

  FootprintReceiver& receiver_;
  const std::unique_ptr<RequestChannel> whole_;  // For the requests that lie in no one buffer.
  U64 block_ = 0;
  std::vector<FollowedSite> sites_;  // By the site's number.
  std::map<BufferIndex, BufferShare> shares_;
  std::vector<BufferShare*> shares_with_waiting_;
  // The bytes of the bulk copy that is being divided. They are members to spare allocations.
  std::vector<ByteRange> rest_;
  std::vector<ByteRange> taken_;
};

void FootprintReceiver::SetHostMemory(SharedRanges ranges) {
  if (ranges == host_memory_) return;
  host_memory_ = std::move(ranges);
  for (auto& [buffer, pricer] : pricers_) pricer.SetHostMemory(host_memory_);
}

std::unique_ptr<RequestChannel> FootprintReceiver::Open() {
  return std::make_unique<Channel>(*this);
}

SitePricer& FootprintReceiver::PricerOf(std::size_t buffer) {
  const std::lock_guard lock(mutex_);
  const auto [pricer, is_new] = pricers_.try_emplace(buffer, std::string(), rules_);
  if (is_new) pricer->second.SetHostMemory(host_memory_);
  return pricer->second;
}

std::vector<Site> FootprintReceiver::SitesOf(std::size_t buffer) const {
  const auto pricer = pricers_.find(buffer);
  if (pricer == pricers_.end()) return {};
  std::vector<Site> sites = pricer->second.Sites();
  std::erase_if(sites, [](const Site& site) { return site.space != Space::kGlobal; });
  return sites;
}

}  // namespace warpcheck::internal

#include "memory/stream/site_pricer.h"

#include <bit>
#include <iterator>
#include <utility>

namespace warpcheck::internal {

class SitePricer::Channel final : public RequestChannel {
 public:
  Channel(SitePricer& pricer, SitePricer* other) : pricer_(pricer), other_(other) {}

  void AddSite(const RequestSite& site) override {
    meters_.emplace_back(site, pricer_.rules_);
    host_requests_.push_back(0);
  }

  void Receive(U64 /*block*/, std::span<const WarpRequest> batch) override {
    SiteMeter* const meters = meters_.data();
    for (const WarpRequest& request : batch) meters[request.site->number].Add(request);
    if (!pricer_.host_memory_) return;
    for (const WarpRequest& request : batch) {
      if (pricer_.ReachesHostMemory(request)) ++host_requests_[request.site->number];
    }
  }

  void Finish() override {
    pricer_.Merge(meters_, host_requests_);
    if (other_ != nullptr) other_->Merge(meters_, host_requests_);
  }

 private:
  SitePricer& pricer_;
  SitePricer* const other_;
  std::vector<SiteMeter> meters_;   // By the site's number,
  std::vector<U64> host_requests_;  // as are these.
};

SitePricer::SitePricer(std::string kernel_name, const MemoryRules& rules)
    : kernel_name_(std::move(kernel_name)), rules_(rules) {}

std::unique_ptr<RequestChannel> SitePricer::Open() {
  return std::make_unique<Channel>(*this, nullptr);
}

std::unique_ptr<RequestChannel> SitePricer::OpenAlsoFor(SitePricer& other) {
  return std::make_unique<Channel>(*this, &other);
}

// A request goes by its first lane, since its lanes seldom reach more than one allocation.
bool SitePricer::ReachesHostMemory(const WarpRequest& request) const {
  const LanePattern& pattern = *request.pattern;
  if (pattern.space != Space::kGlobal || pattern.lanes == 0) return false;
  const U64 address = request.base + pattern.offsets[std::countr_zero(pattern.lanes)];
  const auto next = host_memory_->upper_bound(address);
  return next != host_memory_->begin() && address < std::prev(next)->second;
}

void SitePricer::Merge(std::vector<SiteMeter>& meters, std::span<const U64> host_requests) {
  const std::lock_guard lock(mutex_);
  for (SiteMeter& meter : meters) {
    const RequestSite& site = meter.site();
    U64 to_host = host_requests[site.number];
    for (const SiteCost& cost : meter.Finish()) {
      AddCost(site, cost);
      if (to_host == 0 || cost.space != Space::kGlobal) continue;
      totals_.at({site.position, cost.space, cost.kind, cost.mechanism}).site.host_requests +=
          std::exchange(to_host, 0);
    }
    for (const Gap& gap : site.gaps) AddGap(site, gap);
  }
}

void SitePricer::AddCost(const RequestSite& site, const SiteCost& cost) {
  if (cost.space == Space::kLocal && !counts_local_) return;
  const auto [total, is_new] =
      totals_.try_emplace({site.position, cost.space, cost.kind, cost.mechanism});
  if (is_new) {
    total->second = {.site = {.kernel = kernel_name_, .stack = site.find_stack()}, .cost = cost};
  } else {
    total->second.cost.Add(cost);
  }
}

void SitePricer::AddGap(const RequestSite& site, const Gap& gap) {
  const auto [added, is_new] =
      gaps_.try_emplace({site.position, gap.space, gap.kind, gap.mechanism}, gap);
  if (!is_new) return;
  added->second.kernel = kernel_name_;
  added->second.stack = site.find_stack();
}

std::vector<Site> SitePricer::Sites() const {
  std::vector<Site> sites;
  for (const auto& [key, total] : totals_) AppendSite(total.site, total.cost, sites);
  return sites;
}

std::vector<Gap> SitePricer::Gaps() const {
  std::vector<Gap> gaps;
  gaps.reserve(gaps_.size());
  for (const auto& [key, gap] : gaps_) gaps.push_back(gap);
  return gaps;
}

U64 SitePricer::bank_reads() const {
  U64 reads = 0;
  for (const auto& [key, total] : totals_) reads += total.cost.total.bank_reads;
  return reads;
}

}  // namespace warpcheck::internal

// The receiver that turns a kernel's requests into the Sites of a Profile.

#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <warpcheck/measurement.h>

#include "memory/stream/request_stream.h"
#include "memory/stream/site_cost.h"

namespace warpcheck::internal {

// The end of each of some ranges of addresses, by its start. Null stands for none.
using SharedRanges = std::shared_ptr<const std::map<U64, U64>>;

// Prices the requests of one kernel, and sums them for each instruction over all of its launches,
// so that its size does not grow with their number.
//
//   SitePricer pricer("transpose", kVoltaRules);
//   program.Run(kernel, launch, heap, {&pricer});
//   std::vector<Site> sites = pricer.Sites();
//
// It must outlive its channels, and may be read only between launches.
class SitePricer final : public RequestReceiver {
 public:
  SitePricer(std::string kernel_name, const MemoryRules& rules);

  // For a kernel whose local arrays ptxas has turned into registers. Call it before any launch.
  void IgnoreLocalMemory() { counts_local_ = false; }

  // Has the requests of later launches counted in Site::host_requests if they reach this memory.
  void SetHostMemory(SharedRanges ranges) { host_memory_ = std::move(ranges); }

  std::unique_ptr<RequestChannel> Open() override;
  // Opens a channel whose costs go to another pricer of the same kernel as well.
  std::unique_ptr<RequestChannel> OpenAlsoFor(SitePricer& other);

  // Both are in program order.
  std::vector<Site> Sites() const;
  std::vector<Gap> Gaps() const;

  U64 bank_reads() const;

 private:
  class Channel;

  // It begins with RequestSite::position.
  using Key = std::tuple<std::vector<U32>, Space, Kind, Mechanism>;

  struct Total {
    Site site;  // As AppendSite takes it.
    SiteCost cost;
  };

  bool ReachesHostMemory(const WarpRequest& request) const;
  void Merge(std::vector<SiteMeter>& meters, std::span<const U64> host_requests);
  void AddCost(const RequestSite& site, const SiteCost& cost);
  void AddGap(const RequestSite& site, const Gap& gap);

  const std::string kernel_name_;
  const MemoryRules& rules_;
  bool counts_local_ = true;
  SharedRanges host_memory_;

  std::mutex mutex_;  // For channels that finish at the same time.
  std::map<Key, Total> totals_;
  std::map<Key, Gap> gaps_;
};

}  // namespace warpcheck::internal

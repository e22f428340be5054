// The receiver that finds footprints, and the traffic on each named buffer.

#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "memory/cache/footprints.h"
#include "memory/stream/request_stream.h"
#include "memory/stream/site_pricer.h"

namespace warpcheck::internal {

// Adds the sectors that one kernel's requests touch to a measurement's Footprints, and prices the
// lanes that reach each buffer as if the others had been inactive.
//
// It takes the place of the kernel's SitePricer among a launch's receivers, and sees to it that the
// pricer gets every cost. So a request that lies in one buffer is priced only once for both.
//
// It must outlive its channels, and may be read only between launches.
class FootprintReceiver final : public RequestReceiver {
 public:
  FootprintReceiver(Footprints& footprints, SitePricer& whole, const MemoryRules& rules)
      : footprints_(footprints), whole_(whole), rules_(rules) {}

  // As in SitePricer.
  void SetHostMemory(SharedRanges ranges);

  std::unique_ptr<RequestChannel> Open() override;

  // The sites in global memory that reached a buffer, in program order and with no kernel's name.
  std::vector<Site> SitesOf(std::size_t buffer) const;

 private:
  class Channel;

  SitePricer& PricerOf(std::size_t buffer);

  Footprints& footprints_;
  SitePricer& whole_;
  const MemoryRules& rules_;
  SharedRanges host_memory_;

  std::mutex mutex_;                           // For channels that reach a buffer at the same time.
  std::map<std::size_t, SitePricer> pricers_;  // For the buffers that have been reached.
};

}  // namespace warpcheck::internal

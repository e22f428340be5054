// Collects the model's launches into a Measurement.

#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include <warpcheck/measurement.h>

#include "memory/stream/site_pricer.h"
#include "model/device/device.h"

namespace warpcheck::internal::model {

// Counts the device's launches, from any thread, for as long as it exists. It has a SitePricer for
// each kernel, to which the machine sends that kernel's requests. A device has at most one at a
// time.
class Recording {
 public:
  explicit Recording(Device& device);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // Notes a launch, and returns the receivers that its requests should go to. The caller holds the
  // device's lock.
  std::vector<RequestReceiver*> Add(const LoadedKernel& loaded, const Launch& launch);

  // Where copies and fills add their bytes, under the device's lock.
  Transfers& transfers() { return *measurement_.transfers; }

  // Returns all that has been counted so far, without hardware counters.
  Measurement Result() const;
  std::uint64_t bank_reads() const;

 private:
  void AddKernel(const LoadedKernel& loaded);
  // Adds the gaps for register spills of so many bytes, or of an unknown size.
  void AddSpills(const LoadedKernel& loaded, Space space, std::optional<std::uint64_t> bytes,
                 std::string_view spills);

  Device& device_;
  const MemoryRules& rules_;
  Measurement measurement_{.transfers = Transfers()};
  // These have an element for each of the measurement's kernels.
  std::vector<const LoadedKernel*> kernels_;
  std::deque<SitePricer> pricers_;
};

}  // namespace warpcheck::internal::model

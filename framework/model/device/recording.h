// Collects the model's launches into a Measurement.

#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <warpcheck/measurement.h>

#include "core/backend.h"
#include "memory/cache/footprint_receiver.h"
#include "memory/stream/site_pricer.h"
#include "model/device/device.h"
#include "model/device/simulated_caches.h"

namespace warpcheck::internal::model {

// Counts the launches that it is told of. It has a SitePricer for each kernel, to which the machine
// sends that kernel's requests.
class Recording {
 public:
  // It adds to `footprints` and follows their buffers, and has `caches` simulate the work, unless
  // they are null.
  explicit Recording(Device& device, Footprints* footprints = nullptr,
                     SimulatedCaches* caches = nullptr);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // Notes a launch, and returns the receivers that its requests should go to. The caller holds the
  // device's lock.
  std::vector<RequestReceiver*> Add(const LoadedKernel& loaded, const Launch& launch);

  // Where copies and fills add their bytes, under the device's lock.
  Transfers& transfers() { return *measurement_.transfers; }
  // May be null. If it is not, launches must run on one host thread.
  SimulatedCaches* caches() const { return caches_; }

  // Returns all that has been counted so far, without hardware counters and footprints.
  Measurement Result() const;

  // Bank reads take time, so they are counted only if this is called before any launch.
  void CountBankReads();
  std::uint64_t bank_reads() const;

 private:
  void AddKernel(const LoadedKernel& loaded);
  // Adds the gaps for register spills of so many bytes, or of an unknown size.
  void AddSpills(const LoadedKernel& loaded, Space space, std::optional<std::uint64_t> bytes,
                 std::string_view spills);

  Device& device_;
  MemoryRules rules_;  // The architecture's, perhaps without bank reads.
  Footprints* const footprints_;
  SimulatedCaches* const caches_;
  Measurement measurement_{.transfers = Transfers()};
  // These have an element for each of the measurement's kernels.
  std::vector<const LoadedKernel*> kernels_;
  std::deque<SitePricer> pricers_;
  std::deque<FootprintReceiver> footprint_receivers_;   // Or none, without footprints.
  std::map<std::string, KernelInfo> largest_launches_;  // By symbol.
};

// A Recording for each named part of a test or a program. Hold the device's lock to use it.
class PartRecordings {
 public:
  PartRecordings(Device& device, PartNamer name_part)
      : device_(device),
        name_part_(std::move(name_part)),
        cache_request_(RequestOfCaches(Options(), device)) {}

  // Returns the Recording of the part that the calling thread is in.
  Recording& Current();
  void NoteFault(const std::string& kernel) { faulted_kernel_ = kernel; }
  // Throws an Error if a kernel has faulted, even if the program expected that.
  std::vector<CountedPart> Results();

 private:
  Device& device_;
  const PartNamer name_part_;
  const std::optional<CacheRequest> cache_request_;
  std::deque<SimulatedCaches> caches_;  // Each part has its own, if any are simulated.
  std::map<std::string, Recording> recordings_;
  std::vector<std::string> names_;  // In the order in which their parts began.
  std::optional<std::string> faulted_kernel_;
};

// Returns those that are to count what the device does now: Measure's, and the current part's. The
// caller holds the device's lock.
std::vector<Recording*> CurrentRecordings(Device& device);

}  // namespace warpcheck::internal::model

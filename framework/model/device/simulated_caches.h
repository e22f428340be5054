// Connects the simulation of the caches (memory/cache) to the model's device.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <warpcheck/measurement.h>
#include <warpcheck/options.h>

#include "memory/cache/cache_simulation.h"
#include "model/device/device.h"
#include "model/device/transfers.h"

namespace warpcheck::internal::model {

// What a measurement wants of the simulation.
struct CacheRequest {
  SimulatedMachine machine;
  std::vector<std::string> metrics;
  // Whether the test itself asked. WARPCHECK_SHRINK_MACHINE asks for a whole suite, whose tests
  // may well have no use for the values, so work that cannot be simulated then merely lacks them.
  bool is_required = false;
};

// Returns nothing unless the options or the settings ask for the simulation. Throws an Error for a
// bad factor, and for an architecture whose caches are not known.
std::optional<CacheRequest> RequestOfCaches(const Options& options, Device& device);

// The simulated caches of one measurement. Hold the device's lock to use it.
class SimulatedCaches {
 public:
  SimulatedCaches(Device& device, CacheRequest request);

  // Returns the receiver of the launch's requests, or null if the work cannot be simulated.
  RequestReceiver* Add(const LoadedKernel& loaded, const Launch& launch);
  // Notes the destination of a copy or a memset.
  void Write(const Box& box);
  // Forgets the counts so far, and keeps what the caches hold.
  void StartCounting();

  // Adds the metrics to the work's measurement, as the sums over the kernels among `counted`. If
  // the work could not be simulated, it adds a warning instead, or throws an Error.
  void Complete(Measurement& measurement, const std::vector<KernelInfo>& counted);

 private:
  void CreditLastLaunch();

  Device& device_;
  const CacheRequest request_;
  CacheSimulation simulation_;
  std::map<std::string, CacheReads> reads_;  // By the kernel's symbol.
  CacheReads* last_launch_ = nullptr;        // Null once it has been credited.
};

}  // namespace warpcheck::internal::model

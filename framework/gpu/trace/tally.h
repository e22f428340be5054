// Sums the patches' records into the sites of a Measurement.

#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include <warpcheck/measurement.h>

#include "gpu/trace/kernel_code.h"
#include "gpu/watch/launched_kernels.h"
#include "memory/stream/site_cost.h"

namespace warpcheck::internal::gpu::trace {

// What ran between two readings of the tables.
struct Reading {
  // A record, and the instruction that its kernel number and its pc stood for.
  struct Located {
    const Record* record = nullptr;
    std::shared_ptr<const KernelCode> kernel;
    const std::string* function = nullptr;  // One of the kernel's.
    U64 offset = 0;
  };

  std::vector<Record> records;
  std::vector<Located> located;  // One for each record.
};

// The counts of one measurement, or of one part of a program. Its size does not grow with the
// number of launches.
class Tally {
 public:
  // Throws an Error unless the reading accounts for every warp of the launches, and for no others.
  void Add(const Origin& origin, const Launches& launches, const Reading& reading);
  // Adds what another has counted.
  void Add(const Tally& other);

  // The result has a BufferTraffic, with just its sites, for each of so many buffers.
  Measurement Result(const Origin& origin, std::size_t buffers = 0) const;

 private:
  // Sites are in the order of their kernels' symbols, and then of their instructions. Kernels that
  // are loaded at run time may have one symbol and different code, which a hash of it tells apart.
  using CodeKey = std::tuple<std::string, U64>;
  using SiteKey = std::tuple<CodeKey, std::string, U64, Space, Kind, Mechanism>;

  struct Total {
    void Add(const Total& other);

    SiteCost cost;
    U64 host_requests = 0;
  };
  using Totals = std::map<SiteKey, Total>;

  static Total TotalOf(const Record& record);
  std::vector<Site> SitesOf(const Totals& totals, const std::vector<KernelInfo>& kernels) const;
  void AddCodeFacts(KernelInfo& kernel, Measurement& measurement) const;

  LaunchedKernels launched_;
  std::map<CodeKey, std::shared_ptr<const KernelCode>> code_;
  Totals whole_;
  std::map<std::size_t, Totals> by_buffer_;
};

}  // namespace warpcheck::internal::gpu::trace

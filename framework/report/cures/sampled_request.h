// A site's sampled request, in a form that the memory rules can price again. A cure is tried by
// moving the lanes' addresses as the cure would, and comparing the two prices.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <warpcheck/measurement.h>

#include "memory/rules/lanes.h"
#include "memory/rules/rules.h"

namespace warpcheck::internal {

// Bytes that a request touches without a gap.
struct ByteRun {
  U64 start = 0;
  U64 bytes = 0;

  U64 end() const { return start + bytes; }
};

class SampledRequest {
 public:
  // Unset if the site has no sample, or one that the rules don't price as the backend did. Nothing
  // that was tried on such a sample could be trusted. The site must outlive the result.
  static std::optional<SampledRequest> Of(const Site& site, const Origin& origin);

  const Site& site() const { return *site_; }
  Mask lanes() const { return lanes_; }
  // In shared memory these are the real ones. In global memory they count from the start of a line.
  const Addresses& addresses() const { return addresses_; }
  const Cost& cost() const { return cost_; }
  bool is_matrix() const { return access_.matrices != 0; }

  // What the request would cost with other addresses.
  Cost CostAt(const Addresses& addresses) const;
  // What it would cost if each lane moved a vector of `bytes`, at these addresses.
  Cost CostAsVectors(const Addresses& addresses, int bytes) const;
  // What the shared side of a cp.async would cost if its source had no gaps, and began a line.
  Cost CostWithPackedSource() const;

  // The addresses in the same order, but with no gaps between them, from the start of a line.
  Addresses Packed() const;
  // In ascending order.
  std::vector<ByteRun> Runs() const;

  // Gives "8 → 2 wavefronts". If the site's requests differ, it adds that this is true of one.
  std::string DescribeEffect(U64 before, U64 after) const;
  std::string DescribeEffect(const Cost& cured) const {
    return DescribeEffect(cost_.transactions, cured.transactions);
  }

 private:
  SampledRequest(const Site& site, const MemoryRules& rules);

  Cost Price(const Addresses& addresses, const Addresses& sources) const;

  const Site* site_;
  const MemoryRules* rules_;
  Access access_;
  Mask lanes_ = 0;
  Addresses addresses_{};
  Mask reading_lanes_ = 0;  // This and the sources are for the shared side of a cp.async.
  Addresses sources_{};
  Cost cost_;
};

inline bool HasExcess(const Cost& cost) { return cost.transactions > cost.ideal_transactions; }

}  // namespace warpcheck::internal

// The names under which the model keeps what its simulated caches give.
//
// A test asks for dram_read_transactions and reads it by that name on any backend. But a Profile
// holds a simulated value as simulated_dram_read_transactions, or for Options::ShrinkMachine(16) as
// simulated_dram_read_transactions_shrunk_16. So whatever lists a Profile's metrics calls the value
// simulated, and nothing compares it with a GPU's, or with another machine's.

#pragma once

#include <string>
#include <string_view>

#include <warpcheck/measurement.h>

#include "core/catalogue.h"

namespace warpcheck::internal {

inline constexpr std::string_view kL2Reads = "l2_read_transactions";
inline constexpr std::string_view kDramReads = "dram_read_transactions";

// Begins the warning of a measurement that WARPCHECK_SHRINK_MACHINE could not add them to.
inline constexpr std::string_view kNotSimulated = "The caches were not simulated: ";

inline bool CanBeSimulated(std::string_view metric) {
  return metric == kL2Reads || metric == kDramReads;
}

std::string SimulatedName(std::string_view metric, int shrink_factor);

// Returns the metric that such a name stands for. Any other name gives an empty one.
std::string_view MetricSimulatedBy(std::string_view name);

// Returns a row for such a name, which FindMetric finds and Catalogue() does not list, or else
// null.
const Metric* FindSimulatedMetric(std::string_view name);

// Returns the name under which the measurement would keep a metric.
std::string StoredName(const Measurement& measurement, std::string_view metric);

// Gives a phrase such as "8 multiprocessors and 3,200 KiB of L2, shrunk 16 times".
std::string Describe(const SimulatedMachine& machine);

// Whether the name has a simulated value on this backend, if it has any.
bool IsSimulated(std::string_view name, const Origin& origin);

// Throws the Error that says why the measurement has no value for such a name.
[[noreturn]] void ThrowWhyNotSimulated(const Measurement& measurement, std::string_view name);

}  // namespace warpcheck::internal

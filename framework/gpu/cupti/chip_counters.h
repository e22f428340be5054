// CUPTI's host API, which says what hardware counters a chip has, schedules them into passes, and
// turns the collected data into numbers. None of it needs a GPU.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/cupti/library.h"
#include "gpu/driver/cleanup.h"

namespace warpcheck::internal::gpu::cupti {

std::vector<std::string> SupportedChips(const Cupti& cupti);

// A hardware counter under the name that it was asked for by, with the raw CUPTI name that this
// chip has for it.
struct ResolvedCounter {
  std::string name;
  std::string raw_name;
  double scale = 1;
  // These two are as in CounterSource.
  std::string raw_complement;
  std::string raw_addend;

  bool is_summable() const;
};

// Lists each counter's raw name, followed by its second counter if it has one, as CUPTI wants
// them. The pointers point into `counters`.
std::vector<const char*> RawNames(std::span<const ResolvedCounter> counters);

// The hardware counters of one kind of chip, such as GH100. It owns one of CUPTI's host objects,
// and is not thread-safe.
class ChipCounters {
 public:
  // `availability` narrows the counters to those that one GPU may use. It may be empty.
  ChipCounters(const Cupti& cupti, std::string chip, std::span<const std::uint8_t> availability);

  // Returns the raw names without their suffixes: "dram__sectors_read".
  std::vector<std::string_view> BaseNames() const;
  // Returns the suffixes that a base name can take: ".sum", ".avg" and so on.
  std::vector<std::string_view> Suffixes(std::string_view base_name) const;
  // Adds the suffix that is most often wanted: "dram__sectors_read.sum".
  std::string UsualName(std::string_view base_name) const;
  std::string Description(std::string_view base_name) const;

  // Takes a catalogue name or a raw one. Throws an Error, with the nearest name, if the chip has
  // no such counter.
  ResolvedCounter Resolve(const std::string& name) const;

  // Schedules the counters into passes, and returns the configuration for the Range Profiler. Call
  // it at most once for each ChipCounters.
  std::vector<std::uint8_t> Schedule(std::span<const char*> raw_names);

  // Returns each counter's value in one range of the collected data, or NaN where CUPTI gives none.
  std::vector<double> Evaluate(std::span<const std::uint8_t> counter_data, std::size_t range,
                               std::span<const char*> raw_names) const;

 private:
  bool Has(std::string_view raw_name) const;

  const Cupti& cupti_;
  std::string chip_;
  CUpti_Profiler_Host_Object* host_ = nullptr;
  Cleanup deinitialize_;
  std::map<std::string, CUpti_MetricType, std::less<>> types_;
};

}  // namespace warpcheck::internal::gpu::cupti

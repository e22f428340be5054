#include "core/simulated_metrics.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/backends.h"
#include "core/describe.h"
#include "core/gaps.h"
#include "core/text.h"

namespace warpcheck::internal {
namespace {

constexpr std::string_view kSimulatedPrefix = "simulated_";

// A simulation has no noise, so it needs no floor. But its values move a little when loads change
// places, which an edit or another compiler may do with no harm.
constexpr Tolerance kSimulatedTolerance{.percent = 2, .floor = 0};

// Returns the number that a name ends in, or 1.
int ShrinkFactorIn(std::string_view name) {
  constexpr std::uint64_t kLargest = 1 << 16;
  const std::uint64_t number = ParseCount(name.substr(name.rfind('_') + 1)).value_or(1);
  return static_cast<int>(std::clamp<std::uint64_t>(number, 1, kLargest));
}

}  // namespace

std::string SimulatedName(std::string_view metric, int shrink_factor) {
  if (shrink_factor == 1) return fmt::format("{}{}", kSimulatedPrefix, metric);
  return fmt::format("{}{}_shrunk_{}", kSimulatedPrefix, metric, shrink_factor);
}

std::string_view MetricSimulatedBy(std::string_view name) {
  if (!name.starts_with(kSimulatedPrefix)) return {};
  for (const std::string_view metric : {kL2Reads, kDramReads}) {
    if (name == SimulatedName(metric, ShrinkFactorIn(name))) return metric;
  }
  return {};
}

const Metric* FindSimulatedMetric(std::string_view name) {
  const std::string_view metric = MetricSimulatedBy(name);
  if (metric.empty()) return nullptr;
  static std::mutex mutex;
  static auto& rows = *new std::map<std::string, Metric>;
  const std::lock_guard lock(mutex);
  const auto [row, is_new] = rows.try_emplace(std::string(name), *FindMetric(metric));
  if (is_new) {
    row->second.name = row->first;
    row->second.from_counters.clear();
    row->second.tolerance = kSimulatedTolerance;
  }
  return &row->second;
}

std::string StoredName(const Measurement& measurement, std::string_view metric) {
  if (!measurement.simulated_machine || !CanBeSimulated(metric)) return std::string(metric);
  return SimulatedName(metric, measurement.simulated_machine->shrink_factor);
}

std::string Describe(const SimulatedMachine& machine) {
  return fmt::format(
      "{} and {} KiB of L2{}", FormatCount(machine.multiprocessors, "multiprocessor"),
      FormatNumber(static_cast<double>(machine.l2_bytes >> 10)),
      machine.shrink_factor == 1 ? "" : fmt::format(", shrunk {} times", machine.shrink_factor));
}

bool IsSimulated(std::string_view name, const Origin& origin) {
  return CanBeSimulated(name) ? BackendOf(origin).runs_on_host : !MetricSimulatedBy(name).empty();
}

void ThrowWhyNotSimulated(const Measurement& measurement, std::string_view name) {
  const std::string origin = Describe(measurement.origin);
  if (!BackendOf(measurement.origin).runs_on_host) {
    throw Error(fmt::format("{} is the model's, and this is a GPU ({}). Use {} here.", name, origin,
                            MetricSimulatedBy(name)));
  }
  for (const std::string& warning : measurement.warnings) {
    if (warning.starts_with(kNotSimulated))
      throw Error(fmt::format("{} has no value ({}). {}", name, origin, warning));
  }
  const std::string_view metric = CanBeSimulated(name) ? name : MetricSimulatedBy(name);
  const std::string counter = fmt::format("Options().Counters({{\"{}\"}})", metric);
  if (measurement.filters.size() > (IsCountedOnly(measurement) ? 1 : 0)) {
    throw Error(fmt::format(
        "{} is simulated for a whole measurement, so {} has none ({}). Read it before the filter, "
        "or measure that kernel alone, with {}.",
        name, DescribeProfile(measurement), origin, counter));
  }
  const int factor = ShrinkFactorIn(name);
  const std::optional<SimulatedMachine>& machine = measurement.simulated_machine;
  const bool is_of_another = machine && name != metric && machine->shrink_factor != factor;
  throw Error(fmt::format(
      "{} was not collected ({}){}. Have it simulated: Measure(work, {}){}.", name, origin,
      is_of_another ? ", since the simulated machine had " + Describe(*machine) : "",
      factor == 1 ? counter : fmt::format("Options().ShrinkMachine({})", factor),
      name == metric ? "" : fmt::format(", or set WARPCHECK_SHRINK_MACHINE={}", factor)));
}

}  // namespace warpcheck::internal

// The catalogue: the name, meaning and formula of every metric. Profiles, matchers, baselines,
// `warpcheck metrics` and the EXPECT_ macros all go by it, so a new metric is one row of a table
// in core/metrics.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <warpcheck/measurement.h>

namespace warpcheck::internal {

// Exact metrics are the same on every run and are always collected. So are those of the launch,
// which say how the kernels were run and fed, but a backend may be unable to tell some of them.
// Resources are what a kernel was built with. Footprints and hardware counters are collected on
// request. The former are exact but need addresses, and the latter vary from run to run.
enum class MetricClass { kExact, kLaunch, kResource, kFootprint, kHardware };
// The direction in which a change of a metric is a regression.
enum class Worse { kHigher, kLower, kUnknown };

// How far a value may stray from its baseline: a percentage of the expected value, but never less
// than the floor. Both are zero for exact metrics.
struct Tolerance {
  double percent = 0;
  double floor = 0;

  // Returns the largest difference from `expected` that is allowed.
  double Around(double expected) const;
  bool Allows(double expected, double actual) const;
  bool is_zero() const { return percent == 0 && floor == 0; }
  bool operator==(const Tolerance&) const = default;
};

// Selects the sites that a metric is about. If `kind` is unset, it covers every kind in the space.
// The global side of cp.async is covered as a plain load.
struct Traffic {
  Space space;
  std::optional<Kind> kind;
  Mechanism mechanism = Mechanism::kPlain;

  template <typename SiteOrGap>
  bool Covers(const SiteOrGap& access) const {
    const bool is_plain_load = access.mechanism == Mechanism::kAsyncCopy && space == Space::kGlobal;
    return access.space == space && (!kind || access.kind == *kind) &&
           (is_plain_load ? Mechanism::kPlain : access.mechanism) == mechanism;
  }
};

// How a metric is computed from the sites of its traffic: the sum of `numerator` over them or, if
// there is a denominator, scale * sum(numerator) / sum(denominator).
struct SiteFormula {
  Traffic traffic;
  std::uint64_t (*numerator)(const Site&);
  std::uint64_t (*denominator)(const Site&) = nullptr;
  double scale = 1;
  bool sums_costs = false;  // It needs the cost of sites that a backend may leave without one.

  // Returns nothing if some of the traffic is not counted, or if the denominator is zero.
  std::optional<double> Evaluate(const Measurement& measurement) const;
};

// How a hardware metric is read: a raw CUPTI counter, and what to multiply it by.
struct CounterSource {
  std::string_view name;
  double scale = 1;
  // A second counter. If it is set, the value is scale * name / (name + complement).
  std::string_view complement;
  // A second counter, to be added to the first.
  std::string_view addend;
  // The metric is only a part of what is read, which gpu/records/counter_corrections.h works out.
  bool is_corrected = false;
};

// A row of the catalogue. At most one of the members whose names begin with `from_` is set, and
// `modelled` is if none is.
struct Metric {
  std::string_view name;
  MetricClass metric_class = MetricClass::kExact;
  int edition = 1;  // As in Measurement. A new metric gets a higher one than any release has had.
  std::string_view unit;
  std::string_view meaning;
  std::optional<SiteFormula> from_sites;
  // Returns nothing if the value is not known for every kernel.
  std::optional<double> (*from_kernels)(std::span<const KernelInfo>) = nullptr;
  std::uint64_t Transfers::* from_transfers = nullptr;
  // Loads or stores. The backend puts that footprint in Measurement::counters.
  std::optional<Kind> from_footprint;
  // Chips name some counters differently. The first of these that the chip has is used.
  std::vector<CounterSource> from_counters;
  // For a metric that the model can work out from its sites and a GPU cannot, how it does so.
  std::optional<SiteFormula> modelled;
  // Whether a backend that sees addresses gives that formula's value without being asked, as it
  // does an exact metric's.
  bool is_exact_with_addresses = false;
  Worse worse = Worse::kHigher;
  Tolerance tolerance;
  // The nearest counterparts in nvprof and Nsight Compute, if there are any, and sentences that say
  // how this metric differs from them.
  std::string_view nvprof;
  std::string_view nsight;
  std::string_view differences;

  // Returns how a backend's sites give the metric unasked, or null if they don't.
  const SiteFormula* FormulaOn(const Origin& origin) const;
  bool is_ratio() const { return from_sites && from_sites->denominator != nullptr; }
};

// The lanes of a site of global atomics beyond the addresses that its sectors hold. At least so
// many had the address of another lane, which can be told without seeing any.
std::uint64_t ExcessLanes(const Site& site);

// Returns every metric, in the order in which tables and baselines list them.
std::span<const Metric> Catalogue();

// Returns null if the catalogue has no such metric.
const Metric* FindMetric(std::string_view name);

// Whether this is spelt like a raw CUPTI name: "unit__counter.rollup".
bool IsRawCounterName(std::string_view name);

// Whether a raw counter's values for several launches add up. Those of a rate or a maximum do not.
bool IsSummableCounter(std::string_view raw_name);

// Throws an Error that suggests the nearest name, unless this is a catalogue name or a raw one.
void RequireKnownMetric(std::string_view name);

// These take catalogue names and raw CUPTI names alike.
Tolerance DefaultTolerance(std::string_view name);
Worse WorseDirection(std::string_view name);
bool IsWorse(std::string_view name, double before, double now);

// Whether it is known which way the metric gets worse. For a raw counter, WorseDirection is only a
// convention for upper and lower limits: fewer tensor instructions may well be a regression.
bool HasDirection(std::string_view name);

}  // namespace warpcheck::internal

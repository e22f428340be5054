#include "baseline/comparison/judgement.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "core/buffer_metrics.h"
#include "core/catalogue.h"
#include "core/gaps.h"

namespace warpcheck::internal {
namespace {

bool IsWithinBounds(const Expectation& expected, double now) {
  return now >= expected.min.value_or(now) && now <= expected.max.value_or(now);
}

bool CountsLocalMemory(std::string_view name) {
  const Metric* metric = FindMetric(name);
  return metric != nullptr && metric->from_sites &&
         metric->from_sites->traffic.space == Space::kLocal;
}

}  // namespace

MetricReading ReadMetric(const Profile& profile, std::string_view metric) {
  if (const MetricPath path = ParseMetricPath(metric); path.is_of_buffer()) {
    const Profile buffer = ProfileAt(path, profile);
    return buffer.measured() ? ReadMetric(buffer, path.metric) : MetricReading();
  }
  if (CountsLocalMemory(metric) && !UncountedSpills(profile).empty())
    return {.is_uncounted_spill = true};
  if (!profile.Has(metric)) return {};
  return {.value = profile[metric]};
}

std::string_view Name(Change change) {
  constexpr std::array kNames = {"none", "better", "unlisted", "changed", "worse", "unmeasured"};
  return kNames.at(static_cast<std::size_t>(change));
}

Change Judge(const Expectation& expected, double now) {
  if (!expected.value && !expected.min && !expected.max) return Change::kUnlisted;
  if (!IsWithinBounds(expected, now)) return Change::kWorse;
  if (!expected.value || expected.tolerance.value_or(Tolerance()).Allows(*expected.value, now)) {
    return Change::kNone;
  }
  if (!HasDirection(expected.metric)) return Change::kChanged;
  return IsWorse(expected.metric, *expected.value, now) ? Change::kWorse : Change::kBetter;
}

Change Judge(const Expectation& expected, const MetricReading& now) {
  if (now.value) return Judge(expected, *now.value);
  return now.is_uncounted_spill ? Change::kWorse : Change::kUnmeasured;
}

bool MetricComparison::breaks_bound() const { return now && !IsWithinBounds(expected, *now); }

double MetricComparison::reference() const {
  if (expected.value && !breaks_bound()) return *expected.value;
  return std::clamp(now.value(), expected.min.value_or(-HUGE_VAL), expected.max.value_or(HUGE_VAL));
}

MetricComparison CompareMetric(const Expectation& expected, const MetricReading& now) {
  return {.expected = expected, .now = now.value, .change = Judge(expected, now)};
}

Expectation ExpectAgain(std::string_view metric, double value) {
  return {.metric = std::string(metric), .value = value, .tolerance = DefaultTolerance(metric)};
}

std::optional<double> BoundOnWorseSide(const Expectation& expected) {
  if (!HasDirection(expected.metric)) return expected.max ? expected.max : expected.min;
  return WorseDirection(expected.metric) == Worse::kHigher ? expected.max : expected.min;
}

std::optional<double> NominalValue(const Expectation& expected) {
  return expected.value ? expected.value : BoundOnWorseSide(expected);
}

}  // namespace warpcheck::internal

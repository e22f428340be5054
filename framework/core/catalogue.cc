#include "core/catalogue.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/backends.h"
#include "core/buffer_metrics.h"
#include "core/metrics/rows.h"
#include "core/simulated_metrics.h"
#include "core/text.h"

namespace warpcheck::internal {
namespace {

constexpr Tolerance kRawCounterTolerance{.percent = 5, .floor = 64};
constexpr Tolerance kRawRateTolerance{.percent = 5, .floor = 0.01};

// A buffer's metric has the tolerance and the direction of the catalogue's.
const Metric* RowBehind(std::string_view name) { return FindMetric(ParseMetricPath(name).metric); }

}  // namespace

std::uint64_t ExcessLanes(const Site& site) {
  // A scattered request's ideal is what its lanes fill, so its empty room hides nothing in others.
  const std::uint64_t room = site.ideal_bytes() / std::max(site.width, 1);
  return site.lanes - std::min(site.lanes, room);
}

std::span<const Metric> Catalogue() {
  static const auto& metrics = *[] {
    auto* all = new std::vector<Metric>;
    for (const auto part : {rows::ExactMetrics, rows::LaunchMetrics, rows::RequestedMetrics}) {
      for (Metric& metric : part()) all->push_back(std::move(metric));
    }
    return all;
  }();
  return metrics;
}

const SiteFormula* Metric::FormulaOn(const Origin& origin) const {
  if (from_sites) return &*from_sites;
  return is_exact_with_addresses && BackendOf(origin).sees_addresses ? &modelled.value() : nullptr;
}

double Tolerance::Around(double expected) const {
  return std::max(floor, std::abs(expected) * percent / 100);
}

bool Tolerance::Allows(double expected, double actual) const {
  return std::isfinite(expected) && std::abs(actual - expected) <= Around(expected);
}

const Metric* FindMetric(std::string_view name) {
  static const auto& by_name = *[] {
    auto* metrics = new std::unordered_map<std::string_view, const Metric*>;
    for (const Metric& metric : Catalogue()) metrics->emplace(metric.name, &metric);
    return metrics;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? FindSimulatedMetric(name) : found->second;
}

bool IsRawCounterName(std::string_view name) {
  return ParseMetricPath(name).metric.find("__") != std::string_view::npos;
}

bool IsSummableCounter(std::string_view raw_name) { return raw_name.ends_with(".sum"); }

void RequireKnownMetric(std::string_view name) {
  if (FindMetric(name) != nullptr || IsRawCounterName(name)) return;
  std::vector<std::string_view> names;
  for (const Metric& metric : Catalogue()) names.push_back(metric.name);
  throw Error(
      fmt::format("There is no metric \"{}\". Did you mean \"{}\"?", name, Nearest(name, names)));
}

Tolerance DefaultTolerance(std::string_view name) {
  if (const Metric* metric = RowBehind(name)) return metric->tolerance;
  return IsSummableCounter(name) ? kRawCounterTolerance : kRawRateTolerance;
}

Worse WorseDirection(std::string_view name) {
  if (const Metric* metric = RowBehind(name)) return metric->worse;
  const bool counts_hits = name.find("_hit") != std::string_view::npos;
  return counts_hits ? Worse::kLower : Worse::kHigher;
}

bool IsWorse(std::string_view name, double before, double now) {
  return WorseDirection(name) == Worse::kLower ? now < before : now > before;
}

bool HasDirection(std::string_view name) {
  const Metric* metric = RowBehind(name);
  return metric != nullptr && metric->worse != Worse::kUnknown;
}

}  // namespace warpcheck::internal

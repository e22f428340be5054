// The formats `bencher` and `github-benchmark`: JSON for the services that chart a value over
// commits. Both give the metrics that --metric named, or else all, wherever they were measured.

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/formats/formats.h"
#include "core/buffer_metrics.h"
#include "core/catalogue.h"
#include "core/simulated_metrics.h"
#include "core/text.h"
#include "report/json_io.h"
#include "report/wording.h"

namespace warpcheck::internal::cli {
namespace {

using nlohmann::json;

constexpr std::size_t kLongestBencherBenchmark = 1024;
constexpr std::size_t kLongestBencherMeasure = 64;

// The backend comes first, so that nothing that shortens a name can merge a model with a GPU.
std::string SeriesName(const ReportEntry& entry) {
  return fmt::format("[{}] {}/{}", entry.origin, entry.target, entry.name);
}

// A hash keeps shortened names apart.
std::string Shorten(const std::string& name, std::size_t limit) {
  if (name.size() <= limit) return name;
  return fmt::format("{}{:08x}", Abridge(name, limit - std::string_view("...01234567").size()),
                     StableHash(name));
}

using NamedValues = std::vector<std::pair<std::string, double>>;

// A metric that is wanted is wanted of each buffer too.
NamedValues SelectedMetrics(const ReportEntry& entry, std::span<const std::string> wanted) {
  if (!entry.profile.measured()) return {};
  NamedValues metrics;
  for (const std::string& name : entry.profile.Metrics())
    metrics.emplace_back(name, entry.profile[name]);
  for (const auto& [name, value] : ValuesOfBuffers(entry.profile))
    metrics.emplace_back(name, value);
  std::erase_if(metrics, [&](const auto& metric) {
    return !wanted.empty() &&
           std::ranges::count(wanted, ParseMetricPath(metric.first).metric) == 0 &&
           std::ranges::count(wanted, MetricSimulatedBy(metric.first)) == 0;
  });
  return metrics;
}

}  // namespace

std::string ToBencherJson(const Report& report, const FormatOptions& options) {
  json benchmarks = json::object();
  for (const ReportEntry& entry : report.entries) {
    const std::string name = Shorten(SeriesName(entry), kLongestBencherBenchmark);
    for (const auto& [metric, value] : SelectedMetrics(entry, options.metrics)) {
      benchmarks[name][Shorten(metric, kLongestBencherMeasure)]["value"] = value;
    }
  }
  return DumpJson(benchmarks, 2) + '\n';
}

// This is for the tool customSmallerIsBetter, so it leaves out the metrics for which more is
// better.
std::string ToGithubBenchmarkJson(const Report& report, const FormatOptions& options) {
  json series = json::array();
  for (const ReportEntry& entry : report.entries) {
    for (const auto& [metric, value] : SelectedMetrics(entry, options.metrics)) {
      if (WorseDirection(metric) != Worse::kHigher) continue;
      const std::string unit = MetricUnit(metric, entry.profile.origin());
      series.push_back({{"name", fmt::format("{} {}", SeriesName(entry), metric)},
                        {"unit", unit.empty() ? metric : unit},
                        {"value", value}});
    }
  }
  return DumpJson(series, 2) + '\n';
}

}  // namespace warpcheck::internal::cli

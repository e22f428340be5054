#include "baseline/comparison/buffers.h"

#include <set>
#include <string>
#include <utility>

#include "core/buffer_metrics.h"
#include "core/buffers.h"

namespace warpcheck::internal {

bool NeedsAddresses(std::string_view metric) {
  return IsFootprint(metric) || ParseMetricPath(metric).is_of_buffer();
}

void AddZerosOfBuffers(ExpectationList& list, const ToleranceByMetric& tolerances) {
  std::set<std::string> seen;
  for (std::size_t i = 0, listed = list.expectations.size(); i < listed; ++i) {
    const std::string buffer(ParseMetricPath(list.expectations[i].metric).buffer);
    if (buffer.empty() || !seen.insert(buffer).second) continue;
    for (const BufferMetric& metric : kBufferMetrics) {
      std::string name = BufferMetricName(buffer, metric.name);
      if (IsFootprint(metric.name) || list.Find(name) != nullptr) continue;
      const auto shared = tolerances.find(metric.name);
      list.expectations.push_back(
          {.metric = std::move(name),
           .value = 0,
           .tolerance = shared == tolerances.end() ? Tolerance() : shared->second,
           .location = list.expectations[i].location});
    }
  }
}

void JudgeFootprints(std::span<MetricComparison* const> rows) {
  for (MetricComparison* footprint : rows) {
    if (footprint->change != Change::kBetter) continue;
    const MetricPath path = ParseMetricPath(footprint->expected.metric);
    if (!IsFootprint(path.metric)) continue;
    double before = 0;
    double now = 0;
    for (const MetricComparison* row : rows) {
      const MetricPath other = ParseMetricPath(row->expected.metric);
      if (other.buffer != path.buffer || other.footprint() != path.footprint() ||
          IsFootprint(other.metric) || !row->now || !row->expected.value) {
        continue;
      }
      before += *row->expected.value;
      now += *row->now;
    }
    if (now > 0 && now >= before) footprint->change = Change::kChanged;
  }
}

void RequireGuardableBuffers(const Profile& profile) {
  RequireWholeFootprints(profile.measurement());
  for (const BufferTraffic& buffer : profile.measurement().buffers) {
    RequireUtf8(buffer.name, "A buffer's name");
  }
}

}  // namespace warpcheck::internal

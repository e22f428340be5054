#include "core/buffer_metrics.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/buffers.h"

namespace warpcheck::internal {
namespace {

constexpr std::string_view kBuffersPrefix = "buffers.";

}  // namespace

std::optional<Kind> MetricPath::footprint() const {
  const auto* found = std::ranges::find(kBufferMetrics, metric, &BufferMetric::name);
  return found == std::end(kBufferMetrics) ? std::nullopt : std::optional(found->footprint);
}

bool MetricPath::is_buffer_count() const {
  return is_of_buffer() && footprint() && !IsFootprint(metric);
}

// A buffer's name may have dots, which no name in the catalogue has.
MetricPath ParseMetricPath(std::string_view name) {
  if (!name.starts_with(kBuffersPrefix)) return {.metric = name};
  const std::string_view rest = name.substr(kBuffersPrefix.size());
  const std::size_t dot = rest.rfind('.');
  if (dot == 0 || dot == std::string_view::npos) return {.metric = name};
  return {.buffer = rest.substr(0, dot), .metric = rest.substr(dot + 1)};
}

std::string BufferMetricName(std::string_view buffer, std::string_view metric) {
  return fmt::format("{}{}.{}", kBuffersPrefix, buffer, metric);
}

Profile ProfileAt(const MetricPath& path, const Profile& profile) {
  if (!path.is_of_buffer()) return profile;
  const std::vector<BufferTraffic>& buffers = profile.measurement().buffers;
  if (std::ranges::find(buffers, path.buffer, &BufferTraffic::name) == buffers.end()) return {};
  return profile.Buffer(path.buffer);
}

std::vector<BufferValue> ValuesOfBuffers(const Profile& profile) {
  std::vector<BufferValue> values;
  if (profile.measurement().is_of_one_buffer) return values;
  for (const BufferTraffic& buffer : profile.measurement().buffers) {
    const Profile part = profile.Buffer(buffer.name);
    for (const BufferMetric& metric : kBufferMetrics) {
      if (!part.Has(metric.name)) continue;
      values.push_back({BufferMetricName(buffer.name, metric.name), part[metric.name]});
    }
  }
  return values;
}

}  // namespace warpcheck::internal

// The metrics of named buffers, as baselines, benchmarks and reports list them beside the work's
// own. "buffers.a.load_footprint" stands for p.Buffer("a")["load_footprint"].

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/profile.h>

namespace warpcheck::internal {

// A metric that describes a buffer's traffic, and the footprint that it belongs with.
struct BufferMetric {
  std::string_view name;
  Kind footprint;
};

inline constexpr BufferMetric kBufferMetrics[] = {
    {"load_footprint", Kind::kLoad},         {"gld_transactions", Kind::kLoad},
    {"tma_load_transactions", Kind::kLoad},  {"store_footprint", Kind::kStore},
    {"gst_transactions", Kind::kStore},      {"global_atomic_transactions", Kind::kStore},
    {"tma_store_transactions", Kind::kStore}};

// The parts of a metric's name, into which they point.
struct MetricPath {
  std::string_view buffer;  // Empty if the metric is no buffer's.
  std::string_view metric;  // As in the catalogue, or a raw counter.

  bool is_of_buffer() const { return !buffer.empty(); }
  // Unset unless the metric is among kBufferMetrics.
  std::optional<Kind> footprint() const;
  // Whether it is one of a buffer's kBufferMetrics, and not a footprint. Such a count is listed
  // only if it is not zero.
  bool is_buffer_count() const;
};

MetricPath ParseMetricPath(std::string_view name);
std::string BufferMetricName(std::string_view buffer, std::string_view metric);

// The Profile that has the path's metric. It is empty if there is no such buffer.
Profile ProfileAt(const MetricPath& path, const Profile& profile);

struct BufferValue {
  std::string name;  // As from BufferMetricName.
  double value = 0;

  bool is_worth_listing() const { return value != 0 || !ParseMetricPath(name).is_buffer_count(); }
};

// Those of each buffer's kBufferMetrics that have a value. The Profile of one buffer gives none,
// since they are its own metrics.
std::vector<BufferValue> ValuesOfBuffers(const Profile& profile);

}  // namespace warpcheck::internal

#include "gpu/cupti/counted_parts.h"

#include "gpu/records/sites.h"

namespace warpcheck::internal::gpu::cupti {

void CountedParts::SegmentSum::Add(const Segment& segment) {
  for (const auto& [symbol, totals] : segment.launches) launches[symbol] += totals;
  for (const SassRecord& record : segment.records) {
    values[{record.cubin_crc, record.function, record.offset, record.metric}] += record.value;
  }
}

Segment CountedParts::SegmentSum::Total() const {
  Segment total{.launches = launches};
  for (const auto& [counter, value] : values) {
    const auto& [cubin_crc, function, offset, metric] = counter;
    total.records.push_back({cubin_crc, function, offset, metric, value});
  }
  return total;
}

bool CountedParts::NeedsRestart(const Launches& next) {
  return runs_.NeedsRestart(next) || !runs_.IsOn(sources_.current_context());
}

Origin CountedParts::Restart() {
  runs_.SwitchOff();
  const Context context = sources_.open_context();
  runs_.SwitchOn(*context.counter, context.handle);
  return context.origin;
}

void CountedParts::ReadInto(const std::string& part, Launches launches) {
  const Segment segment{std::move(launches), runs_.Read().records};
  Add(part, {&segment, 1});
}

void CountedParts::Add(const std::string& part, std::span<const Segment> segments) {
  for (const Segment& segment : segments) {
    std::vector<std::string> kernels;
    kernels.reserve(segment.launches.size());
    for (const auto& [symbol, totals] : segment.launches) kernels.push_back(symbol);
    parts_[part][kernels].Add(segment);
  }
  cubins_.merge(sources_.cubins());
}

Measurement CountedParts::Result(const std::string& part, const Origin& origin) {
  std::vector<Segment> segments;
  for (const auto& [kernels, sum] : parts_[part]) segments.push_back(sum.Total());
  return BuildMeasurement(origin, segments, cubins_);
}

}  // namespace warpcheck::internal::gpu::cupti

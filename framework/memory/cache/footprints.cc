#include "memory/cache/footprints.h"

#include <algorithm>

#include "core/buffers.h"

namespace warpcheck::internal {
namespace {

bool WantsFootprint(const Options& options, Kind kind) {
  return !options.buffers().empty() ||
         std::ranges::count(options.counters(), FootprintName(kind)) != 0;
}

}  // namespace

bool WantsFootprints(const Options& options) {
  return WantsFootprint(options, Kind::kLoad) || WantsFootprint(options, Kind::kStore);
}

Footprints::Footprints(const Options& options)
    : options_(options), buffers_(options.buffers()), touched_(buffers_.size() + 1) {}

SectorSet& Footprints::Of(BufferIndex buffer, Kind kind) {
  Touched& touched = touched_[buffer.value_or(buffers_.size())];
  return kind == Kind::kLoad ? touched.read : touched.written;
}

void Footprints::Add(BufferIndex buffer, Kind kind, const SectorSet& sectors) {
  const std::lock_guard lock(mutex_);
  Of(buffer, kind).Add(sectors);
}

void Footprints::Complete(Measurement& measurement) const {
  for (const Kind kind : kFootprintKinds) {
    if (!WantsFootprint(options_, kind)) continue;
    SectorSet all;
    for (const Touched& each : touched_) all.Add(kind == Kind::kLoad ? each.read : each.written);
    measurement.counters[std::string(FootprintName(kind))] = static_cast<double>(all.Count());
  }
  measurement.buffers.resize(buffers_.size());
  for (const BufferMap::Range& range : buffers_.ranges()) {
    const std::size_t index = range.buffer.value();
    BufferTraffic& buffer = measurement.buffers[index];
    buffer.name = options_.buffers()[index].name;
    buffer.bytes = range.end - range.begin;
    buffer.sectors = (range.end - 1) / kSectorBytes - range.begin / kSectorBytes + 1;
    buffer.load_footprint = touched_[index].read.Count();
    buffer.store_footprint = touched_[index].written.Count();
  }
}

}  // namespace warpcheck::internal

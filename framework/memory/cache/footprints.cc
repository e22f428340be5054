#include "memory/cache/footprints.h"

#include <fmt/core.h>

#include <warpcheck/error.h>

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

void Footprints::Take(BufferIndex buffer, Kind kind, SectorSet& sectors) {
  const std::lock_guard lock(mutex_);
  Of(buffer, kind).Take(sectors);
}

void Footprints::RequireReachableBuffers(
    const std::function<bool(const void*)>& is_allocated) const {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const NamedBuffer& buffer = options_.buffers()[i];
    if (is_allocated(buffer.start) || touched_[i].read.Count() + touched_[i].written.Count() != 0)
      continue;
    throw Error(
        fmt::format("The buffer \"{}\" is not in memory that CUDA has allocated or registered. "
                    "Give Options::Buffer the pointer that the kernel gets. For a __device__ "
                    "variable, that comes from cudaGetSymbolAddress.",
                    buffer.name));
  }
}

void Footprints::Complete(Measurement& measurement) const {
  measurement.buffers.resize(buffers_.size());
  for (const BufferMap::Range& range : buffers_.ranges()) {
    BufferTraffic& buffer = measurement.buffers[range.buffer.value()];
    buffer.name = options_.buffers()[range.buffer.value()].name;
    buffer.bytes = range.end - range.begin;
    buffer.sectors = (range.end - 1) / kSectorBytes - range.begin / kSectorBytes + 1;
  }
  for (const Kind kind : kFootprintKinds) {
    if (!WantsFootprint(options_, kind)) continue;
    const bool is_load = kind == Kind::kLoad;
    std::vector<const SectorSet*> sets(touched_.size());
    U64 sum = 0;
    for (std::size_t i = 0; i < sets.size(); ++i) {
      sets[i] = is_load ? &touched_[i].read : &touched_[i].written;
      const U64 count = sets[i]->Count();
      sum += count;
      if (i == buffers_.size()) continue;
      BufferTraffic& buffer = measurement.buffers[i];
      (is_load ? buffer.load_footprint : buffer.store_footprint) = count;
    }
    measurement.counters[std::string(FootprintName(kind))] =
        static_cast<double>(sum - SectorSet::CountOverlap(sets));
  }
}

}  // namespace warpcheck::internal

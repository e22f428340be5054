// Collects the footprints of one measurement, for any backend that sees addresses.

#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include <warpcheck/measurement.h>
#include <warpcheck/options.h>

#include "memory/cache/buffer_map.h"
#include "memory/cache/sector_set.h"

namespace warpcheck::internal {

// Whether the options name a buffer, or ask for a footprint among their counters.
bool WantsFootprints(const Options& options);

// The sectors that the work has read and written, in each buffer and in the rest of global memory.
// A sector that holds the end of one buffer and the start of the next may be in the sets of both.
//
//   Footprints footprints(options);
//   footprints.Of(footprints.buffers().Find(address), Kind::kLoad).AddBytes(address, 1);
//   footprints.Complete(measurement);
class Footprints {
 public:
  // Throws an Error for buffers that are not sound.
  explicit Footprints(const Options& options);

  const BufferMap& buffers() const { return buffers_; }

  // The sectors that accesses of this kind add to. Atomics add to those of stores.
  SectorSet& Of(BufferIndex buffer, Kind kind);
  // Moves sectors into that set. Unlike all else here, several threads may call this at once.
  void Take(BufferIndex buffer, Kind kind, SectorSet& sectors);

  // Throws an Error for a buffer that the work has not touched, and that starts in no memory of
  // CUDA's. Its counts of zero would guard nothing.
  void RequireReachableBuffers(const std::function<bool(const void*)>& is_allocated) const;

  // Sets the footprints that the options asked for among the measurement's counters, and gives it a
  // BufferTraffic for each buffer. The backend fills in just their sites, before or after, and
  // lists the traffic that it did not see among the gaps.
  void Complete(Measurement& measurement) const;

 private:
  struct Touched {
    SectorSet read;
    SectorSet written;
  };

  const Options options_;
  const BufferMap buffers_;
  std::vector<Touched> touched_;  // By BufferIndex, and last for memory in no buffer.
  std::mutex mutex_;
};

}  // namespace warpcheck::internal

// Simulates a GPU's caches over the launches, copies and memsets of one piece of work.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "memory/cache/access_tracer.h"
#include "memory/cache/cache_hierarchy.h"
#include "memory/stream/request_stream.h"

namespace warpcheck::internal {

// How a launch fills the multiprocessors.
struct SimulatedLaunch {
  U64 blocks = 1;
  U32 warps_per_block = 1;
  U64 blocks_per_multiprocessor = 1;
  U64 blocks_that_run_together = 1;  // A cluster, or all of a cooperative launch.
  U64 shared_bytes_per_block = 0;
  bool has_local_memory = true;  // False if ptxas has turned the local arrays into registers.
};

// The result depends on the order of blocks and of their requests, so each launch must run on one
// host thread. It does not depend on where the host has put the allocations.
//
//   CacheSimulation simulation(chip, machine, find_allocation);
//   simulation.BeginLaunch({.blocks = 1024, .warps_per_block = 8, .blocks_per_multiprocessor = 8});
//   program.Run(kernel, launch, heap, {&simulation});
//   const CacheReads reads = simulation.TakeReads();
class CacheSimulation final : public RequestReceiver {
 public:
  CacheSimulation(const Chip& chip, const SimulatedMachine& machine, AllocationFinder find);

  void BeginLaunch(const SimulatedLaunch& launch);
  std::unique_ptr<RequestChannel> Open() override;

  // Notes that a copy or a memset has written these bytes, which may be pageable host memory.
  void Write(U64 address, U64 bytes);

  // Returns the reads since the last call. They mean nothing once there is an obstacle.
  CacheReads TakeReads() { return std::exchange(caches_.reads(), {}); }

  // Why the work cannot be simulated, as a clause and perhaps a remedy, with no final full stop.
  // Only the first is kept.
  const std::optional<std::string>& obstacle() const { return obstacle_; }
  void GiveUp(std::string why) {
    if (!obstacle_) obstacle_ = std::move(why);
  }

 private:
  class Channel;

  // Finds the allocation, and gives it a place in the simulated memory if it has none yet.
  std::optional<SimulatedAllocation> Place(U64 address);

  const Chip chip_;
  const int multiprocessors_;
  const AllocationFinder find_;
  CacheHierarchy caches_;
  SimulatedLaunch launch_;
  std::unordered_map<U64, U64> shifts_;  // By serial.
  U64 unused_address_;
  std::optional<std::string> obstacle_;
};

}  // namespace warpcheck::internal

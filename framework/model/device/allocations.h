// The model's device memory, which is host memory that kernels are allowed to reach.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "memory/stream/site_pricer.h"
#include "model/machine/device_memory.h"

namespace warpcheck::internal::model {

enum class MemoryKind {
  kDevice,
  kPooled,    // From cudaMallocAsync.
  kGraph,     // From a captured cudaMallocAsync. It has the same address in every launch.
  kOrphaned,  // A graph's allocation that has outlived the graph.
  kManaged,
  kPinned,
  kRegistered,  // The user's own memory, after cudaHostRegister.
  kDeviceCode,  // Device variables, and the heap of malloc() in kernels.
};

// Whether it takes some of the device's free memory.
constexpr bool FillsDevice(MemoryKind kind) {
  return kind == MemoryKind::kDevice || kind == MemoryKind::kPooled || kind == MemoryKind::kGraph ||
         kind == MemoryKind::kOrphaned;
}

// Whether kernels reach it over the bus, in the host's memory.
constexpr bool IsOnHost(MemoryKind kind) {
  return kind == MemoryKind::kPinned || kind == MemoryKind::kRegistered;
}

struct Allocation {
  AddressRange range;
  MemoryKind kind = MemoryKind::kDevice;
  unsigned flags = 0;        // Those of cudaHostAlloc or cudaHostRegister.
  bool is_live = true;       // False for a graph's memory before its launch, and once it is freed.
  std::uint64_t serial = 0;  // Tells it from all others, even those that have had its addresses.
};

// All memory that kernels may touch. Each allocation starts on a page, and is followed by at least
// as many addresses again that belong to none, so that an overrun does not land in a neighbour. It
// is thread-safe, since running kernels look up and allocate memory from several host threads.
class Allocations final : public DeviceMemory {
 public:
  Allocations() = default;
  Allocations(const Allocations&) = delete;
  Allocations& operator=(const Allocations&) = delete;
  ~Allocations() override;

  std::optional<AddressRange> FindAtOrBefore(std::uint64_t address) const override;
  void* Allocate(std::size_t bytes) override { return Allocate(bytes, MemoryKind::kDeviceCode); }
  void Free(void* allocation) override;

  // Returns null if there is no room.
  void* Allocate(std::size_t bytes, MemoryKind kind, unsigned flags = 0);
  // Adds the user's own memory. Returns false if any of the range is already known.
  bool Register(void* start, std::size_t bytes, unsigned flags);
  // Frees what cudaDeviceReset does, which is all but the memory of device code and of pools.
  void FreeAtReset();

  // Makes a graph's allocation live, when its node runs. Returns false if it is live already.
  bool Revive(void* start);
  // Notes that an allocation's graph has been destroyed. It then lasts only until it is freed.
  void Disown(void* start);

  std::optional<Allocation> Containing(const void* address) const;
  // Returns the end of each allocation in the host's memory, by its start, or null if there is
  // none. Launches share one copy until those allocations change.
  SharedRanges HostRanges();
  // Returns how much of the device's memory is in use.
  std::uint64_t device_bytes() const;

 private:
  std::optional<Allocation> AtOrBefore(std::uint64_t address) const;
  void* Map(std::uint64_t extent);
  void Add(const Allocation& allocation);
  void Release(const Allocation& allocation);

  mutable std::shared_mutex mutex_;
  std::map<std::uint64_t, Allocation> by_start_;
  std::map<std::uint64_t, std::uint64_t> host_ranges_;
  SharedRanges copy_of_host_ranges_;
  // The places of small allocations that have been freed, by their extent.
  std::map<std::uint64_t, std::vector<void*>> vacant_;
  std::uint64_t device_bytes_ = 0;
  std::uint64_t serials_ = 0;
};

}  // namespace warpcheck::internal::model

#include "model/device/allocations.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <utility>

namespace warpcheck::internal::model {
namespace {

constexpr std::uint64_t kSmallestGap = 64 << 10;
constexpr std::uint64_t kLargestAllocation = std::uint64_t{1} << 46;

// Linux allows a process about 65,000 separate mappings, and each hole between allocations makes
// one more. So an extent up to this size is never unmapped, but kept for a later allocation.
constexpr std::uint64_t kLargestKeptExtent = 2 << 20;

// The addresses of an allocation and of the gap after it. The gap is never touched, so it costs no
// memory. Kept extents have few sizes, so that they are soon used again.
std::uint64_t ExtentFor(std::uint64_t bytes) {
  const std::uint64_t extent = bytes + std::max(bytes, kSmallestGap);
  return extent <= kLargestKeptExtent ? std::bit_ceil(extent) : extent;
}

std::uint64_t Address(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

}  // namespace

Allocations::~Allocations() {
  for (const auto& [start, allocation] : by_start_) Release(allocation);
  for (const auto& [extent, places] : vacant_) {
    for (void* start : places) munmap(start, extent);
  }
}

std::optional<Allocation> Allocations::AtOrBefore(std::uint64_t address) const {
  const auto after = by_start_.upper_bound(address);
  if (after == by_start_.begin()) return std::nullopt;
  return std::prev(after)->second;
}

std::optional<AddressRange> Allocations::FindAtOrBefore(std::uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const std::optional<Allocation> found = AtOrBefore(address);
  return found && found->is_live ? std::optional(found->range) : std::nullopt;
}

std::optional<Allocation> Allocations::Containing(const void* address) const {
  const std::shared_lock lock(mutex_);
  const std::optional<Allocation> found = AtOrBefore(Address(address));
  return found && Address(address) - found->range.begin < found->range.size ? found : std::nullopt;
}

void* Allocations::Map(std::uint64_t extent) {
  if (const auto places = vacant_.find(extent);
      places != vacant_.end() && !places->second.empty()) {
    void* const start = places->second.back();
    places->second.pop_back();
    return start;
  }
  void* const start = mmap(nullptr, extent, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  // A huge page would cover several allocations, and fill their gaps with memory.
  if (extent <= kLargestKeptExtent) madvise(start, extent, MADV_NOHUGEPAGE);
  return start;
}

void Allocations::Add(const Allocation& allocation) {
  const AddressRange& range = allocation.range;
  (by_start_[range.begin] = allocation).serial = ++serials_;
  if (IsOnHost(allocation.kind)) {
    host_ranges_[range.begin] = range.begin + range.size;
    copy_of_host_ranges_.reset();
  }
  if (FillsDevice(allocation.kind)) device_bytes_ += range.size;
}

void* Allocations::Allocate(std::size_t bytes, MemoryKind kind, unsigned flags) {
  if (bytes > kLargestAllocation) return nullptr;
  const std::lock_guard lock(mutex_);
  void* const start = Map(ExtentFor(bytes));
  if (start == nullptr) return nullptr;
  Add({.range = {Address(start), bytes},
       .kind = kind,
       .flags = flags,
       .is_live = kind != MemoryKind::kGraph});
  return start;
}

bool Allocations::Register(void* start, std::size_t bytes, unsigned flags) {
  const std::lock_guard lock(mutex_);
  const std::optional<Allocation> last = AtOrBefore(Address(start) + bytes - 1);
  if (last && last->range.begin + last->range.size > Address(start)) return false;
  Add({.range = {Address(start), bytes}, .kind = MemoryKind::kRegistered, .flags = flags});
  return true;
}

void Allocations::Release(const Allocation& allocation) {
  if (host_ranges_.erase(allocation.range.begin) != 0) copy_of_host_ranges_.reset();
  if (allocation.kind == MemoryKind::kRegistered) return;
  if (FillsDevice(allocation.kind)) device_bytes_ -= allocation.range.size;
  void* const start = reinterpret_cast<void*>(allocation.range.begin);
  const std::uint64_t extent = ExtentFor(allocation.range.size);
  // This gives the memory back, and the next allocation there starts as zeros, like a new one.
  if (extent <= kLargestKeptExtent && madvise(start, extent, MADV_DONTNEED) == 0) {
    vacant_[extent].push_back(start);
  } else {
    munmap(start, extent);
  }
}

void Allocations::Free(void* allocation) {
  const std::lock_guard lock(mutex_);
  const auto found = by_start_.find(Address(allocation));
  if (found == by_start_.end()) return;
  found->second.is_live = false;
  if (found->second.kind != MemoryKind::kGraph) Release(by_start_.extract(found).mapped());
}

bool Allocations::Revive(void* start) {
  const std::lock_guard lock(mutex_);
  return !std::exchange(by_start_.at(Address(start)).is_live, true);
}

void Allocations::Disown(void* start) {
  const std::lock_guard lock(mutex_);
  const auto found = by_start_.find(Address(start));
  if (found == by_start_.end()) return;
  found->second.kind = MemoryKind::kOrphaned;
  if (!found->second.is_live) Release(by_start_.extract(found).mapped());
}

void Allocations::FreeAtReset() {
  const std::lock_guard lock(mutex_);
  std::erase_if(by_start_, [&](const auto& entry) {
    const MemoryKind kind = entry.second.kind;
    if (kind == MemoryKind::kDeviceCode || kind == MemoryKind::kPooled) return false;
    Release(entry.second);
    return true;
  });
}

SharedRanges Allocations::HostRanges() {
  const std::lock_guard lock(mutex_);
  if (!copy_of_host_ranges_ && !host_ranges_.empty()) {
    copy_of_host_ranges_ = std::make_shared<decltype(host_ranges_)>(host_ranges_);
  }
  return copy_of_host_ranges_;
}

std::uint64_t Allocations::device_bytes() const {
  const std::shared_lock lock(mutex_);
  return device_bytes_;
}

}  // namespace warpcheck::internal::model

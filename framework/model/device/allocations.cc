#include "model/device/allocations.h"

#include <sys/mman.h>

#include <algorithm>
#include <mutex>
#include <utility>

namespace warpcheck::internal::model {
namespace {

constexpr std::uint64_t kSmallestGap = 64 << 10;
constexpr std::uint64_t kLargestAllocation = std::uint64_t{1} << 46;

// The gap is never touched, so it costs addresses and no memory.
std::uint64_t WithGap(std::uint64_t bytes) { return bytes + std::max(bytes, kSmallestGap); }

std::uint64_t Address(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

}  // namespace

Allocations::~Allocations() {
  for (const auto& [start, allocation] : by_start_) Release(allocation);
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

void* Allocations::Allocate(std::size_t bytes, MemoryKind kind, unsigned flags) {
  if (bytes > kLargestAllocation) return nullptr;
  void* start = mmap(nullptr, WithGap(bytes), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  const std::lock_guard lock(mutex_);
  by_start_[Address(start)] = {.range = {Address(start), bytes},
                               .kind = kind,
                               .flags = flags,
                               .is_live = kind != MemoryKind::kGraph};
  if (FillsDevice(kind)) device_bytes_ += bytes;
  return start;
}

bool Allocations::Register(void* start, std::size_t bytes, unsigned flags) {
  const std::lock_guard lock(mutex_);
  const std::optional<Allocation> last = AtOrBefore(Address(start) + bytes - 1);
  if (last && last->range.begin + last->range.size > Address(start)) return false;
  by_start_[Address(start)] = {
      .range = {Address(start), bytes}, .kind = MemoryKind::kRegistered, .flags = flags};
  return true;
}

void Allocations::Release(const Allocation& allocation) {
  if (allocation.kind == MemoryKind::kRegistered) return;
  if (FillsDevice(allocation.kind)) device_bytes_ -= allocation.range.size;
  munmap(reinterpret_cast<void*>(allocation.range.begin), WithGap(allocation.range.size));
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

std::map<std::uint64_t, std::uint64_t> Allocations::HostRanges() const {
  const std::shared_lock lock(mutex_);
  std::map<std::uint64_t, std::uint64_t> ranges;
  for (const auto& [start, allocation] : by_start_) {
    if (IsOnHost(allocation.kind)) ranges.emplace(start, start + allocation.range.size);
  }
  return ranges;
}

std::uint64_t Allocations::device_bytes() const {
  const std::shared_lock lock(mutex_);
  return device_bytes_;
}

}  // namespace warpcheck::internal::model

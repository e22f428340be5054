#include "gpu/trace/program_memory.h"

#include <algorithm>

namespace warpcheck::internal::gpu::trace {
namespace {

U64 FirstPage(U64 begin) { return begin >> PageKey::kPageBits; }
U64 EndPage(U64 end) { return ((end - 1) >> PageKey::kPageBits) + 1; }

}  // namespace

void ProgramMemory::Add(U64 address, U64 bytes, bool is_on_host) {
  if (bytes == 0) return;
  const std::lock_guard lock(mutex_);
  allocations_[address] = {.end = address + bytes, .is_on_host = is_on_host};
  if (is_on_host) ++host_version_;
}

void ProgramMemory::Remove(U64 address) {
  const std::lock_guard lock(mutex_);
  const auto freed = allocations_.extract(address);
  if (freed.empty()) return;
  pages_freed_ += EndPage(freed.mapped().end) - FirstPage(address);
  if (freed.mapped().is_on_host) ++host_version_;
}

U64 ProgramMemory::host_version() const {
  const std::lock_guard lock(mutex_);
  return host_version_;
}

std::vector<Span> ProgramMemory::HostSpans() const {
  const std::lock_guard lock(mutex_);
  std::vector<Span> spans;
  for (const auto& [begin, allocation] : allocations_) {
    if (allocation.is_on_host) spans.push_back({.begin = begin, .end = allocation.end});
  }
  return spans;
}

U64 ProgramMemory::Pages() const {
  const std::lock_guard lock(mutex_);
  U64 pages = 0;
  U64 counted_to = 0;
  for (const auto& [begin, allocation] : allocations_) {
    const U64 first = std::max(counted_to, FirstPage(begin));
    counted_to = std::max(counted_to, EndPage(allocation.end));
    pages += counted_to - first;
  }
  return pages;
}

U64 ProgramMemory::pages_freed() const {
  const std::lock_guard lock(mutex_);
  return pages_freed_;
}

}  // namespace warpcheck::internal::gpu::trace

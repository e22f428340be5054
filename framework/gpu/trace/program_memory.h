// Follows the memory that the program allocates, as far as the patches' tables depend on it.

#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "gpu/trace/patches/tables.h"

namespace warpcheck::internal::gpu::trace {

// The allocations that kernels can reach. It is thread-safe.
class ProgramMemory {
 public:
  void Add(U64 address, U64 bytes, bool is_on_host);
  void Remove(U64 address);

  // The pinned and registered memory of the host, and a number that changes whenever that does.
  std::vector<Span> HostSpans() const;
  U64 host_version() const;

  // How many pages of a footprint hold any allocated byte.
  U64 Pages() const;
  // At least as many as have been freed so far.
  U64 pages_freed() const;

 private:
  struct Allocation {
    U64 end = 0;
    bool is_on_host = false;
  };

  mutable std::mutex mutex_;
  std::map<U64, Allocation> allocations_;  // By their starts.
  U64 host_version_ = 0;
  U64 pages_freed_ = 0;
};

}  // namespace warpcheck::internal::gpu::trace

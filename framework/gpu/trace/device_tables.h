// The host's side of the patches' Tables.

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "gpu/driver/cleanup.h"
#include "gpu/driver/driver.h"
#include "gpu/trace/patches/tables.h"
#include "memory/cache/footprints.h"

namespace warpcheck::internal::gpu::trace {

// Owns the Tables in one context's memory. That context must be current for every call. Copies go
// through a stream of its own, so they neither wait for the program's work nor hold it up. Each
// function has finished with the GPU when it returns.
class DeviceTables {
 public:
  explicit DeviceTables(const Driver& driver);

  // Call it if the context is being destroyed, which frees all that this holds.
  void Abandon();

  // What the Sanitizer API is to give the patches of the kernel with this number.
  const void* UserdataOf(U32 kernel) const;

  // Takes entries of Tables::forms. Other kernels may be running.
  void AddForms(std::span<const U64> entries);
  std::size_t form_count() const { return form_count_; }

  // No patched kernel may be running during any of the rest.

  void ClearForms();
  void SetHostMemory(std::span<const Span> spans);
  // Has the patches collect footprints, in an empty table with so many slots. With none they don't.
  void SetFootprints(std::span<const Span> buffers, U32 page_slots);
  U32 page_slots() const { return setup_.page_slots; }

  // Returns the records since the last call, and adds the footprints to `footprints` unless that is
  // null. Throws an Error if a table has overflowed. Either way it leaves them empty.
  std::vector<Record> Take(Footprints* footprints);

 private:
  struct Allocation {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    Cleanup free;
  };

  // Makes sure of so many bytes. If it has to allocate them, they are zero.
  void Reserve(Allocation& allocation, std::size_t bytes) const;
  const Span* Store(std::span<const Span> spans, Allocation& allocation) const;
  void StoreSetup() const;
  void TakePages(Footprints* footprints);

  void Upload(CUdeviceptr to, const void* from, std::size_t bytes) const;
  void Download(void* to, CUdeviceptr from, std::size_t bytes) const;
  void Zero(CUdeviceptr address, std::size_t bytes) const;
  void Wait() const;

  const Driver& driver_;
  CUstream stream_ = nullptr;
  Cleanup destroy_stream_;
  Allocation memory_;
  CUdeviceptr tables_ = 0;  // Within `memory_`.
  Allocation buffers_;
  Allocation host_memory_;
  Allocation page_keys_;
  Allocation pages_;
  Setup setup_{};
  std::vector<U64> forms_;  // A copy of the table, or empty if that is all zero.
  std::size_t form_count_ = 0;
};

}  // namespace warpcheck::internal::gpu::trace

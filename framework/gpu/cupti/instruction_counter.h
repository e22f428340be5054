// Counts the requests and transactions of each machine instruction, with CUPTI's SASS metrics.

#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "gpu/cupti/gpu_context.h"
#include "gpu/cupti/library.h"
#include "gpu/records/records.h"

namespace warpcheck::internal::gpu::cupti {

// CUPTI's SASS metrics on one device. Between Start and Stop, CUPTI patches each kernel at its
// launch so that it counts its own instructions. Make one for a device and keep it, since a
// device's configuration cannot be set twice.
class InstructionCounter {
 public:
  struct Reading {
    std::vector<SassRecord> records;  // Those that are not zero.
    std::size_t rows = 0;             // How many CUPTI returned, zeros included.
  };

  InstructionCounter(const Cupti& cupti, const GpuContext& gpu);

  void Start(CUcontext context) const;

  // Takes the counts since the last reading. Call it once the kernels have finished.
  Reading Read(CUcontext context) const;

  // Stops counting, and drops any counts that were not read.
  void Stop(CUcontext context) const noexcept;

  // Switches counting on, because CUPTI notices the end of a context only while it is counting on
  // it. Otherwise it keeps the context's device addresses, and the next kernel that it patches
  // faults.
  void BeforeContextIsDestroyed(CUcontext context) const noexcept;

 private:
  CUptiResult Enable(CUcontext context) const;

  const Cupti& cupti_;
  std::map<std::uint64_t, std::string_view> names_;  // By metric ID.
};

}  // namespace warpcheck::internal::gpu::cupti

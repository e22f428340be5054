// What CUPTI reports of one run, as plain data. Everything that follows from it needs no GPU, so
// tests replay recorded runs.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpu/driver/launch_totals.h"

namespace warpcheck::internal::gpu::cupti {

// One SASS metric of one instruction. An instruction's class and its cost are separate records.
struct SassRecord {
  std::uint32_t cubin_crc = 0;
  std::string function;
  std::uint32_t offset = 0;
  std::string metric;
  std::uint64_t value = 0;
};

// What ran between switching the instruction counters on and off. A run is usually one segment.
struct Segment {
  Launches launches;
  std::vector<SassRecord> records;
};

}  // namespace warpcheck::internal::gpu::cupti

// The GPUs that warpcheck knows: the model can stand in for them, and cures are tried by their
// rules and limits. A new one is a row of the table in architectures.cc.

#pragma once

#include <span>
#include <string_view>

#include "memory/rules/rules.h"

namespace warpcheck::internal {

// What the model's device reports and enforces, where architectures differ.
struct Chip {
  int capability = 0;  // 90 for compute capability 9.0.
  int sm_count = 0;
  int threads_per_sm = 0;
  int blocks_per_sm = 0;
  int shared_kib_per_sm = 0;
  int l1_kib = 0;  // Of one multiprocessor. Shared memory is taken out of it.
  int l2_mib = 0;
  int memory_gib = 0;

  int major() const { return capability / 10; }
  int minor() const { return capability % 10; }
  bool has_clusters() const { return capability >= 90; }
  // The large chips of data centres have L2 in two halves, each near to half the multiprocessors.
  int l2_partitions() const { return capability == 80 || major() == 9 || major() == 10 ? 2 : 1; }
  // Whether neighbouring multiprocessors that miss on the same line together make one read of L2.
  bool merges_l2_reads() const { return major() == 9 || major() == 10; }
  int reserved_shared_bytes() const { return capability >= 80 ? 1024 : 0; }
  int max_shared_bytes_per_block() const {
    return shared_kib_per_sm * 1024 - reserved_shared_bytes();
  }
};

// A value of WARPCHECK_ARCH: the rules by which requests are priced, and the chip that the device
// reports.
struct Architecture {
  std::string_view name;
  const MemoryRules* rules = nullptr;
  Chip chip;

  // Whether it is older than Volta. No current toolkit builds for those, so such an architecture
  // lends its rules and its number of multiprocessors to a newer chip, whose PTX is run.
  bool is_old() const { return rules != &kVoltaRules; }
};

// All of them, oldest first.
std::span<const Architecture> Architectures();

// Returns null if none has this name.
const Architecture* FindArchitecture(std::string_view name);

}  // namespace warpcheck::internal

// The simulated caches of one GPU, and the counts of what passes between them. docs/caches.md gives
// the rules, and tests/caches holds them to a real GPU.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include <warpcheck/measurement.h>

#include "chips/architectures.h"
#include "memory/cache/line_access.h"
#include "memory/cache/line_cache.h"

namespace warpcheck::internal {

// In sectors.
struct CacheReads {
  U64 l2 = 0;
  U64 dram = 0;
};

// An L1 for each multiprocessor, in front of one L2. All are empty at first.
class CacheHierarchy {
 public:
  // The machine has the multiprocessors and the L2, and the chip all else.
  CacheHierarchy(const Chip& chip, const SimulatedMachine& machine);

  // Empties every L1, as a launch does, and gives each this size.
  void ResetL1(U64 bytes);

  // Says that time has passed. Reads of L2 merge only within one moment.
  void NextMoment() { ++moment_; }

  void Access(int multiprocessor, std::span<const LineAccess> accesses);
  // For a copy or a memset, which passes no multiprocessor.
  void WriteToL2(LineNumber line, WordMask words);

  // Where the counts are added. The caller may add to them, or take them away.
  CacheReads& reads() { return reads_; }

 private:
  using L1 = LineCache<8>;
  using L2Partition = LineCache<16>;

  // A read of L2 that has been made in some moment.
  struct RecentRead {
    LineNumber line = 0;
    WordMask words = 0;
    U32 moment = 0;
    int multiprocessor = 0;
  };

  int HomeOf(LineNumber line) const;
  WordMask& UseL2(int partition, LineNumber line);
  WordMask WithoutMerged(int group, int multiprocessor, LineNumber line, WordMask words);
  void Fetch(int partition, LineNumber line, WordMask words, int fetched_sectors);
  void FetchLine(int partition, LineNumber line);

  U64 l1_bytes_ = 0;
  std::vector<std::optional<L1>> l1_;  // Each is made when its multiprocessor first runs.
  const int group_size_;
  std::vector<L2Partition> l2_;
  std::vector<RecentRead> recent_reads_;  // A hash table for each group. Empty if none merge.
  U32 moment_ = 0;
  CacheReads reads_;
};

}  // namespace warpcheck::internal

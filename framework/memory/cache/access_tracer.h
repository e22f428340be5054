// Turns a warp's requests into accesses to lines of the simulated memory.

#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "memory/cache/line_access.h"
#include "memory/stream/request_stream.h"

namespace warpcheck::internal {

// An allocation, as the simulation needs to know it.
struct SimulatedAllocation {
  U64 serial = 0;  // No other allocation has it, even after this one has been freed.
  U64 begin = 0;
  U64 bytes = 0;
  bool is_on_host = false;
  U64 shift = 0;  // From its addresses to those of the simulated memory. The simulation sets it.

  bool Holds(U64 address) const { return address - begin < bytes; }
};

using AllocationFinder = std::function<std::optional<SimulatedAllocation>(U64 address)>;

// Calls `visit(line, words)` for each line that some bytes of the simulated memory lie in.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachSimulatedLine(U64 address, U64 bytes,
                                                        const Visit& visit) {
  const U64 last_word = (address + bytes - 1) / 4;
  WordMask words = ~WordMask{0} << (address / 4 % 32);
  for (U64 line = address / 128; line <= last_word / 32; ++line, words = ~WordMask{0}) {
    if (line == last_word / 32) words &= ~WordMask{0} >> (31 - last_word % 32);
    visit(static_cast<LineNumber>(line), words);
  }
}

// Serves one site on one host thread.
class AccessTracer {
 public:
  // `find` gives allocations with their shifts, and must outlive this.
  AccessTracer(const RequestSite& site, const AllocationFinder& find);

  // Appends one access for each line of a request in global memory. Returns the sectors that it
  // reads from L2 a second time, as a cp.async.cg may.
  U64 TraceGlobal(const WarpRequest& request, std::vector<LineAccess>& accesses);

  // Likewise in local memory, where each line has one word of every lane. The lines are numbered
  // from kFirstLocalLine, as if no other warp had any.
  void TraceLocal(const WarpRequest& request, std::vector<LineAccess>& accesses);

 private:
  // The bytes of consecutive lanes that leave no gap, from the request's base.
  struct Run {
    U64 offset;
    U64 bytes;
  };

  // The accesses of the request that is being traced.
  class Lines;

  void FindRuns(const LanePattern& pattern);
  void AddBytes(U64 address, U64 bytes, Lines& lines);

  const Access access_;
  const AllocationFinder& find_;
  LineAccess prototype_;
  SimulatedAllocation allocation_;  // The last that was reached.
  U64 pattern_id_ = LanePattern::kOneOff;
  std::array<Run, kLanes> runs_{};  // Those of that pattern.
  int run_count_ = 0;
};

}  // namespace warpcheck::internal

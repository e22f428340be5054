// The plain data that a backend reports about some work. Tests read it through a Profile.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <warpcheck/site.h>

namespace warpcheck {

// The backend and the device that did the counting.
struct Origin {
  std::string backend;  // "gpu", "trace" or "model".
  std::string arch;     // "sm_90".
  std::string device;   // "NVIDIA H200". Empty for the model.
  int sm_count = 0;
  // Set when the model stands in for an old GPU, whose rules come from NVIDIA's documents and were
  // never checked against the hardware.
  bool from_documented_rules = false;
};

// Traffic that is known to have happened, but that no site counts. A metric that it would have
// added to is an Error, rather than a number that is too low.
struct Gap {
  std::string kernel;
  Space space = Space::kGlobal;
  Kind kind = Kind::kLoad;
  std::string cause;  // A noun phrase: "register spills".
  Stack stack;
  std::optional<std::string> remedy;  // Sentences that say how else to count it, if there is a way.
  Mechanism mechanism = Mechanism::kPlain;
};

// What is known of one kernel, over all of its launches. A backend leaves unset what it cannot
// tell.
struct KernelInfo {
  std::string name;    // Unqualified, with template arguments: "transpose<float>".
  std::string symbol;  // Mangled.
  std::uint64_t launches = 0;
  std::optional<std::uint64_t> registers_per_thread;
  std::optional<std::uint64_t> shared_bytes_per_block;  // Static plus dynamic, at its largest.
  std::optional<std::uint64_t> spilled_bytes;           // Set if spills are known but not counted.
  // Device functions that it may have called without inlining them, and that other kernels of the
  // measurement may have called too. Their sites bear the function's name in place of a kernel's.
  std::vector<std::string> shared_callees;
  std::optional<bool> reads_constants;  // Whether its code reads a __constant__ variable.
  std::optional<std::uint64_t> blocks;  // Summed over its launches, as are the warps.
  std::optional<std::uint64_t> warps;
  // The warps that a multiprocessor holds at once, in percent of the most that it can. This is the
  // one of the launch with the most warps, and the size of a block is that launch's.
  std::optional<double> theoretical_occupancy;
  std::optional<std::uint64_t> threads_per_block;
  // How many of its launches' arguments were pointers to pinned or registered host memory.
  std::optional<std::uint64_t> host_memory_arguments;
  // The instructions of its code that the backend cannot count, whether they ran or not. They are
  // among the measurement's gaps too, but CountedOnly() leaves them here, for a baseline to guard.
  std::vector<Gap> uncounted_instructions;
};

// What the work moved with copies and memsets, which are not kernels and have no sites.
struct Transfers {
  std::uint64_t bytes_copied = 0;
  std::uint64_t bytes_set = 0;
  // A function that the work called and whose bytes are not counted, if there was one.
  std::optional<std::string> uncounted_call;
};

// The traffic on a buffer that Options::Buffer has named.
struct BufferTraffic {
  std::string name;
  std::uint64_t bytes = 0;
  std::uint64_t sectors = 0;  // That hold any of its bytes.
  // The distinct sectors in which its bytes were read, and written. Unset where that is not known,
  // as after a filter that has dropped some of those accesses.
  std::optional<std::uint64_t> load_footprint;
  std::optional<std::uint64_t> store_footprint;
  // The instructions that reached it, each with the cost of just the lanes that did. A request
  // whose lanes reach two buffers is a request of both.
  std::vector<Site> sites;
};

// The GPU whose caches the model has simulated.
struct SimulatedMachine {
  int multiprocessors = 0;
  std::uint64_t l2_bytes = 0;
  int shrink_factor = 1;  // As in Options::ShrinkMachine.
};

// Everything that a backend reports about one piece of work. A Profile computes its metrics from
// this.
struct Measurement {
  Origin origin;
  std::vector<KernelInfo> kernels;
  std::vector<Site> sites;
  std::vector<Gap> gaps;
  std::map<std::string, double, std::less<>> counters;  // By the name that they were asked for.
  std::vector<std::string> filters;                     // Those applied so far, such as `Loads()`.
  std::vector<std::string> warnings;                    // Shown with every table and failure.
  // Which edition of the catalogue the backend counted for. A Profile that an older warpcheck saved
  // has a lower one, and no value for the metrics that were added since.
  int edition = 2;
  std::optional<Transfers> transfers;  // They belong to the whole work, so a filter unsets them.
  std::vector<BufferTraffic> buffers;  // In the order in which they were named.
  // Set by Profile::Buffer. That buffer is then the only one, and its sites are the measurement's.
  bool is_of_one_buffer = false;
  std::optional<SimulatedMachine> simulated_machine;  // Set if a counter was simulated.
};

}  // namespace warpcheck

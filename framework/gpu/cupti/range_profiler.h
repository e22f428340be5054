// Reads hardware counters, such as those of L2 and DRAM, with CUPTI's Range Profiler.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <warpcheck/error.h>

#include "gpu/cupti/chip_counters.h"
#include "gpu/cupti/gpu_context.h"
#include "gpu/cupti/library.h"
#include "gpu/driver/cleanup.h"
#include "gpu/driver/launch_totals.h"

namespace warpcheck::internal::gpu::cupti {

// Thrown if the passes ran, but CUPTI failed to read them back. Another attempt may succeed.
class UnreadableCounters : public Error {
 public:
  using Error::Error;
};

// Which hardware counters to read, and how the work is divided into ranges that are counted apart.
struct RangePlan {
  std::vector<std::string> counters;
  // A range for each launch leaves out copies and memsets, but does not see graphs. The
  // alternative is one range round all of the work.
  bool range_per_launch = true;
  std::size_t ranges = 1;
  std::size_t spare_room = 0;  // For this many more ranges than are needed.
};

// The Range Profiler, enabled on one context. Enabling it is slow, so it is worth keeping between
// measurements. But it is bound to its first plan, and for as long as it exists it holds the lock
// that keeps other processes from the counters. It is not thread-safe.
//
// CUPTI sets aside about 2 MB for each range that there is room for. So the ranges of long work are
// counted in batches, which begin and end between its launches.
class RangeProfiler {
 public:
  static constexpr std::size_t kRangesPerBatch = 255;

  using Sums = std::map<std::string, double, std::less<>>;
  // To be called before each launch of a run, with all the launches that the run has made so far.
  using BeforeLaunch = std::function<void(const Launches& so_far)>;
  // Runs the work and waits for its kernels. The argument is empty if there is only one batch.
  using Work = std::function<void(const BeforeLaunch&)>;

  RangeProfiler(const Libraries& libraries, const GpuContext& gpu, RangePlan plan,
                Seconds busy_timeout);

  // Whether this one can be used for another plan: the same counters, and no more ranges at a time
  // than it has room for.
  bool Serves(const RangePlan& plan) const;

  // Calls `prepare` and then `work`, which must make `ranges` ranges, until each batch has had all
  // the passes that the counters need. A batch begins in the run in which the one before it ends,
  // so counters that need one pass need one run. After an exception, this object is of no more use.
  Sums Collect(std::size_t ranges, Seconds busy_timeout, const std::function<void()>& prepare,
               const Work& work);

 private:
  // How far one call of Collect has come.
  struct Progress {
    std::size_t ranges = 0;
    std::size_t counted = 0;  // The ranges of the batches that have had all their passes.
    Sums sums;                // Over those.
    // For the first launch of each batch, by its number: what the first run launched before it.
    std::map<std::size_t, Launches> launched_before;
    bool has_several_threads = false;  // Whether any run has launched from more than one.
  };

  void Configure();
  void StartPass(Seconds busy_timeout);
  // If that was the batch's last pass, reads the batch and makes ready for the next.
  void EndPass(Progress& progress);
  void AbandonPass() noexcept;
  // Called before the launch of this number, which is the first of a batch other than the first.
  void CrossToBatch(std::size_t launch, const Launches& so_far, Seconds busy_timeout,
                    Progress& progress);
  // Returns the number of ranges that were stored, and the number that were dropped.
  std::pair<std::size_t, std::size_t> Decode();
  void AddBatch(std::size_t ranges, Sums& sums);

  const Driver& driver_;
  const Cupti& cupti_;
  CUcontext context_;
  RangePlan plan_;
  std::size_t room_;  // In ranges.
  ChipCounters chip_;
  std::vector<ResolvedCounter> counters_;
  std::vector<const char*> raw_names_;
  std::vector<std::uint8_t> config_;
  std::vector<std::uint8_t> data_;
  Cleanup lock_;
  CUpti_RangeProfiler_Object* handle_ = nullptr;
  Cleanup disable_;
  bool is_in_pass_ = false;
  bool has_pushed_range_ = false;
};

}  // namespace warpcheck::internal::gpu::cupti

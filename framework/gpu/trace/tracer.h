// Decides when kernels are patched, and when their counts are read.

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "gpu/trace/patcher.h"
#include "gpu/trace/subscription.h"

namespace warpcheck::internal::gpu::trace {

// Counts on one context at a time. Patches stay from one run to the next, since patching takes
// longer than a small kernel does. Whoever uses this must switch it off before anything is launched
// that is not to be counted. Hold the watcher's lock for every call.
//
//   tracer.SwitchOn(/*footprints=*/nullptr);
//   if (tracer.NeedsReading()) tracer.ReadInto(tally, launches_so_far);
//   tracer.Patch(function);  // And launch it.
//   tracer.ReadInto(tally, launches_so_far);
class Tracer {
 public:
  Tracer(const Libraries& libraries, const Subscription& subscription, const CubinStore& cubins)
      : libraries_(libraries), subscription_(subscription), cubins_(cubins) {}

  // Starts counting on the current context, and describes its GPU. It adds to `footprints`, unless
  // that is null, until the next call or SwitchOff.
  const Origin& SwitchOn(Footprints* footprints);
  // Whether it is on for the current context, and has room to patch more kernels.
  bool CanGoOn() const;
  // Unpatches every kernel, and drops any counts that have not been read.
  void SwitchOff() noexcept;
  // Has the run that SwitchOn began stop adding to its footprints, which are about to go.
  void ForgetFootprints() noexcept { footprints_ = nullptr; }

  // Whether the counts must be read before the next launch, for lack of room.
  bool NeedsReading() const;
  // Readies the tables and a kernel for its launch.
  void Patch(CUfunction function);
  // Waits for the launches since the last reading, and adds their counts.
  void ReadInto(Tally& tally, const Launches& launches);

  // Drops all that belongs to a context which is being destroyed.
  void Forget(CUcontext context);

 private:
  struct TracedContext {
    TracedContext(const Libraries& libraries, CUcontext context, const CubinStore& cubins);

    CUcontext handle;
    Origin origin;
    DeviceTables tables;
    Patcher patcher;
    std::optional<U64> host_version;  // Of the ProgramMemory whose host memory the tables have.
  };

  U64 PagesThatMayBeTouched() const;
  void FitFootprints();

  const Libraries libraries_;
  const Subscription& subscription_;
  const CubinStore& cubins_;
  std::map<CUcontext, TracedContext> contexts_;
  TracedContext* current_ = nullptr;  // Null while it is off.
  Footprints* footprints_ = nullptr;

  // What has happened since the tables were last empty.
  bool has_launched_ = false;
  std::set<CUfunction> launched_;
  U64 instructions_ = 0;        // Of those kernels.
  U64 pages_freed_before_ = 0;  // The ProgramMemory's count at that time.
};

}  // namespace warpcheck::internal::gpu::trace

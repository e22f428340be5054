// Runs measured work under the instruction counters.

#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "gpu/cupti/instruction_counter.h"
#include "gpu/records/records.h"
#include "gpu/watch/watcher.h"

namespace warpcheck::internal::gpu::cupti {

// Decides when the instruction counters are on. Each time they are switched on, CUPTI patches every
// kernel anew, and never frees the patched copy. So they stay on from one run to the next, and go
// off just before anything else is launched, which therefore runs unpatched.
class InstructionRuns {
 public:
  InstructionRuns(const Driver& driver, Watcher& watcher) : driver_(driver), watcher_(watcher) {}
  InstructionRuns(const InstructionRuns&) = delete;
  InstructionRuns& operator=(const InstructionRuns&) = delete;
  ~InstructionRuns() { SwitchOff(); }

  // Runs the work, and returns its launches with their records. There are several segments if the
  // counters had to be restarted in the middle of it.
  std::vector<Segment> Count(const InstructionCounter& counter, CUcontext context,
                             const std::function<void()>& work);

  void SwitchOff() noexcept;

  // The steps of Count, for work that is not a function. Hold the watcher's lock.
  void SwitchOn(const InstructionCounter& counter, CUcontext context);
  bool IsOn(CUcontext context) const { return counter_ != nullptr && context_ == context; }
  // Whether the counters must be restarted before these kernels run. Throws an Error if they cannot
  // be counted together at all.
  bool NeedsRestart(const Launches& next) const;
  void NotePatched(const Launches& next);
  // Waits for the kernels, and takes the counts since the last reading.
  InstructionCounter::Reading Read() const;

 private:
  bool SharesCalleeWithPatched(const std::string& kernel) const;

  const Driver& driver_;
  Watcher& watcher_;
  // These three are guarded by the watcher's lock. `counter_` is null while the counters are off,
  // and `patched_` has the kernels that have been launched since they went on.
  const InstructionCounter* counter_ = nullptr;
  CUcontext context_ = nullptr;
  std::set<std::string> patched_;
};

}  // namespace warpcheck::internal::gpu::cupti

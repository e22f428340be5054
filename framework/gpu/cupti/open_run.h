// Counts a whole test or program, whose launches come when they come.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "core/backend.h"
#include "gpu/cupti/instruction_runs.h"

namespace warpcheck::internal::gpu::cupti {

// Counts every launch from its construction until Finish, under the name of the launch's part. All
// is done from the watcher's callbacks: the counters go on at the first launch on a context, and
// are read when a launch belongs to another part than the last, or when a module or a context is
// about to go. So work that launches nothing needs no context, and is never waited for.
//
// If the process exits first, the counters are read while CUDA still works, and Finish may come at
// any time after that. A process has one at a time.
class OpenRun {
 public:
  struct Context {
    CUcontext handle = nullptr;
    Origin origin;
    const InstructionCounter* counter = nullptr;
  };

  // What it asks of the backend.
  struct Sources {
    PartNamer name_part;
    std::function<CUcontext()> current_context;
    std::function<Context()> open_context;  // Readies the current one for counting.
    std::function<CubinsByChecksum()> cubins;
  };

  OpenRun(Watcher& watcher, InstructionRuns& runs, Sources sources);
  OpenRun(const OpenRun&) = delete;
  OpenRun& operator=(const OpenRun&) = delete;
  ~OpenRun();

  // These leave the watcher and the counters to a Measure for a while. They keep any problem for
  // Finish to throw.
  void Pause() noexcept;
  void AddMeasured(const Origin& origin, std::span<const Segment> segments,
                   const Transfers& transfers, const CubinsByChecksum& cubins) noexcept;
  void Resume() noexcept;
  bool is_paused() const { return is_paused_; }

  // Throws an Error if any launch could not be counted.
  std::vector<CountedPart> Finish();

 private:
  // The sum of the segments that ran one set of kernels. A training loop has thousands of those.
  // Segments of other kernels stay apart, since that is what tells who called a shared function.
  struct SegmentSum {
    using Counter = std::tuple<std::uint32_t, std::string, std::uint32_t, std::string>;

    void Add(const Segment& segment);
    Segment Total() const;

    Launches launches;
    std::map<Counter, std::uint64_t> values;  // By a SassRecord's other members.
  };

  struct Part {
    void Add(const Origin& device, const Segment& segment);

    std::string name;
    Origin origin;  // Set with the first segment.
    std::map<std::vector<std::string>, SegmentSum> by_kernels;
    Transfers transfers;
  };

  bool BeforeLaunch(const Launches& next, Launches& so_far);
  void AfterLaunch() const;
  void PauseForExit() noexcept;
  void Collect(Launches& so_far);
  Part& PartNamed(const std::string& name);

  Watcher& watcher_;
  InstructionRuns& runs_;
  const Sources sources_;
  const pid_t process_;
  bool is_paused_ = true;
  std::exception_ptr first_problem_;
  Context context_;   // The launches that have not been read yet are on this context,
  std::string name_;  // and belong to this part.
  std::vector<Part> parts_;
  CubinsByChecksum cubins_;  // All that were loaded at any reading.
};

}  // namespace warpcheck::internal::gpu::cupti

// Counts a whole test or program, whose launches come when they come.

#pragma once

#include <sys/types.h>

#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/backend.h"
#include "gpu/watch/watcher.h"

namespace warpcheck::internal::gpu {

// What a backend does for an OpenRun: it patches kernels, and keeps a sum for each named part. It
// counts on one context at a time.
class PartCounter {
 public:
  virtual ~PartCounter() = default;

  // Whether Restart must come before these kernels are launched on the current context.
  virtual bool NeedsRestart(const Launches& next) = 0;
  // Whether ReadInto must, to make room.
  virtual bool NeedsReading() { return false; }
  // Undoes all patches, and starts counting on the current context, whose GPU it describes.
  virtual Origin Restart() = 0;
  // These come before each launch, as RunRules::before_launch and RunRules::patch do.
  virtual void NoteLaunch(const Launches& /*next*/) {}
  virtual void Patch(CUfunction /*function*/) {}
  virtual void SwitchOff() noexcept = 0;

  // Waits for these launches, which are all since the last reading, and adds their counts to a
  // part.
  virtual void ReadInto(const std::string& part, Launches launches) = 0;
  // Throws an Error unless the counts account for the launches. The part may have had none.
  virtual Measurement Result(const std::string& part, const Origin& origin) = 0;
};

// Counts every launch from its construction until Finish, under the name of the launch's part. All
// is done from the watcher's callbacks: the counters go on at the first launch on a context, and
// are read when a launch belongs to another part than the last, or when a module or a context is
// about to go. So work that launches nothing needs no context, and is never waited for.
//
// If the process exits first, the counters are read while CUDA still works, and Finish may come at
// any time after that. A process has one at a time.
class OpenRun {
 public:
  OpenRun(Watcher& watcher, PartCounter& counter, PartNamer name_part);
  OpenRun(const OpenRun&) = delete;
  OpenRun& operator=(const OpenRun&) = delete;
  ~OpenRun();

  // Leaves the watcher and the counters to a Measure, for as long as the result exists. This and
  // the next keep any problem for Finish to throw.
  [[nodiscard]] Cleanup PauseForMeasure();
  // `add_counts` is given the name of the part that the Measure's counts go to.
  void AddMeasured(const Origin& origin, const Transfers& transfers,
                   const std::function<void(const std::string&)>& add_counts) noexcept;
  bool is_paused() const { return is_paused_; }

  // Throws an Error if any launch could not be counted.
  std::vector<CountedPart> Finish();

 private:
  struct Part {
    void NoteDevice(const Origin& device);

    std::string name;
    std::optional<Origin> origin;  // Set with the first counts.
    Transfers transfers;
  };

  static void PauseCurrent();
  void Pause() noexcept;
  void Resume() noexcept;
  bool BeforeLaunch(const Launches& next, Launches& so_far);
  void AfterLaunch() const;
  void PauseForExit() noexcept;
  void Collect(Launches& so_far);
  Part& PartNamed(const std::string& name);

  Watcher& watcher_;
  PartCounter& counter_;
  const PartNamer name_part_;
  const pid_t process_;
  bool is_paused_ = true;
  std::exception_ptr first_problem_;
  std::optional<Origin> origin_;  // The launches that have not been read yet are on this GPU,
  std::string name_;              // and belong to this part.
  std::vector<Part> parts_;
};

}  // namespace warpcheck::internal::gpu

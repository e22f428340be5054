// Follows the program's calls of the driver, through CUPTI's callbacks.

#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

#include "gpu/cupti/graph_twins.h"
#include "gpu/cupti/library.h"
#include "gpu/driver/cleanup.h"
#include "gpu/driver/launches.h"
#include "gpu/driver/loaded_cubin.h"

namespace warpcheck::internal::gpu::cupti {

// The process's one subscription to CUPTI's callbacks, which lasts as long as this object. At all
// times it follows the cubins, graphs and contexts that come and go. During a run, which lasts from
// Begin to End, it also logs what is launched. Callbacks arrive on whichever thread called the
// driver.
class Watcher {
 public:
  // What a run may do, and whom to tell of its launches.
  struct RunRules {
    CUcontext context = nullptr;
    // Whether a copy or a memset makes the run fail.
    bool kernels_only = false;
    // Called before each launch with the kernels that it is about to run, and with the run's log,
    // which it may take. Returns whether it restarted the instruction counters, which undoes all
    // patches.
    std::function<bool(const Launches& next, Launches& so_far)> before_launch;
    // Called before a module or a library is unloaded, with the run's log, unless that is empty. It
    // must take the log, and restart the instruction counters.
    std::function<void(Launches& so_far)> before_unload;
    // Called before the launch of a graph that makes the run fail.
    std::function<void()> stop_counting;
    // Whether the run is a whole test or program, which has no `context`. It may use any, may have
    // launches refused, and may destroy a context, before which `before_unload` is called. Its
    // threads launch in turn, and after a problem it calls `stop_counting` and logs no more.
    bool is_open = false;
    // Whether the threads of a run that is not open must launch in turn as well.
    bool launches_in_turn = false;
    // Called when a launch has returned, and for each copy or memset.
    std::function<void()> after_launch;
    std::function<void(const Transfers&)> after_transfer;
  };

  Watcher(const Libraries& libraries, std::function<void(CUcontext)> before_context_is_destroyed);

  // Runs the work and returns its launches. Throws an Error for any that cannot be counted.
  Launches Watch(RunRules run, const std::function<void()>& work);
  // The same, for work that is not a function.
  void Begin(RunRules run);
  Launches End();

  // What the last run copied and set.
  const Transfers& transfers() const { return transfers_; }

  // Has `action` called once, between runs, before the next launch, capture or instantiation.
  void BeforeNextUse(std::function<void()> action);
  void CancelBeforeNextUse() noexcept;

  // The runtime destroys its contexts at exit, when CUPTI may no longer be called. Call this once
  // the runtime has started, so that it takes effect before the runtime's own handler runs.
  static void IgnoreCallbacksAtExit();

  // Ignores callbacks from now on, except to note whether anything is launched.
  void NoticeLaunchesAtExit() const;
  static bool HasLaunchedAtExit();

  // Takes the lock under which BeforeNextUse's action and RunRules::before_launch are called.
  std::unique_lock<std::recursive_mutex> Lock() { return std::unique_lock(mutex_); }

  CubinStore& cubins() { return cubins_; }

 private:
  static void CUPTIAPI Callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data) noexcept;
  void StopLogging() noexcept;
  void OnProblem() noexcept;
  void TakeTurn(std::unique_lock<std::recursive_mutex>& lock, bool entering);
  void BeforeUnload();
  void OnResource(CUpti_CallbackId id, const CUpti_ResourceData& resource);
  void OnDriverCall(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void BeforeKernel(const CUpti_CallbackData& call, const LaunchShape& shape);
  void Announce(const Launches& next);
  void AfterKernel(const CUpti_CallbackData& call, const LaunchShape& shape);
  void BeforeGraph(const CUpti_CallbackData& call);
  void AfterCopy(const CUpti_CallbackData& call);
  void NoteTransfers(const Transfers& more);
  void RequireLaunched(const CUpti_CallbackData& call) const;
  void RequireRunsContext(const CUpti_CallbackData& call) const;
  CUptiResult EnableRunCallbacks(bool enable, bool with_copies) const;

  const Driver& driver_;
  const Cupti& cupti_;
  const std::function<void(CUcontext)> before_context_is_destroyed_;
  CubinStore cubins_;
  std::vector<CUpti_CallbackId> launch_ids_;
  std::vector<CUpti_CallbackId> copy_ids_;
  std::vector<CUpti_CallbackId> context_ids_;  // Of the functions that may destroy one.

  // Guards the group below. It is recursive because a driver call that is made under it may load a
  // module, and so cause a callback.
  std::recursive_mutex mutex_;
  GraphTwins graphs_;
  std::optional<RunRules> run_;
  std::uint64_t run_number_ = 0;  // Of the last run. They count from 1.
  std::function<void()> before_next_use_;
  bool awaits_exit_ = false;  // That action has run, but its driver call has not yet returned.
  Launches launches_;
  Transfers transfers_;
  std::exception_ptr first_problem_;
  std::optional<std::thread::id> launcher_;  // Where threads take turns, the one inside a launch.
  std::condition_variable_any launch_returned_;

  CUpti_SubscriberHandle subscriber_ = nullptr;
  Cleanup unsubscribe_;
};

}  // namespace warpcheck::internal::gpu::cupti

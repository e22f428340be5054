// Follows the program's calls of the driver, which a backend's tool shows to it.

#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "gpu/driver/cleanup.h"
#include "gpu/driver/launches.h"
#include "gpu/driver/loaded_cubin.h"
#include "gpu/watch/graph_twins.h"

namespace warpcheck::internal::gpu {

// A process has one, to which CUPTI's callbacks or the Sanitizer API's are passed on. At all times
// it follows the cubins, graphs and contexts that come and go. During a run, which lasts from Begin
// to End, it also logs what is launched. Callbacks arrive on whichever thread called the driver.
class Watcher {
 public:
  // How it reaches the backend.
  struct Hooks {
    // Starts or stops the calls of OnCall for some functions. They slow every launch down, so they
    // are on only while they are needed. Only starting may throw.
    std::function<void(CallPurpose, bool enable)> listen;
    std::function<void(CUcontext)> before_context_is_destroyed;
    GraphQuirks graph_quirks;
  };

  // The calls that it must be shown from the start, without asking.
  static constexpr std::array kAlwaysFollowed = {CallPurpose::kInstantiateGraph,
                                                 CallPurpose::kChangeGraph};

  // What a run may do, and whom to tell of its launches.
  struct RunRules {
    CUcontext context = nullptr;
    // Whether a copy or a memset makes the run fail.
    bool kernels_only = false;
    // Called before each launch with the kernels that it is about to run, and with the run's log,
    // which it may take. Returns whether it restarted the counting, which undoes all patches.
    std::function<bool(const Launches& next, Launches& so_far)> before_launch;
    // Called after that, for each of those kernels. As in LaunchShape, it may be a CUkernel.
    std::function<void(CUfunction)> patch;
    // Called before a module or a library is unloaded, with the run's log, which it must take.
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

  Watcher(const Driver& driver, Hooks hooks);

  // The callbacks. They keep any problem for End to throw, since none can pass through the driver.
  void OnCall(const DriverCall& call) noexcept;
  void OnModuleLoaded(std::uint64_t id, Bytes cubin) noexcept;
  void OnModuleUnloaded(std::uint64_t id) noexcept;
  void OnContextDestroyed(CUcontext context) noexcept;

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

  // The runtime destroys its contexts at exit, when the tools may no longer be called. Call this
  // once the runtime has started, so that it takes effect before the runtime's own handler runs.
  static void IgnoreCallbacksAtExit();

  // Ignores callbacks from now on, except to note whether anything is launched.
  void NoticeLaunchesAtExit() const;
  static bool HasLaunchedAtExit();

  // Takes the lock under which BeforeNextUse's action and RunRules::before_launch are called.
  std::unique_lock<std::recursive_mutex> Lock() { return std::unique_lock(mutex_); }

  CubinStore& cubins() { return cubins_; }

 private:
  void Guarded(const std::function<void()>& callback) noexcept;
  void Listen(std::span<const CallPurpose> purposes, bool enable) const;
  void StopLogging() noexcept;
  void OnProblem() noexcept;
  void TakeTurn(std::unique_lock<std::recursive_mutex>& lock, bool entering);
  void BeforeUnload();
  void Follow(const DriverCall& call, CallPurpose purpose);
  void Log(const DriverCall& call, CallPurpose purpose);
  void BeforeKernel(const DriverCall& call, const LaunchShape& shape);
  void Announce(const GraphContents& next);
  void AfterKernel(const DriverCall& call, const LaunchShape& shape);
  bool PatchBeforeInstantiation(const DriverCall& call);
  void BeforeGraph(const DriverCall& call);
  void AfterCopy(const DriverCall& call);
  void NoteTransfers(const Transfers& more);
  void RequireLaunched(const DriverCall& call) const;
  void RequireRunsContext(const DriverCall& call) const;

  const Driver& driver_;
  const Hooks hooks_;
  CubinStore cubins_;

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
};

}  // namespace warpcheck::internal::gpu

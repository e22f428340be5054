#include "gpu/cupti/watcher.h"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <utility>

#include <cupti.h>
#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/backend.h"
#include "core/kernel_name.h"
#include "gpu/cupti/copy_calls.h"
#include "gpu/cupti/library.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

constexpr std::string_view kSubscribe = "subscribe to CUPTI's callbacks";

std::atomic<bool> process_is_exiting = false;
std::atomic<bool> has_launched_at_exit = false;
std::atomic<std::uint64_t> runs_in_process = 0;

// While one exists, this thread's driver calls are warpcheck's own, and are not watched.
class UnwatchedCalls {
 public:
  static inline thread_local bool active = false;

  UnwatchedCalls() : was_active_(std::exchange(active, true)) {}
  UnwatchedCalls(const UnwatchedCalls&) = delete;
  UnwatchedCalls& operator=(const UnwatchedCalls&) = delete;
  ~UnwatchedCalls() { active = was_active_; }

 private:
  bool was_active_;
};

bool IsGraphLaunch(std::string_view function) { return function.starts_with("cuGraphLaunch"); }

bool IsLaunch(std::string_view function) {
  return IsGraphLaunch(function) ||
         (function.starts_with("cuLaunch") && !function.starts_with("cuLaunchHostFunc"));
}

bool BeginsCapture(std::string_view function) {
  return function.starts_with("cuStreamBeginCapture");
}

bool IsUnload(std::string_view function) {
  return function == "cuModuleUnload" || function == "cuLibraryUnload";
}

bool MayDestroyContext(std::string_view function) {
  return function.starts_with("cuCtxDestroy") || function.starts_with("cuDevicePrimaryCtxReset") ||
         function.starts_with("cuDevicePrimaryCtxRelease");
}

bool IsCopy(std::string_view function) {
  return function.starts_with("cuMemcpy") || function.starts_with("cuMemset");
}

template <typename Params>
LaunchShape ShapeOfCall(const CUpti_CallbackData& call) {
  const auto& params = *static_cast<const Params*>(call.functionParams);
  if constexpr (requires { params.config; }) {
    return params.config == nullptr
               ? LaunchShape()
               : ShapeOf(params.f, *params.config, params, params.config->hStream);
  } else {
    return ShapeOf(params.f, params, params, params.hStream);
  }
}

// Returns the arguments of a call that launches one kernel, or nothing for a function whose
// arguments are not known here. Each _ptsz function has the parameters of its namesake.
std::optional<LaunchShape> ReadKernelLaunch(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz:
      return ShapeOfCall<cuLaunchKernel_params>(call);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz:
      return ShapeOfCall<cuLaunchKernelEx_params>(call);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz:
      return ShapeOfCall<cuLaunchCooperativeKernel_params>(call);
    default:
      return std::nullopt;
  }
}

// Whether the call only adds a node to a graph. To a _ptsz function, a null stream is the thread's.
bool IsCaptured(const Driver& driver, const CUpti_CallbackData& call, CUstream stream) {
  const bool per_thread =
      stream == nullptr && std::string_view(call.functionName).ends_with("_ptsz");
  return IsCapturing(driver, per_thread ? CU_STREAM_PER_THREAD : stream);
}

CUresult Result(const CUpti_CallbackData& call) {
  return *static_cast<const CUresult*>(call.functionReturnValue);
}

[[noreturn]] void ThrowCopyBesideGraph(std::string_view copy) {
  throw Error(fmt::format(
      "Could not read hardware counters for work that has both a CUDA graph and a copy or memset "
      "({}): "
      "CUPTI can count a graph only together with everything round it. Move the copies and memsets "
      "to Options().BeforeEachRun(), or launch the kernels directly.",
      copy));
}

}  // namespace

Watcher::Watcher(const Libraries& libraries,
                 std::function<void(CUcontext)> before_context_is_destroyed)
    : driver_(libraries.driver),
      cupti_(libraries.cupti),
      before_context_is_destroyed_(std::move(before_context_is_destroyed)),
      graphs_(libraries.driver) {
  Check(cupti_, cupti_.cuptiSubscribe(&subscriber_, Callback, this), kSubscribe);
  unsubscribe_ = Cleanup([this] { cupti_.cuptiUnsubscribe(subscriber_); });
  const auto enable = [&](CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    Check(cupti_, cupti_.cuptiEnableCallback(1, subscriber_, domain, id), kSubscribe);
  };
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}) {
    enable(CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  // Going by name catches the functions that a newer CUPTI adds, so that none slips past. The IDs
  // have holes, and go beyond those of the header.
  for (CUpti_CallbackId id = 1; id < 2 * CUPTI_DRIVER_TRACE_CBID_SIZE; ++id) {
    const char* name = nullptr;
    if (cupti_.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS ||
        name == nullptr) {
      continue;
    }
    if (GraphTwins::Follows(name)) enable(CUPTI_CB_DOMAIN_DRIVER_API, id);
    if (IsLaunch(name) || BeginsCapture(name) || IsUnload(name)) launch_ids_.push_back(id);
    if (IsCopy(name)) copy_ids_.push_back(id);
    if (MayDestroyContext(name)) context_ids_.push_back(id);
  }
  if (launch_ids_.empty()) Check(cupti_, CUPTI_ERROR_NOT_COMPATIBLE, kSubscribe);
}

// These callbacks slow every launch down, so they are on only while they are needed.
CUptiResult Watcher::EnableRunCallbacks(bool enable, bool with_copies) const {
  CUptiResult status = CUPTI_SUCCESS;
  const auto set = [&](CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    const CUptiResult result = cupti_.cuptiEnableCallback(enable ? 1 : 0, subscriber_, domain, id);
    if (result != CUPTI_SUCCESS) status = result;
  };
  // This callback shows each launch's module, including those loaded before the subscription.
  set(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_PROFILED);
  for (const CUpti_CallbackId id : launch_ids_) set(CUPTI_CB_DOMAIN_DRIVER_API, id);
  if (with_copies) {
    for (const CUpti_CallbackId id : copy_ids_) set(CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  return status;
}

Launches Watcher::Watch(RunRules run, const std::function<void()>& work) {
  Begin(std::move(run));
  Cleanup stop([this] { StopLogging(); });
  work();
  stop.Cancel();
  return End();
}

void Watcher::Begin(RunRules run) {
  {
    const std::lock_guard lock(mutex_);
    run_ = std::move(run);
    run_number_ = ++runs_in_process;
    launches_.clear();
    transfers_ = {};
    first_problem_ = nullptr;
  }
  Cleanup stop([this] { StopLogging(); });
  Check(cupti_, EnableRunCallbacks(true, /*with_copies=*/true), kSubscribe);
  if (run_->is_open) {
    for (const CUpti_CallbackId id : context_ids_) {
      Check(cupti_, cupti_.cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id),
            kSubscribe);
    }
  }
  stop.Cancel();
}

Launches Watcher::End() {
  StopLogging();
  const std::lock_guard lock(mutex_);
  if (first_problem_) std::rethrow_exception(first_problem_);
  return std::move(launches_);
}

void Watcher::StopLogging() noexcept {
  EnableRunCallbacks(false, /*with_copies=*/true);
  if (run_->is_open) {
    for (const CUpti_CallbackId id : context_ids_)
      cupti_.cuptiEnableCallback(0, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  const std::lock_guard lock(mutex_);
  run_.reset();
  launcher_.reset();
  launch_returned_.notify_all();
  const UnwatchedCalls unwatched;
  graphs_.DestroyTwins();
}

void Watcher::BeforeNextUse(std::function<void()> action) {
  const std::lock_guard lock(mutex_);
  before_next_use_ = std::move(action);
  Check(cupti_, EnableRunCallbacks(true, /*with_copies=*/false), kSubscribe);
}

void Watcher::CancelBeforeNextUse() noexcept {
  const std::lock_guard lock(mutex_);
  if (std::exchange(before_next_use_, nullptr)) EnableRunCallbacks(false, /*with_copies=*/false);
}

void Watcher::IgnoreCallbacksAtExit() {
  [[maybe_unused]] static const int registered = std::atexit([] { process_is_exiting = true; });
}

void Watcher::NoticeLaunchesAtExit() const {
  Check(cupti_, EnableRunCallbacks(true, /*with_copies=*/false), kSubscribe);
  process_is_exiting = true;
}

bool Watcher::HasLaunchedAtExit() { return has_launched_at_exit; }

void CUPTIAPI Watcher::Callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data) noexcept {
  if (process_is_exiting) {
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API &&
        IsLaunch(static_cast<const CUpti_CallbackData*>(data)->functionName)) {
      has_launched_at_exit = true;
    }
    return;
  }
  auto& watcher = *static_cast<Watcher*>(self);
  const bool nested = UnwatchedCalls::active;
  const UnwatchedCalls unwatched;
  try {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      watcher.OnResource(id, *static_cast<const CUpti_ResourceData*>(data));
    } else if (!nested) {
      watcher.OnDriverCall(id, *static_cast<const CUpti_CallbackData*>(data));
    }
  } catch (...) {
    watcher.OnProblem();
  }
}

// An exception cannot pass through the driver. End throws it when the work has ended.
void Watcher::OnProblem() noexcept {
  const std::lock_guard lock(mutex_);
  if (!first_problem_) first_problem_ = std::current_exception();
  if (run_ && run_->is_open) run_->stop_counting();
}

// Counts are read just before a launch, so no other may then have started without being logged.
void Watcher::TakeTurn(std::unique_lock<std::recursive_mutex>& lock, bool entering) {
  // A launch may wait for a kernel that waits for this thread's. If going ahead mixes up two parts,
  // the count of their warps shows it.
  constexpr std::chrono::seconds kLongestWait{10};
  const std::thread::id self = std::this_thread::get_id();
  if (entering) {
    launch_returned_.wait_for(lock, kLongestWait, [&] { return !launcher_ || launcher_ == self; });
    if (run_) launcher_ = self;
  } else if (launcher_ == self) {
    launcher_.reset();
    launch_returned_.notify_all();
  }
}

void Watcher::BeforeUnload() {
  if (launches_.empty() || !run_->before_unload) return;
  cubins_.KeepLoaded();
  run_->before_unload(launches_);
  graphs_.DestroyTwins();
}

void Watcher::OnResource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    const std::lock_guard lock(mutex_);
    if (run_ && run_->is_open && !first_problem_) {
      try {
        BeforeUnload();
      } catch (...) {
        OnProblem();
      }
    }
    graphs_.ForgetContext(resource.context);
    before_context_is_destroyed_(resource.context);
    if (run_ && run_->context == resource.context) {
      throw Error(
          "The measured work destroyed its context, and the counts with it. Call cudaDeviceReset "
          "outside Measure.");
    }
    return;
  }
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    cubins_.Remove(module.moduleId);
  } else if (module.pCubin != nullptr) {
    cubins_.Add(module.moduleId, {module.pCubin, module.cubinSize});
  }
}

void Watcher::OnDriverCall(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  const std::string_view function = call.functionName;
  const bool entering = call.callbackSite == CUPTI_API_ENTER;
  std::unique_lock lock(mutex_);
  const bool in_turn = run_ && (run_->is_open || run_->launches_in_turn);
  if (in_turn && (IsLaunch(function) || IsUnload(function))) TakeTurn(lock, entering);
  if (const std::function<void()> action = std::exchange(before_next_use_, nullptr)) {
    awaits_exit_ = true;
    action();
  }
  // If a function's callback is disabled between its entry and its exit, CUPTI loses track of the
  // thread's calls, and after a few times leaves some out.
  if (!entering && std::exchange(awaits_exit_, false) && !run_ && !before_next_use_) {
    EnableRunCallbacks(false, /*with_copies=*/false);
  }
  // The copies that are made inside another call, such as a launch, are the driver's and CUPTI's,
  // and not the work's. A thread may have left its last call after the callbacks were disabled, so
  // only a call of this run counts.
  static thread_local std::uint64_t inside_call_of_run = 0;
  if (!IsCopy(function)) inside_call_of_run = entering && run_ ? run_number_ : 0;
  if (GraphTwins::Follows(function)) {
    if (!entering && Result(call) == CUDA_SUCCESS) graphs_.Follow(id, call);
    return;
  }
  if (!run_ || BeginsCapture(function)) return;
  if (run_->is_open && first_problem_) return;
  if (IsUnload(function) || MayDestroyContext(function)) {
    if (entering) BeforeUnload();
    return;
  }
  if (!entering && IsLaunch(function) && run_->after_launch) run_->after_launch();
  if (IsCopy(function)) {
    if (inside_call_of_run == run_number_) return;
    if (run_->kernels_only) ThrowCopyBesideGraph(function);
    if (!entering && Result(call) == CUDA_SUCCESS) AfterCopy(call);
  } else if (IsGraphLaunch(function)) {
    entering ? BeforeGraph(call) : RequireLaunched(call);
  } else if (const std::optional<LaunchShape> shape = ReadKernelLaunch(id, call)) {
    entering ? BeforeKernel(call, *shape) : AfterKernel(call, *shape);
  } else {
    throw Error(fmt::format("Could not count a launch through {}. Use cuLaunchKernel.", function));
  }
}

void Watcher::BeforeKernel(const CUpti_CallbackData& call, const LaunchShape& shape) {
  if (call.symbolName == nullptr || IsCaptured(driver_, call, shape.stream)) return;
  Announce({{call.symbolName, {}}});
}

void Watcher::Announce(const Launches& next) {
  if (run_->before_launch && run_->before_launch(next, launches_)) graphs_.DestroyTwins();
}

void Watcher::AfterKernel(const CUpti_CallbackData& call, const LaunchShape& shape) {
  if (run_->is_open && Result(call) != CUDA_SUCCESS) return;
  RequireLaunched(call);
  if (IsCaptured(driver_, call, shape.stream)) return;
  RequireRunsContext(call);
  AddLaunch(driver_, shape, /*in_graph=*/false, launches_);
}

void Watcher::BeforeGraph(const CUpti_CallbackData& call) {
  // The driver reads its arguments from here after the callback. If it ever stops doing so, the
  // original runs, and the count of warps shows what was missed.
  auto& params = *static_cast<cuGraphLaunch_params*>(const_cast<void*>(call.functionParams));
  if (IsCaptured(driver_, call, params.hStream)) return;
  RequireRunsContext(call);
  // A graph that cannot be counted still runs, and the counters would change what some of them do.
  Cleanup give_up([this] {
    if (run_->stop_counting) run_->stop_counting();
  });
  const GraphContents contents = graphs_.Contents(params.hGraph);
  give_up.Cancel();
  if (run_->kernels_only && contents.moves_memory) ThrowCopyBesideGraph("a node");
  Announce(contents.launches);
  params.hGraph = graphs_.Twin(params.hGraph, params.hStream);
  for (const auto& [symbol, totals] : contents.launches) launches_[symbol] += totals;
  NoteTransfers(contents.transfers);
}

void Watcher::NoteTransfers(const Transfers& more) {
  AddTransfers(more, transfers_);
  if (run_->after_transfer) run_->after_transfer(more);
}

void Watcher::AfterCopy(const CUpti_CallbackData& call) {
  const CopyCall copy = ReadCopyCall(call.functionName, call.functionParams);
  if (!IsCaptured(driver_, call, copy.stream)) NoteTransfers(copy.transfers);
}

// The runtime's own record of the error may have been cleared by the work.
void Watcher::RequireLaunched(const CUpti_CallbackData& call) const {
  if (Result(call) == CUDA_SUCCESS) return;
  const char* status = "an unknown error";
  driver_.cuGetErrorName(Result(call), &status);
  const bool named = !IsGraphLaunch(call.functionName) && call.symbolName != nullptr;
  throw Error(fmt::format(
      "CUDA error in the measured work: the launch of {} failed with {}. Check the launch shape, "
      "and the status of each CUDA call.",
      named ? ShortKernelName(KernelName(call.symbolName)) : "a kernel or graph", status));
}

void Watcher::RequireRunsContext(const CUpti_CallbackData& call) const {
  if (run_->is_open || call.context == run_->context) return;
  throw Error(
      "The measured work launched on another device or context than the one that was current when "
      "Measure was called. Call cudaSetDevice before Measure, and in each thread that the work "
      "starts; measure each device in turn.");
}

}  // namespace warpcheck::internal::gpu::cupti

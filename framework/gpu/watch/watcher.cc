#include "gpu/watch/watcher.h"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <utility>

#include <cupti.h>
#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/backend.h"
#include "core/kernel_name.h"
#include "gpu/watch/copy_calls.h"

namespace warpcheck::internal::gpu {
namespace {

// The calls that may run a kernel, or need its code as it is unpatched.
constexpr CallPurpose kUses[] = {CallPurpose::kLaunchKernel, CallPurpose::kLaunchGraph,
                                 CallPurpose::kBeginCapture, CallPurpose::kUnload};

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

bool IsLaunch(CallPurpose purpose) {
  return purpose == CallPurpose::kLaunchKernel || purpose == CallPurpose::kLaunchGraph;
}

template <typename Params>
LaunchShape ShapeOfCall(const DriverCall& call) {
  const auto& params = call.As<Params>();
  if constexpr (requires { params.config; }) {
    return params.config == nullptr
               ? LaunchShape()
               : ShapeOf(params.f, *params.config, params, params.config->hStream);
  } else {
    return ShapeOf(params.f, params, params, params.hStream);
  }
}

// Returns the arguments of a call that launches one kernel, or nothing for a function whose
// arguments are not known here.
std::optional<LaunchShape> ReadKernelLaunch(const DriverCall& call) {
  const std::string_view function = call.namesake();
  if (function == "cuLaunchKernel") return ShapeOfCall<cuLaunchKernel_params>(call);
  if (function == "cuLaunchKernelEx") return ShapeOfCall<cuLaunchKernelEx_params>(call);
  if (function != "cuLaunchCooperativeKernel") return std::nullopt;
  return ShapeOfCall<cuLaunchCooperativeKernel_params>(call);
}

// Whether the call only adds a node to a graph. To a _ptsz function, a null stream is the thread's.
bool IsCaptured(const Driver& driver, const DriverCall& call, CUstream stream) {
  const bool per_thread = stream == nullptr && call.function.ends_with("_ptsz");
  return IsCapturing(driver, per_thread ? CU_STREAM_PER_THREAD : stream);
}

[[noreturn]] void ThrowCopyBesideGraph(std::string_view copy) {
  throw Error(
      fmt::format("Could not read hardware counters for work that has both a CUDA graph and a copy "
                  "or memset ({}): CUPTI can count a graph only together with everything round it. "
                  "Move the copies and memsets "
                  "to Options().BeforeEachRun(), or launch the kernels directly.",
                  copy));
}

}  // namespace

Watcher::Watcher(const Driver& driver, Hooks hooks)
    : driver_(driver), hooks_(std::move(hooks)), graphs_(driver, hooks_.graph_quirks) {}

void Watcher::Listen(std::span<const CallPurpose> purposes, bool enable) const {
  for (const CallPurpose purpose : purposes) hooks_.listen(purpose, enable);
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
  Listen(kUses, true);
  hooks_.listen(CallPurpose::kCopy, true);
  if (run_->is_open) hooks_.listen(CallPurpose::kEndContext, true);
  stop.Cancel();
}

Launches Watcher::End() {
  StopLogging();
  const std::lock_guard lock(mutex_);
  if (first_problem_) std::rethrow_exception(first_problem_);
  return std::move(launches_);
}

void Watcher::StopLogging() noexcept {
  Listen(kUses, false);
  hooks_.listen(CallPurpose::kCopy, false);
  if (run_->is_open) hooks_.listen(CallPurpose::kEndContext, false);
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
  Listen(kUses, true);
}

void Watcher::CancelBeforeNextUse() noexcept {
  const std::lock_guard lock(mutex_);
  if (std::exchange(before_next_use_, nullptr)) Listen(kUses, false);
}

void Watcher::IgnoreCallbacksAtExit() {
  [[maybe_unused]] static const int registered = std::atexit([] { process_is_exiting = true; });
}

void Watcher::NoticeLaunchesAtExit() const {
  Listen(kUses, true);
  process_is_exiting = true;
}

bool Watcher::HasLaunchedAtExit() { return has_launched_at_exit; }

void Watcher::Guarded(const std::function<void()>& callback) noexcept {
  if (process_is_exiting) return;
  const UnwatchedCalls unwatched;
  try {
    callback();
  } catch (...) {
    OnProblem();
  }
}

void Watcher::OnCall(const DriverCall& call) noexcept {
  const CallPurpose purpose = PurposeOf(call.function);
  if (process_is_exiting && IsLaunch(purpose)) has_launched_at_exit = true;
  if (!UnwatchedCalls::active) Guarded([&] { Follow(call, purpose); });
}

void Watcher::OnModuleLoaded(std::uint64_t id, Bytes cubin) noexcept {
  Guarded([&] { cubins_.Add(id, cubin); });
}

void Watcher::OnModuleUnloaded(std::uint64_t id) noexcept {
  Guarded([&] { cubins_.Remove(id); });
}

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
  if (!run_->before_unload) return;
  run_->before_unload(launches_);
  graphs_.DestroyTwins();
}

void Watcher::OnContextDestroyed(CUcontext context) noexcept {
  Guarded([&] {
    const std::lock_guard lock(mutex_);
    if (run_ && run_->is_open && !first_problem_) Guarded([this] { BeforeUnload(); });
    graphs_.ForgetContext(context);
    hooks_.before_context_is_destroyed(context);
    if (run_ && run_->context == context) {
      throw Error(
          "The measured work destroyed its context, and the counts with it. Call cudaDeviceReset "
          "outside Measure.");
    }
  });
}

void Watcher::Follow(const DriverCall& call, CallPurpose purpose) {
  using enum CallPurpose;
  const bool entering = call.is_entering;
  std::unique_lock lock(mutex_);
  const bool in_turn = run_ && (run_->is_open || run_->launches_in_turn);
  if (in_turn && (IsLaunch(purpose) || purpose == kUnload)) TakeTurn(lock, entering);
  if (const std::function<void()> action = std::exchange(before_next_use_, nullptr)) {
    awaits_exit_ = true;
    action();
  }
  // If a function's callback is disabled between its entry and its exit, CUPTI loses track of the
  // thread's calls, and after a few times leaves some out.
  if (!entering && std::exchange(awaits_exit_, false) && !run_ && !before_next_use_) {
    Listen(kUses, false);
  }
  // The copies that are made inside another call, such as a launch, are the driver's and the
  // tool's, and not the work's. A thread may have left its last call after the callbacks were
  // disabled, so only a call of this run counts.
  static thread_local std::uint64_t inside_call_of_run = 0;
  if (purpose != kCopy) inside_call_of_run = entering && run_ ? run_number_ : 0;
  const bool is_logging = run_ && !(run_->is_open && first_problem_);
  if (purpose == kInstantiateGraph) {
    static thread_local bool is_patched = false;
    if (entering) is_patched = is_logging && PatchBeforeInstantiation(call);
    if (call.has_succeeded()) graphs_.FollowInstantiation(call, is_patched);
  } else if (purpose == kChangeGraph) {
    if (call.has_succeeded()) graphs_.FollowChange(call);
  } else if (is_logging && (purpose != kCopy || inside_call_of_run != run_number_)) {
    Log(call, purpose);
  }
}

void Watcher::Log(const DriverCall& call, CallPurpose purpose) {
  const bool entering = call.is_entering;
  if (!entering && IsLaunch(purpose) && run_->after_launch) run_->after_launch();
  switch (purpose) {
    case CallPurpose::kUnload:
    case CallPurpose::kEndContext:
      if (entering) BeforeUnload();
      return;
    case CallPurpose::kCopy:
      if (run_->kernels_only) ThrowCopyBesideGraph(call.function);
      if (call.has_succeeded()) AfterCopy(call);
      return;
    case CallPurpose::kLaunchGraph:
      return entering ? BeforeGraph(call) : RequireLaunched(call);
    case CallPurpose::kLaunchKernel:
      if (const std::optional<LaunchShape> shape = ReadKernelLaunch(call)) {
        return entering ? BeforeKernel(call, *shape) : AfterKernel(call, *shape);
      }
      throw Error(
          fmt::format("Could not count a launch through {}. Use cuLaunchKernel.", call.function));
    default:
      return;
  }
}

void Watcher::BeforeKernel(const DriverCall& call, const LaunchShape& shape) {
  if (call.kernel == nullptr || IsCaptured(driver_, call, shape.stream)) return;
  RequireRunsContext(call);
  Announce({.launches = {{call.kernel, {}}}, .functions = {shape.function}});
}

void Watcher::Announce(const GraphContents& next) {
  if (run_->before_launch && run_->before_launch(next.launches, launches_)) graphs_.DestroyTwins();
  if (!run_->patch) return;
  for (CUfunction function : next.functions) run_->patch(function);
}

// A graph that cannot be copied has no twin, so this is the one chance to have it patched in time.
bool Watcher::PatchBeforeInstantiation(const DriverCall& call) {
  if (!hooks_.graph_quirks.faults_if_patched_later || !run_->patch) return false;
  GraphContents contents;
  try {
    RequireRunsContext(call);
    contents = ReadGraph(driver_, call.As<cuGraphInstantiateWithFlags_params>().hGraph, {});
  } catch (const Error&) {
    return false;  // It is no problem unless the graph is launched, which then meets the same one.
  }
  if (contents.allocates) Announce(contents);
  return contents.allocates;
}

void Watcher::AfterKernel(const DriverCall& call, const LaunchShape& shape) {
  if (run_->is_open && call.result != CUDA_SUCCESS) return;
  RequireLaunched(call);
  if (IsCaptured(driver_, call, shape.stream)) return;
  RequireRunsContext(call);
  AddLaunch(driver_, shape, /*in_graph=*/false, launches_);
}

void Watcher::BeforeGraph(const DriverCall& call) {
  auto& params = call.As<cuGraphLaunch_params>();
  if (IsCaptured(driver_, call, params.hStream)) return;
  RequireRunsContext(call);
  // A graph that cannot be counted still runs, and patches would change what some of them do.
  Cleanup give_up([this] {
    if (run_->stop_counting) run_->stop_counting();
  });
  const GraphContents contents = graphs_.Contents(params.hGraph);
  if (run_->kernels_only && contents.moves_memory) ThrowCopyBesideGraph("a node");
  Announce(contents);
  params.hGraph = graphs_.Twin(params.hGraph, params.hStream);
  give_up.Cancel();
  for (const auto& [symbol, totals] : contents.launches) launches_[symbol] += totals;
  NoteTransfers(contents.transfers);
}

void Watcher::NoteTransfers(const Transfers& more) {
  AddTransfers(more, transfers_);
  if (run_->after_transfer) run_->after_transfer(more);
}

void Watcher::AfterCopy(const DriverCall& call) {
  const CopyCall copy = ReadCopyCall(call);
  if (!IsCaptured(driver_, call, copy.stream)) NoteTransfers(copy.transfers);
}

// The runtime's own record of the error may have been cleared by the work.
void Watcher::RequireLaunched(const DriverCall& call) const {
  if (call.result == CUDA_SUCCESS) return;
  const char* status = "an unknown error";
  driver_.cuGetErrorName(call.result, &status);
  const bool named =
      PurposeOf(call.function) == CallPurpose::kLaunchKernel && call.kernel != nullptr;
  throw Error(fmt::format(
      "CUDA error in the measured work: the launch of {} failed with {}. Check the launch shape, "
      "and the status of each CUDA call.",
      named ? ShortKernelName(KernelName(call.kernel)) : "a kernel or graph", status));
}

void Watcher::RequireRunsContext(const DriverCall& call) const {
  if (run_->is_open || call.context == run_->context) return;
  throw Error(
      "The measured work launched on another device or context than the one that was current when "
      "Measure was called. Call cudaSetDevice before Measure, and in each thread that the work "
      "starts; measure each device in turn.");
}

}  // namespace warpcheck::internal::gpu

#include <warpcheck/measure.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/internal/observer.h>

#include "core/buffers.h"
#include "core/catalogue.h"
#include "core/describe.h"
#include "core/simulated_metrics.h"
#include "measure/backend_choice.h"
#include "measure/shrinking.h"
#include "memory/cache/footprints.h"

namespace warpcheck {
namespace internal {
namespace {

std::atomic<Observer*> current_observer = nullptr;
std::atomic<Backend*> last_backend = nullptr;

// Counters see every kernel of the process, so two measurements at once would count each other's.
class ExclusiveMeasurement {
 public:
  ExclusiveMeasurement() {
    if (active.exchange(true)) {
      throw Error(
          "Measure was called while another Measure was running, inside its work or on another "
          "thread. Measure once and narrow the Profile with Kernel(), or measure in turn.");
    }
  }
  ExclusiveMeasurement(const ExclusiveMeasurement&) = delete;
  ExclusiveMeasurement& operator=(const ExclusiveMeasurement&) = delete;
  ~ExclusiveMeasurement() { active = false; }

 private:
  static inline std::atomic<bool> active = false;
};

// Drops repeats, and the metrics that every Profile has anyway.
Options WithRequestedMetricsOnly(const Options& options) {
  std::vector<std::string> names;
  for (const std::string& name : options.counters()) {
    RequireKnownMetric(name);
    if (const std::string_view simulated = MetricSimulatedBy(name); !simulated.empty())
      throw Error(fmt::format("{} is the name of a result. Ask for {}.", name, simulated));
    const Metric* metric = FindMetric(name);
    const bool on_request = metric == nullptr || metric->from_footprint ||
                            metric->metric_class == MetricClass::kHardware;
    if (on_request && std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  Options result;
  if (options.warm_cache()) result.WarmCache();
  result.ShrinkMachine(options.shrink_factor());
  for (const auto& [name, start, bytes] : options.buffers()) result.Buffer(name, start, bytes);
  return result.Counters(names);
}

// Throws unless the buffers are sound, and the backend sees the addresses that the options need.
void RequireServable(const Options& options, const BackendSpec& backend) {
  if (!WantsFootprints(options)) return;
  RequireSoundBuffers(options.buffers());
  if (!backend.counts || backend.sees_addresses) return;
  throw Error(fmt::format("{} need addresses, which the {} backend does not see. {}",
                          options.buffers().empty() ? "Footprints" : "Named buffers", backend.name,
                          kHowToSeeAddresses));
}

// Waits for the device, and throws if CUDA has an error, which that clears unless it is a fault.
void RequireNoCudaError(const Runtime& runtime, std::string_view when) {
  RequireNoBackendFault();
  const cudaError_t pending = runtime.take_last_error();
  const cudaError_t waited = runtime.synchronize();
  runtime.take_last_error();
  RequireNoBackendFault();  // These may have been the first calls to a runtime that is not the
                            // model's.
  const cudaError_t status = waited != cudaSuccess ? waited : pending;
  if (status == cudaSuccess) return;
  if (waited == cudaErrorStreamCaptureUnsupported) {
    throw Error(fmt::format(
        "A stream is still being captured {}, so the GPU cannot be waited for. End the capture "
        "first, and measure the launch of its graph.",
        when));
  }
  const bool faulted = runtime.synchronize() != cudaSuccess;
  throw Error(fmt::format(
      "CUDA error {}: {} ({}). {}", when, runtime.error_name(status), runtime.error_text(status),
      faulted ? "A kernel faulted, and its context is lost: find the fault with compute-sanitizer, "
                "under WARPCHECK_BACKEND=off."
              : "Check the launch shape, and the status of each CUDA call."));
}

// Runs one of the user's functions. If it throws, its kernels and its errors go with it.
void RunChecked(const std::function<void()>& function, const Runtime& runtime,
                std::string_view when) {
  try {
    if (function) function();
  } catch (...) {
    runtime.synchronize();
    runtime.take_last_error();
    RequireNoBackendFault();  // The cause, where the exception has only its status.
    throw;
  }
  RequireNoCudaError(runtime, when);
}

}  // namespace

void SetObserver(Observer* observer) { current_observer = observer; }

Profile RunMeasurement(const std::function<void()>& work, const Options& options,
                       const Runtime& runtime) {
  const ExclusiveMeasurement exclusive;
  Options request = WithRequestedMetricsOnly(options);
  request.BeforeEachRun(
      [&] { RunChecked(options.before_each_run(), runtime, "in BeforeEachRun"); });
  const auto checked_work = [&] { RunChecked(work, runtime, "in the measured work"); };

  RequireServable(request, ChosenBackendSpec());
  RequireMachineCanShrink(options.shrink_factor());
  Backend* backend = ChosenBackend();
  RequireNoCudaError(runtime, "before Measure");
  Observer* observer = current_observer;
  if (backend == nullptr) {
    request.before_each_run()();
    checked_work();
    if (observer != nullptr) observer->OnUncounted();
    throw Error("The work ran, but the backend is off. Unset WARPCHECK_BACKEND to count it.");
  }

  last_backend = backend;
  Profile profile(backend->Measure(checked_work, request));
  if (profile.kernels().empty()) {
    throw Error(fmt::format(
        "The measured work launched no kernel ({}). Launch it inside the function given to "
        "Measure; copies, memsets and launches that are only captured into a graph don't count.",
        Describe(profile.origin())));
  }
  if (observer != nullptr) observer->OnProfile(profile);
  return profile;
}

}  // namespace internal

void ReleaseCounters() {
  if (internal::Backend* backend = internal::last_backend) backend->Release();
}

}  // namespace warpcheck

#include "gpu/trace/trace_backend.h"

#include <unistd.h>

#include <map>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/buffers.h"
#include "core/catalogue.h"
#include "core/gaps.h"
#include "gpu/driver/device.h"
#include "gpu/trace/tracer.h"
#include "gpu/watch/open_run.h"

namespace warpcheck::internal::gpu::trace {
namespace {

// Returns how the sites give a counter that has been asked for, or throws an Error if they don't.
const SiteFormula& FormulaOfCounter(const std::string& name) {
  const Metric* metric = FindMetric(name);
  if (metric != nullptr && metric->is_exact_with_addresses) return metric->modelled.value();
  throw Error(
      fmt::format("{} is a hardware counter, and the trace backend reads none. Count it with "
                  "WARPCHECK_BACKEND=gpu, in a target that is not declared with ADDRESSES.",
                  name));
}

bool IsAllocated(const Driver& driver, const void* address) {
  CUpointer_attribute wanted = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;  // It stays zero for memory that CUDA does not know.
  void* answer = &type;
  driver.cuPointerGetAttributes(1, &wanted, &answer, reinterpret_cast<CUdeviceptr>(address));
  return type != 0;
}

// Keeps a Tally for each part of a whole test or program.
class TracedParts final : public PartCounter {
 public:
  explicit TracedParts(Tracer& tracer) : tracer_(tracer) {}

  bool NeedsRestart(const Launches& /*next*/) override { return !tracer_.CanGoOn(); }
  bool NeedsReading() override { return tracer_.NeedsReading(); }
  Origin Restart() override { return tracer_.SwitchOn(/*footprints=*/nullptr); }
  void Patch(CUfunction function) override { tracer_.Patch(function); }
  void SwitchOff() noexcept override { tracer_.SwitchOff(); }
  void ReadInto(const std::string& part, Launches launches) override {
    tracer_.ReadInto(parts_[part], launches);
  }
  Measurement Result(const std::string& part, const Origin& origin) override {
    return parts_[part].Result(origin);
  }

  void Add(const std::string& part, const Tally& tally) { parts_[part].Add(tally); }

 private:
  Tracer& tracer_;
  std::map<std::string, Tally> parts_;
};

class SanitizerBackend final : public Backend {
 public:
  explicit SanitizerBackend(const Libraries& libraries)
      : driver_(libraries.driver),
        watcher_(
            driver_,
            {.listen = [this](auto purpose, bool on) { subscription_.Listen(purpose, on); },
             .before_context_is_destroyed = [this](CUcontext context) { tracer_.Forget(context); },
             .graph_quirks = {.faults_if_patched_later = true}}),
        subscription_(libraries.sanitizer, watcher_),
        tracer_(libraries, subscription_, watcher_.cubins()) {}
  SanitizerBackend(const SanitizerBackend&) = delete;
  SanitizerBackend& operator=(const SanitizerBackend&) = delete;
  ~SanitizerBackend() override {
    watch_.reset();
    SwitchOff();
  }

  Measurement Measure(const std::function<void()>& work, const Options& options) override {
    RequireSameProcess(process_);
    std::vector<std::string> counters = options.counters();
    std::erase_if(counters, IsFootprint);
    for (const std::string& name : counters) FormulaOfCounter(name);
    const Cleanup resume_watch = watch_ ? watch_->PauseForMeasure() : Cleanup();

    options.before_each_run()();
    std::optional<Footprints> footprints;
    if (WantsFootprints(options)) footprints.emplace(options);
    Tally tally;
    const Origin origin = Count(work, footprints ? &*footprints : nullptr, tally);
    if (watch_) {
      watch_->AddMeasured(origin, watcher_.transfers(),
                          [&](const std::string& part) { parts_->Add(part, tally); });
    }
    Measurement measurement = tally.Result(origin, options.buffers().size());
    measurement.transfers = watcher_.transfers();
    if (footprints) {
      footprints->RequireReachableBuffers(
          [this](const void* start) { return IsAllocated(driver_, start); });
      footprints->Complete(measurement);
    }
    for (const std::string& name : counters) {
      const SiteFormula& formula = FormulaOfCounter(name);
      RequireNoGap(Profile(measurement), formula.traffic, name);
      measurement.counters[name] = formula.Evaluate(measurement).value();
    }
    return measurement;
  }

  void StartWatching(const PartNamer& name_part) override {
    SwitchOff();
    watch_.emplace(watcher_, parts_.emplace(tracer_), name_part);
  }

  std::vector<CountedPart> StopWatching() override {
    const Cleanup stop([this] {
      watch_.reset();
      parts_.reset();
    });
    return watch_->Finish();
  }

  Origin OriginOf(int device) override {
    Origin origin = DescribeDevice(driver_, device);
    origin.backend = "trace";
    return origin;
  }

  // Other processes never wait for this backend, but a benchmark's timed runs must not be patched.
  void Release() override {
    if (getpid() == process_ && (!watch_ || watch_->is_paused())) SwitchOff();
  }

 private:
  // Runs the work, and returns the GPU that it ran on.
  Origin Count(const std::function<void()>& work, Footprints* footprints, Tally& tally) {
    Cleanup switch_off([this] { SwitchOff(); });
    auto lock = watcher_.Lock();
    watcher_.CancelBeforeNextUse();
    Origin origin = tracer_.SwitchOn(footprints);
    lock.unlock();

    const auto read = [&](Launches& so_far) { tracer_.ReadInto(tally, std::exchange(so_far, {})); };
    const auto make_room = [&](const Launches& /*next*/, Launches& so_far) {
      const bool restart = !tracer_.CanGoOn();
      if (!so_far.empty() && (restart || tracer_.NeedsReading())) read(so_far);
      if (restart) tracer_.SwitchOn(footprints);
      return restart;
    };
    const auto before_unload = [&](Launches& so_far) {
      // Even if the reading fails, a module must be unpatched while it exists.
      const Cleanup unpatch([this] { tracer_.SwitchOff(); });
      if (!so_far.empty()) read(so_far);
    };
    Launches rest =
        watcher_.Watch({.context = CurrentContext(driver_),
                        .before_launch = make_room,
                        .patch = [this](CUfunction function) { tracer_.Patch(function); },
                        .before_unload = before_unload,
                        .stop_counting = [this] { tracer_.SwitchOff(); },
                        .launches_in_turn = true},
                       work);
    lock.lock();
    if (!rest.empty()) read(rest);
    tracer_.ForgetFootprints();
    watcher_.BeforeNextUse([this] { tracer_.SwitchOff(); });
    switch_off.Cancel();
    return origin;
  }

  void SwitchOff() noexcept {
    const auto lock = watcher_.Lock();
    watcher_.CancelBeforeNextUse();
    tracer_.SwitchOff();
  }

  const Driver& driver_;
  const pid_t process_ = getpid();
  Watcher watcher_;
  Subscription subscription_;
  Tracer tracer_;
  std::optional<TracedParts> parts_;
  std::optional<OpenRun> watch_;
};

}  // namespace

bool IsBuilt() { return true; }

std::unique_ptr<Backend> MakeTraceBackend(const Libraries& libraries) {
  return std::make_unique<SanitizerBackend>(libraries);
}

Backend& TraceBackend() {
  // Never destroyed, since the API must not be called from a static destructor.
  static Backend& backend =
      *MakeTraceBackend({LoadDriver(), LoadSanitizer(ProcessSettings().sanitizer)}).release();
  return backend;
}

std::string SanitizerPath(const Settings& settings) {
  return LoadSanitizer(settings.sanitizer).path;
}

void ProvePatches(int device) {
  Backend& backend = TraceBackend();
  const Cleanup context = UsePrimaryContext(LoadDriver(), device);
  backend.Measure([] {}, Options());
  backend.Release();
}

}  // namespace warpcheck::internal::gpu::trace

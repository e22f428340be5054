#include "gpu/cupti/gpu_backend.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "gpu/cupti/counted_parts.h"
#include "gpu/cupti/gpu_context.h"
#include "gpu/cupti/instruction_runs.h"
#include "gpu/cupti/library.h"
#include "gpu/cupti/range_profiler.h"
#include "gpu/cupti/subscription.h"
#include "gpu/driver/cache_scrubber.h"
#include "gpu/driver/device.h"
#include "gpu/records/counter_corrections.h"
#include "gpu/records/sites.h"
#include "gpu/watch/open_run.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

// How many ranges of room each new attempt to read the hardware counters adds, and up to what.
constexpr std::size_t kSpareRoomStep = 100;
constexpr std::size_t kMostSpareRoom = 2 * kSpareRoomStep;

Launches AllLaunches(std::span<const Segment> segments) {
  Launches all;
  for (const Segment& segment : segments) {
    for (const auto& [symbol, totals] : segment.launches) all[symbol] += totals;
  }
  return all;
}

// Returns the checksum by which CUPTI's records name a cubin.
std::uint32_t CubinCrc(const Cupti& cupti, Bytes cubin) {
  const CUpti_GetCubinCrcParams params{
      .size = CUpti_GetCubinCrcParamsSize, .cubinSize = cubin.size(), .cubin = cubin.data()};
  return Call(cupti, &Cupti::cuptiGetCubinCrc, params, "identify a module").cubinCrc;
}

// Keeps what is slow to set up from one measurement to the next: each device's instruction counter,
// each context's description, and the hardware counters that were used last.
class CuptiBackend final : public Backend {
 public:
  CuptiBackend(const Libraries& libraries, SettingsSource settings,
               std::function<void(std::span<const Segment>)> on_records)
      : libraries_(libraries),
        settings_(std::move(settings)),
        on_records_(std::move(on_records)),
        watcher_(libraries.driver,
                 {.listen = [this](auto purpose, bool on) { subscription_.Listen(purpose, on); },
                  .before_context_is_destroyed = [this](CUcontext context) { Forget(context); },
                  .graph_quirks = {.loses_cluster_sizes = true}}) {}

  Measurement Measure(const std::function<void()>& work, const Options& options) override {
    RequireSameProcess(process_);
    const Cleanup resume_watch = watch_ ? watch_->PauseForMeasure() : Cleanup();
    const std::shared_ptr<CountedContext> context = CurrentContext();
    const std::vector<ResolvedCounter> counters = Resolve(*context, options.counters());

    options.before_each_run()();
    const std::vector<Segment> segments =
        runs_.Count(*context->instructions, context->gpu.handle, work);
    if (on_records_) on_records_(segments);
    const CubinsByChecksum cubins = LoadedCubins();
    if (watch_) {
      watch_->AddMeasured(context->gpu.origin, watcher_.transfers(),
                          [&](const std::string& part) { parts_->Add(part, segments); });
    }
    Measurement measurement = BuildMeasurement(context->gpu.origin, segments, cubins);
    measurement.transfers = watcher_.transfers();
    if (counters.empty() || measurement.kernels.empty()) return measurement;

    const Launches launches = AllLaunches(segments);
    const RangePlan plan = PlanRanges(counters, launches);
    // In a long-lived process, CUPTI has been seen to fail to read back one configuration again and
    // again, while another worked. So each new attempt has buffers of another size.
    for (std::size_t spare_room = 0;; spare_room += kSpareRoomStep) {
      Cleanup release([this] { Release(); });
      try {
        OpenHardwareCounters(context->gpu, plan, spare_room);
        measurement.counters = ReadHardwareCounters(*context, plan, launches, work, options);
        release.Cancel();
        CorrectCounters(measurement, segments, cubins);
        return measurement;
      } catch (const UnreadableCounters&) {
        if (spare_room == kMostSpareRoom) throw;
        std::fputs("warpcheck: CUPTI failed to read the hardware counters. Trying again.\n",
                   stderr);
      }
    }
  }

  void StartWatching(const PartNamer& name_part) override {
    const auto open_context = [this] {
      const std::shared_ptr<CountedContext> context = CurrentContext();
      return CountedParts::Context{context->gpu.handle, context->gpu.origin, context->instructions};
    };
    parts_.emplace(runs_,
                   CountedParts::Sources{.current_context = [this] { return CurrentHandle(); },
                                         .open_context = open_context,
                                         .cubins = [this] { return LoadedCubins(); }});
    watch_.emplace(watcher_, *parts_, name_part);
  }

  std::vector<CountedPart> StopWatching() override {
    const Cleanup stop([this] {
      watch_.reset();
      parts_.reset();
    });
    return watch_->Finish();
  }

  Origin OriginOf(int device) override {
    Origin origin = DescribeDevice(libraries_.driver, device);
    origin.backend = "gpu";
    return origin;
  }

  void Release() override {
    if (getpid() != process_) return;
    if (!watch_ || watch_->is_paused()) runs_.SwitchOff();
    hardware_.reset();
  }

 private:
  // A CUDA context that has been measured on. `chip` is made when a hardware counter is first
  // named.
  struct CountedContext {
    GpuContext gpu;
    const InstructionCounter* instructions;
    std::optional<ChipCounters> chip;
  };

  // What is kept open between measurements that ask for hardware counters, until Release().
  struct HardwareCounters {
    HardwareCounters(const Libraries& libraries, const GpuContext& gpu, const RangePlan& plan,
                     Seconds busy_timeout)
        : context(gpu.handle), profiler(libraries, gpu, plan, busy_timeout) {}

    CUcontext context;
    RangeProfiler profiler;
    std::optional<CacheScrubber> scrubber;
  };

  CubinsByChecksum LoadedCubins() {
    return watcher_.cubins().ByChecksum(
        [this](Bytes cubin) { return CubinCrc(libraries_.cupti, cubin); });
  }

  CUcontext CurrentHandle() const { return gpu::CurrentContext(libraries_.driver); }

  std::shared_ptr<CountedContext> CurrentContext() {
    CUcontext handle = CurrentHandle();
    {
      const auto lock = watcher_.Lock();
      if (const auto known = contexts_.find(handle); known != contexts_.end()) return known->second;
    }
    Release();  // Otherwise opening would wait for this process's own lock.
    GpuContext gpu = OpenCurrentContext(libraries_, settings_().busy_timeout);
    Watcher::IgnoreCallbacksAtExit();
    const auto& instructions =
        devices_.try_emplace(gpu.device, libraries_.cupti, gpu).first->second;
    RequireLiveContext(libraries_.driver);
    const auto lock = watcher_.Lock();
    return contexts_[handle] = std::make_shared<CountedContext>(
               CountedContext{.gpu = std::move(gpu), .instructions = &instructions});
  }

  // Drops all that belongs to a context which is about to be destroyed. It is called under the
  // watcher's lock.
  void Forget(CUcontext handle) {
    const auto context = contexts_.extract(handle);
    if (context.empty()) return;
    runs_.SwitchOff();
    if (hardware_ && hardware_->context == handle) Release();
    context.mapped()->instructions->BeforeContextIsDestroyed(handle);
  }

  // Finds the chip's counter for each name. This is done before the work runs, so that a misspelt
  // name costs nothing.
  std::vector<ResolvedCounter> Resolve(CountedContext& context,
                                       const std::vector<std::string>& names) {
    std::vector<ResolvedCounter> counters;
    for (const std::string& name : names) {
      if (!context.chip) {
        context.chip.emplace(libraries_.cupti, context.gpu.chip, context.gpu.counter_availability);
      }
      counters.push_back(context.chip->Resolve(name));
    }
    return counters;
  }

  static RangePlan PlanRanges(std::span<const ResolvedCounter> counters, const Launches& launches) {
    LaunchTotals all;
    for (const auto& [symbol, totals] : launches) all += totals;
    RangePlan plan{.range_per_launch = !all.in_graph, .ranges = all.in_graph ? 1 : all.launches};
    for (const ResolvedCounter& counter : counters) {
      if (all.launches != 1 && !counter.is_summable()) {
        throw Error(fmt::format(
            "{} cannot be summed over launches, so it needs exactly one launch, and the work made "
            "{}. Measure each kernel alone, or ask for counters that end in \".sum\".",
            counter.name, all.launches));
      }
      plan.counters.push_back(counter.name);
    }
    return plan;
  }

  void OpenHardwareCounters(const GpuContext& gpu, RangePlan plan, std::size_t spare_room) {
    runs_.SwitchOff();  // The two kinds of counter can only take turns.
    if (hardware_ && hardware_->context == gpu.handle && hardware_->profiler.Serves(plan)) return;
    Release();
    plan.spare_room = spare_room;
    hardware_ = std::make_shared<HardwareCounters>(libraries_, gpu, plan, settings_().busy_timeout);
  }

  std::map<std::string, double, std::less<>> ReadHardwareCounters(const CountedContext& context,
                                                                  const RangePlan& plan,
                                                                  const Launches& first_run,
                                                                  const std::function<void()>& work,
                                                                  const Options& options) {
    const GpuContext& gpu = context.gpu;
    const std::shared_ptr<HardwareCounters> hardware =
        hardware_;  // The work may destroy the context.
    const auto prepare = [&] {
      options.before_each_run()();
      if (CurrentHandle() != gpu.handle) {
        throw Error(
            "Hardware counters need the work to run again, and it left another device current. "
            "Select the first one again before the work returns.");
      }
      if (options.warm_cache()) return;
      if (!hardware->scrubber) hardware->scrubber.emplace(libraries_.driver, gpu.l2_bytes);
      hardware->scrubber->Scrub();
    };
    const auto run_again = [&](const RangeProfiler::BeforeLaunch& before_launch) {
      Watcher::RunRules run{.context = gpu.handle, .kernels_only = !plan.range_per_launch};
      if (before_launch) {
        run.launches_in_turn = true;
        run.before_launch = [&](const Launches& /*next*/, const Launches& so_far) {
          before_launch(so_far);
          return false;
        };
      }
      if (SameLaunches(watcher_.Watch(run, work), first_run)) return;
      throw Error(
          "Hardware counters need the work to run again, and it launched other kernels or grids "
          "than the first time. Restore its inputs and its state in Options().BeforeEachRun().");
    };
    return hardware->profiler.Collect(plan.ranges, settings_().busy_timeout, prepare, run_again);
  }

  const Libraries libraries_;
  const SettingsSource settings_;
  const std::function<void(std::span<const Segment>)> on_records_;
  const pid_t process_ = getpid();
  std::map<CUdevice, InstructionCounter> devices_;
  std::map<CUcontext, std::shared_ptr<CountedContext>> contexts_;  // Under the watcher's lock.
  std::shared_ptr<HardwareCounters> hardware_;
  Watcher watcher_;
  // It comes after all that its callbacks use, so it is destroyed first.
  Subscription subscription_{libraries_.cupti, watcher_};
  InstructionRuns runs_{libraries_.driver, watcher_};
  std::optional<CountedParts> parts_;
  std::optional<OpenRun> watch_;
};

}  // namespace

std::unique_ptr<Backend> MakeGpuBackend(const Libraries& libraries, SettingsSource settings,
                                        std::function<void(std::span<const Segment>)> on_records) {
  return std::make_unique<CuptiBackend>(libraries, std::move(settings), std::move(on_records));
}

Backend& GpuBackend() {
  // Never destroyed, since CUPTI must not be called from a static destructor. The driver is loaded
  // first: some versions of CUPTI crash without one.
  static Backend& backend =
      *MakeGpuBackend({LoadDriver(), LoadCupti(ProcessSettings().cupti)}, ProcessSettings)
           .release();
  return backend;
}

}  // namespace warpcheck::internal::gpu::cupti

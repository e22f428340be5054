#include "model/device/model_backend.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "core/buffers.h"
#include "core/catalogue.h"
#include "core/describe.h"
#include "core/kernel_name.h"
#include "core/simulated_metrics.h"
#include "model/device/recording.h"

namespace warpcheck::internal::model {
namespace {

constexpr std::string_view kBankReads = "bank_reads";

[[noreturn]] void RefuseCounter(std::string_view name, std::string_view why, const Origin& origin) {
  throw Error(fmt::format(
      "{} cannot be counted ({}): {}. Begin the test with WARPCHECK_REQUIRE_COUNTERS(), so that it "
      "runs only where a GPU's counters can be read.",
      name, Describe(origin), why));
}

// Returns the catalogue's row for a counter that is asked for by its name there or by its raw name,
// or null if there is none.
const Metric* MetricOfCounter(std::string_view name) {
  const auto metrics = Catalogue();
  const auto found = std::ranges::find_if(metrics, [&](const Metric& metric) {
    if (metric.from_counters.empty()) return false;
    const CounterSource& source = metric.from_counters.front();
    return metric.name == name ||
           (source.name == name && source.addend.empty() && !source.is_corrected);
  });
  return found == metrics.end() ? nullptr : &*found;
}

bool IsBankReads(std::string_view name) { return MetricOfCounter(name) == FindMetric(kBankReads); }

void RequireModelledCounters(const Options& options, Device& device) {
  const auto lock = device.Lock();
  for (const std::string& name : options.counters()) {
    if (IsFootprint(name) || CanBeSimulated(name)) continue;
    const Metric* metric = MetricOfCounter(name);
    if (metric != nullptr && CanBeSimulated(metric->name)) {
      throw Error(fmt::format(
          "{} cannot be counted ({}): only a GPU has it. Ask for {}, which the model simulates.",
          name, Describe(device.origin()), metric->name));
    }
    if (metric == nullptr || (metric->name != kBankReads && !metric->modelled)) {
      RefuseCounter(name, "the model cannot work out this hardware counter", device.origin());
    }
    if (device.architecture().rules->bank_reads == nullptr) {
      RefuseCounter(name, "GPUs before Volta have no such counter", device.origin());
    }
  }
}

// Refuses a counter that some traffic adds to in a way that the model does not know.
[[noreturn]] void RefuseTraffic(std::string_view name, const Measurement& measurement,
                                std::string_view kernel, std::string_view cause) {
  RefuseCounter(name, fmt::format("{} has traffic from {}", ShortKernelName(kernel), cause),
                measurement.origin);
}

double ValueOfCounter(std::string_view name, const Measurement& measurement,
                      const Recording& recording) {
  const std::optional<SiteFormula>& formula = MetricOfCounter(name)->modelled;
  for (const Gap& gap : measurement.gaps) {
    if (!formula || formula->traffic.Covers(gap))
      RefuseTraffic(name, measurement, gap.kernel, gap.cause);
  }
  if (formula) return formula->Evaluate(measurement).value();

  for (const Site& site : measurement.sites) {
    using enum Mechanism;
    if (site.mechanism == kPlain || site.mechanism == kAsyncCopy || site.mechanism == kConstant)
      continue;
    RefuseTraffic(name, measurement, site.kernel, fmt::format("{} accesses", Name(site.mechanism)));
  }
  return static_cast<double>(recording.bank_reads());
}

// Gives a member of the device another value, for as long as it exists.
template <typename Value>
class DeviceOverride {
 public:
  DeviceOverride(Device& device, Value Device::* member, std::type_identity_t<Value> value)
      : device_(device), member_(member), usual_(Exchange(value)) {}
  DeviceOverride(const DeviceOverride&) = delete;
  DeviceOverride& operator=(const DeviceOverride&) = delete;
  ~DeviceOverride() { Exchange(usual_); }

 private:
  Value Exchange(Value value) {
    const auto lock = device_.Lock();
    return std::exchange(device_.*member_, value);
  }

  Device& device_;
  Value Device::* member_;
  Value usual_;
};

// Runs the work once under a Recording. The work's own CUDA calls launch the kernels.
class RecordingBackend final : public Backend {
 public:
  Measurement Measure(const std::function<void()>& work, const Options& options) override {
    RequireModelledCounters(options, device_);
    std::optional<SimulatedCaches> caches;
    if (std::optional<CacheRequest> request = RequestOfCaches(options, device_))
      caches.emplace(device_, std::move(*request));
    {
      const DeviceOverride unwatched(device_, &Device::watch, nullptr);
      options.before_each_run()();
    }
    std::optional<Footprints> footprints;
    if (WantsFootprints(options)) footprints.emplace(options);
    Recording recording(device_, footprints ? &*footprints : nullptr, caches ? &*caches : nullptr);
    if (std::ranges::any_of(options.counters(), IsBankReads)) recording.CountBankReads();
    const DeviceOverride recorded(device_, &Device::recording, &recording);
    work();
    Measurement result = recording.Result();
    if (footprints) {
      footprints->RequireReachableBuffers([this](const void* start) {
        const auto lock = device_.Lock();
        return device_.memory.Containing(start).has_value();
      });
      footprints->Complete(result);
    }
    for (const std::string& name : options.counters()) {
      if (IsFootprint(name) || CanBeSimulated(name)) continue;
      result.counters[name] = ValueOfCounter(name, result, recording);
    }
    if (caches && options.warm_cache()) RunAgainWarm(work, options, result, *caches);
    if (caches) caches->Complete(result, result.kernels);
    return result;
  }

  void StartWatching(const PartNamer& name_part) override {
    const auto lock = device_.Lock();
    watch_ = std::make_unique<PartRecordings>(device_, name_part);
    device_.watch = watch_.get();
  }

  std::vector<CountedPart> StopWatching() override {
    const auto lock = device_.Lock();
    device_.watch = nullptr;
    return std::exchange(watch_, nullptr)->Results();
  }

  bool HasSeenLaunch() override {
    const auto lock = device_.Lock();
    return device_.has_launched;
  }

  Origin OriginOf(int /*device*/) override {
    const auto lock = device_.Lock();
    return device_.origin();
  }

 private:
  // As on a GPU, the reads that count are those of a second run, which finds in L2 what the first
  // run and BeforeEachRun have left there.
  void RunAgainWarm(const std::function<void()>& work, const Options& options,
                    const Measurement& first, SimulatedCaches& caches) {
    const DeviceOverride unwatched(device_, &Device::watch, nullptr);
    const auto simulate = [&](const std::function<void()>& function) {
      Recording recording(device_, nullptr, &caches);
      const DeviceOverride recorded(device_, &Device::recording, &recording);
      function();
      return recording.Result();
    };
    simulate(options.before_each_run());
    caches.StartCounting();
    const auto shape = [](const KernelInfo& each) {
      return std::tie(each.symbol, each.launches, each.blocks);
    };
    if (std::ranges::equal(simulate(work).kernels, first.kernels, {}, shape, shape)) return;
    throw Error(
        "Simulating a warm cache needs the work to run again, and it launched other kernels or "
        "grids than the first time. Restore its inputs and its state in "
        "Options().BeforeEachRun().");
  }

  Device& device_ = Device::Get();
  std::unique_ptr<PartRecordings> watch_;
};

}  // namespace

Backend& ModelBackend() {
  static auto& backend = *new RecordingBackend;
  return backend;
}

}  // namespace warpcheck::internal::model

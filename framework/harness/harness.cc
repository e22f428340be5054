#include <warpcheck/internal/harness.h>

#include "core/command_line.h"
#include "core/settings.h"
#include "gpu/driver/cache_scrubber.h"
#include "harness/benchmark_counts.h"
#include "harness/device_choice.h"
#include "measure/backend_choice.h"

namespace warpcheck::internal {
namespace {

class LibraryHarness final : public Harness {
 public:
  std::string SettingsHelp() const override { return internal::SettingsHelp(); }

  bool IsOwnFlag(std::string_view argument) const override {
    return argument.starts_with(kFlagPrefix);
  }

  bool HasFlag(std::string_view flag) const override { return ProcessFlagValue(flag).has_value(); }

  void RequireValidSettings() const override { ProcessSettings(); }

  bool Counts() const override { return ChosenBackendSpec().counts; }

  bool RunsOnModel() const override { return ChosenBackendSpec().runs_on_host; }

  bool LacksCounters() const override {
    return Counts() && !ChosenBackendSpec().reads_gpu_counters;
  }

  void PrepareForTests(const Runtime& runtime) const override {
    // Where CUDA calls pass through this library, the first of them prepares the backend. Waiting
    // for it leaves a death test free to fork before CUDA has started.
    if (!SeesFirstCall(runtime.take_last_error)) PrepareBackend();
    if (const auto device = NamedDevice()) SelectDevice(*device, runtime);
  }

  void PrepareForKernelTest(const Runtime& runtime) const override {
    ChosenBackend();  // It throws if it cannot count.
    SelectDevice(NamedDevice().value_or(0), runtime);
  }

  std::vector<std::string> TakeBackendFaults() const override {
    return internal::TakeBackendFaults();
  }

  void PrepareForBenchmarks() const override { PrepareBackend(); }

  BenchmarkCounts CountsForBenchmark(const Profile& profile, const Options& options,
                                     bool counted_only) const override {
    return SumUpForBenchmark(profile, options.counters(), counted_only);
  }

  std::function<void()> MakeCacheScrubber(cudaStream_t stream) const override {
    return gpu::MakeCacheScrubber(stream);
  }
};

}  // namespace

const Harness& ProcessHarness() {
  static constexpr LibraryHarness kHarness;
  return kHarness;
}

}  // namespace warpcheck::internal

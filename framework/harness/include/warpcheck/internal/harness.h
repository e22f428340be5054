// What the static libraries for GoogleTest and Google Benchmark ask of the shared one, which holds
// the process's settings and its backend. Nothing here is part of the API.

#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/export.h>
#include <warpcheck/measure.h>

namespace warpcheck::internal {

// What a benchmark's row shows of the run that was counted.
struct BenchmarkCounts {
  std::map<std::string, double> counters;  // By the name of their column.
  double bytes_requested = 0;              // From global memory. It is one of the counters too.
  std::string label;                       // Names the backend, and gives any warnings.
};

// Readies the process for a test or benchmark framework, and answers its questions. There is one,
// which has no state of its own and can be used at any time, even before main(). A member that
// needs the settings throws an Error if one of them is bad.
class Harness {
 public:
  // Lists each setting's flag, variable and meaning, for --help.
  virtual std::string SettingsHelp() const = 0;
  // Whether a command-line argument is meant for warpcheck.
  virtual bool IsOwnFlag(std::string_view argument) const = 0;
  // Whether the process was started with `flag=VALUE`, though its framework may have taken that.
  virtual bool HasFlag(std::string_view flag) const = 0;
  virtual void RequireValidSettings() const = 0;

  // Whether Measure gives Profiles, which it does unless the backend is off.
  virtual bool Counts() const = 0;
  // Whether kernels run on the CPU.
  virtual bool RunsOnModel() const = 0;
  // Whether the backend counts, but not with the GPU's counters.
  virtual bool LacksCounters() const = 0;

  // Before the first test, makes sure that the backend will see every CUDA call, and selects the
  // device that WARPCHECK_DEVICE or CTest names, if either does.
  virtual void PrepareForTests(const Runtime& runtime) const = 0;
  // Selects that device or else device 0, and clears any CUDA error. Throws an Error if the backend
  // cannot count on this machine.
  virtual void PrepareForKernelTest(const Runtime& runtime) const = 0;
  // Gives what has gone wrong under the model since the last call, such as a kernel's fault.
  virtual std::vector<std::string> TakeBackendFaults() const = 0;

  // Starts the backend before the first benchmark. Any problem is left for Measure to throw.
  virtual void PrepareForBenchmarks() const = 0;
  // Sums a Profile up for a benchmark's row, with the counters that `options` asked for. Throws an
  // Error if some traffic was not counted, unless `counted_only` allows that.
  virtual BenchmarkCounts CountsForBenchmark(const Profile& profile, const Options& options,
                                             bool counted_only) const = 0;
  // Gives a function that queues the emptying of the GPU's L2 on a stream.
  virtual std::function<void()> MakeCacheScrubber(cudaStream_t stream) const = 0;

 protected:
  ~Harness() = default;
};

WARPCHECK_API const Harness& ProcessHarness();

// Gives a status's name, followed by its description in brackets.
inline std::string DescribeStatus(const Runtime& runtime, cudaError_t status) {
  return std::string(runtime.error_name(status)) + " (" + runtime.error_text(status) + ")";
}

}  // namespace warpcheck::internal

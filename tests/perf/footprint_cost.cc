// What footprints and named buffers cost, against a plain Measure of the same work. It prints the
// least CPU time of several rounds, and how far the process's peak memory grows.

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <exception>
#include <functional>

#include <warpcheck/kernels/kernels.h>
#include <warpcheck/measure.h>

#include "support/device_array.h"

namespace warpcheck::kernels {
namespace {

using test::DeviceArray;

constexpr int kFloats = 1 << 20;
constexpr int kRounds = 7;

double CpuMilliseconds(const std::function<void()>& work, const Options& options) {
  const std::clock_t start = std::clock();
  Measure(work, options);
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

double PeakMebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void Run() {
  const DeviceArray<float> input(kFloats);
  const DeviceArray<float> output(kFloats);
  float* const in = input.data();
  float* const out = output.data();
  const std::array<Options, 3> options = {
      Options(), Options().Counters({"load_footprint", "store_footprint"}),
      Options().Buffer("in", in, input.bytes()).Buffer("out", out, output.bytes())};

  const auto reread = [&](int passes) { return [=] { Reread(out, in, kFloats, passes); }; };
  Measure(reread(1));
  const double plain_peak = PeakMebibytes();
  for (const int passes : {1, 64}) {
    Measure(reread(passes), options[2]);
    std::printf("Reading 4 MiB %d times with buffers raises the peak by %.2f MiB\n", passes,
                PeakMebibytes() - plain_peak);
  }

  std::printf("\n%-22s %9s %11s %8s\n", "work", "plain, ms", "footprints", "buffers");
  const auto row = [&](const char* name, const std::function<void()>& work) {
    std::array<double, 3> least = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    for (int round = 0; round < kRounds; ++round) {
      for (std::size_t i = 0; i < options.size(); ++i)
        least[i] = std::min(least[i], CpuMilliseconds(work, options[i]));
    }
    std::printf("%-22s %9.3f %10.2fx %7.2fx\n", name, least[0], least[1] / least[0],
                least[2] / least[0]);
  };
  row("copy", [&] { Copy(out, in, kFloats); });
  row("strided copy", [&] { StridedCopy(out, in, kFloats / 32, 32, CachePolicy::kThroughL1); });
  row("reread", reread(8));
  row("gather", [&] { Gather(output.As<int>(), input.As<int>(), kFloats, kFloats); });
  row("naive transpose", [&] { Transpose(out, in, 1024, TransposeMethod::kNaive); });
  row("tiled transpose", [&] { Transpose(out, in, 1024, TransposeMethod::kPadded); });
  row("naive matmul", [&] { MatmulNaive(out, in, in + kFloats / 2, 256); });
  row("tiled matmul", [&] { MatmulTiled(out, in, in + kFloats / 2, 256); });
  row("colliding atomics", [&] { ScatterAdd(out, in, kFloats, 4, ScatterMethod::kEachLane); });
  if (CanCopyAsync()) {
    row("cp.async",
        [&] { ReverseTilesAsync(output.As<float4>(), input.As<float4>(), kFloats / 4); });
  }
  if (CanUseTma()) row("TMA", [&] { CopyByTma(out, in, 1024, 1024, 32); });
  row("1,000 small launches", [&] {
    for (int i = 0; i < 1000; ++i) Copy(out, in, 256);
  });
  row("one small launch", [&] { Copy(out, in, 256); });
}

}  // namespace
}  // namespace warpcheck::kernels

int main() {
  try {
    warpcheck::kernels::Run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

// Times kernels twice in one process, on a GPU: with a plain loop and CUDA events, before anything
// has been instrumented, and then with warpcheck::Benchmark. `versus_plain` is the ratio of the
// second time to the first. `plain_again` is the same ratio for a
// repeat of the plain loop, which shows how much of a difference is the machine's.

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <functional>

#include <warpcheck/benchmark.h>
#include <warpcheck/kernels/kernels.h>

#include "support/device_array.h"

namespace {

namespace kernels = warpcheck::kernels;
using warpcheck::BenchmarkOptions;
using warpcheck::test::CheckCuda;
using warpcheck::test::DeviceArray;
using Work = std::function<void()>;

double SecondsBetweenEvents(const Work& work, int runs, cudaStream_t stream, const Work& evict) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  CheckCuda(cudaEventCreate(&start));
  CheckCuda(cudaEventCreate(&stop));
  if (evict) evict();
  CheckCuda(cudaEventRecord(start, stream));
  for (int i = 0; i < runs; ++i) work();
  CheckCuda(cudaEventRecord(stop, stream));
  CheckCuda(cudaEventSynchronize(stop));
  float milliseconds = 0;
  CheckCuda(cudaEventElapsedTime(&milliseconds, start, stop));
  CheckCuda(cudaEventDestroy(start));
  CheckCuda(cudaEventDestroy(stop));
  return milliseconds / 1e3;
}

// The median of five loops. With `evict`, each run comes after that, and has events of its own.
double PlainSeconds(const Work& work, cudaStream_t stream, const Work& evict) {
  constexpr int kRuns = 200;
  const int batch = evict ? 1 : kRuns;
  std::array<double, 5> loops{};
  for (double& seconds : loops) {
    for (int done = 0; done < kRuns; done += batch) {
      seconds += SecondsBetweenEvents(work, batch, stream, evict) / kRuns;
    }
  }
  std::ranges::sort(loops);
  return loops[loops.size() / 2];
}

void Compare(const char* name, const Work& work, const BenchmarkOptions& options,
             const Work& evict = nullptr) {
  const double plain = PlainSeconds(work, options.stream(), evict);
  const auto run = [=](benchmark::State& state) {
    warpcheck::Benchmark(state, work, options);
    state.counters["versus_plain"] = state.counters["gpu_seconds"] / plain;
    state.counters["plain_again"] = PlainSeconds(work, options.stream(), evict) / plain;
  };
  benchmark::RegisterBenchmark(name, run)->UseManualTime()->MinTime(0.03)->Unit(
      benchmark::kMicrosecond);
}

}  // namespace

int main(int argc, char** argv) try {
  if (warpcheck::BackendIsModel()) throw warpcheck::Error("The model has no times. Use a GPU.");
  constexpr int kFloats = 1 << 26;
  const DeviceArray<float> in(kFloats);
  const DeviceArray<float> out(kFloats);
  cudaStream_t own_stream = nullptr;
  CheckCuda(cudaStreamCreateWithFlags(&own_stream, cudaStreamNonBlocking));

  const auto transpose = [&](int side, cudaStream_t stream = nullptr) {
    return [&, side, stream] {
      kernels::Transpose(out.data(), in.data(), side, kernels::TransposeMethod::kPadded, stream);
    };
  };
  const auto banks = [&] {
    kernels::ReadBanks<int>(out.As<int>(),
                            {.stride = 2, .loads = 512, .blocks = 1024, .block_size = 256});
  };
  const auto evict = [&] {
    kernels::BlockSums(out.data(), in.data(), kFloats, kernels::ReductionOrder::kSequential);
  };

  Compare("Transpose1024", transpose(1024), {});
  Compare("Transpose2048", transpose(2048), {});
  Compare("Transpose8192", transpose(8192), {});
  Compare("Banks", banks, {});
  Compare("OwnStream", transpose(4096, own_stream), BenchmarkOptions().Stream(own_stream));
  Compare("ColdCache", transpose(2048), BenchmarkOptions().ColdCache(), evict);
  Compare("AfterHardwareCounters", transpose(4096),
          BenchmarkOptions().Counters({"dram_read_transactions"}));
  return warpcheck::RunBenchmarks(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "versus_event_loop: %s\n", error.what());
  return 1;
}

// GPU times and memory counters for Google Benchmark:
//
//   void Transpose(benchmark::State& state) {
//     // ... allocate ...
//     warpcheck::Benchmark(state, [&] { transpose<<<grid, block>>>(out, in, n); });
//   }
//   BENCHMARK(Transpose)->UseManualTime();
//   WARPCHECK_BENCHMARK_MAIN();

#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>
#include <cuda_runtime_api.h>

#include <warpcheck/measure.h>
#include <warpcheck/version.h>

namespace warpcheck {

// Changes how Benchmark counts and times its work. Each setter changes the object and returns it,
// so calls can be chained: `BenchmarkOptions().ColdCache().Counters({"gld_transactions"})`.
class BenchmarkOptions {
 public:
  // Reports more metrics, by catalogue name or raw CUPTI name.
  BenchmarkOptions& Counters(std::initializer_list<std::string> names) {
    return Counters(std::vector<std::string>(names));
  }
  BenchmarkOptions& Counters(const std::vector<std::string>& names) {
    measure_.Counters(names);
    return *this;
  }

  // Names some global memory, as Options::Buffer does, and reports its footprints and its sectors.
  BenchmarkOptions& Buffer(std::string name, const void* start, std::size_t bytes) {
    measure_.Buffer(std::move(name), start, bytes);
    return *this;
  }

  // Empties L2 before every run, outside the timed interval.
  BenchmarkOptions& ColdCache() {
    cold_cache_ = true;
    return *this;
  }

  // Sets a function to call before every run. It is neither timed nor counted.
  BenchmarkOptions& BeforeEachRun(std::function<void()> restore_inputs) {
    measure_.BeforeEachRun(std::move(restore_inputs));
    restores_inputs_ = true;
    return *this;
  }

  // Names the stream that the work starts and ends on. This is needed if it is a non-blocking one.
  BenchmarkOptions& Stream(cudaStream_t stream) {
    stream_ = stream;
    return *this;
  }

  // Acknowledges traffic that no metric covers, as Profile::CountedOnly() does.
  BenchmarkOptions& CountedOnly() {
    counted_only_ = true;
    return *this;
  }

  // The options for the run that counts.
  Options measure() const { return cold_cache_ ? measure_ : Options(measure_).WarmCache(); }
  bool cold_cache() const { return cold_cache_; }
  bool restores_inputs() const { return restores_inputs_; }
  cudaStream_t stream() const { return stream_; }
  bool counted_only() const { return counted_only_; }

 private:
  Options measure_;
  bool cold_cache_ = false;
  bool restores_inputs_ = false;
  cudaStream_t stream_ = nullptr;
  bool counted_only_ = false;
};

// Takes the place of a benchmark's loop. Counts the memory accesses of `work` in an untimed run,
// then times it with CUDA events. Any failure becomes the benchmark's error. The model only counts.
void Benchmark(benchmark::State& state, const std::function<void()>& work,
               const BenchmarkOptions& options = {});

// Whether the CPU runs the kernels, in which case a benchmark should choose small sizes.
bool BackendIsModel();

// Google Benchmark's main, and more: it accepts warpcheck's flags, counts each benchmark only once,
// leaves out any time that is not the GPU's, and returns 1 if a benchmark failed.
int RunBenchmarks(int argc, char** argv);

}  // namespace warpcheck

#define WARPCHECK_BENCHMARK_MAIN()                                                   \
  int main(int argc, char** argv) { return ::warpcheck::RunBenchmarks(argc, argv); } \
  static_assert(true, "takes the caller's semicolon")

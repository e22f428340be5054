// Benchmarks as a user writes them, some of which fail, for benchmark_test.py to run and watch. The
// doubles here take the place of the CUDA runtime and of the backends, and say on stderr when they
// are called. Their GPU has a clock, which each thing that runs on it advances.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <utility>

#include <warpcheck/benchmark.h>

#include "core/settings.h"
#include "gpu/driver/cache_scrubber.h"
#include "measure/backend_choice.h"

struct CUevent_st {
  double milliseconds;
  cudaStream_t stream;
};
struct CUstream_st {};

namespace {

constexpr double kKernelMilliseconds = 50;
constexpr double kOtherMilliseconds = 7000;

double gpu_clock = 0;
cudaError_t last_error = cudaSuccess;
cudaStream_t busy_stream = nullptr;  // A non-blocking one.
bool counting = false;
warpcheck::Measurement counted;

void Say(const char* what) { std::fprintf(stderr, "<%s>\n", what); }

void RunOther(const char* name) {
  Say(name);
  gpu_clock += kOtherMilliseconds;
}

// Requests 64 bytes of the `sectors` that it loads, and 32 of the 32 that it stores.
void Launch(std::uint64_t sectors = 8) {
  using warpcheck::Kind;
  using warpcheck::Space;
  Say("kernel");
  gpu_clock += counting ? kOtherMilliseconds : kKernelMilliseconds;
  counted.kernels = {{.name = "k", .launches = 1}};
  counted.sites = {{"k", Space::kGlobal, Kind::kLoad, 4, 1, sectors, 2},
                   {"k", Space::kGlobal, Kind::kStore, 4, 1, 1, 1},
                   {"k", Space::kLocal, Kind::kLoad, 4, 1, 4, 4},
                   {"k", Space::kShared, Kind::kLoad, 4, 1, 32, 1}};
}

}  // namespace

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = new CUevent_st;
  return cudaSuccess;
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  *event = {gpu_clock, stream};
  return cudaSuccess;
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  if (event->stream == busy_stream) busy_stream = nullptr;
  return cudaSuccess;
}
cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  *ms = static_cast<float>(end->milliseconds - start->milliseconds);
  return cudaSuccess;
}
cudaError_t cudaDeviceSynchronize() {
  if (std::exchange(busy_stream, nullptr))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return cudaSuccess;
}
cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}
// 1 kHz and 32 bits make a peak of 8,000 bytes a second.
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int) {
  *value = attr == cudaDevAttrMemoryClockRate ? 1 : 32;
  return cudaSuccess;
}
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
const char* cudaGetErrorName(cudaError_t) { return "name"; }
const char* cudaGetErrorString(cudaError_t) { return "text"; }

namespace warpcheck::internal {
namespace {

class FakeBackend : public Backend {
  Measurement Measure(const std::function<void()>& work, const Options& options) override {
    Say(options.warm_cache() ? "measure warm" : "measure cold");
    counted = {.origin = BackendIsModel() ? Origin{"model", "sm_90"}
                                          : Origin{"gpu", "sm_90", "Fake GPU"}};
    for (const std::string& name : options.counters()) counted.counters[name] = 123'456'789;
    options.before_each_run()();
    counting = true;
    work();
    counting = false;
    return counted;
  }
  void Release() override { Say("release"); }
};

}  // namespace

BackendSpec ChosenBackendSpec() { return ProcessSettings().backend.value_or(BackendNamed("gpu")); }

Backend* ChosenBackend() {
  static FakeBackend backend;
  return &backend;
}

void PrepareBackend() noexcept { Say("prepare"); }

std::function<void()> gpu::MakeCacheScrubber(cudaStream_t) {
  return [] { RunOther("scrub"); };
}

namespace {

using benchmark::State;

CUstream_st own_stream;

void Kernel() { Launch(); }

void OnOwnStream() {
  Launch();
  busy_stream = &own_stream;
}

void WithTextures() {
  Launch();
  counted.sites.push_back(
      {.kernel = "k", .requests = 1, .mechanism = Mechanism::kTexture, .priced = false});
}

void WithGap() {
  Launch();
  counted.gaps = {{.kernel = "k", .cause = "tcgen05 copies"}};
}

void WithBuffer() {
  Launch();
  counted.buffers = {{"in", 128, 4, 4, 0, {counted.sites.front()}}};
}

void SharedOnly() {
  Launch();
  std::erase_if(counted.sites, [](const Site& site) { return site.space != Space::kShared; });
}

void FailsWhenTimed() {
  static int runs = 0;
  Launch();
  if (++runs == 3) last_error = cudaErrorInvalidValue;
}

auto* Add(const char* name, void (*work)(), const BenchmarkOptions& options = {}) {
  const auto run = [=](State& state) {
    Say("enter");
    Benchmark(state, work, options);
    state.SetItemsProcessed(state.iterations());
  };
  return benchmark::RegisterBenchmark(name, run);
}

void Sweep(State& state) {
  Benchmark(state, [&] { Launch(state.range(0)); });
}

void Fitted(State& state) {
  Sweep(state);
  state.SetComplexityN(state.range(0));
}

void InsideALoop(State& state) {
  while (state.KeepRunning()) Benchmark(state, Kernel);
}

void OnTheHost(State& state) {
  while (state.KeepRunning()) std::this_thread::yield();
}

void RegisterAll() {
  const auto restore = [] { RunOther("restore"); };
  for (auto* each : {
           Add("Throws", [] { throw std::runtime_error("from the work"); }),
           Add("NoLaunch", [] {}),
           Add("FailsWhenTimed", FailsWhenTimed),
           Add("Misspelt", Kernel, BenchmarkOptions().Counters({"bank_raeds"})),
           Add("Threads", Kernel)->Threads(2),
           Add("Textures", WithTextures),
           Add("Gap", WithGap),
           Add("UnnamedStream", OnOwnStream),
           Add("SharedOnly", SharedOnly),
           Add("Plain", Kernel),
           Add("Cold", Kernel, BenchmarkOptions().ColdCache().BeforeEachRun(restore)),
           Add("More", Kernel, BenchmarkOptions().Counters({"gld_transactions", "bank_reads"})),
           Add("CountedOnly", WithTextures, BenchmarkOptions().CountedOnly()),
           Add("Buffer", WithBuffer, BenchmarkOptions().Buffer("in", &own_stream, 128)),
           Add("NamedStream", OnOwnStream, BenchmarkOptions().Stream(&own_stream)),
           benchmark::RegisterBenchmark("Sweep", Sweep)->Arg(4)->Arg(16),
           benchmark::RegisterBenchmark("Fitted", Fitted)->Arg(4)->Arg(16)->Complexity(),
           benchmark::RegisterBenchmark("InsideALoop", InsideALoop),
       }) {
    each->UseManualTime()->Unit(benchmark::kMillisecond);
  }
  Add("HostTime", Kernel)->Iterations(3);
  benchmark::RegisterBenchmark("OnTheHost", OnTheHost)->Iterations(3);
}

}  // namespace
}  // namespace warpcheck::internal

int main(int argc, char** argv) {
  warpcheck::internal::RegisterAll();
  if (std::getenv("PROBE_OWN_MAIN") == nullptr) return warpcheck::RunBenchmarks(argc, argv);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}

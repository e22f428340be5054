// The model's speed, as ratios. Each side is the best of several runs, taken in turns, so that a
// busy machine affects both alike. The ratio of two threads needs two idle cores.
//
//   model_speed [grid|matmul|threads|sm80|sm90a|sort ...]

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <functional>
#include <limits>
#include <random>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <warpcheck/measure.h>

#include "cutlass/hopper_gemms.h"
#include "cutlass/kernels.h"
#include "perf/model_speed_kernels.h"
#include "support/device_array.h"

namespace warpcheck::perf {
namespace {

using test::DeviceArray;
using Work = std::function<void()>;

constexpr int kShortRuns = 15;
constexpr int kLongRuns = 3;

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double WallSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Comparison {
  std::string_view title;
  Work numerator;
  Work denominator;
  Work prepare = [] {};  // Runs before each pair, and is not timed.
  int runs = kShortRuns;
  double (*now)() = CpuSeconds;
};

void Compare(const Comparison& comparison) {
  const auto milliseconds = [&](const Work& work) {
    const double start = comparison.now();
    work();
    return 1e3 * (comparison.now() - start);
  };
  double numerator = std::numeric_limits<double>::infinity();
  double denominator = numerator;
  for (int run = 0; run < comparison.runs; ++run) {
    comparison.prepare();
    numerator = std::min(numerator, milliseconds(comparison.numerator));
    denominator = std::min(denominator, milliseconds(comparison.denominator));
  }
  fmt::print("{:<42}{:5.2f}  ({:.1f} ms / {:.1f} ms {})\n", comparison.title,
             numerator / denominator, numerator, denominator,
             comparison.now == CpuSeconds ? "of CPU time" : "elapsed");
}

Work Measured(const char* threads, const Work& work) {
  return [=] {
    setenv("WARPCHECK_THREADS", threads, 1);
    Measure(work);
  };
}

long PeakKibibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

void TimeGrids() {
  constexpr int kBlocks = 1000;
  const DeviceArray<float> values(std::vector<float>(64 * 256, 1));
  DeviceArray<float> sums(std::vector<float>(10 * kBlocks, 0));
  const auto grid = [&](int blocks) {
    return Measured("1", [&, blocks] { SumColumns(sums.data(), values.data(), blocks); });
  };
  grid(kBlocks)();
  const long before = PeakKibibytes();
  Compare({"ten times the grid / once", grid(10 * kBlocks), grid(kBlocks)});
  fmt::print("{:<42}{} KiB\n", "peak memory that it added", PeakKibibytes() - before);
}

[[gnu::noinline]] void ScalarMatmul(float* c, const float* a, const float* b, int n) {
  for (int row = 0; row < n; ++row) {
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
      c[row * n + column] = sum;
    }
  }
}

constexpr int kMatmulSize = 256;

// So small that every sum is exact.
std::vector<float> MatmulInput() {
  std::vector<float> input(kMatmulSize * kMatmulSize);
  for (std::size_t i = 0; i < input.size(); ++i) input[i] = static_cast<float>(i % 7);
  return input;
}

void TimeMatmul() {
  const std::vector<float> a = MatmulInput();
  const std::vector<float> b = MatmulInput();
  std::vector<float> c(a.size());
  const DeviceArray device_a(a);
  const DeviceArray device_b(b);
  const DeviceArray<float> device_c(c.size());
  const volatile int size = kMatmulSize;  // Unknown to the compiler, as it is in the kernel.
  const Work kernel = [&] { NaiveMatmul(device_c.data(), device_a.data(), device_b.data(), size); };
  Compare({"naive matmul / scalar C++", Measured("1", kernel),
           [&] { ScalarMatmul(c.data(), a.data(), b.data(), size); }});
  if (device_c.ToHost() != c) throw std::runtime_error("The naive matmul's product is wrong.");
}

void TimeThreads() {
  const DeviceArray a(MatmulInput());
  const DeviceArray b(MatmulInput());
  const DeviceArray c(MatmulInput());
  const Work kernel = [&] { NaiveMatmul(c.data(), a.data(), b.data(), kMatmulSize); };
  Compare({.title = "naive matmul, one thread / two",
           .numerator = Measured("1", kernel),
           .denominator = Measured("2", kernel),
           .now = WallSeconds});
}

#ifdef WARPCHECK_HAS_CUTLASS

// `b` is in columns, as it is for the kernels, so both factors are read in order.
[[gnu::noinline]] void FloatGemm(float* c, const float* a, const float* b, int n) {
  for (int row = 0; row < n; ++row) {
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[column * n + k];
      c[row * n + column] = sum;
    }
  }
}

std::vector<__half> RandomHalves(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<__half> values(count);
  for (__half& value : values) value = uniform(random);
  return values;
}

using Gemm = void (*)(int m, int n, int k, const __half* a, const __half* b, __half* c);

void TimeGemm(std::string_view title, Gemm gemm) {
  const volatile int size = 1024;
  const std::vector<__half> halves_a = RandomHalves(size * size, 1);
  const std::vector<__half> halves_b = RandomHalves(size * size, 2);
  const std::vector<float> a(halves_a.begin(), halves_a.end());
  const std::vector<float> b(halves_b.begin(), halves_b.end());
  std::vector<float> c(a.size());
  const DeviceArray device_a(halves_a);
  const DeviceArray device_b(halves_b);
  const DeviceArray<__half> device_c(c.size());
  const Work kernel = [&] {
    gemm(size, size, size, device_a.data(), device_b.data(), device_c.data());
  };
  Compare({.title = title,
           .numerator = Measured("1", kernel),
           .denominator = [&] { FloatGemm(c.data(), a.data(), b.data(), size); },
           .prepare = [&] { test::CheckCuda(cudaMemset(device_c.data(), 0, device_c.bytes())); },
           .runs = kLongRuns});
  // A half has 11 bits, and the sums were made in different orders.
  const auto is_close = [](float half, float exact) {
    return std::abs(half - exact) <= 0x1p-10F * std::max(std::abs(exact), 1.0F);
  };
  if (!std::ranges::equal(device_c.ToHost(), c, is_close)) {
    throw std::runtime_error("CUTLASS's product is wrong.");
  }
}

void TimeSm80Gemm() { TimeGemm("CUTLASS's sm_80 GEMM / float loops", test::CutlassGemm); }

void TimeSm90aGemm() {
  TimeGemm("CUTLASS's sm_90a GEMM / float loops",
           [](int m, int n, int k, const __half* a, const __half* b, __half* c) {
             test::HopperGemm(test::HopperSchedule::kCooperative, m, n, k, a, b, c);
           });
}

#else

void TimeSm80Gemm() {
  std::puts("CUTLASS's GEMMs are not timed. Configure with CUTLASS_ROOT set.");
}
void TimeSm90aGemm() { TimeSm80Gemm(); }

#endif

void TimeSort() {
  constexpr int kKeys = 4 << 20;
  std::vector<std::uint32_t> keys(kKeys);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run is to sort the same keys.
  std::ranges::generate(keys, std::mt19937(1));
  std::vector<std::uint32_t> sorted;
  const DeviceArray device_keys(keys);
  const DeviceArray<std::uint32_t> device_sorted(kKeys);
  const DeviceArray<char> storage(SortStorageBytes(kKeys));
  const Work kernels = [&] {
    SortKeys(device_sorted.data(), device_keys.data(), kKeys, storage.data());
  };
  Compare({.title = "CUB's radix sort / std::sort",
           .numerator = Measured("1", kernels),
           .denominator = [&] { std::sort(sorted.begin(), sorted.end()); },
           .prepare = [&] { sorted = keys; },
           .runs = kLongRuns});
  if (device_sorted.ToHost() != sorted) throw std::runtime_error("CUB's order is wrong.");
}

// The grids come first, while nothing else has raised the peak of memory.
constexpr std::pair<std::string_view, void (*)()> kBenchmarks[] = {
    {"grid", TimeGrids},    {"matmul", TimeMatmul},   {"threads", TimeThreads},
    {"sm80", TimeSm80Gemm}, {"sm90a", TimeSm90aGemm}, {"sort", TimeSort}};

void Run(std::string_view wanted) {
  for (const auto& [name, time] : kBenchmarks) {
    if (name == wanted) return time();
  }
  throw std::runtime_error(fmt::format("There is no benchmark named {}.", wanted));
}

}  // namespace
}  // namespace warpcheck::perf

int main(int argc, char** argv) try {
  setenv("WARPCHECK_BACKEND", "model", 1);
  setenv("WARPCHECK_ARCH", "sm_90", 1);
  for (int i = 1; i < argc; ++i) warpcheck::perf::Run(argv[i]);
  if (argc > 1) return 0;
  for (const auto& [name, time] : warpcheck::perf::kBenchmarks) time();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

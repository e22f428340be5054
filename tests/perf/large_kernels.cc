// Times Measure on kernels that fill a GPU, for trace_versus_gpu.py. Each line of its output has a
// kernel's name, and its milliseconds when it is only launched and when it is measured. The
// arguments are counters to ask for.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#ifdef WARPCHECK_HAVE_CUBLAS
#include <cublas_v2.h>
#endif

#include <warpcheck/kernels/kernels.h>
#include <warpcheck/measure.h>

#include "support/device_array.h"

namespace warpcheck::test {
namespace {

// The least of several runs, the first of which also patches the kernel.
double Milliseconds(const std::function<void()>& run) {
  double least = HUGE_VAL;
  for (int i = 0; i < 3; ++i) {
    const auto start = std::chrono::steady_clock::now();
    run();
    CheckCuda(cudaDeviceSynchronize());
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    least = std::min(least, took.count());
  }
  return least;
}

void TimeAll(const Options& options) {
  const auto time = [&](const char* name, const std::function<void()>& launch) {
    const double plain = Milliseconds(launch);
    std::printf("%s %f %f\n", name, plain, Milliseconds([&] { Measure(launch, options); }));
  };
  constexpr int kSide = 8192;
  constexpr int kWords = kSide * kSide;
  const DeviceArray<float> in(kWords);
  const DeviceArray<float> out(kWords);
  time("transpose",
       [&] { kernels::Transpose(out.data(), in.data(), kSide, kernels::TransposeMethod::kTiled); });
  time("reread", [&] { kernels::Reread(out.data(), in.data(), kWords / 4, 8); });
  time("gather", [&] { kernels::Gather(out.As<int>(), in.As<int>(), kWords, kWords / 2); });
  time("tiled_matmul", [&] { kernels::MatmulTiled(out.data(), in.data(), in.data(), 1024); });
  if (kernels::CanCopyAsync()) {
    time("async_rows", [&] {
      kernels::SumRowsAsync(out.As<int>(), in.As<int>(), kWords / kernels::kAsyncRowWords, 2,
                            kernels::TileLayout::kSwizzled);
    });
  }
#ifdef WARPCHECK_HAVE_CUBLAS
  constexpr int kOrder = 2048;
  constexpr float kOne = 1;
  cublasHandle_t cublas = nullptr;
  cublasCreate(&cublas);
  time("cublas_sgemm", [&] {
    cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, kOrder, kOrder, kOrder, &kOne, in.data(), kOrder,
                in.data(), kOrder, &kOne, out.data(), kOrder);
  });
  cublasDestroy(cublas);
#endif
}

}  // namespace
}  // namespace warpcheck::test

int main(int argc, char** argv) try {
  warpcheck::test::TimeAll(
      warpcheck::Options().Counters(std::vector<std::string>(argv + 1, argv + argc)));
} catch (const std::exception& error) {
  std::fprintf(stderr, "large_kernels: %s\n", error.what());
  return 1;
}

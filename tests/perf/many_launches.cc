// Reads a hardware counter over 1,000 and then 10,000 launches on a GPU, with a memset after every
// tenth, and prints what each measurement cost. It fails if a sum differs from the exact count.
//
//   many_launches [LAUNCHES [THREADS [FURTHER_COUNTER...]]]

#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <exception>
#include <string>
#include <thread>
#include <vector>

#include <warpcheck/kernels/transpose.h>
#include <warpcheck/measure.h>

#include "support/device_array.h"

namespace {

using warpcheck::test::DeviceArray;

constexpr int kSide = 256;
constexpr const char* kStoreSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum";

// Returns the CPU seconds of one measurement.
double Count(int launches, int threads, const std::vector<std::string>& counters) {
  const DeviceArray<float> in(kSide * kSide);
  const DeviceArray<float> out(kSide * kSide);
  const auto launch_share = [&](int first) {
    for (int i = first; i < launches; i += threads) {
      warpcheck::kernels::Transpose(out.data(), in.data(), 32 * (1 + i % 7),
                                    warpcheck::kernels::TransposeMethod::kTiled);
      if (i % 10 == 0) cudaMemsetAsync(out.data(), 0, sizeof(float) * kSide * kSide);
    }
  };
  int runs = 0;
  const auto work = [&] {
    ++runs;
    std::vector<std::jthread> others;
    for (int first = 1; first < threads; ++first) others.emplace_back(launch_share, first);
    launch_share(0);
  };

  const auto start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  const warpcheck::Profile p = warpcheck::Measure(work, warpcheck::Options().Counters(counters));
  const double cpu = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%6d launches: %d runs, %.2f s, %.2f s of CPU time, peak memory %ld MiB\n", launches,
              runs, wall.count(), cpu, usage.ru_maxrss / 1024);
  std::printf("        the counter has %.0f sectors, and the exact count is %.0f\n",
              p[kStoreSectors], p["gst_transactions"]);
  std::fflush(stdout);
  if (p[kStoreSectors] != p["gst_transactions"]) throw std::runtime_error("The sum is wrong.");
  return cpu;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> counters = {kStoreSectors};
  if (argc > 3) counters.insert(counters.end(), argv + 3, argv + argc);
  if (argc > 1) {
    Count(std::stoi(argv[1]), argc > 2 ? std::stoi(argv[2]) : 1, counters);
    return 0;
  }
  Count(300, 1, counters);  // This one starts CUDA and the counters.
  const double few = Count(1'000, 1, counters);
  std::printf("10,000 launches / 1,000: %.1f\n", Count(10'000, 1, counters) / few);
} catch (const std::exception& error) {
  std::fprintf(stderr, "many_launches: %s\n", error.what());
  return 1;
}

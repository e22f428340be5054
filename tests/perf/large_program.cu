// Programs that are large in one respect, for large_suites.py to time under the model:
//
//   large_program kernels        launches each of the module's KERNELS kernels, in one Measure
//   large_program allocations N  makes N allocations, launches a kernel on every hundredth, and
//                                frees first the even ones and then the odd ones

#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <warpcheck/measure.h>

#include "support/device_array.h"

namespace {

using warpcheck::test::CheckCuda;

template <int kValue>
__global__ void fill(int* out) {
  out[threadIdx.x] = kValue;
}

template <int... kValues>
std::vector<void (*)(int*)> Kernels(std::integer_sequence<int, kValues...>) {
  return {fill<kValues>...};
}

void RequireLaunches(const warpcheck::Profile& profile, int launches) {
  if (profile["gst_requests"] != launches) throw std::runtime_error("The count is wrong.");
}

void LaunchEachKernel() {
  const warpcheck::test::DeviceArray<int> out(32);
  const auto work = [&] {
    for (const auto kernel : Kernels(std::make_integer_sequence<int, KERNELS>())) {
      kernel<<<1, 32>>>(out.data());
    }
  };
  RequireLaunches(warpcheck::Measure(work), KERNELS);
}

void Allocate(int count) {
  constexpr int kStep = 100;
  std::vector<int*> arrays(count);
  for (int*& array : arrays) CheckCuda(cudaMalloc(&array, 32 * sizeof(int)));
  const auto work = [&] {
    for (int i = kStep - 1; i < count; i += kStep) fill<0><<<1, 32>>>(arrays[i]);
  };
  RequireLaunches(warpcheck::Measure(work), count / kStep);
  for (const int first : {0, 1}) {
    for (int i = first; i < count; i += 2) CheckCuda(cudaFree(arrays[i]));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.at(0) == "kernels") {
    LaunchEachKernel();
  } else {
    Allocate(std::stoi(arguments.at(1)));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "large_program: %s\n", error.what());
  return 1;
}

#include "gpu/driver/driver.h"

#include <dlfcn.h>
#include <unistd.h>

#include <fmt/core.h>

#include <warpcheck/error.h>

namespace warpcheck::internal::gpu {
namespace {

// The loaded library, or null, and what its cuInit returned.
struct DriverStart {
  void* library = nullptr;
  CUresult status = CUDA_ERROR_NO_DEVICE;
};

bool program_starts_driver = false;

const DriverStart& StartDriver() {
  static const DriverStart start = [] {
    void* library = OpenLibrary("libcuda.so.1");
    if (library == nullptr) return DriverStart();
    if (program_starts_driver) return DriverStart{.library = library, .status = CUDA_SUCCESS};
    const auto init = reinterpret_cast<decltype(&cuInit)>(dlsym(library, "cuInit"));
    return init == nullptr ? DriverStart() : DriverStart{.library = library, .status = init(0)};
  }();
  return start;
}

}  // namespace

void NoteDriverIsStarting() { program_starts_driver = true; }

bool DriverSeesGpu() {
  const CUresult status = StartDriver().status;
  return status != CUDA_ERROR_NO_DEVICE && status != CUDA_ERROR_STUB_LIBRARY;
}

const Driver& LoadDriver() {
  static const Driver driver = [] {
    const auto [library, status] = StartDriver();
    if (!DriverSeesGpu()) {
      throw Error(fmt::format(
          "There is no GPU to measure on: {}. To count on the CPU, set WARPCHECK_BACKEND=model.",
          library == nullptr
              ? "the NVIDIA driver (libcuda.so.1) is not installed, or not in this container"
              : "the driver shows none (see nvidia-smi and CUDA_VISIBLE_DEVICES)"));
    }
    Driver table;
    constexpr std::string_view fix =
        "the NVIDIA driver is too old. Install 560 or later, or set WARPCHECK_BACKEND=model";
    WARPCHECK_DRIVER_FUNCTIONS(WARPCHECK_BIND)
    Check(table, status, "start the NVIDIA driver");
    return table;
  }();
  return driver;
}

void RequireSameProcess(pid_t starter) {
  if (getpid() == starter) return;
  throw Error(
      "Measure cannot run in a process that was forked after CUDA started. For a death test, call "
      "GTEST_FLAG_SET(death_test_style, \"threadsafe\").");
}

void Check(const Driver& driver, CUresult status, std::string_view action) {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  if (driver.cuGetErrorName(status, &name) != CUDA_SUCCESS) name = "an unknown CUDA error";
  throw Error(fmt::format(
      "Could not {}: {} ({}). Check the GPU and its free memory with nvidia-smi. To count on the "
      "CPU instead, set WARPCHECK_BACKEND=model.",
      action, name, static_cast<int>(status)));
}

}  // namespace warpcheck::internal::gpu

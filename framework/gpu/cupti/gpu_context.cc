#include "gpu/cupti/gpu_context.h"

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "gpu/cupti/counter_lock.h"
#include "gpu/cupti/library.h"
#include "gpu/driver/device.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

// Even instruction counters need this query: without it, every measurement but the first reads 0.
std::vector<std::uint8_t> QueryAvailability(const Cupti& cupti, const GpuContext& gpu,
                                            Seconds busy_timeout) {
  const std::string action = fmt::format("reserve the counters of GPU {}", gpu.device);
  const Cleanup lock = LockCounters(gpu.lock_path, busy_timeout);
  std::vector<std::uint8_t> bytes;
  CUptiResult status = CUPTI_SUCCESS;
  RetryWhileBusy(busy_timeout, [&] {
    auto params = WARPCHECK_PARAMS(CUpti_Profiler_GetCounterAvailability_Params, .ctx = gpu.handle);
    status = cupti.cuptiProfilerGetCounterAvailability(&params);
    if (status == CUPTI_SUCCESS) {
      bytes.resize(params.counterAvailabilityImageSize);
      params.pCounterAvailabilityImage = bytes.data();
      status = cupti.cuptiProfilerGetCounterAvailability(&params);
    }
    return status != CUPTI_ERROR_HARDWARE_BUSY;
  });
  Check(cupti, status, action);
  return bytes;
}

}  // namespace

std::string ChipName(const Cupti& cupti, CUdevice device) {
  Call(cupti, &Cupti::cuptiProfilerInitialize, WARPCHECK_PARAMS(CUpti_Profiler_Initialize_Params),
       "start CUPTI's profiler");
  return Call(cupti, &Cupti::cuptiDeviceGetChipName,
              WARPCHECK_PARAMS(CUpti_Device_GetChipName_Params,
                               .deviceIndex = static_cast<std::size_t>(device)),
              "identify the GPU's chip")
      .pChipName;
}

GpuContext OpenCurrentContext(const Libraries& libraries, Seconds busy_timeout) {
  const auto& [driver, cupti] = libraries;
  GpuContext gpu;
  gpu.handle = CurrentContext(driver);
  Check(driver, driver.cuCtxGetDevice(&gpu.device), "find the current GPU");
  gpu.origin = DescribeDevice(driver, gpu.device);
  gpu.origin.backend = "gpu";
  gpu.lock_path = CounterLockPath(PciBusId(driver, gpu.device));
  gpu.l2_bytes = L2Bytes(driver, gpu.device);

  gpu.chip = ChipName(cupti, gpu.device);
  gpu.counter_availability = QueryAvailability(cupti, gpu, busy_timeout);
  return gpu;
}

void RequireLiveContext(const Driver& driver) {
  const CUresult status = driver.cuCtxSynchronize();
  if (status == CUDA_ERROR_LAUNCH_FAILED) {
    throw Error(
        "The CUDA context was lost while the GPU's counters started: CUDA_ERROR_LAUNCH_FAILED. A "
        "kernel that faults in another process on the same GPU can do this. Mend that kernel, or "
        "if a test faults on purpose, give it CTest's RUN_SERIAL property.");
  }
  Check(driver, status, "start the GPU's counters");
}

}  // namespace warpcheck::internal::gpu::cupti

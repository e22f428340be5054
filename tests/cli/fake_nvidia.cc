// A driver and a CUPTI in one library, with just enough in them for `warpcheck doctor`. Variables
// that start with FAKE_ say what they report.

#include <cstdio>
#include <cstdlib>
#include <string>

#include "gpu/cupti/library.h"
#include "gpu/records/sass_metrics.h"

namespace {

int Variable(const char* name, int otherwise = 0) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : std::stoi(value);
}

int contexts_made = 0;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): NVIDIA's are in another style.

CUresult cuInit(unsigned) {
  return Variable("FAKE_GPUS") > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int* version) {
  *version = Variable("FAKE_DRIVER_VERSION", CUDA_VERSION);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = Variable("FAKE_GPUS");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, size, "Fake GPU %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice) {
  std::snprintf(id, size, "fake");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute, CUdevice) {
  *value = 8;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) {
  ++contexts_made;
  return CUDA_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char** text) {
  *text = "a fake status";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc, void*) {
  return static_cast<CUptiResult>(Variable("FAKE_SUBSCRIBE_STATUS"));
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain, uint32_t, const char** name) {
  *name = "cuLaunchKernel";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* params) {
  params->pChipName = "FK100";
  return CUPTI_SUCCESS;
}

// Only the last GPU has this status.
CUptiResult cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params*) {
  if (contexts_made < Variable("FAKE_GPUS")) return CUPTI_SUCCESS;
  return static_cast<CUptiResult>(Variable("FAKE_COUNTER_STATUS"));
}

CUptiResult cuptiSassMetricsGetNumOfMetrics(CUpti_SassMetrics_GetNumOfMetrics_Params* params) {
  params->numOfMetrics =
      Variable("FAKE_OLD_GPU") != 0 ? 0 : warpcheck::internal::gpu::cupti::kSassMetrics.size();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsGetMetrics(CUpti_SassMetrics_GetMetrics_Params* params) {
  for (std::size_t i = 0; i < params->numOfMetrics; ++i) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals.
    params->pMetricsList[i].pMetricName =
        warpcheck::internal::gpu::cupti::kSassMetrics[i].name.data();
  }
  return CUPTI_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

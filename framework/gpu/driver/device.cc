#include "gpu/driver/device.h"

#include <fmt/core.h>

namespace warpcheck::internal::gpu {
namespace {

int DeviceAttribute(const Driver& driver, CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  Check(driver, driver.cuDeviceGetAttribute(&value, attribute, device), "query the GPU");
  return value;
}

std::string DeviceText(const Driver& driver, CUdevice device,
                       CUresult (*query)(char*, int, CUdevice)) {
  char text[256] = {};
  Check(driver, query(text, sizeof text - 1, device), "query the GPU");
  return text;
}

}  // namespace

CUcontext CurrentContext(const Driver& driver) {
  CUcontext context = nullptr;
  Check(driver, driver.cuCtxGetCurrent(&context), "find the current context");
  return context;
}

Cleanup UsePrimaryContext(const Driver& driver, CUdevice device) {
  const std::string action = fmt::format("make a context on GPU {}", device);
  CUcontext context = nullptr;
  Check(driver, driver.cuDevicePrimaryCtxRetain(&context, device), action);
  Cleanup release([&] { driver.cuDevicePrimaryCtxRelease(device); });
  Check(driver, driver.cuCtxPushCurrent(context), action);
  release.Cancel();
  return Cleanup([&driver, device] {
    driver.cuCtxPopCurrent(nullptr);
    driver.cuDevicePrimaryCtxRelease(device);
  });
}

CUresult Synchronize(const Driver& driver, CUcontext context) {
  if (const CUresult status = driver.cuCtxPushCurrent(context); status != CUDA_SUCCESS)
    return status;
  const CUresult status = driver.cuCtxSynchronize();
  driver.cuCtxPopCurrent(nullptr);
  return status;
}

Origin DescribeDevice(const Driver& driver, CUdevice device) {
  return {
      .arch = fmt::format(
          "sm_{}{}", DeviceAttribute(driver, device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
          DeviceAttribute(driver, device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
      .device = DeviceText(driver, device, driver.cuDeviceGetName),
      .sm_count = DeviceAttribute(driver, device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
}

std::uint64_t L2Bytes(const Driver& driver, CUdevice device) {
  return DeviceAttribute(driver, device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
}

std::string PciBusId(const Driver& driver, CUdevice device) {
  return DeviceText(driver, device, driver.cuDeviceGetPCIBusId);
}

}  // namespace warpcheck::internal::gpu

// Starting the driver, and what it says of the device.

#include <string_view>

#include "model/device/properties.h"
#include "model/driver_api/forward.h"

// The toolkit's header for these is not in every installation.
extern "C" CUresult cuProfilerStart();
extern "C" CUresult cuProfilerStop();

namespace warpcheck::internal::model {
namespace {

void Initialise(Device&, unsigned flags) {
  Require(flags == 0);
  Contexts::Get().is_initialised = true;
}

void DeviceByOrdinal(Device&, CUdevice* handle, int ordinal) {
  RequireDeviceZero(ordinal);
  Put(handle, 0);
}

cudaDeviceProp PropertiesAt(Device& device, CUdevice ordinal) {
  RequireDeviceZero(ordinal);
  return PropertiesOf(device.architecture());
}

void GetDeviceName(Device& device, char* name, int room, CUdevice ordinal) {
  Require(name != nullptr && room > 0);
  const cudaDeviceProp properties = PropertiesAt(device, ordinal);
  name[std::string_view(properties.name).copy(name, room - 1)] = '\0';
}

void GetUuid(Device& device, CUuuid* uuid, CUdevice ordinal) {
  Put(uuid, PropertiesAt(device, ordinal).uuid);
}

void GetTotalMemory(Device& device, std::size_t* bytes, CUdevice ordinal) {
  Put(bytes, PropertiesAt(device, ordinal).totalGlobalMem);
}

void GetCapability(Device& device, int* major, int* minor, CUdevice ordinal) {
  RequireDeviceZero(ordinal);
  Put(major, device.chip().major());
  Put(minor, device.chip().minor());
}

// The runtime has the driver's numbers for its attributes, but leaves some out.
void GetDeviceAttribute(Device& device, int* value, CUdevice_attribute attribute,
                        CUdevice ordinal) {
  RequireDeviceZero(ordinal);
  Require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
      return Put(value, device.chip().has_clusters());
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED:
      return Put(value, 0);
    default:
      return WARPCHECK_RUNTIME(cudaDeviceGetAttribute)(device, value, attribute, ordinal);
  }
}

}  // namespace

std::vector<EntryPoint> DeviceCalls() {
  return {
      WARPCHECK_SERVE_NEEDING(kNothing, cuInit, Initialise),
      WARPCHECK_FORWARD_NEEDING(kNothing, cuDriverGetVersion, cudaDriverGetVersion),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuDeviceGetCount, cudaGetDeviceCount),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuDeviceGet, DeviceByOrdinal),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuDeviceGetName, GetDeviceName),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuDeviceTotalMem, GetTotalMemory),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuDeviceComputeCapability, GetCapability),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuDeviceGetAttribute, GetDeviceAttribute),
      WARPCHECK_SERVE_VERSION(kInitialisation, cuDeviceGetUuid, PFN_cuDeviceGetUuid_v9020, GetUuid),
      WARPCHECK_SERVE_VERSION(kInitialisation, cuDeviceGetUuid_v2, PFN_cuDeviceGetUuid_v11040,
                              GetUuid),
      WARPCHECK_SERVE(cuProfilerStart, kIgnore),
      WARPCHECK_SERVE(cuProfilerStop, kIgnore),
  };
}

}  // namespace warpcheck::internal::model

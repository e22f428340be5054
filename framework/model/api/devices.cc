// The device's properties and settings, and the error state.

#include <fmt/core.h>

#include "model/api/serve.h"
#include "model/device/properties.h"

// The toolkit's header for these is not in every installation.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace warpcheck::internal::model {
namespace {

void GetDeviceCount(Device&, int* count) { Put(count, 1); }
void GetDevice(Device&, int* ordinal) { Put(ordinal, 0); }
void InitDevice(Device&, int ordinal, unsigned, unsigned) { RequireDeviceZero(ordinal); }
void ChooseDevice(Device&, int* ordinal, const cudaDeviceProp*) { Put(ordinal, 0); }
void GetVersion(Device&, int* version) { Put(version, CUDART_VERSION); }
void GetFlags(Device& device, unsigned* flags) { Put(flags, device.flags | cudaDeviceMapHost); }
void SetFlags(Device& device, unsigned flags) { device.flags = flags; }
void GetCacheConfig(Device&, cudaFuncCache* config) { Put(config, cudaFuncCachePreferNone); }
void Reset(Device& device) { Contexts::Get().Destroy(device, Contexts::Get().primary); }

// The primary context takes the place of any that the program has made current.
void SetDevice(Device&, int ordinal) {
  RequireDeviceZero(ordinal);
  Contexts::Pop();
  Contexts::Push(Contexts::Get().primary);
  Contexts::Get().UsePrimaryByDefault();
}

void Synchronize(Device& device) {
  device.captures.RequireNone();
  RequireNoKernelFault();
}

void GetProperties(Device& device, cudaDeviceProp* properties, int ordinal) {
  RequireDeviceZero(ordinal);
  Put(properties, PropertiesOf(device.architecture()));
}

void GetAttribute(Device& device, int* value, cudaDeviceAttr attribute, int ordinal) {
  RequireDeviceZero(ordinal);
  const std::optional<int> known = AttributeOf(device.architecture(), attribute);
  if (!known) {
    throw Error(fmt::format(
        "The program called cudaDeviceGetAttribute for attribute {}, which the model's device does "
        "not have. Do without it, or begin the test with WARPCHECK_REQUIRE_GPU().",
        static_cast<int>(attribute)));
  }
  Put(value, *known);
}

void CanAccessPeer(Device&, int* can, int ordinal, int peer) {
  RequireDeviceZero(ordinal);
  RequireDeviceZero(peer);
  Put(can, 0);
}

void SetLimit(Device& device, cudaLimit limit, std::size_t value) {
  Require(limit != cudaLimitMallocHeapSize || !device.heap.WasUsed());
  device.limits[limit] = value;
}

void GetLimit(Device& device, std::size_t* value, cudaLimit limit) {
  static const auto& defaults =
      *new std::map<cudaLimit, std::size_t>{{cudaLimitStackSize, 1 << 10},
                                            {cudaLimitPrintfFifoSize, 1 << 20},
                                            {cudaLimitMallocHeapSize, Launch().heap_bytes},
                                            {cudaLimitDevRuntimePendingLaunchCount, 2048},
                                            {cudaLimitMaxL2FetchGranularity, 64},
                                            {cudaLimitPersistingL2CacheSize, 0}};
  const auto& source = device.limits.contains(limit) ? device.limits : defaults;
  Require(source.contains(limit), cudaErrorUnsupportedLimit);
  Put(value, source.at(limit));
}

cudaChannelFormatDesc CreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

}  // namespace

std::vector<EntryPoint> DeviceEntryPoints() {
  return {
      Unchecked("cudaGetLastError", TakeLastError),
      Unchecked("cudaPeekAtLastError", PeekAtLastError),
      Unchecked("cudaCreateChannelDesc", CreateChannelDesc),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaGetDeviceCount, GetDeviceCount),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaGetDevice, GetDevice),
      WARPCHECK_SERVE(cudaSetDevice, SetDevice),
      WARPCHECK_SERVE(cudaInitDevice, InitDevice),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaChooseDevice, ChooseDevice),
      WARPCHECK_SERVE_NEEDING(kNothing, cudaDriverGetVersion, GetVersion),
      WARPCHECK_SERVE_NEEDING(kNothing, cudaRuntimeGetVersion, GetVersion),
      WARPCHECK_SERVE(cudaGetDeviceFlags, GetFlags),
      WARPCHECK_SERVE(cudaSetDeviceFlags, SetFlags),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaGetDeviceProperties, GetProperties),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaDeviceGetAttribute, GetAttribute),
      WARPCHECK_SERVE(cudaDeviceCanAccessPeer, CanAccessPeer),
      WARPCHECK_SERVE(cudaDeviceSetLimit, SetLimit),
      WARPCHECK_SERVE(cudaDeviceGetLimit, GetLimit),
      WARPCHECK_SERVE(cudaDeviceGetCacheConfig, GetCacheConfig),
      WARPCHECK_SERVE(cudaDeviceSynchronize, Synchronize),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaDeviceReset, Reset),
      WARPCHECK_SERVE(cudaDeviceSetCacheConfig, kIgnore),
      WARPCHECK_SERVE(cudaDeviceSetSharedMemConfig, kIgnore),
      WARPCHECK_SERVE(cudaCtxResetPersistingL2Cache, kIgnore),
      WARPCHECK_SERVE(cudaProfilerStart, kIgnore),
      WARPCHECK_SERVE(cudaProfilerStop, kIgnore),
  };
}

}  // namespace warpcheck::internal::model

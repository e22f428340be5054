// Allocation. Freeing works even after a kernel's fault, since destructors run then.

#include <algorithm>

#include "model/api/serve.h"
#include "model/device/properties.h"

namespace warpcheck::internal::model {
namespace {

std::size_t TotalBytes(Device& device) {
  return PropertiesOf(device.architecture()).totalGlobalMem;
}

void* Allocate(Device& device, std::size_t bytes, MemoryKind kind, unsigned flags = 0) {
  if (kind != MemoryKind::kGraph) device.captures.RequireUnsafeCallIsAllowed();
  if (bytes == 0) return nullptr;
  // Choosing the architecture has to wait until all device code is registered, if it can.
  constexpr std::uint64_t kFitsAnyDevice = std::uint64_t{16} << 30;
  const std::uint64_t used = device.memory.device_bytes();
  const bool fits = !FillsDevice(kind) ||
                    (bytes <= kFitsAnyDevice && used <= kFitsAnyDevice - bytes) ||
                    (bytes <= TotalBytes(device) && used <= TotalBytes(device) - bytes);
  void* start = fits ? device.memory.Allocate(bytes, kind, flags) : nullptr;
  Require(start != nullptr, cudaErrorMemoryAllocation);
  if (kind != MemoryKind::kPooled && kind != MemoryKind::kGraph) Contexts::Get().Own(start);
  return start;
}

void Release(Device& device, void* start, std::initializer_list<MemoryKind> kinds,
             cudaError_t refusal = cudaErrorInvalidValue) {
  if (start == nullptr) return;
  const std::optional<Allocation> allocation = device.memory.Containing(start);
  Require(allocation && allocation->is_live &&
              allocation->range.begin == reinterpret_cast<std::uint64_t>(start) &&
              std::ranges::find(kinds, allocation->kind) != kinds.end(),
          refusal);
  device.memory.Free(start);
  Contexts::Get().Disown(start);
}

void Malloc(Device& device, void** start, std::size_t bytes) {
  Require(start != nullptr);
  *start = Allocate(device, bytes, MemoryKind::kDevice);
}

void MallocManaged(Device& device, void** start, std::size_t bytes, unsigned) {
  Require(start != nullptr);
  *start = Allocate(device, bytes, MemoryKind::kManaged);
}

void HostAlloc(Device& device, void** start, std::size_t bytes, unsigned flags) {
  Require(start != nullptr);
  *start = Allocate(device, bytes, MemoryKind::kPinned, flags);
}

void MallocHost(Device& device, void** start, std::size_t bytes) {
  HostAlloc(device, start, bytes, cudaHostAllocDefault);
}

std::size_t Product(std::size_t left, std::size_t right) {
  std::size_t product = 0;
  Require(!__builtin_mul_overflow(left, right, &product), cudaErrorMemoryAllocation);
  return product;
}

void MallocPitch(Device& device, void** start, std::size_t* pitch, std::size_t width,
                 std::size_t height) {
  const std::size_t units = width / kPitchAlignment + (width % kPitchAlignment != 0 ? 1 : 0);
  Put(pitch, Product(units, kPitchAlignment));
  Malloc(device, start, Product(*pitch, height));
}

void Malloc3D(Device& device, cudaPitchedPtr* volume, cudaExtent extent) {
  Put(volume, cudaPitchedPtr{nullptr, 0, extent.width, extent.height});
  MallocPitch(device, &volume->ptr, &volume->pitch, extent.width,
              Product(extent.height, extent.depth));
}

void Free(Device& device, void* start) {
  device.captures.RequireUnsafeCallIsAllowed();
  Release(device, start,
          {MemoryKind::kDevice, MemoryKind::kPooled, MemoryKind::kGraph, MemoryKind::kOrphaned,
           MemoryKind::kManaged});
}

void FreeHost(Device& device, void* start) {
  device.captures.RequireUnsafeCallIsAllowed();
  Release(device, start, {MemoryKind::kPinned});
}

// A captured allocation has one address for all launches, and must be freed between them.
void MallocAsync(Device& device, void** result, std::size_t bytes, cudaStream_t handle) {
  Require(result != nullptr);
  Stream& stream = device.UseStream(handle);
  const std::shared_ptr<Capture> capture = stream.capture.lock();
  void* start = Allocate(device, bytes, capture ? MemoryKind::kGraph : MemoryKind::kPooled);
  if (capture && start != nullptr) {
    capture->Add(stream, {.type = cudaGraphNodeTypeMemAlloc,
                          .run = [&device, start] { Require(device.memory.Revive(start)); },
                          .memory = {start, [&device](void* own) { device.memory.Disown(own); }}});
  }
  *result = start;
}

void FreeAsync(Device& device, void* start, cudaStream_t stream) {
  if (device.UseStream(stream).capture.expired()) return Free(device, start);
  if (start == nullptr) return;
  const std::optional<Allocation> allocation = device.memory.Containing(start);
  Require(allocation &&
          (allocation->kind == MemoryKind::kGraph || allocation->kind == MemoryKind::kOrphaned));
  const auto release = [&device, start] {
    Release(device, start, {MemoryKind::kGraph, MemoryKind::kOrphaned});
  };
  device.Submit(stream, {cudaGraphNodeTypeMemFree, release});
}

// Pools only cache memory, so they are all the same one.
void GetPool(Device& device, cudaMemPool_t* pool, int ordinal) {
  RequireDeviceZero(ordinal);
  Put(pool, reinterpret_cast<cudaMemPool_t>(&device.memory));
}

void CreatePool(Device& device, cudaMemPool_t* pool, const cudaMemPoolProps*) {
  GetPool(device, pool, 0);
}

void MallocFromPool(Device& device, void** start, std::size_t bytes, cudaMemPool_t,
                    cudaStream_t stream) {
  MallocAsync(device, start, bytes, stream);
}

void HostRegister(Device& device, void* start, std::size_t bytes, unsigned flags) {
  Require(start != nullptr && bytes > 0);
  device.captures.RequireUnsafeCallIsAllowed();
  Require(device.memory.Register(start, bytes, flags), cudaErrorHostMemoryAlreadyRegistered);
}

void HostUnregister(Device& device, void* start) {
  Release(device, start, {MemoryKind::kRegistered}, cudaErrorHostMemoryNotRegistered);
}

Allocation HostAllocation(Device& device, const void* address) {
  const std::optional<Allocation> allocation = device.memory.Containing(address);
  Require(allocation &&
          (allocation->kind == MemoryKind::kPinned || allocation->kind == MemoryKind::kRegistered));
  return *allocation;
}

void HostGetDevicePointer(Device& device, void** on_device, void* on_host, unsigned) {
  HostAllocation(device, on_host);
  Put(on_device, on_host);
}

void HostGetFlags(Device& device, unsigned* flags, void* on_host) {
  Put(flags, HostAllocation(device, on_host).flags | cudaHostAllocMapped);
}

void PointerGetAttributes(Device& device, cudaPointerAttributes* attributes, const void* address) {
  Put(attributes, cudaPointerAttributes{});
  void* pointer = const_cast<void*>(address);
  const std::optional<Allocation> allocation = device.memory.Containing(address);
  if (!allocation) {
    attributes->device = cudaInvalidDeviceId;
    attributes->hostPointer = pointer;
    return;
  }
  attributes->devicePointer = pointer;
  if (FillsDevice(allocation->kind) || allocation->kind == MemoryKind::kDeviceCode) {
    attributes->type = cudaMemoryTypeDevice;
    return;
  }
  attributes->hostPointer = pointer;
  attributes->type =
      allocation->kind == MemoryKind::kManaged ? cudaMemoryTypeManaged : cudaMemoryTypeHost;
}

void MemGetInfo(Device& device, std::size_t* free, std::size_t* total) {
  if (free != nullptr) *free = TotalBytes(device) - device.memory.device_bytes();
  if (total != nullptr) *total = TotalBytes(device);
}

}  // namespace

std::vector<EntryPoint> MemoryEntryPoints() {
  return {
      WARPCHECK_SERVE(cudaMalloc, Malloc),
      WARPCHECK_SERVE(cudaMallocManaged, MallocManaged),
      WARPCHECK_SERVE(cudaMallocPitch, MallocPitch),
      WARPCHECK_SERVE(cudaMalloc3D, Malloc3D),
      WARPCHECK_SERVE(cudaMallocHost, MallocHost),
      WARPCHECK_SERVE(cudaHostAlloc, HostAlloc),
      WARPCHECK_SERVE(cudaMallocAsync, MallocAsync),
      WARPCHECK_SERVE(cudaMallocFromPoolAsync, MallocFromPool),
      WARPCHECK_SERVE(cudaFree, Free),
      WARPCHECK_SERVE(cudaFreeHost, FreeHost),
      WARPCHECK_SERVE(cudaFreeAsync, FreeAsync),
      WARPCHECK_SERVE(cudaHostRegister, HostRegister),
      WARPCHECK_SERVE(cudaHostUnregister, HostUnregister),
      WARPCHECK_SERVE(cudaHostGetDevicePointer, HostGetDevicePointer),
      WARPCHECK_SERVE(cudaHostGetFlags, HostGetFlags),
      WARPCHECK_SERVE(cudaPointerGetAttributes, PointerGetAttributes),
      WARPCHECK_SERVE(cudaMemGetInfo, MemGetInfo),
      WARPCHECK_SERVE(cudaDeviceGetDefaultMemPool, GetPool),
      WARPCHECK_SERVE(cudaDeviceGetMemPool, GetPool),
      WARPCHECK_SERVE(cudaMemPoolCreate, CreatePool),
      WARPCHECK_SERVE(cudaDeviceSetMemPool, kIgnore),
      WARPCHECK_SERVE(cudaMemPoolDestroy, kIgnore),
      WARPCHECK_SERVE(cudaMemPoolTrimTo, kIgnore),
      WARPCHECK_SERVE(cudaMemAdvise, kIgnore),
      WARPCHECK_SERVE(cudaMemPrefetchAsync, kIgnore),
      WARPCHECK_SERVE(cudaStreamAttachMemAsync, kIgnore),
#if CUDART_VERSION < 13000
      WARPCHECK_SERVE(cudaMemAdvise_v2, kIgnore),
      WARPCHECK_SERVE(cudaMemPrefetchAsync_v2, kIgnore),
#endif
  };
}

}  // namespace warpcheck::internal::model

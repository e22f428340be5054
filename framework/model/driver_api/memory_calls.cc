// Allocation, and what the driver says of a pointer.

#include <cstdint>
#include <optional>
#include <span>

#include <fmt/core.h>

#include "model/driver_api/forward.h"

namespace warpcheck::internal::model {
namespace {

// Unlike the runtime, the driver refuses to allocate nothing.

void AllocateOnDevice(Device& device, CUdeviceptr* start, std::size_t bytes) {
  Require(bytes > 0);
  WARPCHECK_RUNTIME(cudaMalloc)(device, start, bytes);
}

void AllocateManaged(Device& device, CUdeviceptr* start, std::size_t bytes, unsigned flags) {
  Require(bytes > 0 && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
  WARPCHECK_RUNTIME(cudaMallocManaged)(device, start, bytes, flags);
}

void AllocatePitched(Device& device, CUdeviceptr* start, std::size_t* pitch, std::size_t width,
                     std::size_t height, unsigned element_bytes) {
  Require(width > 0 && height > 0);
  Require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
  WARPCHECK_RUNTIME(cudaMallocPitch)(device, start, pitch, width, height);
}

#if CUDA_VERSION >= 13000
void GetPoolAt(Device& device, CUmemoryPool* pool, CUmemLocation* location,
               CUmemAllocationType type) {
  Require(location != nullptr);
  if (location->type != CU_MEM_LOCATION_TYPE_DEVICE || type != CU_MEM_ALLOCATION_TYPE_PINNED) {
    throw Error(
        "The program asked cuMemGetDefaultMemPool for a pool of host or managed memory, which the "
        "model does not serve. Do without it, or begin the test with WARPCHECK_REQUIRE_GPU().");
  }
  WARPCHECK_RUNTIME(cudaDeviceGetDefaultMemPool)(device, pool, location->id);
}
#endif

// The model's one pool keeps no freed memory. It only remembers how much it has been allowed to.
cuuint64_t release_threshold = 0;

void SetPoolAttribute(Device&, CUmemoryPool, CUmemPool_attribute attribute, void* value) {
  Require(value != nullptr);
  if (attribute != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) return;
  release_threshold = *static_cast<cuuint64_t*>(value);
}

void GetPoolAttribute(Device&, CUmemoryPool, CUmemPool_attribute attribute, void* value) {
  if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
    return Put(static_cast<cuuint64_t*>(value), release_threshold);
  }
  throw Error(fmt::format(
      "The program called cuMemPoolGetAttribute for attribute {}, which the model's pools do not "
      "have. Do without it, or begin the test with WARPCHECK_REQUIRE_GPU().",
      static_cast<int>(attribute)));
}

void GetPoolAccess(Device&, CUmemAccess_flags* access, CUmemoryPool, CUmemLocation* location) {
  Require(location != nullptr);
  Put(access, location->type == CU_MEM_LOCATION_TYPE_DEVICE ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                            : CU_MEM_ACCESS_FLAGS_PROT_NONE);
}

template <auto kCall>
constexpr auto kAsRuntimePoolCall =
    [](Device& device, cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
      kCall(device, pool, AsArgument<CUmemPool_attribute>(attribute), value);
    };

std::optional<Allocation> AllocationAt(Device& device, CUdeviceptr address) {
  return device.memory.Containing(reinterpret_cast<const void*>(address));
}

void GetAddressRange(Device& device, CUdeviceptr* start, std::size_t* bytes, CUdeviceptr address) {
  const std::optional<Allocation> allocation = AllocationAt(device, address);
  Require(allocation.has_value(), CUDA_ERROR_NOT_FOUND);
  if (start != nullptr) *start = allocation->range.begin;
  if (bytes != nullptr) *bytes = allocation->range.size;
}

// Writes one attribute, in that attribute's own type. Memory that CUDA does not know has zeros.
void PutPointerAttribute(Device& device, void* value, CUpointer_attribute attribute,
                         CUdeviceptr address) {
  const std::optional<Allocation> allocation = AllocationAt(device, address);
  const AddressRange range = allocation ? allocation->range : AddressRange{};
  cudaPointerAttributes known{};
  WARPCHECK_RUNTIME(cudaPointerGetAttributes)(device, &known, address);
  const auto put = [value]<typename T>(T result) { Put(static_cast<T*>(value), result); };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: {
      const bool has_owner = allocation && allocation->kind != MemoryKind::kPooled;
      return put(has_owner ? Contexts::Get().OwnerOf(AsArgument<void*>(range.begin)) : nullptr);
    }
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put(!allocation                        ? 0U
                 : known.type == cudaMemoryTypeHost ? unsigned{CU_MEMORYTYPE_HOST}
                                                    : unsigned{CU_MEMORYTYPE_DEVICE});
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return put(known.devicePointer);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return put(known.hostPointer);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return put(known.type == cudaMemoryTypeManaged ? 1U : 0U);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return put(known.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return put(CUdeviceptr{range.begin});
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return put(std::size_t{range.size});
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return put(allocation ? 1U : 0U);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: {
      CUmemoryPool pool = nullptr;
      if (allocation && allocation->kind == MemoryKind::kPooled) {
        WARPCHECK_RUNTIME(cudaDeviceGetDefaultMemPool)(device, &pool, 0);
      }
      return put(pool);
    }
    default:
      throw Error(fmt::format(
          "The program called cuPointerGetAttribute for attribute {}, which the model's memory "
          "does not have. Do without it, or begin the test with WARPCHECK_REQUIRE_GPU().",
          static_cast<int>(attribute)));
  }
}

// This refuses what the next one answers with zeros.
void GetPointerAttribute(Device& device, void* value, CUpointer_attribute attribute,
                         CUdeviceptr address) {
  Require(AllocationAt(device, address).has_value());
  PutPointerAttribute(device, value, attribute, address);
  Require(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || *static_cast<void**>(value) != nullptr);
}

void GetPointerAttributes(Device& device, unsigned count, CUpointer_attribute* attributes,
                          void** values, CUdeviceptr address) {
  Require(attributes != nullptr && values != nullptr);
  for (const CUpointer_attribute attribute : std::span(attributes, count)) {
    PutPointerAttribute(device, *values++, attribute, address);
  }
}

}  // namespace

std::vector<EntryPoint> MemoryCalls() {
  return {
      WARPCHECK_SERVE(cuMemAlloc, AllocateOnDevice),
      WARPCHECK_SERVE(cuMemAllocManaged, AllocateManaged),
      WARPCHECK_SERVE(cuMemAllocPitch, AllocatePitched),
      WARPCHECK_FORWARD(cuMemAllocHost, cudaMallocHost),
      WARPCHECK_FORWARD(cuMemHostAlloc, cudaHostAlloc),
      WARPCHECK_FORWARD(cuMemAllocAsync, cudaMallocAsync),
      WARPCHECK_FORWARD(cuMemAllocFromPoolAsync, cudaMallocFromPoolAsync),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuMemFree, cudaFree),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuMemFreeHost, cudaFreeHost),
      WARPCHECK_FORWARD(cuMemFreeAsync, cudaFreeAsync),
      WARPCHECK_FORWARD(cuMemHostRegister, cudaHostRegister),
      WARPCHECK_FORWARD(cuMemHostUnregister, cudaHostUnregister),
      WARPCHECK_FORWARD(cuMemHostGetDevicePointer, cudaHostGetDevicePointer),
      WARPCHECK_FORWARD(cuMemHostGetFlags, cudaHostGetFlags),
      WARPCHECK_FORWARD(cuMemGetInfo, cudaMemGetInfo),
      WARPCHECK_SERVE(cuMemGetAddressRange, GetAddressRange),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuPointerGetAttribute, GetPointerAttribute),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuPointerGetAttributes, GetPointerAttributes),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuDeviceGetDefaultMemPool,
                                cudaDeviceGetDefaultMemPool),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuDeviceGetMemPool, cudaDeviceGetMemPool),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuMemPoolCreate, cudaMemPoolCreate),
#if CUDA_VERSION >= 13000
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuMemGetDefaultMemPool, GetPoolAt),
#endif
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuMemPoolGetAttribute, GetPoolAttribute),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuMemPoolSetAttribute, SetPoolAttribute),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaMemPoolSetAttribute,
                              kAsRuntimePoolCall<SetPoolAttribute>),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cudaMemPoolGetAttribute,
                              kAsRuntimePoolCall<GetPoolAttribute>),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuMemPoolGetAccess, GetPoolAccess),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuMemPoolSetAccess, kIgnore),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuMemPoolTrimTo, kIgnore),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuMemPoolDestroy, kIgnore),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuDeviceSetMemPool, kIgnore),
      WARPCHECK_SERVE_VERSION(kContext, cuMemAdvise, PFN_cuMemAdvise_v8000, kIgnore),
      WARPCHECK_SERVE_VERSION(kContext, cuMemAdvise_v2, PFN_cuMemAdvise_v12020, kIgnore),
      WARPCHECK_SERVE_VERSION(kContext, cuMemPrefetchAsync, PFN_cuMemPrefetchAsync_v8000, kIgnore),
      WARPCHECK_SERVE_VERSION(kContext, cuMemPrefetchAsync_v2, PFN_cuMemPrefetchAsync_v12020,
                              kIgnore),
      WARPCHECK_SERVE(cuStreamAttachMemAsync, kIgnore),
      WARPCHECK_SERVE(cuPointerSetAttribute, kIgnore),
  };
}

}  // namespace warpcheck::internal::model

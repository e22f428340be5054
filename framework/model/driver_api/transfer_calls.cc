// Copies and fills.

#include "model/driver_api/transfer_calls.h"

#include "model/device/transfers.h"
#include "model/driver_api/forward.h"

namespace warpcheck::internal::model {
namespace {

// Each of the next few serves both a synchronous call, and the one that takes a stream as well.

template <cudaMemcpyKind kKind>
constexpr auto kCopyBytes =
    [](Device& device, auto to, auto from, std::size_t bytes, auto... stream) {
      if constexpr (sizeof...(stream) == 0) {
        WARPCHECK_RUNTIME(cudaMemcpy)(device, to, from, bytes, kKind);
      } else {
        WARPCHECK_RUNTIME(cudaMemcpyAsync)(device, to, from, bytes, kKind, stream...);
      }
    };

constexpr auto kCopyBetweenContexts = [](Device& device, CUdeviceptr to, CUcontext,
                                         CUdeviceptr from, CUcontext, std::size_t bytes,
                                         auto... stream) {
  kCopyBytes<cudaMemcpyDeviceToDevice>(device, to, from, bytes, stream...);
};

constexpr auto kCopyVolume = [](Device& device, const CUDA_MEMCPY3D* copy, auto... stream) {
  const cudaMemcpy3DParms same = ToRuntimeCopy(device, copy);
  if constexpr (sizeof...(stream) == 0) {
    WARPCHECK_RUNTIME(cudaMemcpy3D)(device, &same);
  } else {
    WARPCHECK_RUNTIME(cudaMemcpy3DAsync)(device, &same, stream...);
  }
};

constexpr auto kCopyPlane = [](Device& device, const CUDA_MEMCPY2D* copy, auto... stream) {
  Require(copy != nullptr);
  const CUDA_MEMCPY3D volume{.srcXInBytes = copy->srcXInBytes,
                             .srcY = copy->srcY,
                             .srcMemoryType = copy->srcMemoryType,
                             .srcHost = copy->srcHost,
                             .srcDevice = copy->srcDevice,
                             .srcArray = copy->srcArray,
                             .srcPitch = copy->srcPitch,
                             .dstXInBytes = copy->dstXInBytes,
                             .dstY = copy->dstY,
                             .dstMemoryType = copy->dstMemoryType,
                             .dstHost = copy->dstHost,
                             .dstDevice = copy->dstDevice,
                             .dstArray = copy->dstArray,
                             .dstPitch = copy->dstPitch,
                             .WidthInBytes = copy->WidthInBytes,
                             .Height = copy->Height,
                             .Depth = 1};
  kCopyVolume(device, &volume, stream...);
};

// The type of the value gives the size of an element, in which the width is counted.
constexpr auto kFillPlane = [](Device& device, CUdeviceptr start, std::size_t pitch, auto value,
                               std::size_t width, std::size_t height, auto... stream) {
  std::size_t row_bytes = 0;
  Require(!__builtin_mul_overflow(width, sizeof value, &row_bytes));
  Require(start % sizeof value == 0 && (height <= 1 || pitch % sizeof value == 0));
  if constexpr (sizeof...(stream) == 0) RequireNotCapturing(device.UseStream(nullptr));
  const Box box = PitchedBox(AsArgument<void*>(start), pitch, row_bytes, height);
  device.Submit(CUstream{stream...},
                {cudaGraphNodeTypeMemset, PrepareFill(device, box, value, sizeof value)});
};

constexpr auto kFillRow = [](Device& device, CUdeviceptr start, auto value, std::size_t count,
                             auto... stream) {
  kFillPlane(device, start, 0, value, count, 1, stream...);
};

#if CUDA_VERSION >= 13000
// The attributes are hints, or allow a copy to read its source later than the model does.
void CopyBatch(Device& device, CUdeviceptr* to, CUdeviceptr* from, std::size_t* bytes,
               std::size_t count, CUmemcpyAttributes*, std::size_t*, std::size_t, CUstream stream) {
  Require(to != nullptr && from != nullptr && bytes != nullptr && !device.IsLegacy(stream));
  for (std::size_t i = 0; i < count; ++i) {
    kCopyBytes<cudaMemcpyDefault>(device, to[i], from[i], bytes[i], stream);
  }
}
#endif

// One end of a copy, as the runtime wants it.
struct CopyEnd {
  cudaArray_t array = nullptr;
  cudaPitchedPtr memory{};
  std::size_t element_bytes = 1;  // The runtime counts in an array's elements.
};

CopyEnd EndOfCopy(Device& device, CUmemorytype type, const void* host, CUdeviceptr address,
                  CUarray array, std::size_t pitch, std::size_t height) {
  Require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
  if (type != CU_MEMORYTYPE_ARRAY) {
    void* start = type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : AsArgument<void*>(address);
    return {.memory = {.ptr = start, .pitch = pitch, .xsize = pitch, .ysize = height}};
  }
  cudaChannelFormatDesc format{};
  WARPCHECK_RUNTIME(cudaGetChannelDesc)(device, &format, array);
  return {.array = AsArgument<cudaArray_t>(array),
          .element_bytes = static_cast<std::size_t>(format.x + format.y + format.z + format.w) / 8};
}

cudaMemcpyKind DirectionOf(CUmemorytype to, CUmemorytype from) {
  if (to == CU_MEMORYTYPE_UNIFIED || from == CU_MEMORYTYPE_UNIFIED) return cudaMemcpyDefault;
  if (from == CU_MEMORYTYPE_HOST) {
    return to == CU_MEMORYTYPE_HOST ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
  }
  return to == CU_MEMORYTYPE_HOST ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

}  // namespace

cudaMemcpy3DParms ToRuntimeCopy(Device& device, const CUDA_MEMCPY3D* copy) {
  Require(copy != nullptr);
  // A pitch or a height of 0 stands for that of the copy itself.
  const auto pitch = [&](std::size_t given) { return given != 0 ? given : copy->WidthInBytes; };
  const auto height = [&](std::size_t given) { return given != 0 ? given : copy->Height; };
  CopyEnd from = EndOfCopy(device, copy->srcMemoryType, copy->srcHost, copy->srcDevice,
                           copy->srcArray, pitch(copy->srcPitch), height(copy->srcHeight));
  CopyEnd to = EndOfCopy(device, copy->dstMemoryType, copy->dstHost, copy->dstDevice,
                         copy->dstArray, pitch(copy->dstPitch), height(copy->dstHeight));
  const std::size_t unit = std::max(from.element_bytes, to.element_bytes);
  // The runtime counts x in an array's elements at both ends, so a pointer moves by what is left.
  const auto x_of = [&](CopyEnd& end, std::size_t bytes) {
    if (end.memory.ptr == nullptr) {
      Require(bytes % unit == 0);
    } else {
      end.memory.ptr = static_cast<std::byte*>(end.memory.ptr) + bytes % unit;
    }
    return bytes / unit;
  };
  Require(copy->WidthInBytes % unit == 0);
  const std::size_t from_x = x_of(from, copy->srcXInBytes);
  const std::size_t to_x = x_of(to, copy->dstXInBytes);
  return {.srcArray = from.array,
          .srcPos = {from_x, copy->srcY, copy->srcZ},
          .srcPtr = from.memory,
          .dstArray = to.array,
          .dstPos = {to_x, copy->dstY, copy->dstZ},
          .dstPtr = to.memory,
          .extent = {copy->WidthInBytes / unit, copy->Height, copy->Depth},
          .kind = DirectionOf(copy->dstMemoryType, copy->srcMemoryType)};
}

std::vector<EntryPoint> TransferCalls() {
  return {
      WARPCHECK_SERVE(cuMemcpy, kCopyBytes<cudaMemcpyDefault>),
      WARPCHECK_SERVE(cuMemcpyAsync, kCopyBytes<cudaMemcpyDefault>),
      WARPCHECK_SERVE(cuMemcpyHtoD, kCopyBytes<cudaMemcpyHostToDevice>),
      WARPCHECK_SERVE(cuMemcpyHtoDAsync, kCopyBytes<cudaMemcpyHostToDevice>),
      WARPCHECK_SERVE(cuMemcpyDtoH, kCopyBytes<cudaMemcpyDeviceToHost>),
      WARPCHECK_SERVE(cuMemcpyDtoHAsync, kCopyBytes<cudaMemcpyDeviceToHost>),
      WARPCHECK_SERVE(cuMemcpyDtoD, kCopyBytes<cudaMemcpyDeviceToDevice>),
      WARPCHECK_SERVE(cuMemcpyDtoDAsync, kCopyBytes<cudaMemcpyDeviceToDevice>),
      WARPCHECK_SERVE(cuMemcpyPeer, kCopyBetweenContexts),
      WARPCHECK_SERVE(cuMemcpyPeerAsync, kCopyBetweenContexts),
      WARPCHECK_SERVE(cuMemcpy2D, kCopyPlane),
      WARPCHECK_SERVE(cuMemcpy2DUnaligned, kCopyPlane),
      WARPCHECK_SERVE(cuMemcpy2DAsync, kCopyPlane),
      WARPCHECK_SERVE(cuMemcpy3D, kCopyVolume),
      WARPCHECK_SERVE(cuMemcpy3DAsync, kCopyVolume),
#if CUDA_VERSION >= 13000
      WARPCHECK_SERVE(cuMemcpyBatchAsync, CopyBatch),
#endif
      WARPCHECK_SERVE(cuMemsetD8, kFillRow),
      WARPCHECK_SERVE(cuMemsetD8Async, kFillRow),
      WARPCHECK_SERVE(cuMemsetD16, kFillRow),
      WARPCHECK_SERVE(cuMemsetD16Async, kFillRow),
      WARPCHECK_SERVE(cuMemsetD32, kFillRow),
      WARPCHECK_SERVE(cuMemsetD32Async, kFillRow),
      WARPCHECK_SERVE(cuMemsetD2D8, kFillPlane),
      WARPCHECK_SERVE(cuMemsetD2D8Async, kFillPlane),
      WARPCHECK_SERVE(cuMemsetD2D16, kFillPlane),
      WARPCHECK_SERVE(cuMemsetD2D16Async, kFillPlane),
      WARPCHECK_SERVE(cuMemsetD2D32, kFillPlane),
      WARPCHECK_SERVE(cuMemsetD2D32Async, kFillPlane),
  };
}

}  // namespace warpcheck::internal::model

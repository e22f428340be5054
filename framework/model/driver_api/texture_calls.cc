// The driver's functions for CUDA arrays, textures and surfaces. They translate the descriptions,
// and hand the work to the runtime's.

#include <algorithm>

#include <fmt/core.h>

#include "model/driver_api/forward.h"

namespace warpcheck::internal::model {
namespace {

// For a field that FromChannels is about to set. No format has the value 0.
constexpr CUarray_format kAnyFormat = CU_AD_FORMAT_FLOAT;

struct ChannelType {
  CUarray_format format;
  cudaChannelFormatKind kind;
  int bits;
};

constexpr ChannelType kChannelTypes[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32},
};

// The flags of CUDA_TEXTURE_DESC that are members of cudaTextureDesc.
constexpr std::pair<unsigned, int cudaTextureDesc::*> kSamplingFlags[] = {
    {CU_TRSF_NORMALIZED_COORDINATES, &cudaTextureDesc::normalizedCoords},
    {CU_TRSF_SRGB, &cudaTextureDesc::sRGB},
    {CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION, &cudaTextureDesc::disableTrilinearOptimization},
    {CU_TRSF_SEAMLESS_CUBEMAP, &cudaTextureDesc::seamlessCubemap},
};

cudaChannelFormatDesc ToChannels(CUarray_format format, unsigned count) {
  const auto* type = std::ranges::find(kChannelTypes, format, &ChannelType::format);
  if (type == std::end(kChannelTypes)) {
    Require(format > CU_AD_FORMAT_FLOAT);
    throw Fault::Unsupported(fmt::format("the CUarray_format {:#x}", static_cast<int>(format)));
  }
  Require(count == 1 || count == 2 || count == 4);
  const auto size = [&](unsigned channel) { return channel < count ? type->bits : 0; };
  return {size(0), size(1), size(2), size(3), type->kind};
}

void FromChannels(const cudaChannelFormatDesc& channels, CUarray_format& format, unsigned& count) {
  for (const ChannelType& type : kChannelTypes) {
    if (type.kind == channels.f && type.bits == channels.x) format = type.format;
  }
  count = FormatOf(channels).channels;
}

void Array3DCreate(Device& device, CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  Require(shape != nullptr);
  const cudaChannelFormatDesc channels = ToChannels(shape->Format, shape->NumChannels);
  const cudaExtent extent{shape->Width, shape->Height, shape->Depth};
  WARPCHECK_RUNTIME(cudaMalloc3DArray)(device, array, &channels, extent, shape->Flags);
}

void ArrayCreate(Device& device, CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  Require(shape != nullptr);
  const CUDA_ARRAY3D_DESCRIPTOR flat{.Width = shape->Width,
                                     .Height = shape->Height,
                                     .Format = shape->Format,
                                     .NumChannels = shape->NumChannels};
  Array3DCreate(device, array, &flat);
}

void MipmappedArrayCreate(Device& device, CUmipmappedArray* array,
                          const CUDA_ARRAY3D_DESCRIPTOR* shape, unsigned levels) {
  Require(shape != nullptr);
  const cudaChannelFormatDesc channels = ToChannels(shape->Format, shape->NumChannels);
  const cudaExtent extent{shape->Width, shape->Height, shape->Depth};
  WARPCHECK_RUNTIME(cudaMallocMipmappedArray)(device, array, &channels, extent, levels,
                                              shape->Flags);
}

void Array3DGetDescriptor(Device& device, CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray handle) {
  const Array& array = device.arrays[reinterpret_cast<cudaArray_t>(handle)];
  const auto [width, height, depth] = array.extent;
  Put(shape, CUDA_ARRAY3D_DESCRIPTOR{.Width = width,
                                     .Height = height,
                                     .Depth = depth,
                                     .Format = kAnyFormat,
                                     .Flags = array.flags});
  FromChannels(array.channels, shape->Format, shape->NumChannels);
}

void ArrayGetDescriptor(Device& device, CUDA_ARRAY_DESCRIPTOR* shape, CUarray handle) {
  CUDA_ARRAY3D_DESCRIPTOR whole{.Format = kAnyFormat};
  Array3DGetDescriptor(device, &whole, handle);
  Require(whole.Depth == 0);
  Put(shape, CUDA_ARRAY_DESCRIPTOR{whole.Width, whole.Height, whole.Format, whole.NumChannels});
}

// These copy within the first row of an array.

template <typename Source, cudaMemcpyKind kKind>
void CopyToRow(Device& device, CUarray to, std::size_t x, Source from, std::size_t bytes) {
  WARPCHECK_RUNTIME(cudaMemcpy2DToArray)(device, to, x, 0, from, bytes, bytes, 1, kKind);
}

template <typename Destination, cudaMemcpyKind kKind>
void CopyFromRow(Device& device, Destination to, CUarray from, std::size_t x, std::size_t bytes) {
  WARPCHECK_RUNTIME(cudaMemcpy2DFromArray)(device, to, bytes, from, x, 0, bytes, 1, kKind);
}

constexpr auto kMemcpyHtoA = CopyToRow<const void*, cudaMemcpyHostToDevice>;
constexpr auto kMemcpyDtoA = CopyToRow<CUdeviceptr, cudaMemcpyDeviceToDevice>;
constexpr auto kMemcpyAtoH = CopyFromRow<void*, cudaMemcpyDeviceToHost>;
constexpr auto kMemcpyAtoD = CopyFromRow<CUdeviceptr, cudaMemcpyDeviceToDevice>;

void MemcpyAtoA(Device& device, CUarray to, std::size_t to_x, CUarray from, std::size_t from_x,
                std::size_t bytes) {
  WARPCHECK_RUNTIME(cudaMemcpy2DArrayToArray)(device, to, to_x, 0, from, from_x, 0, bytes, 1,
                                              cudaMemcpyDeviceToDevice);
}

void MemcpyHtoAAsync(Device& device, CUarray to, std::size_t x, const void* from, std::size_t bytes,
                     CUstream stream) {
  WARPCHECK_RUNTIME(cudaMemcpy2DToArrayAsync)(device, to, x, 0, from, bytes, bytes, 1,
                                              cudaMemcpyHostToDevice, stream);
}

void MemcpyAtoHAsync(Device& device, void* to, CUarray from, std::size_t x, std::size_t bytes,
                     CUstream stream) {
  WARPCHECK_RUNTIME(cudaMemcpy2DFromArrayAsync)(device, to, bytes, from, x, 0, bytes, 1,
                                                cudaMemcpyDeviceToHost, stream);
}

cudaResourceDesc ToResource(const CUDA_RESOURCE_DESC* given) {
  Require(given != nullptr && given->flags == 0 && given->resType <= CU_RESOURCE_TYPE_PITCH2D);
  cudaResourceDesc resource{.resType = static_cast<cudaResourceType>(given->resType)};
  if (given->resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& [start, format, count, bytes] = given->res.linear;
    resource.res.linear = {AsArgument<void*>(start), ToChannels(format, count), bytes};
  } else if (given->resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& [start, format, count, width, height, pitch] = given->res.pitch2D;
    resource.res.pitch2D = {AsArgument<void*>(start), ToChannels(format, count), width, height,
                            pitch};
  } else if (given->resType == CU_RESOURCE_TYPE_ARRAY) {
    resource.res.array = {AsArgument<cudaArray_t>(given->res.array.hArray)};
  } else {
    resource.res.mipmap = {AsArgument<cudaMipmappedArray_t>(given->res.mipmap.hMipmappedArray)};
  }
  return resource;
}

void ObjectGetResourceDesc(Device& device, CUDA_RESOURCE_DESC* result, U64 handle) {
  cudaResourceDesc resource{};
  WARPCHECK_RUNTIME(cudaGetTextureObjectResourceDesc)(device, &resource, handle);
  Put(result, CUDA_RESOURCE_DESC{.resType = static_cast<CUresourcetype>(resource.resType)});
  auto& to = result->res;
  if (resource.resType == cudaResourceTypeLinear) {
    const auto& [start, channels, bytes] = resource.res.linear;
    to.linear = {
        .devPtr = AsArgument<CUdeviceptr>(start), .format = kAnyFormat, .sizeInBytes = bytes};
    FromChannels(channels, to.linear.format, to.linear.numChannels);
  } else if (resource.resType == cudaResourceTypePitch2D) {
    const auto& [start, channels, width, height, pitch] = resource.res.pitch2D;
    to.pitch2D = {.devPtr = AsArgument<CUdeviceptr>(start),
                  .format = kAnyFormat,
                  .width = width,
                  .height = height,
                  .pitchInBytes = pitch};
    FromChannels(channels, to.pitch2D.format, to.pitch2D.numChannels);
  } else if (resource.resType == cudaResourceTypeArray) {
    to.array = {AsArgument<CUarray>(resource.res.array.array)};
  } else {
    to.mipmap = {AsArgument<CUmipmappedArray>(resource.res.mipmap.mipmap)};
  }
}

// Whether it holds 8- or 16-bit integers, which the driver reads as floats by default.
bool HasFractions(Device& device, const cudaResourceDesc& resource) {
  const auto& of = resource.res;
  const cudaChannelFormatDesc channels =
      resource.resType == cudaResourceTypeLinear    ? of.linear.desc
      : resource.resType == cudaResourceTypePitch2D ? of.pitch2D.desc
      : resource.resType == cudaResourceTypeArray
          ? device.arrays[of.array.array].channels
          : device.arrays[device.mipmapped_arrays[of.mipmap.mipmap].levels[0]].channels;
  return channels.f != cudaChannelFormatKindFloat && channels.x < 32;
}

// Copies the members that the two APIs' descriptions of sampling have in common.
template <typename To, typename From>
To CommonSampling(const From& from) {
  To to{};
  const auto convert = []<typename Member>(Member& member, auto value) {
    member = static_cast<Member>(value);
  };
  for (int axis = 0; axis < 3; ++axis) convert(to.addressMode[axis], from.addressMode[axis]);
  convert(to.filterMode, from.filterMode);
  convert(to.mipmapFilterMode, from.mipmapFilterMode);
  std::ranges::copy(from.borderColor, to.borderColor);
  to.maxAnisotropy = from.maxAnisotropy;
  to.mipmapLevelBias = from.mipmapLevelBias;
  to.minMipmapLevelClamp = from.minMipmapLevelClamp;
  to.maxMipmapLevelClamp = from.maxMipmapLevelClamp;
  return to;
}

void TexObjectCreate(Device& device, CUtexObject* handle, const CUDA_RESOURCE_DESC* described,
                     const CUDA_TEXTURE_DESC* given, const CUDA_RESOURCE_VIEW_DESC* view) {
  Require(given != nullptr);
  const cudaResourceDesc resource = ToResource(described);
  auto sampling = CommonSampling<cudaTextureDesc>(*given);
  for (const auto& [flag, member] : kSamplingFlags)
    sampling.*member = (given->flags & flag) != 0 ? 1 : 0;
  if ((given->flags & CU_TRSF_READ_AS_INTEGER) == 0 && HasFractions(device, resource)) {
    sampling.readMode = cudaReadModeNormalizedFloat;
  }
  WARPCHECK_RUNTIME(cudaCreateTextureObject)(device, handle, &resource, &sampling, view);
}

void TexObjectGetTextureDesc(Device& device, CUDA_TEXTURE_DESC* result, CUtexObject handle) {
  cudaTextureDesc sampling{};
  WARPCHECK_RUNTIME(cudaGetTextureObjectTextureDesc)(device, &sampling, handle);
  Put(result, CommonSampling<CUDA_TEXTURE_DESC>(sampling));
  for (const auto& [flag, member] : kSamplingFlags)
    result->flags |= sampling.*member != 0 ? flag : 0;
  const Texture& texture = *device.textures.Find(handle);
  if (texture.format.kind != TexelFormat::Kind::kFloat && !texture.sampler.reads_fractions) {
    result->flags |= CU_TRSF_READ_AS_INTEGER;
  }
}

void SurfObjectCreate(Device& device, CUsurfObject* handle, const CUDA_RESOURCE_DESC* described) {
  const cudaResourceDesc resource = ToResource(described);
  WARPCHECK_RUNTIME(cudaCreateSurfaceObject)(device, handle, &resource);
}

}  // namespace

std::vector<EntryPoint> TextureCalls() {
  return {
      WARPCHECK_SERVE(cuArrayCreate, ArrayCreate),
      WARPCHECK_SERVE(cuArray3DCreate, Array3DCreate),
      WARPCHECK_SERVE(cuArrayGetDescriptor, ArrayGetDescriptor),
      WARPCHECK_SERVE(cuArray3DGetDescriptor, Array3DGetDescriptor),
      WARPCHECK_FORWARD(cuArrayDestroy, cudaFreeArray),
      WARPCHECK_SERVE(cuMipmappedArrayCreate, MipmappedArrayCreate),
      WARPCHECK_FORWARD(cuMipmappedArrayGetLevel, cudaGetMipmappedArrayLevel),
      WARPCHECK_FORWARD(cuMipmappedArrayDestroy, cudaFreeMipmappedArray),
      WARPCHECK_SERVE(cuMemcpyHtoA, kMemcpyHtoA),
      WARPCHECK_SERVE(cuMemcpyDtoA, kMemcpyDtoA),
      WARPCHECK_SERVE(cuMemcpyAtoH, kMemcpyAtoH),
      WARPCHECK_SERVE(cuMemcpyAtoD, kMemcpyAtoD),
      WARPCHECK_SERVE(cuMemcpyAtoA, MemcpyAtoA),
      WARPCHECK_SERVE(cuMemcpyHtoAAsync, MemcpyHtoAAsync),
      WARPCHECK_SERVE(cuMemcpyAtoHAsync, MemcpyAtoHAsync),
      WARPCHECK_SERVE(cuTexObjectCreate, TexObjectCreate),
      WARPCHECK_SERVE(cuTexObjectGetResourceDesc, ObjectGetResourceDesc),
      WARPCHECK_SERVE(cuTexObjectGetTextureDesc, TexObjectGetTextureDesc),
      WARPCHECK_FORWARD(cuTexObjectGetResourceViewDesc, cudaGetTextureObjectResourceViewDesc),
      WARPCHECK_FORWARD(cuTexObjectDestroy, cudaDestroyTextureObject),
      WARPCHECK_SERVE(cuSurfObjectCreate, SurfObjectCreate),
      WARPCHECK_SERVE(cuSurfObjectGetResourceDesc, ObjectGetResourceDesc),
      WARPCHECK_FORWARD(cuSurfObjectDestroy, cudaDestroySurfaceObject),
  };
}

}  // namespace warpcheck::internal::model

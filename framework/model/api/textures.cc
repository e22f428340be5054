// Texture and surface objects: checking their descriptions, and turning those into the Texture that
// kernels see.

#include <array>
#include <span>

#include "model/api/serve.h"
#include "model/device/properties.h"
#include "model/device/texture_limits.h"
#include "model/device/transfers.h"
#include "model/texture/channels.h"

namespace warpcheck::internal::model {
namespace {

Texture OverArrays(Device& device, std::span<const cudaArray_t> levels) {
  const Array& first = ArrayOf(device, levels[0]);
  Texture texture{.format = first.format, .geometry = first.geometry, .array = first.memory};
  for (cudaArray_t level : levels) texture.levels.push_back(ArrayOf(device, level).box);
  return texture;
}

std::byte* AlignedTexels(Device& device, void* start) {
  Require(device.memory.Containing(start) && reinterpret_cast<U64>(start) % kPitchAlignment == 0);
  return static_cast<std::byte*>(start);
}

Texture OverLinearMemory(Device& device, const cudaResourceDesc& resource) {
  const auto& linear = resource.res.linear;
  const TexelFormat format = FormatOf(linear.desc);
  const std::size_t texels = linear.sizeInBytes / format.bytes();
  Require(texels <= kLongestTextureBuffer);
  const TexelBox box{.start = AlignedTexels(device, linear.devPtr),
                     .size = {static_cast<U32>(texels), 1, 1},
                     .row_pitch = linear.sizeInBytes};
  return {.format = format, .levels = {box}, .is_buffer = true};
}

Texture OverPitchedMemory(Device& device, const cudaResourceDesc& resource) {
  const auto& [start, channels, width, height, pitch] = resource.res.pitch2D;
  const TexelFormat format = FormatOf(channels);
  const cudaDeviceProp limits = PropertiesOf(device.architecture());
  const auto is_within = [&](std::size_t size, int index) {
    return size <= static_cast<std::size_t>(limits.maxTexture2DLinear[index]);
  };
  Require(is_within(width, 0) && is_within(height, 1) && is_within(pitch, 2));
  Require(pitch % limits.texturePitchAlignment == 0);
  const TexelBox box{.start = AlignedTexels(device, start),
                     .size = {static_cast<U32>(width), static_cast<U32>(height), 1},
                     .row_pitch = pitch};
  return {.format = format, .geometry = Geometry::k2D, .levels = {box}};
}

Texture OverResource(Device& device, const cudaResourceDesc& resource) {
  switch (resource.resType) {
    case cudaResourceTypeArray:
      return OverArrays(device, {&resource.res.array.array, 1});
    case cudaResourceTypeMipmappedArray:
      return OverArrays(device, device.mipmapped_arrays[resource.res.mipmap.mipmap].levels);
    case cudaResourceTypeLinear:
      return OverLinearMemory(device, resource);
    case cudaResourceTypePitch2D:
      return OverPitchedMemory(device, resource);
  }
  throw RefusedCall{cudaErrorInvalidValue};
}

Sampler SamplerOf(const cudaTextureDesc& sampling, const Texture& texture) {
  const TexelFormat& format = texture.format;
  const bool is_integer = format.kind != TexelFormat::Kind::kFloat;
  Sampler sampler{.is_normalised = sampling.normalizedCoords != 0,
                  .blends_texels = sampling.filterMode == cudaFilterModeLinear,
                  .reads_fractions = sampling.readMode == cudaReadModeNormalizedFloat,
                  .is_srgb = sampling.sRGB != 0,
                  .blends_levels = sampling.mipmapFilterMode == cudaFilterModeLinear &&
                                   texture.levels.size() > 1,
                  .level_bias = sampling.mipmapLevelBias,
                  .lowest_level = sampling.minMipmapLevelClamp,
                  .highest_level = sampling.maxMipmapLevelClamp};
  const bool has_fractions = sampler.reads_fractions && is_integer && format.bits < 32;
  Require(!sampler.blends_texels || !is_integer || has_fractions, cudaErrorInvalidFilterSetting);
  Require(!sampler.reads_fractions || has_fractions, cudaErrorInvalidNormSetting);
  for (int axis = 0; axis < 3; ++axis) {
    const auto mode = static_cast<unsigned>(sampling.addressMode[axis]);
    Require(mode <= cudaAddressModeBorder);
    // Wrapping and mirroring need normalised coordinates, and otherwise clamp.
    const bool is_possible = sampler.is_normalised || mode == cudaAddressModeBorder;
    sampler.address_modes[axis] =
        is_possible ? static_cast<AddressMode>(mode) : AddressMode::kClamp;
  }
  if (texture.levels.size() > 1 && !sampler.is_normalised) {
    throw Fault::Unsupported("a mipmap without normalised coordinates");
  }
  // A direction has no unit.
  sampler.is_normalised |= IsCube(texture.geometry);
  if (IsCube(texture.geometry) && sampling.seamlessCubemap != 0) {
    if (sampler.blends_texels) throw Fault::Unsupported("linear filtering of a seamless cubemap");
    sampler.address_modes.fill(AddressMode::kClamp);
  }
  return sampler;
}

U64 AddObject(Device& device, Texture texture, const ObjectDescription& description) {
  const U64 handle = device.textures.Add(std::move(texture));
  device.object_descriptions[handle] = description;
  return handle;
}

void CreateTextureObject(Device& device, cudaTextureObject_t* handle,
                         const cudaResourceDesc* resource, const cudaTextureDesc* sampling,
                         const cudaResourceViewDesc* view) {
  Require(handle != nullptr && resource != nullptr && sampling != nullptr);
  if (view != nullptr) throw Fault::Unsupported("a texture with a cudaResourceViewDesc");
  Texture texture = OverResource(device, *resource);
  texture.sampler = SamplerOf(*sampling, texture);
  // A fetch outside linear memory gives zero, whatever the border colour.
  if (!texture.is_buffer) {
    texture.sampler.border = StoredBorder(texture, std::to_array(sampling->borderColor));
  }
  *handle = AddObject(device, std::move(texture), {*resource, *sampling});
}

void CreateSurfaceObject(Device& device, cudaSurfaceObject_t* handle,
                         const cudaResourceDesc* resource) {
  Require(handle != nullptr && resource != nullptr && resource->resType == cudaResourceTypeArray);
  Texture surface = OverResource(device, *resource);
  surface.is_surface = true;
  *handle = AddObject(device, std::move(surface), {*resource});
}

void DestroyObject(Device& device, U64 handle) {
  device.textures.Remove(handle);
  device.object_descriptions.erase(handle);
}

const ObjectDescription& DescriptionOf(Device& device, U64 handle) {
  const auto found = device.object_descriptions.find(handle);
  Require(found != device.object_descriptions.end());
  return found->second;
}

void GetResourceDesc(Device& device, cudaResourceDesc* resource, U64 handle) {
  Put(resource, DescriptionOf(device, handle).resource);
}

void GetTextureDesc(Device& device, cudaTextureDesc* sampling, U64 handle) {
  Put(sampling, DescriptionOf(device, handle).sampling);
}

// No texture of the model's has a view.
void GetResourceViewDesc(Device& device, cudaResourceViewDesc* view, U64 handle) {
  DescriptionOf(device, handle);
  Put(view, cudaResourceViewDesc{});
}

void GetLinearMaxWidth(Device&, std::size_t* texels, const cudaChannelFormatDesc* channels,
                       int ordinal) {
  RequireDeviceZero(ordinal);
  Require(channels != nullptr);
  FormatOf(*channels);
  Put(texels, kLongestTextureBuffer);
}

}  // namespace

std::vector<EntryPoint> TextureEntryPoints() {
  return {
      WARPCHECK_SERVE(cudaCreateTextureObject, CreateTextureObject),
      WARPCHECK_SERVE(cudaCreateSurfaceObject, CreateSurfaceObject),
      WARPCHECK_SERVE(cudaDestroyTextureObject, DestroyObject),
      WARPCHECK_SERVE(cudaDestroySurfaceObject, DestroyObject),
      WARPCHECK_SERVE(cudaGetTextureObjectResourceDesc, GetResourceDesc),
      WARPCHECK_SERVE(cudaGetSurfaceObjectResourceDesc, GetResourceDesc),
      WARPCHECK_SERVE(cudaGetTextureObjectTextureDesc, GetTextureDesc),
      WARPCHECK_SERVE(cudaGetTextureObjectResourceViewDesc, GetResourceViewDesc),
      WARPCHECK_SERVE(cudaDeviceGetTexture1DLinearMaxWidth, GetLinearMaxWidth),
  };
}

}  // namespace warpcheck::internal::model

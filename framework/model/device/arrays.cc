#include "model/device/arrays.h"

#include <algorithm>
#include <span>

#include <fmt/core.h>
#include <warpcheck/error.h>

#include "model/device/faults.h"

namespace warpcheck::internal::model {
namespace {

// A zero height or depth leaves that dimension out. With cudaArrayLayered, the depth counts layers.
Geometry GeometryOf(const cudaExtent& extent, unsigned flags) {
  const bool is_layered = (flags & cudaArrayLayered) != 0;
  Require(extent.width != 0 && (!is_layered || extent.depth != 0));
  if ((flags & cudaArrayCubemap) != 0) {
    Require(extent.height == extent.width && extent.depth % kCubeFaces == 0);
    Require(is_layered || extent.depth == kCubeFaces);
    return is_layered ? Geometry::kLayeredCube : Geometry::kCube;
  }
  if (is_layered) return extent.height == 0 ? Geometry::kLayered1D : Geometry::kLayered2D;
  if (extent.depth == 0) return extent.height == 0 ? Geometry::k1D : Geometry::k2D;
  Require(extent.height != 0);
  return Geometry::k3D;
}

bool IsWithin(std::initializer_list<std::size_t> sizes, std::span<const int> limits) {
  return std::ranges::equal(sizes, limits,
                            [](std::size_t size, std::size_t limit) { return size <= limit; });
}

bool FitsTheDevice(const Array& array, const cudaDeviceProp& device) {
  const auto [width, height, depth] = array.extent;
  if ((array.flags & cudaArrayTextureGather) != 0) {
    return array.geometry == Geometry::k2D && IsWithin({width, height}, device.maxTexture2DGather);
  }
  switch (array.geometry) {
    case Geometry::k1D:
      return IsWithin({width}, {&device.maxTexture1D, 1});
    case Geometry::k2D:
      return IsWithin({width, height}, device.maxTexture2D);
    case Geometry::k3D:
      return IsWithin({width, height, depth}, device.maxTexture3D) ||
             IsWithin({width, height, depth}, device.maxTexture3DAlt);
    case Geometry::kLayered1D:
      return IsWithin({width, depth}, device.maxTexture1DLayered);
    case Geometry::kLayered2D:
      return IsWithin({width, height, depth}, device.maxTexture2DLayered);
    default:
      return IsWithin({width, depth}, device.maxTextureCubemapLayered);
  }
}

void SetBox(Array& array) {
  const auto at_least_one = [](std::size_t size) { return std::max<U32>(size, 1); };
  const auto [width, height, depth] = array.extent;
  array.box = {.size = {at_least_one(width), at_least_one(height), at_least_one(depth)},
               .row_pitch = width * array.format.bytes()};
}

}  // namespace

TexelFormat FormatOf(const cudaChannelFormatDesc& channels) {
  const int kind = channels.f;
  if (kind > cudaChannelFormatKindNone) {
    throw Error(fmt::format(
        "The model does not support the cudaChannelFormatKind {}. It has the signed, unsigned and "
        "float kinds, but no packed, planar or block-compressed ones. Use one of those three, or "
        "begin the test with WARPCHECK_REQUIRE_GPU().",
        kind));
  }
  const int bits = channels.x;
  const int count = channels.w != 0 ? 4 : channels.y != 0 ? 2 : 1;
  const auto is_right = [&](int size, int index) { return size == (index < count ? bits : 0); };
  Require(kind >= 0 && kind != cudaChannelFormatKindNone &&
              (bits == 32 || bits == 16 || (bits == 8 && kind != cudaChannelFormatKindFloat)) &&
              is_right(channels.y, 1) && is_right(channels.z, 2) && is_right(channels.w, 3),
          cudaErrorInvalidChannelDescriptor);
  return {.kind = static_cast<TexelFormat::Kind>(kind), .bits = bits, .channels = count};
}

Array DescribeArray(const cudaChannelFormatDesc& channels, const cudaExtent& extent, unsigned flags,
                    const cudaDeviceProp& limits) {
  if ((flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0) {
    throw Error(
        "The model does not support sparse arrays, or those with deferred mapping. Begin the test "
        "with WARPCHECK_REQUIRE_GPU().");
  }
  Array array{.channels = channels,
              .extent = extent,
              .flags = flags,
              .format = FormatOf(channels),
              .geometry = GeometryOf(extent, flags)};
  Require(FitsTheDevice(array, limits));
  SetBox(array);
  return array;
}

Array Halved(Array level) {
  const auto halve = [](std::size_t& size) { size = size > 1 ? size / 2 : size; };
  halve(level.extent.width);
  halve(level.extent.height);
  if (level.geometry == Geometry::k3D) halve(level.extent.depth);
  SetBox(level);
  return level;
}

void AllocateTexels(Array& array, Allocations& memory, std::uint64_t device_bytes) {
  const U64 bytes = array.box.slice_pitch() * array.box.size[2];
  const bool fits = memory.device_bytes() + bytes <= device_bytes;
  void* start = fits ? memory.Allocate(bytes, MemoryKind::kDevice) : nullptr;
  Require(start != nullptr, cudaErrorMemoryAllocation);
  array.box.start = static_cast<std::byte*>(start);
  array.memory.reset(start, [&memory](void* texels) { memory.Free(texels); });
}

}  // namespace warpcheck::internal::model

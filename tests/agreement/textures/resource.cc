#include "agreement/textures/resource.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "agreement/scramble.h"
#include "agreement/textures/record.h"
#include "support/device_array.h"

namespace warpcheck::agreement::textures {
namespace {

using test::CheckCuda;

std::uint64_t FloatFrom(std::uint64_t noise, const Format& format) {
  const bool is_half = format.bits == 16;
  if (format.spread == Spread::kNarrow) {
    return is_half ? (noise & 0x9FFF) | 0x2000 : (noise & 0x83FFFFFF) | 0x3C000000;
  }
  if (format.spread == Spread::kWide) return is_half ? noise : (noise & 0x9FFFFFFF) | 0x20000000;
  const std::uint64_t sign = noise & (is_half ? 0x8000 : 0x80000000);
  const std::uint64_t infinity = is_half ? 0x7C00 : 0x7F800000;
  const std::uint64_t specials[] = {0, 0, 0, 1, infinity - 1, infinity, infinity + 1};
  const std::size_t pick = (noise >> 32) % 32;
  return sign |
         (pick < std::size(specials) ? specials[pick] : noise & (is_half ? 0x7FF : 0xFFFFFF));
}

std::vector<std::byte> Texels(const Format& format, std::size_t count) {
  const std::size_t channel_bytes = format.bits / 8;
  std::vector<std::byte> texels(count * format.bytes());
  for (std::size_t at = 0; at < texels.size(); at += channel_bytes) {
    std::uint64_t bits = Scramble(at + count);
    if (format.kind == cudaChannelFormatKindFloat) bits = FloatFrom(bits, format);
    std::memcpy(&texels[at], &bits, channel_bytes);
  }
  return texels;
}

// Describes a copy of a whole array, to or from host memory that the caller then sets.
cudaMemcpy3DParms WholeCopy(cudaArray_t array) {
  cudaMemcpy3DParms copy{.kind = cudaMemcpyDefault};
  CheckCuda(cudaArrayGetInfo(nullptr, &copy.extent, nullptr, array));
  copy.extent.height = std::max<std::size_t>(copy.extent.height, 1);
  copy.extent.depth = std::max<std::size_t>(copy.extent.depth, 1);
  return copy;
}

std::size_t Volume(const cudaExtent& extent) { return extent.width * extent.height * extent.depth; }

}  // namespace

cudaChannelFormatDesc Format::description() const {
  return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 3 ? bits : 0, kind};
}

std::string Format::name() const { return fmt::format("{}{}x{}", "suf"[kind], bits, channels); }

Resource::Resource(const Shape& shape, const Format& format) : format_(format) {
  const cudaChannelFormatDesc channels = format.description();
  const auto [width, height, depth] = shape.extent;
  description_.resType = shape.type;
  if (shape.type == cudaResourceTypeArray) {
    CheckCuda(
        cudaMalloc3DArray(&description_.res.array.array, &channels, shape.extent, shape.flags));
    memory_ = std::shared_ptr<cudaArray>(array(), cudaFreeArray);
    Fill(array());
  } else if (shape.type == cudaResourceTypeMipmappedArray) {
    cudaMipmappedArray_t& levels = description_.res.mipmap.mipmap;
    CheckCuda(
        cudaMallocMipmappedArray(&levels, &channels, shape.extent, shape.levels, shape.flags));
    memory_ = std::shared_ptr<cudaMipmappedArray>(levels, cudaFreeMipmappedArray);
    for (unsigned index = 0; index < shape.levels; ++index) {
      cudaArray_t level = nullptr;
      CheckCuda(cudaGetMipmappedArrayLevel(&level, levels, index));
      Fill(level);
    }
  } else {
    const std::size_t row_bytes = width * format.bytes();
    const std::size_t rows = std::max<std::size_t>(height, 1);
    void* start = nullptr;
    std::size_t pitch = 0;
    CheckCuda(cudaMallocPitch(&start, &pitch, row_bytes, rows));
    memory_.reset(start, cudaFree);
    CheckCuda(cudaMemcpy2D(start, pitch, Texels(format, width * rows).data(), row_bytes, row_bytes,
                           rows, cudaMemcpyHostToDevice));
    if (shape.type == cudaResourceTypeLinear) {
      description_.res.linear = {start, channels, row_bytes};
    } else {
      description_.res.pitch2D = {start, channels, width, height, pitch};
    }
  }
}

void Resource::Fill(cudaArray_t array) const {
  cudaMemcpy3DParms copy = WholeCopy(array);
  std::vector<std::byte> texels = Texels(format_, Volume(copy.extent));
  copy.srcPtr = {texels.data(), copy.extent.width * format_.bytes(), 0, copy.extent.height};
  copy.dstArray = array;
  CheckCuda(cudaMemcpy3D(&copy));
}

std::vector<std::uint32_t> Resource::Contents() const {
  cudaMemcpy3DParms copy = WholeCopy(array());
  std::vector<std::uint32_t> words((Volume(copy.extent) * format_.bytes() + 3) / 4);
  copy.srcArray = array();
  copy.dstPtr = {words.data(), copy.extent.width * format_.bytes(), 0, copy.extent.height};
  CheckCuda(cudaMemcpy3D(&copy));
  if (PrintsTexels()) fmt::print("contents {:08x}\n", fmt::join(words, " "));
  return words;
}

cudaTextureObject_t Resource::Texture(const cudaTextureDesc& sampling) {
  cudaTextureObject_t texture = 0;
  CheckCuda(cudaCreateTextureObject(&texture, &description_, &sampling, nullptr));
  objects_.emplace_back(nullptr, [texture](void*) { cudaDestroyTextureObject(texture); });
  return texture;
}

cudaSurfaceObject_t Resource::Surface() {
  cudaSurfaceObject_t surface = 0;
  CheckCuda(cudaCreateSurfaceObject(&surface, &description_));
  objects_.emplace_back(nullptr, [surface](void*) { cudaDestroySurfaceObject(surface); });
  return surface;
}

std::vector<std::uint32_t> Results(Form form, std::uint64_t object,
                                   const std::vector<uint4>& operands) {
  const test::DeviceArray<uint4> on_device(operands);
  const test::DeviceArray<std::uint32_t> results(4 * operands.size());
  Apply(form, object, on_device.data(), results.As<uint4>(), static_cast<int>(operands.size()));
  CheckCuda(cudaGetLastError());
  CheckCuda(cudaDeviceSynchronize());
  std::vector<std::uint32_t> words = results.ToHost();
  if (PrintsTexels()) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto operand = std::bit_cast<std::array<std::uint32_t, 4>>(operands[i]);
      fmt::print("form {} of {:08x} gives {:08x}\n", static_cast<int>(form),
                 fmt::join(operand, " "), fmt::join(&words[4 * i], &words[4 * i] + 4, " "));
    }
  }
  return words;
}

}  // namespace warpcheck::agreement::textures

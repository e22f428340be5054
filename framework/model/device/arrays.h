// CUDA arrays, the opaque memory behind textures and surfaces. A GPU tiles them in a way of its
// own. Here their texels simply lie row after row in device memory whose address no program is
// told.

#pragma once

#include <memory>
#include <vector>

#include <cuda_runtime_api.h>

#include "model/device/allocations.h"
#include "model/texture/texture.h"

namespace warpcheck::internal::model {

// What a cudaArray_t stands for.
struct Array {
  cudaChannelFormatDesc channels{};  // These three are as the program gave them.
  cudaExtent extent{};
  unsigned flags = 0;

  TexelFormat format;
  Geometry geometry = Geometry::k1D;
  TexelBox box;
  std::shared_ptr<void> memory;  // Frees the texels. Nothing else may hold it.
  bool is_level = false;         // It belongs to a mipmapped array, and is freed with that.
};

// What a cudaMipmappedArray_t stands for. Each level has half the size of the one before.
struct MipmappedArray {
  std::vector<cudaArray_t> levels;
};

// The descriptions that a texture or surface object was made from, which a program may ask for.
struct ObjectDescription {
  cudaResourceDesc resource{};
  cudaTextureDesc sampling{};
};

// Refuses the call for a description that no GPU takes, and throws an Error for a format that only
// the model lacks.
TexelFormat FormatOf(const cudaChannelFormatDesc& channels);

// Checks the description as cudaMalloc3DArray does, and returns an array that has no memory yet.
Array DescribeArray(const cudaChannelFormatDesc& channels, const cudaExtent& extent, unsigned flags,
                    const cudaDeviceProp& limits);

// Describes the next level of a mipmap.
Array Halved(Array level);

void AllocateTexels(Array& array, Allocations& memory, std::uint64_t device_bytes);

}  // namespace warpcheck::internal::model

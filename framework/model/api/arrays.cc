// Making, describing and freeing CUDA arrays. array_copies.h has the copies.

#include <algorithm>
#include <bit>

#include "model/api/serve.h"
#include "model/device/properties.h"

namespace warpcheck::internal::model {
namespace {

void Malloc3DArray(Device& device, cudaArray_t* handle, const cudaChannelFormatDesc* channels,
                   cudaExtent extent, unsigned flags) {
  Require(handle != nullptr && channels != nullptr);
  device.captures.RequireUnsafeCallIsAllowed();
  const cudaDeviceProp limits = PropertiesOf(device.architecture());
  Array array = DescribeArray(*channels, extent, flags, limits);
  AllocateTexels(array, device.memory, limits.totalGlobalMem);
  *handle = device.arrays.Add(std::move(array));
}

void MallocArray(Device& device, cudaArray_t* handle, const cudaChannelFormatDesc* channels,
                 std::size_t width, std::size_t height, unsigned flags) {
  Malloc3DArray(device, handle, channels, {width, height, 0}, flags);
}

void FreeArray(Device& device, cudaArray_t handle) {
  if (handle == nullptr) return;
  device.captures.RequireUnsafeCallIsAllowed();
  if (!device.arrays[handle].is_level) device.arrays.Remove(handle);
}

// The last level that can exist has one texel.
unsigned MostLevels(const Array& array) {
  const auto [width, height, depth] = array.box.size;
  return std::bit_width(std::max({width, height, array.geometry == Geometry::k3D ? depth : 1}));
}

void MallocMipmappedArray(Device& device, cudaMipmappedArray_t* handle,
                          const cudaChannelFormatDesc* channels, cudaExtent extent, unsigned count,
                          unsigned flags) {
  Require(handle != nullptr && channels != nullptr);
  device.captures.RequireUnsafeCallIsAllowed();
  const cudaDeviceProp limits = PropertiesOf(device.architecture());
  std::vector<Array> levels = {DescribeArray(*channels, extent, flags, limits)};
  levels[0].is_level = true;
  while (levels.size() < std::min(count, MostLevels(levels[0])))
    levels.push_back(Halved(levels.back()));
  for (Array& level : levels) AllocateTexels(level, device.memory, limits.totalGlobalMem);

  MipmappedArray mipmap;
  for (Array& level : levels) mipmap.levels.push_back(device.arrays.Add(std::move(level)));
  *handle = device.mipmapped_arrays.Add(std::move(mipmap));
}

void GetMipmappedArrayLevel(Device& device, cudaArray_t* level, cudaMipmappedArray_const_t handle,
                            unsigned index) {
  const MipmappedArray& mipmap = device.mipmapped_arrays[const_cast<cudaMipmappedArray_t>(handle)];
  Require(index < mipmap.levels.size());
  Put(level, mipmap.levels[index]);
}

void FreeMipmappedArray(Device& device, cudaMipmappedArray_t handle) {
  if (handle == nullptr) return;
  device.captures.RequireUnsafeCallIsAllowed();
  for (cudaArray_t level : device.mipmapped_arrays[handle].levels) device.arrays.Remove(level);
  device.mipmapped_arrays.Remove(handle);
}

void ArrayGetInfo(Device& device, cudaChannelFormatDesc* channels, cudaExtent* extent,
                  unsigned* flags, cudaArray_t handle) {
  const Array& array = device.arrays[handle];
  if (channels != nullptr) *channels = array.channels;
  if (extent != nullptr) *extent = array.extent;
  if (flags != nullptr) *flags = array.flags;
}

void GetChannelDesc(Device& device, cudaChannelFormatDesc* channels, cudaArray_const_t handle) {
  Put(channels, device.arrays[const_cast<cudaArray_t>(handle)].channels);
}

}  // namespace

std::vector<EntryPoint> ArrayEntryPoints() {
  return {
      WARPCHECK_SERVE(cudaMallocArray, MallocArray),
      WARPCHECK_SERVE(cudaMalloc3DArray, Malloc3DArray),
      WARPCHECK_SERVE(cudaFreeArray, FreeArray),
      WARPCHECK_SERVE(cudaMallocMipmappedArray, MallocMipmappedArray),
      WARPCHECK_SERVE(cudaGetMipmappedArrayLevel, GetMipmappedArrayLevel),
      WARPCHECK_SERVE(cudaFreeMipmappedArray, FreeMipmappedArray),
      WARPCHECK_SERVE(cudaArrayGetInfo, ArrayGetInfo),
      WARPCHECK_SERVE(cudaGetChannelDesc, GetChannelDesc),
  };
}

}  // namespace warpcheck::internal::model

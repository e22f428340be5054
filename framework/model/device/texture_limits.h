// The largest textures and surfaces that the device takes. They are the same for every
// architecture.

#pragma once

#include <vector>

#include <cuda_runtime_api.h>

namespace warpcheck::internal::model {

// In texels, for a texture over linear memory. cudaDeviceProp no longer has a member for it.
inline constexpr int kLongestTextureBuffer = 1 << 28;

// One limit, under both of its names.
struct TextureLimit {
  cudaDeviceAttr attribute;
  int& property;
  int value;
};

inline std::vector<TextureLimit> TextureLimits(cudaDeviceProp& device) {
  return {
      {cudaDevAttrMaxTexture1DWidth, device.maxTexture1D, 131072},
      {cudaDevAttrMaxTexture1DMipmappedWidth, device.maxTexture1DMipmap, 32768},
      {cudaDevAttrMaxTexture2DWidth, device.maxTexture2D[0], 131072},
      {cudaDevAttrMaxTexture2DHeight, device.maxTexture2D[1], 65536},
      {cudaDevAttrMaxTexture2DMipmappedWidth, device.maxTexture2DMipmap[0], 32768},
      {cudaDevAttrMaxTexture2DMipmappedHeight, device.maxTexture2DMipmap[1], 32768},
      {cudaDevAttrMaxTexture2DLinearWidth, device.maxTexture2DLinear[0], 131072},
      {cudaDevAttrMaxTexture2DLinearHeight, device.maxTexture2DLinear[1], 65000},
      {cudaDevAttrMaxTexture2DLinearPitch, device.maxTexture2DLinear[2], 2097120},
      {cudaDevAttrMaxTexture2DGatherWidth, device.maxTexture2DGather[0], 32768},
      {cudaDevAttrMaxTexture2DGatherHeight, device.maxTexture2DGather[1], 32768},
      {cudaDevAttrMaxTexture3DWidth, device.maxTexture3D[0], 16384},
      {cudaDevAttrMaxTexture3DHeight, device.maxTexture3D[1], 16384},
      {cudaDevAttrMaxTexture3DDepth, device.maxTexture3D[2], 16384},
      {cudaDevAttrMaxTexture3DWidthAlt, device.maxTexture3DAlt[0], 8192},
      {cudaDevAttrMaxTexture3DHeightAlt, device.maxTexture3DAlt[1], 8192},
      {cudaDevAttrMaxTexture3DDepthAlt, device.maxTexture3DAlt[2], 32768},
      {cudaDevAttrMaxTextureCubemapWidth, device.maxTextureCubemap, 32768},
      {cudaDevAttrMaxTexture1DLayeredWidth, device.maxTexture1DLayered[0], 32768},
      {cudaDevAttrMaxTexture1DLayeredLayers, device.maxTexture1DLayered[1], 2048},
      {cudaDevAttrMaxTexture2DLayeredWidth, device.maxTexture2DLayered[0], 32768},
      {cudaDevAttrMaxTexture2DLayeredHeight, device.maxTexture2DLayered[1], 32768},
      {cudaDevAttrMaxTexture2DLayeredLayers, device.maxTexture2DLayered[2], 2048},
      {cudaDevAttrMaxTextureCubemapLayeredWidth, device.maxTextureCubemapLayered[0], 32768},
      {cudaDevAttrMaxTextureCubemapLayeredLayers, device.maxTextureCubemapLayered[1], 2046},
      {cudaDevAttrMaxSurface1DWidth, device.maxSurface1D, 32768},
      {cudaDevAttrMaxSurface2DWidth, device.maxSurface2D[0], 131072},
      {cudaDevAttrMaxSurface2DHeight, device.maxSurface2D[1], 65536},
      {cudaDevAttrMaxSurface3DWidth, device.maxSurface3D[0], 16384},
      {cudaDevAttrMaxSurface3DHeight, device.maxSurface3D[1], 16384},
      {cudaDevAttrMaxSurface3DDepth, device.maxSurface3D[2], 16384},
      {cudaDevAttrMaxSurface1DLayeredWidth, device.maxSurface1DLayered[0], 32768},
      {cudaDevAttrMaxSurface1DLayeredLayers, device.maxSurface1DLayered[1], 2048},
      {cudaDevAttrMaxSurface2DLayeredWidth, device.maxSurface2DLayered[0], 32768},
      {cudaDevAttrMaxSurface2DLayeredHeight, device.maxSurface2DLayered[1], 32768},
      {cudaDevAttrMaxSurface2DLayeredLayers, device.maxSurface2DLayered[2], 2048},
      {cudaDevAttrMaxSurfaceCubemapWidth, device.maxSurfaceCubemap, 32768},
      {cudaDevAttrMaxSurfaceCubemapLayeredWidth, device.maxSurfaceCubemapLayered[0], 32768},
      {cudaDevAttrMaxSurfaceCubemapLayeredLayers, device.maxSurfaceCubemapLayered[1], 2046},
  };
}

}  // namespace warpcheck::internal::model

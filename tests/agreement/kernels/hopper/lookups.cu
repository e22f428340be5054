// Textures, surfaces and constant memory.
//
// Coordinates are computed with explicit fused operations. A filter rounds them to 1/256 of a
// texel, which would magnify the compiler's choice of what to fuse.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "agreement/case.h"

namespace warpcheck::agreement {
namespace {

// Owns a case's arrays, textures and surfaces until its kernels have finished.
class Images {
 public:
  Images() = default;
  Images(const Images&) = delete;
  Images& operator=(const Images&) = delete;
  ~Images() {
    cudaDeviceSynchronize();
    for (const cudaTextureObject_t texture : textures_) cudaDestroyTextureObject(texture);
    for (const cudaSurfaceObject_t surface : surfaces_) cudaDestroySurfaceObject(surface);
    for (cudaArray_t array : arrays_) cudaFreeArray(array);
  }

  // An extent is zero in the dimensions that the array lacks.
  template <typename Texel, typename Channel>
  cudaResourceDesc Array(std::vector<Channel> channels, cudaExtent extent, unsigned flags = 0) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>();
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    Check(cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags));
    arrays_.push_back(resource.res.array.array);
    cudaMemcpy3DParms copy = {};
    copy.extent = {extent.width, extent.height ? extent.height : 1,
                   extent.depth ? extent.depth : 1};
    copy.srcPtr = {channels.data(), extent.width * sizeof(Texel), extent.width, copy.extent.height};
    copy.dstArray = arrays_.back();
    copy.kind = cudaMemcpyHostToDevice;
    Check(cudaMemcpy3D(&copy));
    return resource;
  }

  cudaTextureObject_t Texture(const cudaResourceDesc& resource, const cudaTextureDesc& sampler) {
    Check(cudaCreateTextureObject(&textures_.emplace_back(), &resource, &sampler, nullptr));
    return textures_.back();
  }

  cudaSurfaceObject_t Surface(const cudaResourceDesc& resource) {
    Check(cudaCreateSurfaceObject(&surfaces_.emplace_back(), &resource));
    return surfaces_.back();
  }

 private:
  std::vector<cudaArray_t> arrays_;
  std::vector<cudaTextureObject_t> textures_;
  std::vector<cudaSurfaceObject_t> surfaces_;
};

enum class Coordinates { kTexels, kNormalised };

cudaTextureDesc Sampler(cudaTextureFilterMode filter, cudaTextureAddressMode edges,
                        cudaTextureReadMode read, Coordinates coordinates) {
  cudaTextureDesc sampler = {};
  for (cudaTextureAddressMode& mode : sampler.addressMode) mode = edges;
  sampler.filterMode = filter;
  sampler.readMode = read;
  sampler.normalizedCoords = coordinates == Coordinates::kNormalised;
  return sampler;
}

struct Lens {
  float2 centre;
  float focal_length, inverse_focal_length;
  float radial[3];  // The coefficients of r^6, r^4 and r^2.
};
__constant__ Lens lens;

// Straightens a camera's picture. What the camera did not see is black.
__global__ void undistort(cudaSurfaceObject_t out, cudaTextureObject_t picture, int width,
                          int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const float u = (x + 0.5f - lens.centre.x) * lens.inverse_focal_length;
  const float v = (y + 0.5f - lens.centre.y) * lens.inverse_focal_length;
  const float square = fmaf(u, u, v * v);
  float series = 0;
  for (const float coefficient : lens.radial) series = fmaf(series, square, coefficient);
  const float stretch = fmaf(series, square, 1) * lens.focal_length;
  const auto colour =
      tex2D<float4>(picture, fmaf(u, stretch, lens.centre.x), fmaf(v, stretch, lens.centre.y));
  surf2Dwrite(colour, out, x * sizeof(float4), y);
}

AGREEMENT_CASE(LensUndistortion) {
  const int width = 75, height = 42, pitch = 320, out_pitch = width * sizeof(float4);
  const Lens calibrated = {{36.8f, 21.3f}, 60, 1 / 60.f, {0.01f, -0.05f, 0.22f}};
  Check(cudaMemcpyToSymbol(lens, &calibrated, sizeof(Lens)));
  cudaResourceDesc picture = {};
  picture.resType = cudaResourceTypePitch2D;
  picture.res.pitch2D = {c.In(c.Ints<uint8_t>(height * pitch, 0, 255)),
                         cudaCreateChannelDesc<uchar4>(), width, height, pitch};
  Images images;
  const cudaResourceDesc straight = images.Array<float4>(
      std::vector<float>(4 * width * height), {width, height, 0}, cudaArraySurfaceLoadStore);
  const cudaTextureDesc sampler = Sampler(cudaFilterModeLinear, cudaAddressModeBorder,
                                          cudaReadModeNormalizedFloat, Coordinates::kTexels);
  undistort<<<dim3(CeilDiv(width, 16), CeilDiv(height, 8)), dim3(16, 8)>>>(
      images.Surface(straight), images.Texture(picture, sampler), width, height);
  Check(cudaMemcpy2DFromArray(c.Out<float>(4 * width * height), out_pitch, straight.res.array.array,
                              0, 0, out_pitch, height, cudaMemcpyDeviceToDevice));
}

// Casts a ray for each pixel through a volume of densities, which a palette turns into colours.
__global__ void render_volume(float4* picture, cudaTextureObject_t volume,
                              cudaTextureObject_t palette, int side, float pixel_size,
                              int samples) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= side || y >= side) return;
  const float across = (x - 0.5f * side) * pixel_size, down = (y - 0.5f * side) * pixel_size;
  float4 light = {};
  for (int i = 0; i < samples; ++i) {
    const float depth = fmaf(i, 0.047f, 0.02f), spread = fmaf(depth, 0.5f, 0.7f);
    const auto density =
        tex3D<float>(volume, fmaf(across, spread, 0.5f), fmaf(down, spread, 0.5f), depth);
    const auto colour = tex1D<float4>(palette, density);
    const float share = (1 - light.w) * colour.w;
    light = {light.x + share * colour.x, light.y + share * colour.y, light.z + share * colour.z,
             light.w + share};
  }
  picture[y * side + x] = light;
}

AGREEMENT_CASE(VolumeRendering) {
  const int side = 28, shades = 16;
  const cudaExtent size = {20, 18, 14};
  std::vector<float> colours;
  for (int i = 0; i < shades; ++i) {
    const float level = i / (shades - 1.f);
    colours.insert(colours.end(), {level, level * level, 1 - level, 0.2f * level});
  }
  Images images;
  const cudaTextureObject_t volume =
      images.Texture(images.Array<uint16_t>(
                         c.Ints<uint16_t>(size.width * size.height * size.depth, 0, 65535), size),
                     Sampler(cudaFilterModeLinear, cudaAddressModeClamp,
                             cudaReadModeNormalizedFloat, Coordinates::kNormalised));
  const cudaTextureObject_t palette =
      images.Texture(images.Array<float4>(colours, {shades, 0, 0}),
                     Sampler(cudaFilterModeLinear, cudaAddressModeClamp, cudaReadModeElementType,
                             Coordinates::kNormalised));
  render_volume<<<dim3(CeilDiv(side, 8), CeilDiv(side, 8)), dim3(8, 8)>>>(
      reinterpret_cast<float4*>(c.Out<float>(4 * side * side)), volume, palette, side, 1.f / side,
      21);
}

constexpr int kMapWidth = 9, kCellSize = 8;

// Paints a map's cells over a frame. Each cell names a layer of repeating materials, and a mirrored
// mask says how much of the frame they cover.
__global__ void paint_terrain(cudaSurfaceObject_t frame, cudaTextureObject_t cells,
                              cudaTextureObject_t materials, cudaTextureObject_t mask, int2 scroll,
                              int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const int layer = tex1Dfetch<uint8_t>(cells, y / kCellSize * kMapWidth + x / kCellSize);
  const float u = x + scroll.x + 0.5f, v = y + scroll.y + 0.5f;
  const auto paint = tex2DLayered<uchar4>(materials, u / 16, v / 16, layer);
  const int cover = tex2D<uint8_t>(mask, u / 32, v / 32);
  if (cover < 32) return;
  const auto old = surf2Dread<uchar4>(frame, x * sizeof(uchar4), y);
  const auto blend = [cover](int over, int under) {
    return static_cast<uint8_t>((over * cover + under * (255 - cover) + 127) / 255);
  };
  surf2Dwrite(uchar4{blend(paint.x, old.x), blend(paint.y, old.y), blend(paint.z, old.z), old.w},
              frame, x * sizeof(uchar4), y);
}

AGREEMENT_CASE(TerrainPainting) {
  const int width = 70, height = 37, pitch = width * sizeof(uchar4), layers = 5;
  const int cell_count = kMapWidth * CeilDiv(height, kCellSize);
  const auto nearest = [](cudaTextureAddressMode edges, Coordinates coordinates) {
    return Sampler(cudaFilterModePoint, edges, cudaReadModeElementType, coordinates);
  };
  cudaResourceDesc map = {};
  map.resType = cudaResourceTypeLinear;
  map.res.linear.devPtr = c.In(c.Ints<uint8_t>(cell_count, 0, layers - 1));
  map.res.linear.desc = cudaCreateChannelDesc<uint8_t>();
  map.res.linear.sizeInBytes = cell_count;
  Images images;
  const cudaTextureObject_t cells =
      images.Texture(map, nearest(cudaAddressModeClamp, Coordinates::kTexels));
  const cudaTextureObject_t materials =
      images.Texture(images.Array<uchar4>(c.Ints<uint8_t>(4 * 16 * 16 * layers, 0, 255),
                                          {16, 16, layers}, cudaArrayLayered),
                     nearest(cudaAddressModeWrap, Coordinates::kNormalised));
  const cudaTextureObject_t mask =
      images.Texture(images.Array<uint8_t>(c.Ints<uint8_t>(8 * 8, 0, 255), {8, 8, 0}),
                     nearest(cudaAddressModeMirror, Coordinates::kNormalised));
  const cudaResourceDesc frame = images.Array<uchar4>(
      c.Ints<uint8_t>(height * pitch, 0, 255), {width, height, 0}, cudaArraySurfaceLoadStore);
  paint_terrain<<<dim3(CeilDiv(width, 32), CeilDiv(height, 4)), dim3(32, 4)>>>(
      images.Surface(frame), cells, materials, mask, {-21, 13}, width, height);
  Check(cudaMemcpy2DFromArray(c.Out<uint8_t>(height * pitch), pitch, frame.res.array.array, 0, 0,
                              pitch, height, cudaMemcpyDeviceToDevice));
}

constexpr int kInputs = 128, kGroupSize = 32;
__constant__ float activations[kInputs];
__constant__ float codebook[16] = {-1,    -0.72f, -0.53f, -0.38f, -0.27f, -0.17f, -0.08f, 0,
                                   0.07f, 0.15f,  0.24f,  0.33f,  0.45f,  0.58f,  0.76f,  1};

// Multiplies a vector by weights of four bits, a thread to an output. All lanes read the same
// activation, but each looks up a code of its own.
__global__ void codebook_gemv(float* out, const uint32_t* codes, const float* scales, int outputs) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= outputs) return;
  float sum = 0;
#pragma unroll 1
  for (int first = 0; first < kInputs; first += kGroupSize) {
    float group = 0;
    for (int k = 0; k < kGroupSize; k += 8) {
      const uint32_t eight = codes[(first + k) / 8 * outputs + column];
      for (int i = 0; i < 8; ++i)
        group += codebook[eight >> 4 * i & 15] * activations[first + k + i];
    }
    sum += group * scales[first / kGroupSize * outputs + column];
  }
  out[column] = sum;
}

AGREEMENT_CASE(CodebookGemv) {
  const int outputs = 300;
  Check(cudaMemcpyToSymbol(activations, c.Reals<float>(kInputs).data(), sizeof(activations)));
  const auto* codes =
      reinterpret_cast<uint32_t*>(c.In(c.Ints<uint8_t>(kInputs / 2 * outputs, 0, 255)));
  const float* scales = c.In(c.Reals<float>(kInputs / kGroupSize * outputs, 0.5f, 2));
  codebook_gemv<<<CeilDiv(outputs, 128), 128>>>(c.Out<float>(outputs), codes, scales, outputs);
}

}  // namespace
}  // namespace warpcheck::agreement

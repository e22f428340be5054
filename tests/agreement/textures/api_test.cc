// The runtime's functions for arrays, textures and surfaces: what they copy, report and refuse.

#define CUDA_ENABLE_DEPRECATED

#include <numeric>

#include <fmt/core.h>
#include <warpcheck/warpcheck.h>

#include "agreement/textures/record.h"
#include "agreement/textures/resource.h"
#include "support/device_array.h"

namespace warpcheck::agreement::textures {
namespace {

using test::CheckCuda;

constexpr cudaChannelFormatDesc kFloats{32, 0, 0, 0, cudaChannelFormatKindFloat};
constexpr auto kToDevice = cudaMemcpyHostToDevice;
constexpr auto kToHost = cudaMemcpyDeviceToHost;
constexpr auto kOnDevice = cudaMemcpyDeviceToDevice;

// Each of these makes something and frees it again, and returns the status.

cudaError_t TryArray(cudaExtent extent, unsigned flags = 0,
                     cudaChannelFormatDesc format = kFloats) {
  cudaArray_t array = nullptr;
  const cudaError_t status = cudaMalloc3DArray(&array, &format, extent, flags);
  if (status == cudaSuccess) cudaFreeArray(array);
  return status;
}

cudaError_t TryTexture(const cudaResourceDesc& resource, const cudaTextureDesc& sampling = {}) {
  cudaTextureObject_t texture = 0;
  const cudaError_t status = cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  if (status == cudaSuccess) cudaDestroyTextureObject(texture);
  return status;
}

cudaError_t TrySurface(const cudaResourceDesc& resource) {
  cudaSurfaceObject_t surface = 0;
  const cudaError_t status = cudaCreateSurfaceObject(&surface, &resource);
  if (status == cudaSuccess) cudaDestroySurfaceObject(surface);
  return status;
}

cudaResourceDesc Linear(void* start, std::size_t bytes, cudaChannelFormatDesc format = kFloats) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {start, format, bytes};
  return resource;
}

cudaResourceDesc Pitched(void* start, std::size_t width, std::size_t height, std::size_t pitch) {
  cudaResourceDesc resource{cudaResourceTypePitch2D};
  resource.res.pitch2D = {start, kFloats, width, height, pitch};
  return resource;
}

cudaError_t Copy3D(const cudaMemcpy3DParms& copy) { return cudaMemcpy3D(&copy); }

class Api : public KernelTest {
 protected:
  Api() { std::iota(host.begin(), host.end(), 1); }
  void TearDown() override { cudaGetLastError(); }

  std::vector<std::uint32_t> host = std::vector<std::uint32_t>(256);
  test::DeviceArray<char> memory{1 << 16};
  char* device = memory.data();
  Resource plane{{{8, 4, 0}}, {}};
  Resource bytes{{{32, 4, 0}}, {cudaChannelFormatKindUnsigned, 8}};
  Resource volume{{{8, 4, 3}}, {}};
};

TEST_F(Api, ShapesOfArrays) {
  const cudaExtent extents[] = {{0, 0, 0}, {8, 0, 0}, {8, 8, 0},  {8, 0, 6},
                                {8, 8, 6}, {8, 4, 6}, {8, 8, 12}, {8, 8, 5}};
  for (const unsigned flags : {0, 1, 2, 4, 5, 8, 9, 256}) {
    std::string statuses;
    for (const cudaExtent& extent : extents)
      statuses += fmt::format("{} ", int{TryArray(extent, flags)});
    ExpectRecorded(fmt::format("arrays with flags {}", flags), statuses + "by shape");
  }
  EXPECT_RECORDED_STATUS(TryArray({131072, 0, 0}));
  EXPECT_RECORDED_STATUS(TryArray({131073, 0, 0}));
  EXPECT_RECORDED_STATUS(TryArray({1, 65537, 0}));
  EXPECT_RECORDED_STATUS(TryArray({1, 1, 32769}));
  EXPECT_RECORDED_STATUS(TryArray({1, 1, 2049}, cudaArrayLayered));
  EXPECT_RECORDED_STATUS(cudaMallocArray(nullptr, &kFloats, 8, 8, 0));
  EXPECT_RECORDED_STATUS(cudaFreeArray(nullptr));
  EXPECT_RECORDED_STATUS(cudaArrayGetInfo(nullptr, nullptr, nullptr, nullptr));
}

TEST_F(Api, ChannelFormats) {
  const std::array<int, 4> sizes[] = {{0, 0, 0, 0},  {8, 0, 0, 0},  {8, 8, 8, 0}, {16, 16, 0, 0},
                                      {64, 0, 0, 0}, {8, 16, 0, 0}, {8, 0, 8, 0}, {32, 32, 32, 32}};
  for (const int kind : {0, 1, 2, 3}) {
    std::string statuses;
    for (const auto& [x, y, z, w] : sizes) {
      const cudaChannelFormatDesc format{x, y, z, w, static_cast<cudaChannelFormatKind>(kind)};
      statuses += fmt::format("{}/{} ", int{TryArray({8, 8, 0}, 0, format)},
                              int{TryTexture(Linear(device, 256, format))});
    }
    ExpectRecorded(fmt::format("channels of kind {}", kind), statuses + "by size");
  }
}

TEST_F(Api, FiltersAndReadModes) {
  for (const Format& format : {Format{}, Format{.bits = 16}, Format{cudaChannelFormatKindSigned, 8},
                               Format{cudaChannelFormatKindUnsigned, 32}}) {
    const Resource resource({{8, 8, 0}}, format);
    std::string statuses;
    for (const auto read_mode : {cudaReadModeElementType, cudaReadModeNormalizedFloat}) {
      for (const auto filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
        const cudaTextureDesc sampling{.filterMode = filter, .readMode = read_mode};
        statuses +=
            fmt::format("{}/{} ", int{TryTexture(resource.description(), sampling)},
                        int{TryTexture(Linear(device, 256, format.description()), sampling)});
      }
    }
    ExpectRecorded("sampling of " + format.name(), statuses + "by mode");
  }
  const Resource integers({{8, 8, 0}, cudaResourceTypeMipmappedArray, 0, 2},
                          {cudaChannelFormatKindSigned, 8});
  const cudaTextureDesc blend{.normalizedCoords = 1, .mipmapFilterMode = cudaFilterModeLinear};
  EXPECT_RECORDED_STATUS(TryTexture(integers.description(), blend));
}

TEST_F(Api, Resources) {
  EXPECT_RECORDED_STATUS(TryTexture(Linear(nullptr, 256)));
  EXPECT_RECORDED_STATUS(TryTexture(Linear(device, 0)));
  EXPECT_RECORDED_STATUS(TryTexture(Linear(device + 4, 256)));
  EXPECT_RECORDED_STATUS(TryTexture(Linear(device + 256, 256)));
  EXPECT_RECORDED_STATUS(TryTexture(Linear(device + 512, 256)));
  EXPECT_RECORDED_STATUS(TryTexture(Linear(device, std::size_t{1} << 34)));
  EXPECT_RECORDED_STATUS(TryTexture(Pitched(device + 32, 4, 4, 512)));
  EXPECT_RECORDED_STATUS(TryTexture(Pitched(device, 4, 4, 32)));
  EXPECT_RECORDED_STATUS(TryTexture(Pitched(device, 4, 4, 48)));
  EXPECT_RECORDED_STATUS(TryTexture(Pitched(device, 129, 4, 512)));
  EXPECT_RECORDED_STATUS(TryTexture(Pitched(device, 4, 0, 512)));
  EXPECT_RECORDED_STATUS(TryTexture(Pitched(device, 0, 4, 512)));
  EXPECT_RECORDED_STATUS(TryTexture(Pitched(device, 4, 4, 0)));
  EXPECT_RECORDED_STATUS(TryTexture({cudaResourceTypeArray}));
  EXPECT_RECORDED_STATUS(TrySurface({cudaResourceTypeArray}));
  EXPECT_RECORDED_STATUS(TrySurface(plane.description()));
  EXPECT_RECORDED_STATUS(TrySurface(Linear(device, 256)));
}

TEST_F(Api, ObjectsKeepTheirDescriptions) {
  cudaTextureDesc sampling{.addressMode = {cudaAddressModeMirror},
                           .filterMode = cudaFilterModeLinear};
  sampling.normalizedCoords = 1;
  cudaTextureObject_t texture = 0;
  CheckCuda(cudaCreateTextureObject(&texture, &plane.description(), &sampling, nullptr));
  cudaResourceDesc resource{};
  cudaTextureDesc kept{};
  CheckCuda(cudaGetTextureObjectResourceDesc(&resource, texture));
  CheckCuda(cudaGetTextureObjectTextureDesc(&kept, texture));
  EXPECT_EQ(resource.res.array.array, plane.array());
  EXPECT_EQ(kept.addressMode[0], cudaAddressModeMirror);
  EXPECT_EQ(kept.filterMode, cudaFilterModeLinear);
  // For a texture without a view, CUDA returns uninitialised memory. So only the status is
  // compared, and not the record's line "view".
  cudaResourceViewDesc view{};
  EXPECT_RECORDED_STATUS(cudaGetTextureObjectResourceViewDesc(&view, texture));
  CheckCuda(cudaDestroyTextureObject(texture));
  EXPECT_RECORDED_STATUS(cudaDestroyTextureObject(texture));
  EXPECT_RECORDED_STATUS(cudaGetTextureObjectResourceDesc(&resource, texture));
  EXPECT_RECORDED_STATUS(cudaDestroyTextureObject(0));
  EXPECT_RECORDED_STATUS(cudaDestroySurfaceObject(0));

  Resource writable(
      {{8, 0, 3}, cudaResourceTypeArray, cudaArraySurfaceLoadStore | cudaArrayLayered},
      {.bits = 16, .channels = 2});
  CheckCuda(cudaGetSurfaceObjectResourceDesc(&resource, writable.Surface()));
  cudaChannelFormatDesc format{};
  cudaExtent extent{};
  unsigned flags = 0;
  CheckCuda(cudaArrayGetInfo(nullptr, &extent, &flags, resource.res.array.array));
  CheckCuda(cudaGetChannelDesc(&format, writable.array()));
  ExpectRecorded("array info",
                 fmt::format("{} {} {}, flags {}, {} {} {} of kind {}", extent.width, extent.height,
                             extent.depth, flags, format.x, format.y, format.z, int{format.f}));
}

TEST_F(Api, CopiesMoveTheRightBytes) {
  const auto expect_contents = [&](const std::string& name, cudaError_t status) {
    CheckCuda(cudaDeviceSynchronize());
    ExpectRecorded(
        "copy " + name,
        fmt::format("{} {} {} {} {}", int{status}, Digest(host).substr(8),
                    Digest(plane.Contents()).substr(8), Digest(bytes.Contents()).substr(8),
                    Digest(volume.Contents()).substr(8)));
  };
  const cudaPitchedPtr box{host.data(), 64, 64, 4};
  expect_contents("2D to",
                  cudaMemcpy2DToArray(plane.array(), 4, 1, host.data(), 64, 20, 2, kToDevice));
  expect_contents("2D from",
                  cudaMemcpy2DFromArray(host.data(), 40, plane.array(), 8, 0, 24, 3, kToHost));
  expect_contents("2D between", cudaMemcpy2DArrayToArray(bytes.array(), 8, 1, plane.array(), 4, 0,
                                                         16, 3, kOnDevice));
  expect_contents("2D async to", cudaMemcpy2DToArrayAsync(bytes.array(), 3, 0, device, 64, 5, 4,
                                                          kOnDevice, nullptr));
  expect_contents("2D async from", cudaMemcpy2DFromArrayAsync(host.data(), 32, bytes.array(), 0, 0,
                                                              32, 4, kToHost, nullptr));
  expect_contents("run to", cudaMemcpyToArray(plane.array(), 8, 1, &host[100], 80, kToDevice));
  expect_contents("run from", cudaMemcpyFromArray(host.data(), bytes.array(), 30, 0, 70, kToHost));
  expect_contents("run between",
                  cudaMemcpyArrayToArray(bytes.array(), 8, 0, plane.array(), 4, 1, 64, kOnDevice));
  expect_contents("run async to",
                  cudaMemcpyToArrayAsync(plane.array(), 0, 3, device, 12, kOnDevice, nullptr));
  expect_contents("run async from", cudaMemcpyFromArrayAsync(host.data(), plane.array(), 0, 0, 128,
                                                             kToHost, nullptr));
  expect_contents("3D to", Copy3D({.srcPos = {4, 1, 1},
                                   .srcPtr = box,
                                   .dstArray = volume.array(),
                                   .dstPos = {1, 2, 1},
                                   .extent = {5, 2, 2},
                                   .kind = kToDevice}));
  expect_contents("3D from", Copy3D({.srcArray = volume.array(),
                                     .srcPos = {2, 1, 0},
                                     .dstPos = {8, 0, 1},
                                     .dstPtr = box,
                                     .extent = {6, 3, 3},
                                     .kind = kToHost}));
  const cudaMemcpy3DParms between{.srcArray = plane.array(),
                                  .dstArray = volume.array(),
                                  .dstPos = {0, 0, 2},
                                  .extent = {8, 4, 1},
                                  .kind = kOnDevice};
  expect_contents("3D async between", cudaMemcpy3DAsync(&between, nullptr));
  expect_contents("parts of texels",
                  cudaMemcpy2DToArray(plane.array(), 2, 1, &host[200], 64, 7, 2, kToDevice));
}

TEST_F(Api, BadCopies) {
  cudaArray_t array = plane.array();
  void* data = host.data();
  EXPECT_RECORDED_STATUS(cudaMemcpy2DToArray(array, 0, 0, data, 16, 32, 4, kToDevice));
  EXPECT_RECORDED_STATUS(cudaMemcpy2DToArray(array, 4, 0, data, 32, 32, 4, kToDevice));
  EXPECT_RECORDED_STATUS(cudaMemcpy2DToArray(array, 0, 1, data, 32, 32, 4, kToDevice));
  EXPECT_RECORDED_STATUS(cudaMemcpy2DToArray(array, 2, 0, data, 32, 4, 4, kToDevice));
  EXPECT_RECORDED_STATUS(cudaMemcpy2DToArray(array, 0, 0, data, 32, 6, 4, kToDevice));
  EXPECT_RECORDED_STATUS(cudaMemcpy2DToArray(array, 99, 99, data, 32, 0, 4, kToDevice));
  EXPECT_RECORDED_STATUS(cudaMemcpy2DToArray(array, 0, 0, data, 32, 32, 4, kToHost));
  EXPECT_RECORDED_STATUS(cudaMemcpy2DToArray(nullptr, 0, 0, data, 32, 32, 4, kToDevice));
  EXPECT_RECORDED_STATUS(cudaMemcpy2DFromArray(data, 32, array, 0, 0, 32, 4, kToDevice));
  EXPECT_RECORDED_STATUS(cudaMemcpyToArray(array, 0, 0, data, 132, kToDevice));
  const cudaPitchedPtr box{data, 64, 64, 4};
  array = volume.array();
  EXPECT_RECORDED_STATUS(
      Copy3D({.srcPtr = box, .dstArray = array, .extent = {9, 4, 3}, .kind = kToDevice}));
  EXPECT_RECORDED_STATUS(
      Copy3D({.srcPtr = box, .dstArray = array, .extent = {8, 4, 4}, .kind = kToDevice}));
  EXPECT_RECORDED_STATUS(Copy3D(
      {.srcPtr = box, .dstArray = array, .dstPtr = box, .extent = {8, 4, 3}, .kind = kToDevice}));
  EXPECT_RECORDED_STATUS(Copy3D(
      {.srcArray = bytes.array(), .dstArray = array, .extent = {8, 4, 1}, .kind = kOnDevice}));
}

TEST_F(Api, Limits) {
  std::string values;
  for (const auto& [first, last] : {std::pair(21, 30), {42, 43}, {45, 49}, {52, 74}, {77, 77}}) {
    for (int attribute = first; attribute <= last; ++attribute) {
      int value = 0;
      CheckCuda(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(attribute), 0));
      values += fmt::format("{} ", value);
    }
  }
  ExpectRecorded("limits", values + "by attribute");
}

}  // namespace
}  // namespace warpcheck::agreement::textures

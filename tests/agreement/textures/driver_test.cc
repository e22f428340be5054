// The driver's twins of the runtime's functions, which share their arrays and objects.

#include <bit>

#include <cuda.h>
#include <warpcheck/warpcheck.h>

#include "agreement/textures/resource.h"
#include "support/device_array.h"

namespace warpcheck::agreement::textures {
namespace {

using testing::ElementsAre;

class Driver : public KernelTest {
 protected:
  test::DeviceArray<unsigned> memory{std::vector<unsigned>{10, 20, 30, 40}};
  CUdeviceptr device = reinterpret_cast<CUdeviceptr>(memory.data());
};

TEST_F(Driver, CopiesAndSamplesAnArray) {
  const CUDA_ARRAY_DESCRIPTOR line{
      .Width = 4, .Format = CU_AD_FORMAT_UNSIGNED_INT8, .NumChannels = 1};
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  CUarray& array = resource.res.array.hArray;
  ASSERT_EQ(cuArrayCreate(&array, &line), CUDA_SUCCESS);
  std::array<unsigned char, 4> texels = {0, 255, 51, 7};
  ASSERT_EQ(cuMemcpyHtoA(array, 0, texels.data(), 3), CUDA_SUCCESS);
  ASSERT_EQ(cuMemcpyDtoA(array, 3, device, 1), CUDA_SUCCESS);
  ASSERT_EQ(cuMemcpyAtoH(texels.data(), array, 1, 3), CUDA_SUCCESS);
  EXPECT_THAT(texels, ElementsAre(255, 51, 10, 7));

  // Unlike the runtime, the driver reads integers as floats unless it is told otherwise.
  for (const unsigned flags : {0, CU_TRSF_READ_AS_INTEGER}) {
    const CUDA_TEXTURE_DESC sampling{.flags = flags};
    CUtexObject texture = 0;
    ASSERT_EQ(cuTexObjectCreate(&texture, &resource, &sampling, nullptr), CUDA_SUCCESS);
    EXPECT_EQ(Results(Form::k1D, texture, {{std::bit_cast<unsigned>(1.5F)}})[0],
              flags == 0 ? std::bit_cast<unsigned>(1.0F) : 255);
    CUDA_TEXTURE_DESC kept{};
    ASSERT_EQ(cuTexObjectGetTextureDesc(&kept, texture), CUDA_SUCCESS);
    EXPECT_EQ(kept.flags, flags);
    EXPECT_EQ(cuTexObjectDestroy(texture), CUDA_SUCCESS);
  }
  EXPECT_EQ(cuMemcpyHtoA(array, 2, texels.data(), 3), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuArrayDestroy(array), CUDA_SUCCESS);
}

TEST_F(Driver, OffsetsOfACopyAreInBytes) {
  const Resource plane({{2, 2, 0}}, {});
  const std::array<std::uint16_t, 8> host = {1, 2, 3, 4, 5, 6, 7, 8};
  const CUDA_MEMCPY2D copy{.srcXInBytes = 6,
                           .srcMemoryType = CU_MEMORYTYPE_HOST,
                           .srcHost = host.data(),
                           .srcPitch = sizeof host,
                           .dstXInBytes = 4,
                           .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                           .dstArray = reinterpret_cast<CUarray>(plane.array()),
                           .WidthInBytes = 4,
                           .Height = 1};
  ASSERT_EQ(cuMemcpy2D(&copy), CUDA_SUCCESS);
  EXPECT_EQ(plane.Contents()[1], 0x00050004);
}

TEST_F(Driver, ReadsLinearMemory) {
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_LINEAR};
  resource.res.linear = {device, CU_AD_FORMAT_UNSIGNED_INT32, 2, memory.bytes()};
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject texture = 0;
  ASSERT_EQ(cuTexObjectCreate(&texture, &resource, &sampling, nullptr), CUDA_SUCCESS);
  EXPECT_EQ(Results(Form::kFetch1D, texture, {{1}})[1], 40);
  CUDA_RESOURCE_DESC kept{};
  ASSERT_EQ(cuTexObjectGetResourceDesc(&kept, texture), CUDA_SUCCESS);
  EXPECT_EQ(kept.res.linear.devPtr, device);
  EXPECT_EQ(kept.res.linear.numChannels, 2);
  EXPECT_EQ(cudaDestroyTextureObject(texture), cudaSuccess);
}

TEST_F(Driver, MakesASurfaceOfALevel) {
  CUDA_ARRAY3D_DESCRIPTOR shape{8, 4, 0, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_SURFACE_LDST};
  CUmipmappedArray levels = nullptr;
  ASSERT_EQ(cuMipmappedArrayCreate(&levels, &shape, 2), CUDA_SUCCESS);
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  ASSERT_EQ(cuMipmappedArrayGetLevel(&resource.res.array.hArray, levels, 1), CUDA_SUCCESS);
  ASSERT_EQ(cuArray3DGetDescriptor(&shape, resource.res.array.hArray), CUDA_SUCCESS);
  EXPECT_EQ(shape.Width, 4);
  EXPECT_EQ(shape.Format, CU_AD_FORMAT_FLOAT);
  CUsurfObject surface = 0;
  ASSERT_EQ(cuSurfObjectCreate(&surface, &resource), CUDA_SUCCESS);
  Results(Form::kStoreOrTrap, surface, {{0, 0, 0}});
  EXPECT_EQ(Results(Form::kLoadOrTrap, surface, {{0, 0}})[0], StoredHash({}));
  EXPECT_EQ(cuSurfObjectDestroy(surface), CUDA_SUCCESS);
  EXPECT_EQ(cuMipmappedArrayDestroy(levels), CUDA_SUCCESS);

  CUarray array = nullptr;
  shape.NumChannels = 3;
  EXPECT_EQ(cuArray3DCreate(&array, &shape), CUDA_ERROR_INVALID_VALUE);
}

}  // namespace
}  // namespace warpcheck::agreement::textures

// What the model says of a kernel that misuses an object, and of what it cannot do itself. A GPU
// would read rubbish or lose its context, so these tests are the model's alone.

#include <warpcheck/warpcheck.h>

#include "agreement/textures/resource.h"
#include "support/device_array.h"
#include "support/tagged_line.h"

namespace warpcheck::agreement::textures {
namespace {

using test::CheckCuda;
using testing::AllOf;
using testing::HasSubstr;

class Faults : public KernelTest {
 protected:
  void SetUp() override {
    if (!internal::RunsOnModel()) GTEST_SKIP() << "Only the model reports these.";
  }
  void TearDown() override { cudaGetLastError(); }

  static std::string ErrorOf(const std::function<void()>& work) {
    try {
      static_cast<void>(Measure(work));
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  }

  static std::string FaultOf(Form form, std::uint64_t object, uint4 operands = {}) {
    const test::DeviceArray<uint4> words(std::vector{operands});
    return ErrorOf([&] { Apply(form, object, words.data(), words.data(), 1); });
  }

  static cudaTextureObject_t TextureOver(const cudaResourceDesc& resource) {
    const cudaTextureDesc sampling{};
    cudaTextureObject_t texture = 0;
    CheckCuda(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
  }

  Resource plane{{{8, 4, 0}, cudaResourceTypeArray, cudaArraySurfaceLoadStore}, {}};
};

TEST_F(Faults, BadHandles) {
  EXPECT_THAT(FaultOf(Form::k2D, 0),
              AllOf(HasSubstr("kernels.cu:"), HasSubstr("texture object 0x0 was never created")));
  EXPECT_THAT(FaultOf(Form::kLoad2D, 0xDEADBEEF00), HasSubstr("was never created"));
  EXPECT_THAT(FaultOf(Form::k2D, plane.Surface()), HasSubstr("is in fact a surface object"));
  const cudaTextureObject_t texture = TextureOver(plane.description());
  CheckCuda(cudaDestroyTextureObject(texture));
  EXPECT_THAT(FaultOf(Form::k2D, texture), HasSubstr("has been destroyed"));
}

TEST_F(Faults, FreedMemory) {
  const test::DeviceArray<uint4> words(std::vector{uint4{}});
  for (const auto type : {cudaResourceTypeArray, cudaResourceTypePitch2D}) {
    const cudaTextureObject_t texture = TextureOver(Resource({{8, 4, 0}, type}, {}).description());
    EXPECT_THAT(ErrorOf([&] { Apply(Form::k2D, texture, words.data(), words.data(), 1); }),
                HasSubstr("that has been freed"));
    CheckCuda(cudaDestroyTextureObject(texture));
  }
}

TEST_F(Faults, ATextureThatOutgrowsItsMemory) {
  const test::DeviceArray<float> memory(100);
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {memory.data(), Format().description(), 4096};
  const cudaTextureObject_t texture = TextureOver(resource);
  EXPECT_EQ(FaultOf(Form::kFetch1D, texture, {99}), "no error");
  EXPECT_THAT(FaultOf(Form::kFetch1D, texture, {100}),
              HasSubstr("offset 400 of an allocation of 400 bytes"));
  CheckCuda(cudaDestroyTextureObject(texture));
}

TEST_F(Faults, ATextureOfNoRows) {
  const test::DeviceArray<float> memory(128);
  cudaResourceDesc resource{cudaResourceTypePitch2D};
  resource.res.pitch2D = {memory.data(), Format().description(), 4, 0, 512};
  const cudaTextureObject_t texture = TextureOver(resource);
  EXPECT_THAT(FaultOf(Form::k2D, texture), HasSubstr("has no texels"));
  CheckCuda(cudaDestroyTextureObject(texture));
}

TEST_F(Faults, SurfaceAccessesThatTrap) {
  const test::TaggedLine line(WARPCHECK_SOURCE_DIR "/tests/agreement/textures/kernels.cu", "trap");
  const cudaSurfaceObject_t surface = plane.Surface();
  EXPECT_EQ(FaultOf(Form::kLoadOrTrap, surface, {28, 3}), "no error");
  EXPECT_THAT(FaultOf(Form::kLoadOrTrap, surface, {32, 3}),
              AllOf(HasSubstr(line.place), HasSubstr("4 bytes at (32, 3, 0)")));
  EXPECT_THAT(FaultOf(Form::kStoreOrTrap, surface, {0, 4}), HasSubstr("Out-of-bounds surface"));
  EXPECT_THAT(FaultOf(Form::kStoreOrTrap, surface, {3, 0}), HasSubstr("x is in bytes"));
}

TEST_F(Faults, ACopyInAGraphAfterItsArrayIsFreed) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  float value = 0;
  {
    const Resource line({{1, 0, 0}}, {});
    const cudaMemcpy3DParms copy{.srcPtr = {&value, 4, 4, 1},
                                 .dstArray = line.array(),
                                 .extent = {1, 1, 1},
                                 .kind = cudaMemcpyDefault};
    cudaGraphNode_t node = nullptr;
    CheckCuda(cudaGraphCreate(&graph, 0));
    CheckCuda(cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy));
    CheckCuda(cudaGraphInstantiate(&instance, graph, 0));
    CheckCuda(cudaGraphLaunch(instance, nullptr));
    EXPECT_THAT(line.Contents(), testing::ElementsAre(0));
  }
  EXPECT_EQ(cudaGraphLaunch(instance, nullptr), cudaErrorInvalidValue);
  CheckCuda(cudaGraphExecDestroy(instance));
  CheckCuda(cudaGraphDestroy(graph));
}

TEST_F(Faults, UnknownResultsAreRefused) {
  Resource integers({{8, 4, 0}, cudaResourceTypeMipmappedArray, 0, 2},
                    {cudaChannelFormatKindSigned, 8});
  const cudaTextureObject_t blended =
      integers.Texture({.normalizedCoords = 1, .mipmapFilterMode = cudaFilterModeLinear});
  EXPECT_THAT(FaultOf(Form::kLod2D, blended), HasSubstr("mipmap that is read as integers"));
  EXPECT_THAT(FaultOf(Form::kLevelSize, blended, {2}), HasSubstr("a level that is missing"));
  EXPECT_THAT(FaultOf(Form::kFetch1D, plane.Texture()), HasSubstr("with another geometry"));
  Resource cube({{4, 4, 6}, cudaResourceTypeArray, cudaArrayCubemap}, {});
  EXPECT_THAT(FaultOf(Form::kTextureSize, cube.Texture()), HasSubstr("the depth of a cubemap"));
  Resource buffer({{8, 0, 0}, cudaResourceTypeLinear}, {});
  EXPECT_THAT(FaultOf(Form::kTextureSize, buffer.Texture()), HasSubstr("the height or depth"));
}

TEST_F(Faults, RefusalsNameWhatIsMissing) {
  EXPECT_THAT(FaultOf(Form::kGradient2D, plane.Texture()), HasSubstr("tex.grad.2d"));
  EXPECT_THAT(FaultOf(Form::k3D, plane.Texture()), HasSubstr("a 3D access to a 2D texture"));
  EXPECT_THAT(FaultOf(Form::k1D, Resource({{8, 0, 0}, cudaResourceTypeLinear}, {}).Texture()),
              HasSubstr("anything but tex1Dfetch"));
  EXPECT_THAT(FaultOf(Form::kFetch2D, plane.Texture(), {8, 0}),
              HasSubstr("integer coordinates outside"));
  const auto refusal_of = [](const Shape& shape, const Format& format, const cudaTextureDesc& how) {
    const Resource resource(shape, format);
    cudaTextureObject_t never = 0;
    return ErrorOf(
        [&] { cudaCreateTextureObject(&never, &resource.description(), &how, nullptr); });
  };
  constexpr auto kLinear = cudaFilterModeLinear;
  EXPECT_THAT(refusal_of({{8, 4, 0}, cudaResourceTypeMipmappedArray, 0, 2}, {}, {}),
              HasSubstr("mipmap without"));
  EXPECT_THAT(refusal_of({{4, 4, 6}, cudaResourceTypeArray, cudaArrayCubemap}, {},
                         {.filterMode = kLinear, .seamlessCubemap = 1}),
              HasSubstr("seamless"));
  const cudaTextureDesc sampling{};
  const cudaResourceViewDesc view{};
  cudaTextureObject_t texture = 0;
  EXPECT_THAT(
      ErrorOf([&] { cudaCreateTextureObject(&texture, &plane.description(), &sampling, &view); }),
      HasSubstr("cudaResourceViewDesc"));
  const cudaChannelFormatDesc compressed{8, 8, 8, 8, cudaChannelFormatKindUnsignedBlockCompressed1};
  cudaArray_t array = nullptr;
  EXPECT_THAT(ErrorOf([&] { cudaMallocArray(&array, &compressed, 8, 8, 0); }),
              HasSubstr("block-compressed"));
}

}  // namespace
}  // namespace warpcheck::agreement::textures

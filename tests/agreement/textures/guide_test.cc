// The formulas of the CUDA Programming Guide, worked out on the host. They need no record, and hold
// on any GPU.

#include <algorithm>
#include <bit>
#include <cmath>

#include <warpcheck/warpcheck.h>

#include "agreement/scramble.h"
#include "agreement/textures/resource.h"
#include "support/device_array.h"

namespace warpcheck::agreement::textures {
namespace {

constexpr std::array<int, 3> kSize = {8, 4, 2};
constexpr float kBorder = 0.75F;

using Position = std::array<int, 3>;

class Guide : public KernelTest {
 protected:
  float TexelAt(Position at, cudaTextureAddressMode mode) const {
    for (int axis = 0; axis < 3; ++axis) {
      const int size = kSize[axis];
      int& index = at[axis];
      if (mode == cudaAddressModeBorder && (index < 0 || index >= size)) return kBorder;
      if (mode == cudaAddressModeWrap) index = (index + 4 * size) % size;
      while (mode == cudaAddressModeMirror && (index < 0 || index >= size)) {
        index = (index < 0 ? -1 : 2 * size - 1) - index;
      }
      index = std::clamp(index, 0, size - 1);
    }
    return std::bit_cast<float>(texels[(at[2] * kSize[1] + at[1]) * kSize[0] + at[0]]);
  }

  // Positions are in quarters of a texel, so that no weight is rounded.
  double Blend(const Position& quarters, cudaTextureAddressMode mode) const {
    double sum = 0;
    for (int corner = 0; corner < 8; ++corner) {
      Position at{};
      double weight = 1;
      for (int axis = 0; axis < 3; ++axis) {
        const double position = quarters[axis] / 4.0 - 0.5;
        at[axis] = static_cast<int>(std::floor(position)) + (corner >> axis & 1);
        weight *= 1 - std::abs(position - at[axis]);
      }
      sum += weight * TexelAt(at, mode);
    }
    return sum;
  }

  Resource volume{{{8, 4, 2}, cudaResourceTypeArray, cudaArraySurfaceLoadStore}, {}};
  std::vector<std::uint32_t> texels = volume.Contents();
};

TEST_F(Guide, FiltersAndAddressModes) {
  std::vector<Position> positions(200);
  std::vector<uint4> operands;
  for (Position& quarters : positions) {
    std::array<float, 4> coordinates{};
    for (int axis = 0; axis < 3; ++axis) {
      const int across = 4 * kSize[axis];
      quarters[axis] =
          static_cast<int>(Scramble(3 * operands.size() + axis) % 997) % (2 * across) - across / 2;
      coordinates[axis] = static_cast<float>(quarters[axis]) / static_cast<float>(across);
    }
    operands.push_back(std::bit_cast<uint4>(coordinates));
  }
  for (const auto mode :
       {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder}) {
    cudaTextureDesc sampling{
        .addressMode = {mode, mode, mode}, .borderColor = {kBorder}, .normalizedCoords = 1};
    const auto nearest = Results(Form::k3D, volume.Texture(sampling), operands);
    sampling.filterMode = cudaFilterModeLinear;
    const auto blended = Results(Form::k3D, volume.Texture(sampling), operands);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const auto [x, y, z] = positions[i];
      SCOPED_TRACE(testing::Message() << "mode " << mode << " at " << x << ", " << y << ", " << z);
      ASSERT_EQ(std::bit_cast<float>(nearest[4 * i]), TexelAt({x >> 2, y >> 2, z >> 2}, mode));
      // The texels are below 2, where floats are 2^-23 apart.
      ASSERT_NEAR(std::bit_cast<float>(blended[4 * i]), Blend(positions[i], mode), 0x1p-23);
    }
  }
}

float RedOf(Form form, cudaTextureObject_t texture, std::array<float, 4> operands) {
  return std::bit_cast<float>(Results(form, texture, {std::bit_cast<uint4>(operands)})[0]);
}

TEST_F(Guide, NarrowChannelsBecomeFloats) {
  const auto read = [](const Format& format, std::uint16_t bits, const cudaTextureDesc& sampling) {
    Resource texel({{1, 0, 0}}, format);
    test::CheckCuda(cudaMemcpy2DToArray(texel.array(), 0, 0, &bits, 2, format.bytes(), 1,
                                        cudaMemcpyHostToDevice));
    return RedOf(Form::k1D, texel.Texture(sampling), {});
  };
  cudaTextureDesc fractions{.readMode = cudaReadModeNormalizedFloat};
  EXPECT_EQ(read({.bits = 16}, 0xC100, {}), -2.5F);
  EXPECT_EQ(read({.bits = 16}, 0x0001, {}), 0x1p-24F);
  EXPECT_FLOAT_EQ(read({cudaChannelFormatKindUnsigned, 8}, 51, fractions), 0.2F);
  EXPECT_EQ(read({cudaChannelFormatKindSigned, 16}, 0x8000, fractions), -1);
  EXPECT_EQ(std::bit_cast<int>(read({cudaChannelFormatKindSigned, 8}, 0xFE, {})), -2);
  fractions.sRGB = 1;  // Graphics APIs allow the conversion an error of half an 8-bit step.
  EXPECT_NEAR(read({cudaChannelFormatKindUnsigned, 8}, 128, fractions), 0.2159, 0.002);
}

TEST_F(Guide, GatherGoesRoundTheSquare) {
  Resource plane({{8, 4, 0}, cudaResourceTypeArray, cudaArrayTextureGather}, {});
  const std::vector<std::uint32_t> all = plane.Contents();
  EXPECT_THAT(Results(Form::kGatherRed, plane.Texture(),
                      {std::bit_cast<uint4>(std::array{3.0F, 2.0F, 0.0F, 0.0F})}),
              testing::ElementsAre(all[18], all[19], all[11], all[10]));
}

// Each direction has s = 0.5 and t = -0.5 on its face, by the Guide's table.
TEST_F(Guide, ADirectionPicksAFaceOfACube) {
  Resource cube({{2, 2, 6}, cudaResourceTypeArray, cudaArrayCubemap}, {});
  const std::vector<std::uint32_t> all = cube.Contents();
  const cudaTextureObject_t texture = cube.Texture({.normalizedCoords = 1});
  const std::array<float, 4> directions[] = {{2, 1, -1}, {-2, 1, 1}, {1, 2, -1},
                                             {1, -2, 1}, {1, 1, 2},  {-1, 1, -2}};
  for (int face = 0; face < 6; ++face) {
    EXPECT_EQ(RedOf(Form::kCube, texture, directions[face]),
              std::bit_cast<float>(all[4 * face + 1]))
        << face;
  }
}

TEST_F(Guide, LevelsOfAMipmapBlend) {
  Resource mipmap({{4, 0, 0}, cudaResourceTypeMipmappedArray, 0, 3}, {});
  cudaArray_t middle = nullptr;
  float stored = 0;
  test::CheckCuda(cudaGetMipmappedArrayLevel(&middle, mipmap.description().res.mipmap.mipmap, 1));
  test::CheckCuda(cudaMemcpy2DFromArray(&stored, 4, middle, 4, 0, 4, 1, cudaMemcpyDeviceToHost));
  const cudaTextureObject_t texture = mipmap.Texture({.normalizedCoords = 1,
                                                      .mipmapFilterMode = cudaFilterModeLinear,
                                                      .maxMipmapLevelClamp = 2,
                                                      .disableTrilinearOptimization = 1});
  const auto at_level = [&](float level) {
    return RedOf(Form::kLod1D, texture, {0.8F, 0, 0, level});
  };
  EXPECT_EQ(at_level(1), stored);
  EXPECT_NEAR(at_level(1.25F), 0.75 * stored + 0.25 * at_level(2), 0x1p-23);
}

TEST_F(Guide, SurfacesReduce) {
  const std::vector<uint4> operands = {{4, 1, 0xF000000F}, {4, 1, 6}};
  const auto after = [&](Form form) {
    Resource plane({{2, 2, 0}, cudaResourceTypeArray, cudaArraySurfaceLoadStore},
                   {cudaChannelFormatKindSigned});
    const unsigned five = 5;
    test::CheckCuda(
        cudaMemcpy2DToArray(plane.array(), 4, 1, &five, 4, 4, 1, cudaMemcpyHostToDevice));
    Results(form, plane.Surface(), operands);
    return plane.Contents()[3];
  };
  EXPECT_EQ(after(Form::kAdd), 0xF000001A);
  EXPECT_EQ(after(Form::kMinSigned), 0xF000000F);
  EXPECT_EQ(after(Form::kMaxUnsigned), 0xF000000F);
  EXPECT_EQ(after(Form::kAnd), 4);
  EXPECT_EQ(after(Form::kOr), 0xF000000F);
}

TEST_F(Guide, SurfacesClampOrGiveZero) {
  const cudaSurfaceObject_t surface = volume.Surface();
  const std::vector<uint4> operands = {{12, 2, 1}, {32, 2, 1}, {12, ~0U, 5}};
  const auto clamped = Results(Form::kLoad3DClamped, surface, operands);
  const auto zeroed = Results(Form::kLoad3D, surface, operands);
  using testing::ElementsAre;
  EXPECT_THAT((std::array{clamped[0], clamped[4], clamped[8]}),
              ElementsAre(texels[51], texels[55], texels[35]));
  EXPECT_THAT((std::array{zeroed[0], zeroed[4], zeroed[8]}), ElementsAre(texels[51], 0, 0));

  Results(Form::kStore3D, surface, operands);
  texels[51] = StoredHash(operands[0]);
  EXPECT_EQ(volume.Contents(), texels);
}

}  // namespace
}  // namespace warpcheck::agreement::textures

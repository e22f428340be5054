// Arguments for the driver's encoders, on both sides of each of their limits.

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "agreement/tma/cases.h"
#include "agreement/tma/draw.h"

namespace warpcheck::agreement::tma {
namespace {

constexpr int kEdgeMaps = 2000;

constexpr std::uint64_t Power(int exponent) { return std::uint64_t{1} << exponent; }

MapSpec OrdinaryMap(Draw& draw) {
  MapSpec map{.is_im2col = draw.Between(0, 1) == 1};
  map.type = draw.Between(0, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ);
  map.rank = draw.Between(map.is_im2col ? 3 : 1, 5);
  map.interleave = map.rank >= 3 ? draw.OneOf({0, 0, 0, 1, 2}) : 0;
  map.swizzle = draw.OneOf({0, 0, 1, 3});
  map.l2_promotion = draw.Between(0, 3);
  for (auto& size : map.sizes) size = draw.OneOf({7, 16, 32, 100});
  for (auto& stride : map.strides) stride = draw.OneOf({32, 256, 4096, 1 << 20});
  for (auto& size : map.box) size = draw.Between(1, 5);
  for (auto& offset : map.lower_corner) offset = draw.Between(-2, 1);
  for (auto& offset : map.upper_corner) offset = draw.Between(-2, 1);
  map.box[0] = 16;
  return map;
}

void PushOneArgument(Draw& draw, MapSpec& map) {
  using U64 = std::uint64_t;
  const int axis = draw.OneOf({0, 0, 1, 1, 2, 3, 4});
  const int corner =
      draw.OneOf({-32769, -32768, 32767, 32768, -129, -128, 127, 128, -17, -16, 15, 16, -7, 7, 6});
  switch (draw.Between(0, 13)) {
    case 0:
      map.type = draw.Between(0, 15);
      return;
    case 1:
      map.rank = draw.Between(0, 6);
      return;
    case 2:
      map.offset = draw.OneOf<U64>({4, 8, 16, 32, 48, Power(48), Power(56), Power(57), Power(62)});
      return;
    case 3:
      map.sizes[axis] = draw.OneOf<U64>({0, 1, 2, Power(31), Power(32), Power(32) + 1});
      return;
    case 4:
      map.strides[axis % 4] =
          draw.OneOf<U64>({0, 8, 16, 24, 48, Power(36) + 32, Power(40) - 32, Power(40)});
      return;
    case 5:
      map.box[axis] = draw.OneOf({0, 1, 2, 3, 4, 8, 12, 24, 32, 64, 128, 256, 257, 1024, 1025});
      return;
    case 6:
      for (auto& size : map.box) size = draw.OneOf({1, 4, 16, 57, 228, 229, 256});
      return;
    case 7:
      map.steps[axis] = draw.OneOf({0, 2, 3, 8, 9});
      return;
    case 8:
      map.interleave = draw.Between(0, 3);
      return;
    case 9:
      map.swizzle = draw.Between(0, 7);
      return;
    case 10:
      map.fill = 1;
      return;
    case 11:
      map.lower_corner[axis % 3] = corner;
      return;
    default:
      map.upper_corner[axis % 3] = corner;
  }
}

}  // namespace

std::vector<MapSpec> EdgeMaps() {
  Draw draw(/*seed=*/0);
  std::vector<MapSpec> maps;
  while (maps.size() < kEdgeMaps) {
    MapSpec& map = maps.emplace_back(OrdinaryMap(draw));
    for (int pushes = draw.Between(1, 3); pushes > 0; --pushes) PushOneArgument(draw, map);
  }
  return maps;
}

std::string Describe(const MapSpec& map) {
  const std::string corners =
      fmt::format("im2col from {} to {}", map.lower_corner, map.upper_corner);
  return fmt::format(
      "{}, type {}, rank {}, offset {}, sizes {}, strides {}, box {}, steps {}, interleave {}, "
      "swizzle {}, fill {}",
      map.is_im2col ? corners : "tiled", map.type, map.rank, map.offset, map.sizes, map.strides,
      map.box, map.steps, map.interleave, map.swizzle, map.fill);
}

}  // namespace warpcheck::agreement::tma

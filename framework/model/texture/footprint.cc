#include "model/texture/footprint.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpcheck::internal::model {
namespace {

constexpr S64 kOutside = -1;

// A point in one level of a texture. In a layered texture or a cubemap, `slice` stands for z.
struct Point {
  std::array<float, 3> coordinates{};
  std::array<int, 3> offsets{};
  int axes = 2;
  S64 slice = 0;
};

// Two neighbouring texels along one axis, and the weight of the second.
struct Neighbours {
  std::array<S64, 2> indices{};
  int fraction = 0;
};

S64 Modulo(S64 value, S64 period) { return (value % period + period) % period; }

S64 ApplyAddressMode(S64 index, S64 size, AddressMode mode) {
  if (index >= 0 && index < size) return index;
  switch (mode) {
    case AddressMode::kWrap:
      return Modulo(index, size);
    case AddressMode::kClamp:
      return std::clamp<S64>(index, 0, size - 1);
    case AddressMode::kMirror:
      return std::min(Modulo(index, 2 * size), Modulo(-1 - index, 2 * size));
    default:
      return kOutside;
  }
}

// The fractional bits that a normalised coordinate keeps. A long axis has more, and then so have x
// and y. The step in depth was only found to lie between 1,001 and 5,003.
int CoordinateBits(int axis, const Point& point, const TexelBox& box) {
  const int for_depth = point.axes == 3 && box.size[2] > 2048 ? 22 : 21;
  if (axis == 2) return for_depth;
  const U32 longest = std::max(box.size[0], box.size[1]);
  return longest > 65536 ? 23 : longest > 8192 ? 22 : for_depth;
}

// A coordinate in texels. It is small enough for fixed-point arithmetic.
double InTexels(int axis, const Point& point, const TexelBox& box, bool is_normalised) {
  constexpr double kFarOutside = 1 << 30;
  const float coordinate = point.coordinates[axis];
  const bool is_zero = std::isnan(coordinate) || std::fpclassify(coordinate) == FP_SUBNORMAL;
  const double value = is_zero ? 0 : std::clamp<double>(coordinate, -kFarOutside, kFarOutside);
  if (!is_normalised) return value;
  // A normalised coordinate is cut to fixed point before it is scaled.
  const double steps = 1 << CoordinateBits(axis, point, box);
  return std::floor(value * steps) / steps * box.size[axis];
}

Neighbours NeighboursAlong(int axis, const Point& point, const TexelBox& box,
                           const Sampler& sampler, bool blends) {
  if (axis >= point.axes) return {.indices = {axis == 2 ? point.slice : 0}};
  const U32 size = box.size[axis];
  const AddressMode mode = sampler.address_modes[axis];
  const double position = InTexels(axis, point, box, sampler.is_normalised) + point.offsets[axis];
  if (!blends) {
    const S64 nearest = ApplyAddressMode(static_cast<S64>(std::floor(position)), size, mode);
    return {.indices = {nearest, nearest}};
  }
  // A texel's value lies at its centre.
  const auto fixed = static_cast<S64>(std::floor((position - 0.5) * kWholeWeight + 0.5));
  const S64 first = fixed >> kWeightBits;
  // It is the position that is clamped, so beyond the outermost centres one texel has all the
  // weight.
  if (mode == AddressMode::kClamp && (first < 0 || first + 1 >= size)) {
    const S64 edge = ApplyAddressMode(first, size, mode);
    return {.indices = {edge, edge}};
  }
  return {.indices = {ApplyAddressMode(first, size, mode), ApplyAddressMode(first + 1, size, mode)},
          .fraction = static_cast<int>(fixed & (kWholeWeight - 1))};
}

const std::byte* TexelAt(const Texture& texture, const TexelBox& box, S64 x, S64 y, S64 z) {
  if (x == kOutside || y == kOutside || z == kOutside) return nullptr;
  return box.RowStart(y, z) + x * texture.format.bytes();
}

int ShareOf(int weight, int fraction) {
  return (weight * fraction + kWholeWeight / 2) >> kWeightBits;
}

// Divides a weight among a square's texels: first between its columns, and then within each. In
// one column the upper share is rounded, and in the other the lower.
std::array<int, kSquareTaps> SquareWeights(int weight, int x_fraction, int y_fraction) {
  const int right = ShareOf(weight, x_fraction);
  const int left = weight - right;
  const int first = ShareOf(left, kWholeWeight - y_fraction);
  const int last = ShareOf(right, y_fraction);
  return {first, right - last, left - first, last};
}

std::array<Neighbours, 3> NeighboursOf(const Point& point, const TexelBox& box,
                                       const Sampler& sampler, bool blends) {
  const auto along = [&](int axis) { return NeighboursAlong(axis, point, box, sampler, blends); };
  return {along(0), along(1), along(2)};
}

// Adds a square for each slice that takes part.
void AddLevel(const Texture& texture, const TexelBox& box, const Point& point, bool blends,
              int weight, Footprint& footprint) {
  const auto [x, y, z] = NeighboursOf(point, box, texture.sampler, blends);
  const int front = ShareOf(weight, kWholeWeight - z.fraction);
  for (int k = 0; k < (z.fraction != 0 ? 2 : 1); ++k) {
    const auto weights = SquareWeights(k == 0 ? front : weight - front, x.fraction, y.fraction);
    for (int corner = 0; corner < kSquareTaps; ++corner) {
      const int i = corner & 1;
      const int j = corner >> 1;
      footprint.Add({.texel = TexelAt(texture, box, x.indices[i], y.indices[j], z.indices[k]),
                     .weight = weights[corner],
                     .takes_part = (i == 0 || x.fraction != 0) && (j == 0 || y.fraction != 0)});
    }
  }
}

Footprint OneTexel(const std::byte* texel) {
  Footprint footprint;
  footprint.Add({.texel = texel, .weight = kWholeWeight, .takes_part = true});
  return footprint;
}

// A direction picks the face that its longest component points at, in the order +x, -x, +y, -y, +z
// and -z. The other two components give the point on that face.
Point PointOnCube(const std::array<float, 3>& direction) {
  const auto [x, y, z] = direction;
  const float longest = std::max({std::abs(x), std::abs(y), std::abs(z)});
  const int axis = std::abs(z) == longest ? 2 : std::abs(y) == longest ? 1 : 0;
  const int face = 2 * axis + (std::signbit(direction[axis]) ? 1 : 0);
  const float across[kCubeFaces] = {-z, z, x, x, x, -x};
  const float down[kCubeFaces] = {-y, -y, z, -z, -y, -y};
  const auto on_face = [&](float component) { return (component * (1 / longest) + 1) / 2; };
  return {.coordinates = {on_face(across[face]), on_face(down[face])}, .slice = face};
}

S64 LayerOf(const Texture& texture, U32 layer) {
  if (!IsLayered(texture.geometry)) return 0;
  const U32 slices = IsCube(texture.geometry) ? kCubeFaces : 1;
  return S64{std::min(layer, texture.levels[0].size[2] / slices - 1)} * slices;
}

Point PointOf(const Texture& texture, const Lookup& lookup) {
  const auto coordinates = std::bit_cast<std::array<float, 3>>(lookup.coordinates);
  // To the machine code, a line without layers is a plane of one row.
  Point point{.coordinates = coordinates,
              .offsets = lookup.offsets,
              .axes = texture.geometry == Geometry::k1D ? 2 : CoordinatesOf(texture.geometry)};
  if (IsCube(texture.geometry)) point = PointOnCube(coordinates);
  point.slice += LayerOf(texture, lookup.layer);
  return point;
}

// The level of detail, as a fixed-point number.
int LevelOf(const Texture& texture, float asked) {
  const Sampler& sampler = texture.sampler;
  const auto fixed = [](float level) {
    return static_cast<int>(std::clamp(std::isnan(level) ? 0 : level, -64.0F, 64.0F) *
                            kWholeWeight);
  };
  const int level =
      std::min(std::max(fixed(asked) + fixed(sampler.level_bias), fixed(sampler.lowest_level)),
               fixed(sampler.highest_level));
  return std::clamp(level, 0, static_cast<int>(texture.levels.size() - 1) * kWholeWeight);
}

}  // namespace

Footprint SampledFootprint(const Texture& texture, const Lookup& lookup) {
  const Sampler& sampler = texture.sampler;
  const Point point = PointOf(texture, lookup);
  int level = texture.levels.size() > 1 ? LevelOf(texture, lookup.level) : 0;
  if (!sampler.blends_levels) level = (level + kWholeWeight / 2) & -kWholeWeight;
  const int fraction = level % kWholeWeight;
  const TexelBox* finer = &texture.levels[level / kWholeWeight];
  if (!sampler.blends_texels && !sampler.blends_levels) {
    const auto [x, y, z] = NeighboursOf(point, *finer, sampler, /*blends=*/false);
    return OneTexel(TexelAt(texture, *finer, x.indices[0], y.indices[0], z.indices[0]));
  }

  Footprint footprint;
  AddLevel(texture, finer[0], point, sampler.blends_texels, kWholeWeight - fraction, footprint);
  if (fraction != 0) AddLevel(texture, finer[1], point, sampler.blends_texels, fraction, footprint);
  return footprint;
}

Footprint IndexedFootprint(const Texture& texture, const Lookup& lookup) {
  const TexelBox& box = texture.levels[0];
  // tex1Dfetch finds nothing in an array, and an index's layer is not clamped.
  if (texture.geometry == Geometry::k1D && !texture.is_buffer) return {};
  if (lookup.layer >= box.size[2]) return {};
  std::array<S64, 3> at{};
  for (int axis = 0; axis < 3; ++axis) {
    const S64 index = S64{static_cast<S32>(lookup.coordinates[axis])} + lookup.offsets[axis];
    at[axis] = ApplyAddressMode(index, box.size[axis], AddressMode::kBorder);
  }
  if (IsLayered(texture.geometry)) at[2] = lookup.layer;
  return OneTexel(TexelAt(texture, box, at[0], at[1], at[2]));
}

Footprint GatheredFootprint(const Texture& texture, const Lookup& lookup) {
  Footprint square;
  AddLevel(texture, texture.levels[0], PointOf(texture, lookup), /*blends=*/true, kWholeWeight,
           square);
  Footprint gathered;
  for (const int corner : {2, 3, 1, 0}) gathered.Add(square.taps()[corner]);
  return gathered;
}

}  // namespace warpcheck::internal::model

// A texture or a surface as a kernel sees it: where its texels are, and how they are read.
//
// A lookup has two steps. footprint.h finds the texels and their weights, and filtering.h turns
// those into the result. The CUDA Programming Guide gives their formulas. Their rounding
// was fitted to an H100's results, and tests/agreement/textures holds them to those.

#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "core/integers.h"

namespace warpcheck::internal::model {

// A texel is one element of a texture. It has 1, 2 or 4 channels, all of one type.
struct TexelFormat {
  enum class Kind { kSigned, kUnsigned, kFloat };  // In the order of cudaChannelFormatKind.

  Kind kind = Kind::kFloat;
  int bits = 32;  // Of each channel.
  int channels = 1;

  bool is_signed() const { return kind == Kind::kSigned; }
  U32 bytes() const { return bits / 8 * channels; }
};

// How a texture's texels are arranged, which is also what an instruction's modifier names.
enum class Geometry { k1D, k2D, k3D, kLayered1D, kLayered2D, kCube, kLayeredCube };

inline constexpr int kCubeFaces = 6;

constexpr bool IsCube(Geometry geometry) { return geometry >= Geometry::kCube; }
constexpr bool IsLayered(Geometry geometry) {
  return geometry >= Geometry::kLayered1D && geometry != Geometry::kCube;
}

// How many coordinates an instruction gives, apart from a layer.
constexpr int CoordinatesOf(Geometry geometry) {
  if (geometry == Geometry::k1D || geometry == Geometry::kLayered1D) return 1;
  return geometry == Geometry::k2D || geometry == Geometry::kLayered2D ? 2 : 3;
}

// A box of texels in memory, row after row. Layers and the faces of cubes are its slices.
struct TexelBox {
  std::byte* start = nullptr;
  std::array<U32, 3> size{};  // Texels in a row, rows in a slice, and slices.
  U64 row_pitch = 0;          // In bytes.

  U64 slice_pitch() const { return row_pitch * size[1]; }
  std::byte* RowStart(U64 y, U64 z) const { return start + y * row_pitch + z * slice_pitch(); }
};

// What a coordinate outside the texture reads. In the order of cudaTextureAddressMode.
enum class AddressMode { kWrap, kClamp, kMirror, kBorder };

// How a texture is read.
struct Sampler {
  std::array<AddressMode, 3> address_modes{};
  std::array<U32, 4> border{};   // The border colour, from StoredBorder.
  bool is_normalised = false;    // Coordinates run from 0 to 1.
  bool blends_texels = false;    // Linear filtering.
  bool reads_fractions = false;  // Integers are read as floats from 0 or -1 to 1.
  bool is_srgb = false;          // Colours are converted from sRGB to linear.
  bool blends_levels = false;    // Linear filtering between the levels of a mipmap.
  float level_bias = 0;
  float lowest_level = 0;
  float highest_level = 0;
};

struct Texture {
  TexelFormat format;
  Geometry geometry = Geometry::k1D;
  std::vector<TexelBox> levels;  // One, unless it is a mipmap.
  Sampler sampler;
  bool is_surface = false;
  bool is_buffer = false;  // It is over linear memory, and can only be read by index.
  // Set if the texels are in a CUDA array. It expires when that is freed.
  std::optional<std::weak_ptr<void>> array;
};

}  // namespace warpcheck::internal::model

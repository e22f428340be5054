// What the instructions return and store, bit for bit.

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <limits>

#include <fmt/core.h>
#include <warpcheck/warpcheck.h>

#include "agreement/scramble.h"
#include "agreement/textures/record.h"
#include "agreement/textures/resource.h"

namespace warpcheck::agreement::textures {
namespace {

constexpr int kLookups = 256;
constexpr auto kSigned = cudaChannelFormatKindSigned;
constexpr auto kUnsigned = cudaChannelFormatKindUnsigned;
constexpr auto kFloat = cudaChannelFormatKindFloat;

struct Geometry {
  const char* name;
  Shape shape;
  Form form;
};

constexpr Geometry kLine{"1d", {{37, 0, 0}}, Form::k1D};
constexpr Geometry kPlane{"2d", {{19, 8, 0}}, Form::k2D};
constexpr Geometry kVolume{"3d", {{7, 4, 5}}, Form::k3D};
constexpr Geometry kPitched{"pitched", {{19, 8, 0}, cudaResourceTypePitch2D}, Form::k2D};
constexpr Geometry kLines{
    "a1d", {{37, 0, 3}, cudaResourceTypeArray, cudaArrayLayered}, Form::kLayered1D};
constexpr Geometry kPlanes{
    "a2d", {{19, 8, 3}, cudaResourceTypeArray, cudaArrayLayered}, Form::kLayered2D};

// The number-th of a fixed sequence of values between the bounds.
float Between(double low, double high, int number) {
  return static_cast<float>(low + (high - low) * Fraction(Scramble(number)));
}

unsigned Bits(float value) { return std::bit_cast<unsigned>(value); }
unsigned Floor(float value) { return static_cast<int>(std::floor(value)); }

// Coordinates that reach past each edge by `margin` times the size, and layers from -1 to 3.
std::vector<uint4> Coordinates(const cudaExtent& size, double margin = 0.3) {
  std::vector<uint4> operands;
  for (int i = 0; i < 4 * kLookups; i += 4) {
    const auto along = [&](int axis, std::size_t length) {
      return Bits(Between(-margin, 1 + margin, i + axis) * static_cast<float>(length));
    };
    operands.push_back({along(0, size.width), along(1, size.height), along(2, size.depth),
                        Floor(Between(-1, 4, i + 3))});
  }
  return operands;
}

std::vector<uint4> Normalised(double margin = 1.5) { return Coordinates({1, 1, 1}, margin); }

// The same as whole numbers, with x in steps of `step`.
std::vector<uint4> Indices(const cudaExtent& size, unsigned step = 1, double margin = 0.3) {
  std::vector<uint4> operands = Coordinates(size, margin);
  for (uint4& each : operands) {
    for (unsigned* word : {&each.x, &each.y, &each.z}) *word = Floor(std::bit_cast<float>(*word));
    each.x *= step;
  }
  return operands;
}

cudaTextureDesc Sampling(int filter, int address_mode = cudaAddressModeClamp, int normalised = 0) {
  const auto mode = static_cast<cudaTextureAddressMode>(address_mode);
  cudaTextureDesc sampling{};
  std::ranges::fill(sampling.addressMode, mode);
  std::ranges::copy(std::array{0.3F, -0.7F, 2.5F, 0.001F}, sampling.borderColor);
  sampling.filterMode = static_cast<cudaTextureFilterMode>(filter);
  sampling.normalizedCoords = normalised;
  return sampling;
}

void ExpectResults(const std::string& name, Form form, std::uint64_t object,
                   const std::vector<uint4>& operands) {
  ExpectRecorded(name, Digest(Results(form, object, operands)));
}

using Values = KernelTest;

TEST_F(Values, AddressModes) {
  for (const Geometry& geometry : {kLine, kPlane, kVolume, kPitched, kLines, kPlanes}) {
    Resource resource(geometry.shape, {});
    for (const int filter : {0, 1}) {
      for (const int normalised : {0, 1}) {
        for (const int mode : {0, 1, 2, 3}) {
          const cudaTextureDesc sampling = Sampling(filter, mode, normalised);
          ExpectResults(fmt::format("{} filter {} normalised {} mode {}", geometry.name, filter,
                                    normalised, mode),
                        geometry.form, resource.Texture(sampling),
                        normalised != 0 ? Normalised() : Coordinates(geometry.shape.extent));
        }
      }
    }
  }
}

TEST_F(Values, EachAxisHasItsOwnMode) {
  cudaTextureDesc sampling = Sampling(cudaFilterModeLinear, cudaAddressModeWrap, 1);
  sampling.addressMode[1] = cudaAddressModeBorder;
  sampling.addressMode[2] = cudaAddressModeMirror;
  ExpectResults("3d mixed modes", Form::k3D, Resource(kVolume.shape, {}).Texture(sampling),
                Normalised(0.5));
}

// Each coordinate is within a few ulps of a step of the weights.
TEST_F(Values, LongAxesHaveMorePreciseCoordinates) {
  const cudaExtent sizes[] = {{1000, 1, 0},  {4099, 1, 0},   {8191, 1, 0},  {8195, 1, 0},
                              {16383, 1, 0}, {16387, 1, 0},  {32767, 1, 0}, {32771, 1, 0},
                              {65535, 1, 0}, {100003, 1, 0}, {3, 20011, 0}, {20011, 3, 0},
                              {3, 3, 1001},  {3, 3, 5003},   {9001, 3, 3}};
  for (const cudaExtent& size : sizes) {
    std::vector<uint4> operands = Normalised(0);
    for (uint4& each : operands) {
      for (const auto& [word, length] :
           {std::pair(&each.x, size.width), {&each.y, size.height}, {&each.z, size.depth}}) {
        const double steps = 256.0 * static_cast<double>(std::max<std::size_t>(length, 1));
        const double edge = (std::floor(std::bit_cast<float>(*word) * steps) + 0.5) / steps;
        *word = Bits(static_cast<float>(edge)) + Scramble(*word) % 16;
      }
    }
    ExpectResults(fmt::format("{} x {} x {} texels", size.width, size.height, size.depth),
                  size.depth == 0 ? Form::k2D : Form::k3D,
                  Resource({size}, {}).Texture(Sampling(1, cudaAddressModeWrap, 1)), operands);
  }
}

TEST_F(Values, ExtremeCoordinates) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  std::vector<uint4> operands = {{Bits(std::numeric_limits<float>::quiet_NaN())}};
  for (const float x : {0.0F, 1e-40F, 1e-9F, 1.0F, 300.7F, 65536.3F, 1e9F, 1e30F, kInfinity}) {
    operands.insert(operands.end(), {{Bits(x)}, {Bits(-x)}});
  }
  Resource resource(kLine.shape, {});
  for (const int filter : {0, 1}) {
    for (const int mode : {0, 1, 2, 3}) {
      cudaTextureDesc sampling = Sampling(filter, mode, 1);
      sampling.addressMode[1] = cudaAddressModeClamp;
      ExpectResults(fmt::format("extremes filter {} mode {}", filter, mode), Form::k1D,
                    resource.Texture(sampling), operands);
    }
  }
}

void ExpectFormat(const Format& format) {
  const bool is_integer = format.kind != kFloat;
  for (const int as_float : {0, 1}) {
    if (as_float != 0 && (!is_integer || format.bits == 32)) continue;
    const std::string name = format.name() + (as_float != 0 ? " as floats" : "");
    cudaTextureDesc sampling = Sampling(cudaFilterModePoint, cudaAddressModeBorder);
    sampling.readMode = static_cast<cudaTextureReadMode>(as_float);
    const Shape buffer{{100, 0, 0}, cudaResourceTypeLinear};
    ExpectResults(name + " linear memory", Form::kFetch1D,
                  Resource(buffer, format).Texture(sampling), Indices(buffer.extent));
    ExpectResults(name + " point", Form::k2D, Resource(kPlane.shape, format).Texture(sampling),
                  Coordinates(kPlane.shape.extent));
    if (is_integer && as_float == 0) continue;
    sampling.filterMode = cudaFilterModeLinear;
    for (const Geometry& geometry : {kPlane, kVolume}) {
      ExpectResults(fmt::format("{} filtered {}", name, geometry.name), geometry.form,
                    Resource(geometry.shape, format).Texture(sampling),
                    Coordinates(geometry.shape.extent, 0.1));
    }
  }
}

TEST_F(Values, Formats) {
  for (const cudaChannelFormatKind kind : {kSigned, kUnsigned, kFloat}) {
    for (const int bits : {8, 16, 32}) {
      if (kind == kFloat && bits == 8) continue;
      for (const int channels : {1, 2, 4}) ExpectFormat({kind, bits, channels});
    }
  }
}

TEST_F(Values, FloatsOfEverySize) {
  for (const int bits : {16, 32}) {
    for (const auto& [name, spread] :
         {std::pair("wide", Spread::kWide), {"extreme", Spread::kExtreme}}) {
      for (const Geometry& geometry : {kLine, kPlane, kVolume}) {
        Resource resource(geometry.shape, {kFloat, bits, 4, spread});
        for (const int filter : {0, 1}) {
          ExpectResults(fmt::format("{} f{} {} filter {}", name, bits, geometry.name, filter),
                        geometry.form, resource.Texture(Sampling(filter, cudaAddressModeWrap, 1)),
                        Normalised());
        }
      }
    }
  }
}

// A narrow format, and how it is read.
struct Reading {
  const char* name;
  Format format;
  cudaTextureReadMode mode = cudaReadModeNormalizedFloat;
  int is_srgb = 0;

  cudaTextureDesc With(cudaTextureDesc sampling) const {
    sampling.readMode = mode;
    sampling.sRGB = is_srgb;
    return sampling;
  }
};

constexpr Reading kBlendable[] = {{"s8", {kSigned, 8, 4}},
                                  {"s16", {kSigned, 16, 4}},
                                  {"u8", {kUnsigned, 8, 4}},
                                  {"u16", {kUnsigned, 16, 4}},
                                  {"sRGB", {kUnsigned, 8, 4}, cudaReadModeNormalizedFloat, 1},
                                  {"f16", {kFloat, 16, 4}, cudaReadModeElementType}};

void ExpectBorders(const Reading& reading) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  std::vector<float> colours = {-0.0F, 0.5F, -1, 1e5F, 3e-6F, -kInfinity, kInfinity, std::nanf("")};
  for (const int integer : {1, -3, 200, -200, 300, 40000, -40000, 70000}) {
    colours.push_back(std::bit_cast<float>(integer));
  }
  for (int i = 0; i < 112; ++i) colours.push_back(Between(-0.3, 1, i) / (i % 4 == 0 ? 64.0F : 1));
  Resource resource({{2, 2, 0}}, reading.format);
  cudaTextureDesc sampling = reading.With(Sampling(0, cudaAddressModeBorder));
  std::vector<std::uint32_t> all;
  for (std::size_t i = 0; i < colours.size(); i += 4) {
    std::copy_n(&colours[i], 4, sampling.borderColor);
    std::ranges::copy(Results(Form::k2D, resource.Texture(sampling), {{Bits(-1)}}),
                      std::back_inserter(all));
  }
  ExpectRecorded(fmt::format("borders of {}", reading.name), Digest(all));
}

TEST_F(Values, BordersTakeTheFormat) {
  for (const Reading& reading : kBlendable) ExpectBorders(reading);
  ExpectBorders({"s8 integers", {kSigned, 8, 4}, cudaReadModeElementType});
  ExpectBorders({"u16 integers", {kUnsigned, 16, 4}, cudaReadModeElementType});
}

TEST_F(Values, Srgb) {
  for (const int filter : {0, 1}) {
    for (const int channels : {1, 2, 4}) {
      cudaTextureDesc sampling = Sampling(filter);
      sampling.readMode = cudaReadModeNormalizedFloat;
      sampling.sRGB = 1;
      ExpectResults(fmt::format("sRGB x{} filter {}", channels, filter), Form::k2D,
                    Resource({{40, 40, 0}}, {kUnsigned, 8, channels}).Texture(sampling),
                    Coordinates({40, 40, 0}, 0));
    }
  }
}

TEST_F(Values, IntegerCoordinates) {
  const std::pair<Geometry, Form> cases[] = {{kLine, Form::kFetch1D},
                                             {kPlane, Form::kFetch2D},
                                             {kPitched, Form::kFetch2D},
                                             {kVolume, Form::kFetch3D},
                                             {kPlanes, Form::kFetchLayered2D}};
  for (const auto& [geometry, form] : cases) {
    for (const int mode : {cudaAddressModeClamp, cudaAddressModeBorder}) {
      ExpectResults(fmt::format("{} indices mode {}", geometry.name, mode), form,
                    Resource(geometry.shape, {}).Texture(Sampling(0, mode)),
                    Indices(geometry.shape.extent, 1, 0));
    }
  }
}

TEST_F(Values, OtherFormsOfAPlane) {
  Resource resource({kPlane.shape.extent, cudaResourceTypeArray, cudaArrayTextureGather},
                    {.channels = 2});
  std::vector<uint4> operands = Coordinates(kPlane.shape.extent);
  for (uint4& each : operands) each.z = each.x % 16 - 8;
  for (const int filter : {0, 1}) {
    const cudaTextureObject_t texture = resource.Texture(Sampling(filter, cudaAddressModeBorder));
    for (const auto& [name, form] : {std::pair("offsets", Form::kOffset2D),
                                     {"halves", Form::kHalves2D},
                                     {"resident", Form::kResident2D},
                                     {"gather red", Form::kGatherRed},
                                     {"gather green", Form::kGatherGreen},
                                     {"plane as a line", Form::k1D}}) {
      ExpectResults(fmt::format("{} filter {}", name, filter), form, texture, operands);
    }
  }
}

TEST_F(Values, Cubemaps) {
  std::vector<uint4> directions = Normalised(0);
  for (uint4& each : directions) {
    for (unsigned* word : {&each.x, &each.y, &each.z}) {
      *word = Bits(std::bit_cast<float>(*word) - 0.5F);
    }
  }
  Resource one({{8, 8, 6}, cudaResourceTypeArray, cudaArrayCubemap}, {});
  Resource two({{8, 8, 12}, cudaResourceTypeArray, cudaArrayCubemap | cudaArrayLayered}, {});
  for (const int filter : {0, 1}) {
    for (const int mode : {cudaAddressModeWrap, cudaAddressModeClamp}) {
      const cudaTextureDesc sampling = Sampling(filter, mode, 1);
      const std::string name = fmt::format("cube filter {} mode {}", filter, mode);
      ExpectResults(name, Form::kCube, one.Texture(sampling), directions);
      ExpectResults("layered " + name, Form::kLayeredCube, two.Texture(sampling), directions);
    }
  }
}

std::vector<uint4> WithLevels() {
  std::vector<uint4> operands = Normalised(0.2);
  for (int i = 0; i < kLookups; ++i) operands[i].w = Bits(Between(-0.5, 3, -i - 2));
  return operands;
}

TEST_F(Values, MipmapsOfNarrowFormats) {
  for (const Reading& reading : kBlendable) {
    Resource resource({kPlane.shape.extent, cudaResourceTypeMipmappedArray, 0, 3}, reading.format);
    for (const int filter : {0, 1}) {
      cudaTextureDesc sampling = reading.With(Sampling(filter, cudaAddressModeClamp, 1));
      sampling.mipmapFilterMode = cudaFilterModeLinear;
      sampling.maxMipmapLevelClamp = 2;
      ExpectResults(fmt::format("{} mipmap filter {}", reading.name, filter), Form::kLod2D,
                    resource.Texture(sampling), WithLevels());
    }
  }
}

TEST_F(Values, Mipmaps) {
  const std::vector<uint4> operands = WithLevels();
  for (const auto& [geometry, form] :
       {std::pair(kLine, Form::kLod1D), {kPlane, Form::kLod2D}, {kVolume, Form::kLod3D}}) {
    Resource resource({geometry.shape.extent, cudaResourceTypeMipmappedArray, 0, 3}, {});
    for (const int filter : {0, 1}) {
      for (const int between_levels : {0, 1}) {
        cudaTextureDesc sampling = Sampling(filter, cudaAddressModeWrap, 1);
        sampling.mipmapFilterMode = static_cast<cudaTextureFilterMode>(between_levels);
        sampling.maxMipmapLevelClamp = 2;
        const std::string name =
            fmt::format("{} mipmap filters {} {}", geometry.name, filter, between_levels);
        ExpectResults(name, form, resource.Texture(sampling), operands);
        sampling.mipmapLevelBias = 0.3F;
        sampling.minMipmapLevelClamp = 0.6F;
        sampling.maxMipmapLevelClamp = 1.7F;
        ExpectResults(name + " biased", form, resource.Texture(sampling), operands);
      }
    }
  }
}

TEST_F(Values, SizesOfLevels) {
  for (const Geometry& geometry : {kLine, kPlane, kVolume}) {
    Resource resource({geometry.shape.extent, cudaResourceTypeMipmappedArray, 0, 3}, {});
    ExpectResults(fmt::format("{} level sizes", geometry.name), Form::kLevelSize,
                  resource.Texture(Sampling(0, cudaAddressModeWrap, 1)), {{0}, {1}, {2}});
  }
}

TEST_F(Values, Sizes) {
  for (Geometry geometry : {kLine, kPlane, kVolume, kPitched, kLines, kPlanes}) {
    geometry.shape.flags |= cudaArraySurfaceLoadStore;
    Resource resource(geometry.shape, {});
    ExpectResults(fmt::format("{} texture size", geometry.name), Form::kTextureSize,
                  resource.Texture(), {{}});
    if (geometry.shape.type != cudaResourceTypeArray) continue;
    ExpectResults(fmt::format("{} surface size", geometry.name), Form::kSurfaceSize,
                  resource.Surface(), {{}});
  }
}

struct SurfaceCase {
  const char* name;
  Form form;
  Geometry geometry;
  Format format;
  unsigned step = 4;  // The bytes of one access.

  friend void PrintTo(const SurfaceCase& each, std::ostream* out) { *out << each.name; }
};

constexpr SurfaceCase kSurfaceCases[] = {
    {"load 1d", Form::kLoad1D, kLine},
    {"load 2d", Form::kLoad2D, kPlane},
    {"load 3d", Form::kLoad3D, kVolume},
    {"load a1d", Form::kLoadLayered1D, kLines},
    {"load a2d", Form::kLoadLayered2D, kPlanes},
    {"load words of bytes", Form::kLoad2D, kPlane, {kUnsigned, 8, 1}},
    {"clamp bytes", Form::kLoadByteClamped, kPlane, {kUnsigned, 8, 1}, 1},
    {"clamp bytes of words", Form::kLoadByteClamped, kPlane, {}, 1},
    {"clamp shorts", Form::kLoadShortsClamped, kPlane, {kUnsigned, 16, 2}},
    {"clamp longs", Form::kLoadLongClamped, kPlane, {kUnsigned, 32, 2}, 8},
    {"clamp vectors", Form::kLoadVectorClamped, kPlane, {.channels = 4}, 16},
    {"clamp vectors of words", Form::kLoadVectorClamped, kPlane, {}, 16},
    {"clamp 3d", Form::kLoad3DClamped, kVolume},
    {"store 2d", Form::kStore2D, kPlane},
    {"store 3d", Form::kStore3D, kVolume},
    {"store a2d", Form::kStoreLayered2D, kPlanes},
    {"store bytes", Form::kStoreByte, kPlane, {kUnsigned, 8, 4}},
    {"store vectors", Form::kStoreVector, kPlane, {.channels = 4}, 16},
    {"add", Form::kAdd, kPlane, {kUnsigned}},
    {"min", Form::kMinSigned, kPlane, {kSigned}},
    {"max", Form::kMaxUnsigned, kPlane, {kUnsigned}},
    {"and", Form::kAnd, kPlane, {kUnsigned}},
    {"or", Form::kOr, kPlane, {kUnsigned}},
};

class Surfaces : public KernelTest, public testing::WithParamInterface<SurfaceCase> {};

// The digests cover what the kernel loaded, and the array after it.
TEST_P(Surfaces, LoadAndStore) {
  const SurfaceCase& each = GetParam();
  Shape shape = each.geometry.shape;
  shape.flags |= cudaArraySurfaceLoadStore;
  Resource resource(shape, each.format);
  cudaExtent accesses = shape.extent;
  accesses.width = accesses.width * each.format.bytes() / each.step;
  if (each.geometry.form != Form::k3D) accesses.depth = 0;
  std::vector<uint4> operands = Indices(accesses, each.step);
  if (each.form >= Form::kAdd) {
    for (int i = 0; i < kLookups; ++i) operands[i].z = static_cast<unsigned>(Scramble(i));
  }
  const std::string loaded = Digest(Results(each.form, resource.Surface(), operands));
  ExpectRecorded(fmt::format("surface {}", each.name), loaded + " " + Digest(resource.Contents()));
}

INSTANTIATE_TEST_SUITE_P(Values, Surfaces, testing::ValuesIn(kSurfaceCases));

}  // namespace
}  // namespace warpcheck::agreement::textures

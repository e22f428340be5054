// Fetches from textures, and the queries of a texture's or a surface's size. model/texture has the
// arithmetic.

#include <bit>

#include "model/isa/arithmetic/float_format.h"
#include "model/isa/decoder/family.h"
#include "model/isa/texture/objects.h"
#include "model/texture/channels.h"
#include "model/texture/filtering.h"

namespace warpcheck::internal::model {
namespace {

constexpr int kColourRows = 4;
constexpr U16 kStepsOfAFetch = 200;

struct FetchOperands {
  ObjectAccess access;
  TexelOperands texel;
  std::array<Slot, 3> offsets;
  Slot level;
  bool is_indexed = false;      // The coordinates are integers.
  std::optional<int> gathered;  // For tld4, the channel that it takes from four texels.
  Slot result;                  // kColourRows rows.
};

// An offset is a signed number in the low four bits of its register.
int OffsetIn(U32 word) { return static_cast<S32>(word << 28) >> 28; }

Lookup LookupOf(const Warp& warp, int lane, const FetchOperands& fetch) {
  Lookup lookup{.layer = warp.row(fetch.texel.layer)[lane]};
  for (int axis = 0; axis < 3; ++axis) {
    lookup.coordinates[axis] = warp.row(fetch.texel.coordinates[axis])[lane];
    lookup.offsets[axis] = OffsetIn(warp.row(fetch.offsets[axis])[lane]);
  }
  lookup.level = std::bit_cast<float>(warp.row(fetch.level)[lane]);
  return lookup;
}

Colour Gather(const Texture& texture, const Footprint& square, int channel) {
  Colour gathered{};
  for (int i = 0; i < kColourRows; ++i) {
    gathered[i] = ColourOf(texture, square.taps()[i].texel)[channel];
  }
  return gathered;
}

// Names the fetch if CUDA accepts it, but what a GPU then returns is not known.
const char* UnknownFetch(const Texture& texture, const FetchOperands& fetch) {
  const bool is_1d_fetch = fetch.is_indexed && fetch.texel.geometry == Geometry::k1D;
  if (texture.is_buffer && !is_1d_fetch) {
    return "reading a texture over linear memory with anything but tex1Dfetch";
  }
  if (fetch.is_indexed && fetch.texel.geometry != texture.geometry) {
    return "integer coordinates with another geometry than the texture's";
  }
  if (texture.sampler.blends_levels && EncodingOf(texture, 0) == Encoding::kInteger) {
    return "linear filtering between the levels of a mipmap that is read as integers";
  }
  return nullptr;
}

void Fetch(Warp& warp, const Op& op, Mask lanes, const FetchOperands& fetch) {
  const auto find_footprint = fetch.is_indexed ? IndexedFootprint
                              : fetch.gathered ? GatheredFootprint
                                               : SampledFootprint;
  ObjectVisit visit(warp, op, fetch.access);
  for (const int lane : Lanes(lanes)) {
    const Texture& texture = visit.ObjectOf(lane, fetch.texel.geometry);
    if (const char* unknown = UnknownFetch(texture, fetch)) visit.Refuse(lane, unknown);
    const Footprint footprint = find_footprint(texture, LookupOf(warp, lane, fetch));
    for (const Tap& tap : footprint.taps()) {
      if (tap.texel != nullptr) {
        visit.Touch(lane, tap.texel, texture.format.bytes());
      } else if (fetch.is_indexed && !texture.is_buffer) {
        visit.Refuse(lane, "integer coordinates outside an array or pitched memory");
      }
    }
    const Colour colour =
        fetch.gathered ? Gather(texture, footprint, *fetch.gathered) : Filter(texture, footprint);
    for (int i = 0; i < kColourRows; ++i) warp.row(fetch.result + i)[lane] = colour[i];
  }
  visit.EmitRequests(lanes);
}

Slot ToHalf(Decoder& d, Slot value) {
  return d.Compute(Scalar([](float channel) {
                     constexpr FloatFormat kHalf{.exponent_bits = 5, .fraction_bits = 10};
                     return static_cast<U32>(Encode(channel, kHalf));
                   }),
                   {value});
}

// The destination is `{r, g, b, a}`, or that and a predicate which says whether the texels were
// resident. They always are, since the model has no sparse arrays.
void AssignColour(Decoder& d, Slot colour, const Type& type) {
  const Operand& destination = d.operand(0);
  const bool has_predicate = destination.kind == Operand::Kind::kPair;
  const std::vector<Operand>& channels =
      (has_predicate ? destination.elements[0] : destination).elements;
  if (std::ssize(channels) * type.count != kColourRows) d.UnsupportedOperands("four channels");
  for (int i = 0; i < std::ssize(channels); ++i) {
    Slot value = colour + i * type.count;
    if (PartBits(type) == 16) value = ToHalf(d, value);
    if (type.count == 2) {
      value = d.Compute(Vector([](U32 low, U32 high) { return low | high << 16; }),
                        {value, ToHalf(d, colour + (2 * i + 1))});
    }
    d.Assign(channels[i], type, value);
  }
  if (has_predicate) d.Assign(destination.elements[1], kPred, d.Constant(1));
}

// tex.level.2d.v4.f32.f32 {r, g, b, a}, [object, {x, y}], level, {offsets};
// tld4.r.2d.v4.f32.f32 {a, b, c, d}, [object, {x, y}];
void DecodeFetch(Decoder& d) {
  d.Ignore({"base", "v2", "v4"});
  const Type type = d.TakeType();
  const Type coordinate = d.TakeType();
  FetchOperands fetch{.access = DecodeObject(d, d.operand(1), Mechanism::kTexture, Kind::kLoad),
                      .texel = DecodeTexel(d, d.operand(1), coordinate),
                      .is_indexed = !coordinate.is_float(),
                      .gathered = d.TakeOneOf({"r", "g", "b", "a"}),
                      .result = d.Scratch(kColourRows)};
  std::size_t next = 2;
  // Without a level, ptxas asks for one so far below the first that no bias brings it back.
  constexpr float kBaseLevel = -32;
  fetch.level =
      d.Take("level") ? d.Source(next++, coordinate) : d.Constant(std::bit_cast<U32>(kBaseLevel));
  // Any operand that is left over makes the instruction unsupported, as one for a depth comparison
  // should.
  if (next < d.operand_count() && d.name() == "tex" && !IsCube(fetch.texel.geometry)) {
    const Operand& offsets = d.operand(next);
    d.Require(offsets.kind == Operand::Kind::kList);
    fetch.offsets = SourcesOf(d, offsets, CoordinatesOf(fetch.texel.geometry), kB32);
  }
  d.Emit(HandlerOf<Fetch>(kStepsOfAFetch), fetch);
  AssignColour(d, fetch.result, type);
}

enum class Query { kWidth, kHeight, kDepth };

struct QueryOperands {
  ObjectAccess access;
  Query query = Query::kWidth;
  Slot level;
  Slot result;
};

// The layers follow the last axis, and any size after that is zero. A 1D texture is a plane of one
// row, but a 1D surface is not.
U32 Answer(const Texture& texture, Query query, U32 level) {
  auto [width, height, depth] = texture.levels[level].size;
  if (texture.geometry == Geometry::kLayered1D) height = depth;
  if (texture.geometry == Geometry::k1D && texture.is_surface) height = 0;
  if (texture.geometry != Geometry::k3D && texture.geometry != Geometry::kLayered2D) depth = 0;
  return query == Query::kWidth ? width : query == Query::kHeight ? height : depth;
}

void QuerySize(Warp& warp, const Op& op, Mask lanes, const QueryOperands& asked) {
  ObjectVisit visit(warp, op, asked.access);
  for (const int lane : Lanes(lanes)) {
    const Texture& texture = visit.ObjectOf(lane);
    const U32 level = warp.row(asked.level)[lane];
    if (level >= texture.levels.size()) visit.Refuse(lane, "the size of a level that is missing");
    if (IsCube(texture.geometry) && asked.query == Query::kDepth) {
      visit.Refuse(lane, "the depth of a cubemap");
    }
    if (texture.is_buffer && asked.query != Query::kWidth) {
      visit.Refuse(lane, "the height or depth of a texture over linear memory");
    }
    warp.row(asked.result)[lane] = Answer(texture, asked.query, level);
  }
  visit.EmitRequests(lanes);
}

// txq.level.width.b32 width, [object], level;
void DecodeQuery(Decoder& d) {
  const Type type = d.TakeType();
  // The texture unit answers for surfaces too.
  QueryOperands asked{.access = DecodeObject(d, d.operand(1), Mechanism::kTexture, Kind::kLoad),
                      .query = static_cast<Query>(d.RequireOneOf({"width", "height", "depth"})),
                      .level = d.Take("level") ? d.Source(2, kB32) : Slot(),
                      .result = d.Destination(d.operand(0), type)};
  asked.access.is_surface = d.name() == "suq";
  d.Emit(HandlerOf<QuerySize>(), asked);
}

constexpr InstructionSpec kTextureInstructions[] = {
    {"tex [base|level] 1d|2d|3d|a1d|a2d|cube|acube v4 u32|s32|f32|f16 f32", DecodeFetch},
    {"tex [base|level] 1d|2d|3d|a1d|a2d|cube|acube v2 f16x2 f32", DecodeFetch},
    {"tex [base] 1d|2d|3d|a1d|a2d v4 u32|s32|f32|f16 s32", DecodeFetch},
    {"tex [base] 1d|2d|3d|a1d|a2d v2 f16x2 s32", DecodeFetch},
    {"tld4 r|g|b|a 2d v4 u32|s32|f32 f32", DecodeFetch},
    {"txq [level] width|height|depth b32", DecodeQuery},
    {"suq width|height|depth b32", DecodeQuery},
};

}  // namespace

InstructionFamily TextureInstructions() { return kTextureInstructions; }

}  // namespace warpcheck::internal::model

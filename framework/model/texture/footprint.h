// The first step of a lookup: from its coordinates to the texels that it reads, and their weights.

#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "model/texture/texture.h"

namespace warpcheck::internal::model {

// What one lane asks of a texture. Coordinates that the instruction lacks are zero.
struct Lookup {
  std::array<U32, 3> coordinates{};  // The bits of floats, or for IndexedFootprint of integers.
  std::array<int, 3> offsets{};      // In texels.
  U32 layer = 0;
  float level = 0;  // The level of detail, in a mipmap.
};

// A weight is a fixed-point number, as is a position between two texels or two levels.
inline constexpr int kWeightBits = 8;
inline constexpr int kWholeWeight = 1 << kWeightBits;

// The filter blends a square of 2 x 2 texels at a time.
inline constexpr int kSquareTaps = 4;

// One texel that a lookup reads.
struct Tap {
  const std::byte* texel;  // Null outside the texture, where the border colour stands in.
  int weight;
  // Whether the weight was above zero before it was rounded. If so, a NaN here spoils the result.
  bool takes_part;
};

// The texels of one lookup: one alone, or whole squares. Their weights add up to kWholeWeight.
// Without any, the result is zero, whatever the border colour.
class Footprint {
 public:
  void Add(const Tap& tap) { taps_[count_++] = tap; }
  std::span<const Tap> taps() const { return {taps_.data(), count_}; }

 private:
  std::array<Tap, 16> taps_;  // At most 2 x 2 x 2 texels in each of two levels.
  std::size_t count_ = 0;
};

// For float coordinates.
Footprint SampledFootprint(const Texture& texture, const Lookup& lookup);

// For integer coordinates, which ignore the sampler's filter and address modes. It has one tap
// at most.
Footprint IndexedFootprint(const Texture& texture, const Lookup& lookup);

// The 2 x 2 texels that linear filtering would read, in the order in which tld4 returns them.
Footprint GatheredFootprint(const Texture& texture, const Lookup& lookup);

}  // namespace warpcheck::internal::model

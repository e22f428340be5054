// The 16-bit floats of IEEE 754, which both instructions and textures read.

#pragma once

#include <bit>

#include "core/integers.h"

namespace warpcheck::internal {

// What to add to the bits of a half, once they are in a float's places, to correct the exponent.
inline constexpr U32 kHalfRebias = (127 - 15) << 23;

// Converts the low 16 bits to the bits of a float, in a way that vectorises. A NaN keeps its sign
// and its payload, as it does in a texture. An instruction must make it canonical.
inline U32 HalfToFloat(U32 half) {
  const U32 magnitude = half & 0x7FFF;
  const auto subnormal =
      std::bit_cast<U32>(static_cast<float>(static_cast<S32>(magnitude)) * 0x1p-24F);
  U32 bits = magnitude < 0x400 ? subnormal : (magnitude << 13) + kHalfRebias;
  bits |= magnitude >= 0x7C00 ? 0x7F800000 : 0;
  return bits | (half & 0x8000) << 16;
}

}  // namespace warpcheck::internal

// What the bits of one channel of a texel stand for.

#pragma once

#include <array>
#include <cstddef>

#include "model/texture/texture.h"

namespace warpcheck::internal::model {

// How a channel is read, which follows from the format and the sampler.
enum class Encoding { kInteger, kFraction, kSrgb, kHalf, kFloat };

Encoding EncodingOf(const Texture& texture, int channel);

// The bits of a channel, with the sign extended if it is a signed integer. A null texel is the
// border.
U32 StoredIn(const Texture& texture, const std::byte* texel, int channel);

// The word that a fetch without filtering makes of those bits.
U32 Converted(U32 stored, Encoding encoding, const TexelFormat& format);

// An sRGB code's linear value has kSrgbBits bits below 2 to the power of its exponent.
inline constexpr int kSrgbBits = 8;
int ExponentOfSrgb(U32 code);

// The hardware stores the border colour in the texture's own format, as if it were a texel.
std::array<U32, 4> StoredBorder(const Texture& texture, const std::array<float, 4>& colour);

}  // namespace warpcheck::internal::model

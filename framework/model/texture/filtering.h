// The second step of a lookup: from the texels that it reads to its result.

#pragma once

#include <array>
#include <cstddef>

#include "model/texture/footprint.h"

namespace warpcheck::internal::model {

// A word for each of red, green, blue and alpha: an integer, or the bits of a float.
using Colour = std::array<U32, 4>;

// The value of one texel, or of the border if it is null.
Colour ColourOf(const Texture& texture, const std::byte* texel);

// The weighted sum of the footprint's texels, with the hardware's rounding.
Colour Filter(const Texture& texture, const Footprint& footprint);

}  // namespace warpcheck::internal::model

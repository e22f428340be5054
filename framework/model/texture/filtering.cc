#include "model/texture/filtering.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace warpcheck::internal::model {
namespace {

using ChannelKind = TexelFormat::Kind;

// Moving the bits into a float's places leaves only the bias of the exponent to correct.
float HalfToFloat(U32 half) {
  const U32 sign = (half & 0x8000) << 16;
  const U32 magnitude = (half & 0x7FFF) << 13;
  const bool is_special = (half & 0x7C00) == 0x7C00;
  const float value = is_special ? std::bit_cast<float>(magnitude | 0x7F800000)
                                 : std::bit_cast<float>(magnitude) * 0x1p112F;
  return std::bit_cast<float>(std::bit_cast<U32>(value) | sign);
}

float FromSrgb(double value) {
  return static_cast<float>(value <= 0.04045 ? value / 12.92
                                             : std::pow((value + 0.055) / 1.055, 2.4));
}

// A fetch outside linear memory gives zero, whatever the border colour.
U32 ChannelOf(const Texture& texture, const std::byte* texel, int channel) {
  const TexelFormat& format = texture.format;
  if (texel == nullptr) return texture.is_buffer ? 0 : texture.sampler.border[channel];
  U32 raw = 0;
  std::memcpy(&raw, texel + channel * format.bits / 8, format.bits / 8);
  if (format.bits == 32) return raw;
  if (format.kind == ChannelKind::kFloat) return std::bit_cast<U32>(HalfToFloat(raw));
  const int shift = 32 - format.bits;
  const bool is_signed = format.kind == ChannelKind::kSigned;
  const S32 value = is_signed ? static_cast<S32>(raw << shift) >> shift : static_cast<S32>(raw);
  if (!texture.sampler.reads_fractions) return value;
  const auto most = static_cast<float>((1 << (format.bits - is_signed)) - 1);
  const float fraction = std::max(static_cast<float>(value) / most, -1.0F);
  const bool is_srgb = texture.sampler.is_srgb && format.bits == 8 && !is_signed && channel < 3;
  return std::bit_cast<U32>(is_srgb ? FromSrgb(fraction) : fraction);
}

}  // namespace

Colour ColourOf(const Texture& texture, const std::byte* texel) {
  Colour colour{};
  for (int i = 0; i < texture.format.channels; ++i) colour[i] = ChannelOf(texture, texel, i);
  return colour;
}

Colour Filter(const Texture& texture, const Footprint& footprint) {
  if (footprint.taps().size() == 1) return ColourOf(texture, footprint.taps()[0].texel);
  Colour colour{};
  for (int i = 0; i < texture.format.channels; ++i) {
    double sum = 0;
    for (const Tap& tap : footprint.taps()) {
      if (tap.weight != 0)
        sum += tap.weight * std::bit_cast<float>(ChannelOf(texture, tap.texel, i));
    }
    colour[i] = std::bit_cast<U32>(static_cast<float>(sum));
  }
  return colour;
}

}  // namespace warpcheck::internal::model

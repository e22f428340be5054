#include "model/texture/channels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/half.h"

namespace warpcheck::internal::model {
namespace {

// The integer that stands for 1.
int FullScale(const TexelFormat& format) { return (1 << (format.bits - format.is_signed())) - 1; }

U32 Extended(U32 bits, const TexelFormat& format) {
  const int shift = 32 - format.bits;
  return format.is_signed() ? static_cast<S32>(bits << shift) >> shift : bits << shift >> shift;
}

// It rounds towards zero. A NaN keeps its sign and the top of its payload.
U32 FloatToHalf(float value) {
  const U32 sign = std::signbit(value) ? 0x8000 : 0;
  const U32 payload = std::bit_cast<U32>(value) >> 13 & 0x3FF;
  if (std::isnan(value)) return sign | 0x7C00 | std::max(payload, 1U);
  if (std::isinf(value)) return sign | 0x7C00;
  return sign | std::min<U32>(std::bit_cast<U32>(std::abs(value) * 0x1p-112F) >> 13, 0x7BFF);
}

// The value is cut to four more bits than the channel has, and only then scaled and rounded.
// Ties round towards zero.
U32 FloatToFraction(float value, const TexelFormat& format) {
  if (std::isnan(value)) return 0;
  const double steps = 16.0 * (FullScale(format) + 1);
  const double cut = std::trunc(std::clamp(value, format.is_signed() ? -1.0F : 0.0F, 1.0F) * steps);
  const double magnitude = std::ceil(std::abs(cut) / steps * FullScale(format) - 0.5);
  return static_cast<S32>(std::copysign(magnitude, cut));
}

U32 FloatToSrgb(float value) {
  const double linear = value > 0 ? std::min(value, 1.0F) : 0;
  return std::lround(
      255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055));
}

struct SrgbEntry {
  float value;
  int exponent;
};

// The hardware's table. Each run of eight codes shares the exponent of its last.
const SrgbEntry& SrgbEntryOf(U32 code) {
  static const auto table = [] {
    const auto linear = [](int each) {
      const double value = each / 255.0;
      return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
    };
    constexpr int kLeastExponent = -6;
    std::array<SrgbEntry, 256> entries{};
    for (int each = 0; each < 256; ++each) {
      const int exponent = std::max(std::ilogb(linear(each | 7)) + 1, kLeastExponent);
      const double step = std::ldexp(1, exponent - kSrgbBits);
      entries[each] = {static_cast<float>(std::round(linear(each) / step) * step), exponent};
    }
    return entries;
  }();
  return table[code];
}

}  // namespace

Encoding EncodingOf(const Texture& texture, int channel) {
  const TexelFormat& format = texture.format;
  if (format.kind == TexelFormat::Kind::kFloat) {
    return format.bits == 16 ? Encoding::kHalf : Encoding::kFloat;
  }
  if (!texture.sampler.reads_fractions) return Encoding::kInteger;
  // The last of two or four channels is alpha, which is always linear.
  const bool is_alpha = channel > 0 && channel == format.channels - 1;
  const bool can_be_srgb = format.bits == 8 && !format.is_signed() && !is_alpha;
  return texture.sampler.is_srgb && can_be_srgb ? Encoding::kSrgb : Encoding::kFraction;
}

U32 StoredIn(const Texture& texture, const std::byte* texel, int channel) {
  if (texel == nullptr) return texture.sampler.border[channel];
  const std::size_t bytes = texture.format.bits / 8;
  U32 bits = 0;
  std::memcpy(&bits, texel + channel * bytes, bytes);
  return Extended(bits, texture.format);
}

U32 Converted(U32 stored, Encoding encoding, const TexelFormat& format) {
  if (encoding == Encoding::kHalf) return HalfToFloat(stored);
  if (encoding == Encoding::kSrgb) return std::bit_cast<U32>(SrgbEntryOf(stored).value);
  if (encoding != Encoding::kFraction) return stored;
  const auto value = static_cast<float>(static_cast<S32>(stored));
  return std::bit_cast<U32>(std::max(value / static_cast<float>(FullScale(format)), -1.0F));
}

int ExponentOfSrgb(U32 code) { return SrgbEntryOf(code).exponent; }

std::array<U32, 4> StoredBorder(const Texture& texture, const std::array<float, 4>& colour) {
  std::array<U32, 4> stored{};
  for (int i = 0; i < texture.format.channels; ++i) {
    const Encoding encoding = EncodingOf(texture, i);
    stored[i] = encoding == Encoding::kHalf   ? FloatToHalf(colour[i])
                : encoding == Encoding::kSrgb ? FloatToSrgb(colour[i])
                : encoding == Encoding::kFraction
                    ? FloatToFraction(colour[i], texture.format)
                    : Extended(std::bit_cast<U32>(colour[i]), texture.format);
  }
  return stored;
}

}  // namespace warpcheck::internal::model

#include "model/texture/filtering.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/texture/channels.h"

namespace warpcheck::internal::model {
namespace {

// Fractions are blended as integers, and the result has 16 bits however many the channel has.
float BlendFractions(const Texture& texture, const Footprint& footprint, int channel) {
  int sum = 0;
  for (const Tap& tap : footprint.taps()) {
    sum += tap.weight * static_cast<S32>(StoredIn(texture, tap.texel, channel));
  }
  const auto rounded = [](int value) { return (value + kWholeWeight / 2) >> kWeightBits; };
  const bool is_byte = texture.format.bits == 8;
  if (!texture.format.is_signed()) {
    return static_cast<float>(rounded(is_byte ? sum * 257 : sum)) / 65535;
  }
  // The shifts come close to multiplying by 32767 / (127 * 256).
  const int wide = is_byte ? sum + (((sum >> 4) + (sum >> 12) + 4) >> 3) : rounded(sum);
  return std::max(static_cast<float>(wide) / 32767, -1.0F);
}

// How floating-point values are blended. A value is below 2 to the power of its exponent.
struct Precision {
  int aligned_bits;    // What is kept of a square's texels, below the largest exponent among them.
  int result_bits;     // The result's significand.
  int least_exponent;  // That of the smallest normal number.
};

constexpr Precision PrecisionOf(Encoding encoding) {
  if (encoding == Encoding::kFloat) {
    return {.aligned_bits = 28, .result_bits = 24, .least_exponent = -125};
  }
  return {.aligned_bits = encoding == Encoding::kSrgb ? kSrgbBits : 15,
          .result_bits = 11,
          .least_exponent = -13};
}

double TwoToThe(int exponent) { return std::bit_cast<double>(U64(exponent + 1023) << 52); }

int ExponentOf(double value, const Precision& precision) {
  const auto biased = static_cast<int>(std::bit_cast<U64>(value) >> 52 & 0x7FF);
  return std::max(biased - 1022, precision.least_exponent);
}

float Flushed(float value) { return std::abs(value) < 0x1p-126F ? value * 0 : value; }

struct Scaled {
  double value;
  int exponent;
};

// The four texels are cut to the precision of the largest. Their weighted sum is then exact.
Scaled BlendSquare(const Texture& texture, std::span<const Tap> square, int channel,
                   Encoding encoding) {
  const Precision precision = PrecisionOf(encoding);
  std::array<float, kSquareTaps> values{};
  Scaled sum{.value = -0.0, .exponent = precision.least_exponent};
  for (int i = 0; i < kSquareTaps; ++i) {
    if (!square[i].takes_part) continue;
    const U32 stored = StoredIn(texture, square[i].texel, channel);
    values[i] = Flushed(std::bit_cast<float>(Converted(stored, encoding, texture.format)));
    if (square[i].weight == 0 || !std::isfinite(values[i])) continue;
    sum.exponent =
        std::max(sum.exponent, encoding == Encoding::kSrgb ? ExponentOfSrgb(stored)
                                                           : ExponentOf(values[i], precision));
  }
  const double step = TwoToThe(sum.exponent - precision.aligned_bits);
  for (int i = 0; i < kSquareTaps; ++i) {
    if (!square[i].takes_part) continue;
    sum.value += std::isfinite(values[i])
                     ? std::trunc(values[i] / step) * step * square[i].weight / kWholeWeight
                     : values[i];
  }
  return sum;
}

float BlendFloats(const Texture& texture, const Footprint& footprint, int channel,
                  Encoding encoding) {
  const Precision precision = PrecisionOf(encoding);
  const std::span<const Tap> taps = footprint.taps();
  Scaled sum{.value = -0.0, .exponent = precision.least_exponent};
  for (std::size_t first = 0; first < taps.size(); first += kSquareTaps) {
    const Scaled square = BlendSquare(texture, taps.subspan(first, kSquareTaps), channel, encoding);
    sum.exponent = std::max(sum.exponent, square.exponent);
    // The accumulator shifts by four bits at a time, and drops what falls off its end.
    const double step = TwoToThe(((sum.exponent + 2) & -4) - precision.aligned_bits - 10);
    sum.value = (std::floor(sum.value / step) + std::floor(square.value / step)) * step;
  }
  if (std::isnan(sum.value)) {
    return std::bit_cast<float>(encoding == Encoding::kFloat ? 0x7FFFFFFF : 0x7FFFE000);
  }
  // Ties round away from zero.
  const double step = TwoToThe(ExponentOf(sum.value, precision) - precision.result_bits);
  return Flushed(static_cast<float>(std::round(sum.value / step) * step));
}

}  // namespace

Colour ColourOf(const Texture& texture, const std::byte* texel) {
  Colour colour{};
  for (int i = 0; i < texture.format.channels; ++i) {
    colour[i] = Converted(StoredIn(texture, texel, i), EncodingOf(texture, i), texture.format);
  }
  return colour;
}

Colour Filter(const Texture& texture, const Footprint& footprint) {
  if (footprint.taps().empty()) return {};
  if (footprint.taps().size() == 1) return ColourOf(texture, footprint.taps()[0].texel);
  Colour colour{};
  for (int i = 0; i < texture.format.channels; ++i) {
    const Encoding encoding = EncodingOf(texture, i);
    colour[i] = std::bit_cast<U32>(encoding == Encoding::kFraction
                                       ? BlendFractions(texture, footprint, i)
                                       : BlendFloats(texture, footprint, i, encoding));
  }
  return colour;
}

}  // namespace warpcheck::internal::model

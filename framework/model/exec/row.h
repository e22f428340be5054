// A warp's data is kept as rows: one 32-bit word for each lane. A wider register is consecutive
// rows, low word first. A narrower one leaves its upper bits undefined, and a predicate is 0 or 1.

#pragma once

#include <array>
#include <bit>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace warpcheck::model::exec {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S8 = std::int8_t;
using S16 = std::int16_t;
using S32 = std::int32_t;
using S64 = std::int64_t;

using Mask = U32;  // Bit n is lane n.

inline constexpr int kLanes = 32;
inline constexpr int kHalfWarp = kLanes / 2;
inline constexpr Mask kAllLanes = ~Mask{0};

struct alignas(64) Row {
  U32 lanes[kLanes];

  constexpr U32& operator[](int lane) { return lanes[lane]; }
  constexpr const U32& operator[](int lane) const { return lanes[lane]; }
};

template <class ValueOfLane>
constexpr Row MakeRow(const ValueOfLane& value_of_lane) {
  Row row;
  for (int lane = 0; lane < kLanes; ++lane) row[lane] = value_of_lane(lane);
  return row;
}

inline constexpr Row kLaneBits = MakeRow([](int lane) { return Mask{1} << lane; });

// for (int lane : Lanes(mask))
class Lanes {
 public:
  explicit Lanes(Mask mask) : rest_(mask) {}

  Lanes begin() const { return *this; }
  static Mask end() { return 0; }
  int operator*() const { return std::countr_zero(rest_); }
  void operator++() { rest_ &= rest_ - 1; }
  bool operator==(Mask rest) const { return rest_ == rest; }

 private:
  Mask rest_;
};

inline bool Has(Mask mask, int lane) { return (mask >> lane & 1) != 0; }
inline int FirstLane(Mask mask) { return std::countr_zero(mask); }

inline void Write(Row& to, const Row& from, Mask mask) {
  if (mask == kAllLanes) {
    for (int lane = 0; lane < kLanes; ++lane) to[lane] = from[lane];
    return;
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    const U32 keep = (mask & kLaneBits[lane]) == 0 ? ~0U : 0;
    to[lane] = (to[lane] & keep) | (from[lane] & ~keep);
  }
}

// The lanes in which a predicate is true.
inline Mask TrueLanes(const Row& predicate) {
  Mask mask = 0;
#ifdef __SSE2__
  const auto* parts = reinterpret_cast<const __m128i*>(predicate.lanes);
  for (int half = 0; half < 2; ++half, parts += 4) {
    const __m128i bytes =
        _mm_packs_epi16(_mm_packs_epi32(parts[0], parts[1]), _mm_packs_epi32(parts[2], parts[3]));
    mask |= static_cast<Mask>(_mm_movemask_epi8(_mm_slli_epi16(bytes, 7))) << (16 * half);
  }
#else
  for (int lane = 0; lane < kLanes; ++lane) mask |= kLaneBits[lane] & -(predicate[lane] & 1);
#endif
  return mask;
}

}  // namespace warpcheck::model::exec

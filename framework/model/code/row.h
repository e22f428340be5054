// How a warp's values are stored.
//
// The model runs the 32 threads of a warp, its lanes, in step. So it keeps a register as a row: one
// 32-bit word for each lane, which the host's vector instructions can work on at once. A wider
// register is several consecutive rows, with the low word first. A narrower one leaves its upper
// bits undefined, and a predicate is 0 or 1.

#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <cstddef>

#include "memory/rules/lanes.h"

namespace warpcheck::internal::model {

struct alignas(64) Row {
  U32 lanes[kLanes];

  constexpr U32& operator[](int lane) { return lanes[lane]; }
  constexpr const U32& operator[](int lane) const { return lanes[lane]; }
};

// Says where an op finds a row: among the registers of the function that is running, or among the
// kernel's constants. Warp::row turns it into the row. For a value of several rows it names the
// first, and `slot + 1` is the next.
class Slot {
 public:
  Slot() = default;  // The constant zero, of two rows.
  static Slot Register(std::size_t row) { return Slot(row * sizeof(Row) + 1); }
  static Slot Constant(std::size_t row) { return Slot(row * sizeof(Row)); }

  bool is_register() const { return (bits_ & 1) != 0; }
  U32 row() const { return bits_ / sizeof(Row); }
  U32 byte_offset() const { return bits_ & ~1U; }
  Slot operator+(int rows) const { return Slot(bits_ + rows * sizeof(Row)); }
  bool operator==(const Slot&) const = default;

 private:
  explicit Slot(std::size_t bits) : bits_(bits) {}

  U32 bits_ = 0;  // The row's offset in bytes, plus 1 for a register.
};

template <class ValueOfLane>
constexpr Row MakeRow(const ValueOfLane& value_of_lane) {
  Row row;
  for (int lane = 0; lane < kLanes; ++lane) row[lane] = value_of_lane(lane);
  return row;
}

// Lane n holds the mask of lane n alone. Unlike a shift, a look-up in it vectorises on any host.
inline constexpr Row kLaneBits = MakeRow(LaneBit);

// Copies the lanes of the mask, and leaves the others as they are.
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

}  // namespace warpcheck::internal::model

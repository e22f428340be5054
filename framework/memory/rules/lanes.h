// The 32 lanes (threads) of a warp, and sets of them.

#pragma once

#include <array>
#include <bit>
#include <span>

#include "core/integers.h"

namespace warpcheck::internal {

inline constexpr int kLanes = 32;
inline constexpr int kHalfWarp = kLanes / 2;

using Mask = U32;  // A set of lanes: bit n is lane n.

inline constexpr Mask kAllLanes = ~Mask{0};

using Addresses = std::array<U64, kLanes>;  // One for each lane.

constexpr Mask LaneBit(int lane) { return Mask{1} << lane; }
inline bool Has(Mask mask, int lane) { return (mask >> lane & 1) != 0; }
inline int FirstLane(Mask mask) { return std::countr_zero(mask); }

// The lanes of a mask as a range, lowest first: `for (int lane : Lanes(mask))`.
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

// The first of these lanes at each of their addresses.
inline Mask FirstAtEachAddress(std::span<const U64, kLanes> addresses, Mask lanes) {
  Mask firsts = 0;
  while (lanes != 0) {
    const int first = FirstLane(lanes);
    firsts |= LaneBit(first);
    Mask same = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      same |= static_cast<Mask>(addresses[lane] == addresses[first]) << lane;
    }
    lanes &= ~same;
  }
  return firsts;
}

}  // namespace warpcheck::internal

// The 32 lanes (threads) of a warp, and sets of them.

#pragma once

#include <array>
#include <bit>
#include <span>

#include "core/integers.h"

// Marks a function that the patches of the `trace` backend call on a GPU.
#ifdef __CUDACC__
#define WARPCHECK_HOST_DEVICE __host__ __device__
#else
#define WARPCHECK_HOST_DEVICE
#endif

namespace warpcheck::internal {

inline constexpr int kLanes = 32;
inline constexpr int kHalfWarp = kLanes / 2;

using Mask = U32;  // A set of lanes: bit n is lane n.

inline constexpr Mask kAllLanes = ~Mask{0};

using Addresses = std::array<U64, kLanes>;  // One for each lane.

constexpr Mask LaneBit(int lane) { return Mask{1} << lane; }
constexpr bool Has(Mask mask, int lane) { return (mask >> lane & 1) != 0; }

WARPCHECK_HOST_DEVICE inline int FirstLane(Mask mask) {
#ifdef __CUDA_ARCH__
  return __clz(static_cast<int>(__brev(mask)));
#else
  return std::countr_zero(mask);
#endif
}

WARPCHECK_HOST_DEVICE inline int CountOf(Mask mask) {
#ifdef __CUDA_ARCH__
  return __popc(mask);
#else
  return std::popcount(mask);
#endif
}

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

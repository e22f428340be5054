// The model's address spaces, and where each lies among generic addresses.
//
// A window is one of PTX's state spaces as the machine sees it. An address in the global window is
// a host pointer. One in the shared, local or parameter window is a 32-bit offset. A generic
// address is a 64-bit pointer that may lead into any of them, and its value says which.

#pragma once

#include <array>

#include "memory/rules/lanes.h"

namespace warpcheck::internal::model {

// Constant memory has no window: it is global memory, whose loads have a mechanism of their own.
enum class Window : U8 { kGlobal, kShared, kLocal, kParam, kGeneric };

// Among generic addresses, every window but the global one takes 4 GiB from here on. That is far
// above any host address.
inline constexpr U64 kWindows = U64{0xF1} << 48;
// Pointers to device functions start here.
inline constexpr U64 kFunctionAddresses = U64{0xF2} << 48;

// `alignment` must be a power of two.
constexpr U64 AlignUp(U64 address, U64 alignment) { return (address + alignment - 1) & -alignment; }

// The generic address of the window's offset 0.
constexpr U64 GenericBase(Window window) {
  return window == Window::kGlobal ? 0 : kWindows + (static_cast<U64>(window) << 32);
}

constexpr Window WindowOf(U64 generic_address) {
  const U64 index = (generic_address - kWindows) >> 32;
  return index < static_cast<U64>(Window::kGeneric) ? static_cast<Window>(index) : Window::kGlobal;
}

// The top byte of a shared address says whose shared memory it is in: 0 for the block's own, or
// else 1 + the rank of a block in the cluster.
inline constexpr int kRankShift = 24;
inline constexpr U32 kSharedOffsetMask = (1U << kRankShift) - 1;

// How the 16 lanes of half a warp lie in host memory. Loads and stores have fast paths for the last
// two: every lane at one address, and each lane at the 32-bit word after the one before.
enum class HalfLayout : U8 { kScattered, kSame, kConsecutive };

// How far each lane's bytes are from a common base, in host memory.
struct LaneLayout {
  std::array<S64, kLanes> offsets{};
  std::array<HalfLayout, 2> halves{};
};

// A range of addresses that a kernel may touch, and where it is in host memory: address `a` of lane
// `n` is at `host + a + n * lane_stride`.
struct Region {
  U64 begin = 0;
  U64 size = 0;
  U64 host = 0;
  U64 lane_stride = 0;  // Not 0 only for local memory, of which each lane has its own.

  bool Holds(U64 address, U64 bytes) const {
    return address - begin < size && bytes <= size - (address - begin);
  }
};

}  // namespace warpcheck::internal::model

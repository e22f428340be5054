// The prices of loads, stores and atomics on Volta and later, as CUPTI's SASS metrics count them.
// They were fitted to single accesses on a GH100.
//
// The model and the `trace` backend both use these very functions. So each is written for any
// `Warp`, which holds the lanes' addresses and answers questions about them. HostWarp lists those
// questions, and answers them with loops. On a GPU every lane runs the function, with only its own
// address, and the answers come from votes.

#pragma once

#include <algorithm>

#include "memory/rules/price.h"
#include "memory/rules/rules.h"

namespace warpcheck::internal {

// Of each set of `lanes` that are alike, returns the first. `alike` comes from Warp::Alike.
template <typename Warp, typename Sets>
WARPCHECK_HOST_DEVICE Mask FirstOfEach(const Warp& warp, Mask lanes, const Sets& alike) {
  return warp.Where(lanes, [&](int lane) { return FirstLane(alike[lane] & lanes) == lane; });
}

// Lanes of a global atomic that have the same address take turns, and their sector goes to L2 again
// for each turn. Returns how many times that happens.
template <typename Warp>
WARPCHECK_HOST_DEVICE U32 CollisionsOf(const Warp& warp, Mask active) {
  const auto same_address = warp.Alike(active, [&](int lane) { return warp.address(lane); });
  Mask waiting = active & ~FirstOfEach(warp, active, same_address);
  if (waiting == 0) return 0;
  const auto same_sector =
      warp.Alike(waiting, [&](int lane) { return warp.address(lane) / kSectorBytes; });
  U32 collisions = 0;
  while (waiting != 0) {
    const Mask served = FirstOfEach(warp, waiting, same_address);
    collisions += CountOf(FirstOfEach(warp, served, same_sector));
    waiting &= ~served;
  }
  return collisions;
}

// An atomic's lanes and collisions are left to the caller.
template <typename Warp>
WARPCHECK_HOST_DEVICE Price GlobalPrice(const Warp& warp, Mask active, int width) {
  const auto touched = warp.Touched(active, width);
  const U32 sectors = touched.Sectors();
  return {.transactions = sectors,
          .ideal_transactions = Ideal(sectors, active, width, kSectorBytes),
          .lines = touched.Lines()};
}

// Whether each of these lanes has the address of lane^1, or else each that of lane^2. An inactive
// partner agrees with anything.
template <typename Warp>
WARPCHECK_HOST_DEVICE bool ArePaired(const Warp& warp, Mask lanes) {
  return warp.AgreeWithPartners(lanes, 1) || warp.AgreeWithPartners(lanes, 2);
}

// Lanes are served in groups whose data fill a line. Two groups of a wide load share a wavefront if
// their lanes are paired, and no conflict results. The low half of a 16-byte load need not be
// paired when the high half is inactive.
template <typename Warp>
WARPCHECK_HOST_DEVICE Price SharedPrice(const Warp& warp, Mask active, const Access& access) {
  const int width = access.width;
  const int group = LanesPerLine(width);
  const bool may_join = access.kind == Kind::kLoad && group < kLanes;
  const bool only_low_half = width == 16 && active >> kHalfWarp == 0;
  const bool is_serial = access.kind == Kind::kAtomic && access.atomic != AtomicForm::kCounted;
  U32 wavefronts = 0;
  ForEachGroup(active, may_join ? 2 * group : group, [&](Mask lanes) {
    if (may_join && (only_low_half || ArePaired(warp, lanes)) &&
        warp.Touched(lanes, width).Depth() == 1) {
      ++wavefronts;
      return;
    }
    ForEachGroup(lanes, group, [&](Mask half) {
      wavefronts += is_serial ? warp.MostInOneBank(half) : warp.Touched(half, width).Depth();
    });
  });
  // A broadcast to as many lanes as two groups hold is one wavefront, wherever in the warp they
  // are.
  if (may_join && wavefronts > 1 && CountOf(active) <= 2 * group && warp.HaveOneAddress(active)) {
    wavefronts = 1;
  }
  const U32 turns = access.atomic == AtomicForm::kCompareAndSwap ? 2 : 1;
  return {.transactions = turns * wavefronts,
          .ideal_transactions = turns * Ideal(wavefronts, active, width, kLineBytes)};
}

inline constexpr int kMatrixRows = 8;
inline constexpr int kMatrixRowBytes = 16;

// ldmatrix and stmatrix ignore the addresses of all lanes but eight for each matrix.
WARPCHECK_HOST_DEVICE inline Mask LanesOfMatrices(int matrices) {
  return kAllLanes >> (kLanes - kMatrixRows * matrices);
}

// Each matrix is served by itself.
template <typename Warp>
WARPCHECK_HOST_DEVICE Price MatrixPrice(const Warp& warp, int matrices) {
  Price price{.ideal_transactions = static_cast<U32>(matrices)};
  ForEachGroup(LanesOfMatrices(matrices), kMatrixRows, [&](Mask rows) {
    price.transactions += warp.Touched(rows, kMatrixRowBytes).Depth();
  });
  return price;
}

// A shared atomic that the hardware lacks is a loop round a swap. In each round the swap is tried
// for one lane in each bank, and the others fail at once and cost nothing. A 64-bit swap serves
// each half of the warp by itself. Returns the lanes that are tried.
template <typename Warp>
WARPCHECK_HOST_DEVICE Mask LanesThatTryToSwap(const Warp& warp, Mask waiting, int width) {
  return FirstOfEach(warp, waiting, warp.Alike(waiting, [&](int lane) {
    return BankOf(warp.address(lane)) + (width > kWordBytes ? lane / kHalfWarp * kBanks : 0);
  }));
}

}  // namespace warpcheck::internal

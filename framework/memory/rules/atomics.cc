#include "memory/rules/atomics.h"

#include <array>
#include <bit>
#include <utility>

#include "memory/rules/lanes.h"
#include "memory/rules/touched_cells.h"

namespace warpcheck::internal {
namespace {

using Charge = std::function<void(const Access&, const Request&)>;
using Loop = AtomicLowering::Loop;
using OneLane = AtomicLowering::OneLane;

bool HasOneAddress(const Request& request) {
  bool same = true;
  for (const int lane : Lanes(request.active)) {
    same &= request.addresses[lane] == request.addresses[FirstLane(request.active)];
  }
  return same;
}

Access SwapOf(Space space, int width) {
  return {
      .space = space, .kind = Kind::kAtomic, .width = width, .atomic = AtomicForm::kCompareAndSwap};
}

// In each round the swap is tried for one lane in each bank, and the others fail at once. A
// 64-bit swap serves each half of the warp by itself.
void SpinInShared(const Access& access, const Request& request, const Charge& charge) {
  for (Mask waiting = request.active; waiting != 0;) {
    Mask tried = 0;
    std::array<Mask, 2> banks{};
    for (const int lane : Lanes(waiting)) {
      Mask& taken = banks[access.width > kWordBytes ? lane / kHalfWarp : 0];
      const Mask bank = LaneBit(static_cast<int>(request.addresses[lane] / kWordBytes % kLanes));
      if ((std::exchange(taken, taken | bank) & bank) == 0) tried |= LaneBit(lane);
    }
    charge({Space::kShared, Kind::kLoad, access.width}, {request.addresses, waiting});
    charge(SwapOf(Space::kShared, access.width), {request.addresses, tried});
    waiting &= ~(access.width > kWordBytes ? FirstAtEachAddress(request.addresses, tried) : tried);
  }
}

// The instruction is tried first, and only floats are refused it. Each round then serves one lane
// at each address, whatever its bank.
void SpinInOtherBlock(bool is_float, const Access& access, const Request& request,
                      const Charge& charge) {
  charge(access, request);
  Access load = access;
  load.kind = Kind::kLoad;
  for (Mask waiting = is_float ? request.active : 0; waiting != 0;) {
    charge(load, {request.addresses, waiting});
    charge(access, {request.addresses, waiting});
    waiting &= ~FirstAtEachAddress(request.addresses, waiting);
  }
}

// In each round one lane changes each word. If the atomic is itself a compare-and-swap, the lanes
// at the same half of the word then have their answer too.
void SwapHalfWords(const Access& access, const Request& request, const Charge& charge) {
  Addresses words;
  for (int lane = 0; lane < kLanes; ++lane) words[lane] = request.addresses[lane] & -kWordBytes;
  charge({access.space, Kind::kLoad, kWordBytes}, {words, request.active});
  for (Mask waiting = request.active; waiting != 0;) {
    charge(SwapOf(access.space, kWordBytes), {words, waiting});
    const Mask winners = FirstAtEachAddress(words, waiting);
    waiting &= ~winners;
    if (access.atomic != AtomicForm::kCompareAndSwap) continue;
    for (const int winner : Lanes(winners)) {
      for (const int lane : Lanes(waiting)) {
        if (request.addresses[lane] == request.addresses[winner]) waiting &= ~LaneBit(lane);
      }
    }
  }
}

}  // namespace

U64 CollisionsOf(const Request& request) {
  // Each round serves one lane at each address, and sends each sector that has such a lane.
  U64 collisions = 0;
  Mask waiting = request.active & ~FirstAtEachAddress(request.addresses, request.active);
  if (waiting == 0) return 0;
  Addresses sectors;
  for (int lane = 0; lane < kLanes; ++lane) sectors[lane] = request.addresses[lane] / kSectorBytes;
  while (waiting != 0) {
    const Mask served = FirstAtEachAddress(request.addresses, waiting);
    collisions += std::popcount(FirstAtEachAddress(sectors, served));
    waiting &= ~served;
  }
  return collisions;
}

void ForEachRequestOfAtomic(const AtomicLowering& lowering, const Access& access, Request request,
                            const Charge& charge) {
  const bool by_one_lane =
      lowering.one_lane == OneLane::kAlways ||
      (lowering.one_lane == OneLane::kInAWholeWarp && request.active == kAllLanes);
  if (by_one_lane && HasOneAddress(request)) request.active = LaneBit(FirstLane(request.active));
  if (!lowering.LoopsIn(access.space)) return charge(access, request);
  if (lowering.loop == Loop::kOnHalfWord) {
    SwapHalfWords(access, request, [&](Access part, const Request& made) {
      part.mechanism = access.mechanism;
      charge(part, made);
    });
  } else if (access.mechanism == Mechanism::kRemoteShared) {
    SpinInOtherBlock(lowering.is_float, access, request, charge);
  } else {
    SpinInShared(access, request, charge);
  }
}

}  // namespace warpcheck::internal

#include "memory/rules/atomics.h"

#include "memory/rules/host_warp.h"
#include "memory/rules/volta_prices.h"

namespace warpcheck::internal {
namespace {

using Charge = std::function<void(const Access&, const Request&)>;
using Loop = AtomicLowering::Loop;
using OneLane = AtomicLowering::OneLane;

Access SwapOf(Space space, int width) {
  return {
      .space = space, .kind = Kind::kAtomic, .width = width, .atomic = AtomicForm::kCompareAndSwap};
}

void SpinInShared(const Access& access, const Request& request, const Charge& charge) {
  for (Mask waiting = request.active; waiting != 0;) {
    const Mask tried = LanesThatTryToSwap(HostWarp(request), waiting, access.width);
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

void ForEachRequestOfAtomic(const AtomicLowering& lowering, const Access& access, Request request,
                            const Charge& charge) {
  const bool by_one_lane =
      lowering.one_lane == OneLane::kAlways ||
      (lowering.one_lane == OneLane::kInAWholeWarp && request.active == kAllLanes);
  if (by_one_lane && HostWarp(request).HaveOneAddress(request.active))
    request.active = LaneBit(FirstLane(request.active));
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

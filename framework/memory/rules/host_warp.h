// The lanes of a request, as the rules of volta_prices.h and async_copy.h see them on the host. Its
// twin on a GPU is in gpu/trace/patches/gpu_warp.cuh.

#pragma once

#include <algorithm>
#include <array>

#include "memory/rules/rules.h"
#include "memory/rules/touched_words.h"

namespace warpcheck::internal {

// A view of a request, which must outlive it. Each function that it is given takes a lane, and may
// ask only about that lane's own address, destination and sets.
class HostWarp {
 public:
  using Sets = std::array<Mask, kLanes>;  // A set of lanes for each lane.

  explicit HostWarp(const Request& request) : request_(request) {}

  U64 address(int lane) const { return request_.addresses[lane]; }
  U64 destination(int lane) const { return request_.destinations->addresses[lane]; }

  // Those of `lanes` that pass the test.
  template <typename Test>
  static Mask Where(Mask lanes, const Test& test) {
    Mask passed = 0;
    for (const int lane : Lanes(lanes)) passed |= static_cast<Mask>(test(lane)) << lane;
    return passed;
  }

  // The largest number that any of `lanes` has. There must be one that has at least 1.
  template <typename Number>
  static int Most(Mask lanes, const Number& number) {
    int most = 1;
    for (const int lane : Lanes(lanes)) most = std::max(most, number(lane));
    return most;
  }

  // For each of `lanes`, those of them that have the same key. Other lanes get the empty set.
  template <typename Key>
  static Sets Alike(Mask lanes, const Key& key) {
    std::array<decltype(key(0)), kLanes> keys{};
    for (const int lane : Lanes(lanes)) keys[lane] = key(lane);
    Sets sets{};
    for (Mask rest = lanes; rest != 0;) {
      const auto wanted = keys[FirstLane(rest)];
      Mask same = 0;
      for (int lane = 0; lane < kLanes; ++lane)
        same |= static_cast<Mask>(keys[lane] == wanted) << lane;
      for (const int lane : Lanes(same & lanes)) sets[lane] = same & lanes;
      rest &= ~same;
    }
    return sets;
  }

  // The rest could be written with those three, but are too common to be so slow.

  // What `lanes` touch. The rules ask it for Sectors(), Lines() and Depth().
  TouchedWords Touched(Mask lanes, int width) const { return {request_, lanes, width}; }

  int MostInOneBank(Mask lanes) const {
    std::array<U8, kLanes> banks;
    for (int lane = 0; lane < kLanes; ++lane) {
      const U32 is_inactive = ~lanes >> lane & 1;
      banks[lane] = BankOf(address(lane)) | is_inactive * kNoBank;
    }
    return LanesOfCommonestBank(banks);
  }

  // Whether each of `lanes` has the address of lane^distance, where that is one of them too.
  bool AgreeWithPartners(Mask lanes, int distance) const {
    for (const int lane : Lanes(lanes)) {
      if (Has(lanes, lane ^ distance) && address(lane) != address(lane ^ distance)) return false;
    }
    return true;
  }

  bool HaveOneAddress(Mask lanes) const {
    return Where(lanes, [&](int lane) { return address(lane) != address(FirstLane(lanes)); }) == 0;
  }

 private:
  const Request& request_;
};

}  // namespace warpcheck::internal

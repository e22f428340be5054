// The lanes of a request, as the rules of memory/rules see them on a GPU. HostWarp is its twin, and
// says what each function gives.

#pragma once

#include <warpcheck/site.h>

#include "memory/rules/price.h"

namespace warpcheck::internal::gpu::trace {

// Each active lane has one of these, with its own address. They all call the same functions with
// the same arguments, and get the same answers.
class GpuWarp {
 public:
  // A lane holds only its own set.
  struct Sets {
    Mask own;

    __device__ Mask operator[](int /*lane*/) const { return own; }
  };

  struct TouchedMemory {
    const GpuWarp& warp;
    Mask lanes;

    __device__ U32 Sectors() const { return warp.Distinct(lanes, warp.address_ / kSectorBytes); }
    __device__ U32 Lines() const { return warp.Distinct(lanes, warp.address_ / kLineBytes); }
  };

  __device__ GpuWarp(Mask active, U64 address, U32 destination = 0)
      : active_(active), address_(address), destination_(destination) {}

  __device__ static int Lane() {
    int lane = 0;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
  }

  __device__ Mask active() const { return active_; }
  __device__ U64 address(int /*lane*/ = 0) const { return address_; }
  __device__ U32 destination(int /*lane*/ = 0) const { return destination_; }

  // The value that another lane has.
  template <typename Value>
  __device__ Value From(int lane, Value own) const {
    return __shfl_sync(active_, own, lane);
  }

  // Returns `own` through a shuffle, so that ptxas takes it for a new value. ptxas spills a value
  // as soon as it is made, even if only later code needs its register. A copy is spilled no earlier
  // than here.
  template <typename Value>
  __device__ Value Copy(Value own) const {
    return From(Lane(), own);
  }

  template <typename Test>
  __device__ Mask Where(Mask lanes, const Test& test) const {
    return __ballot_sync(active_, test(Lane())) & lanes;
  }

  // A patch may not use the instruction that reduces over a warp, so this finds the bits one by
  // one. No number may exceed kLanes.
  template <typename Number>
  __device__ int Most(Mask lanes, const Number& number) const {
    const int own = number(Lane());
    if (Where(lanes, [&](int) { return own > 1; }) == 0) return 1;
    int most = 0;
#pragma unroll
    for (int bit = kLanes; bit != 0; bit /= 2) {
      if (Where(lanes, [&](int) { return own >= most + bit; }) != 0) most += bit;
    }
    return most;
  }

  template <typename Key>
  __device__ Sets Alike(Mask lanes, const Key& key) const {
    const Mask same = __match_any_sync(active_, key(Lane())) & lanes;
    return {Has(lanes, Lane()) ? same : 0};
  }

  __device__ TouchedMemory Touched(Mask lanes, int /*width*/) const { return {*this, lanes}; }

 private:
  __device__ U32 Distinct(Mask lanes, U64 key) const {
    const Sets same = Alike(lanes, [&](int) { return key; });
    return CountOf(Where(lanes, [&](int lane) { return FirstLane(same.own) == lane; }));
  }

  Mask active_;
  U64 address_;
  U32 destination_;
};

// The same for an access to shared memory, whose rules ask about banks again and again. All lanes
// have one width and are aligned to it, so two share either all of their banks or none.
class SharedGpuWarp : public GpuWarp {
 public:
  struct TouchedBanks {
    const SharedGpuWarp& warp;
    Mask lanes;

    __device__ U32 Depth() const {
      const Mask same_word = warp.same_word_ & lanes;
      return warp.MostInOneBank(
          warp.Where(lanes, [&](int lane) { return FirstLane(same_word) == lane; }));
    }
  };

  __device__ SharedGpuWarp(Mask active, U32 address)
      : GpuWarp(active, address),
        same_word_(__match_any_sync(active, address / kWordBytes)),
        same_bank_(__match_any_sync(active, BankOf(address))) {}

  __device__ TouchedBanks Touched(Mask lanes, int /*width*/) const { return {*this, lanes}; }

  __device__ U32 MostInOneBank(Mask lanes) const {
    return Most(lanes, [&](int) { return CountOf(same_bank_ & lanes); });
  }

  // The rules ask these two only of accesses that are wider than a word.
  __device__ bool AgreeWithPartners(Mask lanes, int distance) const {
    return Where(lanes, [&](int lane) { return Has(lanes & ~same_word_, lane ^ distance); }) == 0;
  }
  __device__ bool HaveOneAddress(Mask lanes) const {
    return Where(lanes, [&](int) { return (lanes & ~same_word_) != 0; }) == 0;
  }

 private:
  Mask same_word_;
  Mask same_bank_;
};

}  // namespace warpcheck::internal::gpu::trace

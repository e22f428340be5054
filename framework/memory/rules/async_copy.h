// The prices of cp.async, which depend on both of its sides, as CUPTI's SASS metrics count them.
// They were fitted to single copies on a GH100, which tests/unit/memory/gh100_async_copies.csv
// holds. As in volta_prices.h, they serve both the host and a GPU.
//
// A copy has two sets of lanes. All of `copying` write shared memory, at their destinations. Only
// those of `reading` have a source, which is their address, and the rest write zeros.

#pragma once

#include <algorithm>

#include "memory/rules/volta_prices.h"

namespace warpcheck::internal {

// A copy through L1 reads the source from the banks, and writes the destination to the same banks.
// Lanes go in the groups of a plain store. Two of a group clash if either their sources or their
// destinations share a bank, and the group waits for the lane that clashes with the most others.
template <typename Warp>
WARPCHECK_HOST_DEVICE U32 WavefrontsThroughL1(const Warp& warp, Mask copying, Mask reading,
                                              int width) {
  const auto readers = warp.Alike(reading, [&](int lane) { return BankOf(warp.address(lane)); });
  const auto writers =
      warp.Alike(copying, [&](int lane) { return BankOf(warp.destination(lane)); });
  U32 wavefronts = 0;
  ForEachGroup(copying, LanesPerLine(width), [&](Mask group) {
    wavefronts += warp.Most(
        group, [&](int lane) { return CountOf((readers[lane] | writers[lane]) & group); });
  });
  return wavefronts;
}

// What a copy past L1 fetches. A *move* is a sector on its way from L2 to one 32-byte block of
// shared memory. A lane asks for half of one, so two lanes may share it. The first stands for both.
template <typename Warp>
class SectorMoves {
 public:
  WARPCHECK_HOST_DEVICE SectorMoves(const Warp& warp, Mask reading)
      : warp_(warp),
        same_sector_(warp.Alike(reading, [&](int lane) { return Sector(lane); })),
        same_block_(warp.Alike(reading, [&](int lane) { return Block(lane); })),
        from_high_(warp.Where(reading, [&](int lane) { return IsHigh(warp.address(lane)); })),
        to_high_(warp.Where(reading, [&](int lane) { return IsHigh(warp.destination(lane)); })),
        moves_(warp.Where(reading, [&](int lane) { return FirstLane(Sharers(lane)) == lane; })) {}

  WARPCHECK_HOST_DEVICE U32 Sectors() const {
    return CountOf(moves_) +
           CountOf(warp_.Where(moves_, [&](int lane) { return Turns(lane) > 1; }));
  }

  // Sectors are written as they arrive, so which lane asked for one does not matter. Moves can join
  // if they go from one line to one row of the banks, with their halves routed alike. Either all or
  // none of them must also change between even and odd. Of the moves that can join, a wavefront
  // takes one from each sector and one to each block.
  WARPCHECK_HOST_DEVICE U32 Wavefronts() const {
    constexpr int kPerLine = kLineBytes / kSectorBytes;
    const auto same_line = warp_.Alike(moves_, [&](int lane) { return Sector(lane) / kPerLine; });
    const auto same_row = warp_.Alike(moves_, [&](int lane) { return Block(lane) / kPerLine; });
    const auto same_routing = warp_.Alike(moves_, [&](int lane) {
      return 2 * Routes(lane) + static_cast<U32>(Sector(lane) ^ Block(lane)) % 2;
    });
    const auto joinable = [&](int lane) {
      return same_line[lane] & same_row[lane] & same_routing[lane];
    };
    const auto rounds_needed = [&](int lane) {
      return Turns(lane) * std::max(CountOf(joinable(lane) & same_sector_[lane]),
                                    CountOf(joinable(lane) & same_block_[lane]));
    };
    // In each round, every set of joinable moves that is not yet done takes one wavefront.
    U32 wavefronts = 0;
    Mask waiting = moves_;
    for (int round = 1; waiting != 0; ++round) {
      wavefronts += CountOf(warp_.Where(
          waiting, [&](int lane) { return FirstLane(joinable(lane) & waiting) == lane; }));
      waiting = warp_.Where(waiting, [&](int lane) { return rounds_needed(lane) > round; });
    }
    return wavefronts;
  }

 private:
  using Sets = typename Warp::Sets;

  WARPCHECK_HOST_DEVICE static bool IsHigh(U64 address) {
    return (address & kSectorBytes / 2) != 0;
  }
  WARPCHECK_HOST_DEVICE U64 Sector(int lane) const { return warp_.address(lane) / kSectorBytes; }
  WARPCHECK_HOST_DEVICE auto Block(int lane) const {
    return warp_.destination(lane) / kSectorBytes;
  }
  WARPCHECK_HOST_DEVICE Mask Sharers(int lane) const {
    return same_sector_[lane] & same_block_[lane];
  }

  // Bit 2s + d is set if half s of the move's sector goes to half d of its block.
  WARPCHECK_HOST_DEVICE U32 Routes(int lane) const {
    const auto halves = [&](Mask lanes) {
      return ((lanes & ~to_high_) != 0 ? 0b01U : 0) | ((lanes & to_high_) != 0 ? 0b10U : 0);
    };
    return halves(Sharers(lane) & ~from_high_) | halves(Sharers(lane) & from_high_) << 2;
  }

  // One half cannot go to both halves of a block at once.
  WARPCHECK_HOST_DEVICE int Turns(int lane) const {
    return Routes(lane) == 0b0011 || Routes(lane) == 0b1100 ? 2 : 1;
  }

  const Warp& warp_;
  Sets same_sector_;
  Sets same_block_;
  Mask from_high_;  // The lanes that read the second half of their sector.
  Mask to_high_;
  Mask moves_;
};

template <typename Warp>
WARPCHECK_HOST_DEVICE Price CopySourcePrice(const Warp& warp, Mask reading, const Access& access) {
  Price price = GlobalPrice(warp, reading, access.width);
  if (access.cache != CachePolicy::kPastL1) return price;
  price.transactions = SectorMoves<Warp>(warp, reading).Sectors();
  price.ideal_transactions = Ideal(price.transactions, reading, access.width, kSectorBytes);
  return price;
}

// Its `lines` are those of the source, on which the wavefronts depend too.
template <typename Warp>
WARPCHECK_HOST_DEVICE Price CopyDestinationPrice(const Warp& warp, Mask copying, Mask reading,
                                                 const Access& access) {
  Price price{.lines = warp.Touched(reading, access.width).Lines(),
              .lanes = static_cast<U32>(CountOf(copying))};
  const auto add_pass = [&](U32 wavefronts, Mask served) {
    price.transactions += wavefronts;
    price.ideal_transactions += Ideal(wavefronts, served, access.width, kLineBytes);
  };
  // Only L1 can write zeros. A copy past it that may have any takes both ways.
  const bool is_past_l1 = access.cache == CachePolicy::kPastL1;
  if (is_past_l1) add_pass(SectorMoves<Warp>(warp, reading).Wavefronts(), reading);
  if (!is_past_l1 || access.reads_parts || reading != copying) {
    add_pass(WavefrontsThroughL1(warp, copying, reading, access.width), copying);
  }
  return price;
}

}  // namespace warpcheck::internal

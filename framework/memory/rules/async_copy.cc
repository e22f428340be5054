// Fitted to single copies on a GH100, which tests/unit/memory/gh100_async_copies.csv holds.

#include "memory/rules/async_copy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "memory/rules/touched_cells.h"

namespace warpcheck::internal {
namespace {

// A copy through L1 reads the source from the banks, and writes the destination to the same banks.
// Lanes go in the groups of a plain store. Two of a group clash if either their sources or their
// destinations share a bank, and the group waits for the lane that clashes with the most others.
U64 WavefrontsThroughL1(const Access& access, const Request& request) {
  const Destinations& to = *request.destinations;
  const auto bank = [](U64 address) { return address % kLineBytes / kWordBytes; };
  U64 wavefronts = 0;
  ForEachGroup(to.lanes, LanesPerLine(access.width), [&](Mask group) {
    std::array<Mask, kLanes> readers{};  // Of each bank.
    std::array<Mask, kLanes> writers{};
    for (const int lane : Lanes(group)) {
      if (Has(request.active, lane)) readers[bank(request.addresses[lane])] |= LaneBit(lane);
      writers[bank(to.addresses[lane])] |= LaneBit(lane);
    }
    int most = 0;
    for (const int lane : Lanes(group)) {
      Mask clashing = writers[bank(to.addresses[lane])];
      if (Has(request.active, lane)) clashing |= readers[bank(request.addresses[lane])];
      most = std::max(most, std::popcount(clashing));
    }
    wavefronts += most;
  });
  return wavefronts;
}

// A sector on its way from L2 to one 32-byte block of shared memory. A lane moves half of it.
struct SectorMove {
  U64 sector = 0;  // Its address, divided by its size.
  U64 block = 0;   // Likewise.
  // Bit 2s + d is set if half s of the sector goes to half d of the block.
  unsigned routes = 0;

  // One half cannot go to both halves of a block at once.
  int turns() const { return routes == 0b0011 || routes == 0b1100 ? 2 : 1; }

  // Sectors can share a wavefront if they go from one line to one row of the banks, with their
  // halves routed alike. Either all or none of them must also change between even and odd.
  bool CanJoin(const SectorMove& other) const {
    constexpr U64 kPerLine = kLineBytes / kSectorBytes;
    return sector / kPerLine == other.sector / kPerLine &&
           block / kPerLine == other.block / kPerLine && routes == other.routes &&
           (sector ^ block) % 2 == (other.sector ^ other.block) % 2;
  }
};

// The moves of a request, with those of the same sector and block made one.
class SectorMoves {
 public:
  explicit SectorMoves(const Request& request) {
    constexpr U64 kHalf = kSectorBytes / 2;
    for (const int lane : Lanes(request.active)) {
      const U64 from = request.addresses[lane];
      const U64 to = request.destinations->addresses[lane];
      Find(from / kSectorBytes, to / kSectorBytes).routes |=
          1U << (from / kHalf % 2 * 2 + to / kHalf % 2);
    }
  }

  std::span<const SectorMove> all() const { return {moves_.data(), size_}; }

 private:
  SectorMove& Find(U64 sector, U64 block) {
    for (SectorMove& move : std::span(moves_).first(size_)) {
      if (move.sector == sector && move.block == block) return move;
    }
    return moves_[size_++] = {.sector = sector, .block = block};
  }

  std::array<SectorMove, kLanes> moves_;
  std::size_t size_ = 0;
};

// A copy past L1 writes sectors as they arrive, so which lane asked for one does not matter. Of the
// moves that can join, a wavefront takes one from each sector and one to each block.
U64 WavefrontsPastL1(const Request& request) {
  const SectorMoves sector_moves(request);
  const std::span<const SectorMove> moves = sector_moves.all();
  U64 wavefronts = 0;
  Mask served = 0;
  for (std::size_t first = 0; first < moves.size(); ++first) {
    if (Has(served, static_cast<int>(first))) continue;
    std::array<int, kLineBytes / kSectorBytes> from_sector{};
    std::array<int, kLineBytes / kSectorBytes> to_block{};
    for (std::size_t i = first; i < moves.size(); ++i) {
      if (!moves[i].CanJoin(moves[first])) continue;
      served |= LaneBit(static_cast<int>(i));
      from_sector[moves[i].sector % from_sector.size()] += moves[i].turns();
      to_block[moves[i].block % to_block.size()] += moves[i].turns();
    }
    wavefronts += std::max(std::ranges::max(from_sector), std::ranges::max(to_block));
  }
  return wavefronts;
}

}  // namespace

U64 SectorsPastL1(const Request& request) {
  const SectorMoves moves(request);
  U64 sectors = 0;
  for (const SectorMove& move : moves.all()) sectors += move.turns();
  return sectors;
}

Cost AsyncCopyCost(const Access& access, const Request& request) {
  const Mask lanes = request.destinations->lanes;
  Cost cost{.lines = TouchedCells(request, request.active, access.width).stripes().size(),
            .lanes = static_cast<U64>(std::popcount(lanes))};
  const auto add_pass = [&](U64 wavefronts, Mask served) {
    cost.transactions += wavefronts;
    cost.ideal_transactions += Ideal(wavefronts, served, access.width, kLineBytes);
  };
  // Only L1 can write zeros. A copy past it that may have any takes both ways.
  const bool is_past_l1 = access.cache == CachePolicy::kPastL1;
  if (is_past_l1) add_pass(WavefrontsPastL1(request), request.active);
  if (!is_past_l1 || access.reads_parts || request.active != lanes) {
    add_pass(WavefrontsThroughL1(access, request), lanes);
  }
  return cost;
}

}  // namespace warpcheck::internal

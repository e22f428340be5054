// The sectors, lines and banks that a request touches, counted with few branches.
//
// TouchedCells gives the same answers, but decides something for each lane, and the host
// mispredicts that when the addresses come from data, as in a sort or a histogram. This compares
// every lane with every other in vectors instead. It is all inline, so that WithWidestVectors can
// reach it.

#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "memory/rules/touched_cells.h"

namespace warpcheck::internal {

inline constexpr U8 kNoBank = kBanks;

// How many lanes have the commonest bank. Those that have kNoBank or more are not counted.
inline int LanesOfCommonestBank(const std::array<U8, kLanes>& bank_of_lane) {
  std::array<U8, kBanks> in_bank{};
#pragma GCC unroll 4
  for (const U8 chosen : bank_of_lane) {
    for (U8 bank = 0; bank < kBanks; ++bank) in_bank[bank] += chosen == bank ? 1 : 0;
  }
  U8 most = 0;
  for (const U8 lanes : in_bank) most = std::max(most, lanes);
  return most;
}

// An access is aligned and no wider than a sector, so its first word stands for all of it.
class TouchedWords {
 public:
  TouchedWords(const Request& request, Mask lanes, int width) {
    if (CountOf(lanes) > kLanesAtOnce && NumberWords(request, lanes)) {
      CompareWords();
    } else {
      cells_.emplace(request, lanes, width);
    }
  }

  U32 Sectors() const { return cells_ ? cells_->Sectors() : Blocks(kSectorBytes); }
  U32 Lines() const { return cells_ ? cells_->Lines() : Blocks(kLineBytes); }

  // The most words that are in one bank: the degree of a bank conflict.
  U32 Depth() const {
    if (cells_) return cells_->Depth();
    std::array<U8, kLanes> banks;
    for (int lane = 0; lane < kLanes; ++lane) {
      banks[lane] = novelty_[lane] != 0 ? words_[kPadding + lane] % kBanks : kNoBank;
    }
    return LanesOfCommonestBank(banks);
  }

 private:
  static constexpr int kLanesAtOnce = 8;
  static constexpr int kPadding = kLanesAtOnce;
  static constexpr U32 kNoWord = ~0U;

  // Numbers each lane's word from a line that is 2 GiB below the first lane's. An inactive lane
  // repeats the first. Fails if the addresses are too far apart for that.
  bool NumberWords(const Request& request, Mask lanes) {
    const U64 first = request.addresses[FirstLane(lanes)];
    const U64 origin = first / kLineBytes * kLineBytes - (U64{1} << 31);
    U32 far = 0;
    for (int i = 0; i < kPadding; ++i) words_[i] = kNoWord;
    for (int lane = 0; lane < kLanes; ++lane) {
      const U64 offset = request.addresses[lane] - origin;
      const U32 active = -(lanes >> lane & 1);
      far |= static_cast<U32>(offset >> 32) & active;
      words_[kPadding + lane] =
          ((static_cast<U32>(offset) & active) | (static_cast<U32>(first - origin) & ~active)) /
          kWordBytes;
    }
    return far == 0;
  }

  void CompareWords() {
    for (int first = 0; first < kLanes; first += kLanesAtOnce) {
      const U32* const words = &words_[kPadding + first];
      std::array<U32, kLanesAtOnce> least;
      least.fill(kNoWord);
#pragma GCC unroll 4
      for (int back = 1; back <= first + kLanesAtOnce; ++back) {
#pragma GCC unroll 1
        for (int i = 0; i < kLanesAtOnce; ++i) {
          least[i] = std::min(least[i], words[i] ^ words[i - back]);
        }
      }
      for (int i = 0; i < kLanesAtOnce; ++i) novelty_[first + i] = least[i];
    }
  }

  // How many aligned blocks of this size are touched. Each is counted at its first lane.
  U32 Blocks(U32 bytes) const {
    U32 blocks = 0;
    for (const U32 novelty : novelty_) blocks += novelty >= bytes / kWordBytes ? 1 : 0;
    return blocks;
  }

  std::optional<TouchedCells> cells_;  // Stands in for the rest if the lanes are few, or far apart.
  alignas(32) std::array<U32, kPadding + kLanes> words_;
  // For each lane, the least XOR of its word with that of an earlier lane. It is less than a power
  // of two if and only if an earlier lane is in the same aligned block of that many words.
  alignas(32) std::array<U32, kLanes> novelty_;
};

}  // namespace warpcheck::internal

// The words, sectors, lines and banks that the lanes of a request touch.

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "memory/rules/price.h"
#include "memory/rules/rules.h"

namespace warpcheck::internal {

// The memory that some lanes of a request touch. Memory is divided into cells, normally of a word,
// and 32 aligned cells make a stripe. A stripe of words is then a 128-byte line in global memory,
// and one word of each bank in shared memory. This holds each stripe that is touched, once.
class TouchedCells {
 public:
  struct Stripe {
    std::uint64_t number;  // Its address, divided by its size.
    std::uint32_t cells;   // Bit n says whether its nth cell is touched.
  };

  TouchedCells(const Request& request, std::uint32_t lanes, int width, int cell_bytes = kWordBytes);

  std::span<const Stripe> stripes() const { return {stripes_.data(), size_}; }
  // How many cells are touched.
  std::uint64_t Cells() const;
  // How many aligned runs of `length` cells are touched at all. Runs of 8 words are sectors.
  std::uint64_t Runs(int length) const;
  // These two are for cells that are words.
  U32 Sectors() const { return Runs(kSectorBytes / kWordBytes); }
  U32 Lines() const { return size_; }
  // The most stripes that have the same cell: the degree of a bank conflict.
  std::uint64_t Depth() const;

  // Makes one stripe of each aligned pair, for banks that are two words wide.
  void FoldPairs();

 private:
  void Add(std::uint64_t number, std::uint32_t cells);

  std::array<Stripe, kLanes> stripes_;
  std::size_t size_ = 0;
  std::uint64_t seen_ = 0;  // A bit for the hash of each stripe, which spares most searches.
};

// Adds transactions of one of SizedTraffic::kSizes.
void AddTransactions(Cost& cost, int bytes, std::uint64_t count);

// Sets what the lanes asked for, once all of a request's transactions have been added.
void SetBytesRequested(Cost& cost, std::uint32_t active, int width);

}  // namespace warpcheck::internal

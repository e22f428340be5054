// A set of 32-byte sectors of global memory.

#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <unordered_map>

#include <warpcheck/site.h>

#include "core/integers.h"

namespace warpcheck::internal {

// A sparse bitmap with a bit for each sector. A sector's number is its address divided by 32. The
// set has 8 KiB for each page, or aligned 2 MiB of addresses, in which it holds a sector.
//
//   SectorSet read;
//   read.AddBytes(address, 128);
//   const U64 footprint = read.Count();
class SectorSet {
 public:
  static constexpr U64 kPageBytes = 2 << 20;
  static constexpr U64 kSectorsInWord = 64;
  static constexpr std::size_t kPageWords = kPageBytes / kSectorBytes / kSectorsInWord;

  // Adds sector 64 * word + n for each bit n.
  void AddWord(U64 word, U64 bits) { PageAt(word / kPageWords)[word % kPageWords] |= bits; }
  void Add(U64 sector) { AddWord(sector / kSectorsInWord, U64{1} << sector % kSectorsInWord); }
  // Adds the sectors that hold any of these bytes.
  void AddBytes(U64 address, U64 bytes);
  // Adds the sectors of the page that starts at the address page * kPageBytes. Bit n of word w is
  // its sector 64 * w + n.
  void AddPage(U64 page, std::span<const U64, kPageWords> words);
  // Moves the sectors of another set into this one.
  void Take(SectorSet& other);

  // The words of a page, as in AddPage, for a caller that adds many sectors to it. They last as
  // long as the set.
  std::span<U64, kPageWords> WordsOf(U64 page) { return PageAt(page); }

  U64 Count() const;
  // How many times a sector is in one of the sets and also in an earlier one. Their union has so
  // many fewer sectors than the sum of their counts.
  static U64 CountOverlap(std::span<const SectorSet* const> sets);

 private:
  using Page = std::array<U64, kPageWords>;

  struct RecentPage {
    U64 number = ~U64{0};
    Page* page = nullptr;
  };

  Page& PageAt(U64 number) {
    RecentPage& recent = recent_[number % recent_.size()];
    if (recent.number != number) [[unlikely]] {
      recent = {number, &FindOrMakePage(number)};
    }
    return *recent.page;
  }
  Page& FindOrMakePage(U64 number);

  std::unordered_map<U64, std::unique_ptr<Page>> pages_;
  std::array<RecentPage, 32> recent_;  // Spares most accesses the search of pages_.
};

}  // namespace warpcheck::internal

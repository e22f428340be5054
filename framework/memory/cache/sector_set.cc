#include "memory/cache/sector_set.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace warpcheck::internal {

void SectorSet::AddBytes(U64 address, U64 bytes) {
  if (bytes == 0) return;
  const U64 last = (address + bytes - 1) / kSectorBytes;
  for (U64 sector = address / kSectorBytes; sector <= last;) {
    const U64 bit = sector % kSectorsInWord;
    const U64 count = std::min(last - sector + 1, kSectorsInWord - bit);
    AddWord(sector / kSectorsInWord, ~U64{0} >> (kSectorsInWord - count) << bit);
    sector += count;
  }
}

void SectorSet::AddPage(U64 page, std::span<const U64, kPageWords> words) {
  Page& own = PageAt(page);
  for (std::size_t i = 0; i < kPageWords; ++i) own[i] |= words[i];
}

void SectorSet::Take(SectorSet& other) {
  pages_.merge(other.pages_);  // That leaves those which both have.
  for (const auto& [number, page] : other.pages_) AddPage(number, *page);
  other.pages_.clear();
  other.recent_.fill({});
}

U64 SectorSet::Count() const {
  U64 count = 0;
  for (const auto& [number, page] : pages_) {
    for (const U64 word : *page) {
      if (word != 0) count += std::popcount(word);
    }
  }
  return count;
}

U64 SectorSet::CountOverlap(std::span<const SectorSet* const> sets) {
  std::unordered_map<U64, std::vector<const Page*>> by_number;
  for (const SectorSet* set : sets) {
    for (const auto& [number, page] : set->pages_) by_number[number].push_back(page.get());
  }
  U64 overlap = 0;
  for (const auto& [number, pages] : by_number) {
    for (std::size_t i = 0; i < kPageWords && pages.size() > 1; ++i) {
      U64 earlier = 0;
      for (const Page* page : pages) {
        const U64 word = (*page)[i];
        if ((word & earlier) != 0) overlap += std::popcount(word & earlier);
        earlier |= word;
      }
    }
  }
  return overlap;
}

SectorSet::Page& SectorSet::FindOrMakePage(U64 number) {
  std::unique_ptr<Page>& page = pages_[number];
  if (!page) page = std::make_unique<Page>();
  return *page;
}

}  // namespace warpcheck::internal

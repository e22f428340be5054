#include "memory/cache/sector_set.h"

#include <algorithm>
#include <bit>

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

void SectorSet::Add(const SectorSet& other) {
  for (const auto& [number, page] : other.pages_) AddPage(number, *page);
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

SectorSet::Page& SectorSet::FindOrMakePage(U64 number) {
  std::unique_ptr<Page>& page = pages_[number];
  if (!page) page = std::make_unique<Page>();
  return *page;
}

}  // namespace warpcheck::internal

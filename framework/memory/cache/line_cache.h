// A set-associative cache of 128-byte lines, which evicts the line that was used longest ago. It
// holds no data, and knows only which words of each line are present.

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "memory/cache/line_access.h"
#include "memory/rules/touched_cells.h"

namespace warpcheck::internal {

struct CachedLine {
  LineNumber line;  // 0 in an empty way.
  WordMask words;
};

template <int kWays>
class LineCache {
 public:
  // With calloc, a small kernel pays only for the pages of a large cache that it uses.
  explicit LineCache(U64 bytes)
      : set_count_(std::max<U32>(bytes / kLineBytes / kWays, 1)),
        sets_(static_cast<Set*>(std::calloc(set_count_, sizeof(Set)))) {
    if (!sets_) throw std::bad_alloc();
  }

  // Makes the line the most recent of its set, and returns its words. If it was absent it has none,
  // and `evict` is called with the CachedLine that makes room for it.
  template <typename Evict>
  [[gnu::always_inline]] WordMask& Use(LineNumber line, const Evict& evict) {
    Set& set = SetOf(line);
    const U64 order = set.order ^ kFirstOrder;
    int way = WayOf(set, line);
    if (way == kWays) {
      way = static_cast<int>(order >> 4 * (kWays - 1) & 0xF);
      evict(CachedLine{set.lines[way], set.words[way]});
      set.lines[way] = line;
      set.words[way] = 0;
      set.order = (order << 4 | way) ^ kFirstOrder;
    } else {
      set.order = MovedToFront(order, way) ^ kFirstOrder;
    }
    return set.words[way];
  }

  [[gnu::always_inline]] WordMask& Use(LineNumber line) {
    return Use(line, [](CachedLine /*evicted*/) {});
  }

  // Has the host begin to load what Use will need. Waiting for that is most of the cost. GCC drops
  // the calls of a function that only prefetches, unless it must inline them.
  [[gnu::always_inline]] void Prefetch(LineNumber line) const {
    const Set& set = SetOf(line);
    __builtin_prefetch(&set.order);
    if constexpr (kWays > 8) __builtin_prefetch(&set.lines[kWays - 2]);
    __builtin_prefetch(&set.words[kWays - 1]);
  }

 private:
  static_assert(kWays % 4 == 0 && kWays <= 16);
  static constexpr U64 kFirstOrder = 0xFEDCBA9876543210;

  struct Set {
    // A hexadecimal digit for each way, with the most recent lowest. It is kept as its difference
    // from kFirstOrder, so that a set of zeros is empty.
    U64 order;
    LineNumber lines[kWays];
    WordMask words[kWays];
  };

  struct Free {
    void operator()(Set* sets) const { std::free(sets); }
  };

  // Returns kWays if the line is absent. This compares four ways at a time, with no branch.
  static int WayOf(const Set& set, LineNumber line) {
    using Four = U32 __attribute__((vector_size(16)));
    Four found = {};
    for (U32 first = 0; first < kWays; first += 4) {
      Four lines;
      std::memcpy(&lines, &set.lines[first], sizeof lines);
      found |= std::bit_cast<Four>(lines == line) & (kWays - first - Four{0, 1, 2, 3});
    }
    const auto halves = std::bit_cast<std::array<U64, 2>>(found);
    const U64 half = halves[0] | halves[1];
    return kWays - static_cast<int>(half | half >> 32);
  }

  static U64 MovedToFront(U64 order, int way) {
    constexpr U64 kOnes = 0x1111111111111111;
    const U64 others = order ^ way * kOnes;
    const U64 zero_digits = (others - kOnes) & ~others & kOnes << 3;
    const U64 up_to_way = zero_digits ^ (zero_digits - 1);
    return (order & ~up_to_way) | (order << 4 & up_to_way) | way;
  }

  // Each stretch of as many lines as there are sets has one line in each, so consecutive data fills
  // the cache evenly. The stretches begin at scattered sets, so that no stride collides.
  Set& SetOf(LineNumber line) const {
    U32 start = line / set_count_ * 0x9E3779B9U;
    start = (start ^ start >> 15) * 0x85EBCA6BU;
    const U32 set = line % set_count_ + static_cast<U32>(U64{start} * set_count_ >> 32);
    return sets_.get()[std::min(set, set - set_count_)];
  }

  U32 set_count_;
  std::unique_ptr<Set, Free> sets_;
};

}  // namespace warpcheck::internal

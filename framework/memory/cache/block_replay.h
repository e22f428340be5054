// Replays the blocks of one launch side by side, as a GPU would have run them.

#pragma once

#include <cstddef>
#include <vector>

#include "memory/cache/cache_hierarchy.h"
#include "memory/cache/line_access.h"

namespace warpcheck::internal {

// A GPU has a fixed number of places for blocks, which are dealt to its multiprocessors in turn.
// Each resident block takes one turn of its trace in each round, and a new block takes the first
// place that is free. So only the traces of resident blocks are in memory.
class BlockReplay {
 public:
  BlockReplay(CacheHierarchy& caches, int multiprocessors, std::size_t places)
      : caches_(caches), multiprocessors_(multiprocessors), places_(places) {}

  // Runs rounds until a place is free, and returns its number.
  std::size_t WaitForPlace();
  // The empty trace of that place, for the caller to fill before it calls Start.
  BlockTrace& TraceAt(std::size_t place) { return places_[place].trace; }
  void Start(std::size_t place);
  // Runs rounds until every block has ended.
  void Drain();

  // How many accesses the resident blocks' traces have.
  std::size_t held() const { return held_; }

 private:
  struct Place {
    BlockTrace trace;
    std::size_t next = 0;
    bool is_taken = false;
  };

  void RunRound();

  CacheHierarchy& caches_;
  const int multiprocessors_;
  std::vector<Place> places_;
  std::vector<std::size_t> taken_;
  std::size_t first_free_ = 0;  // No place before this one is free.
  std::size_t held_ = 0;
};

}  // namespace warpcheck::internal

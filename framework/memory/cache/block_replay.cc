#include "memory/cache/block_replay.h"

#include <algorithm>

namespace warpcheck::internal {

std::size_t BlockReplay::WaitForPlace() {
  while (taken_.size() == places_.size()) RunRound();
  while (places_[first_free_].is_taken) ++first_free_;
  return first_free_;
}

void BlockReplay::Start(std::size_t place) {
  places_[place].is_taken = true;
  held_ += places_[place].trace.size();
  taken_.insert(std::ranges::upper_bound(taken_, place), place);
}

void BlockReplay::Drain() {
  while (!taken_.empty()) RunRound();
}

// The blocks that are the nth of their multiprocessors run at one moment.
void BlockReplay::RunRound() {
  std::size_t moment_ends = 0;
  for (const std::size_t number : taken_) {
    const auto multiprocessor = static_cast<int>(number % multiprocessors_);
    if (number >= moment_ends) {
      caches_.NextMoment();
      moment_ends = number - multiprocessor + multiprocessors_;
    }
    Place& place = places_[number];
    const std::size_t begin = place.next;
    while (place.next < place.trace.size()) {
      if (place.trace[place.next++].ends_turn) break;
    }
    caches_.Access(multiprocessor, std::span(place.trace).subspan(begin, place.next - begin));
    if (place.next < place.trace.size()) continue;
    held_ -= place.trace.size();
    place = {};
    first_free_ = std::min(first_free_, number);
  }
  std::erase_if(taken_, [&](std::size_t number) { return !places_[number].is_taken; });
}

}  // namespace warpcheck::internal

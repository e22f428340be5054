// Random choices that are the same with every compiler and library.

#pragma once

#include <cstdint>
#include <initializer_list>

#include "agreement/scramble.h"

namespace warpcheck::agreement::tma {

// C++ leaves the order of a call's arguments open, so make one choice in each statement.
class Draw {
 public:
  explicit Draw(std::uint64_t seed) : next_(seed << 32) {}

  // Both ends are included.
  int Between(int least, int most) {
    return least + static_cast<int>(Scramble(next_++) % (most - least + 1));
  }

  template <class T = int>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Scramble(next_++) % choices.size()];
  }

 private:
  std::uint64_t next_;
};

}  // namespace warpcheck::agreement::tma

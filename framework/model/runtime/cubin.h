#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/runtime/bytes.h"

namespace warpcheck::model {

// What ptxas gave each thread of a kernel.
struct ThreadResources {
  static constexpr std::uint32_t kUnbounded = ~0U;  // A stack's size, where there is recursion.

  std::uint32_t registers = 0;
  std::uint32_t stack_bytes = 0;  // Spills and local arrays, those of called functions included.
};

// Reads a cubin's table of attributes, and none of its code. Unset if it has no such kernel, or is
// malformed.
std::optional<ThreadResources> ReadResources(Bytes cubin, std::string_view kernel_symbol);

}  // namespace warpcheck::model

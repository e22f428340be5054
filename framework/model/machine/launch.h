// What the machine is asked to run: the shape and arguments of one launch of a kernel.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "model/code/kernel.h"

namespace warpcheck::internal::model {

class TextureTable;

// The caller must already have checked the shape against the device and the directives of the
// kernel.
struct Launch {
  Extent grid = {1, 1, 1};  // In blocks.
  Extent block = {1, 1, 1};
  std::optional<Extent> cluster;  // In blocks. Divides the grid. Unset: the kernel's, or one block.
  std::size_t dynamic_shared_bytes = 0;
  bool cooperative = false;               // All blocks run at once.
  std::span<const std::byte> parameters;  // Kernel::parameter_bytes of them.
  // The device's multiprocessors, which bound how many blocks can be resident at once.
  std::uint32_t sm_count = 1;
  std::uint32_t threads_per_sm = 1024;
  std::uint32_t blocks_per_sm = 1;
  std::size_t heap_bytes = 8 << 20;         // For malloc() in kernels.
  const TextureTable* textures = nullptr;   // Null if there are no textures or surfaces.
  std::uint64_t host_threads = 0;           // Zero is one for each core.
  std::optional<std::uint64_t> loop_limit;  // Unset is the default, and zero is no limit.
};

}  // namespace warpcheck::internal::model

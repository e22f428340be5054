// Which bytes of a tensor one copy moves, and where in shared memory they lie. This is geometry
// only: it touches no memory.

#pragma once

#include <string>
#include <vector>

#include "model/isa/tma/tensor_map.h"

namespace warpcheck::internal::model {

// The operands of a copy that say where its box is.
struct BoxPosition {
  TensorMap::ByAxis<S32> start{};    // In elements. It may lie outside the tensor.
  TensorMap::ByAxis<U32> offsets{};  // For im2col: added to each pixel, on the spatial axes.
};

// Consecutive bytes of a box that lie inside the tensor.
struct BoxPiece {
  U64 address = 0;  // In global memory.
  U32 offset = 0;   // In the box, were its rows packed one after another.
  U32 bytes = 0;

  // With the rest of the chunk in which the tensor's row ends. A store writes that too.
  U32 bytes_in_chunks() const { return (bytes + kChunkBytes - 1) / kChunkBytes * kChunkBytes; }
};

// A box is a list of equally long rows. Whatever no piece covers is outside the tensor.
struct Box {
  U32 rows = 0;
  U32 row_bytes = 0;  // A multiple of kChunkBytes.
  U32 run_bytes = 0;  // What TMA fetches at a time: a row, or with a step along it, one slice.
  U32 pitch = 0;      // From one row to the next in shared memory, before the swizzle.
  std::vector<BoxPiece> pieces;

  U32 bytes() const { return rows * row_bytes; }
};

// Says why a GPU refuses to copy that box, in whole sentences. Empty if it does not.
std::string WhyIllegal(const TensorMap& map, const BoxPosition& position, bool is_store);

// The copy must be legal.
Box BoxAt(const TensorMap& map, const BoxPosition& position);

// Where the swizzle puts the chunk that would otherwise be at that shared address. It moves the
// chunk within its 128-byte line, by flipping bits according to the number of the line.
constexpr U32 Swizzled(U32 address, U32 swizzle) {
  constexpr U32 kLineBytes = 128;
  return address ^ (address / kLineBytes % (1U << swizzle) * kChunkBytes);
}

}  // namespace warpcheck::internal::model

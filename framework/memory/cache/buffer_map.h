// Finds the named buffer that an address lies in.

#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <warpcheck/options.h>

#include "core/integers.h"

namespace warpcheck::internal {

// A buffer's place in Options::buffers(), or nothing for memory that is in no buffer.
using BufferIndex = std::optional<std::size_t>;

// Throws an Error that names the buffer if one has no name, the name of another, no bytes or no
// address, or if two overlap.
void RequireSoundBuffers(std::span<const NamedBuffer> buffers);

// The address ranges of Options::buffers().
//
// A lane belongs to the buffer that holds its first byte, even if its access goes on past that
// buffer's end. A bulk copy is divided byte by byte.
class BufferMap {
 public:
  // A buffer, or all the memory between two of them.
  struct Range {
    U64 begin = 0;
    U64 end = 0;  // One past its last byte.
    BufferIndex buffer;

    bool Holds(U64 address) const { return address - begin < end - begin; }
  };

  // Throws as RequireSoundBuffers does.
  explicit BufferMap(std::span<const NamedBuffer> buffers);

  std::size_t size() const { return ranges_.size(); }
  // The buffers alone, in the order of their addresses.
  std::span<const Range> ranges() const { return ranges_; }

  Range RangeAt(U64 address) const;
  BufferIndex Find(U64 address) const { return RangeAt(address).buffer; }

 private:
  std::vector<Range> ranges_;
};

}  // namespace warpcheck::internal

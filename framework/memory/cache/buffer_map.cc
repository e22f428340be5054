#include "memory/cache/buffer_map.h"

#include <algorithm>
#include <set>
#include <string_view>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/text.h"

namespace warpcheck::internal {
namespace {

// No GPU has addresses this high. A size that reaches them was negative before it became a size_t.
constexpr U64 kEndOfAddresses = U64{1} << 63;

[[noreturn]] void RefuseBuffer(const NamedBuffer& buffer, std::string_view why) {
  throw Error(fmt::format("The buffer \"{}\" {}", buffer.name, why));
}

BufferMap::Range RangeOfBuffer(const NamedBuffer& buffer, std::size_t index) {
  const auto begin = reinterpret_cast<U64>(buffer.start);
  if (buffer.name.empty()) throw Error("A buffer has an empty name. Give Options::Buffer one.");
  if (buffer.bytes == 0) RefuseBuffer(buffer, "is empty. Give Options::Buffer its size in bytes.");
  if (begin == 0) {
    RefuseBuffer(buffer, "starts at a null pointer. Allocate it before you name it.");
  }
  if (begin >= kEndOfAddresses || buffer.bytes > kEndOfAddresses - begin) {
    RefuseBuffer(buffer, fmt::format("has {} bytes, and so ends beyond all memory. Check its size.",
                                     buffer.bytes));
  }
  return {.begin = begin, .end = begin + buffer.bytes, .buffer = index};
}

}  // namespace

void RequireSoundBuffers(std::span<const NamedBuffer> buffers) { const BufferMap checked(buffers); }

BufferMap::BufferMap(std::span<const NamedBuffer> buffers) {
  std::set<std::string_view> names;
  for (const NamedBuffer& buffer : buffers) {
    ranges_.push_back(RangeOfBuffer(buffer, ranges_.size()));
    if (!names.insert(buffer.name).second) {
      RefuseBuffer(buffer, "is named twice. Give each buffer a name of its own.");
    }
  }
  std::ranges::sort(ranges_, {}, &Range::begin);
  for (std::size_t i = 1; i < ranges_.size(); ++i) {
    const Range& lower = ranges_[i - 1];
    const Range& upper = ranges_[i];
    if (lower.end <= upper.begin) continue;
    const auto [first, second] = std::minmax(lower.buffer, upper.buffer);
    const U64 common = std::min(lower.end, upper.end) - upper.begin;
    throw Error(fmt::format(
        "The buffers \"{}\" and \"{}\" overlap by {}. Check that their sizes are in bytes, and "
        "name memory that is used in place only once.",
        buffers[first.value()].name, buffers[second.value()].name,
        FormatCount(static_cast<double>(common), "byte")));
  }
}

BufferMap::Range BufferMap::RangeAt(U64 address) const {
  const auto above = std::ranges::upper_bound(ranges_, address, {}, &Range::begin);
  const bool is_lowest = above == ranges_.begin();
  if (!is_lowest && address < above[-1].end) return above[-1];
  return {.begin = is_lowest ? 0 : above[-1].end,
          .end = above == ranges_.end() ? ~U64{0} : above->begin};
}

}  // namespace warpcheck::internal

#include "report/cures/copy_source.h"

#include <algorithm>
#include <bit>

namespace warpcheck::internal {
namespace {

// Whether the source uses the same part of each line that it touches: all of it, or half, or a
// quarter. So do the rows of a tile, unless they straddle lines.
bool UsesLinesEvenly(std::uint64_t bytes, std::uint64_t lines) {
  return lines == 0 || (bytes % lines == 0 && std::has_single_bit(bytes / lines));
}

}  // namespace

std::uint64_t WavefrontsDueToSource(const Site& copy) {
  const std::uint64_t bytes_written = copy.lanes * copy.width;
  const std::uint64_t bytes_read =
      std::min(bytes_written, copy.ideal_source_sectors * kSectorBytes);
  const bool fills_with_zeros = bytes_read < bytes_written;
  const bool is_compact = !fills_with_zeros && copy.lines <= copy.ideal_transactions;

  // Each line takes a wavefront. A copy of words serves the whole warp at once, so that is all.
  std::uint64_t wavefronts = copy.lines;
  if (copy.width > 4 && !is_compact && !UsesLinesEvenly(bytes_read, copy.lines)) {
    // Rows straddle lines, so each row of the destination may begin in the middle of one.
    wavefronts += copy.ideal_transactions;
    // If they straddle sectors too, the two halves of each travel apart.
    if (copy.width == 16 && copy.source_sectors > copy.ideal_source_sectors) wavefronts *= 2;
  }
  if (fills_with_zeros) wavefronts += copy.ideal_transactions;
  return std::max(wavefronts, copy.ideal_transactions);
}

}  // namespace warpcheck::internal

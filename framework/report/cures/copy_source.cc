#include "report/cures/copy_source.h"

#include <algorithm>
#include <bit>
#include <cmath>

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
  constexpr std::uint64_t kRowBytes = 128;
  const std::uint64_t ideal_of_one_pass =
      std::min(copy.ideal_transactions, copy.requests * 32 * copy.width / kRowBytes);
  const bool is_compact = !fills_with_zeros && copy.lines <= ideal_of_one_pass;

  // Each line takes a wavefront. A copy of words serves the whole warp at once, so that is all.
  std::uint64_t wavefronts = copy.lines;
  if (copy.width > 4 && !is_compact && !UsesLinesEvenly(bytes_read, copy.lines)) {
    // Rows straddle lines, so each row of the destination may begin in the middle of one.
    wavefronts += ideal_of_one_pass;
    // If they straddle sectors too, the two halves of each travel apart.
    if (copy.width == 16 && copy.source_sectors > copy.ideal_source_sectors) wavefronts *= 2;
  }
  wavefronts = std::max(wavefronts, ideal_of_one_pass);
  // A copy past L1 that may write zeros serves its lanes twice, which its ideal shows.
  if (copy.ideal_transactions > ideal_of_one_pass && bytes_read != 0) {
    const double share =
        static_cast<double>((copy.ideal_transactions - ideal_of_one_pass) * kRowBytes) /
        static_cast<double>(bytes_read);
    wavefronts += static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(wavefronts)));
  }
  // Lanes that write zeros have no line, and may have a wavefront to themselves.
  return wavefronts + std::min(ideal_of_one_pass, (bytes_written - bytes_read) / copy.width);
}

}  // namespace warpcheck::internal

#include "report/cures/copy_source.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpcheck::internal {
namespace {

constexpr std::uint64_t kRowBytes = 128;

// Whether the source uses the same part of each line that it touches: all of it, or half, or a
// quarter. So do the rows of a tile, unless they straddle lines.
bool UsesLinesEvenly(std::uint64_t bytes, std::uint64_t lines) {
  return lines == 0 || (bytes % lines == 0 && std::has_single_bit(bytes / lines));
}

// The part of the copy's ideal that one pass over its lanes accounts for. A pass fills whole rows
// of the banks, but for the last row of each request. An ideal above that is one of two passes, of
// which the one that serves only the lanes that read is no longer than the other.
std::uint64_t IdealOfOnePass(const Site& copy) {
  const std::uint64_t bytes = copy.lanes * copy.width;
  const std::uint64_t most =
      std::min(bytes + copy.requests * (kRowBytes - copy.width), copy.requests * 32 * copy.width) /
      kRowBytes;
  if (copy.ideal_transactions <= most) return copy.ideal_transactions;
  return std::max((bytes + kRowBytes - 1) / kRowBytes, (copy.ideal_transactions + 1) / 2);
}

}  // namespace

std::uint64_t WavefrontsDueToSource(const Site& copy) {
  const std::uint64_t bytes_written = copy.lanes * copy.width;
  const std::uint64_t bytes_read =
      std::min(bytes_written, copy.ideal_source_sectors * kSectorBytes);
  const bool fills_with_zeros = bytes_read < bytes_written;
  const std::uint64_t ideal_of_one_pass = IdealOfOnePass(copy);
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
    double share = static_cast<double>((copy.ideal_transactions - ideal_of_one_pass) * kRowBytes) /
                   static_cast<double>(bytes_read);
    if (!fills_with_zeros) share = std::min(share, 1.0);
    wavefronts += static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(wavefronts)));
  }
  // Lanes that write zeros have no line, and may have a wavefront to themselves.
  return wavefronts + std::min(ideal_of_one_pass, (bytes_written - bytes_read) / copy.width);
}

}  // namespace warpcheck::internal

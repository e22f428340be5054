#include "criteria/copy_conflicts.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <utility>

#include "core/catalogue.h"
#include "core/gaps.h"
#include "source/source_files.h"

namespace warpcheck::internal {
namespace {

constexpr Traffic kCopiedToShared{Space::kShared, Kind::kStore, Mechanism::kAsyncCopy};

// Whether the source uses the same part of each line that it touches: all of it, or half, or a
// quarter. So do the rows of a tile, unless they straddle lines.
bool UsesLinesEvenly(std::uint64_t bytes, std::uint64_t lines) {
  return lines == 0 || (bytes % lines == 0 && std::has_single_bit(bytes / lines));
}

// The most wavefronts that the copy may take if its destination is well laid out. The rules behind
// this are in memory/rules/async_copy.cc.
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

// An unrolled loop repeats its lines, and a pipeline's stages call one function from lines that
// read alike.
bool IsSameCode(const Stack& one, const Stack& other) {
  const auto read_alike = [](const SourceLocation& a, const SourceLocation& b) {
    if (a == b) return true;
    const auto text = SourceText(a);
    return a.file == b.file && text && text == SourceText(b);
  };
  return !one.empty() && std::ranges::equal(one, other, read_alike);
}

}  // namespace

std::vector<Site> ConflictingCopies(const Profile& profile) {
  std::vector<Site> conflicting;
  std::ranges::copy_if(profile.sites(), std::back_inserter(conflicting), [](const Site& site) {
    return kCopiedToShared.Covers(site) && site.priced &&
           site.transactions > WavefrontsDueToSource(site);
  });
  return conflicting;
}

void RequireEveryCopyJudged(const Profile& profile, std::string_view subject) {
  const auto has_priced_twin = [&](const auto& copy) {
    return std::ranges::any_of(profile.sites(), [&](const Site& site) {
      return kCopiedToShared.Covers(site) && site.priced && site.kernel == copy.kernel &&
             IsSameCode(site.stack, copy.stack);
    });
  };
  Measurement rest = profile.measurement();
  std::erase_if(rest.gaps, [&](const Gap& gap) {
    return kCopiedToShared.Covers(gap) && has_priced_twin(gap);
  });
  std::erase_if(rest.sites, [&](const Site& site) {
    return site.priced || !kCopiedToShared.Covers(site) || has_priced_twin(site);
  });
  RequireCosts(Profile(std::move(rest)), kCopiedToShared, subject);
}

}  // namespace warpcheck::internal

#include "report/cures/shared_memory.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include <fmt/core.h>

#include "core/text.h"
#include "memory/rules/touched_cells.h"
#include "report/cures/copy_source.h"
#include "report/cures/sampled_request.h"
#include "report/cures/tile.h"
#include "report/cures/vector_width.h"
#include "report/places.h"

namespace warpcheck::internal {
namespace {

// Lanes that are at most this far apart are taken to be in one row, where padding can't part them.
constexpr U64 kLongestStrideInRow = 32;

constexpr std::string_view kConsecutive = "give consecutive threads consecutive elements";
constexpr std::string_view kTryUnderModel =
    "the trace and model backends try paddings and swizzles";

std::string NameConflict(const Site& site) {
  const double times_ideal = static_cast<double>(site.transactions) /
                             static_cast<double>(std::max<U64>(site.ideal_transactions, 1));
  const double ways = std::ceil(times_ideal * 10) / 10;
  return fmt::format("{}-way conflict{}", FormatNumber(ways),
                     ways == std::trunc(ways) ? "" : " on average");
}

// Counts support a padding only where all the lanes that are served together share their banks, as
// they do down a column of rows that are a multiple of 128 bytes long.
std::string ConflictCureFromCounts(const Site& site) {
  if (site.kind == Kind::kAtomic) {
    return "combine the lanes' updates first, or spread them over more banks";
  }
  if (site.transactions == site.ideal_transactions * LanesPerLine(site.width)) {
    return fmt::format("pad each row by {}, or swizzle the column index",
                       site.width == kWordBytes
                           ? "one element"
                           : FormatCount(std::max(site.width, kWordBytes), "byte"));
  }
  const std::string cure = "the counts do not show which layout would cure it";
  return site.sample ? cure : fmt::format("{}; {}", cure, kTryUnderModel);
}

// HasNoBankConflicts() passes such a copy, so its cure must not speak of a conflict.
bool IsBoundBySource(const Site& site) {
  return site.mechanism == Mechanism::kAsyncCopy &&
         site.transactions <= WavefrontsDueToSource(site);
}

std::string CopyCureFromCounts(const Site& site) {
  if (IsBoundBySource(site)) {
    return "not a bank conflict: each 128-byte line of the source takes a wavefront, so have each "
           "warp copy whole, aligned lines";
  }
  if (site.width < kWidestVectorBytes) {
    return NameConflict(site) + ": the lanes' destinations share banks, or else their sources do";
  }
  return NameConflict(site) +
         ": copy each aligned 128-byte line of the source into one aligned row of the tile, and "
         "swizzle within rows rather than leave a gap between them";
}

std::string DescribeSwizzle(const Swizzle& swizzle) {
  return fmt::format(
      "swizzle each row's {}-byte chunks, as chunk ^ (row{} % {})", swizzle.chunk_bytes,
      swizzle.rows_alike == 1 ? "" : fmt::format(" / {}", swizzle.rows_alike), swizzle.chunks);
}

// The length of a row was inferred, so it is given for the reader to check.
std::string DescribeLayout(const Tile& tile, const LayoutTrial& trial,
                           const SampledRequest& request) {
  const auto& [pitch, swizzle] = trial.layout;
  std::string change = pitch < tile.pitch() ? "remove the padding" : "";
  if (pitch > tile.pitch()) change = "pad each row by " + FormatCount(pitch - tile.pitch(), "byte");
  if (swizzle) change += (change.empty() ? "" : ", and ") + DescribeSwizzle(*swizzle);
  return fmt::format("{}: {} (rows of {}{}){}", change, request.DescribeEffect(trial.cost),
                     FormatCount(tile.pitch(), "byte"),
                     pitch == tile.pitch() ? "" : " become " + FormatNumber(pitch),
                     swizzle && tile.may_serve_hardware()
                         ? fmt::format("; to TMA and wgmma, that is the {}-byte swizzle", pitch)
                         : "");
}

bool HasLanesAtOneAddress(const SampledRequest& request) {
  U64 bytes = 0;
  for (const ByteRun& run : request.Runs()) bytes += run.bytes;
  return bytes < static_cast<U64>(std::popcount(request.lanes())) * request.site().width;
}

// A cp.async fills one aligned row of 128 bytes at a time, so where its tile begins matters.
std::optional<std::string> CureForMisalignedCopy(const SampledRequest& request) {
  const U64 misalignment = request.Runs().front().start % kLineBytes;
  if (request.site().mechanism != Mechanism::kAsyncCopy || misalignment == 0) return std::nullopt;
  Addresses aligned = request.addresses();
  for (U64& address : aligned) address -= misalignment;
  const Cost cost = request.CostAt(aligned);
  if (HasExcess(cost)) return std::nullopt;
  return fmt::format(
      ", from a destination that is misaligned by {}: {}: {}", FormatCount(misalignment, "byte"),
      "start the tile and its rows on 128-byte boundaries", request.DescribeEffect(cost));
}

// Gives the rest of the line, from the punctuation that follows the conflict's name.
std::string TriedConflictCure(const SampledRequest& request, const Measurement& measurement) {
  const Site& site = request.site();
  const Cost packed = request.CostAt(request.Packed());
  if (site.kind == Kind::kAtomic && HasLanesAtOneAddress(request) && HasExcess(packed)) {
    return ", from lanes at one address: combine the lanes' updates first, or give them copies to "
           "update";
  }
  if (const auto cure = CureForMisalignedCopy(request)) return *cure;
  // The lanes of ldmatrix and stmatrix each name a row, and can't be dealt out in another way.
  const std::optional<U64> step = StepBetweenLanes(request);
  const bool can_pack = step && !request.is_matrix() && !HasExcess(packed);
  if (can_pack && *step <= kLongestStrideInRow) {
    const std::optional<std::string> vector = CureForSplitVector(request, measurement);
    return fmt::format(
        ", from a stride of {} bytes: {}", *step,
        vector.value_or(fmt::format("{}: {}", kConsecutive, request.DescribeEffect(packed))));
  }

  const std::optional<Tile> tile = Tile::Of(request, measurement);
  const std::optional<LayoutTrial> trial = tile ? tile->BestLayout() : std::nullopt;
  const bool helps = trial && trial->spoiled == nullptr;
  if (helps && !HasExcess(trial->cost)) return ": " + DescribeLayout(*tile, *trial, request);
  if (site.mechanism == Mechanism::kAsyncCopy && !HasExcess(request.CostWithPackedSource())) {
    return ", from the source: have each warp copy whole 128-byte lines: " +
           request.DescribeEffect(request.CostWithPackedSource());
  }
  if (helps) return ": " + DescribeLayout(*tile, *trial, request);

  std::string failure = "no padding or swizzle was found to help";
  if (trial) {
    failure = "each padding or swizzle that helps would slow another access, such as that at " +
              PlaceFinder(measurement).Of(site.kernel, trial->spoiled->stack).name;
  }
  if (!can_pack) return ": " + failure;
  return fmt::format(": {}: {} ({})", kConsecutive, request.DescribeEffect(packed), failure);
}

}  // namespace

std::string CureForConflict(const Site& site, const Measurement& measurement) {
  const auto request = SampledRequest::Of(site, measurement.origin);
  if (request && IsBoundBySource(site)) {
    const Cost packed = request->CostWithPackedSource();
    if (packed.transactions < request->cost().transactions) {
      return fmt::format("{}: {}", CopyCureFromCounts(site), request->DescribeEffect(packed));
    }
  }
  if (request) return NameConflict(site) + TriedConflictCure(*request, measurement);
  if (site.mechanism == Mechanism::kAsyncCopy) return CopyCureFromCounts(site);
  return fmt::format("{}: {}", NameConflict(site), ConflictCureFromCounts(site));
}

}  // namespace warpcheck::internal

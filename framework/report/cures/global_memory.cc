#include "report/cures/global_memory.h"

#include <algorithm>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "core/text.h"
#include "memory/rules/touched_cells.h"
#include "report/cures/sampled_request.h"
#include "report/cures/shared_memory.h"
#include "report/cures/tile.h"
#include "report/cures/vector_width.h"

namespace warpcheck::internal {
namespace {

// Up to this many sectors for each cache line, on average, the lanes count as scattered.
constexpr double kScatteredSectorsPerLine = 1.25;

constexpr std::string_view kSplitStruct =
    "use a struct of arrays, or move each whole struct with one aligned vector access; if "
    "each thread has a chunk of an array, interleave the chunks";
constexpr std::string_view kCoalesce =
    "give consecutive threads consecutive addresses, or stage the data through shared memory";

// The alignment at which a warp's range costs least. That is a sector, except on the older GPUs
// that load through L1, which move whole lines.
U64 BoundaryBytes(const Site& site) {
  return site.sized && site.sized->transactions.back() != 0 ? kLineBytes : kSectorBytes;
}

std::string AdviseAlignment(const Site& site) {
  return fmt::format(
      "start each warp's range on a {}-byte boundary, by aligning the base and padding the rows",
      BoundaryBytes(site));
}

// Lanes that are only a struct apart touch several sectors of each line.
bool IsScattered(const Site& site) {
  return site.lines == 0 ||
         static_cast<double>(site.transactions) / site.lines < kScatteredSectorsPerLine;
}

std::string DiagnoseFromCounts(const Site& site) {
  // A stride at least doubles the cost. Misalignment adds one sector to each run of lanes, which
  // doubles it only where a whole warp's bytes fit in one.
  const U64 twice_ideal = 2 * site.ideal_transactions;
  if (site.transactions < twice_ideal || (site.transactions == twice_ideal && site.width == 1)) {
    return fmt::format("probably misaligned: {}", AdviseAlignment(site));
  }
  if (IsScattered(site)) return fmt::format("large stride, or scattered: {}", kCoalesce);
  return fmt::format("small stride, as in an array of structs: {}", kSplitStruct);
}

// Moves each run of the request to the start of a line of its own.
Addresses WithAlignedRuns(const SampledRequest& request, const std::vector<ByteRun>& runs) {
  constexpr U64 kRoomForRun = U64{kLanes} * kLineBytes;
  Addresses addresses = request.addresses();
  for (const int lane : Lanes(request.lanes())) {
    const auto run = std::ranges::upper_bound(runs, addresses[lane], {}, &ByteRun::start) - 1;
    addresses[lane] += (run - runs.begin()) * kRoomForRun - run->start;
  }
  return addresses;
}

// Names the gaps between a request's lanes, and says how to close them.
std::string DiagnoseGaps(const SampledRequest& request, const std::vector<ByteRun>& runs) {
  const U64 longest = std::ranges::max(runs, {}, &ByteRun::bytes).bytes;
  const std::optional<U64> step = StepBetweenLanes(request);
  if (!step) return fmt::format("scattered: {}", kCoalesce);
  if (longest == static_cast<U64>(request.site().width)) {
    const std::string stride = fmt::format("stride of {} bytes", FormatNumber(*step));
    if (*step >= kLineBytes) return fmt::format("{}: {}", stride, kCoalesce);
    return fmt::format("{}, as in an array of structs: {}", stride, kSplitStruct);
  }
  return fmt::format("runs of {} bytes, {} bytes apart: {}", longest, FormatNumber(*step),
                     *step <= kSectorBytes ? "leave no gaps between the elements" : kCoalesce);
}

std::optional<std::string> TriedSectorCure(const SampledRequest& request,
                                           const Measurement& measurement) {
  const Site& site = request.site();
  const std::vector<ByteRun> runs = request.Runs();
  const auto misaligned = std::ranges::find_if(
      runs, [&](const ByteRun& run) { return run.start % BoundaryBytes(site) != 0; });
  const Cost aligned = request.CostAt(WithAlignedRuns(request, runs));
  if (misaligned != runs.end() && !HasExcess(aligned)) {
    return fmt::format("misaligned by {}: {}: {}",
                       FormatCount(misaligned->start % BoundaryBytes(site), "byte"),
                       AdviseAlignment(site), request.DescribeEffect(aligned));
  }
  if (const auto vector = CureForSplitVector(request, measurement)) {
    return fmt::format("stride of {} bytes: use a struct of arrays, or {}",
                       StepBetweenLanes(request).value_or(0), *vector);
  }
  const Cost packed = request.CostAt(request.Packed());
  if (packed.transactions >= request.cost().transactions) return std::nullopt;
  return fmt::format("{}: {}", DiagnoseGaps(request, runs), request.DescribeEffect(packed));
}

// A cp.async.cg fetches a sector once for each 32-byte block of shared memory that it goes to, so
// its destinations can make a perfect source cost more. The cure is then that of its shared side.
std::string CureForSplitSectors(const Site& site, const Measurement& measurement) {
  constexpr std::string_view kCause =
      "a sector is fetched again for each 32-byte block of shared memory that it goes to";
  const auto shared_side = std::ranges::find_if(measurement.sites, [&](const Site& each) {
    return each.kernel == site.kernel && each.mechanism == Mechanism::kAsyncCopy &&
           each.space == Space::kShared && each.excess_transactions() != 0 &&
           each.stack.frames() == site.stack.frames();
  });
  if (shared_side == measurement.sites.end()) return std::string(kCause);
  return fmt::format("{}; on that side, {}", kCause, CureForConflict(*shared_side, measurement));
}

}  // namespace

std::string CureForUncoalesced(const Site& site, const Measurement& measurement) {
  const auto request = SampledRequest::Of(site, measurement.origin);
  if (request) {
    return TriedSectorCure(*request, measurement)
        .value_or("no alignment or packing of the addresses was found to help");
  }
  if (site.mechanism != Mechanism::kAsyncCopy || site.width != kWidestVectorBytes) {
    return DiagnoseFromCounts(site);
  }
  // The source alone does not explain the cost of the sample.
  if (site.sample && site.sample->past_l1) return CureForSplitSectors(site, measurement);
  if (IsScattered(site)) return DiagnoseFromCounts(site);
  return "half-used sectors: give consecutive threads consecutive addresses, start the rows of "
         "both the source and the tile on 32-byte boundaries, and swizzle the tile rather than "
         "leave a gap between its rows";
}

}  // namespace warpcheck::internal

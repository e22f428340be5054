#include "report/cures/tile.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "memory/rules/touched_cells.h"

namespace warpcheck::internal {
namespace {

constexpr U64 kShortestRow = 32;
constexpr U64 kMostPadding = 32;  // A longer end of a row is not taken for padding.
constexpr U64 kMostRowsAlike = 16;
constexpr U64 kHardwareChunkBytes = 16;  // What TMA and wgmma swizzle.

// The distance in bytes between any two active lanes whose numbers differ only in this bit.
std::optional<U64> EvenStep(const SampledRequest& request, int bit) {
  std::optional<U64> step;
  for (const int lane : Lanes(request.lanes())) {
    if ((lane & bit) != 0 || !Has(request.lanes(), lane | bit)) continue;
    const auto [low, high] =
        std::minmax(request.addresses()[lane], request.addresses()[lane | bit]);
    if (step && *step != high - low) return std::nullopt;
    step = high - low;
  }
  return step;
}

ByteRun ExtentOf(const SampledRequest& request) {
  const std::vector<ByteRun> runs = request.Runs();
  return {.start = runs.front().start, .bytes = runs.back().end() - runs.front().start};
}

// The shared memory that any of the site's requests reached.
ByteRun ReachOf(const SampledRequest& request) {
  const SampleAccess& sample = *request.site().sample;
  const ByteRun sampled = ExtentOf(request);
  const bool is_known = sample.reach_start <= sampled.start && sample.reach_end >= sampled.end();
  return is_known ? ByteRun{sample.reach_start, sample.reach_end - sample.reach_start} : sampled;
}

bool ReadsTilesInHardware(const Site& site) {
  return site.mechanism == Mechanism::kTma || site.mechanism == Mechanism::kWgmma;
}

// Each instruction of an unrolled loop may have a few of a tile's rows to itself.
bool AreUnrolledTogether(const Site& a, const Site& b) {
  return a.kind == b.kind && !a.stack.empty() && a.stack.frames() == b.stack.frames();
}

// TMA and wgmma swizzle rows of 32, 64 or 128 bytes, in a pattern that repeats every eight rows.
bool IsHardwareSwizzle(const Swizzle& swizzle, U64 pitch) {
  return swizzle.chunk_bytes == kHardwareChunkBytes &&
         swizzle.chunk_bytes * swizzle.chunks == pitch && swizzle.rows_alike * pitch == kLineBytes;
}

}  // namespace

std::optional<U64> StepBetweenLanes(const SampledRequest& request) {
  // Warps are mostly laid over a tile in powers of two. The lowest bits of a lane's number then go
  // along a row, and the first to leap further than they reach goes to the next row.
  U64 reach = request.site().width;
  for (int bit = 1; bit < kLanes; bit *= 2) {
    const std::optional<U64> step = EvenStep(request, bit);
    if (!step) break;
    if (*step > reach) return step;
    reach += *step;
  }
  const std::vector<ByteRun> runs = request.Runs();
  U64 step = 0;
  U64 longest = 0;
  for (const ByteRun& run : runs) {
    // A warp may begin in the middle of a row, so the first run counts by its end.
    if (&run != &runs.front()) step = std::gcd(step, run.start - runs[1].start);
    longest = std::max(longest, run.bytes);
  }
  if (runs.size() > 1) step = std::gcd(step, runs[1].start + longest - runs.front().end());
  // Any addresses have a common divisor. It is a step only if the lanes take at least every other.
  const bool is_regular = step > longest && ExtentOf(request).bytes <= 2 * runs.size() * step;
  return is_regular ? std::optional(step) : std::nullopt;
}

std::optional<Tile> Tile::Of(const SampledRequest& request, const Measurement& measurement) {
  const std::optional<U64> step = StepBetweenLanes(request);
  if (!step || *step < kShortestRow) return std::nullopt;
  Tile tile(request);
  tile.pitch_ = *step;
  tile.GatherAccesses(measurement);
  // The lanes may skip rows, which shows if another access steps by a fraction of their step.
  for (const SampledRequest& access : tile.accesses_) {
    const U64 other = StepBetweenLanes(access).value_or(0);
    const bool spans_rows = other > kShortestRow && tile.pitch_ % other == 0;
    if (spans_rows) tile.pitch_ = other;
  }
  return tile;
}

void Tile::GatherAccesses(const Measurement& measurement) {
  std::vector<std::pair<ByteRun, SampledRequest>> outside;
  for (const Site& site : measurement.sites) {
    if (site.kernel != request_.site().kernel) continue;
    may_serve_hardware_ |= ReadsTilesInHardware(site);
    if (site.space != Space::kShared) continue;
    if (const auto sample = SampledRequest::Of(site, measurement.origin)) {
      outside.emplace_back(ReachOf(*sample), *sample);
    }
  }
  start_ = ReachOf(request_).start;
  U64 end = ReachOf(request_).end();
  widest_access_ = std::max(kWordBytes, request_.site().width);
  // Each access that joins may widen the tile, and so bring in others.
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    std::erase_if(outside, [&](const auto& each) {
      const auto& [extent, sample] = each;
      const bool overlaps = extent.start < end && extent.end() > start_;
      if (!overlaps && !AreUnrolledTogether(sample.site(), request_.site())) return false;
      start_ = std::min(start_, extent.start);
      end = std::max(end, extent.end());
      widest_access_ = std::max<U64>(widest_access_, sample.site().width);
      accesses_.push_back(sample);
      has_grown = true;
      return true;
    });
  }
  start_ -= start_ % widest_access_;
}

// Rows count as padded if the samples reach up to a round length, and none goes beyond it.
std::optional<U64> Tile::PitchWithoutPadding() const {
  U64 used = 0;
  for (const SampledRequest& access : accesses_) {
    for (const int lane : Lanes(access.lanes())) {
      used = std::max(used, (access.addresses()[lane] - start_) % pitch_ + access.site().width);
    }
  }
  const bool is_padded = used < pitch_ && pitch_ - used <= kMostPadding && used % kShortestRow == 0;
  return is_padded && used != 0 ? std::optional(used) : std::nullopt;
}

// The simplest come first.
std::vector<TileLayout> Tile::Candidates() const {
  std::vector<TileLayout> layouts;
  if (pitch_ % widest_access_ != 0) return layouts;
  const std::optional<U64> unpadded = PitchWithoutPadding();
  if (unpadded) layouts.push_back({.pitch = *unpadded});
  for (U64 padding = widest_access_;
       padding < kLineBytes && padding <= pitch_ && !may_serve_hardware_;
       padding += widest_access_) {
    layouts.push_back({.pitch = pitch_ + padding});
  }
  const U64 pitch = unpadded.value_or(pitch_);
  for (U64 rows_alike = 1; rows_alike <= kMostRowsAlike; rows_alike *= 2) {
    for (U64 bytes = widest_access_; bytes < kLineBytes; bytes *= 2) {
      for (U64 chunks = 2; bytes * chunks <= kLineBytes && pitch % (bytes * chunks) == 0;
           chunks *= 2) {
        const Swizzle swizzle{.chunk_bytes = bytes, .chunks = chunks, .rows_alike = rows_alike};
        if (may_serve_hardware_ && !IsHardwareSwizzle(swizzle, pitch)) continue;
        layouts.push_back({.pitch = pitch, .swizzle = swizzle});
      }
    }
  }
  return layouts;
}

Cost Tile::CostIn(const TileLayout& layout, const SampledRequest& request) const {
  Addresses addresses = request.addresses();
  for (const int lane : Lanes(request.lanes())) {
    const U64 row = (addresses[lane] - start_) / pitch_;
    U64 column = (addresses[lane] - start_) % pitch_;
    if (const auto& swizzle = layout.swizzle) {
      column ^= row / swizzle->rows_alike % swizzle->chunks * swizzle->chunk_bytes;
    }
    addresses[lane] = start_ + row * layout.pitch + column;
  }
  return request.CostAt(addresses);
}

std::optional<LayoutTrial> Tile::BestLayout() const {
  std::optional<LayoutTrial> best;
  // Whether it spoils, the wavefronts of the request, and then those of the whole tile.
  std::tuple<bool, U64, U64> best_rank;
  for (const TileLayout& layout : Candidates()) {
    LayoutTrial trial{.layout = layout, .cost = CostIn(layout, request_)};
    if (trial.cost.transactions >= request_.cost().transactions) continue;
    U64 total = 0;
    for (const SampledRequest& access : accesses_) {
      const U64 wavefronts = CostIn(layout, access).transactions;
      if (wavefronts > access.cost().transactions) trial.spoiled = &access.site();
      total += wavefronts * access.site().requests;
    }
    const std::tuple rank(trial.spoiled != nullptr, trial.cost.transactions, total);
    if (best && rank >= best_rank) continue;
    best = trial;
    best_rank = rank;
  }
  return best;
}

}  // namespace warpcheck::internal

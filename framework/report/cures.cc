#include "report/cures.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "core/catalogue.h"
#include "core/text.h"

namespace warpcheck::internal {
namespace {

constexpr int kLineBytes = 128;

// Up to this many sectors for each cache line, on average, the lanes count as scattered.
constexpr double kScatteredSectorsPerLine = 1.25;

constexpr std::string_view kFewerRegisters =
    "keep fewer values live, or raise the register limit (__launch_bounds__, -maxrregcount)";
constexpr std::string_view kSplitStruct =
    "use a struct of arrays, or move each whole struct with one aligned vector access; if "
    "each thread has a chunk of an array, interleave the chunks";
constexpr std::string_view kCoalesce =
    "give consecutive threads consecutive addresses, or stage the data through shared memory";

// The addresses of a request whose active lanes are evenly spaced.
struct LaneProgression {
  std::int64_t lowest = 0;
  std::int64_t stride = 0;  // Bytes from each active lane to the next, up or down.
};

std::optional<LaneProgression> SampledProgression(const Site& site) {
  if (!site.sample) return std::nullopt;
  std::vector<std::int64_t> offsets(site.sample->offsets.begin(), site.sample->offsets.end());
  std::erase(offsets, -1);  // Inactive lanes.
  if (offsets.size() < 2) return std::nullopt;
  const std::int64_t step = offsets[1] - offsets[0];
  for (std::size_t i = 2; i < offsets.size(); ++i) {
    if (offsets[i] - offsets[i - 1] != step) return std::nullopt;
  }
  return LaneProgression{.lowest = std::min(offsets.front(), offsets.back()),
                         .stride = std::abs(step)};
}

double TimesIdeal(const Site& site) {
  return static_cast<double>(site.transactions) /
         static_cast<double>(std::max<std::uint64_t>(site.ideal_transactions, 1));
}

// The alignment at which a warp's range costs least. That is a sector, except on the older GPUs
// that load through L1, which move whole lines.
int BoundaryBytes(const Site& site) {
  return site.sized && site.sized->transactions.back() != 0 ? kLineBytes : kSectorBytes;
}

std::string CureForMisalignment(const Site& site) {
  return fmt::format(
      "start each warp's range on a {}-byte boundary, by aligning the base and padding the rows",
      BoundaryBytes(site));
}

std::string DiagnoseFromAddresses(const Site& site, const LaneProgression& lanes) {
  if (lanes.stride <= site.width) {
    return fmt::format("misaligned by {}: {}",
                       FormatCount(lanes.lowest % BoundaryBytes(site), "byte"),
                       CureForMisalignment(site));
  }
  const std::string stride = fmt::format("stride of {} bytes", FormatNumber(lanes.stride));
  if (lanes.stride >= kLineBytes) return fmt::format("{}: {}", stride, kCoalesce);
  return fmt::format("{}, as in an array of structs: {}", stride, kSplitStruct);
}

std::string DiagnoseFromCounts(const Site& site) {
  // A stride at least doubles the cost. Misalignment adds one sector to each run of lanes, which
  // doubles it only where a whole warp's bytes fit in one.
  const double factor = TimesIdeal(site);
  if (factor < 2 || (factor == 2 && site.width == 1)) {
    return fmt::format("probably misaligned: {}", CureForMisalignment(site));
  }
  // Lanes that are a struct apart touch several sectors of each line.
  const double sectors_per_line =
      site.lines == 0 ? 1 : static_cast<double>(site.transactions) / site.lines;
  if (sectors_per_line < kScatteredSectorsPerLine)
    return fmt::format("large stride, or scattered: {}", kCoalesce);
  return fmt::format("small stride, as in an array of structs: {}", kSplitStruct);
}

std::string CureForUncoalesced(const Site& site) {
  const auto lanes = SampledProgression(site);
  const bool explains = lanes && (lanes->stride > site.width ||
                                  (lanes->stride > 0 && lanes->lowest % BoundaryBytes(site) != 0));
  return explains ? DiagnoseFromAddresses(site, *lanes) : DiagnoseFromCounts(site);
}

std::string CureForConflict(const Site& site) {
  const double ways = std::ceil(TimesIdeal(site) * 10) / 10;
  const std::string conflict = fmt::format("{}-way conflict{}", FormatNumber(ways),
                                           ways == std::trunc(ways) ? "" : " on average");
  if (site.kind == Kind::kAtomic) {
    return conflict + ": combine the lanes' updates first, or spread them over more banks";
  }
  const auto lanes = SampledProgression(site);
  if (lanes && lanes->stride > site.width && lanes->stride < kSectorBytes) {
    return fmt::format(
        "{}, from a stride of {} bytes: give consecutive threads consecutive "
        "elements, or pad the array",
        conflict, lanes->stride);
  }
  return fmt::format(
      "{}: pad each row by {}, or swizzle the column index", conflict,
      site.width == 4 ? "one element" : fmt::format("{} bytes", std::max(site.width, 4)));
}

// A GPU does not show the addresses, so there it only may be that lanes differ.
std::string CureForConstantLoad(const Site& site) {
  constexpr std::string_view kMoveTable =
      "keep the table in global or shared memory, or give the whole warp one index";
  if (site.priced) {
    if (site.excess_transactions() == 0) return {};
    return fmt::format("lanes take turns at different addresses of constant memory: {}",
                       kMoveTable);
  }
  if (site.lanes == 0) return {};
  return fmt::format(
      "lanes take turns if their indices differ, which constant_load_transactions counts: {}",
      kMoveTable);
}

bool HasCollidingLanes(const Site& site) {
  const Traffic global_atomics{Space::kGlobal, Kind::kAtomic};
  return global_atomics.Covers(site) && (site.collisions != 0 || ExcessLanes(site) != 0);
}

}  // namespace

std::string CureForWaste(const Site& site) {
  if (site.mechanism == Mechanism::kConstant) return CureForConstantLoad(site);
  if (HasCollidingLanes(site)) {
    return "lanes take turns at one address: combine their values with shuffles or in shared "
           "memory, and let one lane make the atomic";
  }
  if (site.space == Space::kLocal) {
    return fmt::format(
        "register spill, or an array indexed at run time: index arrays with constants, {}",
        kFewerRegisters);
  }
  if (site.excess_transactions() == 0) return {};
  return site.space == Space::kShared ? CureForConflict(site) : CureForUncoalesced(site);
}

std::string CureForNarrowAccess(int wanted_bytes) {
  return fmt::format(
      "narrow access: move {0} bytes at once, with a vector type or a struct declared alignas({0})",
      std::bit_ceil(static_cast<unsigned>(wanted_bytes)));
}

std::string CureForSpill() { return fmt::format("register spill: {}", kFewerRegisters); }

}  // namespace warpcheck::internal

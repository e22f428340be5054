#include "report/cures/cures.h"

#include <algorithm>
#include <bit>
#include <vector>

#include <fmt/core.h>

#include "core/kernel_name.h"
#include "report/cures/global_memory.h"
#include "report/cures/shared_memory.h"
#include "report/cures/vector_width.h"

namespace warpcheck::internal {
namespace {

constexpr std::string_view kFewerRegisters =
    "keep fewer values live, or raise the register limit (__launch_bounds__, -maxrregcount)";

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

// The GPU has no atomic on one 16-bit float, so the toolkit's becomes a load and a loop of swaps.
bool IsSwapLoopOnHalf(const Site& atomic, const Profile& profile) {
  if (atomic.stack.empty()) return false;
  const std::string& file = atomic.stack.back().file;
  if (!file.ends_with("/cuda_fp16.hpp") && !file.ends_with("/cuda_bf16.hpp")) return false;
  return std::ranges::any_of(profile.sites(), [&](const Site& other) {
    return other.kind == Kind::kLoad && other.kernel == atomic.kernel &&
           other.stack.frames() == atomic.stack.frames();
  });
}

std::string CureForCollisions(const Site& site, const Profile& profile) {
  if (IsSwapLoopOnHalf(site, profile)) {
    return "a 16-bit atomic is a compare-and-swap loop, which repeats while lanes share a word: "
           "add a __half2 or __nv_bfloat162 that has zero in its other half";
  }
  return "lanes take turns at one address: combine their values with shuffles or in shared "
         "memory, and let one lane make the atomic";
}

// The compiler puts the copy of a parameter on the line that declares the kernel.
bool IsParameterCopy(const Site& site, std::string_view source_line) {
  const std::string declarator = fmt::format("{}(", WithoutTemplateArguments(site.kernel));
  return site.kind == Kind::kStore && site.stack.size() == 1 &&
         source_line.find(declarator) != source_line.npos &&
         source_line.find(';') == source_line.npos;
}

std::string CureForLocalTraffic(const Site& site, std::string_view source_line) {
  if (IsParameterCopy(site, source_line)) {
    return "probably a parameter that is copied to local memory, to be indexed or pointed to: "
           "declare it const __grid_constant__";
  }
  return fmt::format(
      "register spill, or an array indexed at run time: index arrays with constants, {}",
      kFewerRegisters);
}

// Narrower accesses make a power of two times the requests, for the same transactions.
std::string CureForMoreRequests(const Site& site, U64 all_requests, U64 rise) {
  for (const U64 requests : {site.requests, all_requests}) {
    if (requests <= rise || requests % (requests - rise) != 0) continue;
    const U64 factor = requests / (requests - rise);
    if (!std::has_single_bit(factor) || factor * site.width > kWidestVectorBytes) continue;
    return fmt::format("{} times the requests, as when vector width is lost: {}", factor,
                       AdviseVector(static_cast<int>(factor) * site.width));
  }
  return {};
}

// A load that is made twice adds what the first cost, and leaves two instructions with equal
// counts.
std::string CureForMoreLoads(const SiteGroup& group, const Profile& profile,
                             const SiteFormula& formula, U64 rise) {
  const Site& site = group.total;
  const U64 share = formula.numerator(site);
  const bool repeats_itself = group.instructions % 2 == 0 && share == 2 * rise;
  const auto is_twin = [&](const SiteGroup& other) {
    const Site& twin = other.total;
    return other.place != group.place && twin.kernel == site.kernel && twin.space == site.space &&
           twin.kind == site.kind && twin.width == site.width && twin.requests == site.requests &&
           twin.transactions == site.transactions;
  };
  if (!repeats_itself && (share != rise || std::ranges::none_of(GroupSites(profile), is_twin))) {
    return {};
  }
  return "the rise is one more load like this: if it is a second read of the same data, keep the "
         "value in a variable, or declare the pointers __restrict__";
}

}  // namespace

std::string CureForWaste(const Site& site, const Profile& profile, std::string_view source_line) {
  if (site.mechanism == Mechanism::kConstant) return CureForConstantLoad(site);
  if (HasCollidingLanes(site)) return CureForCollisions(site, profile);
  if (site.space == Space::kLocal) return CureForLocalTraffic(site, source_line);
  if (site.excess_transactions() == 0) return {};
  if (site.mechanism == Mechanism::kTma) {
    return "the rows of the copy fill only part of their sectors: start each on a 32-byte "
           "boundary, and make it a multiple of 32 bytes long";
  }
  return site.space == Space::kShared ? CureForConflict(site, profile.measurement())
                                      : CureForUncoalesced(site, profile.measurement());
}

std::string CureForRise(const SiteGroup& group, const Profile& profile, const Metric& metric,
                        double rise, std::string_view source_line) {
  const Site& site = group.total;
  std::string cure = CureForWaste(site, profile, source_line);
  if (!cure.empty() || rise < 1 || !metric.from_sites || metric.is_ratio() ||
      site.mechanism != Mechanism::kPlain || site.kind == Kind::kAtomic) {
    return cure;
  }
  // Callers blame the transactions where those rose too, so more requests moved no more data.
  if (metric.unit == "requests" && profile.Has(metric.name)) {
    return CureForMoreRequests(site, static_cast<U64>(profile[metric.name]),
                               static_cast<U64>(rise));
  }
  if (site.kind != Kind::kLoad || !CountsTransactions(metric.name)) return {};
  return CureForMoreLoads(group, profile, *metric.from_sites, static_cast<U64>(rise));
}

std::string CureForNarrowAccess(int wanted_bytes) {
  const unsigned bytes = std::bit_ceil(static_cast<unsigned>(wanted_bytes));
  return "narrow access: " + AdviseVector(static_cast<int>(bytes));
}

std::string CureForSpill() { return fmt::format("register spill: {}", kFewerRegisters); }

}  // namespace warpcheck::internal

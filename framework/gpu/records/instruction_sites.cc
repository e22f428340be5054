#include "gpu/records/instruction_sites.h"

#include <algorithm>
#include <string>
#include <utility>

namespace warpcheck::internal::gpu::cupti {
namespace {

using enum Space;
using enum Kind;
using enum Mechanism;

// A kind of memory instruction, known by the metric that counts its requests. One with a cause
// becomes a gap: it is known to run, but its cost is not counted. An instruction with a generic
// address has a class for each space that it reached.
struct InstructionClass {
  Column requests;
  Space space;
  Kind kind;
  Mechanism mechanism = kPlain;
  std::string_view uncounted_cause = {};
};

constexpr InstructionClass kClasses[] = {
    {kGlobalLoad, kGlobal, kLoad},
    {kCpAsync, kGlobal, kLoad, kAsyncCopy},
    {kCpAsync, kShared, kStore, kAsyncCopy},
    {kGlobalStore, kGlobal, kStore},
    {kGlobalAtomic, kGlobal, kAtomic},
    {kGlobalReduction, kGlobal, kAtomic},
    {kSharedLoad, kShared, kLoad},
    {kMatrixLoad, kShared, kLoad},
    {kSharedStore, kShared, kStore},
    {kMatrixStore, kShared, kStore},
    {kSharedAtomic, kShared, kAtomic},
    {kLocalLoad, kLocal, kLoad},
    {kLocalStore, kLocal, kStore},
    {kTextureFetch, kGlobal, kLoad, kTexture},
    {kTmaLoad, kGlobal, kLoad, kTma},
    {kTmaStore, kGlobal, kStore, kTma},
    {kTmaReduction, kGlobal, kStore, kTma},
    {kWarpgroupMma, kShared, kLoad, kWgmma},
    {kRemoteLoad, kShared, kLoad, kRemoteShared},
    {kRemoteStore, kShared, kStore, kRemoteShared},
    {kRemoteAtomic, kShared, kAtomic, kRemoteShared},
    {kRemoteTmaStore, kShared, kStore, kRemoteShared},
    {kRemoteTmaReduction, kShared, kAtomic, kRemoteShared},
    {kTcgenMma, kShared, kLoad, kPlain, "tcgen05 operands"},
    {kTcgenCopy, kShared, kLoad, kPlain, "tcgen05 copies"},
};

// CUPTI prices a cp.async.cg as if the predicate register P0 were false in every lane. Under `@P0`
// it finds no sectors, and under `@!P0` also those of the lanes that are off. It counts requests
// and lanes rightly. tests/guards shows that nothing else has this fault.
constexpr std::string_view kMispricedCause =
    "a cp.async.cg under predicate P0, which CUPTI miscounts";
constexpr std::string_view kMispricedRemedy =
    "Count it with WARPCHECK_BACKEND=trace or WARPCHECK_BACKEND=model, or give the copy a source "
    "size of 0 in place of its "
    "guard. Options().Counters({\"l1tex__m_xbar2l1tex_read_sectors_mem_lg_op_ld.sum\"}) gives the "
    "sectors that all loads fetch from L2, these among them.";

constexpr unsigned kP0 = 0;

// Whether all 32 lanes of each request ran, and CUPTI priced just those. A guard then did no harm.
bool PricedWholeWarps(const ColumnValues& counts) {
  constexpr std::uint64_t kLanes = 32;
  constexpr std::uint64_t kBytesOfLane = 16;
  return counts[kCopyingLanes] == counts[kCpAsync] * kLanes &&
         counts[kIdealGlobalSectors] * kSectorBytes == counts[kCopyingLanes] * kBytesOfLane;
}

// Without the machine code to look at, any guard may be P0.
bool IsMispriced(const InstructionCode& code, const ColumnValues& counts) {
  return counts[kCpAsync] > counts[kCopyThroughL1] && !PricedWholeWarps(counts) &&
         (!code.bits || code.bits->guard() == kP0);
}

// If P0 says which lanes read, the sectors are right and the wavefronts are not.
bool HasWrongWavefronts(const InstructionCode& code, const ColumnValues& counts) {
  return counts[kCpAsync] > counts[kCopyThroughL1] &&
         (!code.bits || code.bits->source_predicate() == kP0);
}

int Width(const ColumnValues& counts) {
  for (int column = kWidth1; column <= kWidth16; ++column) {
    if (counts[column] != 0) return 1 << (column - kWidth1);
  }
  return 32;  // Blackwell's widest accesses, for which there is no metric.
}

bool HasCost(const InstructionClass& type, const InstructionCode& code,
             const ColumnValues& counts) {
  if (type.mechanism != kAsyncCopy) return type.mechanism == kPlain || type.mechanism == kWgmma;
  return type.space == kGlobal || !HasWrongWavefronts(code, counts);
}

Site SiteOf(const InstructionClass& type, const InstructionCode& code, const ColumnValues& counts) {
  Site site{.space = type.space,
            .kind = type.kind,
            .requests = counts[type.requests],
            .mechanism = type.mechanism,
            .priced = HasCost(type, code, counts)};
  if (!site.priced) return site;
  if (type.mechanism != kWgmma) site.width = Width(counts);
  if (type.space == kGlobal) {
    site.transactions = counts[kGlobalSectors];
    site.ideal_transactions = counts[kIdealGlobalSectors];
    site.lines = counts[kLines];
    if (type.kind == kAtomic) site.lanes = counts[kGlobalLanes];
  } else if (type.space == kShared) {
    site.transactions = counts[kWavefronts];
    site.ideal_transactions = counts[kIdealWavefronts];
    if (type.mechanism == kAsyncCopy) {
      site.lines = counts[kLines];
      site.lanes = counts[kCopyingLanes];
      site.source_sectors = counts[kGlobalSectors];
      site.ideal_source_sectors = counts[kIdealGlobalSectors];
    }
  } else {
    site.transactions = site.ideal_transactions = counts[kLocalSectors];
  }
  return site;
}

Gap GapOf(const InstructionClass& type, std::string_view cause) {
  return {.space = type.space,
          .kind = type.kind,
          .cause = std::string(cause),
          .mechanism = type.mechanism};
}

// Of a constant load or a surface access. CUPTI counts an execution even where the guard is false
// in every lane, but there can be no more requests than lanes.
std::optional<Site> SiteFromBits(const InstructionCode& code, const ColumnValues& counts) {
  Site site{.space = kGlobal, .requests = counts[kExecuted], .priced = false};
  if (const auto load = code.CountedConstantLoad()) {
    site.mechanism = kConstant;
    if (!load->is_uniform) site.lanes = counts[kExecutingLanes];
  } else {
    site.mechanism = kSurface;
    site.kind = code.bits->AsSurfaceAccess().value();
  }
  site.requests = std::min(site.requests, counts[kExecutingLanes]);
  return site.requests == 0 ? std::nullopt : std::optional(site);
}

// Of an instruction that ran, and that has none of kClasses.
InstructionTraffic TrafficWithoutClass(const InstructionCode& code, const ColumnValues& counts) {
  // CUPTI may give a cp.async a price even if no lane ever ran it.
  const bool is_async_copy = code.bits && code.bits->opcode() == MachineInstruction::kAsyncCopy;
  if (counts[kGlobalSectors] + counts[kLocalSectors] != 0 && !is_async_copy) {
    return {.lacking = "class"};
  }
  if (counts[kAnyRemote] == 0) return {};
  // st.async and red.async have no class of their own.
  return {.sites = {SiteOf({kAnyRemote, kShared, kStore, kRemoteShared}, code, counts)}};
}

}  // namespace

std::optional<ConstantLoad> InstructionCode::CountedConstantLoad() const {
  return bits ? bits->AsCountedConstantLoad(is_debug_build) : std::nullopt;
}

bool InstructionCode::IsKnownByBitsAlone() const {
  return CountedConstantLoad() || (bits && bits->AsSurfaceAccess());
}

InstructionTraffic TrafficOf(const InstructionCode& code, const ColumnValues& counts) {
  InstructionTraffic traffic;
  if (code.IsKnownByBitsAlone()) {
    if (const auto site = SiteFromBits(code, counts)) traffic.sites.push_back(*site);
    return traffic;
  }
  const bool mispriced = IsMispriced(code, counts);
  for (const InstructionClass& type : kClasses) {
    if (counts[type.requests] == 0) continue;
    if (mispriced) {
      traffic.gaps.emplace_back(GapOf(type, kMispricedCause)).remedy = kMispricedRemedy;
    } else if (!type.uncounted_cause.empty()) {
      traffic.gaps.push_back(GapOf(type, type.uncounted_cause));
    } else {
      const Site& site = traffic.sites.emplace_back(SiteOf(type, code, counts));
      // A copy whose source size is zero fills shared memory, and reads nothing.
      if (site.transactions < site.ideal_transactions ||
          (site.ideal_transactions == 0 && type.mechanism == kPlain)) {
        traffic.lacking = "cost";
      }
    }
  }
  const bool has_class = !traffic.sites.empty() || !traffic.gaps.empty();
  return has_class ? traffic : TrafficWithoutClass(code, counts);
}

std::vector<Gap> GapsOfUnreadCode() {
  std::vector<Gap> gaps;
  for (const auto& [mechanism, what] :
       {std::pair(kConstant, "constant loads"), std::pair(kSurface, "surface accesses")}) {
    gaps.push_back({.space = kGlobal,
                    .kind = kLoad,
                    .cause = std::string("any ") + what +
                             ", which only the machine code shows, and the driver did not give it",
                    .mechanism = mechanism});
  }
  return gaps;
}

}  // namespace warpcheck::internal::gpu::cupti

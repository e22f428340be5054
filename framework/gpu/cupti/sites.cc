#include "gpu/cupti/sites.h"

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "binary/machine_code.h"
#include "core/backend.h"
#include "core/describe.h"
#include "core/kernel_name.h"
#include "core/text.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

// Names the elements of kSassMetrics, in the same order.
// clang-format off
enum Column {
  kExecuted,
  kGlobalLoad, kCpAsync, kGlobalStore, kGlobalAtomic, kGlobalReduction,
  kSharedLoad, kMatrixLoad, kSharedStore, kMatrixStore, kSharedAtomic,
  kLocalLoad, kLocalStore,
  kWidth1, kWidth2, kWidth4, kWidth8, kWidth16,
  kGlobalSectors, kIdealGlobalSectors, kLines, kWavefronts, kIdealWavefronts, kLocalSectors,
  kTextureFetch, kTmaLoad, kTmaStore, kTmaReduction, kWarpgroupMma, kTcgenMma, kTcgenCopy,
  kRemoteLoad, kRemoteStore, kRemoteAtomic, kRemoteTmaStore, kRemoteTmaReduction,
  kAnyRemote, kCopyThroughL1, kCopyingLanes, kGlobalLanes,
  kColumns
};
// clang-format on

constexpr bool kRequired = true;
constexpr bool kOptional = false;

constexpr std::array<SassMetric, kColumns> kSassMetrics = {{
    {"smsp__sass_inst_executed", kRequired},
    {"smsp__sass_inst_executed_op_global_ld", kRequired},
    {"smsp__sass_inst_executed_op_ldgsts", kOptional},
    {"smsp__sass_inst_executed_op_global_st", kRequired},
    {"smsp__sass_inst_executed_op_global_atom", kRequired},
    {"smsp__sass_inst_executed_op_global_red", kRequired},
    {"smsp__sass_inst_executed_op_shared_ld", kRequired},
    {"smsp__sass_inst_executed_op_ldsm", kOptional},
    {"smsp__sass_inst_executed_op_shared_st", kRequired},
    {"smsp__sass_inst_executed_op_shared_stsm", kOptional},
    {"smsp__sass_inst_executed_op_shared_atom", kRequired},
    {"smsp__sass_inst_executed_op_local_ld", kRequired},
    {"smsp__sass_inst_executed_op_local_st", kRequired},
    {"smsp__sass_inst_executed_op_memory_8b", kRequired},
    {"smsp__sass_inst_executed_op_memory_16b", kRequired},
    {"smsp__sass_inst_executed_op_memory_32b", kRequired},
    {"smsp__sass_inst_executed_op_memory_64b", kRequired},
    {"smsp__sass_inst_executed_op_memory_128b", kRequired},
    {"smsp__sass_sectors_mem_global", kRequired},
    {"smsp__sass_sectors_mem_global_ideal", kRequired},
    {"smsp__sass_l1tex_tags_mem_global", kRequired},
    {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared", kRequired},
    {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal", kRequired},
    {"smsp__sass_sectors_mem_local", kRequired},
    {"smsp__sass_inst_executed_op_texture", kOptional},
    {"smsp__sass_inst_executed_op_tma_ld", kOptional},
    {"smsp__sass_inst_executed_op_tma_st", kOptional},
    {"smsp__sass_inst_executed_op_tma_red", kOptional},
    {"smsp__sass_inst_executed_op_shared_gmma", kOptional},
    {"smsp__sass_inst_executed_op_utcmma", kOptional},
    {"smsp__sass_inst_executed_op_utccp", kOptional},
    {"smsp__sass_inst_executed_op_dshared_ld", kOptional},
    {"smsp__sass_inst_executed_op_dshared_st", kOptional},
    {"smsp__sass_inst_executed_op_dshared_atom", kOptional},
    {"smsp__sass_inst_executed_op_dshared_tma_st", kOptional},
    {"smsp__sass_inst_executed_op_dshared_tma_red", kOptional},
    {"smsp__sass_inst_executed_op_dshared", kOptional},
    {"smsp__sass_inst_executed_op_ldgsts_cache_access", kOptional},
    {"smsp__sass_thread_inst_executed_op_ldgsts_pred_on", kOptional},
    {"smsp__sass_thread_inst_executed_op_global_pred_on", kRequired},
}};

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

using ColumnValues = std::array<std::uint64_t, kColumns>;

// Identifies one machine instruction, as run by one kernel.
struct InstructionKey {
  std::string_view owner;  // The kernel that ran it, or its function if that cannot be told.
  std::string_view function;
  std::uint32_t cubin_crc;
  std::uint32_t offset;

  auto operator<=>(const InstructionKey&) const = default;
};

// CUPTI prices a cp.async.cg as if the predicate register P0 were false in every lane. Under `@P0`
// it finds no sectors, and under `@!P0` also those of the lanes that are off. It counts requests
// and lanes rightly. tests/guards shows that nothing else has this fault.
constexpr std::string_view kMispricedCause =
    "a cp.async.cg under predicate P0, which CUPTI miscounts";
constexpr std::string_view kMispricedRemedy =
    "Count it with WARPCHECK_BACKEND=model, or give the copy a source size of 0 in place of its "
    "guard. Options().Counters({\"l1tex__m_xbar2l1tex_read_sectors_mem_lg_op_ld.sum\"}) gives the "
    "sectors that all loads fetch from L2, these among them.";

// Without the machine code to look at, any guard may be P0.
bool MayBeCopyUnderP0(const LoadedCubin* cubin, const InstructionKey& instruction) {
  constexpr unsigned kP0 = 0;
  if (cubin == nullptr) return true;
  const auto code = InstructionAt(cubin->tables(), instruction.function, instruction.offset);
  return !code || code->guard == kP0;
}

// Whether all 32 lanes of each request ran, and CUPTI priced just those. A guard then did no harm.
bool PricedWholeWarps(const ColumnValues& counts) {
  constexpr std::uint64_t kLanes = 32;
  constexpr std::uint64_t kBytesOfLane = 16;
  return counts[kCopyingLanes] == counts[kCpAsync] * kLanes &&
         counts[kIdealGlobalSectors] * kSectorBytes == counts[kCopyingLanes] * kBytesOfLane;
}

bool IsMispriced(const LoadedCubin* cubin, const InstructionKey& instruction,
                 const ColumnValues& counts) {
  return counts[kCpAsync] > counts[kCopyThroughL1] && !PricedWholeWarps(counts) &&
         MayBeCopyUnderP0(cubin, instruction);
}

// Whether the machine code shows a cp.async, which CUPTI may give a price even if no lane ever ran
// it.
bool IsAsyncCopy(const LoadedCubin* cubin, const InstructionKey& instruction) {
  if (cubin == nullptr) return false;
  const auto code = InstructionAt(cubin->tables(), instruction.function, instruction.offset);
  return code && code->opcode == MachineInstruction::kAsyncCopy;
}

bool IsBlackwellOrLater(std::string_view arch) {
  constexpr std::uint64_t kFirstBlackwell = 100;
  return arch.starts_with("sm_") && ParseCount(arch.substr(3)) >= kFirstBlackwell;
}

// The linker tells a file's private functions apart by a suffix, "helper$21".
std::string FunctionName(std::string_view symbol) {
  return KernelName(std::string(symbol.substr(0, symbol.find('$', 1))));
}

// Gathers the records of each instruction, checks them against the launches, and then makes a site
// or a gap of each. It keeps views into the segments, which must outlive it.
class MeasurementBuilder {
 public:
  MeasurementBuilder(const Origin& origin, const CubinsByChecksum& cubins)
      : origin_(origin), cubins_(cubins) {}

  void Add(const Segment& segment) {
    std::map<std::string_view, std::uint64_t> warps_started;
    std::map<std::string_view, std::string_view> owners;
    for (const SassRecord& record : segment.records) {
      const auto metric = std::ranges::find(kSassMetrics, record.metric, &SassMetric::name);
      if (metric == kSassMetrics.end() || record.value == 0) continue;
      const auto column = metric - kSassMetrics.begin();
      if (column == kExecuted) {
        if (record.offset == 0) warps_started[record.function] += record.value;
        RejectDeviceLaunch(record.function);
        continue;
      }
      auto [owner, is_new] = owners.try_emplace(record.function);
      if (is_new) owner->second = Owner(segment, record);
      counts_[{owner->second, record.function, record.cubin_crc, record.offset}][column] +=
          record.value;
    }
    for (const auto& [symbol, totals] : segment.launches) {
      RequireEveryWarp(symbol, totals, warps_started[symbol]);
      launches_[symbol] += totals;
    }
  }

  Measurement Finish() {
    Measurement measurement{.origin = origin_};
    for (const auto& [symbol, totals] : launches_) {
      const std::set<std::string>& callees = shared_callees_[symbol];
      measurement.kernels.push_back({.name = Name(symbol),
                                     .symbol = symbol,
                                     .launches = totals.launches,
                                     .registers_per_thread = totals.registers_per_thread,
                                     .shared_bytes_per_block = totals.shared_bytes_per_block,
                                     .shared_callees = {callees.begin(), callees.end()}});
    }
    bool debug_build = false;
    for (const auto& [instruction, counts] : counts_) {
      AddSites(measurement, instruction, counts);
      const auto cubin = CubinOf(instruction.cubin_crc);
      debug_build |= cubin && cubin->is_debug_build();
    }
    if (debug_build) measurement.warnings.emplace_back(kDebugBuildWarning);
    return measurement;
  }

 private:
  std::shared_ptr<const LoadedCubin> CubinOf(std::uint32_t crc) const {
    const auto cubin = cubins_.find(crc);
    return cubin == cubins_.end() ? nullptr : cubin->second;
  }

  const std::string& Name(std::string_view symbol) {
    auto [name, is_new] = names_.try_emplace(symbol);
    if (is_new) name->second = FunctionName(symbol);
    return name->second;
  }

  [[noreturn]] void Fail(std::string_view symbol, std::string_view why) const {
    throw Error(fmt::format("Could not count {} ({}): {}.", ShortKernelName(FunctionName(symbol)),
                            Describe(origin_), why));
  }

  // Returns the kernel that ran a record's function. If several may have, it returns the function
  // itself, and notes it as a shared callee of each.
  std::string_view Owner(const Segment& segment, const SassRecord& record) {
    if (segment.launches.contains(record.function)) return record.function;
    const auto cubin = CubinOf(record.cubin_crc);
    if (segment.launches.empty() || (cubin && cubin->HasKernel(record.function))) {
      Fail(record.function,
           "it ran without a launch that the measured work made. Keep other threads from "
           "launching while Measure starts and ends");
    }
    std::vector<std::string_view> callers;
    for (const auto& [symbol, totals] : segment.launches) {
      if (cubin && cubin->Callees(symbol).contains(record.function)) callers.push_back(symbol);
    }
    if (callers.empty()) {  // It was reached through a pointer, so from any of them.
      for (const auto& [symbol, totals] : segment.launches) callers.push_back(symbol);
    }
    if (callers.size() == 1) return callers.front();
    for (const std::string_view caller : callers) {
      shared_callees_[caller].insert(Name(record.function));
    }
    return record.function;
  }

  // The device runtime's own functions have records only if a kernel has launched another.
  void RejectDeviceLaunch(std::string_view function) const {
    if (!function.starts_with("__cudaCDP2Launch") && !function.starts_with("cudaLaunchDevice") &&
        !function.starts_with("cudaGraphLaunch")) {
      return;
    }
    throw Error(fmt::format(
        "Could not count the work ({}): a kernel launched another from the device, and CUPTI does "
        "not count those. Launch the child kernel from the host to measure it.",
        Describe(origin_)));
  }

  // CUPTI has several ways to lose a launch and report success. Every warp runs the first
  // instruction of its kernel exactly once, so that instruction's count shows them all.
  void RequireEveryWarp(std::string_view symbol, const LaunchTotals& totals,
                        std::uint64_t started) const {
    // From Blackwell on, a block may cancel others that have not started, and do their work. It
    // needs shared memory for the answer.
    const bool may_cancel =
        IsBlackwellOrLater(origin_.arch) && !totals.in_graph && totals.shared_bytes_per_block != 0;
    if (started == totals.warps || (may_cancel && started > 0 && started < totals.warps)) return;
    if (totals.may_size_itself && started > totals.warps && started % totals.warps == 0) return;
    Fail(symbol,
         fmt::format("{} launched, but CUPTI's records show {}. {}",
                     FormatCount(totals.warps, "warp"), FormatNumber(started),
                     totals.in_graph
                         ? "A CUDA graph that cannot be copied, such as one that allocates memory, "
                           "is counted only if it is instantiated inside the measured work"
                         : "Launch it on the context that is current when Measure is called, and "
                           "have every thread finish launching before the work returns"));
  }

  void AddSites(Measurement& measurement, const InstructionKey& instruction,
                const ColumnValues& counts) {
    const auto cubin = CubinOf(instruction.cubin_crc);
    Stack stack;
    if (cubin) {
      stack = Stack([cubin, function = std::string(instruction.function),
                     offset = instruction.offset] { return cubin->Lookup(function, offset); });
    }
    const std::string& kernel = Name(instruction.owner);
    const bool mispriced = IsMispriced(cubin.get(), instruction, counts);
    bool has_class = false;
    for (const InstructionClass& type : kClasses) {
      if (counts[type.requests] == 0) continue;
      has_class = true;
      if (mispriced || !type.uncounted_cause.empty()) {
        Gap& gap = measurement.gaps.emplace_back(Gap{.kernel = kernel,
                                                     .space = type.space,
                                                     .kind = type.kind,
                                                     .cause = std::string(type.uncounted_cause),
                                                     .stack = stack,
                                                     .mechanism = type.mechanism});
        if (mispriced) {
          gap.cause = kMispricedCause;
          gap.remedy = kMispricedRemedy;
        }
        continue;
      }
      Site site = SiteOf(type, counts);
      // A copy whose source size is zero fills shared memory, and reads nothing.
      if (site.transactions < site.ideal_transactions ||
          (site.ideal_transactions == 0 && type.mechanism == kPlain)) {
        Fail(instruction.function, "CUPTI's records of an instruction lack its cost");
      }
      site.kernel = kernel;
      site.stack = stack;
      measurement.sites.push_back(std::move(site));
    }
    if (has_class) return;
    if (counts[kGlobalSectors] + counts[kLocalSectors] != 0 &&
        !IsAsyncCopy(cubin.get(), instruction)) {
      Fail(instruction.function, "CUPTI's records of an instruction lack its class");
    }
    if (counts[kAnyRemote] == 0) return;
    // st.async and red.async have no class of their own.
    Site site = SiteOf({kAnyRemote, kShared, kStore, kRemoteShared}, counts);
    site.kernel = kernel;
    site.stack = stack;
    measurement.sites.push_back(std::move(site));
  }

  static Site SiteOf(const InstructionClass& type, const ColumnValues& counts) {
    Site site{.space = type.space,
              .kind = type.kind,
              .requests = counts[type.requests],
              .mechanism = type.mechanism,
              .priced = type.mechanism == kPlain || type.mechanism == kAsyncCopy ||
                        type.mechanism == kWgmma};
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
      }
    } else {
      site.transactions = site.ideal_transactions = counts[kLocalSectors];
    }
    return site;
  }

  static int Width(const ColumnValues& counts) {
    for (int column = kWidth1; column <= kWidth16; ++column) {
      if (counts[column] != 0) return 1 << (column - kWidth1);
    }
    return 32;  // Blackwell's widest accesses, for which there is no metric.
  }

  const Origin& origin_;
  const CubinsByChecksum& cubins_;
  Launches launches_;
  std::map<InstructionKey, ColumnValues> counts_;
  std::map<std::string_view, std::string> names_;
  std::map<std::string_view, std::set<std::string>> shared_callees_;
};

}  // namespace

std::span<const SassMetric> SassMetrics() { return kSassMetrics; }

Measurement BuildMeasurement(const Origin& origin, std::span<const Segment> segments,
                             const CubinsByChecksum& cubins) {
  MeasurementBuilder builder(origin, cubins);
  for (const Segment& segment : segments) builder.Add(segment);
  return builder.Finish();
}

}  // namespace warpcheck::internal::gpu::cupti

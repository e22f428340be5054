#include "gpu/records/sites.h"

#include <algorithm>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/backend.h"
#include "core/describe.h"
#include "core/kernel_name.h"
#include "core/text.h"
#include "gpu/records/instruction_sites.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

// Identifies one machine instruction, as run by one kernel.
struct InstructionKey {
  std::string_view owner;  // The kernel that ran it, or its function if that cannot be told.
  std::string_view function;
  std::uint32_t cubin_crc;
  std::uint32_t offset;

  auto operator<=>(const InstructionKey&) const = default;
};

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
      : origin_(origin), functions_(cubins) {}

  void Add(const Segment& segment) {
    std::map<std::string_view, std::uint64_t> warps_started;
    std::map<std::string_view, std::string_view> owners;
    for (const SassRecord& record : segment.records) {
      const auto metric = std::ranges::find(kSassMetrics, record.metric, &SassMetric::name);
      if (metric == kSassMetrics.end() || record.value == 0) continue;
      const auto column = metric - kSassMetrics.begin();
      if (column == kExecuted || column == kExecutingLanes) {  // Every instruction has these.
        const RecordedFunction& function = functions_.Of(record.cubin_crc, record.function);
        if (column == kExecuted && record.offset == 0) {
          RejectDeviceLaunch(record.function);
          warps_started[record.function] += record.value;
          entries_[record.function] = &function;
        }
        if (!function.At(record.offset).IsKnownByBitsAlone()) continue;
      }
      auto [owner, is_new] = owners.try_emplace(record.function);
      if (is_new) owner->second = Owner(segment, record);
      counts_[{owner->second, record.function, record.cubin_crc, record.offset}][column] +=
          record.value;
    }
    for (const auto& [symbol, totals] : segment.launches) {
      RequireEveryWarp(symbol, totals, warps_started[symbol]);
      launches_[symbol] += totals;
      if (warps_started[symbol] > totals.warps) size_themselves_.insert(symbol);
    }
  }

  Measurement Finish() {
    Measurement measurement{.origin = origin_};
    std::vector<std::string> symbols;
    symbols.reserve(launches_.size());
    for (const auto& [symbol, totals] : launches_) symbols.emplace_back(symbol);
    const auto names = DistinctKernelNames(symbols);
    for (const auto& [symbol, totals] : launches_) {
      const std::string& name = names.at(std::string(symbol));
      if (name != KernelName(std::string(symbol))) names_[symbol] = name;
    }
    for (const auto& [symbol, totals] : launches_) {
      const std::set<std::string>& callees = shared_callees_[symbol];
      measurement.kernels.push_back({.name = Name(symbol),
                                     .symbol = symbol,
                                     .launches = totals.launches,
                                     .registers_per_thread = totals.registers_per_thread,
                                     .shared_bytes_per_block = totals.shared_bytes_per_block,
                                     .shared_callees = {callees.begin(), callees.end()}});
      AddCodeFacts(measurement, measurement.kernels.back());
      AddLaunchFacts(totals, measurement.kernels.back());
    }
    bool debug_build = false;
    for (const auto& [instruction, counts] : counts_) {
      AddSites(measurement, instruction, counts);
      const auto& cubin = functions_.Of(instruction.cubin_crc, instruction.function).cubin;
      debug_build |= cubin && cubin->is_debug_build();
    }
    if (debug_build) measurement.warnings.emplace_back(kDebugBuildWarning);
    return measurement;
  }

 private:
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
    const auto& cubin = functions_.Of(record.cubin_crc, record.function).cubin;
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
    const RecordedFunction& function = functions_.Of(instruction.cubin_crc, instruction.function);
    InstructionTraffic traffic = TrafficOf(function.At(instruction.offset), counts);
    if (!traffic.lacking.empty()) {
      Fail(instruction.function,
           fmt::format("CUPTI's records of an instruction lack its {}", traffic.lacking));
    }
    Stack stack;
    if (function.cubin) {
      stack = Stack([cubin = function.cubin, symbol = std::string(instruction.function),
                     offset = instruction.offset] { return cubin->Lookup(symbol, offset); });
    }
    const auto append = [&](auto& found, auto& all) {
      for (auto& each : found) {
        each.kernel = Name(instruction.owner);
        each.stack = stack;
        all.push_back(std::move(each));
      }
    };
    append(traffic.sites, measurement.sites);
    append(traffic.gaps, measurement.gaps);
  }

  // The arguments of a launch do not give the shape of a kernel that has __block_size__.
  void AddLaunchFacts(const LaunchTotals& totals, KernelInfo& kernel) const {
    kernel.host_memory_arguments = totals.host_memory_arguments;
    if (size_themselves_.contains(kernel.symbol)) return;
    kernel.blocks = totals.blocks;
    kernel.warps = totals.warps;
    kernel.theoretical_occupancy = totals.occupancy;
    kernel.threads_per_block = totals.threads_per_block;
  }

  // Notes what only a kernel's machine code shows, or else that it could not be read.
  void AddCodeFacts(Measurement& measurement, KernelInfo& kernel) {
    const RecordedFunction* entry = entries_[kernel.symbol];
    if (entry == nullptr || entry->text.empty()) {
      for (Gap& gap : GapsOfUnreadCode()) {
        gap.kernel = kernel.name;
        measurement.gaps.push_back(std::move(gap));
      }
      return;
    }
    const auto reads = [&](const std::string& callee) {
      return FunctionText(entry->cubin->tables(), callee).ReadsConstantVariable();
    };
    kernel.reads_constants = entry->text.ReadsConstantVariable() ||
                             std::ranges::any_of(entry->cubin->Callees(kernel.symbol), reads);
  }

  const Origin& origin_;
  RecordedFunctions functions_;
  Launches launches_;
  std::set<std::string> size_themselves_;
  std::map<std::string_view, const RecordedFunction*> entries_;  // Of each function that started.
  std::map<InstructionKey, ColumnValues> counts_;
  std::map<std::string_view, std::string> names_;
  std::map<std::string_view, std::set<std::string>> shared_callees_;
};

}  // namespace

Measurement BuildMeasurement(const Origin& origin, std::span<const Segment> segments,
                             const CubinsByChecksum& cubins) {
  MeasurementBuilder builder(origin, cubins);
  for (const Segment& segment : segments) builder.Add(segment);
  return builder.Finish();
}

}  // namespace warpcheck::internal::gpu::cupti

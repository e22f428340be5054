#include "gpu/records/sites.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/backend.h"
#include "gpu/records/instruction_sites.h"
#include "gpu/watch/launched_kernels.h"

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
          RejectDeviceLaunch(origin_, record.function);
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
      kernels_.Add(origin_, symbol, totals, warps_started[symbol]);
    }
  }

  Measurement Finish() {
    Measurement measurement{.origin = origin_, .kernels = kernels_.Describe()};
    for (KernelInfo& kernel : measurement.kernels) {
      names_[kernel.symbol] = kernel.name;
      const std::set<std::string>& callees = shared_callees_[kernel.symbol];
      kernel.shared_callees = {callees.begin(), callees.end()};
      AddCodeFacts(measurement, kernel);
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

  // Returns the kernel that ran a record's function. If several may have, it returns the function
  // itself, and notes it as a shared callee of each.
  std::string_view Owner(const Segment& segment, const SassRecord& record) {
    if (segment.launches.contains(record.function)) return record.function;
    const auto& cubin = functions_.Of(record.cubin_crc, record.function).cubin;
    if (segment.launches.empty() || (cubin && cubin->HasKernel(record.function))) {
      ThrowCouldNotCount(origin_, record.function, kRanWithoutLaunch);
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

  void AddSites(Measurement& measurement, const InstructionKey& instruction,
                const ColumnValues& counts) {
    const RecordedFunction& function = functions_.Of(instruction.cubin_crc, instruction.function);
    InstructionTraffic traffic = TrafficOf(function.At(instruction.offset), counts);
    if (!traffic.lacking.empty()) {
      ThrowCouldNotCount(
          origin_, instruction.function,
          fmt::format("CUPTI's records of an instruction lack its {}", traffic.lacking));
    }
    Stack stack;
    if (function.cubin) {
      stack = StackOf(function.cubin, std::string(instruction.function), instruction.offset);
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
    kernel.reads_constants = entry->cubin->ReadsConstants(kernel.symbol);
  }

  const Origin& origin_;
  RecordedFunctions functions_;
  LaunchedKernels kernels_;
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

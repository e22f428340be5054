// The metrics that say how the kernels were launched, and what they were built with.

#include <algorithm>

#include "core/metrics/rows.h"

namespace warpcheck::internal::rows {
namespace {

constexpr std::string_view kLargest =
    "Nsight Compute reports each launch. This is the largest over the measurement.";

std::uint64_t HostRequests(const Site& site) { return site.host_requests; }
std::uint64_t UnpricedRequests(const Site& site) { return site.priced ? 0 : site.requests; }

// Returns the sum over the kernels, or nothing if the value of one is not known.
template <std::optional<std::uint64_t> KernelInfo::* kCount>
std::optional<double> SumOverKernels(std::span<const KernelInfo> kernels) {
  std::uint64_t total = 0;
  for (const KernelInfo& kernel : kernels) {
    if (!(kernel.*kCount)) return std::nullopt;
    total += *(kernel.*kCount);
  }
  return static_cast<double>(total);
}

std::optional<double> LowestOccupancy(std::span<const KernelInfo> kernels) {
  // An unset value is less than any other.
  const auto lowest = std::ranges::min_element(kernels, {}, &KernelInfo::theoretical_occupancy);
  return lowest == kernels.end() ? std::nullopt : lowest->theoretical_occupancy;
}

std::optional<double> LargestUncountedSpill(std::span<const KernelInfo> kernels) {
  std::uint64_t largest = 0;
  for (const KernelInfo& kernel : kernels) {
    // Whatever tells a kernel's registers also tells whether it spills.
    if (!kernel.spilled_bytes && !kernel.registers_per_thread) return std::nullopt;
    largest = std::max(largest, kernel.spilled_bytes.value_or(0));
  }
  return static_cast<double>(largest);
}

std::optional<double> UncountedInstructions(std::span<const KernelInfo> kernels) {
  std::size_t instructions = 0;
  for (const KernelInfo& kernel : kernels) instructions += kernel.uncounted_instructions.size();
  return static_cast<double>(instructions);
}

// Returns the most of a resource that any kernel uses, or nothing if that of one is not known.
template <std::optional<std::uint64_t> KernelInfo::* kResource>
std::optional<double> Largest(std::span<const KernelInfo> kernels) {
  std::uint64_t largest = 0;
  for (const KernelInfo& kernel : kernels) {
    if (!(kernel.*kResource)) return std::nullopt;
    largest = std::max(largest, *(kernel.*kResource));
  }
  return static_cast<double>(largest);
}

}  // namespace

std::vector<Metric> LaunchMetrics() {
  return {
      {.name = "blocks_launched",
       .metric_class = MetricClass::kLaunch,
       .edition = 2,
       .unit = "blocks",
       .meaning = "Blocks of all launches",
       .from_kernels = SumOverKernels<&KernelInfo::blocks>,
       .worse = Worse::kUnknown,
       .nsight = "launch__grid_size"},
      {.name = "warps_launched",
       .metric_class = MetricClass::kLaunch,
       .edition = 2,
       .unit = "warps",
       .meaning = "Warps of all launches",
       .from_kernels = SumOverKernels<&KernelInfo::warps>,
       .worse = Worse::kUnknown,
       .nvprof = "warps_launched",
       .nsight = "smsp__warps_launched.sum"},
      {.name = "theoretical_occupancy",
       .metric_class = MetricClass::kLaunch,
       .edition = 2,
       .unit = "%",
       .meaning = "Warps of a kernel's largest launch that fit on a multiprocessor at once, as a "
                  "share of the most that it holds",
       .from_kernels = LowestOccupancy,
       .worse = Worse::kLower,
       .nsight = "sm__maximum_warps_per_active_cycle_pct",
       .differences =
           "Nsight Compute reports each launch. A kernel's is that of its launch with the most "
           "warps, the lowest among equals, and this is the lowest of any kernel. "
           "The model ignores a preferred carveout of shared memory."},
      {.name = "uncounted_spill_bytes",
       .metric_class = MetricClass::kLaunch,
       .edition = 2,
       .unit = "bytes",
       .meaning = "The most that a thread spills under the model or trace, which cannot count that "
                  "traffic. The gpu backend counts it as local",
       .from_kernels = LargestUncountedSpill},
      {.name = "uncounted_instructions",
       .metric_class = MetricClass::kLaunch,
       .edition = 2,
       .unit = "instructions",
       .meaning = "Memory instructions in the kernels' code that trace cannot count, other than "
                  "spills. The other backends have none",
       .from_kernels = UncountedInstructions},
      {.name = "unpriced_async_copies",
       .metric_class = MetricClass::kLaunch,
       .edition = 2,
       .unit = "requests",
       .meaning = "Requests of cp.async whose wavefronts a GPU does not give. The model has none",
       .from_sites = SumOf(kAsyncCopyStores, UnpricedRequests),
       .worse = Worse::kUnknown},
      {.name = "host_memory_arguments",
       .metric_class = MetricClass::kLaunch,
       .edition = 2,
       .unit = "arguments",
       .meaning = "Arguments of launches that point to pinned or registered host memory, not "
                  "counting the members of larger structs",
       .from_kernels = SumOverKernels<&KernelInfo::host_memory_arguments>},
      {.name = "host_memory_requests",
       .metric_class = MetricClass::kLaunch,
       .edition = 2,
       .unit = "requests",
       .meaning =
           "Global loads, stores and atomics that reach such memory. It takes addresses to tell",
       .modelled = SumOf({Space::kGlobal, std::nullopt}, HostRequests),
       .is_exact_with_addresses = true},
      {.name = "bytes_copied",
       .metric_class = MetricClass::kLaunch,
       .edition = 2,
       .unit = "bytes",
       .meaning = "Bytes that the work copies with cudaMemcpy and its kin, in any direction",
       .from_transfers = &Transfers::bytes_copied},
      {.name = "bytes_set",
       .metric_class = MetricClass::kLaunch,
       .edition = 2,
       .unit = "bytes",
       .meaning = "Bytes that the work fills with cudaMemset and its kin",
       .from_transfers = &Transfers::bytes_set},

      // Resources.
      {.name = "registers_per_thread",
       .metric_class = MetricClass::kResource,
       .unit = "registers",
       .meaning = "Registers of the kernel that uses most",
       .from_kernels = Largest<&KernelInfo::registers_per_thread>,
       .nsight = "launch__registers_per_thread",
       .differences = kLargest},
      {.name = "shared_bytes_per_block",
       .metric_class = MetricClass::kResource,
       .unit = "bytes",
       .meaning = "Static and dynamic shared memory of the launch that uses most",
       .from_kernels = Largest<&KernelInfo::shared_bytes_per_block>,
       .nsight = "launch__shared_mem_per_block_static + launch__shared_mem_per_block_dynamic",
       .differences = kLargest},
  };
}

}  // namespace warpcheck::internal::rows

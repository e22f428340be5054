// The one table of metrics. To add a metric, add a row to Catalogue(), beside the others of its
// class. It then has its EXPECT_ and ASSERT_ macros, for which matchers/CMakeLists.txt reads each
// `.name` from this file, and is listed by `warpcheck metrics`, whose Markdown form docs/metrics.md
// repeats.

#include "core/catalogue.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/backends.h"
#include "core/text.h"

namespace warpcheck::internal {
namespace {

constexpr Traffic kGlobalLoads{Space::kGlobal, Kind::kLoad};
constexpr Traffic kGlobalStores{Space::kGlobal, Kind::kStore};
constexpr Traffic kGlobalAtomics{Space::kGlobal, Kind::kAtomic};
constexpr Traffic kSharedLoads{Space::kShared, Kind::kLoad};
constexpr Traffic kSharedStores{Space::kShared, Kind::kStore};
constexpr Traffic kSharedAtomics{Space::kShared, Kind::kAtomic};
constexpr Traffic kAllShared{Space::kShared, std::nullopt};
constexpr Traffic kLocalLoads{Space::kLocal, Kind::kLoad};
constexpr Traffic kLocalStores{Space::kLocal, Kind::kStore};
constexpr Traffic kAsyncCopyStores{Space::kShared, Kind::kStore, Mechanism::kAsyncCopy};
constexpr Traffic kTmaLoads{Space::kGlobal, Kind::kLoad, Mechanism::kTma};
constexpr Traffic kTmaStores{Space::kGlobal, Kind::kStore, Mechanism::kTma};
constexpr Traffic kWgmmaOperands{Space::kShared, Kind::kLoad, Mechanism::kWgmma};
constexpr Traffic kTextureFetches{Space::kGlobal, Kind::kLoad, Mechanism::kTexture};
constexpr Traffic kSurfaceAccesses{Space::kGlobal, std::nullopt, Mechanism::kSurface};
constexpr Traffic kRemoteAccesses{Space::kShared, std::nullopt, Mechanism::kRemoteShared};
constexpr Traffic kConstantLoads{Space::kGlobal, Kind::kLoad, Mechanism::kConstant};

constexpr Tolerance kRawCounterTolerance{.percent = 5, .floor = 64};
constexpr Tolerance kRawRateTolerance{.percent = 5, .floor = 0.01};

constexpr std::string_view kOldTransactions =
    "Before Volta, a transaction in nvprof could be 32, 64 or 128 bytes. The model's old "
    "architectures count those.";
constexpr std::string_view kPerInstruction =
    "Nsight Compute's covers loads, stores and atomics together. This is one kind's share.";
constexpr std::string_view kWholeSectors =
    "Both tools count the bytes used, so they can score a broadcast or a lone lane at 12.5%. The "
    "ideal here is in whole sectors, so those score 100%.";
constexpr std::string_view kAtomicsTogether =
    "Both tools count reductions apart from atomics that return a value. This is their sum.";
constexpr std::string_view kLargest =
    "Nsight Compute reports each launch. This is the largest over the measurement.";
constexpr std::string_view kMultiprocessorsOnly =
    "This counts only the multiprocessors' traffic. nvprof's and lts__t_sectors also count that of "
    "L2's other clients, such as the copy engines.";

constexpr double kSectorsPerByte = 1.0 / kSectorBytes;

// What one site adds to a metric.
using SiteTerm = std::uint64_t (*)(const Site&);

SiteFormula SumOf(Traffic traffic, SiteTerm term) {
  return {.traffic = traffic, .numerator = term};
}

SiteFormula RatioOf(Traffic traffic, SiteTerm numerator, SiteTerm denominator) {
  return {.traffic = traffic, .numerator = numerator, .denominator = denominator};
}

SiteFormula PercentageOf(Traffic traffic, SiteTerm part, SiteTerm whole) {
  return {.traffic = traffic, .numerator = part, .denominator = whole, .scale = 100};
}

std::uint64_t Requests(const Site& site) { return site.requests; }
std::uint64_t Transactions(const Site& site) { return site.transactions; }
std::uint64_t Ideal(const Site& site) { return site.ideal_transactions; }
std::uint64_t Excess(const Site& site) { return site.excess_transactions(); }
std::uint64_t IdealBytes(const Site& site) { return site.ideal_bytes(); }
std::uint64_t BytesMoved(const Site& site) { return site.bytes_moved(); }
std::uint64_t Lines(const Site& site) { return site.lines; }
std::uint64_t ActiveLanes(const Site& site) { return site.lanes; }
std::uint64_t Collisions(const Site& site) { return site.collisions; }

std::uint64_t HostRequests(const Site& site) { return site.host_requests; }
std::uint64_t UnpricedRequests(const Site& site) { return site.priced ? 0 : site.requests; }

std::optional<double> TotalLaunches(std::span<const KernelInfo> kernels) {
  std::uint64_t launches = 0;
  for (const KernelInfo& kernel : kernels) launches += kernel.launches;
  return static_cast<double>(launches);
}

std::optional<double> LaunchesThatReadConstants(std::span<const KernelInfo> kernels) {
  std::uint64_t launches = 0;
  for (const KernelInfo& kernel : kernels) {
    if (!kernel.reads_constants) return std::nullopt;
    if (*kernel.reads_constants) launches += kernel.launches;
  }
  return static_cast<double>(launches);
}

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

std::uint64_t ExcessLanes(const Site& site) {
  // A scattered request's ideal is what its lanes fill, so its empty room hides nothing in others.
  const std::uint64_t room = site.ideal_bytes() / std::max(site.width, 1);
  return site.lanes - std::min(site.lanes, room);
}

std::span<const Metric> Catalogue() {
  static const auto& metrics = *new std::vector<Metric>{
      // Exact metrics.
      {.name = "gld_requests",
       .unit = "requests",
       .meaning = "Warp instructions that load from global memory, cp.async included",
       .from_sites = SumOf(kGlobalLoads, Requests),
       .nvprof = "global_load_requests",
       .nsight = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"},
      {.name = "gld_transactions",
       .unit = "sectors",
       .meaning = "32-byte sectors that global loads touch",
       .from_sites = SumOf(kGlobalLoads, Transactions),
       .nvprof = "gld_transactions",
       .nsight = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
       .differences =
           "cp.async.cg fetches a sector again for each 32-byte block of shared memory that the "
           "sector fills. This metric counts those fetches, as "
           "l1tex__m_xbar2l1tex_read_sectors_mem_lg_op_ld.sum does. The counter named here can "
           "read as few as half: 18 for 24 where rows start 16 bytes into a sector, and 16 for 32 "
           "where lanes are 32 bytes apart. Before Volta, a transaction in nvprof could be 32, 64 "
           "or 128 bytes. The model's old architectures count those."},
      {.name = "gld_ideal_transactions",
       .unit = "sectors",
       .meaning = "Sectors that the same loads would touch if perfectly coalesced",
       .from_sites = SumOf(kGlobalLoads, Ideal),
       .nsight = "memory_l2_theoretical_sectors_global_ideal",
       .differences = kPerInstruction},
      {.name = "gld_transactions_per_request",
       .unit = "sectors per request",
       .meaning = "Sectors for each global load request",
       .from_sites = RatioOf(kGlobalLoads, Transactions, Requests),
       .nvprof = "gld_transactions_per_request",
       .nsight = "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio",
       .differences = kOldTransactions},
      {.name = "gld_efficiency",
       .unit = "%",
       .meaning = "Ideal bytes as a share of the bytes that global loads move",
       .from_sites = PercentageOf(kGlobalLoads, IdealBytes, BytesMoved),
       .worse = Worse::kLower,
       .nvprof = "gld_efficiency",
       .nsight = "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct",
       .differences = kWholeSectors},
      {.name = "gld_lines",
       .unit = "lines",
       .meaning = "128-byte lines that global loads look up",
       .from_sites = SumOf(kGlobalLoads, Lines),
       .nsight = "memory_l1_tag_requests_global",
       .differences = kPerInstruction},
      {.name = "gst_requests",
       .unit = "requests",
       .meaning = "Warp instructions that store to global memory",
       .from_sites = SumOf(kGlobalStores, Requests),
       .nvprof = "global_store_requests",
       .nsight = "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"},
      {.name = "gst_transactions",
       .unit = "sectors",
       .meaning = "32-byte sectors that global stores touch",
       .from_sites = SumOf(kGlobalStores, Transactions),
       .nvprof = "gst_transactions",
       .nsight = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
       .differences = kOldTransactions},
      {.name = "gst_ideal_transactions",
       .unit = "sectors",
       .meaning = "Sectors that the same stores would touch if perfectly coalesced",
       .from_sites = SumOf(kGlobalStores, Ideal),
       .nsight = "memory_l2_theoretical_sectors_global_ideal",
       .differences = kPerInstruction},
      {.name = "gst_transactions_per_request",
       .unit = "sectors per request",
       .meaning = "Sectors for each global store request",
       .from_sites = RatioOf(kGlobalStores, Transactions, Requests),
       .nvprof = "gst_transactions_per_request",
       .nsight = "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_st.ratio",
       .differences = kOldTransactions},
      {.name = "gst_efficiency",
       .unit = "%",
       .meaning = "Ideal bytes as a share of the bytes that global stores move",
       .from_sites = PercentageOf(kGlobalStores, IdealBytes, BytesMoved),
       .worse = Worse::kLower,
       .nvprof = "gst_efficiency",
       .nsight = "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct",
       .differences = kWholeSectors},
      {.name = "gst_lines",
       .unit = "lines",
       .meaning = "128-byte lines that global stores look up",
       .from_sites = SumOf(kGlobalStores, Lines),
       .nsight = "memory_l1_tag_requests_global",
       .differences = kPerInstruction},
      {.name = "shared_load_requests",
       .unit = "requests",
       .meaning = "Warp instructions that load from shared memory, ldmatrix included",
       .from_sites = SumOf(kSharedLoads, Requests),
       .nvprof = "inst_executed_shared_loads",
       .nsight = "smsp__inst_executed_op_shared_ld.sum",
       .differences =
           "Nsight Compute counts ldmatrix apart, and includes warps with no active lane."},
      {.name = "shared_load_transactions",
       .unit = "wavefronts",
       .meaning = "Passes through the banks that shared loads take",
       .from_sites = SumOf(kSharedLoads, Transactions),
       .nvprof = "shared_load_transactions",
       .nsight = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
       .differences =
           "This is counted for each instruction, and is exact. The hardware counter varies from "
           "run to run, and pairs the lanes of a few 8- and 16-byte loads differently."},
      {.name = "shared_load_ideal_transactions",
       .unit = "wavefronts",
       .meaning = "Wavefronts that the same loads would take with no bank conflict",
       .from_sites = SumOf(kSharedLoads, Ideal),
       .nsight = "memory_l1_wavefronts_shared_ideal",
       .differences = kPerInstruction},
      {.name = "shared_store_requests",
       .unit = "requests",
       .meaning = "Warp instructions that store to shared memory, stmatrix included",
       .from_sites = SumOf(kSharedStores, Requests),
       .nvprof = "inst_executed_shared_stores",
       .nsight = "smsp__inst_executed_op_shared_st.sum",
       .differences =
           "Nsight Compute counts stmatrix apart, and includes warps with no active lane."},
      {.name = "shared_store_transactions",
       .unit = "wavefronts",
       .meaning = "Passes through the banks that shared stores take",
       .from_sites = SumOf(kSharedStores, Transactions),
       .nvprof = "shared_store_transactions",
       .nsight = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
       .differences = "This is counted for each instruction, and is exact. The hardware counter "
                      "varies from run to run."},
      {.name = "shared_store_ideal_transactions",
       .unit = "wavefronts",
       .meaning = "Wavefronts that the same stores would take with no bank conflict",
       .from_sites = SumOf(kSharedStores, Ideal),
       .nsight = "memory_l1_wavefronts_shared_ideal",
       .differences = kPerInstruction},
      {.name = "bank_conflicts",
       .unit = "wavefronts",
       .meaning = "Shared wavefronts beyond the ideal",
       .from_sites = SumOf(kAllShared, Excess),
       .nvprof = "shared_ld_bank_conflict + shared_st_bank_conflict",
       .nsight = "derived__memory_l1_wavefronts_shared_excessive",
       .differences = "This is not the hardware's conflict counter, which nvprof read, and which "
                      "reports some conflicts for kernels that have none. It includes atomics, and "
                      "leaves out the shared side of cp.async, which Nsight Compute includes."},
      {.name = "local_load_transactions",
       .unit = "sectors",
       .meaning = "Sectors that loads of spilled registers and per-thread arrays touch",
       .from_sites = SumOf(kLocalLoads, Transactions),
       .nvprof = "local_load_transactions",
       .nsight = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"},
      {.name = "local_store_transactions",
       .unit = "sectors",
       .meaning = "Sectors that stores of spilled registers and per-thread arrays touch",
       .from_sites = SumOf(kLocalStores, Transactions),
       .nvprof = "local_store_transactions",
       .nsight = "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"},
      {.name = "global_atomic_requests",
       .unit = "requests",
       .meaning = "Warp instructions that make a global atomic or reduction",
       .from_sites = SumOf(kGlobalAtomics, Requests),
       .nvprof = "global_atomic_requests + global_reduction_requests",
       .nsight = "l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum + "
                 "l1tex__t_requests_pipe_lsu_mem_global_op_red.sum",
       .differences = kAtomicsTogether},
      {.name = "global_atomic_transactions",
       .unit = "sectors",
       .meaning = "Sectors that global atomics and reductions touch",
       .from_sites = SumOf(kGlobalAtomics, Transactions),
       .nvprof = "atomic_transactions",
       .nsight = "l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum + "
                 "l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum",
       .differences = "Both tools count reductions apart from atomics that return a value. This is "
                      "their sum. Those counters count a sector again for each lane that collides "
                      "with another, so 32 lanes on one address are 32 there and 1 here."},
      {.name = "global_atomic_lanes",
       .edition = 2,
       .unit = "lanes",
       .meaning = "Lanes that take part in global atomics and reductions",
       .from_sites = SumOf(kGlobalAtomics, ActiveLanes)},
      {.name = "global_atomic_excess_lanes",
       .edition = 2,
       .unit = "lanes",
       .meaning = "Lanes of global atomics that must share an address, since their sectors have "
                  "too few",
       .from_sites = SumOf(kGlobalAtomics, ExcessLanes)},
      {.name = "shared_atomic_requests",
       .unit = "requests",
       .meaning = "Warp instructions that make a shared atomic",
       .from_sites = SumOf(kSharedAtomics, Requests),
       .nvprof = "inst_executed_shared_atomics",
       .nsight = "smsp__inst_executed_op_shared_atom.sum",
       .differences = "A float or 64-bit add is a retry loop on a GPU: each round is a request, "
                      "and its first read is a shared load."},
      {.name = "shared_atomic_transactions",
       .unit = "wavefronts",
       .meaning = "Passes through the banks that shared atomics take",
       .from_sites = SumOf(kSharedAtomics, Transactions),
       .nsight = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum"},
      {.name = "async_copy_requests",
       .edition = 2,
       .unit = "requests",
       .meaning = "Warp instructions that copy to shared memory with cp.async",
       .from_sites = SumOf(kAsyncCopyStores, Requests),
       .nsight = "smsp__inst_executed_op_ldgsts.sum"},
      {.name = "async_copy_wavefronts",
       .edition = 2,
       .unit = "wavefronts",
       .meaning = "Passes through the banks that cp.async takes to write shared memory",
       .from_sites =
           SiteFormula{.traffic = kAsyncCopyStores, .numerator = Transactions, .sums_costs = true},
       .nsight = "memory_l1_wavefronts_shared",
       .differences =
           "A scattered source raises this too, so a rise is not always a bank conflict."},
      {.name = "tma_load_requests",
       .edition = 2,
       .unit = "requests",
       .meaning = "Bulk and tensor copies from global memory",
       .from_sites = SumOf(kTmaLoads, Requests),
       .nsight = "smsp__sass_inst_executed_op_tma_ld.sum"},
      {.name = "tma_store_requests",
       .edition = 2,
       .unit = "requests",
       .meaning = "Bulk and tensor copies and reductions to global memory",
       .from_sites = SumOf(kTmaStores, Requests),
       .nsight =
           "smsp__sass_inst_executed_op_tma_st.sum + smsp__sass_inst_executed_op_tma_red.sum"},
      {.name = "wgmma_requests",
       .edition = 2,
       .unit = "requests",
       .meaning = "Warp instructions of wgmma, four for each warpgroup's",
       .from_sites = SumOf(kWgmmaOperands, Requests),
       .nsight = "smsp__sass_inst_executed_op_shared_gmma.sum"},
      {.name = "wgmma_wavefronts",
       .edition = 2,
       .unit = "wavefronts",
       .meaning = "Passes through the banks that wgmma takes to read its operands",
       .from_sites = SumOf(kWgmmaOperands, Transactions),
       .nsight = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_gmma.sum"},
      {.name = "remote_shared_requests",
       .edition = 2,
       .unit = "requests",
       .meaning = "Warp instructions that reach the shared memory of another block",
       .from_sites = SumOf(kRemoteAccesses, Requests),
       .nsight = "smsp__sass_inst_executed_op_dshared.sum"},
      {.name = "texture_requests",
       .edition = 2,
       .unit = "requests",
       .meaning = "Warp instructions that fetch from a texture",
       .from_sites = SumOf(kTextureFetches, Requests),
       .nsight = "smsp__sass_inst_executed_op_texture.sum"},
      {.name = "surface_requests",
       .edition = 2,
       .unit = "requests",
       .meaning = "Warp instructions that access a surface",
       .from_sites = SumOf(kSurfaceAccesses, Requests)},
      {.name = "constant_load_requests",
       .edition = 2,
       .unit = "requests",
       .meaning = "Warp instructions that load from constant memory at an index",
       .from_sites = SumOf(kConstantLoads, Requests)},
      {.name = "constant_load_lanes",
       .edition = 2,
       .unit = "lanes",
       .meaning = "Lanes of those loads that have an index of their own, and so may take turns",
       .from_sites = SumOf(kConstantLoads, ActiveLanes)},
      {.name = "constant_memory_launches",
       .edition = 2,
       .unit = "launches",
       .meaning = "Launches of kernels that read a __constant__ variable, at an index or not",
       .from_kernels = LaunchesThatReadConstants},
      {.name = "kernel_launches",
       .unit = "launches",
       .meaning = "Kernels launched, those in graphs included",
       .from_kernels = TotalLaunches},

      // Metrics of the launch.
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
       .meaning = "The most that a thread spills under the model, which cannot count that traffic. "
                  "A GPU counts it as local",
       .from_kernels = LargestUncountedSpill},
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
           "Global loads, stores and atomics that reach such memory. Only the model can tell",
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

      // Hardware counters.
      {.name = "bank_reads",
       .metric_class = MetricClass::kHardware,
       .unit = "words",
       .meaning = "4-byte words read from the L1 data banks, for shared and global traffic alike",
       .from_counters = {{.name = "l1tex__data_bank_reads.sum"}},
       .tolerance = {.percent = 2, .floor = 64}},
      {.name = "bank_writes",
       .metric_class = MetricClass::kHardware,
       .unit = "words",
       .meaning = "4-byte words written to the L1 data banks, cache fills included",
       .from_counters = {{.name = "l1tex__data_bank_writes.sum"}},
       .tolerance = {.percent = 3, .floor = 64}},
      {.name = "lsu_requests",
       .metric_class = MetricClass::kHardware,
       .unit = "requests",
       .meaning = "Requests that the load/store unit sends to L1",
       .from_counters = {{.name = "l1tex__lsuin_requests.sum"}},
       .tolerance = {.percent = 2, .floor = 64}},
      {.name = "texture_transactions",
       .metric_class = MetricClass::kHardware,
       .edition = 2,
       .unit = "sectors",
       .meaning = "Sectors that texture fetches ask of the L1 cache",
       .from_counters = {{.name = "l1tex__t_sectors_pipe_tex_mem_texture.sum"}}},
      {.name = "tma_load_transactions",
       .metric_class = MetricClass::kHardware,
       .edition = 2,
       .unit = "sectors",
       .meaning = "Sectors that bulk and tensor copies load, once for each receiver of a multicast",
       .from_counters = {{.name = "l1tex__m_xbar2l1tex_read_sectors_mem_global_op_tma_ld.sum"}},
       .modelled = SumOf(kTmaLoads, Transactions),
       .is_exact_with_addresses = true},
      {.name = "tma_store_transactions",
       .metric_class = MetricClass::kHardware,
       .edition = 2,
       .unit = "sectors",
       .meaning = "Sectors that bulk and tensor copies and reductions store",
       .from_counters = {{.name = "l1tex__m_l1tex2xbar_write_sectors_mem_global_op_tma_st.sum",
                          .addend = "l1tex__m_l1tex2xbar_write_sectors_mem_global_op_tma_red.sum"}},
       .modelled = SumOf(kTmaStores, Transactions),
       .is_exact_with_addresses = true},
      {.name = "constant_load_transactions",
       .metric_class = MetricClass::kHardware,
       .edition = 2,
       .unit = "lookups",
       .meaning = "Lookups that constant loads take, one for each distinct address of a request",
       .from_counters = {{.name = "idc__requests.sum", .is_corrected = true}},
       .modelled = SumOf(kConstantLoads, Transactions),
       .is_exact_with_addresses = true,
       .tolerance = {.percent = 2, .floor = 64},
       .differences =
           "The counter also has the loads of parameters and other fixed addresses, and lacks "
           "those that are made once for a whole warp. This metric is corrected for both."},
      {.name = "global_atomic_collisions",
       .metric_class = MetricClass::kHardware,
       .edition = 2,
       .unit = "sectors",
       .meaning = "Sectors that global atomics send again because lanes have the same address. The "
                  "model always counts them",
       .from_counters = {{.name = "l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum",
                          .addend = "l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum",
                          .is_corrected = true}},
       .modelled = SumOf(kGlobalAtomics, Collisions),
       .is_exact_with_addresses = true,
       .differences = "This is the counters' sum, less global_atomic_transactions."},
      {.name = "l2_read_transactions",
       .metric_class = MetricClass::kHardware,
       .unit = "sectors",
       .meaning = "Sectors that multiprocessors read from L2",
       .from_counters = {{.name = "lts__t_sectors_srcunit_tex_op_read.sum"}},
       .tolerance = {.percent = 20, .floor = 1024},
       .nvprof = "l2_read_transactions",
       .differences = kMultiprocessorsOnly},
      {.name = "l2_write_transactions",
       .metric_class = MetricClass::kHardware,
       .unit = "sectors",
       .meaning = "Sectors that multiprocessors write to L2",
       .from_counters = {{.name = "lts__t_sectors_srcunit_tex_op_write.sum"}},
       .tolerance = {.percent = 2, .floor = 64},
       .nvprof = "l2_write_transactions",
       .differences = kMultiprocessorsOnly},
      {.name = "dram_read_transactions",
       .metric_class = MetricClass::kHardware,
       .unit = "sectors",
       .meaning = "Sectors read from device memory",
       .from_counters = {{.name = "dram__sectors_read.sum"},
                         {.name = "dram__bytes_op_read.sum", .scale = kSectorsPerByte}},
       .tolerance = {.percent = 10, .floor = 2048},
       .nvprof = "dram_read_transactions"},
      {.name = "dram_write_transactions",
       .metric_class = MetricClass::kHardware,
       .unit = "sectors",
       .meaning = "Sectors written to device memory while the kernels run",
       .from_counters = {{.name = "dram__sectors_write.sum"},
                         {.name = "dram__bytes_op_write.sum", .scale = kSectorsPerByte}},
       .tolerance = {.percent = 10, .floor = 16384},
       .nvprof = "dram_write_transactions",
       .differences = "Data that is still in L2 when the kernels end is not counted, so a small "
                      "output reads 0."},
      {.name = "l1_hit_rate",
       .metric_class = MetricClass::kHardware,
       .unit = "%",
       .meaning = "Share of L1 sector lookups that hit",
       .from_counters = {{.name = "l1tex__t_sector_hit_rate.pct"}},
       .worse = Worse::kLower,
       .tolerance = {.percent = 10, .floor = 8},
       .nvprof = "tex_cache_hit_rate"},
      {.name = "l2_hit_rate",
       .metric_class = MetricClass::kHardware,
       .unit = "%",
       .meaning = "Share of the multiprocessors' L2 sector lookups that hit",
       .from_counters = {{.name = "lts__t_sectors_srcunit_tex_lookup_hit.sum",
                          .scale = 100,
                          .complement = "lts__t_sectors_srcunit_tex_lookup_miss.sum"}},
       .worse = Worse::kLower,
       .tolerance = {.percent = 10, .floor = 8},
       .nvprof = "l2_tex_hit_rate",
       .differences =
           "lts__t_sector_hit_rate covers every client of L2, which swamps a small kernel."},
  };
  return metrics;
}

const SiteFormula* Metric::FormulaOn(const Origin& origin) const {
  if (from_sites) return &*from_sites;
  return is_exact_with_addresses && BackendOf(origin).sees_addresses ? &modelled.value() : nullptr;
}

double Tolerance::Around(double expected) const {
  return std::max(floor, std::abs(expected) * percent / 100);
}

bool Tolerance::Allows(double expected, double actual) const {
  return std::isfinite(expected) && std::abs(actual - expected) <= Around(expected);
}

const Metric* FindMetric(std::string_view name) {
  static const auto& by_name = *[] {
    auto* metrics = new std::unordered_map<std::string_view, const Metric*>;
    for (const Metric& metric : Catalogue()) metrics->emplace(metric.name, &metric);
    return metrics;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

bool IsRawCounterName(std::string_view name) { return name.find("__") != std::string_view::npos; }

bool IsSummableCounter(std::string_view raw_name) { return raw_name.ends_with(".sum"); }

void RequireKnownMetric(std::string_view name) {
  if (FindMetric(name) != nullptr || IsRawCounterName(name)) return;
  std::vector<std::string_view> names;
  for (const Metric& metric : Catalogue()) names.push_back(metric.name);
  throw Error(
      fmt::format("There is no metric \"{}\". Did you mean \"{}\"?", name, Nearest(name, names)));
}

Tolerance DefaultTolerance(std::string_view name) {
  if (const Metric* metric = FindMetric(name)) return metric->tolerance;
  return IsSummableCounter(name) ? kRawCounterTolerance : kRawRateTolerance;
}

Worse WorseDirection(std::string_view name) {
  if (const Metric* metric = FindMetric(name)) return metric->worse;
  const bool counts_hits = name.find("_hit") != std::string_view::npos;
  return counts_hits ? Worse::kLower : Worse::kHigher;
}

bool IsWorse(std::string_view name, double before, double now) {
  return WorseDirection(name) == Worse::kLower ? now < before : now > before;
}

bool HasDirection(std::string_view name) {
  const Metric* metric = FindMetric(name);
  return metric != nullptr && metric->worse != Worse::kUnknown;
}

}  // namespace warpcheck::internal

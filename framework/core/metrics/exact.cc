// The exact metrics, which every backend collects and which are the same on every run.

#include "core/metrics/rows.h"

namespace warpcheck::internal::rows {
namespace {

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

SiteFormula RatioOf(Traffic traffic, SiteTerm numerator, SiteTerm denominator) {
  return {.traffic = traffic, .numerator = numerator, .denominator = denominator};
}

SiteFormula PercentageOf(Traffic traffic, SiteTerm part, SiteTerm whole) {
  return {.traffic = traffic, .numerator = part, .denominator = whole, .scale = 100};
}

std::uint64_t Ideal(const Site& site) { return site.ideal_transactions; }
std::uint64_t Excess(const Site& site) { return site.excess_transactions(); }
std::uint64_t IdealBytes(const Site& site) { return site.ideal_bytes(); }
std::uint64_t BytesMoved(const Site& site) { return site.bytes_moved(); }
std::uint64_t Lines(const Site& site) { return site.lines; }
std::uint64_t ActiveLanes(const Site& site) { return site.lanes; }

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

}  // namespace

std::vector<Metric> ExactMetrics() {
  return {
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
  };
}

}  // namespace warpcheck::internal::rows

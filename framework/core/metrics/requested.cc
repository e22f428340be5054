// The metrics that are collected on request, through Options::Counters.

#include "core/metrics/rows.h"

namespace warpcheck::internal::rows {
namespace {

constexpr std::string_view kMultiprocessorsOnly =
    "This counts only the multiprocessors' traffic. nvprof's and lts__t_sectors also count that of "
    "L2's other clients, such as the copy engines.";

constexpr double kSectorsPerByte = 1.0 / kSectorBytes;

std::uint64_t Collisions(const Site& site) { return site.collisions; }

}  // namespace

std::vector<Metric> RequestedMetrics() {
  return {
      // Footprints.
      {.name = "load_footprint",
       .metric_class = MetricClass::kFootprint,
       .edition = 2,
       .unit = "sectors",
       .meaning = "Distinct sectors of global memory that the whole work reads",
       .from_footprint = Kind::kLoad},
      {.name = "store_footprint",
       .metric_class = MetricClass::kFootprint,
       .edition = 2,
       .unit = "sectors",
       .meaning = "Distinct sectors of global memory that it writes, with stores or atomics",
       .from_footprint = Kind::kStore},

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
}

}  // namespace warpcheck::internal::rows

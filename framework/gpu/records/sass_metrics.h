// The SASS metrics that warpcheck asks CUPTI for. Each is counted for every machine instruction
// that it applies to, and says either what kind of instruction that is, or what it cost.

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace warpcheck::internal::gpu::cupti {

struct SassMetric {
  std::string_view name;
  bool required;  // False if it is about an instruction that older chips lack.
};

// Names the elements of kSassMetrics, in the same order.
// clang-format off
enum Column {
  kExecuted, kExecutingLanes,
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

inline constexpr bool kRequired = true;
inline constexpr bool kOptional = false;

inline constexpr std::array<SassMetric, kColumns> kSassMetrics = {{
    {"smsp__sass_inst_executed", kRequired},
    {"smsp__sass_thread_inst_executed_pred_on", kRequired},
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

// One instruction's value of each metric.
using ColumnValues = std::array<std::uint64_t, kColumns>;

}  // namespace warpcheck::internal::gpu::cupti

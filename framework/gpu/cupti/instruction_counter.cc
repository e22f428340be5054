#include "gpu/cupti/instruction_counter.h"

#include <algorithm>
#include <cstdlib>
#include <span>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "gpu/cupti/library.h"
#include "gpu/driver/cleanup.h"
#include "gpu/records/sass_metrics.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

std::vector<CUpti_SassMetrics_MetricDetails> ListMetrics(const Cupti& cupti, const char* chip) {
  constexpr std::string_view kAction = "list the GPU's instruction counters";
  std::vector<CUpti_SassMetrics_MetricDetails> metrics(
      Call(cupti, &Cupti::cuptiSassMetricsGetNumOfMetrics,
           WARPCHECK_PARAMS(CUpti_SassMetrics_GetNumOfMetrics_Params, .pChipName = chip), kAction)
          .numOfMetrics);
  Call(cupti, &Cupti::cuptiSassMetricsGetMetrics,
       WARPCHECK_PARAMS(CUpti_SassMetrics_GetMetrics_Params, .pChipName = chip,
                        .numOfMetrics = metrics.size(), .pMetricsList = metrics.data()),
       kAction);
  return metrics;
}

}  // namespace

InstructionCounter::InstructionCounter(const Cupti& cupti, const GpuContext& gpu) : cupti_(cupti) {
  const auto available = ListMetrics(cupti, gpu.chip.c_str());
  std::vector<CUpti_SassMetrics_Config> configs;
  for (const SassMetric& wanted : kSassMetrics) {
    const auto metric = std::ranges::find_if(
        available, [&](const auto& each) { return each.pMetricName == wanted.name; });
    if (metric != available.end()) {
      configs.push_back({metric->metricId, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU});
      names_[metric->metricId] = wanted.name;
    } else if (wanted.required) {
      throw Error(fmt::format(
          "CUPTI has no {} for {}. Use a Turing or later GPU, or set WARPCHECK_BACKEND=model.",
          wanted.name, gpu.origin.device));
    }
  }
  Call(cupti, &Cupti::cuptiSassMetricsSetConfig,
       WARPCHECK_PARAMS(CUpti_SassMetricsSetConfig_Params, .numOfMetricConfig = configs.size(),
                        .pConfigs = configs.data(),
                        .deviceIndex = static_cast<std::uint32_t>(gpu.device)),
       fmt::format("configure instruction counters on GPU {}", gpu.device));
  // CUPTI crashes at exit if it was configured but never enabled, and the context has gone.
  if (Enable(gpu.handle) == CUPTI_SUCCESS) Stop(gpu.handle);
}

CUptiResult InstructionCounter::Enable(CUcontext context) const {
  // Eager patching misses the modules that the runtime loads at their first launch.
  auto params =
      WARPCHECK_PARAMS(CUpti_SassMetricsEnable_Params, .ctx = context, .enableLazyPatching = 1);
  return cupti_.cuptiSassMetricsEnable(&params);
}

void InstructionCounter::Start(CUcontext context) const {
  CUptiResult status = Enable(context);
  if (status == CUPTI_ERROR_INVALID_OPERATION) {  // They are still on, since a Stop failed.
    Stop(context);
    status = Enable(context);
  }
  Check(cupti_, status, "enable instruction counters");
}

void InstructionCounter::Stop(CUcontext context) const noexcept {
  auto params = WARPCHECK_PARAMS(CUpti_SassMetricsDisable_Params, .ctx = context);
  cupti_.cuptiSassMetricsDisable(&params);
}

void InstructionCounter::BeforeContextIsDestroyed(CUcontext context) const noexcept {
  Enable(context);
}

InstructionCounter::Reading InstructionCounter::Read(CUcontext context) const {
  constexpr std::string_view kAction = "read instruction counters";
  const auto size =
      Call(cupti_, &Cupti::cuptiSassMetricsGetDataProperties,
           WARPCHECK_PARAMS(CUpti_SassMetricsGetDataProperties_Params, .ctx = context), kAction);
  const std::size_t instances = size.numOfInstances;
  std::vector<CUpti_SassMetrics_Data> rows(size.numOfPatchedInstructionRecords);
  if (rows.empty() || instances == 0) return {};
  std::vector<CUpti_SassMetrics_InstanceValue> values(rows.size() * instances);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = {.structSize = sizeof(CUpti_SassMetrics_Data),
               .pInstanceValues = &values[i * instances]};
  }
  // Each row gets its own copy of the function's name, which is the caller's to free.
  const Cleanup free_names([&] {
    for (const auto& row : rows) std::free(const_cast<char*>(row.functionName));
  });
  Call(cupti_, &Cupti::cuptiSassMetricsFlushData,
       WARPCHECK_PARAMS(CUpti_SassMetricsFlushData_Params, .ctx = context,
                        .numOfPatchedInstructionRecords = rows.size(), .numOfInstances = instances,
                        .pMetricsData = rows.data()),
       kAction);

  std::vector<SassRecord> records;
  for (const CUpti_SassMetrics_Data& row : rows) {
    if (row.functionName == nullptr) {
      throw Error(
          "CUPTI returned fewer instruction records than it announced. Run the test again.");
    }
    for (const auto& [id, value] : std::span(row.pInstanceValues, instances)) {
      const auto name = names_.find(id);
      if (value == 0 || name == names_.end()) continue;
      records.push_back({.cubin_crc = row.cubinCrc,
                         .function = row.functionName,
                         .offset = row.pcOffset,
                         .metric = std::string(name->second),
                         .value = value});
    }
  }
  return {std::move(records), rows.size()};
}

}  // namespace warpcheck::internal::gpu::cupti

#include "unit/cupti/fake_gpu.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include <cupti.h>

#include "gpu/cupti/counter_lock.h"
#include "gpu/records/sass_metrics.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

constexpr const char* kKernel = "_Z4copyPf";

template <typename Handle>
Handle Numbered(std::uintptr_t number) {
  return reinterpret_cast<Handle>(number);
}

// What the test has no need to see.
struct Internals {
  CUpti_CallbackFunc callback = nullptr;
  void* callback_data = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> enabled;
  bool availability_queried = false;
  bool configured = false;
  bool context_was_counted = false;
  bool holds_dead_context = false;
  std::uint64_t counted_launches = 0;
  bool range_per_launch = true;
  bool pushed = false;
  std::size_t room = 0;
  int pass = 0;
  std::vector<int> ranges;  // The weight of the launches in each.
  std::vector<bool> graphs_patched = {false};
  CUgraphExec users_graph = nullptr;
};

FakeGpu* gpu = nullptr;
Internals* state = nullptr;

const std::map<CUpti_CallbackId, const char*> kCallbackNames = {
    {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "cuLaunchKernel"},
    {CUPTI_DRIVER_TRACE_CBID_cuMemsetD8_v2, "cuMemsetD8_v2"},
    {CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2_ptsz, "cuMemcpyDtoHAsync_v2_ptsz"},
    {CUPTI_DRIVER_TRACE_CBID_cuModuleUnload, "cuModuleUnload"},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, "cuGraphLaunch"},
    {CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, "cuGraphInstantiateWithFlags"}};

std::string BusId() { return "fake-" + std::to_string(getpid()); }

void CallBack(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (state->enabled.contains({domain, id}))
    state->callback(state->callback_data, domain, id, data);
}

void DriverCall(CUpti_CallbackId id, void* params, CUresult result,
                const std::function<void()>& effect) {
  CUpti_CallbackData call{.callbackSite = CUPTI_API_ENTER,
                          .functionName = kCallbackNames.at(id),
                          .functionParams = params,
                          .functionReturnValue = &result,
                          .symbolName = kKernel,
                          .context = Numbered<CUcontext>(gpu->launch_context)};
  CallBack(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
  if (result == CUDA_SUCCESS) effect();
  call.callbackSite = CUPTI_API_EXIT;
  CallBack(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
}

void RunKernel(bool patched, bool in_graph) {
  if (gpu->counting && patched) ++gpu->patched_launches;
  if (gpu->counting && state->holds_dead_context) throw std::logic_error("The kernel faulted.");
  if (gpu->counting && patched && state->availability_queried && !gpu->collecting &&
      !gpu->loses_launches) {
    ++state->counted_launches;
  }
  if (!gpu->collecting || state->pass != 0 || gpu->loses_ranges) return;
  if (gpu->is_cupti_12 && !state->pushed) return;
  if (!state->range_per_launch) {
    state->ranges.back() += gpu->weight;
  } else if (!in_graph && state->ranges.size() < state->room) {
    state->ranges.push_back(gpu->weight);
  }
}

CUgraphExec NewGraphExec() {
  state->graphs_patched.push_back(gpu->counting);
  return Numbered<CUgraphExec>(state->graphs_patched.size() - 1);
}

struct Row {
  std::string_view metric;
  std::uint32_t offset;
  std::uint64_t per_launch;
};
constexpr std::array<Row, 6> kRows = {{
    {"smsp__sass_inst_executed", 0, FakeGpu::kWarps},
    {"smsp__sass_inst_executed_op_global_ld", 16, FakeGpu::kWarps},
    {"smsp__sass_inst_executed_op_memory_32b", 16, FakeGpu::kWarps},
    {"smsp__sass_sectors_mem_global", 16, FakeGpu::kSectorsPerLaunch},
    {"smsp__sass_sectors_mem_global_ideal", 16, FakeGpu::kSectorsPerLaunch},
    {"smsp__sass_l1tex_tags_mem_global", 16, FakeGpu::kWarps},
}};

std::uint64_t MetricId(std::string_view name) {
  return std::ranges::find(kSassMetrics, name, &SassMetric::name) - kSassMetrics.begin();
}

// Defines a function of a table: it asks FakeGpu::fail, then runs the body, which may return a
// status of its own.
#define FAKE(table, Status, name, parameters, ...)                               \
  table.name = [] parameters -> Status {                                         \
    if (const int status = gpu->fail(#name)) return static_cast<Status>(status); \
    __VA_ARGS__;                                                                 \
    return static_cast<Status>(0);                                               \
  }
#define DRIVER(name, ...) FAKE(driver, CUresult, name, __VA_ARGS__)
#define CUPTI(name, ...) FAKE(cupti, CUptiResult, name, __VA_ARGS__)
// A release frees its resource, whatever it reports.
#define RELEASE(table, name)                                                 \
  table.name = [](auto handle) {                                             \
    --gpu->open_resources;                                                   \
    return static_cast<decltype(gpu->table.name(handle))>(gpu->fail(#name)); \
  }

// NOLINTBEGIN(bugprone-lambda-function-name, misc-unused-parameters)

void DefineDriver(Driver& driver) {
  driver.cuGetErrorName = [](CUresult, const char** name) {
    *name = "CUDA_ERROR_FAKE";
    return CUDA_SUCCESS;
  };
  driver.cuStreamIsCapturing = [](CUstream, CUstreamCaptureStatus* status) {
    *status = gpu->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
  };
  DRIVER(cuCtxGetCurrent, (auto* context), *context = Numbered<CUcontext>(gpu->current_context));
  DRIVER(cuCtxGetDevice, (auto* device), *device = 0);
  DRIVER(cuCtxSynchronize, (), );
  DRIVER(cuCtxPushCurrent, (auto), );
  DRIVER(cuCtxPopCurrent, (auto), );
  DRIVER(cuDeviceGetName, (char* text, int size, auto), std::snprintf(text, size, "Fake GPU"));
  DRIVER(cuDeviceGetPCIBusId, (char* text, int size, auto),
         std::snprintf(text, size, "%s", BusId().c_str()));
  DRIVER(cuDeviceGetAttribute, (int* value, auto which, auto),
         *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 9;
         if (which == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)* value = 2048);
  DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int* blocks, auto, auto, auto),
         *blocks = gpu->resident_blocks);
  DRIVER(cuFuncGetParamInfo, (auto, auto index, auto* offset, auto* size),
         if (index > 1) return CUDA_ERROR_INVALID_VALUE;
         *offset = 8 * index; *size = index == 0 ? 8 : 4);
  DRIVER(cuPointerGetAttributes, (auto, auto*, void** answers, auto pointer),
         *static_cast<unsigned*>(answers[0]) =
             pointer == FakeGpu::kPinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
  DRIVER(cuFuncGetName, (const char** name, auto), *name = kKernel);
  DRIVER(cuKernelGetFunction, (auto*, auto), );
  DRIVER(cuFuncGetAttribute, (int* value, auto, auto), *value = 16);
  DRIVER(cuMemAlloc, (auto*, auto), ++gpu->open_resources);
  DRIVER(cuModuleLoadData, (auto*, auto), ++gpu->open_resources);
  DRIVER(cuModuleGetFunction, (auto*, auto, auto), );
  DRIVER(cuLaunchKernel, (auto...), ++gpu->scrubs; RunKernel(true, false));
  RELEASE(driver, cuMemFree);
  RELEASE(driver, cuModuleUnload);

  DRIVER(cuGraphClone, (auto* copy, auto), ++gpu->open_resources; *copy = Numbered<CUgraph>(2));
  DRIVER(cuGraphGetNodes, (auto, auto*, auto* count), *count = 1);
  DRIVER(cuGraphNodeFindInClone, (auto*, auto, auto), );
  DRIVER(cuGraphNodeGetDependencies_v2, (auto, auto*, auto*, auto* count), *count = 0);
  DRIVER(cuGraphKernelNodeGetAttribute, (auto, auto, auto*), );
  DRIVER(cuGraphNodeGetType, (auto, auto* type), *type = CU_GRAPH_NODE_TYPE_KERNEL);
  DRIVER(cuGraphKernelNodeGetParams, (auto, auto* p),
         *p = {Numbered<CUfunction>(1), 1, 1, 1, 32 * FakeGpu::kWarps, 1, 1});
  DRIVER(cuGraphInstantiateWithFlags, (auto* exec, auto, auto), ++gpu->open_resources;
         *exec = NewGraphExec());
  RELEASE(driver, cuGraphDestroy);
  RELEASE(driver, cuGraphExecDestroy);
}

void DefineCallbacks(Cupti& cupti) {
  cupti.cuptiGetResultString = [](CUptiResult, const char** name) {
    *name = "CUPTI_ERROR_FAKE";
    return CUPTI_SUCCESS;
  };
  cupti.cuptiGetCallbackName = [](CUpti_CallbackDomain, std::uint32_t id, const char** name) {
    if (!kCallbackNames.contains(id)) return CUPTI_ERROR_INVALID_PARAMETER;
    *name = kCallbackNames.at(id);
    return CUPTI_SUCCESS;
  };
  CUPTI(cuptiSubscribe, (auto*, auto callback, void* data), ++gpu->open_resources;
        state->callback = callback; state->callback_data = data; state->enabled.clear());
  RELEASE(cupti, cuptiUnsubscribe);
  CUPTI(cuptiEnableCallback, (auto enable, auto, auto domain, auto id),
        state->enabled.erase({domain, id});
        if (enable != 0) state->enabled.insert({domain, id}));
}

void DefineInstructionCounters(Cupti& cupti) {
  CUPTI(cuptiProfilerInitialize, (auto*), );
  CUPTI(cuptiDeviceGetChipName, (auto* p), p->pChipName = "FAKE");
  CUPTI(cuptiProfilerGetCounterAvailability, (auto* p), p->counterAvailabilityImageSize = 1;
        state->availability_queried |= p->pCounterAvailabilityImage != nullptr);
  CUPTI(cuptiSassMetricsGetNumOfMetrics, (auto* p), p->numOfMetrics = kSassMetrics.size());
  CUPTI(
      cuptiSassMetricsGetMetrics, (auto* p), for (std::size_t id = 0; id < p->numOfMetrics; ++id) {
        p->pMetricsList[id] = {id, &kSassMetrics[id].name.front(), ""};
      });
  CUPTI(cuptiSassMetricsSetConfig, (auto*),
        if (std::exchange(state->configured, true)) return CUPTI_ERROR_INVALID_OPERATION);
  CUPTI(cuptiSassMetricsEnable, (auto*),
        if (std::exchange(gpu->counting, true)) return CUPTI_ERROR_INVALID_OPERATION;
        state->context_was_counted = true; ++gpu->times_enabled; state->counted_launches = 0);
  CUPTI(cuptiSassMetricsDisable, (auto*),
        if (!std::exchange(gpu->counting, false)) return CUPTI_ERROR_INVALID_OPERATION);
  CUPTI(cuptiSassMetricsGetDataProperties, (auto* p), p->numOfInstances = 1;
        p->numOfPatchedInstructionRecords = state->counted_launches == 0 ? 0 : kRows.size());
  CUPTI(
      cuptiSassMetricsFlushData, (auto* p),
      for (std::size_t i = 0; i + gpu->rows_withheld < kRows.size(); ++i) {
        p->pMetricsData[i].functionName = strdup(kKernel);
        p->pMetricsData[i].pcOffset = kRows[i].offset;
        *p->pMetricsData[i].pInstanceValues = {MetricId(kRows[i].metric),
                                               kRows[i].per_launch * state->counted_launches};
      } state->counted_launches = 0);
}

const char* base_names[] = {"l1tex__data_bank_reads", "lts__t_sectors_srcunit_tex_lookup_hit",
                            "lts__t_sectors_srcunit_tex_lookup_miss"};
const char* suffixes[] = {".sum", ".pct"};

void DefineHardwareCounters(Cupti& cupti) {
  CUPTI(cuptiProfilerHostInitialize, (auto*), ++gpu->open_resources);
  RELEASE(cupti, cuptiProfilerHostDeinitialize);
  CUPTI(cuptiProfilerHostGetBaseMetrics, (auto* p), p->ppMetricNames = base_names;
        p->numMetrics = std::size(base_names));
  CUPTI(cuptiProfilerHostGetSubMetrics, (auto* p), p->ppSubMetrics = suffixes;
        p->numOfSubmetrics = 2);
  CUPTI(cuptiProfilerHostConfigAddMetrics, (auto*), );
  CUPTI(cuptiProfilerHostGetConfigImageSize, (auto* p), p->configImageSize = 1);
  CUPTI(cuptiProfilerHostGetConfigImage, (auto*), );
  CUPTI(cuptiProfilerHostEvaluateToGpuValues, (auto* p),
        std::fill_n(p->pMetricValues, p->numMetrics,
                    gpu->counter_per_launch * state->ranges.at(p->rangeIndex)));

  CUPTI(cuptiRangeProfilerEnable, (auto*), ++gpu->open_resources; ++gpu->sessions_opened;
        state->room = 0);
  cupti.cuptiRangeProfilerDisable = [](auto*) {
    --gpu->open_resources;
    gpu->collecting = false;
    return static_cast<CUptiResult>(gpu->fail("cuptiRangeProfilerDisable"));
  };
  CUPTI(cuptiRangeProfilerGetCounterDataSize, (auto* p), p->counterDataSize = 1);
  CUPTI(cuptiRangeProfilerCounterDataImageInitialize, (auto*), state->ranges.clear());
  // A session keeps the mode and the room of its first configuration.
  CUPTI(
      cuptiRangeProfilerSetConfig, (auto* p), state->pass = 0; if (state->room == 0) {
        state->room = p->maxRangesPerPass;
        gpu->most_room = std::max(gpu->most_room, state->room);
        state->range_per_launch = p->range == CUPTI_AutoRange;
      });
  CUPTI(cuptiRangeProfilerStart, (auto*),
        if (std::exchange(gpu->collecting, true)) return CUPTI_ERROR_INVALID_OPERATION);
  CUPTI(cuptiRangeProfilerStop, (auto* p), gpu->collecting = false;
        p->isAllPassSubmitted = ++state->pass == gpu->passes);
  CUPTI(cuptiRangeProfilerPushRange, (auto*),
        if (state->range_per_launch && !gpu->is_cupti_12) return CUPTI_ERROR_INVALID_PARAMETER;
        state->pushed = true;
        if (state->pass == 0 && !state->range_per_launch) state->ranges.push_back(0));
  CUPTI(cuptiRangeProfilerPopRange, (auto*), state->pushed = false);
  CUPTI(cuptiRangeProfilerDecodeData, (auto*), );
  CUPTI(cuptiRangeProfilerGetCounterDataInfo, (auto* p), p->numTotalRanges = state->ranges.size());
}

// NOLINTEND(bugprone-lambda-function-name, misc-unused-parameters)

}  // namespace

FakeGpu::FakeGpu() {
  gpu = this;
  state = new Internals;
  DefineDriver(driver);
  DefineCallbacks(cupti);
  DefineInstructionCounters(cupti);
  DefineHardwareCounters(cupti);
}

FakeGpu::~FakeGpu() {
  delete state;
  std::remove(CounterLockPath(BusId()).c_str());
}

void FakeGpu::Launch(CUresult result) {
  int count = 0;
  void* arguments[] = {&argument, &count};
  cuLaunchKernel_params params{Numbered<CUfunction>(1), blocks,   1, 1, 32 * kWarps, 1, 1, 0,
                               Numbered<CUstream>(7),   arguments};
  DriverCall(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &params, result, [&] {
    if (copies_inside_launch) Copy(1);
    if (!capturing) RunKernel(true, false);
  });
}

void FakeGpu::Memset() {
  cuMemsetD8_v2_params params{.N = kBytesSet};
  DriverCall(CUPTI_DRIVER_TRACE_CBID_cuMemsetD8_v2, &params, CUDA_SUCCESS, [] {});
}

void FakeGpu::Copy(std::size_t bytes, CUresult result) {
  cuMemcpyDtoHAsync_v2_ptsz_params params{.ByteCount = bytes};
  DriverCall(CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2_ptsz, &params, result, [] {});
}

void FakeGpu::UnloadModule() {
  DriverCall(CUPTI_DRIVER_TRACE_CBID_cuModuleUnload, nullptr, CUDA_SUCCESS,
             [] { state->counted_launches = 0; });
}

void FakeGpu::InstantiateGraph() {
  cuGraphInstantiateWithFlags_params params{&state->users_graph, Numbered<CUgraph>(1), 0};
  DriverCall(CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, &params, CUDA_SUCCESS,
             [] { state->users_graph = NewGraphExec(); });
}

void FakeGpu::LaunchGraph() {
  cuGraphLaunch_params params{state->users_graph, nullptr};
  DriverCall(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, &params, CUDA_SUCCESS, [&] {
    RunKernel(state->graphs_patched.at(reinterpret_cast<std::uintptr_t>(params.hGraph)), true);
  });
}

void FakeGpu::ResetContext() {
  const CUpti_ResourceData resource{.context = Numbered<CUcontext>(1)};
  CallBack(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, &resource);
  state->holds_dead_context = state->context_was_counted && !counting;
  state->availability_queried = state->context_was_counted = counting = false;
}

}  // namespace warpcheck::internal::gpu::cupti

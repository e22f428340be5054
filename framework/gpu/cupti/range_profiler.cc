#include "gpu/cupti/range_profiler.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "gpu/cupti/counter_lock.h"
#include "gpu/cupti/library.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

constexpr std::size_t kLeastRoom = 8;
constexpr int kMostPasses = 1000;

}  // namespace

RangeProfiler::RangeProfiler(const Cupti& cupti, const GpuContext& gpu, RangePlan plan,
                             Seconds busy_timeout)
    : cupti_(cupti), plan_(std::move(plan)), chip_(cupti, gpu.chip, gpu.counter_availability) {
  // CUPTI drops the ranges that it has no room for, and says that it dropped none. With room to
  // spare, a surplus shows in the count.
  plan_.ranges = std::max(kLeastRoom, std::bit_ceil(plan_.ranges + 1));
  for (const std::string& name : plan_.counters) counters_.push_back(chip_.Resolve(name));
  raw_names_ = RawNames(counters_);
  config_ = chip_.Schedule(raw_names_);

  lock_ = LockCounters(gpu.lock_path, busy_timeout);
  handle_ = Call(cupti, &Cupti::cuptiRangeProfilerEnable,
                 WARPCHECK_PARAMS(CUpti_RangeProfiler_Enable_Params, .ctx = gpu.handle),
                 fmt::format("enable hardware counters on GPU {}", gpu.device))
                .pRangeProfilerObject;
  disable_ = Cleanup([&cupti, handle = handle_] {
    auto params =
        WARPCHECK_PARAMS(CUpti_RangeProfiler_Disable_Params, .pRangeProfilerObject = handle);
    cupti.cuptiRangeProfilerDisable(&params);
  });
  data_.resize(
      Call(cupti, &Cupti::cuptiRangeProfilerGetCounterDataSize,
           WARPCHECK_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params,
                            .pRangeProfilerObject = handle_, .pMetricNames = raw_names_.data(),
                            .numMetrics = raw_names_.size(), .maxNumOfRanges = plan_.ranges,
                            .maxNumRangeTreeNodes = static_cast<std::uint32_t>(plan_.ranges)),
           "size the hardware counters' buffer")
          .counterDataSize);
}

bool RangeProfiler::Serves(const RangePlan& plan) const {
  return plan.counters == plan_.counters && plan.range_per_launch == plan_.range_per_launch &&
         plan.ranges < plan_.ranges;
}

std::map<std::string, double, std::less<>> RangeProfiler::Collect(
    std::size_t ranges, Seconds busy_timeout, const std::function<void()>& prepare,
    const std::function<void()>& work) {
  Configure();
  for (int pass = 0; pass < kMostPasses; ++pass) {
    prepare();
    if (RunPass(busy_timeout, work)) return Sum(ranges);
  }
  throw Error(
      fmt::format("The hardware counters need over {} passes. Ask for fewer.", kMostPasses));
}

void RangeProfiler::Configure() {
  constexpr std::string_view kAction = "configure the hardware counters";
  Call(cupti_, &Cupti::cuptiRangeProfilerCounterDataImageInitialize,
       WARPCHECK_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
                        .pRangeProfilerObject = handle_, .counterDataSize = data_.size(),
                        .pCounterData = data_.data()),
       kAction);
  Call(cupti_, &Cupti::cuptiRangeProfilerSetConfig,
       WARPCHECK_PARAMS(CUpti_RangeProfiler_SetConfig_Params, .pRangeProfilerObject = handle_,
                        .configSize = config_.size(), .pConfig = config_.data(),
                        .counterDataImageSize = data_.size(), .pCounterDataImage = data_.data(),
                        .range = plan_.range_per_launch ? CUPTI_AutoRange : CUPTI_UserRange,
                        .replayMode = CUPTI_UserReplay, .maxRangesPerPass = plan_.ranges,
                        .numNestingLevels = 1, .minNestingLevel = 1, .passIndex = 0,
                        .targetNestingLevel = 1),
       kAction);
}

bool RangeProfiler::RunPass(Seconds busy_timeout, const std::function<void()>& work) {
  CUptiResult started = CUPTI_SUCCESS;
  RetryWhileBusy(busy_timeout, [&] {
    auto start =
        WARPCHECK_PARAMS(CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = handle_);
    started = cupti_.cuptiRangeProfilerStart(&start);
    return started != CUPTI_ERROR_HARDWARE_BUSY;
  });
  Check(cupti_, started, "start the hardware counters");
  auto stop = WARPCHECK_PARAMS(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = handle_);
  Cleanup stop_early([&] { cupti_.cuptiRangeProfilerStop(&stop); });

  // Where each launch has a range of its own, CUPTI 12 needs one round them and CUPTI 13 refuses
  // it.
  auto push = WARPCHECK_PARAMS(CUpti_RangeProfiler_PushRange_Params,
                               .pRangeProfilerObject = handle_, .pRangeName = "work");
  const CUptiResult pushed = cupti_.cuptiRangeProfilerPushRange(&push);
  if (plan_.range_per_launch && pushed == CUPTI_ERROR_INVALID_PARAMETER) {
    work();
  } else {
    Check(cupti_, pushed, "open a range of hardware counters");
    auto pop =
        WARPCHECK_PARAMS(CUpti_RangeProfiler_PopRange_Params, .pRangeProfilerObject = handle_);
    Cleanup pop_early([&] { cupti_.cuptiRangeProfilerPopRange(&pop); });
    work();
    pop_early.Cancel();
    Call(cupti_, &Cupti::cuptiRangeProfilerPopRange, pop, "close a range of hardware counters");
  }
  stop_early.Cancel();
  return Call(cupti_, &Cupti::cuptiRangeProfilerStop, stop, "stop the hardware counters")
             .isAllPassSubmitted != 0;
}

std::pair<std::size_t, std::size_t> RangeProfiler::Decode() try {
  constexpr std::string_view kAction = "read the hardware counters";
  const auto decoded =
      Call(cupti_, &Cupti::cuptiRangeProfilerDecodeData,
           WARPCHECK_PARAMS(CUpti_RangeProfiler_DecodeData_Params, .pRangeProfilerObject = handle_),
           kAction);
  const auto stored = Call(
      cupti_, &Cupti::cuptiRangeProfilerGetCounterDataInfo,
      WARPCHECK_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params,
                       .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size()),
      kAction);
  return {stored.numTotalRanges, decoded.numOfRangeDropped};
} catch (const Error& error) {
  throw UnreadableCounters(error.what());
}

std::map<std::string, double, std::less<>> RangeProfiler::Sum(std::size_t ranges) {
  if (const auto [stored, dropped] = Decode(); stored != ranges || dropped != 0) {
    throw Error(fmt::format(
        "CUPTI's hardware counters cover {} of the work's {} ranges, and it dropped {}. Measure "
        "fewer launches at a time, and move any copies and memsets to Options().BeforeEachRun().",
        stored, ranges, dropped));
  }

  std::map<std::string, double, std::less<>> sums;
  for (std::size_t range = 0; range < ranges; ++range) {
    const std::vector<double> values = chip_.Evaluate(data_, range, raw_names_);
    auto next = values.begin();
    for (const ResolvedCounter& counter : counters_) {
      double value = *next++;
      if (!counter.raw_complement.empty()) value /= value + *next++;
      if (!counter.raw_addend.empty()) value += *next++;
      if (!std::isfinite(value)) {
        throw Error(fmt::format(
            "CUPTI gave no value for {}. That happens to a rate with nothing to divide by, and to "
            "the counters of units that MIG slices share. Leave it out of Counters().",
            counter.name));
      }
      sums[counter.name] += value * counter.scale;
    }
  }
  return sums;
}

}  // namespace warpcheck::internal::gpu::cupti

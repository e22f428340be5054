#include "gpu/cupti/range_profiler.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "gpu/cupti/counter_lock.h"
#include "gpu/cupti/library.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

constexpr std::size_t kLeastRoom = 8;
constexpr int kMostPasses = 1000;

// CUPTI drops the ranges that it has no room for, and says that it dropped none. With room to
// spare, a surplus shows in the count.
std::size_t RoomFor(const RangePlan& plan) {
  const std::size_t at_a_time = std::min(plan.ranges, RangeProfiler::kRangesPerBatch);
  return std::max(kLeastRoom, std::bit_ceil(at_a_time + plan.spare_room + 1));
}

}  // namespace

RangeProfiler::RangeProfiler(const Libraries& libraries, const GpuContext& gpu, RangePlan plan,
                             Seconds busy_timeout)
    : driver_(libraries.driver),
      cupti_(libraries.cupti),
      context_(gpu.handle),
      plan_(std::move(plan)),
      room_(RoomFor(plan_)),
      chip_(cupti_, gpu.chip, gpu.counter_availability) {
  for (const std::string& name : plan_.counters) counters_.push_back(chip_.Resolve(name));
  raw_names_ = RawNames(counters_);
  config_ = chip_.Schedule(raw_names_);

  lock_ = LockCounters(gpu.lock_path, busy_timeout);
  handle_ = Call(cupti_, &Cupti::cuptiRangeProfilerEnable,
                 WARPCHECK_PARAMS(CUpti_RangeProfiler_Enable_Params, .ctx = gpu.handle),
                 fmt::format("enable hardware counters on GPU {}", gpu.device))
                .pRangeProfilerObject;
  disable_ = Cleanup([&cupti = cupti_, handle = handle_] {
    auto params =
        WARPCHECK_PARAMS(CUpti_RangeProfiler_Disable_Params, .pRangeProfilerObject = handle);
    cupti.cuptiRangeProfilerDisable(&params);
  });
  data_.resize(
      Call(cupti_, &Cupti::cuptiRangeProfilerGetCounterDataSize,
           WARPCHECK_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params,
                            .pRangeProfilerObject = handle_, .pMetricNames = raw_names_.data(),
                            .numMetrics = raw_names_.size(), .maxNumOfRanges = room_,
                            .maxNumRangeTreeNodes = static_cast<std::uint32_t>(room_)),
           "size the hardware counters' buffer")
          .counterDataSize);
}

bool RangeProfiler::Serves(const RangePlan& plan) const {
  return plan.counters == plan_.counters && plan.range_per_launch == plan_.range_per_launch &&
         RoomFor(plan) <= room_;
}

RangeProfiler::Sums RangeProfiler::Collect(std::size_t ranges, Seconds busy_timeout,
                                           const std::function<void()>& prepare, const Work& work) {
  Progress progress{.ranges = ranges};
  const Cleanup abandon([this] { AbandonPass(); });
  Configure();
  for (int fruitless_runs = 0; progress.counted < ranges;) {
    const std::size_t counted_before = progress.counted;
    prepare();
    if (progress.counted == 0) StartPass(busy_timeout);

    // An exception cannot end the work, whose later launches must then leave CUPTI alone.
    bool has_failed = false;
    std::size_t launches = 0;
    std::thread::id first_thread;
    const auto before_launch = [&](const Launches& so_far) {
      const std::size_t launch = launches++;
      if (launch == 0) first_thread = std::this_thread::get_id();
      progress.has_several_threads |= first_thread != std::this_thread::get_id();
      if (has_failed || launch == 0 || launch >= ranges || launch % kRangesPerBatch != 0) return;
      has_failed = true;
      CrossToBatch(launch, so_far, busy_timeout, progress);
      has_failed = false;
    };
    work(ranges > kRangesPerBatch ? BeforeLaunch(before_launch) : nullptr);
    if (is_in_pass_) EndPass(progress);

    fruitless_runs = progress.counted == counted_before ? fruitless_runs + 1 : 0;
    if (fruitless_runs == kMostPasses) {
      throw Error(
          fmt::format("The hardware counters need over {} passes. Ask for fewer.", kMostPasses));
    }
  }
  return std::move(progress.sums);
}

void RangeProfiler::CrossToBatch(std::size_t launch, const Launches& so_far, Seconds busy_timeout,
                                 Progress& progress) {
  // Otherwise one launch could be counted in two batches, and another in none. Threads that launch
  // one kernel can trade places unnoticed.
  const auto [first_run, is_first] = progress.launched_before.try_emplace(launch, so_far);
  if (!is_first && (progress.has_several_threads || !SameLaunches(so_far, first_run->second))) {
    throw Error(fmt::format(
        "These hardware counters need the work to run several times, and it may launch its kernels "
        "in another order each time. Launch them from one thread, ask for fewer counters at a "
        "time, or measure at most {} launches.",
        kRangesPerBatch));
  }
  if (is_in_pass_) {
    constexpr std::string_view kAction = "wait for the measured kernels";
    Check(driver_, driver_.cuCtxPushCurrent(context_), kAction);
    const CUresult waited = driver_.cuCtxSynchronize();
    driver_.cuCtxPopCurrent(nullptr);
    Check(driver_, waited, kAction);
    EndPass(progress);
  }
  if (launch == progress.counted) StartPass(busy_timeout);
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
                        .replayMode = CUPTI_UserReplay, .maxRangesPerPass = room_,
                        .numNestingLevels = 1, .minNestingLevel = 1, .passIndex = 0,
                        .targetNestingLevel = 1),
       kAction);
}

void RangeProfiler::StartPass(Seconds busy_timeout) {
  CUptiResult started = CUPTI_SUCCESS;
  RetryWhileBusy(busy_timeout, [&] {
    auto start =
        WARPCHECK_PARAMS(CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = handle_);
    started = cupti_.cuptiRangeProfilerStart(&start);
    return started != CUPTI_ERROR_HARDWARE_BUSY;
  });
  Check(cupti_, started, "start the hardware counters");
  is_in_pass_ = true;

  // Where each launch has a range of its own, CUPTI 12 needs one round them and CUPTI 13 refuses
  // it.
  auto push = WARPCHECK_PARAMS(CUpti_RangeProfiler_PushRange_Params,
                               .pRangeProfilerObject = handle_, .pRangeName = "work");
  const CUptiResult pushed = cupti_.cuptiRangeProfilerPushRange(&push);
  if (plan_.range_per_launch && pushed == CUPTI_ERROR_INVALID_PARAMETER) return;
  Check(cupti_, pushed, "open a range of hardware counters");
  has_pushed_range_ = true;
}

void RangeProfiler::EndPass(Progress& progress) {
  if (std::exchange(has_pushed_range_, false)) {
    Call(cupti_, &Cupti::cuptiRangeProfilerPopRange,
         WARPCHECK_PARAMS(CUpti_RangeProfiler_PopRange_Params, .pRangeProfilerObject = handle_),
         "close a range of hardware counters");
  }
  is_in_pass_ = false;
  const auto stopped =
      Call(cupti_, &Cupti::cuptiRangeProfilerStop,
           WARPCHECK_PARAMS(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = handle_),
           "stop the hardware counters");
  if (stopped.isAllPassSubmitted == 0) return;

  const std::size_t ranges = std::min(kRangesPerBatch, progress.ranges - progress.counted);
  AddBatch(ranges, progress.sums);
  progress.counted += ranges;
  if (progress.counted < progress.ranges) Configure();
}

void RangeProfiler::AbandonPass() noexcept {
  auto pop = WARPCHECK_PARAMS(CUpti_RangeProfiler_PopRange_Params, .pRangeProfilerObject = handle_);
  auto stop = WARPCHECK_PARAMS(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = handle_);
  if (std::exchange(has_pushed_range_, false)) cupti_.cuptiRangeProfilerPopRange(&pop);
  if (std::exchange(is_in_pass_, false)) cupti_.cuptiRangeProfilerStop(&stop);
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

void RangeProfiler::AddBatch(std::size_t ranges, Sums& sums) {
  if (const auto [stored, dropped] = Decode(); stored != ranges || dropped != 0) {
    throw Error(fmt::format(
        "CUPTI's hardware counters cover {} of the work's {} ranges, and it dropped {}. Measure "
        "fewer launches at a time, and move any copies and memsets to Options().BeforeEachRun().",
        stored, ranges, dropped));
  }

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
}

}  // namespace warpcheck::internal::gpu::cupti

#include "gpu/cupti/instruction_runs.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/kernel_name.h"
#include "gpu/cupti/library.h"
#include "gpu/driver/cleanup.h"
#include "gpu/driver/device.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

// Every reading has rows for all kernels patched so far. Past this, they slow small kernels down.
constexpr std::size_t kManyRows = 4096;

void RejectSharedCallees(const CubinStore& cubins, const Launches& graph) {
  for (auto first = graph.begin(); first != graph.end(); ++first) {
    for (auto second = std::next(first); second != graph.end(); ++second) {
      if (!cubins.ShareCallee(first->first, second->first)) continue;
      throw Error(fmt::format(
          "Could not count a CUDA graph in which {} and {} call the same separately compiled "
          "function. Launch them directly, or build without -G and -rdc.",
          ShortKernelName(KernelName(first->first)), ShortKernelName(KernelName(second->first))));
    }
  }
}

}  // namespace

std::vector<Segment> InstructionRuns::Count(const InstructionCounter& counter, CUcontext context,
                                            const std::function<void()>& work) {
  std::vector<Segment> segments;
  const auto end_segment = [&](Launches& so_far) {
    segments.push_back({std::exchange(so_far, {}), Read().records});
    SwitchOff();
    SwitchOn(counter, context);
  };
  // CUPTI does not promise to keep a module's counts, so they are read before it is unloaded.
  const auto before_unload = [&](Launches& so_far) {
    if (so_far.empty()) return;
    watcher_.cubins().KeepLoaded();
    end_segment(so_far);
  };
  const auto take_turns = [&](const Launches& next, Launches& so_far) {
    const bool restart = NeedsRestart(next);
    if (restart) end_segment(so_far);
    NotePatched(next);
    return restart;
  };

  Cleanup switch_off([this] { SwitchOff(); });
  SwitchOn(counter, context);
  Launches launches = watcher_.Watch({.context = context,
                                      .before_launch = take_turns,
                                      .before_unload = before_unload,
                                      .stop_counting = [this] { SwitchOff(); }},
                                     work);

  const auto lock = watcher_.Lock();
  InstructionCounter::Reading reading = Read();
  if (reading.rows <= kManyRows || patched_.size() == launches.size()) {
    watcher_.BeforeNextUse([this] { SwitchOff(); });
    switch_off.Cancel();
  }
  segments.push_back({std::move(launches), std::move(reading.records)});
  return segments;
}

void InstructionRuns::SwitchOn(const InstructionCounter& counter, CUcontext context) {
  const auto lock = watcher_.Lock();
  watcher_.CancelBeforeNextUse();
  if (IsOn(context)) return;
  SwitchOff();
  counter.Start(context);
  counter_ = &counter;
  context_ = context;
}

void InstructionRuns::SwitchOff() noexcept {
  const auto lock = watcher_.Lock();
  watcher_.CancelBeforeNextUse();
  if (counter_ != nullptr) std::exchange(counter_, nullptr)->Stop(context_);
  patched_.clear();
}

// CUPTI patches a shared function again for each kernel that calls it, which makes an earlier
// kernel fault. Counting such kernels in turn also tells whose accesses are whose.
bool InstructionRuns::NeedsRestart(const Launches& next) const {
  RejectSharedCallees(watcher_.cubins(), next);
  return std::ranges::any_of(
      next, [&](const auto& kernel) { return SharesCalleeWithPatched(kernel.first); });
}

void InstructionRuns::NotePatched(const Launches& next) {
  for (const auto& [symbol, totals] : next) patched_.insert(symbol);
}

InstructionCounter::Reading InstructionRuns::Read() const {
  if (counter_ == nullptr) {
    throw Error(
        "The counters were released during the work. Call ReleaseCounters() after Measure.");
  }
  // The work may have made another context current.
  Check(driver_, Synchronize(driver_, context_), "wait for the measured kernels");
  return counter_->Read(context_);
}

bool InstructionRuns::SharesCalleeWithPatched(const std::string& kernel) const {
  return !patched_.contains(kernel) && std::ranges::any_of(patched_, [&](const auto& other) {
    return watcher_.cubins().ShareCallee(kernel, other);
  });
}

}  // namespace warpcheck::internal::gpu::cupti

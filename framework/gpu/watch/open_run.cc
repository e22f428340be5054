#include "gpu/watch/open_run.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/describe.h"

namespace warpcheck::internal::gpu {
namespace {

OpenRun* current_open_run = nullptr;

}  // namespace

void OpenRun::Part::NoteDevice(const Origin& device) {
  if (!origin) origin = device;
  if (Describe(*origin) == Describe(device)) return;
  throw Error(fmt::format(
      "The launches went to two kinds of GPU ({}; {}), whose counts cannot be added up. Leave one "
      "kind in CUDA_VISIBLE_DEVICES.",
      Describe(*origin), Describe(device)));
}

OpenRun::OpenRun(Watcher& watcher, PartCounter& counter, PartNamer name_part)
    : watcher_(watcher), counter_(counter), name_part_(std::move(name_part)), process_(getpid()) {
  current_open_run = this;
  [[maybe_unused]] static const int registered = std::atexit(PauseCurrent);
  Resume();
}

OpenRun::~OpenRun() {
  Pause();
  current_open_run = nullptr;
}

void OpenRun::PauseCurrent() {
  if (current_open_run != nullptr) current_open_run->Pause();
}

Cleanup OpenRun::PauseForMeasure() {
  Pause();
  return Cleanup([this] { Resume(); });
}

void OpenRun::Resume() noexcept {
  if (first_problem_) return;
  const auto before_unload = [this](Launches& so_far) {
    Collect(so_far);
    counter_.SwitchOff();
  };
  const auto after_transfer = [this](const Transfers& more) {
    AddTransfers(more, PartNamed(name_part_()).transfers);
  };
  try {
    counter_.SwitchOff();
    watcher_.Begin({.before_launch = std::bind_front(&OpenRun::BeforeLaunch, this),
                    .patch = [this](CUfunction function) { counter_.Patch(function); },
                    .before_unload = before_unload,
                    .stop_counting = [this] { counter_.SwitchOff(); },
                    .is_open = true,
                    .after_launch = [this] { AfterLaunch(); },
                    .after_transfer = after_transfer});
    is_paused_ = false;
  } catch (...) {
    first_problem_ = std::current_exception();
  }
}

void OpenRun::Pause() noexcept {
  // A forked child has a copy of this object, but cannot use CUDA.
  if (getpid() != process_ || std::exchange(is_paused_, true)) return;
  try {
    Launches rest = watcher_.End();
    const auto lock = watcher_.Lock();
    Collect(rest);
  } catch (...) {
    first_problem_ = std::current_exception();
  }
  counter_.SwitchOff();
}

void OpenRun::AddMeasured(const Origin& origin, const Transfers& transfers,
                          const std::function<void(const std::string&)>& add_counts) noexcept {
  try {
    Part& part = PartNamed(name_part_());
    part.NoteDevice(origin);
    AddTransfers(transfers, part.transfers);
    add_counts(part.name);
  } catch (...) {
    if (!first_problem_) first_problem_ = std::current_exception();
  }
}

std::vector<CountedPart> OpenRun::Finish() {
  Pause();
  if (first_problem_) std::rethrow_exception(first_problem_);
  if (Watcher::HasLaunchedAtExit()) {
    throw Error(
        "A kernel was launched while the process exited, after the counters had been read. Launch "
        "it before main returns.");
  }
  std::vector<CountedPart> counted;
  for (const Part& part : parts_) {
    counted.push_back({part.name, counter_.Result(part.name, part.origin.value_or(Origin()))});
    counted.back().measurement.transfers = part.transfers;
  }
  return counted;
}

bool OpenRun::BeforeLaunch(const Launches& next, Launches& so_far) {
  const std::string name = name_part_();
  const bool restart = counter_.NeedsRestart(next);
  if (restart || name != name_ || counter_.NeedsReading()) Collect(so_far);
  name_ = PartNamed(name).name;  // It takes its place in the order now.
  if (restart) origin_ = counter_.Restart();
  counter_.NoteLaunch(next);
  return restart;
}

// Exit handlers run in reverse order, and the counters must be read before those of the runtime,
// the driver and the tool. All of them have been registered by the end of the first counted launch.
void OpenRun::AfterLaunch() const {
  if (!origin_) return;
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (current_open_run != nullptr) current_open_run->PauseForExit();
  });
}

// The exit handlers that come after this one may still launch kernels.
void OpenRun::PauseForExit() noexcept {
  if (getpid() != process_ || is_paused_) return;
  Pause();
  try {
    watcher_.NoticeLaunchesAtExit();
  } catch (...) {
    if (!first_problem_) first_problem_ = std::current_exception();
  }
}

void OpenRun::Collect(Launches& so_far) {
  if (so_far.empty()) return;
  PartNamed(name_).NoteDevice(origin_.value());
  counter_.ReadInto(name_, std::exchange(so_far, {}));
}

OpenRun::Part& OpenRun::PartNamed(const std::string& name) {
  const auto part = std::ranges::find(parts_, name, &Part::name);
  return part != parts_.end() ? *part : parts_.emplace_back(Part{.name = name});
}

}  // namespace warpcheck::internal::gpu

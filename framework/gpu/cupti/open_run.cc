#include "gpu/cupti/open_run.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/describe.h"
#include "gpu/records/sites.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

OpenRun* current_open_run = nullptr;

void PauseCurrentOpenRun() {
  if (current_open_run != nullptr) current_open_run->Pause();
}

}  // namespace

void OpenRun::SegmentSum::Add(const Segment& segment) {
  for (const auto& [symbol, totals] : segment.launches) launches[symbol] += totals;
  for (const SassRecord& record : segment.records) {
    values[{record.cubin_crc, record.function, record.offset, record.metric}] += record.value;
  }
}

Segment OpenRun::SegmentSum::Total() const {
  Segment total{.launches = launches};
  for (const auto& [counter, value] : values) {
    const auto& [cubin_crc, function, offset, metric] = counter;
    total.records.push_back({cubin_crc, function, offset, metric, value});
  }
  return total;
}

void OpenRun::Part::Add(const Origin& device, const Segment& segment) {
  if (by_kernels.empty()) origin = device;
  if (Describe(origin) != Describe(device)) {
    throw Error(fmt::format(
        "The launches went to two kinds of GPU ({}; {}), whose counts cannot be added up. Leave "
        "one kind in CUDA_VISIBLE_DEVICES.",
        Describe(origin), Describe(device)));
  }
  std::vector<std::string> kernels;
  kernels.reserve(segment.launches.size());
  for (const auto& [symbol, totals] : segment.launches) kernels.push_back(symbol);
  by_kernels[kernels].Add(segment);
}

OpenRun::OpenRun(Watcher& watcher, InstructionRuns& runs, Sources sources)
    : watcher_(watcher), runs_(runs), sources_(std::move(sources)), process_(getpid()) {
  current_open_run = this;
  [[maybe_unused]] static const int registered = std::atexit(PauseCurrentOpenRun);
  Resume();
}

OpenRun::~OpenRun() {
  Pause();
  current_open_run = nullptr;
}

void OpenRun::Resume() noexcept {
  if (first_problem_) return;
  const auto before_unload = [this](Launches& so_far) {
    Collect(so_far);
    runs_.SwitchOff();
  };
  const auto after_transfer = [this](const Transfers& more) {
    AddTransfers(more, PartNamed(sources_.name_part()).transfers);
  };
  try {
    runs_.SwitchOff();
    watcher_.Begin({.before_launch = std::bind_front(&OpenRun::BeforeLaunch, this),
                    .before_unload = before_unload,
                    .stop_counting = [this] { runs_.SwitchOff(); },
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
  runs_.SwitchOff();
}

void OpenRun::AddMeasured(const Origin& origin, std::span<const Segment> segments,
                          const Transfers& transfers, const CubinsByChecksum& cubins) noexcept {
  try {
    Part& part = PartNamed(sources_.name_part());
    for (const Segment& segment : segments) part.Add(origin, segment);
    AddTransfers(transfers, part.transfers);
    cubins_.insert(cubins.begin(), cubins.end());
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
    std::vector<Segment> segments;
    segments.reserve(part.by_kernels.size());
    for (const auto& [kernels, sum] : part.by_kernels) segments.push_back(sum.Total());
    counted.push_back({part.name, BuildMeasurement(part.origin, segments, cubins_)});
    counted.back().measurement.transfers = part.transfers;
  }
  return counted;
}

bool OpenRun::BeforeLaunch(const Launches& next, Launches& so_far) {
  const std::string name = sources_.name_part();
  const bool restart = runs_.NeedsRestart(next) || !runs_.IsOn(sources_.current_context());
  if (restart || name != name_) Collect(so_far);
  name_ = PartNamed(name).name;  // It takes its place in the order now.
  if (restart) {
    runs_.SwitchOff();
    context_ = sources_.open_context();
    runs_.SwitchOn(*context_.counter, context_.handle);
  }
  runs_.NotePatched(next);
  return restart;
}

// Exit handlers run in reverse order, and the counters must be read before those of the runtime,
// the driver and CUPTI. All of them have been registered by the end of the first counted launch.
void OpenRun::AfterLaunch() const {
  if (context_.handle == nullptr) return;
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
  PartNamed(name_).Add(context_.origin, {std::exchange(so_far, {}), runs_.Read().records});
  cubins_.merge(sources_.cubins());
}

OpenRun::Part& OpenRun::PartNamed(const std::string& name) {
  const auto part = std::ranges::find(parts_, name, &Part::name);
  return part != parts_.end() ? *part : parts_.emplace_back(Part{.name = name});
}

}  // namespace warpcheck::internal::gpu::cupti

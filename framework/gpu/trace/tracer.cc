#include "gpu/trace/tracer.h"

#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/text.h"
#include "gpu/driver/device.h"

namespace warpcheck::internal::gpu::trace {
namespace {

constexpr std::string_view kWait = "wait for the measured kernels";

// About one instruction in eight touches memory, and may have several records in each of their
// copies. So code of this size seldom fills the table.
constexpr U64 kInstructionsBetweenReadings = kMostRecords / 2;

// A page may be both read and written, and a hash table is slow when it is nearly full.
U64 SlotsFor(U64 pages) { return pages * 5 / 2; }

// Makes a context the current one, for as long as the result exists.
Cleanup MakeCurrent(const Driver& driver, CUcontext context) {
  Check(driver, driver.cuCtxPushCurrent(context), kWait);
  return Cleanup([&driver] { driver.cuCtxPopCurrent(nullptr); });
}

// The Sanitizer API's static destructors call the driver with the contexts that it has patched. A
// CUDA runtime that was loaded after the API ends before it, and would take its contexts along. So
// this retains them at exit. Call it once that runtime is loaded, so that it has its turn first.
void KeepPrimaryContextsAtExit(const Driver& loaded) {
  static const Driver driver = loaded;
  [[maybe_unused]] static const int registered = std::atexit([] {
    int devices = 0;
    driver.cuDeviceGetCount(&devices);
    for (CUdevice device = 0; device < devices; ++device) {
      unsigned flags = 0;
      int is_active = 0;
      driver.cuDevicePrimaryCtxGetState(device, &flags, &is_active);
      CUcontext context = nullptr;
      if (is_active != 0) driver.cuDevicePrimaryCtxRetain(&context, device);
    }
  });
}

Origin DescribeCurrentDevice(const Driver& driver) {
  CUdevice device = 0;
  Check(driver, driver.cuCtxGetDevice(&device), "find the current GPU");
  Origin origin = DescribeDevice(driver, device);
  origin.backend = "trace";
  return origin;
}

}  // namespace

Tracer::TracedContext::TracedContext(const Libraries& libraries, CUcontext context,
                                     const CubinStore& cubins)
    : handle(context),
      origin(DescribeCurrentDevice(libraries.driver)),
      tables(libraries.driver),
      patcher(libraries, context, cubins, tables) {}

const Origin& Tracer::SwitchOn(Footprints* footprints) {
  if (footprints != nullptr && footprints->buffers().size() >= kNoBuffer) {
    throw Error(fmt::format("The trace backend takes at most {}.",
                            FormatCount(kNoBuffer - 1, "named buffer")));
  }
  if (!CanGoOn() || has_launched_) {
    SwitchOff();
    const Driver& driver = libraries_.driver;
    CUcontext handle = CurrentContext(driver);
    subscription_.RequireSeen(handle);
    Check(driver, driver.cuCtxSynchronize(), kWait);  // Nothing may run while it is patched.
    TracedContext& context =
        contexts_.try_emplace(handle, libraries_, handle, cubins_).first->second;
    KeepPrimaryContextsAtExit(driver);
    Watcher::IgnoreCallbacksAtExit();
    context.tables.ClearForms();
    current_ = &context;
  }
  footprints_ = footprints;
  FitFootprints();
  return current_->origin;
}

bool Tracer::CanGoOn() const {
  return current_ != nullptr && current_->handle == CurrentContext(libraries_.driver) &&
         !current_->patcher.IsCrowded();
}

void Tracer::SwitchOff() noexcept {
  TracedContext* context = std::exchange(current_, nullptr);
  if (context == nullptr) return;
  footprints_ = nullptr;
  launched_.clear();
  instructions_ = 0;
  const bool has_counts = std::exchange(has_launched_, false);
  try {
    const Cleanup pop = MakeCurrent(libraries_.driver, context->handle);
    if (has_counts) libraries_.driver.cuCtxSynchronize();
    context->patcher.UnpatchAll();
    if (has_counts) context->tables.Take(/*footprints=*/nullptr);
    context->tables.SetFootprints({}, 0);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the context is lost, or a table was full.
  }
}

// The slack is for the memory that no callback announces, such as a module's variables.
U64 Tracer::PagesThatMayBeTouched() const {
  constexpr U64 kSlack = 64;
  const ProgramMemory& memory = subscription_.memory();
  return memory.Pages() + (memory.pages_freed() - pages_freed_before_) +
         2 * footprints_->buffers().size() + kSlack;
}

void Tracer::FitFootprints() {
  if (footprints_ == nullptr) return current_->tables.SetFootprints({}, 0);
  std::vector<Span> buffers;
  for (const auto& [begin, end, buffer] : footprints_->buffers().ranges()) {
    buffers.push_back({begin, end, static_cast<U32>(buffer.value())});
  }
  pages_freed_before_ = subscription_.memory().pages_freed();
  // The extra room lets the work allocate a little without a reading before each launch.
  current_->tables.SetFootprints(buffers, SlotsFor(PagesThatMayBeTouched()) * 5 / 4);
}

bool Tracer::NeedsReading() const {
  return instructions_ > kInstructionsBetweenReadings ||
         (footprints_ != nullptr &&
          SlotsFor(PagesThatMayBeTouched()) > current_->tables.page_slots());
}

void Tracer::Patch(CUfunction function) {
  if (!has_launched_ && NeedsReading()) FitFootprints();
  // Allocating pinned memory may wait for the GPU too, so no program can rely on this not doing so.
  const U64 host_version = subscription_.memory().host_version();
  if (current_->host_version != host_version) {
    Check(libraries_.driver, libraries_.driver.cuCtxSynchronize(), kWait);
    current_->tables.SetHostMemory(subscription_.memory().HostSpans());
    current_->host_version = host_version;
  }
  has_launched_ = true;  // Even if patching fails halfway, since the launch goes ahead.
  const U64 instructions = current_->patcher.Patch(function, current_->origin);
  if (launched_.insert(function).second) instructions_ += instructions;
}

void Tracer::ReadInto(Tally& tally, const Launches& launches) {
  if (current_ == nullptr) {
    throw Error(
        "The counters were released during the work. Call ReleaseCounters() after Measure.");
  }
  // The work may have made another context current.
  const Cleanup pop = MakeCurrent(libraries_.driver, current_->handle);
  Check(libraries_.driver, libraries_.driver.cuCtxSynchronize(), kWait);
  has_launched_ = false;
  launched_.clear();
  instructions_ = 0;
  tally.Add(current_->origin, launches,
            current_->patcher.Locate(current_->tables.Take(footprints_)));
}

void Tracer::Forget(CUcontext context) {
  const auto known = contexts_.find(context);
  if (known == contexts_.end()) return;
  if (current_ == &known->second) {
    current_ = nullptr;
    footprints_ = nullptr;
    has_launched_ = false;
    launched_.clear();
    instructions_ = 0;
  }
  known->second.tables.Abandon();
  contexts_.erase(known);
}

}  // namespace warpcheck::internal::gpu::trace

// The `gpu` backend, which counts with CUPTI. This header includes neither CUPTI nor the driver's
// API.
//
// A measurement runs the work once with its kernels patched to count each instruction
// (instruction_runs.h), and turns those records into sites (sites.h). If hardware counters were
// asked for, it runs the work again for each pass that they need (range_profiler.h). All the while,
// watcher.h logs what is launched, so that a launch which CUPTI lost is noticed. A whole test
// or program is counted in the same way, from within its launches (open_run.h).

#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/backend.h"
#include "core/settings.h"
#include "gpu/records/records.h"

namespace warpcheck::internal::gpu::cupti {

struct Libraries;

// Returns the process's backend. Throws an Error if there is no GPU or no CUPTI, or if another
// profiler is attached.
Backend& GpuBackend();

// Makes a backend on other libraries, such as a test's doubles, which must outlive it. `on_records`
// is shown each run's raw records.
std::unique_ptr<Backend> MakeGpuBackend(
    const Libraries& libraries, SettingsSource settings,
    std::function<void(std::span<const Segment>)> on_records = nullptr);

}  // namespace warpcheck::internal::gpu::cupti

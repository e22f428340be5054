// The `trace` backend, which patches kernels through NVIDIA's Compute Sanitizer API. It needs no
// permission, and sees every lane's address. This header includes neither that API nor the
// driver's.
//
// Just before a kernel is launched, the Watcher has patcher.h patch its module. Each memory
// instruction then first calls a function of patches/, which prices the warp's request by the
// model's own rules, and adds it to a table in the GPU's memory (device_tables.h). When the work
// has ended, tally.h turns that table into sites. What the API cannot patch is found in the machine
// code (kernel_code.h), and becomes gaps.

#pragma once

#include <memory>
#include <string>

#include "core/backend.h"
#include "core/settings.h"

namespace warpcheck::internal::gpu::trace {

struct Libraries;

// Whether warpcheck was built with the Sanitizer API's headers. If not, the rest throw an Error.
bool IsBuilt();

// Returns the process's backend, which must be made before any CUDA context is. Throws an Error if
// there is no GPU, or no Sanitizer API.
Backend& TraceBackend();

// Makes a backend on other libraries, such as a test's doubles, which must outlive it.
std::unique_ptr<Backend> MakeTraceBackend(const Libraries& libraries);

// Loads the Sanitizer API, and returns the file that it came from.
std::string SanitizerPath(const Settings& settings);

// Takes every step of a first measurement up to the launch, and throws the Error that it would.
// Call it in a process that measures nothing, and has not started CUPTI.
void ProvePatches(int device);

}  // namespace warpcheck::internal::gpu::trace

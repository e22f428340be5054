// The table of backends: what each is called, what it can see and do, and where its baselines go.
//
// Other code never asks which backend it has. It asks the BackendSpec for a capability.
// docs/architecture.md says how to add one.

#pragma once

#include <string_view>

#include <warpcheck/measurement.h>

namespace warpcheck::internal {

// One row of the table.
struct BackendSpec {
  // The value of WARPCHECK_BACKEND that selects it, and the Origin::backend of its Profiles.
  std::string_view name;
  // The subfolder of a target's expectations that holds its baselines. Empty is the folder itself.
  std::string_view baseline_folder;

  // It makes Profiles. Otherwise the kernels only run.
  bool counts = false;
  // It runs kernels on the CPU, and serves the program's CUDA calls in place of NVIDIA's libraries.
  // So it needs no GPU and gives no times, and its one device has the architecture that
  // WARPCHECK_ARCH names, and no product name.
  bool runs_on_host = false;
  // It counts the instructions that ptxas made, rather than the PTX. So it takes source lines from
  // the cubin's line table.
  bool sees_machine_code = false;
  bool counts_spills = false;
  // It sees each lane's address, so it knows which lanes of an atomic collide.
  bool sees_addresses = false;
  // It needs CUPTI, and the permission to read the GPU's counters.
  bool reads_gpu_counters = false;
  // It can count only in CUDA contexts that were made after it started.
  bool must_start_first = false;
};

// Each row is X(factory, fields of BackendSpec...). The factory returns the process's Backend. Only
// measure/backend_choice.cc expands that column, so this folder does not depend on the backends.
// `auto` takes the first row that counts, and that suits the machine and the program.
// clang-format off
#define WARPCHECK_BACKENDS(X)                                                                     \
  X(gpu::cupti::GpuBackend, .name = "gpu",                                                        \
    .counts = true, .sees_machine_code = true, .counts_spills = true, .reads_gpu_counters = true) \
  X(gpu::trace::TraceBackend, .name = "trace", .baseline_folder = "trace",                        \
    .counts = true, .sees_machine_code = true, .sees_addresses = true, .must_start_first = true)  \
  X(model::ModelBackend, .name = "model", .baseline_folder = "model",                             \
    .counts = true, .runs_on_host = true, .sees_addresses = true)                                 \
  X(nullptr, .name = "off")
// clang-format on

#define WARPCHECK_BACKEND_SPEC(factory, ...) {__VA_ARGS__},
inline constexpr BackendSpec kBackends[] = {WARPCHECK_BACKENDS(WARPCHECK_BACKEND_SPEC)};
#undef WARPCHECK_BACKEND_SPEC

// Returns the row with this name. If there is none, the result has no name and no capabilities.
constexpr BackendSpec BackendNamed(std::string_view name) {
  for (const BackendSpec& backend : kBackends) {
    if (backend.name == name) return backend;
  }
  return {};
}

inline BackendSpec BackendOf(const Origin& origin) { return BackendNamed(origin.backend); }

// What WARPCHECK_BACKEND=auto goes by.
struct Circumstances {
  bool has_gpu = false;
  bool avoids_counters = false;  // The process may not read them, and has another way to count.
  bool wants_addresses = false;  // Its target was declared with ADDRESSES.
};

constexpr BackendSpec AutomaticBackend(const Circumstances& circumstances) {
  for (const BackendSpec& backend : kBackends) {
    if (backend.counts && (circumstances.has_gpu || backend.runs_on_host) &&
        !(circumstances.avoids_counters && backend.reads_gpu_counters) &&
        (backend.sees_addresses || !circumstances.wants_addresses)) {
      return backend;
    }
  }
  return {};
}

// Returns the backend whose baselines lie in a folder of this name. That is the one with such a
// subfolder of its own, or else the one that uses a target's folder itself.
constexpr BackendSpec BackendOfFolder(std::string_view folder_name) {
  for (const BackendSpec& backend : kBackends) {
    if (backend.counts && backend.baseline_folder == folder_name) return backend;
  }
  return BackendOfFolder({});
}

}  // namespace warpcheck::internal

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
  // It counts the instructions that ptxas made, rather than the PTX. So it sees register spills,
  // and takes source lines from the cubin's line table.
  bool sees_machine_code = false;
  // It sees each lane's address, so it knows which lanes of an atomic collide.
  bool sees_addresses = false;
  // It needs CUPTI, and the permission to read the GPU's counters.
  bool reads_gpu_counters = false;
};

// Each row is X(factory, fields of BackendSpec...). The factory returns the process's Backend. Only
// measure/backend_choice.cc expands that column, so this folder does not depend on the backends.
// `auto` takes the first row that counts and that can run on the machine.
// clang-format off
#define WARPCHECK_BACKENDS(X)                                                                     \
  X(gpu::cupti::GpuBackend, .name = "gpu",                                                        \
    .counts = true, .sees_machine_code = true, .reads_gpu_counters = true)                        \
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

// Returns the backend that WARPCHECK_BACKEND=auto stands for.
constexpr BackendSpec AutomaticBackend(bool machine_has_gpu) {
  for (const BackendSpec& backend : kBackends) {
    if (backend.counts && (machine_has_gpu || backend.runs_on_host)) return backend;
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

#include "measure/backend_choice.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/command_line.h"
#include "core/settings.h"
#include "gpu/cupti/gpu_backend.h"
#include "gpu/driver/counter_permission.h"
#include "gpu/driver/installed_gpus.h"
#include "gpu/trace/trace_backend.h"
#include "measure/driver_watch.h"
#include "model/device/architecture.h"
#include "model/device/faults.h"
#include "model/device/model_backend.h"

// ADDRESSES in warpcheck_enable() has the linker define this in an executable.
extern "C" [[gnu::weak]] const char warpcheck_wants_addresses[];

namespace warpcheck::internal {
namespace {

std::atomic<bool> model_is_chosen = false;
std::atomic<std::size_t> bypasses_reported = 0;

BackendSpec Choose(const Settings& settings) {
  // A misspelt architecture is an error on every machine, not only on those with no GPU.
  if (settings.arch) model::ChooseArchitecture(*settings.arch, {});
  BackendSpec backend = settings.backend.value_or(BackendSpec());
  if (!settings.backend) {
    const AutomaticChoice choice = ChooseAutomatically();
    if (!ProcessHasArgument("--gtest_list_tests")) choice.Announce();
    backend = choice.backend;
  }
  model_is_chosen = backend.runs_on_host;
  return backend;
}

using BackendFactory = Backend& (*)();

BackendFactory FactoryOf(const BackendSpec& backend) {
#define WARPCHECK_BACKEND_FACTORY(factory, ...) factory,
  constexpr BackendFactory kFactories[] = {WARPCHECK_BACKENDS(WARPCHECK_BACKEND_FACTORY)};
#undef WARPCHECK_BACKEND_FACTORY
  return kFactories[std::ranges::find(kBackends, backend.name, &BackendSpec::name) - kBackends];
}

}  // namespace

void AutomaticChoice::Announce() const {
  if (reason.empty()) return;
  const std::string_view name = backend.runs_on_host ? "the CPU model" : backend.name;
  std::fputs(fmt::format("warpcheck: {}, so the backend is {}.\n", reason, name).c_str(), stderr);
}

AutomaticChoice ChooseAutomatically() {
  const OwnDriverUse own;
  const Circumstances circumstances{
      .has_gpu = gpu::MachineHasGpu(),
      .avoids_counters =
          gpu::trace::IsBuilt() && gpu::ReadCounterPermission() == gpu::CounterPermission::kDenied,
      .wants_addresses = warpcheck_wants_addresses != nullptr};
  AutomaticChoice choice{.backend = AutomaticBackend(circumstances)};
  if (!circumstances.has_gpu) {
    choice.reason = "this machine has no GPU";
  } else if (circumstances.wants_addresses) {
    choice.reason = "the target is declared with ADDRESSES";
  } else if (circumstances.avoids_counters) {
    choice.reason = "the driver denies this user the GPU's counters";
  }
  return choice;
}

BackendSpec ChosenBackendSpec() {
  static const BackendSpec backend = Choose(ProcessSettings());
  return backend;
}

Backend* ChosenBackend() {
  const BackendSpec backend = ChosenBackendSpec();
  const OwnDriverUse own;  // The libraries that it loads open the driver themselves.
  return backend.counts ? &FactoryOf(backend)() : nullptr;
}

void PrepareBackend() noexcept {
  try {
    // One that runs on the host serves every CUDA call itself, so it cannot miss any.
    if (!ChosenBackendSpec().runs_on_host) ChosenBackend();
  } catch (...) {  // NOLINT(bugprone-empty-catch): Measure meets the same problem, and throws it.
  }
}

bool SeesFirstCall(cudaError_t (*runtime_function)()) {
  Dl_info theirs{};
  Dl_info ours{};
  return !IsDriverLinkedAhead() &&
         dladdr(reinterpret_cast<void*>(runtime_function), &theirs) != 0 &&
         dladdr(&model_is_chosen, &ours) != 0 && theirs.dli_fbase == ours.dli_fbase;
}

std::vector<std::string> TakeBackendFaults() {
  // A bypass comes first, as the likely cause of the rest.
  std::vector<std::string> faults;
  if (model_is_chosen) faults = Bypasses();
  const std::size_t reported = std::min(bypasses_reported.exchange(faults.size()), faults.size());
  faults.erase(faults.begin(), faults.begin() + static_cast<std::ptrdiff_t>(reported));
  std::ranges::move(model::TakeFaults(), std::back_inserter(faults));
  return faults;
}

void RequireNoBackendFault() {
  bypasses_reported = 0;
  std::string text;
  for (const std::string& fault : TakeBackendFaults()) text += (text.empty() ? "" : "\n") + fault;
  if (!text.empty()) throw Error(text);
}

}  // namespace warpcheck::internal

#include <warpcheck/internal/watch.h>

#include <utility>

#include "core/profile_filters.h"
#include "core/settings.h"
#include "gpu/driver/driver.h"
#include "measure/backend_choice.h"
#include "measure/shrinking.h"

namespace warpcheck::internal {
namespace {

Backend* watching_backend = nullptr;

// A Profile needs a kernel. So that no copy goes unseen, those of a part that has none go to the
// next part that has one, or else to the last.
std::vector<CountedPart> WithKernels(std::vector<CountedPart> parts) {
  std::vector<CountedPart> kept;
  Transfers carried;
  for (CountedPart& part : parts) {
    AddTransfers(part.measurement.transfers.value(), carried);
    if (part.measurement.kernels.empty()) continue;
    part.measurement.transfers = std::exchange(carried, {});
    kept.push_back(std::move(part));
  }
  if (!kept.empty()) AddTransfers(carried, kept.back().measurement.transfers.value());
  return kept;
}

}  // namespace

void StartWatching(const std::function<std::string()>& name_part) {
  if (watching_backend != nullptr) {
    throw Error(
        "WARPCHECK_GUARD and `warpcheck run` cannot both count one process. Run the tests "
        "directly.");
  }
  RequireMachineCanShrink(/*factor=*/1);
  Backend* backend = ChosenBackend();
  if (backend == nullptr) {
    throw Error("The backend is off, so nothing can be counted. Unset WARPCHECK_BACKEND.");
  }
  backend->StartWatching(name_part);
  watching_backend = backend;
}

void RequireNoLaunchYet() {
  Backend* backend = ChosenBackend();
  if (backend == nullptr || !backend->HasSeenLaunch()) return;
  throw Error(
      "A shared library launched a kernel while it was being loaded, before the count could begin. "
      "Launch it after main has started.");
}

std::vector<WatchedPart> StopWatching() {
  if (watching_backend == nullptr) return {};
  std::vector<CountedPart> counted;
  try {
    counted = std::exchange(watching_backend, nullptr)->StopWatching();
  } catch (const Error&) {
    RequireNoBackendFault();  // The cause, where the backend knows only that its count is short.
    throw;
  }
  RequireNoBackendFault();
  for (CountedPart& part : counted) RemoveKernels(part.measurement, ProcessSettings().ignore);
  std::vector<WatchedPart> parts;
  for (auto& [name, measurement] : WithKernels(std::move(counted))) {
    parts.push_back({name, Profile(std::move(measurement))});
  }
  return parts;
}

void NoteInjectedByDriver() { gpu::NoteDriverIsStarting(); }

}  // namespace warpcheck::internal

// Chooses the process's one backend from the table in core/backends.h, and makes it.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <driver_types.h>

#include "core/backend.h"
#include "core/backends.h"

namespace warpcheck::internal {

// The backend that WARPCHECK_BACKEND=auto stands for in this process.
struct AutomaticChoice {
  BackendSpec backend;
  // A clause that says why it is not the first of the table, or nothing if it is.
  std::string_view reason;

  // Prints one line on standard error, if there is a reason.
  void Announce() const;
};

AutomaticChoice ChooseAutomatically();

// Returns the row that WARPCHECK_BACKEND selects. The first call that succeeds decides for the
// process. Throws an Error for a bad setting.
BackendSpec ChosenBackendSpec();

// Returns the chosen backend, or null for `off`. Throws an Error if it cannot count on this
// machine.
Backend* ChosenBackend();

// Lets the backend see what happens before the first Measure, such as graphs being instantiated.
// It reports nothing: any problem is Measure's to throw.
void PrepareBackend() noexcept;

// Whether the caller's CUDA calls pass through libwarpcheck, the first of which calls
// PrepareBackend(). Those of a static runtime don't, nor those of a driver that is linked ahead.
bool SeesFirstCall(cudaError_t (*runtime_function)());

// What went wrong under the model and has not been reported yet: a call that it does not serve, a
// kernel's fault, or CUDA work that it cannot see. Empty on a GPU. Chooses no backend.
std::vector<std::string> TakeBackendFaults();

// Throws those as an Error, with any work that the model cannot see even if it has been reported.
void RequireNoBackendFault();

}  // namespace warpcheck::internal

// Keeps a GPU from answering a question that was asked of a smaller, simulated machine.

#pragma once

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "core/settings.h"
#include "measure/backend_choice.h"

namespace warpcheck::internal {

// Throws an Error if the backend counts on a GPU, and this factor of Options::ShrinkMachine or the
// setting asks for the model's caches.
inline void RequireMachineCanShrink(int factor) {
  const BackendSpec backend = ChosenBackendSpec();
  if (!backend.counts || backend.runs_on_host) return;
  if (factor == 1 && !ProcessSettings().shrink_machine) return;
  throw Error(fmt::format(
      "{} is for the model's simulated caches, and the {} backend runs on a real GPU. Set "
      "WARPCHECK_BACKEND=model, or {}.",
      factor == 1 ? "WARPCHECK_SHRINK_MACHINE" : "Options().ShrinkMachine()", backend.name,
      factor == 1 ? "unset it" : "leave it out and measure an input of full size"));
}

}  // namespace warpcheck::internal

// The Compute Sanitizer API as a table of functions, which is loaded at run time.

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <sanitizer_callbacks.h>
#include <sanitizer_patching.h>

#include "gpu/driver/driver.h"

// clang-format off
#define WARPCHECK_SANITIZER_FUNCTIONS(X)                                                          \
  X(sanitizerGetResultString) X(sanitizerSubscribe) X(sanitizerUnsubscribe)                       \
  X(sanitizerEnableDomain) X(sanitizerAddPatches) X(sanitizerPatchInstructions)                   \
  X(sanitizerPatchModule) X(sanitizerUnpatchModule) X(sanitizerSetCallbackData)                   \
  X(sanitizerGetFunctionPcAndSize)
// clang-format on

namespace warpcheck::internal::gpu::trace {

// The API's functions that warpcheck calls, under their own names.
struct Sanitizer {
  WARPCHECK_SANITIZER_FUNCTIONS(WARPCHECK_FUNCTION_POINTER)
  std::string path;  // Of the library that was loaded.
};

// Everything that the backend calls. Tests put doubles in their place.
struct Libraries {
  const Driver& driver;
  const Sanitizer& sanitizer;
};

// Loads the library at `chosen_path`, or else the toolkit's. The first call that succeeds decides
// for the process. Throws an Error if it is missing.
const Sanitizer& LoadSanitizer(const std::optional<std::filesystem::path>& chosen_path);

// Unless the status is success, throws an Error: "Could not <action>: <status>. <fix>".
void Check(const Sanitizer& sanitizer, SanitizerResult status, std::string_view action);

// The fat binary that nvcc has made of patches/patches.cu.
const void* PatchImage();

}  // namespace warpcheck::internal::gpu::trace

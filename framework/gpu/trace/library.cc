#include "gpu/trace/library.h"

#include <fmt/core.h>

#include <warpcheck/error.h>

namespace warpcheck::internal::gpu::trace {
namespace {

Sanitizer BindSanitizer(const std::optional<std::filesystem::path>& chosen_path) {
  const std::string remedy = fmt::format(
      "Install the Compute Sanitizer of CUDA {}, or give the path of its "
      "libsanitizer-public.so in WARPCHECK_SANITIZER, or set WARPCHECK_BACKEND=model",
      CUDA_VERSION / 1000);
  const std::string_view fix = remedy;
  void* library = OpenToolkitLibrary({.title = "the Sanitizer API",
                                      .chosen_path = chosen_path,
                                      .built_with = WARPCHECK_SANITIZER_LIBRARY,
                                      .name = "libsanitizer-public.so",
                                      .own_folder = "compute-sanitizer",
                                      .fix = fix});
  Sanitizer table;
  WARPCHECK_SANITIZER_FUNCTIONS(WARPCHECK_BIND)
  table.path = PathOfLibraryWith(reinterpret_cast<void*>(table.sanitizerSubscribe));
  return table;
}

std::string_view FixFor(SanitizerResult status) {
  switch (status) {
    case SANITIZER_ERROR_MAX_LIMIT_REACHED:
      return "Another tool is attached to this process (compute-sanitizer, ncu, nsys or cuda-gdb). "
             "Run without it, or set WARPCHECK_BACKEND=off to run under it";
    case SANITIZER_ERROR_OUT_OF_MEMORY:
      return "Free some GPU memory for the patches";
    default:
      return "Check that the Sanitizer API knows this GPU, that the driver is at least as new as "
             "it, and that no earlier kernel faulted";
  }
}

}  // namespace

const Sanitizer& LoadSanitizer(const std::optional<std::filesystem::path>& chosen_path) {
  static const Sanitizer& sanitizer = *new Sanitizer(BindSanitizer(chosen_path));
  return sanitizer;
}

void Check(const Sanitizer& sanitizer, SanitizerResult status, std::string_view action) {
  if (status == SANITIZER_SUCCESS) return;
  const char* name = nullptr;
  if (sanitizer.sanitizerGetResultString(status, &name) != SANITIZER_SUCCESS) {
    name = "an unknown error of the Sanitizer API";
  }
  throw Error(fmt::format(
      "Could not {}: {} ({}). {}. To count on the CPU instead, set WARPCHECK_BACKEND=model.",
      action, name, static_cast<int>(status), FixFor(status)));
}

}  // namespace warpcheck::internal::gpu::trace

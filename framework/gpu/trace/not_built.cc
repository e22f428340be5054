// Stands in for the backend in a build that did not find the Sanitizer API.

#include <warpcheck/error.h>

#include "gpu/trace/trace_backend.h"

namespace warpcheck::internal::gpu::trace {
namespace {

[[noreturn]] void ThrowNotBuilt() {
  throw Error(
      "This warpcheck has no trace backend, since it was built without the Compute Sanitizer API. "
      "Install that (conda-forge: cuda-sanitizer-api, PyPI: nvidia-cuda-sanitizer-api), name its "
      "folder in SanitizerAPI_ROOT, and build warpcheck again. Or set WARPCHECK_BACKEND=model.");
}

}  // namespace

bool IsBuilt() { return false; }
Backend& TraceBackend() { ThrowNotBuilt(); }
std::string SanitizerPath(const Settings& /*settings*/) { ThrowNotBuilt(); }
void ProvePatches(int /*device*/) { ThrowNotBuilt(); }

}  // namespace warpcheck::internal::gpu::trace

#include "gpu/cupti/library.h"

#include <dlfcn.h>

#include <filesystem>

#include <fmt/core.h>

#include <warpcheck/error.h>

namespace warpcheck::internal::gpu::cupti {
namespace {

namespace fs = std::filesystem;

// From 13.2, every call crashes without a driver, even cuptiGetVersion. That release added this
// one.
bool NeedsDriver(void* library) { return dlsym(library, "cuptiActivityGetStructSize") != nullptr; }

void* OpenCupti(const std::optional<fs::path>& chosen_path) {
  constexpr int kMajorVersion = CUDA_VERSION / 1000;
  const std::string fix = fmt::format(
      "Install it with CUDA {}, or give its path in WARPCHECK_CUPTI, or set "
      "WARPCHECK_BACKEND=model",
      kMajorVersion);
  return OpenToolkitLibrary({.title = "CUPTI",
                             .chosen_path = chosen_path,
                             .built_with = WARPCHECK_CUPTI_LIBRARY,
                             .name = fmt::format("libcupti.so.{}", kMajorVersion),
                             .own_folder = "extras/CUPTI/lib64",
                             .fix = fix});
}

Cupti BindCupti(void* library) {
  if (NeedsDriver(library) && !DriverSeesGpu()) {
    throw Error(
        "There is no GPU, and CUPTI needs one from version 13.2. Give the path of an older CUPTI "
        "in WARPCHECK_CUPTI.");
  }
  Cupti table;
  constexpr std::string_view fix = "CUPTI is too old. Install that of CUDA 12.6 Update 2 or later";
  WARPCHECK_CUPTI_FUNCTIONS(WARPCHECK_BIND)
  table.path = PathOfLibraryWith(reinterpret_cast<void*>(table.cuptiSubscribe));
  // CUPTI opens these by bare name, and would otherwise take another version's from the path.
  for (const char* name : {"libnvperf_host.so", "libnvperf_target.so"}) {
    OpenLibrary((fs::path(table.path).parent_path() / name).c_str());
  }
  return table;
}

std::string_view FixFor(CUptiResult status) {
  switch (status) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return "This user has no permission to read GPU counters. WARPCHECK_BACKEND=trace needs "
             "none, and gives the exact metrics. For hardware counters, run as root, give the "
             "container "
             "--cap-add SYS_ADMIN (PERFMON is enough from driver 565), or load the nvidia module "
             "with NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
    case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
      return "Another profiler is attached to this process (ncu, nsys, cuda-gdb or "
             "compute-sanitizer). Run without it, or set WARPCHECK_BACKEND=off to run under it";
    case CUPTI_ERROR_HARDWARE_BUSY:
      return "The GPU's counters are busy in another process. Stop that profiler (for DCGM: dcgmi "
             "profile --pause), or wait longer with WARPCHECK_BUSY_TIMEOUT=<seconds>";
    case CUPTI_ERROR_NOT_SUPPORTED:
#if CUDA_VERSION >= 13000
    case CUPTI_ERROR_INVALID_CHIP_NAME:
#endif
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
    case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED:
      return "This CUPTI cannot count on this GPU, or in this mode (MPS, a shared MIG slice, "
             "confidential computing). Use a whole GPU, and a toolkit that supports it";
    case CUPTI_ERROR_OUT_OF_MEMORY:
      return "Free some GPU memory for the counters";
    default:
      return "Check that the driver is at least as new as the CUDA toolkit, and that no earlier "
             "kernel faulted";
  }
}

}  // namespace

const Cupti& LoadCupti(const std::optional<fs::path>& chosen_path) {
  static const Cupti& cupti = *new Cupti(BindCupti(OpenCupti(chosen_path)));
  return cupti;
}

void Check(const Cupti& cupti, CUptiResult status, std::string_view action) {
  if (status == CUPTI_SUCCESS) return;
  const char* name = nullptr;
  if (cupti.cuptiGetResultString(status, &name) != CUPTI_SUCCESS) name = "an unknown CUPTI error";
  throw Error(fmt::format(
      "Could not {}: {} ({}). {}. To count on the CPU instead, set WARPCHECK_BACKEND=model.",
      action, name, static_cast<int>(status), FixFor(status)));
}

}  // namespace warpcheck::internal::gpu::cupti

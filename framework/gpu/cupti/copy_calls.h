// Reads the size of a copy or a memset from the arguments that CUPTI shows for a driver call.

#pragma once

#include <string_view>

#include <cuda.h>

#include <warpcheck/measurement.h>

namespace warpcheck::internal::gpu::cupti {

struct CopyCall {
  Transfers transfers;
  CUstream stream = CU_STREAM_LEGACY;  // That of a synchronous call, which is never captured.
};

// `function` is a cuMemcpy or cuMemset function that has succeeded, and `arguments` is CUPTI's
// struct of its parameters. One that is not known here becomes the `uncounted_call`.
CopyCall ReadCopyCall(std::string_view function, const void* arguments);

}  // namespace warpcheck::internal::gpu::cupti

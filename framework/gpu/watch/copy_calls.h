// Reads the size of a copy or a memset from the arguments of the driver's function.

#pragma once

#include <warpcheck/measurement.h>

#include "gpu/watch/driver_call.h"

namespace warpcheck::internal::gpu {

struct CopyCall {
  Transfers transfers;
  CUstream stream = CU_STREAM_LEGACY;  // That of a synchronous call, which is never captured.
};

// Takes a call of a cuMemcpy or cuMemset function that has succeeded. A function that is not known
// here becomes the `uncounted_call`.
CopyCall ReadCopyCall(const DriverCall& call);

}  // namespace warpcheck::internal::gpu

// The driver's description of a copy, which graphs have too.

#pragma once

#include "model/api/serve.h"

namespace warpcheck::internal::model {

// The same copy as the runtime describes it.
cudaMemcpy3DParms ToRuntimeCopy(Device& device, const CUDA_MEMCPY3D* copy);

}  // namespace warpcheck::internal::model

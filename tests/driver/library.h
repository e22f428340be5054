#pragma once

#include <cstddef>

#include <cuda.h>

namespace warpcheck::test {

// Calls cuMemsetD32 from a shared library that links the driver.
CUresult FillFromLibrary(CUdeviceptr start, unsigned value, std::size_t count);

}  // namespace warpcheck::test

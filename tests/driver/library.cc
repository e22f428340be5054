#include "driver/library.h"

namespace warpcheck::test {

CUresult FillFromLibrary(CUdeviceptr start, unsigned value, std::size_t count) {
  return cuMemsetD32(start, value, count);
}

}  // namespace warpcheck::test

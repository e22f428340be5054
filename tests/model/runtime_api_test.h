#pragma once

#include <vector>

#include "programs/program_test.h"

namespace warpcheck::test {

class RuntimeApi : public KernelTest {
 protected:
  // Also clears the error, which has to be the last one.
  static void ExpectRefused(cudaError_t status, cudaError_t expected) {
    EXPECT_EQ(status, expected);
    EXPECT_EQ(cudaPeekAtLastError(), expected);
    EXPECT_EQ(cudaGetLastError(), expected);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }

  static Owned<cudaEvent_t> NewEvent(unsigned flags) {
    cudaEvent_t event = nullptr;
    CheckCuda(cudaEventCreateWithFlags(&event, flags));
    return {event, cudaEventDestroy};
  }

  const DeviceArray<int> zeros{std::vector<int>(32)};
};

}  // namespace warpcheck::test

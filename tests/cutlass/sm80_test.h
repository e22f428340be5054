// The fixture of tests whose kernels need sm_80.

#pragma once

#include "programs/program_test.h"

namespace warpcheck::test {

class Sm80Test : public KernelTest {
 protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (IsSkipped()) return;
    int major = 0;
    CheckCuda(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major < 8) GTEST_SKIP() << "cp.async needs sm_80.";
  }
};

}  // namespace warpcheck::test

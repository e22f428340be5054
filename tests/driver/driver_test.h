// What the tests of the driver API share. Each holds on a GPU as well, unless it says otherwise.

#pragma once

#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include <cuda.h>

#include <warpcheck/warpcheck.h>

#include "support/device_array.h"
#include "support/files.h"

namespace warpcheck::test {

inline void CheckDriver(CUresult status) {
  const char* name = "an unknown status";
  if (status == CUDA_SUCCESS) return;
  cuGetErrorName(status, &name);
  throw std::runtime_error(name);
}

inline CUdeviceptr Address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

// Creates a context, and makes it current.
inline CUcontext CreateContext() {
  CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
  CheckDriver(cuCtxCreate(&context, nullptr, 0, 0));
#else
  CheckDriver(cuCtxCreate(&context, 0, 0));
#endif
  return context;
}

// Owns a module that was loaded from an image in memory.
class LoadedModule {
 public:
  explicit LoadedModule(const std::string& image) {
    CUmodule handle = nullptr;
    CheckDriver(cuModuleLoadData(&handle, image.data()));
    module_.reset(handle, cuModuleUnload);
  }

  CUmodule get() const { return module_.get(); }

  CUfunction Function(const char* name) const {
    CUfunction function = nullptr;
    CheckDriver(cuModuleGetFunction(&function, get(), name));
    return function;
  }

 private:
  std::shared_ptr<CUmod_st> module_;
};

// For tests that launch the kernel of gather.cu, with two blocks of one warp and a stride of 2.
class GatherTest : public KernelTest {
 protected:
  static constexpr int kBlocks = 2;
  static constexpr int kThreads = 32;
  static constexpr int kElements = kBlocks * kThreads;

  static std::vector<int> Counting(int count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
  }

  CUresult Launch(CUfunction function, CUstream stream = nullptr) {
    return cuLaunchKernel(function, kBlocks, 1, 1, kThreads, 1, 1, 0, stream, arguments, nullptr);
  }

  // Checks the output, and the counts of the line that gathers.
  void ExpectGathered(const Profile& p, int offset = 5) const {
    std::vector<int> expected = Counting(kElements);
    for (int& each : expected) each = each * stride + offset;
    EXPECT_EQ(out.ToHost(), expected);
    EXPECT_GLD_REQUESTS(p.Kernel("gather").Only("gather"), kBlocks);
    EXPECT_GLD_TRANSACTIONS(p.Only("fetch"), kElements * stride * 4 / 32);
    EXPECT_GST_TRANSACTIONS(p, kElements * 4 / 32);
    EXPECT_THAT(p, HasNoLocalTraffic());
    EXPECT_GT(p["registers_per_thread"], 0);
  }

  int stride = 2;
  const DeviceArray<int> in{Counting(2 * kElements)};
  const DeviceArray<int> out{kElements};
  int* out_pointer = out.data();
  int* in_pointer = in.data();
  void* arguments[3] = {&out_pointer, &in_pointer, &stride};
};

}  // namespace warpcheck::test

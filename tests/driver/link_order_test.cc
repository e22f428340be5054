// A program that has never called the runtime, whichever of the driver and libwarpcheck it links
// first.

#include "driver/driver_test.h"
#include "support/command.h"

namespace warpcheck::test {
namespace {

// It has no fixture, since KernelTest starts the backend before the test's first call.
TEST(PlainDriverProgram, IsMeasured) {
  CheckDriver(cuInit(0));
  CUcontext context = nullptr;
  CheckDriver(cuDevicePrimaryCtxRetain(&context, 0));
  CheckDriver(cuCtxSetCurrent(context));
  const LoadedModule module(ContentsOf(BuiltFile("gather.ptx")));
  CUdeviceptr words = 0;
  CheckDriver(cuMemAlloc(&words, 256));
  CUdeviceptr out = words + 128;
  int stride = 1;
  void* arguments[] = {&out, &words, &stride};
  const Profile p = Measure([&] {
    cuLaunchKernel(module.Function("gather"), 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr);
  });
  EXPECT_GST_TRANSACTIONS(p, 4);
  CheckDriver(cuMemFree(words));
  CheckDriver(cuDevicePrimaryCtxRelease(0));
}

TEST(PlainDriverProgram, IsMeasuredIfTheDriverIsLinkedAhead) {
  WARPCHECK_REQUIRE_GPU();
  const Outcome child = RunCommand("LD_PRELOAD=libcuda.so.1 '" + BuiltFile("driver_test") +
                                   "' --gtest_filter=PlainDriverProgram.IsMeasured");
  EXPECT_EQ(child.status, 0) << child.text;
  EXPECT_EQ(child.Count("PlainDriverProgram.IsMeasured ("), 1) << child.text;
}

}  // namespace
}  // namespace warpcheck::test

// Device functions that several kernels share, and the device runtime.

#include "programs/owned_graphs.h"
#include "programs/program_test.h"
#include "programs/separable_kernels.h"

namespace warpcheck::test {
namespace {

class Separable : public ProgramTest {
 protected:
  void First(cudaStream_t stream = nullptr) const { FirstCaller(out.data(), in.data(), stream); }
  void Second(cudaStream_t stream = nullptr) const { SecondCaller(out.data(), in.data(), stream); }
};

TEST_F(Separable, ASharedFunctionCountsForEachCaller) {
  const Profile p = Measure([&] {
    First();
    Second();
    First();
  });
  EXPECT_GLD_TRANSACTIONS(p.Kernel("first_caller"), 2 * 8);
  EXPECT_GLD_TRANSACTIONS(p.Kernel("second_caller"), 16);
}

TEST_F(Separable, ItsCallersTakeTurnsInAndOutOfMeasurements) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_GLD_TRANSACTIONS(Measure([&] { First(); }), 8);
    EXPECT_GLD_TRANSACTIONS(Measure([&] { Second(); }), 16);
    EXPECT_GLD_TRANSACTIONS(Measure([&] { First(); }), 8);
    Second();
    First();
  }
}

TEST_F(Separable, AGraphOfItsCallersIsRefusedOnAGpu) {
  WARPCHECK_REQUIRE_COUNTERS();
  const auto stream = NewStream();
  Graph graph = CaptureGraph(stream.get(), [&] {
    First(stream.get());
    Second(stream.get());
  });
  Executable executable = Instantiate(graph);
  EXPECT_THAT([&] { Measure([&] { return cudaGraphLaunch(executable.get(), stream.get()); }); },
              FailsWith("the same separately compiled function"));
  executable.reset();
  graph.reset();
  EXPECT_GLD_TRANSACTIONS(Measure([&] { First(); }), 8);
}

TEST_F(Separable, AKernelMayUseTheHeap) {
  const Profile p = Measure([&] { ThroughTheHeap(out.data(), in.data()); });
  EXPECT_GLD_TRANSACTIONS(p.Only("payload"), 4);
}

TEST_F(Separable, ALaunchFromTheDeviceIsRefused) {
  WARPCHECK_REQUIRE_GPU();
  EXPECT_THAT([&] { Measure([&] { LaunchFromTheDevice(out.data(), in.data()); }); },
              FailsWith("from the device"));
  EXPECT_GLD_TRANSACTIONS(Measure([&] { First(); }), 8);
}

}  // namespace
}  // namespace warpcheck::test

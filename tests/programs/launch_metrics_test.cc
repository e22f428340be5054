// The metrics of the launch: its size, its occupancy, the work's copies, and host memory.

#include <vector>

#include "programs/program_test.h"

namespace warpcheck::test {
namespace {

class LaunchMetrics : public ProgramTest {};

TEST_F(LaunchMetrics, SumTheSizesOfLaunches) {
  const Profile p = Measure([&] {
    Read(1);
    StridedRead(out.data(), in.data(), 1, nullptr, /*blocks=*/3, /*block_size=*/33);
  });
  EXPECT_BLOCKS_LAUNCHED(p, kBlocks + 3);
  EXPECT_WARPS_LAUNCHED(p, kWarps + 3 * 2);
  EXPECT_BYTES_COPIED(p, 0);
  EXPECT_BYTES_SET(p, 0);
  EXPECT_HOST_MEMORY_ARGUMENTS(p, 0);
}

TEST_F(LaunchMetrics, GiveTheLowestOccupancy) {
  constexpr int kSharedBytes = 40 << 10;
  int blocks = 0;
  CheckCuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, StridedReadKernel(), kBlockSize,
                                                          kSharedBytes));
  int most_threads = 0;
  CheckCuda(cudaDeviceGetAttribute(&most_threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
  ReadArguments arguments(out, in, 1);
  const Profile p = Measure([&] {
    Read(1);
    cudaLaunchKernel(StridedReadKernel(), kBlocks, kBlockSize, arguments.pointers, kSharedBytes,
                     nullptr);
    Read(1);
  });
  EXPECT_DOUBLE_EQ(p["theoretical_occupancy"], 100.0 * blocks * kBlockSize / most_threads);
  EXPECT_LT(p["theoretical_occupancy"], 100);
  EXPECT_THEORETICAL_OCCUPANCY(Measure([&] { Read(1); }), 100);
}

TEST_F(LaunchMetrics, GiveTheOccupancyOfTheLargestLaunch) {
  const auto small = [&] {
    StridedRead(out.data(), in.data(), 1, nullptr, /*blocks=*/1, /*block_size=*/16);
  };
  ASSERT_LT(Measure(small)["theoretical_occupancy"], 100);
  const Profile p = Measure([&] {
    small();
    Read(1);
    small();
  });
  EXPECT_THEORETICAL_OCCUPANCY(p, 100);
}

TEST_F(LaunchMetrics, CountCopiesAndMemsetsOfEveryShape) {
  std::vector<float> host(kThreads);
  const Profile p = Measure([&] {
    cudaMemset(out.data(), 0, 1000);
    cudaMemset2DAsync(out.data(), 512, 0, 100, 3);
    cudaMemcpy(out.data(), host.data(), 1, cudaMemcpyHostToDevice);
    Read(1);
    Fill(out.data(), 1);
    cudaMemcpyAsync(host.data(), out.data(), 20, cudaMemcpyDefault);
    cudaMemcpy2D(out.data(), 512, in.data(), 512, 100, 3, cudaMemcpyDeviceToDevice);
  });
  EXPECT_BYTES_SET(p, 1300);
  EXPECT_BYTES_COPIED(p, 321);
  EXPECT_THAT([&] { return p.Kernel("strided_read")["bytes_set"]; },
              FailsWith("belongs to a whole measurement"));
  EXPECT_EQ(ProfileFromJson(ToJson(p))["bytes_copied"], 321);
}

TEST_F(LaunchMetrics, CountAGraphsCopiesAtEachLaunchAndNotAtItsCapture) {
  const auto stream = NewStream();
  const Profile p = Measure([&] {
    cudaGraph_t graph = nullptr;
    CheckCuda(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
    cudaMemsetAsync(out.data(), 0, 400, stream.get());
    cudaMemcpyAsync(out.data(), in.data(), 60, cudaMemcpyDeviceToDevice, stream.get());
    Read(1, stream.get());
    CheckCuda(cudaStreamEndCapture(stream.get(), &graph));
    cudaGraphExec_t exec = nullptr;
    CheckCuda(cudaGraphInstantiate(&exec, graph, 0));
    for (int i = 0; i < 2; ++i) CheckCuda(cudaGraphLaunch(exec, stream.get()));
    CheckCuda(cudaStreamSynchronize(stream.get()));
    cudaGraphExecDestroy(exec);
    cudaGraphDestroy(graph);
  });
  EXPECT_BYTES_SET(p, 800);
  EXPECT_BYTES_COPIED(p, 120);
  EXPECT_WARPS_LAUNCHED(p, 2 * kWarps);
  EXPECT_THEORETICAL_OCCUPANCY(p, 100);
  EXPECT_HOST_MEMORY_ARGUMENTS(p, 0);
}

TEST_F(LaunchMetrics, NoticeInputInHostMemory) {
  void* pinned = nullptr;
  CheckCuda(cudaMallocHost(&pinned, out.bytes()));
  const Owned<void*> owner(pinned, cudaFreeHost);
  CheckCuda(cudaMemcpy(pinned, in.data(), out.bytes(), cudaMemcpyDeviceToHost));
  const Profile p = Measure([&] {
    StridedRead(out.data(), static_cast<float*>(pinned), 1);
    Read(1);
  });
  EXPECT_HOST_MEMORY_ARGUMENTS(p, 1);
  if (p.backend() != "gpu") {
    EXPECT_HOST_MEMORY_REQUESTS(p.Loads(), kWarps);
    EXPECT_HOST_MEMORY_REQUESTS(p.Stores(), 0);
  } else {
    EXPECT_THAT([&] { return p["host_memory_requests"]; }, FailsWith("WARPCHECK_BACKEND=model"));
  }
}

}  // namespace
}  // namespace warpcheck::test

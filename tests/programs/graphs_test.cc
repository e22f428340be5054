// CUDA graphs give the totals that their kernels would give if launched one by one.

#include <array>
#include <chrono>
#include <thread>

#include "programs/owned_graphs.h"
#include "programs/program_test.h"

namespace warpcheck::test {
namespace {

using ::testing::Eq;
using ::testing::HasSubstr;

cudaKernelNodeParams ReadNode(ReadArguments& arguments) {
  return {.func = StridedReadKernel(),
          .gridDim = kBlocks,
          .blockDim = kBlockSize,
          .kernelParams = arguments.pointers};
}

class Graphs : public ProgramTest {
 protected:
  // A memset, Read(2) and an Increment, which leave 2 in `out`.
  Graph Capture(bool with_memset = true) const {
    return CaptureGraph(stream.get(), [&] {
      if (with_memset) CheckCuda(cudaMemsetAsync(out.data(), 0, out.bytes(), stream.get()));
      Read(2, stream.get());
      Increment(out.data(), stream.get());
    });
  }

  void Launch(const Executable& executable) const {
    CheckCuda(cudaGraphLaunch(executable.get(), stream.get()));
    CheckCuda(cudaStreamSynchronize(stream.get()));
  }

  void ExpectCapturedWork(const Profile& p, int times = 1) const {
    ExpectOutput(2);
    EXPECT_KERNEL_LAUNCHES(p, times * 2);
    EXPECT_GLD_TRANSACTIONS(p, times * 3 * kSectors);
    EXPECT_GST_TRANSACTIONS(p, times * 2 * kSectors);
    EXPECT_GLD_TRANSACTIONS(p.Kernel("strided_read"), times * 2 * kSectors);
  }

  const Owned<cudaStream_t> stream = NewStream();
};

// Each capture switches the counters off from within one of CUPTI's callbacks.
TEST_F(Graphs, CapturedBetweenManyMeasurements) {
  for (int round = 0; round < 8; ++round) {
    const Executable executable = Instantiate(Capture());
    ExpectCapturedWork(Measure([&] { Launch(executable); }));
  }
}

TEST_F(Graphs, CapturedAndInstantiatedInsideMeasure) {
  ExpectCapturedWork(Measure([&] { Launch(Instantiate(Capture())); }));
}

// The graph itself is gone by then.
TEST_F(Graphs, InstantiatedBeforeMeasure) {
  const Executable executable = Instantiate(Capture());
  ExpectCapturedWork(Measure([&] { Launch(executable); }));
}

TEST_F(Graphs, LaunchedTwice) {
  const Executable executable = Instantiate(Capture());
  const Profile p = Measure([&] {
    Launch(executable);
    Launch(executable);
  });
  ExpectCapturedWork(p, 2);
}

TEST_F(Graphs, LaunchedInAndOutOfMeasurements) {
  const Executable executable = Instantiate(Capture());
  Launch(executable);
  ExpectCapturedWork(Measure([&] { Launch(executable); }));
  ExpectCapturedWork(Measure([&] { Launch(executable); }));
  CheckCuda(cudaMemsetAsync(out.data(), 0, out.bytes(), stream.get()));
  Launch(executable);
  ExpectOutput(2);
  ExpectRightMeasurement();
}

TEST_F(Graphs, InstantiatedInOneMeasurementAndLaunchedAfterIt) {
  Executable executable;
  ExpectCapturedWork(Measure([&] {
    executable = Instantiate(Capture());
    Launch(executable);
  }));
  Launch(executable);
  ExpectCapturedWork(Measure([&] { Launch(executable); }));
}

TEST_F(Graphs, BesideADirectLaunchOfTheSameKernel) {
  const Executable executable = Instantiate(Capture());
  const Profile p = Measure([&] {
    Read(4, stream.get());
    Launch(executable);
  });
  EXPECT_KERNEL_LAUNCHES(p, 3);
  EXPECT_GLD_TRANSACTIONS(p.Kernel("strided_read"), (4 + 2) * kSectors);
}

TEST_F(Graphs, CapturedButNeverLaunchedIsNoKernel) {
  EXPECT_THAT([&] { Measure([&] { Instantiate(Capture()); }); }, FailsWith("no kernel"));
  ExpectOutput(0);
}

TEST_F(Graphs, WithHardwareCounters) {
  WARPCHECK_REQUIRE_COUNTERS();
  const Executable executable = Instantiate(Capture(/*with_memset=*/false));
  const Profile p =
      Measure([&] { Launch(executable); }, Options().Counters({kLoadSectors, kStoreSectors}));
  ExpectCapturedWork(p);
  EXPECT_METRIC(p, kLoadSectors, Eq(3 * kSectors));
  EXPECT_METRIC(p, kStoreSectors, Eq(2 * kSectors));
}

// The hardware counts a graph as a whole, so it would count the memset too.
TEST_F(Graphs, WithHardwareCountersAndAMemsetAreRefused) {
  WARPCHECK_REQUIRE_COUNTERS();
  const Executable executable = Instantiate(Capture());
  const Options counters = Options().Counters({kStoreSectors});
  EXPECT_THAT([&] { Measure([&] { Launch(executable); }, counters); },
              FailsWith("both a CUDA graph and a copy or memset"));
  EXPECT_METRIC(Measure([&] { Read(1); }, counters), kStoreSectors, Eq(kSectors));
}

TEST_F(Graphs, UpdatedAfterInstantiation) {
  const Graph graph = EmptyGraph();
  ReadArguments arguments(out, in, 1);
  const cudaKernelNodeParams parameters = ReadNode(arguments);
  cudaGraphNode_t node = AddKernel(graph.get(), parameters);
  const Executable executable = Instantiate(graph);
  const auto set_stride = [&](int stride) {
    arguments.stride = stride;
    CheckCuda(cudaGraphExecKernelNodeSetParams(executable.get(), node, &parameters));
  };

  set_stride(2);
  EXPECT_GLD_TRANSACTIONS(Measure([&] { Launch(executable); }), 2 * kSectors);
  const Profile p = Measure([&] {
    Launch(executable);
    set_stride(8);
    Launch(executable);
  });
  EXPECT_GLD_TRANSACTIONS(p, (2 + 8) * kSectors);
}

TEST_F(Graphs, UpdatedAndLaunchedOnAnotherStreamStayInOrder) {
  WARPCHECK_REQUIRE_GPU();
  const Graph graph = EmptyGraph();
  ReadArguments arguments(out, in, 1);
  const cudaKernelNodeParams parameters = ReadNode(arguments);
  cudaGraphNode_t node = AddKernel(graph.get(), parameters);
  const Executable executable = Instantiate(graph);
  const auto sevens = Floats(kThreads, 7);
  const auto pause = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
  const auto launch = [&](const DeviceArray<float>* source, cudaStream_t in_stream) {
    arguments.in = source->data();
    CheckCuda(cudaGraphExecKernelNodeSetParams(executable.get(), node, &parameters));
    CheckCuda(cudaGraphLaunch(executable.get(), in_stream));
  };

  for (const bool from_thread : {false, true}) {
    const Profile p = Measure([&] {
      // Patching waits for the GPU, so it comes before the pause.
      launch(&in, cudaStreamPerThread);
      CheckCuda(cudaLaunchHostFunc(cudaStreamPerThread, pause, nullptr));
      launch(&in, cudaStreamPerThread);
      if (!from_thread) return launch(&sevens, stream.get());
      std::thread(launch, &sevens, cudaStreamPerThread).join();
    });
    EXPECT_GLD_TRANSACTIONS(p, 3 * kSectors);
    ExpectOutput(7);
  }
}

TEST_F(Graphs, UpdatedFromAnotherGraphAndThenByNode) {
  WARPCHECK_REQUIRE_GPU();
  // Reads with strides of 1 and 8, added in either order, and a node that waits for both.
  const auto build = [&](bool reversed, std::array<cudaGraphNode_t, 2>& reads) {
    const Graph graph = EmptyGraph();
    for (const bool wide : {reversed, !reversed}) {
      ReadArguments arguments(out, in, wide ? 8 : 1);
      reads[wide] = AddKernel(graph.get(), ReadNode(arguments));
    }
    cudaGraphNode_t join = nullptr;
    CheckCuda(cudaGraphAddEmptyNode(&join, graph.get(), reads.data(), reads.size()));
    return graph;
  };
  std::array<cudaGraphNode_t, 2> reads{};
  std::array<cudaGraphNode_t, 2> others{};
  const Graph graph = build(false, reads);
  const Executable executable = Instantiate(graph);
  const auto update = [&](bool reversed) {
    cudaGraphExecUpdateResultInfo result{};
    CheckCuda(cudaGraphExecUpdate(executable.get(), build(reversed, others).get(), &result));
  };
  const auto measure = [&] { return Measure([&] { Launch(executable); }); };

  update(true);
  EXPECT_GLD_TRANSACTIONS(measure(), (1 + 8) * kSectors);
  update(false);
  CheckCuda(cudaGraphNodeSetEnabled(executable.get(), reads[0], 0));
  EXPECT_GLD_TRANSACTIONS(measure(), 8 * kSectors);
  update(true);
  EXPECT_THAT(measure, FailsWith("an update to one of its nodes"));
}

TEST_F(Graphs, ThatAKernelMayUpdateAreRefused) {
  WARPCHECK_REQUIRE_GPU();
  const Graph graph = EmptyGraph();
  ReadArguments arguments(out, in, 1);
  cudaGraphNode_t node = AddKernel(graph.get(), ReadNode(arguments));
  cudaLaunchAttributeValue updatable{};
  updatable.deviceUpdatableKernelNode.deviceUpdatable = 1;
  CheckCuda(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeDeviceUpdatableKernelNode,
                                            &updatable));
  const Executable executable = Instantiate(graph);
  EXPECT_THAT([&] { Measure([&] { Launch(executable); }); }, FailsWith("device-updatable"));
}

TEST_F(Graphs, AsChildrenOfAnother) {
  const Graph parent = EmptyGraph();
  const Graph child = Capture();
  cudaGraphNode_t first = nullptr;
  cudaGraphNode_t second = nullptr;
  CheckCuda(cudaGraphAddChildGraphNode(&first, parent.get(), nullptr, 0, child.get()));
  CheckCuda(cudaGraphAddChildGraphNode(&second, parent.get(), &first, 1, child.get()));
  const Executable executable = Instantiate(parent);
  ExpectCapturedWork(Measure([&] { Launch(executable); }), 2);
}

// Adds an `if` node whose condition is fixed, and returns its body.
cudaGraph_t AddIf(const Graph& graph, bool condition) {
  cudaGraphNodeParams parameters{};
  parameters.type = cudaGraphNodeTypeConditional;
  parameters.conditional.type = cudaGraphCondTypeIf;
  parameters.conditional.size = 1;
  CheckCuda(cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph.get(),
                                             condition ? 1 : 0, cudaGraphCondAssignDefault));
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  CheckCuda(cudaGraphAddNode(&node, graph.get(), nullptr, nullptr, 0, &parameters));
#else
  CheckCuda(cudaGraphAddNode(&node, graph.get(), nullptr, 0, &parameters));
#endif
  return parameters.conditional.phGraph_out[0];
}

TEST_F(Graphs, WithConditionalNodesAreRightOrRefused) {
  WARPCHECK_REQUIRE_GPU();
  const Graph graph = EmptyGraph();
  const auto unused = Floats(kThreads, 0);
  for (const bool taken : {true, false}) {
    ReadArguments arguments(taken ? out : unused, in, taken ? 2 : 8);
    AddKernel(AddIf(graph, taken), ReadNode(arguments));
  }
  const Executable executable = Instantiate(graph);
  try {
    const Profile p = Measure([&] { Launch(executable); });
    EXPECT_KERNEL_LAUNCHES(p, 1);
    EXPECT_GLD_TRANSACTIONS(p, 2 * kSectors);
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), HasSubstr("graph"));
    EXPECT_THAT(error.what(), ::testing::Not(HasSubstr("launched no kernel")));
  }
  ExpectRightMeasurement();
}

}  // namespace
}  // namespace warpcheck::test

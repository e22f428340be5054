// Stream capture and graphs as programs rely on them, on a GPU and under the model alike.

#include <array>
#include <functional>
#include <thread>
#include <vector>

#include <cuda.h>

#include "model/build_variant.h"
#include "model/kernels.h"
#include "model/runtime_api_test.h"
#include "programs/owned_graphs.h"

namespace warpcheck::test {
namespace {

using ::testing::Each;

class GraphApi : public RuntimeApi {
 protected:
  GraphApi() { CheckCuda(cudaDeviceSynchronize()); }

  static Owned<cudaStream_t> NewBlockingStream() {
    cudaStream_t stream = nullptr;
    CheckCuda(cudaStreamCreate(&stream));
    return {stream, cudaStreamDestroy};
  }

  static void ExpectNoGraph(cudaStream_t in, const std::function<void()>& work,
                            cudaError_t status = cudaErrorStreamCaptureInvalidated) {
    CheckCuda(cudaStreamBeginCapture(in, cudaStreamCaptureModeGlobal));
    work();
    cudaGraph_t graph = nullptr;
    ExpectRefused(cudaStreamEndCapture(in, &graph), status);
    EXPECT_EQ(graph, nullptr);
  }

  cudaError_t BumpIn(cudaStream_t in) const {
    Bump(zeros.data(), 1, 32, 0, in);
    return cudaPeekAtLastError();
  }

  // Leaves 1 in each of 32 ints that it allocates.
  Graph CaptureAllocation(int*& memory) const {
    return CaptureGraph(stream, [&] {
      CheckCuda(cudaMallocAsync(reinterpret_cast<void**>(&memory), zeros.bytes(), stream));
      CheckCuda(cudaMemsetAsync(memory, 0, zeros.bytes(), stream));
      Bump(memory, 1, 32, 0, stream);
    });
  }

  // A node that bumps this many ints.
  cudaKernelNodeParams BumpNode(unsigned threads) {
    return {.func = const_cast<void*>(BumpKernel()),
            .gridDim = 1,
            .blockDim = threads,
            .kernelParams = arguments.data()};
  }

  cudaGraphNode_t AddBump(const Graph& graph, unsigned threads,
                          const std::vector<cudaGraphNode_t>& after = {}) {
    return AddKernel(graph.get(), BumpNode(threads), after);
  }

  const std::array<Owned<cudaStream_t>, 2> streams = {NewBlockingStream(), NewStream()};
  cudaStream_t stream = streams[0].get();
  cudaStream_t side = streams[1].get();
  const Owned<cudaEvent_t> event = NewEvent(cudaEventDefault);
  int* data = zeros.data();
  std::array<void*, 1> arguments = {&data};
};

TEST_F(GraphApi, ACaptureTakesInTheStreamsThatJoinIt) {
  const Graph graph = CaptureGraph(stream, [&] {
    CheckCuda(BumpIn(stream));
    CheckCuda(cudaEventRecord(event.get(), stream));
    CheckCuda(cudaStreamWaitEvent(side, event.get()));
    CheckCuda(BumpIn(side));
    CheckCuda(cudaEventRecord(event.get(), side));
    CheckCuda(cudaStreamWaitEvent(stream, event.get()));
  });
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusActive;
  CheckCuda(cudaStreamIsCapturing(side, &status));
  EXPECT_EQ(status, cudaStreamCaptureStatusNone);
  std::size_t nodes = 0;
  CheckCuda(cudaGraphGetNodes(graph.get(), nullptr, &nodes));
  EXPECT_EQ(nodes, 2U);

  const auto executable = Instantiate(graph);
  EXPECT_THAT(zeros.ToHost(), Each(0));
  const Profile p = Measure([&] {
    for (int i = 0; i < 3; ++i) CheckCuda(cudaGraphLaunch(executable.get(), side));
  });
  EXPECT_KERNEL_LAUNCHES(p, 6);
  EXPECT_THAT(zeros.ToHost(), Each(6));
}

TEST_F(GraphApi, AGraphIsBuiltNodeByNode) {
  const Graph graph = EmptyGraph();
  const cudaMemsetParams fill{
      .dst = data, .value = 1000, .elementSize = 4, .width = 32, .height = 1};
  cudaGraphNode_t first = nullptr;
  CheckCuda(cudaGraphAddMemsetNode(&first, graph.get(), nullptr, 0, &fill));
  AddBump(graph, 32, {first});
  data = nullptr;  // The node has its own copy.
  CheckCuda(cudaGraphLaunch(Instantiate(graph).get(), nullptr));
  EXPECT_THAT(zeros.ToHost(), Each(1001));
}

TEST_F(GraphApi, TheLegacyStreamIsUnusableWhileABlockingOneCaptures) {
  ExpectRefused(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal),
                cudaErrorStreamCaptureUnsupported);
  ExpectNoGraph(stream, [&] {
    ExpectRefused(BumpIn(nullptr), cudaErrorStreamCaptureImplicit);
    ExpectRefused(BumpIn(stream), cudaErrorStreamCaptureInvalidated);
    ExpectRefused(cudaEventRecord(event.get(), stream), cudaErrorStreamCaptureInvalidated);
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    CheckCuda(cudaStreamIsCapturing(stream, &status));
    EXPECT_EQ(status, cudaStreamCaptureStatusInvalidated);
  });
  ExpectNoGraph(stream,
                [&] { ExpectRefused(cudaMemset(data, 1, 4), cudaErrorStreamCaptureImplicit); });
  EXPECT_THAT(zeros.ToHost(), Each(0));
  CaptureGraph(side, [&] { CheckCuda(BumpIn(nullptr)); });
  EXPECT_THAT(zeros.ToHost(), Each(1));
}

TEST_F(GraphApi, CodeBuiltForPerThreadStreamsIsCapturedFromThem) {
  const DeviceArray<float> floats(32 * kVariantTerms);
  const auto executable =
      Instantiate(CaptureGraph(cudaStreamPerThread, [&] { per_thread::Sum(floats.data()); }));
  EXPECT_GLD_TRANSACTIONS(Measure([&] { return cudaGraphLaunch(executable.get(), stream); }),
                          4 * kVariantTerms);
}

TEST_F(GraphApi, AWaitByTheHostSpoilsACapture) {
  const std::function<cudaError_t()> waits[] = {cudaDeviceSynchronize,
                                                [&] { return cudaStreamSynchronize(stream); },
                                                [&] { return cudaStreamQuery(side); }};
  for (const auto& wait : waits) {
    ExpectNoGraph(stream, [&] { ExpectRefused(wait(), cudaErrorStreamCaptureUnsupported); });
  }
  ExpectNoGraph(stream, [&] {
    CheckCuda(cudaEventRecord(event.get(), stream));
    ExpectRefused(cudaEventSynchronize(event.get()), cudaErrorCapturedEvent);
  });
  ExpectNoGraph(stream, [&] {
    EXPECT_THAT([&] { Measure([&] { BumpIn(stream); }); }, FailsWith("still being captured"));
  });
}

TEST_F(GraphApi, TheModesSayWhoMayAllocateDuringACapture) {
  const auto allowed = [] { CheckCuda(cudaFree(nullptr)); };
  const auto refused = [] {
    void* memory = nullptr;
    ExpectRefused(cudaMalloc(&memory, 4), cudaErrorStreamCaptureUnsupported);
  };
  ExpectNoGraph(side, refused);
  ExpectNoGraph(side, [&] { std::thread(refused).join(); });
  CaptureGraph(side, allowed, cudaStreamCaptureModeRelaxed);
  CaptureGraph(side, [&] { std::thread(allowed).join(); }, cudaStreamCaptureModeThreadLocal);
  CaptureGraph(side, [&] {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    CheckCuda(cudaThreadExchangeStreamCaptureMode(&mode));
    EXPECT_EQ(mode, cudaStreamCaptureModeGlobal);
    allowed();
    CheckCuda(cudaThreadExchangeStreamCaptureMode(&mode));
  });
}

TEST_F(GraphApi, AGraphIsNeitherInstantiatedNorLaunchedInACapture) {
  const Graph graph = CaptureGraph(stream, [&] { CheckCuda(BumpIn(stream)); });
  const auto executable = Instantiate(graph);
  ExpectNoGraph(stream, [&] {
    ExpectRefused(cudaGraphLaunch(executable.get(), stream), cudaErrorStreamCaptureUnsupported);
  });
  ExpectNoGraph(stream, [&] {
    cudaGraphExec_t another = nullptr;
    ExpectRefused(cudaGraphInstantiate(&another, graph.get(), 0),
                  cudaErrorStreamCaptureUnsupported);
  });
}

TEST_F(GraphApi, ACaptureEndsWholeAndWhereItBegan) {
  const auto fork = [&] {
    CheckCuda(cudaEventRecord(event.get(), stream));
    CheckCuda(cudaStreamWaitEvent(side, event.get()));
  };
  const auto fork_and_work = [&] {
    fork();
    CheckCuda(BumpIn(side));
  };
  CaptureGraph(stream, fork);
  ExpectNoGraph(stream, fork_and_work, cudaErrorStreamCaptureUnjoined);
  cudaGraph_t graph = nullptr;
  ExpectNoGraph(stream, [&] {
    fork();
    ExpectRefused(cudaStreamEndCapture(side, &graph), cudaErrorStreamCaptureUnmatched);
  });
  CheckCuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  std::thread([&] {
    ExpectRefused(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureWrongThread);
  }).join();
}

TEST_F(GraphApi, OnlyAnExternalEventCrossesTheEdgeOfACapture) {
  const auto end = NewEvent(cudaEventDefault);
  CheckCuda(cudaEventRecord(event.get(), side));
  ExpectNoGraph(stream, [&] {
    ExpectRefused(cudaStreamWaitEvent(stream, event.get()), cudaErrorStreamCaptureIsolation);
  });
  const auto executable = Instantiate(CaptureGraph(stream, [&] {
    CheckCuda(cudaStreamWaitEvent(stream, event.get(), cudaEventWaitExternal));
    CheckCuda(BumpIn(stream));
    CheckCuda(cudaEventRecordWithFlags(end.get(), stream, cudaEventRecordExternal));
    CaptureGraph(side,
                 [&] { CheckCuda(cudaStreamWaitEvent(side, end.get(), cudaEventWaitExternal)); });
  }));
  CheckCuda(cudaGraphLaunch(executable.get(), stream));
  CheckCuda(cudaDeviceSynchronize());
  float milliseconds = 0;
  CheckCuda(cudaEventElapsedTime(&milliseconds, event.get(), end.get()));
  EXPECT_GT(milliseconds, 0);

  CaptureGraph(stream, [&] { CheckCuda(cudaEventRecord(event.get(), stream)); });
  ExpectRefused(cudaEventQuery(event.get()), cudaErrorInvalidValue);
}

TEST_F(GraphApi, AGraphsMemoryIsFreedBetweenItsLaunches) {
  int* memory = nullptr;
  Graph graph = CaptureAllocation(memory);
  auto executable = Instantiate(graph);
  for (int round = 0; round < 2; ++round) {
    CheckCuda(cudaGraphLaunch(executable.get(), stream));
    CheckCuda(cudaFreeAsync(memory, stream));
  }
  ExpectRefused(cudaFreeAsync(memory, stream), cudaErrorInvalidValue);
  CheckCuda(cudaGraphLaunch(executable.get(), stream));
  ExpectRefused(cudaGraphLaunch(executable.get(), stream), cudaErrorInvalidValue);

  executable.reset();
  graph.reset();
  CheckCuda(cudaMemcpy(data, memory, zeros.bytes(), cudaMemcpyDefault));
  EXPECT_THAT(zeros.ToHost(), Each(1));
  CheckCuda(cudaFree(memory));
}

TEST_F(GraphApi, ItsNextLaunchOrAnotherGraphMayFreeIt) {
  int* memory = nullptr;
  const auto allocating =
      Instantiate(CaptureAllocation(memory), cudaGraphInstantiateFlagAutoFreeOnLaunch);
  const auto freeing = Instantiate(CaptureGraph(stream, [&] {
    ExpectRefused(cudaFreeAsync(data, stream), cudaErrorInvalidValue);
    CheckCuda(cudaFreeAsync(memory, stream));
  }));
  for (const auto& executable : {allocating, allocating, freeing}) {
    CheckCuda(cudaGraphLaunch(executable.get(), stream));
  }
  ExpectRefused(cudaGraphLaunch(freeing.get(), stream), cudaErrorInvalidValue);
}

TEST_F(GraphApi, AGraphThatAllocatesCannotBeCopied) {
  int* memory = nullptr;
  const Graph graph = CaptureAllocation(memory);
  Instantiate(graph);
  const auto only = Instantiate(graph);
  cudaGraphExec_t second = nullptr;
  cudaGraph_t clone = nullptr;
  cudaGraphNode_t child = nullptr;
  ExpectRefused(cudaGraphInstantiate(&second, graph.get(), 0), cudaErrorNotSupported);
  ExpectRefused(cudaGraphClone(&clone, graph.get()), cudaErrorNotSupported);
  ExpectRefused(cudaGraphAddChildGraphNode(&child, EmptyGraph().get(), nullptr, 0, graph.get()),
                cudaErrorNotSupported);
}

TEST_F(GraphApi, AnUpdatePairsNodesByTheirEdges) {
  const Graph graph = EmptyGraph();
  cudaGraphNode_t first = AddBump(graph, 1);
  AddBump(graph, 1, {first, AddBump(graph, 1)});
  const auto executable = Instantiate(graph);
  cudaGraphExecUpdateResultInfo info{};

  const Graph chain = EmptyGraph();
  AddBump(chain, 1, {AddBump(chain, 1, {AddBump(chain, 1)})});
  ExpectRefused(cudaGraphExecUpdate(executable.get(), chain.get(), &info),
                cudaErrorGraphExecUpdateFailure);
  EXPECT_EQ(info.result, cudaGraphExecUpdateErrorTopologyChanged);

  const Graph reversed = EmptyGraph();
  cudaGraphNode_t second = AddBump(reversed, 8);
  AddBump(reversed, 1, {AddBump(reversed, 32), second});
  CheckCuda(cudaGraphExecUpdate(executable.get(), reversed.get(), &info));
  const cudaKernelNodeParams in_place_of_32 = BumpNode(16);
  CheckCuda(cudaGraphExecKernelNodeSetParams(executable.get(), first, &in_place_of_32));
  CheckCuda(cudaGraphLaunch(executable.get(), stream));
  EXPECT_EQ(zeros.ToHost()[15], 1);
  EXPECT_EQ(zeros.ToHost()[16], 0);
}

TEST_F(GraphApi, AKernelNodeTakesItsArgumentsInOneBuffer) {
  std::size_t bytes = sizeof data;
  std::array<void*, 5> extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, static_cast<void*>(&data),
                                CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  cudaKernelNodeParams parameters = BumpNode(32);
  parameters.extra = extra.data();
  const Graph graph = EmptyGraph();
  cudaGraphNode_t node = nullptr;
  const auto add = [&] {
    return cudaGraphAddKernelNode(&node, graph.get(), nullptr, 0, &parameters);
  };
  ExpectRefused(add(), cudaErrorInvalidValue);
  parameters.kernelParams = nullptr;
  CheckCuda(add());
  CheckCuda(cudaGraphLaunch(Instantiate(graph).get(), stream));
  EXPECT_THAT(zeros.ToHost(), Each(1));
}

}  // namespace
}  // namespace warpcheck::test

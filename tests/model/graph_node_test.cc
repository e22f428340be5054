// What a graph's node keeps when it is updated, and which graph it belongs to. All of this holds on
// a GPU and under the model alike.

#include <array>
#include <utility>
#include <vector>

#include "model/kernels.h"
#include "model/runtime_api_test.h"
#include "programs/owned_graphs.h"

namespace warpcheck::test {
namespace {

using ::testing::_;
using ::testing::ElementsAre;

class GraphNodes : public RuntimeApi {
 protected:
  GraphNodes() { CheckCuda(cudaDeviceSynchronize()); }

  // A graph of one node, which launches four blocks of DescribingKernel.
  Graph CaptureWith(std::vector<cudaLaunchAttribute> attributes) {
    const cudaLaunchConfig_t config{.gridDim = 4,
                                    .blockDim = 32,
                                    .stream = stream.get(),
                                    .attrs = attributes.data(),
                                    .numAttrs = static_cast<unsigned>(attributes.size())};
    return CaptureGraph(stream.get(), [&] {
      CheckCuda(cudaLaunchKernelExC(&config, DescribingKernel(), arguments.data()));
    });
  }

  static cudaLaunchAttribute ClustersOf(unsigned blocks) {
    return {.id = cudaLaunchAttributeClusterDimension, .val = {.clusterDim = {blocks, 1, 1}}};
  }

  static cudaLaunchAttribute Cooperative() {
    return {.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}};
  }

  static cudaGraphNode_t NodeOf(const Graph& graph) {
    cudaGraphNode_t node = nullptr;
    std::size_t count = 1;
    CheckCuda(cudaGraphGetNodes(graph.get(), &node, &count));
    return node;
  }

  // The grid's blocks, the cluster's blocks and the cooperative flag, as the kernel sees them. To
  // measure the graph must not change them.
  std::vector<int> Seen(const Executable& executable, bool has_lost_cluster_size = false) {
    const auto launch = [&] { return cudaGraphLaunch(executable.get(), stream.get()); };
    CheckCuda(launch());
    CheckCuda(cudaDeviceSynchronize());
    std::vector<int> unmeasured = seen.ToHost();
    const bool is_refused = has_lost_cluster_size
                                ? !internal::RunsOnModel()
                                : unmeasured.at(1) > 1 && !internal::LacksCounters();
    if (is_refused) {
      EXPECT_THAT([&] { Measure(launch); }, FailsWith("a launch sets its cluster size"));
    } else {
      std::vector<int> expected = unmeasured;
      if (!internal::LacksCounters() && DirectLaunchSeemsCooperative()) expected.at(2) = 1;
      EXPECT_KERNEL_LAUNCHES(Measure(launch), 1);
      EXPECT_EQ(seen.ToHost(), expected) << "The measured launch had other attributes.";
    }
    return unmeasured;
  }

  // A stream keeps the grid barrier of its last cooperative launch, and later direct launches see
  // it. A graph's kernels do not, except under CUPTI, which runs them like direct launches.
  bool DirectLaunchSeemsCooperative() {
    CheckCuda(cudaLaunchKernel(DescribingKernel(), 1, 32, arguments.data(), 0, stream.get()));
    CheckCuda(cudaDeviceSynchronize());
    return seen.ToHost().at(2) == 1;
  }

  const Owned<cudaStream_t> stream = NewStream();
  const DeviceArray<int> seen{std::vector<int>(3)};
  int* data = seen.data();
  std::array<void*, 1> arguments = {&data};
  const cudaKernelNodeParams eight_blocks = {.func = const_cast<void*>(DescribingKernel()),
                                             .gridDim = 8,
                                             .blockDim = 32,
                                             .kernelParams = arguments.data()};
};

class ClusterNodes : public GraphNodes {
 protected:
  void SetUp() override {
    GraphNodes::SetUp();
    if (IsSkipped()) return;
    cudaFuncAttributes kernel{};
    CheckCuda(cudaFuncGetAttributes(&kernel, DescribingKernel()));
    if (kernel.ptxVersion < 90) GTEST_SKIP() << "Clusters need code for sm_90 or later.";
  }
};

TEST_F(GraphNodes, StayCooperativeWithNewParameters) {
  const Graph graph = CaptureWith({Cooperative()});
  const Executable executable = Instantiate(graph);
  CheckCuda(cudaGraphExecKernelNodeSetParams(executable.get(), NodeOf(graph), &eight_blocks));
  EXPECT_THAT(Seen(executable), ElementsAre(8, _, 1));

  const Executable earlier = Instantiate(graph);
  CheckCuda(cudaGraphKernelNodeSetParams(NodeOf(graph), &eight_blocks));
  EXPECT_THAT(Seen(earlier), ElementsAre(4, _, 1));
  EXPECT_THAT(Seen(Instantiate(graph)), ElementsAre(8, _, 1));
}

TEST_F(GraphNodes, AreNotCooperativeBecauseAnEarlierGraphWas) {
  EXPECT_THAT(Seen(Instantiate(CaptureWith({Cooperative()}))), ElementsAre(4, _, 1));
  EXPECT_THAT(Seen(Instantiate(CaptureWith({}))), ElementsAre(4, _, 0));
}

TEST_F(ClusterNodes, KeepTheirClusterSizeWithNewParameters) {
  const Graph graph = CaptureWith({ClustersOf(2)});
  const Executable executable = Instantiate(graph);
  CheckCuda(cudaGraphExecKernelNodeSetParams(executable.get(), NodeOf(graph), &eight_blocks));
  EXPECT_THAT(Seen(executable), ElementsAre(8, 2, 0));

  CheckCuda(cudaGraphKernelNodeSetParams(NodeOf(graph), &eight_blocks));
  EXPECT_THAT(Seen(Instantiate(graph)), ElementsAre(8, 2, 0));
}

TEST_F(ClusterNodes, TakeTheClusterSizeOfTheGraphThatUpdatesThem) {
  const Graph graph = CaptureWith({ClustersOf(2)});
  const Executable executable = Instantiate(graph);
  cudaGraphExecUpdateResultInfo info{};
  CheckCuda(cudaGraphExecUpdate(executable.get(), CaptureWith({ClustersOf(4)}).get(), &info));
  EXPECT_THAT(Seen(executable), ElementsAre(4, 4, 0));
  CheckCuda(cudaGraphExecKernelNodeSetParams(executable.get(), NodeOf(graph), &eight_blocks));
  EXPECT_THAT(Seen(executable), ElementsAre(8, 4, 0));
}

TEST_F(ClusterNodes, KeepTheirClusterSizeIfTheGraphThatUpdatesThemHasNone) {
  const Executable executable = Instantiate(CaptureWith({ClustersOf(2)}));
  cudaGraphExecUpdateResultInfo info{};
  CheckCuda(cudaGraphExecUpdate(executable.get(), CaptureWith({}).get(), &info));
  EXPECT_THAT(Seen(executable, /*has_lost_cluster_size=*/true), ElementsAre(4, 2, 0));
}

TEST_F(ClusterNodes, RefuseAGridThatTheirClustersDoNotDivide) {
  const Graph graph = CaptureWith({ClustersOf(2)});
  const Executable executable = Instantiate(graph);
  cudaKernelNodeParams three_blocks = eight_blocks;
  three_blocks.gridDim = 3;
  ExpectRefused(cudaGraphExecKernelNodeSetParams(executable.get(), NodeOf(graph), &three_blocks),
                cudaErrorInvalidClusterSize);
  EXPECT_THAT(Seen(executable), ElementsAre(4, 2, 0));
}

TEST_F(GraphNodes, CannotBecomeCooperativeOrStopBeingSo) {
  const Graph plain = CaptureWith({});
  const Graph cooperative = CaptureWith({Cooperative()});
  for (const auto& [from, to] : {std::pair(plain, cooperative), std::pair(cooperative, plain)}) {
    const Executable executable = Instantiate(from);
    cudaGraphExecUpdateResultInfo info{};
    ExpectRefused(cudaGraphExecUpdate(executable.get(), to.get(), &info),
                  cudaErrorGraphExecUpdateFailure);
    EXPECT_EQ(info.result, cudaGraphExecUpdateErrorAttributesChanged);
    EXPECT_EQ(info.errorNode, NodeOf(to));
    EXPECT_THAT(Seen(executable), ElementsAre(4, _, from == cooperative ? 1 : 0));
  }
}

TEST_F(GraphNodes, BelongToOneGraph) {
  const Graph graph = CaptureWith({});
  cudaGraph_t copy = nullptr;
  CheckCuda(cudaGraphClone(&copy, graph.get()));
  for (const Graph& other : {CaptureWith({}), Graph(copy, cudaGraphDestroy)}) {
    cudaGraphNode_t foreign = NodeOf(other);
    EXPECT_NE(foreign, NodeOf(graph));
    cudaGraphNode_t added = nullptr;
    ExpectRefused(cudaGraphAddEmptyNode(&added, graph.get(), &foreign, 1), cudaErrorInvalidValue);
    ExpectRefused(
        cudaGraphExecKernelNodeSetParams(Instantiate(graph).get(), foreign, &eight_blocks),
        cudaErrorInvalidValue);
  }
}

TEST_F(GraphNodes, AreADependencyOnlyOnce) {
  const Graph graph = CaptureWith({});
  const std::array twice = {NodeOf(graph), NodeOf(graph)};
  cudaGraphNode_t added = nullptr;
  ExpectRefused(cudaGraphAddEmptyNode(&added, graph.get(), twice.data(), twice.size()),
                cudaErrorInvalidValue);
}

}  // namespace
}  // namespace warpcheck::test

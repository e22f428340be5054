// Building, instantiating, updating and launching graphs. A node has to be added after those that
// it depends on.

#include <algorithm>

#include "model/api/serve.h"
#include "model/device/checked_launch.h"
#include "model/device/transfers.h"

namespace warpcheck::internal::model {
namespace {

void CreateGraph(Device& device, cudaGraph_t* graph, unsigned) {
  Put(graph, device.graphs.Add({}));
}

Graph CopyOf(const Graph& graph) {
  Require(!graph.AllocatesOrFrees(), cudaErrorNotSupported);
  return graph;
}

void CloneGraph(Device& device, cudaGraph_t* clone, cudaGraph_t graph) {
  Put(clone, device.graphs.Add(CopyOf(device.graphs[graph])));
}

void DestroyGraph(Device& device, cudaGraph_t graph) { device.graphs.Remove(graph); }

// What a cudaGraphNode_t stands for, all of which is packed into the handle's bits. A node has the
// same index in its graph and in that graph's instances.
struct NodeId {
  static constexpr std::uintptr_t kMostNodes = std::uintptr_t{1} << 24;

  static NodeId Of(cudaGraphNode_t node) {
    Require(node != nullptr);
    const auto bits = reinterpret_cast<std::uintptr_t>(node);
    const std::uintptr_t rest = bits / cudaGraphNodeTypeCount;
    return {.graph = reinterpret_cast<cudaGraph_t>(rest / kMostNodes),
            .index = rest % kMostNodes,
            .type = static_cast<cudaGraphNodeType>(bits % cudaGraphNodeTypeCount)};
  }

  cudaGraphNode_t Handle() const {
    Require(index < kMostNodes, cudaErrorMemoryAllocation);
    const std::uintptr_t rest = reinterpret_cast<std::uintptr_t>(graph) * kMostNodes + index;
    return reinterpret_cast<cudaGraphNode_t>(rest * cudaGraphNodeTypeCount + type);
  }

  cudaGraph_t graph;
  std::size_t index;
  cudaGraphNodeType type;
};

void GetNodeType(Device&, cudaGraphNode_t node, cudaGraphNodeType* type) {
  Put(type, NodeId::Of(node).type);
}

// Returns the node's index in `graph`, which is the graph `owner` or an instance of it. Refuses a
// node of any other graph.
std::size_t IndexIn(const Graph& graph, cudaGraph_t owner, cudaGraphNode_t node) {
  const NodeId name = NodeId::Of(node);
  Require(name.graph == owner && name.index < graph.nodes.size());
  return name.index;
}

void GetNodes(Device& device, cudaGraph_t handle, cudaGraphNode_t* nodes, std::size_t* count) {
  Require(count != nullptr);
  const std::vector<Graph::Node>& all = device.graphs[handle].nodes;
  for (std::size_t i = 0; nodes != nullptr && i < *count; ++i) {
    nodes[i] = i < all.size() ? NodeId{handle, i, all[i].type}.Handle() : nullptr;
  }
  *count = nodes == nullptr ? all.size() : std::min(*count, all.size());
}

void RunAll(const Graph& graph) {
  for (const Graph::Node& node : graph.nodes) {
    if (StickyStatus() == cudaSuccess) node.run();
  }
}

// `launch` gives the attributes, which the parameters of a node do not include.
Graph::Node PrepareKernelNode(Device& device, const cudaKernelNodeParams* node, Launch launch) {
  Require(node != nullptr);
  launch.grid = ToExtent(node->gridDim);
  launch.block = ToExtent(node->blockDim);
  launch.dynamic_shared_bytes = node->sharedMemBytes;
  if (node->extra == nullptr) return PrepareLaunch(device, node->func, launch, node->kernelParams);
  Require(node->kernelParams == nullptr);
  const Kernel& kernel = *device.KernelAt(node->func).kernel;
  return PrepareLaunch(device, node->func, launch, UnpackArguments(kernel, node->extra).data());
}

// Each of these gives a node, from the arguments that follow its dependencies.

Graph::Node EmptyNode(Device&) {
  return {cudaGraphNodeTypeEmpty, [] {}};
}

Graph::Node KernelNode(Device& device, const cudaKernelNodeParams* node) {
  return PrepareKernelNode(device, node, {});
}

template <auto kPrepare>
constexpr auto kCopyNode = [](Device& device, auto... arguments) -> Graph::Node {
  return {cudaGraphNodeTypeMemcpy, kPrepare(device, arguments...)};
};

Graph::Node FillNode(Device& device, const cudaMemsetParams* fill) {
  Require(fill != nullptr);
  const Box box = PitchedBox(fill->dst, fill->pitch, fill->width * fill->elementSize, fill->height);
  return {cudaGraphNodeTypeMemset, PrepareFill(device, box, fill->value, fill->elementSize)};
}

Graph::Node HostNode(Device&, const cudaHostNodeParams* node) {
  Require(node != nullptr && node->fn != nullptr);
  return {cudaGraphNodeTypeHost, [call = *node] { call.fn(call.userData); }};
}

Graph::Node ChildNode(Device& device, cudaGraph_t child) {
  return {cudaGraphNodeTypeGraph, [graph = CopyOf(device.graphs[child])] { RunAll(graph); }};
}

template <auto kMake>
constexpr auto kAddNode = [](Device& device, cudaGraphNode_t* node, cudaGraph_t handle,
                             const cudaGraphNode_t* dependencies, std::size_t count,
                             auto... arguments) {
  Graph& graph = device.graphs[handle];
  Require(node != nullptr && (dependencies != nullptr || count == 0));
  NodeIndices after;
  for (cudaGraphNode_t each : std::span(dependencies, count)) {
    const std::size_t index = IndexIn(graph, handle, each);
    Require(std::ranges::count(after, index) == 0);
    after.push_back(index);
  }
  Graph::Node added = kMake(device, arguments...);
  added.dependencies = std::move(after);
  *node = NodeId{handle, graph.nodes.size(), added.type}.Handle();
  graph.nodes.push_back(std::move(added));
};

void Instantiate(Device& device, cudaGraphExec_t* executable, cudaGraph_t handle,
                 unsigned long long flags) {
  Graph& graph = device.graphs[handle];
  Require(executable != nullptr);
  device.captures.RequireUnsafeCallIsAllowed();
  const auto instance = std::make_shared<Graph>(graph.instance.expired() ? graph : CopyOf(graph));
  graph.instance = instance;
  *executable = device.executable_graphs.Add(
      {.graph = instance,
       .source = handle,
       .frees_on_launch = (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0});
}

void InstantiateWithParams(Device& device, cudaGraphExec_t* executable, cudaGraph_t graph,
                           cudaGraphInstantiateParams* params) {
  Require(params != nullptr);
  Instantiate(device, executable, graph, params->flags);
  params->errNode_out = nullptr;
  params->result_out = cudaGraphInstantiateSuccess;
}

// As on a GPU, the node keeps its cluster size and whether it is cooperative.
void SetParameters(Device& device, Graph::Node& node, const cudaKernelNodeParams* params) {
  Require(node.type == cudaGraphNodeTypeKernel);
  const Launch& old = node.kernel->launch;
  Graph::Node updated =
      PrepareKernelNode(device, params, {.cluster = old.cluster, .cooperative = old.cooperative});
  updated.dependencies = std::move(node.dependencies);
  node = std::move(updated);
}

void SetKernelNode(Device& device, cudaGraphNode_t node, const cudaKernelNodeParams* params) {
  cudaGraph_t owner = NodeId::Of(node).graph;
  Graph& graph = device.graphs[owner];
  SetParameters(device, graph.nodes[IndexIn(graph, owner, node)], params);
}

void SetKernelNodeOfInstance(Device& device, cudaGraphExec_t handle, cudaGraphNode_t node,
                             const cudaKernelNodeParams* params) {
  const ExecutableGraph& executable = device.executable_graphs[handle];
  Graph& graph = *executable.graph;
  SetParameters(device, graph.nodes[IndexIn(graph, executable.source, node)], params);
}

[[noreturn]] void RefuseUpdate(cudaGraphExecUpdateResultInfo* result,
                               cudaGraphExecUpdateResult cause, cudaGraphNode_t node = nullptr) {
  Put(result, cudaGraphExecUpdateResultInfo{.result = cause, .errorNode = node});
  throw RefusedCall{cudaErrorGraphExecUpdateFailure};
}

void UpdateInstance(Device& device, cudaGraphExec_t executable, cudaGraph_t handle,
                    cudaGraphExecUpdateResultInfo* result) {
  Graph& graph = *device.executable_graphs[executable].graph;
  const Graph& other = device.graphs[handle];
  const std::optional<NodeIndices> counterparts = PairNodes(graph, other);
  if (!counterparts) RefuseUpdate(result, cudaGraphExecUpdateErrorTopologyChanged);
  std::vector<Graph::Node> updated;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const Graph::Node& old = graph.nodes[i];
    Graph::Node& node = updated.emplace_back(other.nodes[(*counterparts)[i]]);
    cudaGraphNode_t name = NodeId{handle, (*counterparts)[i], node.type}.Handle();
    if (node.type != old.type) RefuseUpdate(result, cudaGraphExecUpdateErrorNodeTypeChanged, name);
    if (node.type == cudaGraphNodeTypeKernel) {
      const Launch& before = old.kernel->launch;
      const Launch& after = node.kernel->launch;
      if (after.cooperative != before.cooperative) {
        RefuseUpdate(result, cudaGraphExecUpdateErrorAttributesChanged, name);
      }
      // As on a GPU, a node that names no cluster size leaves the old one in place.
      if (before.cluster && !after.cluster)
        node = WithCluster(device, *node.kernel, *before.cluster);
    }
    node.dependencies = old.dependencies;
  }
  Put(result, cudaGraphExecUpdateResultInfo{cudaGraphExecUpdateSuccess});
  graph.nodes = std::move(updated);
}

void LaunchGraph(Device& device, cudaGraphExec_t handle, cudaStream_t stream) {
  const ExecutableGraph executable = device.executable_graphs[handle];
  RequireNotCapturing(device.UseStream(stream));
  if (executable.frees_on_launch) {
    for (const Graph::Node& node : executable.graph->nodes) device.memory.Free(node.memory.get());
  }
  RequireNoKernelFault();
  RunAll(*executable.graph);
}

void DestroyExecutable(Device& device, cudaGraphExec_t executable) {
  device.executable_graphs.Remove(executable);
}

}  // namespace

std::vector<EntryPoint> GraphEntryPoints() {
  return {
      WARPCHECK_SERVE(cudaGraphCreate, CreateGraph),
      WARPCHECK_SERVE(cudaGraphClone, CloneGraph),
      WARPCHECK_SERVE(cudaGraphDestroy, DestroyGraph),
      WARPCHECK_SERVE(cudaGraphGetNodes, GetNodes),
      WARPCHECK_SERVE(cudaGraphNodeGetType, GetNodeType),
      WARPCHECK_SERVE(cudaGraphAddEmptyNode, kAddNode<EmptyNode>),
      WARPCHECK_SERVE(cudaGraphAddKernelNode, kAddNode<KernelNode>),
      WARPCHECK_SERVE(cudaGraphAddMemcpyNode, kAddNode<kCopyNode<PrepareVolumeCopy>>),
      WARPCHECK_SERVE(cudaGraphAddMemcpyNode1D, kAddNode<kCopyNode<PrepareLinearCopy>>),
      WARPCHECK_SERVE(cudaGraphAddMemsetNode, kAddNode<FillNode>),
      WARPCHECK_SERVE(cudaGraphAddHostNode, kAddNode<HostNode>),
      WARPCHECK_SERVE(cudaGraphAddChildGraphNode, kAddNode<ChildNode>),
      WARPCHECK_SERVE(cudaGraphInstantiate, Instantiate),
      WARPCHECK_SERVE(cudaGraphInstantiateWithFlags, Instantiate),
      WARPCHECK_SERVE(cudaGraphInstantiateWithParams, InstantiateWithParams),
      WARPCHECK_SERVE(cudaGraphKernelNodeSetParams, SetKernelNode),
      WARPCHECK_SERVE(cudaGraphExecKernelNodeSetParams, SetKernelNodeOfInstance),
      WARPCHECK_SERVE(cudaGraphExecUpdate, UpdateInstance),
      WARPCHECK_SERVE(cudaGraphUpload, kIgnore),
      WARPCHECK_SERVE(cudaGraphLaunch, LaunchGraph),
      WARPCHECK_SERVE(cudaGraphExecDestroy, DestroyExecutable),
  };
}

}  // namespace warpcheck::internal::model

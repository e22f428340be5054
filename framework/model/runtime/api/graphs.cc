// Graphs whose nodes are added after those that they depend on.

#include <algorithm>

#include <cuda.h>

#include "model/runtime/api/serve.h"
#include "model/runtime/launch.h"
#include "model/runtime/transfers.h"

namespace warpcheck::model {
namespace {

void Create(Device& device, cudaGraph_t* graph, unsigned) { Put(graph, device.graphs.Add({})); }

Graph CopyOf(const Graph& graph) {
  Require(!graph.AllocatesOrFrees(), cudaErrorNotSupported);
  return graph;
}

void Clone(Device& device, cudaGraph_t* clone, cudaGraph_t graph) {
  Put(clone, device.graphs.Add(CopyOf(device.graphs[graph])));
}

void Destroy(Device& device, cudaGraph_t graph) { device.graphs.Remove(graph); }

// A handle to a node is its place in the graph, which is the same in all that is made from it.
cudaGraphNode_t NodeHandle(std::size_t index, cudaGraphNodeType type) {
  return reinterpret_cast<cudaGraphNode_t>((index + 1) * cudaGraphNodeTypeCount + type);
}

void GetNodeType(Device&, cudaGraphNode_t node, cudaGraphNodeType* type) {
  Require(node != nullptr);
  Put(type, reinterpret_cast<std::uintptr_t>(node) % cudaGraphNodeTypeCount);
}

std::size_t IndexIn(const Graph& graph, cudaGraphNode_t node) {
  const std::size_t index = reinterpret_cast<std::uintptr_t>(node) / cudaGraphNodeTypeCount - 1;
  Require(index < graph.nodes.size() && NodeHandle(index, graph.nodes[index].type) == node);
  return index;
}

void GetNodes(Device& device, cudaGraph_t handle, cudaGraphNode_t* nodes, std::size_t* count) {
  Require(count != nullptr);
  const std::vector<Graph::Node>& all = device.graphs[handle].nodes;
  for (std::size_t i = 0; nodes != nullptr && i < *count; ++i) {
    nodes[i] = i < all.size() ? NodeHandle(i, all[i].type) : nullptr;
  }
  *count = nodes == nullptr ? all.size() : std::min(*count, all.size());
}

void RunAll(const Graph& graph) {
  for (const Graph::Node& node : graph.nodes) {
    if (StickyStatus() == cudaSuccess) node.run();
  }
}

// A pointer to each argument, from the list of keys and values that gives them all in one buffer.
std::vector<void*> Unpack(const Kernel& kernel, void** extra) {
  std::byte* buffer = nullptr;
  std::size_t bytes = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    Require(extra[1] != nullptr);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<std::byte*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = *static_cast<std::size_t*>(extra[1]);
  }
  std::vector<void*> arguments;
  for (const Parameter& parameter : kernel.parameters) {
    Require(buffer != nullptr && parameter.offset + parameter.size <= bytes);
    arguments.push_back(buffer + parameter.offset);
  }
  return arguments;
}

// Each of these gives the operation of a node, from the arguments that follow its dependencies.

Operation EmptyNode(Device&) {
  return [] {};
}

Operation KernelNode(Device& device, const cudaKernelNodeParams* node) {
  Require(node != nullptr);
  const Launch launch{.grid = ToExtent(node->gridDim),
                      .block = ToExtent(node->blockDim),
                      .dynamic_shared_bytes = node->sharedMemBytes};
  if (node->extra == nullptr) return PrepareLaunch(device, node->func, launch, node->kernelParams);
  Require(node->kernelParams == nullptr);
  const Kernel& kernel = *device.FunctionAt(node->func).kernel;
  return PrepareLaunch(device, node->func, launch, Unpack(kernel, node->extra).data());
}

Operation FillNode(Device& device, const cudaMemsetParams* fill) {
  Require(fill != nullptr);
  const Box box = Rows(fill->dst, fill->pitch, fill->width * fill->elementSize, fill->height);
  return PrepareFill(device, box, fill->value, fill->elementSize);
}

Operation HostNode(Device&, const cudaHostNodeParams* node) {
  Require(node != nullptr && node->fn != nullptr);
  return [call = *node] { call.fn(call.userData); };
}

Operation ChildNode(Device& device, cudaGraph_t child) {
  return [graph = CopyOf(device.graphs[child])] { RunAll(graph); };
}

template <cudaGraphNodeType kType, auto kPrepare>
constexpr auto kAddNode = [](Device& device, cudaGraphNode_t* node, cudaGraph_t handle,
                             const cudaGraphNode_t* dependencies, std::size_t count,
                             auto... arguments) {
  Graph& graph = device.graphs[handle];
  Require(node != nullptr && (dependencies != nullptr || count == 0));
  NodeIndices after;
  for (cudaGraphNode_t each : std::span(dependencies, count)) after.push_back(IndexIn(graph, each));
  graph.nodes.push_back({kType, kPrepare(device, arguments...), std::move(after)});
  *node = NodeHandle(graph.nodes.size() - 1, kType);
};

constexpr auto kAddEmptyNode = kAddNode<cudaGraphNodeTypeEmpty, EmptyNode>;
constexpr auto kAddKernelNode = kAddNode<cudaGraphNodeTypeKernel, KernelNode>;
constexpr auto kAddCopyNode = kAddNode<cudaGraphNodeTypeMemcpy, PrepareVolumeCopy>;
constexpr auto kAddLinearCopyNode = kAddNode<cudaGraphNodeTypeMemcpy, PrepareLinearCopy>;
constexpr auto kAddFillNode = kAddNode<cudaGraphNodeTypeMemset, FillNode>;
constexpr auto kAddHostNode = kAddNode<cudaGraphNodeTypeHost, HostNode>;
constexpr auto kAddChildNode = kAddNode<cudaGraphNodeTypeGraph, ChildNode>;

void Instantiate(Device& device, cudaGraphExec_t* executable, cudaGraph_t handle,
                 unsigned long long flags) {
  Graph& graph = device.graphs[handle];
  Require(executable != nullptr);
  device.captures.RequireUnsafeCallIsAllowed();
  const auto instance = std::make_shared<Graph>(graph.instance.expired() ? graph : CopyOf(graph));
  graph.instance = instance;
  *executable = device.executable_graphs.Add(
      {instance, (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0});
}

void InstantiateWithParams(Device& device, cudaGraphExec_t* executable, cudaGraph_t graph,
                           cudaGraphInstantiateParams* params) {
  Require(params != nullptr);
  Instantiate(device, executable, graph, params->flags);
  params->errNode_out = nullptr;
  params->result_out = cudaGraphInstantiateSuccess;
}

void SetKernelNode(Device& device, cudaGraphExec_t executable, cudaGraphNode_t handle,
                   const cudaKernelNodeParams* params) {
  Graph& graph = *device.executable_graphs[executable].graph;
  Graph::Node& node = graph.nodes[IndexIn(graph, handle)];
  Require(node.type == cudaGraphNodeTypeKernel);
  node.run = KernelNode(device, params);
}

[[noreturn]] void RefuseUpdate(cudaGraphExecUpdateResultInfo* result,
                               cudaGraphExecUpdateResult cause) {
  Put(result, cudaGraphExecUpdateResultInfo{cause});
  throw Refusal{cudaErrorGraphExecUpdateFailure};
}

void Update(Device& device, cudaGraphExec_t executable, cudaGraph_t handle,
            cudaGraphExecUpdateResultInfo* result) {
  Graph& graph = *device.executable_graphs[executable].graph;
  const Graph& other = device.graphs[handle];
  const std::optional<NodeIndices> counterparts = PairNodes(graph, other);
  if (!counterparts) RefuseUpdate(result, cudaGraphExecUpdateErrorTopologyChanged);
  std::vector<Graph::Node> updated;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    Graph::Node& node = updated.emplace_back(other.nodes[(*counterparts)[i]]);
    if (node.type != graph.nodes[i].type) {
      RefuseUpdate(result, cudaGraphExecUpdateErrorNodeTypeChanged);
    }
    node.dependencies = graph.nodes[i].dependencies;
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
      WARPCHECK_SERVE(cudaGraphCreate, Create),
      WARPCHECK_SERVE(cudaGraphClone, Clone),
      WARPCHECK_SERVE(cudaGraphDestroy, Destroy),
      WARPCHECK_SERVE(cudaGraphGetNodes, GetNodes),
      WARPCHECK_SERVE(cudaGraphNodeGetType, GetNodeType),
      WARPCHECK_SERVE(cudaGraphAddEmptyNode, kAddEmptyNode),
      WARPCHECK_SERVE(cudaGraphAddKernelNode, kAddKernelNode),
      WARPCHECK_SERVE(cudaGraphAddMemcpyNode, kAddCopyNode),
      WARPCHECK_SERVE(cudaGraphAddMemcpyNode1D, kAddLinearCopyNode),
      WARPCHECK_SERVE(cudaGraphAddMemsetNode, kAddFillNode),
      WARPCHECK_SERVE(cudaGraphAddHostNode, kAddHostNode),
      WARPCHECK_SERVE(cudaGraphAddChildGraphNode, kAddChildNode),
      WARPCHECK_SERVE(cudaGraphInstantiate, Instantiate),
      WARPCHECK_SERVE(cudaGraphInstantiateWithFlags, Instantiate),
      WARPCHECK_SERVE(cudaGraphInstantiateWithParams, InstantiateWithParams),
      WARPCHECK_SERVE(cudaGraphExecKernelNodeSetParams, SetKernelNode),
      WARPCHECK_SERVE(cudaGraphExecUpdate, Update),
      WARPCHECK_SERVE(cudaGraphUpload, kIgnore),
      WARPCHECK_SERVE(cudaGraphLaunch, LaunchGraph),
      WARPCHECK_SERVE(cudaGraphExecDestroy, DestroyExecutable),
  };
}

}  // namespace warpcheck::model

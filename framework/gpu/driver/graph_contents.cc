#include "gpu/driver/graph_contents.h"

#include <algorithm>
#include <iterator>

#include <warpcheck/error.h>

#include "gpu/driver/launches.h"

namespace warpcheck::internal::gpu {
namespace {

constexpr std::string_view kReadGraph = "read a CUDA graph";

LaunchShape ShapeOfNode(const Driver& driver, CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS params{};
  Check(driver, driver.cuGraphKernelNodeGetParams(node, &params), kReadGraph);
  return ShapeOf(params.func != nullptr ? params.func : reinterpret_cast<CUfunction>(params.kern),
                 params, params);
}

bool NodeSetsClusterSize(const Driver& driver, CUgraphNode node) {
  constexpr int kFirstWithClusters = 90;
  CUfunction function = AsFunction(driver, ShapeOfNode(driver, node).function);
  if (FunctionAttribute(driver, function, CU_FUNC_ATTRIBUTE_BINARY_VERSION) < kFirstWithClusters)
    return false;
  CUkernelNodeAttrValue value{};
  Check(driver,
        driver.cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value),
        kReadGraph);
  return value.clusterDim.x * value.clusterDim.y * value.clusterDim.z > 1 &&
         FunctionAttribute(driver, function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH) == 0;
}

// While it is counted, such a node runs with its first parameters, whatever a kernel has set.
void RejectDeviceUpdates(const Driver& driver, CUgraphNode node) {
  CUkernelNodeAttrValue value{};
  const CUresult status = driver.cuGraphKernelNodeGetAttribute(
      node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value);
  Check(driver, status, kReadGraph);
  if (value.deviceUpdatableKernelNode.deviceUpdatable == 0) return;
  throw Error(
      "Could not count a CUDA graph with a device-updatable node: counting would undo the updates. "
      "Launch its kernels directly.");
}

void AddCopyNode(const Driver& driver, CUgraphNode node, Transfers& transfers) {
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE, .dstMemoryType = CU_MEMORYTYPE_DEVICE};
  if (driver.cuGraphMemcpyNodeGetParams(node, &copy) == CUDA_SUCCESS) {
    transfers.bytes_copied += copy.WidthInBytes * copy.Height * copy.Depth;
  } else {
    transfers.uncounted_call = "a graph's copy node";
  }
}

void AddMemsetNode(const Driver& driver, CUgraphNode node, Transfers& transfers) {
  CUDA_MEMSET_NODE_PARAMS fill{};
  if (driver.cuGraphMemsetNodeGetParams(node, &fill) == CUDA_SUCCESS) {
    transfers.bytes_set += fill.elementSize * fill.width * fill.height;
  } else {
    transfers.uncounted_call = "a graph's memset node";
  }
}

void AddNodes(const Driver& driver, CUgraph graph, const std::set<CUgraphNode>& disabled,
              GraphContents& contents) {
  for (CUgraphNode node : Nodes(driver, graph)) {
    if (disabled.contains(node)) continue;
    CUgraphNodeType type{};
    Check(driver, driver.cuGraphNodeGetType(node, &type), kReadGraph);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      RejectDeviceUpdates(driver, node);
      const LaunchShape shape = ShapeOfNode(driver, node);
      AddLaunch(driver, shape, /*in_graph=*/true, contents.launches);
      contents.functions.insert(shape.function);
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      CUgraph child = nullptr;
      Check(driver, driver.cuGraphChildGraphNodeGetGraph(node, &child), kReadGraph);
      AddNodes(driver, child, disabled, contents);
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET) {
      contents.moves_memory = true;
      const auto add = type == CU_GRAPH_NODE_TYPE_MEMCPY ? AddCopyNode : AddMemsetNode;
      add(driver, node, contents.transfers);
    } else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
      contents.allocates = true;
    } else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
      throw Error(
          "Could not count a CUDA graph with a conditional node: the host cannot see which of its "
          "kernels run. Measure the node's body as a graph of its own.");
    }
  }
}

}  // namespace

std::vector<bool> SetsClusterSizes(const Driver& driver, CUgraph graph) {
  std::vector<bool> sets;
  for (CUgraphNode node : Nodes(driver, graph)) {
    CUgraphNodeType type{};
    Check(driver, driver.cuGraphNodeGetType(node, &type), kReadGraph);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) sets.push_back(NodeSetsClusterSize(driver, node));
    if (type != CU_GRAPH_NODE_TYPE_GRAPH) continue;
    CUgraph child = nullptr;
    Check(driver, driver.cuGraphChildGraphNodeGetGraph(node, &child), kReadGraph);
    std::ranges::copy(SetsClusterSizes(driver, child), std::back_inserter(sets));
  }
  return sets;
}

std::vector<CUgraphNode> Nodes(const Driver& driver, CUgraph graph) {
  std::size_t count = 0;
  Check(driver, driver.cuGraphGetNodes(graph, nullptr, &count), kReadGraph);
  std::vector<CUgraphNode> nodes(count);
  if (count != 0) Check(driver, driver.cuGraphGetNodes(graph, nodes.data(), &count), kReadGraph);
  return nodes;
}

GraphContents ReadGraph(const Driver& driver, CUgraph graph,
                        const std::set<CUgraphNode>& disabled) {
  GraphContents contents;
  AddNodes(driver, graph, disabled, contents);
  return contents;
}

}  // namespace warpcheck::internal::gpu

// Graphs. The driver describes a node with structures of its own, and otherwise does what the
// runtime does.

#include "model/driver_api/forward.h"
#include "model/driver_api/transfer_calls.h"

namespace warpcheck::internal::model {
namespace {

cudaKernelNodeParams ToRuntimeKernelNode(const CUDA_KERNEL_NODE_PARAMS* node) {
  Require(node != nullptr);
  return {.func = node->func != nullptr ? static_cast<void*>(node->func) : node->kern,
          .gridDim = {node->gridDimX, node->gridDimY, node->gridDimZ},
          .blockDim = {node->blockDimX, node->blockDimY, node->blockDimZ},
          .sharedMemBytes = node->sharedMemBytes,
          .kernelParams = node->kernelParams,
          .extra = node->extra};
}

void AddKernelNode(Device& device, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                   std::size_t count, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const cudaKernelNodeParams same = ToRuntimeKernelNode(parameters);
  WARPCHECK_RUNTIME(cudaGraphAddKernelNode)(device, node, graph, after, count, &same);
}

void UpdateKernelNode(Device& device, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const cudaKernelNodeParams same = ToRuntimeKernelNode(parameters);
  WARPCHECK_RUNTIME(cudaGraphKernelNodeSetParams)(device, node, &same);
}

void UpdateKernelNodeOfInstance(Device& device, CUgraphExec instance, CUgraphNode node,
                                const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const cudaKernelNodeParams same = ToRuntimeKernelNode(parameters);
  WARPCHECK_RUNTIME(cudaGraphExecKernelNodeSetParams)(device, instance, node, &same);
}

void AddCopyNode(Device& device, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                 std::size_t count, const CUDA_MEMCPY3D* copy, CUcontext) {
  const cudaMemcpy3DParms same = ToRuntimeCopy(device, copy);
  WARPCHECK_RUNTIME(cudaGraphAddMemcpyNode)(device, node, graph, after, count, &same);
}

void AddFillNode(Device& device, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                 std::size_t count, const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext) {
  Require(fill != nullptr);
  const cudaMemsetParams same{.dst = AsArgument<void*>(fill->dst),
                              .pitch = fill->pitch,
                              .value = fill->value,
                              .elementSize = fill->elementSize,
                              .width = fill->width,
                              .height = fill->height};
  WARPCHECK_RUNTIME(cudaGraphAddMemsetNode)(device, node, graph, after, count, &same);
}

// The structures of these calls are laid out alike in both APIs.
static_assert(sizeof(CUDA_HOST_NODE_PARAMS) == sizeof(cudaHostNodeParams));
static_assert(sizeof(CUDA_GRAPH_INSTANTIATE_PARAMS) == sizeof(cudaGraphInstantiateParams));
static_assert(sizeof(CUgraphExecUpdateResultInfo) == sizeof(cudaGraphExecUpdateResultInfo));

}  // namespace

std::vector<EntryPoint> GraphCalls() {
  return {
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuGraphCreate, cudaGraphCreate),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuGraphClone, cudaGraphClone),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuGraphDestroy, cudaGraphDestroy),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuGraphGetNodes, cudaGraphGetNodes),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuGraphNodeGetType, cudaGraphNodeGetType),
      WARPCHECK_FORWARD(cuGraphAddEmptyNode, cudaGraphAddEmptyNode),
      WARPCHECK_FORWARD(cuGraphAddHostNode, cudaGraphAddHostNode),
      WARPCHECK_FORWARD(cuGraphAddChildGraphNode, cudaGraphAddChildGraphNode),
      WARPCHECK_SERVE(cuGraphAddKernelNode, AddKernelNode),
      WARPCHECK_SERVE(cuGraphAddMemcpyNode, AddCopyNode),
      WARPCHECK_SERVE(cuGraphAddMemsetNode, AddFillNode),
      WARPCHECK_SERVE(cuGraphKernelNodeSetParams, UpdateKernelNode),
      WARPCHECK_SERVE(cuGraphExecKernelNodeSetParams, UpdateKernelNodeOfInstance),
      WARPCHECK_FORWARD(cuGraphInstantiateWithFlags, cudaGraphInstantiateWithFlags),
      WARPCHECK_FORWARD(cuGraphInstantiateWithParams, cudaGraphInstantiateWithParams),
      WARPCHECK_FORWARD(cuGraphExecUpdate, cudaGraphExecUpdate),
      WARPCHECK_SERVE(cuGraphUpload, kIgnore),
      WARPCHECK_FORWARD(cuGraphLaunch, cudaGraphLaunch),
      WARPCHECK_FORWARD_NEEDING(kInitialisation, cuGraphExecDestroy, cudaGraphExecDestroy),
  };
}

}  // namespace warpcheck::internal::model

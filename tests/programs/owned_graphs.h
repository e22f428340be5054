// CUDA graphs that destroy themselves.

#pragma once

#include <functional>
#include <vector>

#include "programs/program_test.h"

namespace warpcheck::test {

using Graph = Owned<cudaGraph_t>;
using Executable = Owned<cudaGraphExec_t>;

inline Graph EmptyGraph() {
  cudaGraph_t graph = nullptr;
  CheckCuda(cudaGraphCreate(&graph, 0));
  return {graph, cudaGraphDestroy};
}

inline Graph CaptureGraph(cudaStream_t stream, const std::function<void()>& work,
                          cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  CheckCuda(cudaStreamBeginCapture(stream, mode));
  work();
  cudaGraph_t graph = nullptr;
  CheckCuda(cudaStreamEndCapture(stream, &graph));
  return {graph, cudaGraphDestroy};
}

inline cudaGraphNode_t AddKernel(cudaGraph_t graph, const cudaKernelNodeParams& parameters,
                                 const std::vector<cudaGraphNode_t>& after = {}) {
  cudaGraphNode_t node = nullptr;
  CheckCuda(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &parameters));
  return node;
}

inline Executable Instantiate(const Graph& graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable = nullptr;
  CheckCuda(cudaGraphInstantiate(&executable, graph.get(), flags));
  return {executable, cudaGraphExecDestroy};
}

}  // namespace warpcheck::test

#include "gpu/watch/graph_twins.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <cupti.h>
#include <fmt/core.h>

#include <warpcheck/error.h>

namespace warpcheck::internal::gpu {
namespace {

constexpr std::string_view kCopyGraph = "copy a CUDA graph";

[[noreturn]] void ThrowCannotFollow(std::string_view what) {
  throw Error(fmt::format(
      "Could not count a CUDA graph after {}, which warpcheck cannot repeat on its copy of the "
      "graph. Make the change in the graph itself, and instantiate that again.",
      what));
}

bool HasAny(const std::vector<bool>& flags) { return std::ranges::count(flags, true) != 0; }

std::vector<std::vector<std::size_t>> Dependencies(const Driver& driver, CUgraph graph) {
  const std::vector<CUgraphNode> nodes = Nodes(driver, graph);
  std::map<CUgraphNode, std::size_t> indices;
  for (CUgraphNode node : nodes) indices.emplace(node, indices.size());
  std::vector<CUgraphNode> found(nodes.size());
  std::vector<CUgraphEdgeData> edges(nodes.size());
  std::vector<std::vector<std::size_t>> dependencies;
  for (CUgraphNode node : nodes) {
    std::size_t count = found.size();
    Check(driver, driver.cuGraphNodeGetDependencies_v2(node, found.data(), edges.data(), &count),
          kCopyGraph);
    std::vector<std::size_t>& own = dependencies.emplace_back();
    for (std::size_t i = 0; i < count; ++i) own.push_back(indices[found[i]]);
  }
  return dependencies;
}

}  // namespace

void GraphTwins::FollowChange(const DriverCall& call) {
  // Every such function begins with the instantiated graph.
  const auto followed = followed_.find(call.As<cuGraphExecDestroy_params>().hGraphExec);
  if (followed == followed_.end()) return;
  if (call.function == "cuGraphExecDestroy") {
    followed_.erase(followed);
    return;
  }
  try {
    Update(call, followed->second);
  } catch (const Error& error) {
    followed->second.problem = error.what();
  }
}

void GraphTwins::FollowInstantiation(const DriverCall& call, bool is_patched) {
  // Every way to instantiate begins with the same two parameters.
  const auto& params = call.As<cuGraphInstantiateWithFlags_params>();
  CUgraph graph = params.hGraph;
  FollowedGraph& followed =
      followed_[*params.phGraphExec] = {.context = call.context, .is_patched = is_patched};
  try {
    followed.nodes = Nodes(driver_, graph);
    followed.dependencies = Dependencies(driver_, graph);
    Copy(followed, graph);
  } catch (const Error& error) {
    followed.problem = error.what();
  }
}

void GraphTwins::Copy(FollowedGraph& followed, CUgraph graph) const {
  // A node that is updated from one with no cluster size keeps its own, which the copy would lack.
  std::vector<bool> sets = SetsClusterSizes(driver_, graph);
  if (!std::ranges::equal(followed.sets_cluster_sizes, sets, std::less_equal()) &&
      HasAny(followed.sets_cluster_sizes)) {
    ThrowCannotFollow("an update with no cluster size where a launch sets its cluster size");
  }
  followed.sets_cluster_sizes = std::move(sets);
  followed.copied_nodes.clear();
  if (driver_.cuGraphClone(&followed.copy, graph) != CUDA_SUCCESS) {
    // It allocates memory, say. It can still be counted in the run that instantiates it.
    followed.copy = nullptr;
    followed.contents = ReadGraph(driver_, graph, {});
    return;
  }
  followed.destroy_copy = Cleanup([this, copy = followed.copy] { driver_.cuGraphDestroy(copy); });
  for (CUgraphNode node : Nodes(driver_, graph)) {
    Check(
        driver_,
        driver_.cuGraphNodeFindInClone(&followed.copied_nodes.emplace_back(), node, followed.copy),
        kCopyGraph);
  }
}

CUgraphNode GraphTwins::CopyOf(const FollowedGraph& followed, CUgraphNode node) {
  const std::size_t index = std::ranges::find(followed.nodes, node) - followed.nodes.begin();
  if (index >= followed.copied_nodes.size()) ThrowCannotFollow("an update to one of its nodes");
  return followed.copied_nodes[index];
}

void GraphTwins::Update(const DriverCall& call, FollowedGraph& followed) const {
  followed.contents.reset();
  followed.is_patched = false;
  DestroyTwin(followed);
  const auto repeat = [&](auto set, CUgraphNode node, auto params) {
    Check(driver_, set(CopyOf(followed, node), params), kCopyGraph);
  };
  const std::string_view function = call.function;
  if (function == "cuGraphExecUpdate" || function == "cuGraphExecUpdate_v2") {
    CUgraph graph = call.As<cuGraphExecUpdate_v2_params>().hGraph;
    followed.problem.clear();
    Copy(followed, graph);
    // The driver pairs nodes by their edges. Only if those agree is that the order of creation.
    if (Dependencies(driver_, graph) != followed.dependencies) followed.copied_nodes.clear();
  } else if (function == "cuGraphNodeSetEnabled") {
    const auto& params = call.As<cuGraphNodeSetEnabled_params>();
    CopyOf(followed, params.hNode);
    followed.disabled.erase(params.hNode);
    if (params.isEnabled == 0) followed.disabled.insert(params.hNode);
  } else if (function == "cuGraphExecKernelNodeSetParams_v2") {
    const auto& params = call.As<cuGraphExecKernelNodeSetParams_v2_params>();
    repeat(driver_.cuGraphKernelNodeSetParams, params.hNode, params.nodeParams);
  } else if (function == "cuGraphExecMemcpyNodeSetParams") {
    const auto& params = call.As<cuGraphExecMemcpyNodeSetParams_params>();
    repeat(driver_.cuGraphMemcpyNodeSetParams, params.hNode, params.copyParams);
  } else if (function == "cuGraphExecMemsetNodeSetParams") {
    const auto& params = call.As<cuGraphExecMemsetNodeSetParams_params>();
    repeat(driver_.cuGraphMemsetNodeSetParams, params.hNode, params.memsetParams);
  } else if (function == "cuGraphExecHostNodeSetParams") {
    const auto& params = call.As<cuGraphExecHostNodeSetParams_params>();
    repeat(driver_.cuGraphHostNodeSetParams, params.hNode, params.nodeParams);
  } else if (function == "cuGraphExecNodeSetParams") {
    const auto& params = call.As<cuGraphExecNodeSetParams_params>();
    repeat(driver_.cuGraphNodeSetParams, params.hNode, params.nodeParams);
  } else {
    ThrowCannotFollow(function);
  }
}

GraphTwins::FollowedGraph& GraphTwins::Countable(CUgraphExec exec) {
  const auto found = followed_.find(exec);
  if (found == followed_.end()) {
    throw Error(
        "Could not count a CUDA graph that was instantiated before warpcheck started. Instantiate "
        "it in the test, its fixture or the measured work.");
  }
  FollowedGraph& followed = found->second;
  if (!followed.problem.empty()) throw Error(followed.problem);
  if (HasAny(followed.sets_cluster_sizes) && quirks_.loses_cluster_sizes) {
    throw Error(
        "Could not count a CUDA graph in which a launch sets its cluster size: CUPTI would run the "
        "blocks without their clusters. Launch that kernel directly, or declare its size with "
        "__cluster_dims__.");
  }
  return followed;
}

std::set<CUgraphNode> GraphTwins::DisabledInCopy(const FollowedGraph& followed) {
  std::set<CUgraphNode> disabled;
  for (CUgraphNode node : followed.disabled) disabled.insert(CopyOf(followed, node));
  return disabled;
}

GraphContents GraphTwins::Contents(CUgraphExec exec) {
  FollowedGraph& followed = Countable(exec);
  if (!followed.contents)
    followed.contents = ReadGraph(driver_, followed.copy, DisabledInCopy(followed));
  return *followed.contents;
}

CUgraphExec GraphTwins::Twin(CUgraphExec exec, CUstream stream) {
  FollowedGraph& followed = Countable(exec);
  if (followed.copy == nullptr) {
    if (followed.is_patched || !quirks_.faults_if_patched_later) return exec;
    throw Error(
        "Could not count a CUDA graph that cannot be copied, such as one that allocates memory. It "
        "is counted only if it is instantiated inside the measured work.");
  }
  const Queue queue(stream, std::this_thread::get_id());
  const std::optional<Queue> last_queue = std::exchange(followed.last_queue, queue);
  if (followed.twin != nullptr) return followed.twin;
  // Launches of one graph never overlap, but those of a twin and its replacement could.
  if (last_queue.value_or(queue) != queue) Check(driver_, driver_.cuCtxSynchronize(), kCopyGraph);
  CUgraphExec twin = nullptr;
  Check(driver_, driver_.cuGraphInstantiateWithFlags(&twin, followed.copy, 0), kCopyGraph);
  followed.destroy_twin = Cleanup([this, twin] { driver_.cuGraphExecDestroy(twin); });
  for (CUgraphNode node : DisabledInCopy(followed)) {
    Check(driver_, driver_.cuGraphNodeSetEnabled(twin, node, 0), kCopyGraph);
  }
  return followed.twin = twin;
}

void GraphTwins::DestroyTwin(FollowedGraph& followed) {
  followed.twin = nullptr;
  followed.destroy_twin = {};
}

void GraphTwins::DestroyTwins() {
  for (auto& [exec, followed] : followed_) {
    DestroyTwin(followed);
    followed.last_queue.reset();
    followed.is_patched = false;
  }
}

void GraphTwins::ForgetContext(CUcontext context) {
  for (auto& [exec, followed] : followed_) {
    if (followed.context != context) continue;
    // The driver is in the middle of destroying them.
    followed.destroy_copy.Cancel();
    followed.destroy_twin.Cancel();
  }
  std::erase_if(followed_, [&](const auto& item) { return item.second.context == context; });
}

}  // namespace warpcheck::internal::gpu

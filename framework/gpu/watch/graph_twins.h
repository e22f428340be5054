// Makes CUDA graphs countable, whenever they were instantiated.

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "gpu/driver/cleanup.h"
#include "gpu/driver/graph_contents.h"
#include "gpu/watch/driver_call.h"

namespace warpcheck::internal::gpu {

// Where NVIDIA's two tools for patching kernels differ about graphs.
struct GraphQuirks {
  // It runs a graph's kernel without the cluster size that the launch has set.
  bool loses_cluster_sizes = false;
  // A graph faults if its kernels were patched after it was instantiated. Otherwise such a graph
  // only goes uncounted.
  bool faults_if_patched_later = false;
};

// A graph's kernels are counted only if they were patched when the graph was instantiated, and that
// may have been before counting began. This class keeps a copy of every instantiated graph, repeats
// each update on it, and supplies a fresh twin to launch in the original's place.
// It is not thread-safe.
class GraphTwins {
 public:
  GraphTwins(const Driver& driver, GraphQuirks quirks) : driver_(driver), quirks_(quirks) {}

  // Call these when a function has instantiated a graph, or has changed or destroyed such a one.
  void FollowInstantiation(const DriverCall& call, bool is_patched);
  void FollowChange(const DriverCall& call);

  // Returns what the graph launches. Throws an Error if there is no telling.
  GraphContents Contents(CUgraphExec exec);

  // Returns what to launch in a graph's place. That is the graph itself if it could not be copied,
  // or an Error if it would then fault.
  CUgraphExec Twin(CUgraphExec exec, CUstream stream);

  // A twin belongs to one run, since it is patched or not according to that run.
  void DestroyTwins();

  void ForgetContext(CUcontext context);

 private:
  // Where a launch goes. It includes the thread, since every thread's default stream has the same
  // handle.
  using Queue = std::pair<CUstream, std::thread::id>;

  // What is known of one of the user's instantiated graphs. `copy` is a graph of our own, which is
  // kept up to date with it, and `twin` is this run's instance of that copy.
  struct FollowedGraph {
    CUcontext context = nullptr;
    std::vector<CUgraphNode> nodes;                      // The user's, by which updates name them.
    std::vector<std::vector<std::size_t>> dependencies;  // Of each node, as indices.
    CUgraph copy = nullptr;
    Cleanup destroy_copy;
    std::vector<CUgraphNode> copied_nodes;
    std::set<CUgraphNode> disabled;  // Of the user's nodes.
    std::optional<GraphContents> contents;
    CUgraphExec twin = nullptr;
    Cleanup destroy_twin;
    std::optional<Queue> last_queue;       // Where the twin was last launched in this run.
    std::vector<bool> sets_cluster_sizes;  // As SetsClusterSizes gives it.
    bool is_patched = false;  // Its kernels have been patched since before it was made.
    std::string problem;      // Why it cannot be counted, if it cannot.
  };

  void Copy(FollowedGraph& followed, CUgraph graph) const;
  void Update(const DriverCall& call, FollowedGraph& followed) const;
  FollowedGraph& Countable(CUgraphExec exec);
  static void DestroyTwin(FollowedGraph& followed);
  static std::set<CUgraphNode> DisabledInCopy(const FollowedGraph& followed);
  static CUgraphNode CopyOf(const FollowedGraph& followed, CUgraphNode node);

  const Driver& driver_;
  const GraphQuirks quirks_;
  std::map<CUgraphExec, FollowedGraph> followed_;
};

}  // namespace warpcheck::internal::gpu

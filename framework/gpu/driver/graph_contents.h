// Reads a CUDA graph through the driver: its nodes, and what they launch.

#pragma once

#include <set>
#include <vector>

#include <warpcheck/measurement.h>

#include "gpu/driver/driver.h"
#include "gpu/driver/launch_totals.h"

namespace warpcheck::internal::gpu {

// What one launch of a graph does.
struct GraphContents {
  Launches launches;
  std::set<CUfunction> functions;  // Of those launches. As in LaunchShape, any may be a CUkernel.
  bool moves_memory = false;       // It has copy or memset nodes.
  Transfers transfers;             // What those move.
  bool allocates = false;  // It has nodes that allocate or free memory, and so cannot be copied.
};

// Returns the graph's own nodes, without those of its child graphs.
std::vector<CUgraphNode> Nodes(const Driver& driver, CUgraph graph);

// Sums up the graph and its child graphs, leaving out the disabled nodes. Throws an Error if the
// launches depend on what the device does, as they do with a conditional node.
GraphContents ReadGraph(const Driver& driver, CUgraph graph, const std::set<CUgraphNode>& disabled);

// For each kernel node, those of child graphs included, whether it gets its cluster size from its
// launch, rather than from __cluster_dims__.
std::vector<bool> SetsClusterSizes(const Driver& driver, CUgraph graph);

}  // namespace warpcheck::internal::gpu

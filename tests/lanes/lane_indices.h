// The indices that the lanes of one warp use.

#pragma once

#include <functional>
#include <vector>

#include "support/device_array.h"

namespace warpcheck::test {

inline constexpr int kWarpLanes = 32;
inline constexpr int kInactive = -1;

// Gives a lane's index, or kInactive.
using IndexOfLane = std::function<int(int lane)>;

inline DeviceArray<int> LaneIndices(const IndexOfLane& index_of) {
  std::vector<int> indices(kWarpLanes);
  for (int lane = 0; lane < kWarpLanes; ++lane) indices[lane] = index_of(lane);
  return DeviceArray(indices);
}

inline int Consecutive(int lane) { return lane; }
inline int AllTheSame(int /*lane*/) { return 0; }
inline int OnlyTheFirst(int lane) { return lane == 0 ? 0 : kInactive; }
inline int InPairs(int lane) { return lane / 2; }

}  // namespace warpcheck::test

// The kernels on which the simulated caches are compared with a GPU. README.md, in the folder
// above, says how they are recorded and compared.

#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "support/device_array.h"

namespace warpcheck::test::caches {

inline constexpr std::size_t kKiB = 1 << 10;
inline constexpr std::size_t kMiB = 1 << 20;

inline constexpr const char* kL2Reads = "l2_read_transactions";
inline constexpr const char* kDramReads = "dram_read_transactions";

// Launches the kernels of a case, and owns their memory. It may be run many times.
using Work = std::function<void()>;

// The simulation was fitted to the tuning cases alone. The others tell how well it predicts.
enum class Set { kTuning, kHeldOut };

struct Case {
  std::string name;
  Set set = Set::kTuning;
  std::function<Work()> prepare;
  // For the bad half of a pair, the metric by which it is worse than the case just before it.
  const char* worse_by = nullptr;
  bool warm_cache = false;
};

std::vector<Case> StreamCases();
std::vector<Case> RereadCases();
std::vector<Case> GatherCases();
std::vector<Case> StencilCases();
std::vector<Case> TileCases();
std::vector<Case> RowCases();
std::vector<Case> CubCases();
std::vector<Case> CutlassCases();

inline std::vector<Case> AllCases() {
  std::vector<Case> all;
  for (const auto family : {StreamCases, RereadCases, GatherCases, StencilCases, TileCases,
                            RowCases, CubCases, CutlassCases}) {
    for (const Case& each : family()) all.push_back(each);
  }
  return all;
}

template <typename T>
DeviceArray<T> Bytes(std::size_t bytes) {
  return DeviceArray<T>(bytes / sizeof(T));
}

}  // namespace warpcheck::test::caches

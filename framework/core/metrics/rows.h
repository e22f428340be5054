// The rows of the catalogue, in one file for each sort of metric, and the terms that they share.
//
// To add a metric, add a row beside the others of its class. It then has its EXPECT_ and ASSERT_
// macros, for which matchers/CMakeLists.txt reads each `.name` from this folder, and is listed by
// `warpcheck metrics`, whose Markdown form docs/metrics.md repeats.

#pragma once

#include <cstdint>
#include <vector>

#include "core/catalogue.h"

namespace warpcheck::internal::rows {

// In the order of the catalogue.
std::vector<Metric> ExactMetrics();
std::vector<Metric> LaunchMetrics();     // Then the resources.
std::vector<Metric> RequestedMetrics();  // The footprints, then the hardware counters.

inline constexpr Traffic kGlobalLoads{Space::kGlobal, Kind::kLoad};
inline constexpr Traffic kGlobalStores{Space::kGlobal, Kind::kStore};
inline constexpr Traffic kGlobalAtomics{Space::kGlobal, Kind::kAtomic};
inline constexpr Traffic kSharedLoads{Space::kShared, Kind::kLoad};
inline constexpr Traffic kSharedStores{Space::kShared, Kind::kStore};
inline constexpr Traffic kSharedAtomics{Space::kShared, Kind::kAtomic};
inline constexpr Traffic kAllShared{Space::kShared, std::nullopt};
inline constexpr Traffic kLocalLoads{Space::kLocal, Kind::kLoad};
inline constexpr Traffic kLocalStores{Space::kLocal, Kind::kStore};
inline constexpr Traffic kAsyncCopyStores{Space::kShared, Kind::kStore, Mechanism::kAsyncCopy};
inline constexpr Traffic kTmaLoads{Space::kGlobal, Kind::kLoad, Mechanism::kTma};
inline constexpr Traffic kTmaStores{Space::kGlobal, Kind::kStore, Mechanism::kTma};
inline constexpr Traffic kWgmmaOperands{Space::kShared, Kind::kLoad, Mechanism::kWgmma};
inline constexpr Traffic kTextureFetches{Space::kGlobal, Kind::kLoad, Mechanism::kTexture};
inline constexpr Traffic kSurfaceAccesses{Space::kGlobal, std::nullopt, Mechanism::kSurface};
inline constexpr Traffic kRemoteAccesses{Space::kShared, std::nullopt, Mechanism::kRemoteShared};
inline constexpr Traffic kConstantLoads{Space::kGlobal, Kind::kLoad, Mechanism::kConstant};

// What one site adds to a metric.
using SiteTerm = std::uint64_t (*)(const Site&);

inline SiteFormula SumOf(Traffic traffic, SiteTerm term) {
  return {.traffic = traffic, .numerator = term};
}

inline std::uint64_t Requests(const Site& site) { return site.requests; }
inline std::uint64_t Transactions(const Site& site) { return site.transactions; }

}  // namespace warpcheck::internal::rows

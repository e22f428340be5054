#pragma once

#include <string_view>

#include <warpcheck/warpcheck.h>

#include "selftest/workloads.h"

namespace warpcheck::test {

inline constexpr int kWarps = kThreads / 32;
inline constexpr int kMatrixWarps = kSide * kSide / 32;

// No test counts the accesses of a kernel that computed the wrong thing.
inline Profile MeasureAndVerify(const Workload& workload, const Options& options = {}) {
  Profile profile = Measure(workload.launch, options);
  workload.verify();
  return profile;
}

inline Profile MeasureAndVerify(std::string_view reference, const Options& options = {}) {
  return MeasureAndVerify(FindReference(reference).set_up(), options);
}

}  // namespace warpcheck::test

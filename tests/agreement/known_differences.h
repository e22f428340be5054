// The cases whose counts differ between the model and the GPU. The test fails on a difference that
// is not here, and on one here that has gone.

#pragma once

#include <set>
#include <string>
#include <vector>

namespace warpcheck::agreement {

struct KnownDifference {
  std::string name;  // "tuning/gemm.Tiled".
  std::set<std::string> metrics;
  std::string reason;
  bool depends_on_nvcc = false;  // So it is absent where nvcc makes the PTX that the GPU ran.
};

inline const std::vector<KnownDifference> kKnownDifferences = {
    {"tuning/atomics.SharedFloatAtomic",
     {"bank_conflicts", "shared_atomic_requests", "shared_atomic_transactions",
      "shared_load_ideal_transactions", "shared_load_requests", "shared_load_transactions"},
     "On a GPU the warps of a block make each other retry. The model runs one at a time."},
    {"tuning/language.PerThreadHistogram",
     {"local_load_transactions"},
     "One version of nvcc loads an element of a local vector twice in some builds, and once in "
     "others.",
     true},
    {"tuning/libraries.CubDeviceScan",
     {"local_load_transactions", "local_store_transactions"},
     "The kernel spills, on a path that it does not take, so its local metrics are not measured."},
    {"tuning/lowering.SpillToSharedMemory",
     {"bank_conflicts", "shared_load_ideal_transactions", "shared_load_requests",
      "shared_load_transactions", "shared_store_ideal_transactions", "shared_store_requests",
      "shared_store_transactions"},
     "The kernel spills to shared memory, so its shared metrics are not measured."},
    {"held_out/learning.NonMaximumSuppression",
     {"bank_conflicts", "shared_load_transactions"},
     "No rule is known for CUPTI's count of a 16-byte load whose active lanes are scattered."},
    {"held_out/media.Base64Encode",
     {"constant_load_requests"},
     "CUPTI counts a guarded constant load even for a warp none of whose lanes passes the guard."},
    {"hopper/async_copies.CausalAttention",
     {"async_copy_wavefronts"},
     "The source size of some copies is the predicate P0, so a GPU does not measure it."},
};

}  // namespace warpcheck::agreement

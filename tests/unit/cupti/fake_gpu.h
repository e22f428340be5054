#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/cupti/library.h"

namespace warpcheck::internal::gpu::cupti {

// Doubles of the driver and of CUPTI, with one GPU and one kernel. They keep the rules that the
// real ones were seen to have, and fail on request. Only one may exist at a time.
struct FakeGpu {
  static constexpr int kWarps = 2;
  static constexpr int kSectorsPerLaunch = 8;
  static constexpr std::size_t kBytesSet = 64;
  static constexpr CUdeviceptr kPinned = 0x7000;  // The one address in host memory.
  static constexpr double kCounterPerLaunch = 100;

  FakeGpu();
  FakeGpu(const FakeGpu&) = delete;
  FakeGpu& operator=(const FakeGpu&) = delete;
  ~FakeGpu();

  Libraries libraries() const { return {driver, cupti}; }

  // What a program does.
  void Launch(CUresult result = CUDA_SUCCESS);
  void Memset();  // Of kBytesSet.
  void Copy(std::size_t bytes, CUresult result = CUDA_SUCCESS);
  void UnloadModule();      // Any counts that have not been read go with it.
  void InstantiateGraph();  // Of one launch. It is patched only if counting is on.
  void LaunchGraph();
  void ResetContext();

  // Asked before each call that can fail, with the function's name. Nonzero is the call's status.
  std::function<int(std::string_view)> fail = [](std::string_view) { return 0; };
  // Ways to be wrong with success.
  bool loses_launches = false;
  bool loses_ranges = false;
  bool is_cupti_12 = false;  // It gives a launch its range only inside a pushed one.
  std::size_t rows_withheld = 0;
  double counter_per_launch = kCounterPerLaunch;

  int passes = 1;
  int weight = 1;       // The next launch adds this many times as much to each hardware counter.
  unsigned blocks = 1;  // Of a launch. The instruction records are always those of one.
  bool capturing = false;
  int resident_blocks = 8;            // A multiprocessor holds 64 warps.
  CUdeviceptr argument = 0x1000;      // The kernel takes this pointer, and then an int.
  bool copies_inside_launch = false;  // As the driver or CUPTI may.
  std::uintptr_t current_context = 1;
  std::uintptr_t launch_context = 1;

  int open_resources = 0;  // Subscriptions, host objects, sessions, memory, modules and graphs.
  int sessions_opened = 0;
  std::size_t most_room = 0;  // The ranges that any session has had room for.
  int times_enabled = 0;
  int patched_launches = 0;
  int scrubs = 0;
  bool counting = false;
  bool collecting = false;

  Driver driver;
  Cupti cupti;
};

}  // namespace warpcheck::internal::gpu::cupti

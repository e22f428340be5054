// Calls the trace backend's real patches from a kernel, as a patched kernel would.

#pragma once

#include <cstdint>
#include <vector>

namespace warpcheck::test {

// One instruction that a warp executes.
struct PatchCall {
  enum class Patch {
    kStart,
    kGlobal,
    kShared,
    kLocal,
    kMatrix,
    kAsyncCopy,
    kWgmma,
    kBulkLoad,
    kBulkStore,
    kRemote
  };
  static constexpr unsigned kLoad = 1;  // The API's flags.
  static constexpr unsigned kStore = 2;
  static constexpr unsigned kAtomic = 3;

  Patch patch = Patch::kGlobal;
  std::uint64_t pc = 0;
  std::uint32_t lanes = ~0U;
  std::uint32_t flags = kLoad;
  // The bytes of a lane, the number of matrices, the bytes of wgmma's operands, or the word that
  // has a bulk copy's chunks and its multicast mask.
  std::uint32_t size = 4;
  std::uint64_t addresses[32] = {};
  std::uint32_t destinations[32] = {};
};

// Has each of so many warps of one block make all the calls, and waits for them.
void CallPatches(const void* userdata, const std::vector<PatchCall>& calls, int warps);

}  // namespace warpcheck::test

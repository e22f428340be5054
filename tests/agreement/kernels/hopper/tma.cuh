// Tensor maps, and the barriers on which the Tensor Memory Accelerator (TMA) reports its copies.

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <cuda.h>
#include <cuda/ptx>

#include "agreement/case.h"

namespace warpcheck::agreement {

namespace ptx = cuda::ptx;

// Finds a function of the driver through the runtime, so that nothing has to link the driver.
template <typename Function>
Function* DriverFunction(const char* name) {
  constexpr unsigned kCudaVersion = 12000;
  void* function = nullptr;
  Check(cudaGetDriverEntryPointByVersion(name, &function, kCudaVersion, cudaEnableDefault));
  if (function == nullptr) Check(cudaErrorSymbolNotFound);
  return reinterpret_cast<Function*>(function);
}

inline void CheckEncoded(CUresult status) {
  if (status != CUDA_SUCCESS) Check(cudaErrorInvalidValue);
}

// Describes a dense tensor and the box that one copy moves. The innermost dimension comes first.
template <typename T>
CUtensorMap TiledMap(CUtensorMapDataType type, T* base, const std::vector<cuuint64_t>& sizes,
                     const std::vector<cuuint32_t>& box, CUtensorMapSwizzle swizzle,
                     CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) {
  std::vector<cuuint64_t> strides = {sizes[0] * sizeof(T)};
  for (std::size_t i = 1; i + 1 < sizes.size(); ++i) strides.push_back(strides.back() * sizes[i]);
  const std::vector<cuuint32_t> steps(sizes.size(), 1);
  CUtensorMap map;
  CheckEncoded(DriverFunction<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled")(
      &map, type, sizes.size(), base, sizes.data(), strides.data(), box.data(), steps.data(),
      CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, fill));
  return map;
}

__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// Finds an element of a tile whose rows are `Bytes` long, and swizzled by as many bytes.
template <int Bytes, typename T>
__device__ T* swizzled(T* tile, int row, int column) {
  constexpr int kSize = sizeof(T);
  const int offset = row * Bytes + column * kSize;
  return tile + (offset ^ (offset >> 7 & (Bytes / 16 - 1)) << 4) / kSize;
}

// Orders this thread's plain accesses to shared memory before those of the TMA and of wgmma.
__device__ inline void fence_async_proxy() { ptx::fence_proxy_async(ptx::space_shared); }

__device__ inline void init_barriers(uint64_t* barriers, int count, uint32_t arrivals) {
  for (int i = 0; i < count; ++i) ptx::mbarrier_init(barriers + i, arrivals);
  fence_async_proxy();
}

// Arrives, and keeps the barrier's phase open until this many more bytes have been copied.
__device__ inline void expect_bytes(uint64_t* barrier, uint32_t bytes) {
  ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, barrier,
                                 bytes);
}

// Waits until the barrier has completed this phase. The first is phase 0.
__device__ inline void wait_phase(uint64_t* barrier, int phase) {
  while (!ptx::mbarrier_try_wait_parity(barrier, phase & 1)) {
  }
}

template <typename... Ints>
__device__ void load_box(void* tile, const CUtensorMap& map, uint64_t* barrier, Ints... corner) {
  const int32_t coordinates[] = {static_cast<int32_t>(corner)...};
  ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, &map, coordinates,
                            barrier);
}

template <typename... Ints>
__device__ void store_box(const CUtensorMap& map, const void* tile, Ints... corner) {
  const int32_t coordinates[] = {static_cast<int32_t>(corner)...};
  ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &map, coordinates, tile);
}

// Waits until this thread's bulk stores have read their shared memory.
__device__ inline void drain_stores() {
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>{});
}

}  // namespace warpcheck::agreement

// What the reference kernels need to drive TMA, the Tensor Memory Accelerator of sm_90 and later.
// One thread asks it to copy a box of a matrix, and an mbarrier in shared memory counts the bytes
// as they arrive.

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <cuda.h>
#include <cuda_runtime.h>

namespace warpcheck::kernels::tma {

// The size of a row-major matrix or of a box, in elements.
struct Extent {
  int rows;
  int columns;
};

// Describes a dense matrix in global memory, and the box of it that one copy moves. The driver's
// function comes from the runtime, so that a program need not link libcuda.
template <class Element>
CUtensorMap MapOf(const Element* matrix, CUtensorMapDataType type, Extent size, Extent box,
                  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE) {
  void* encode = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &encode, cudaEnableDefault);
#endif
  if (encode == nullptr) throw std::runtime_error("The driver lacks cuTensorMapEncodeTiled.");

  // A map lists the innermost dimension first.
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(size.columns),
                              static_cast<cuuint64_t>(size.rows)};
  const cuuint64_t row_bytes[] = {size.columns * sizeof(Element)};
  const cuuint32_t box_sizes[] = {static_cast<cuuint32_t>(box.columns),
                                  static_cast<cuuint32_t>(box.rows)};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map{};
  const CUresult status = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, type, /*tensorRank=*/2, const_cast<Element*>(matrix), sizes, row_bytes, box_sizes,
      steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status == CUDA_SUCCESS) return map;
  throw std::invalid_argument("cuTensorMapEncodeTiled gave status " + std::to_string(status) +
                              ". A matrix and its rows must be aligned to 16 bytes.");
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900

__device__ inline std::uint32_t SharedAddress(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

// An mbarrier, for a __shared__ variable. A phase ends once all arrivals and all expected bytes
// have come.
class Barrier {
 public:
  // The fence lets TMA see it. Other threads may use it after a __syncthreads().
  __device__ void Init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;" ::"r"(address()),
                 "r"(arrivals)
                 : "memory");
  }

  __device__ void Arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  __device__ void ArriveAndExpect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                 : "memory");
  }

  // Waits for the end of an even phase (0) or an odd one (1). The first is even.
  __device__ void Wait(int parity) {
    // NOLINTNEXTLINE(bugprone-infinite-loop): the assembly sets it.
    for (int ended = 0; ended == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.s32 %0, 1, 0, p; }"
          : "=r"(ended)
          : "r"(address()), "r"(parity)
          : "memory");
    }
  }

  __device__ std::uint32_t address() const { return SharedAddress(&state_); }

 private:
  std::uint64_t state_;
};

// Starts to copy the box at that row and column into `tile`, which is aligned to 128 bytes, or to
// 1,024 for the widest swizzle. The map is a __grid_constant__ parameter.
__device__ inline void Load(void* tile, const CUtensorMap& map, int row, int column,
                            Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];" ::"r"(SharedAddress(tile)),
      "l"(&map), "r"(column), "r"(row), "r"(barrier.address())
      : "memory");
}

// Starts to copy `tile` into the box at that row and column.
__device__ inline void Store(const CUtensorMap& map, int row, int column, const void* tile) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(&map),
      "r"(column), "r"(row), "r"(SharedAddress(tile))
      : "memory");
}

// Waits until the thread's stores have read their tiles, which may then be reused or given up.
__device__ inline void WaitForStores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

#endif

}  // namespace warpcheck::kernels::tma

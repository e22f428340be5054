#include "programs/async_copy_kernels.h"

#include "support/device_array.h"

namespace warpcheck::test {
namespace {

// NOLINTBEGIN(misc-unused-parameters): older architectures lack the instruction.
__device__ __forceinline__ void CopyIf(bool wanted, float4* to, const float4* from,
                                       int bytes = 16) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.cg.shared.global [%1], [%2], 16, %3; }" ::
          "r"(static_cast<int>(wanted)),
      "r"(static_cast<unsigned>(__cvta_generic_to_shared(to))), "l"(from), "r"(bytes)
      : "memory");
#endif
}
// NOLINTEND(misc-unused-parameters)

__device__ __forceinline__ void WaitForCopies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

__global__ void one_guard(const float4* in, unsigned lanes) {
  __shared__ float4 tile[32];
  CopyIf(threadIdx.x < lanes, &tile[threadIdx.x], in + threadIdx.x);
  WaitForCopies();
}

__global__ void many_guards(const float4* in, unsigned mask, int strided) {
  __shared__ float4 tiles[kGuardedCopies][32];
  mask += threadIdx.x / 32;  // A mask that is the same in all lanes would become branches.
#pragma unroll
  for (int k = 0; k < kGuardedCopies; ++k) {
    const float4* const from = in + 128 * k + threadIdx.x * (k == strided ? 4 : 1);
    CopyIf((mask >> k & 1U) != 0, &tiles[k][threadIdx.x], from);
  }
  WaitForCopies();
}

__global__ void or_zeros(const float4* in, unsigned lanes) {
  __shared__ float4 tile[32];
  CopyIf(true, &tile[threadIdx.x], in + threadIdx.x, threadIdx.x < lanes ? 16 : 0);
  WaitForCopies();
}

__global__ void misaligned_rows(const float4* in) {
  __shared__ float4 tile[32];
  CopyIf(true, &tile[threadIdx.x], in + threadIdx.x / 4 * 33 + threadIdx.x % 4);
  WaitForCopies();
}

// NOLINTNEXTLINE(misc-unused-parameters): as above.
__global__ void copy_tile(const char* in, TileCopy copy) {
#if __CUDA_ARCH__ >= 800
  __shared__ __align__(128) char tile[4096];
  const int lanes_per_row = copy.row_bytes / copy.width;
  const int row = threadIdx.x / lanes_per_row;
  const int column = threadIdx.x % lanes_per_row;
  const char* const from = in + row * copy.source_pitch + column * copy.width;
  const unsigned to =
      __cvta_generic_to_shared(tile) + row * copy.tile_pitch + column * copy.tile_stride;
  const int bytes = row < copy.rows_read ? copy.width : 0;
  // The loops keep ptxas from making guards of these choices.
#define COPY_IF(condition, cache, sizes)                                                           \
  _Pragma("unroll 1") for (int left = (condition) ? gridDim.y : 0; left > 0; --left) asm volatile( \
      "cp.async." #cache ".shared.global [%0], [%1], " sizes ";" ::"r"(to), "l"(from),             \
      "r"(bytes) : "memory")
  COPY_IF(copy.past_l1 && copy.has_source_size, cg, "16, %2");
  COPY_IF(copy.past_l1 && !copy.has_source_size, cg, "16");
  COPY_IF(!copy.past_l1 && copy.width == 16, ca, "16, %2");
  COPY_IF(copy.width == 8, ca, "8, %2");
  COPY_IF(copy.width == 4, ca, "4, %2");
  WaitForCopies();
#endif
}

const float4* Vectors(const float* in) { return reinterpret_cast<const float4*>(in); }

}  // namespace

bool HasAsyncCopies() {
  cudaFuncAttributes attributes{};
  CheckCuda(cudaFuncGetAttributes(&attributes, one_guard));
  return attributes.ptxVersion >= 80;
}

void CopyUnderOneGuard(const float* in, int lanes) { one_guard<<<1, 32>>>(Vectors(in), lanes); }

void CopyUnderManyGuards(const float* in, unsigned mask, int strided) {
  many_guards<<<1, 32>>>(Vectors(in), mask, strided);
}

void CopyOrFillWithZeros(const float* in, int lanes) { or_zeros<<<1, 32>>>(Vectors(in), lanes); }

void CopyMisalignedRows(const float* in) { misaligned_rows<<<1, 32>>>(Vectors(in)); }

void CopyTile(const float* in, const TileCopy& copy) {
  copy_tile<<<copy.blocks, copy.lanes>>>(reinterpret_cast<const char*>(in), copy);
}

}  // namespace warpcheck::test

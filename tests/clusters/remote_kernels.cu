#include "clusters/remote_kernels.h"

#include <array>
#include <utility>

namespace warpcheck::test {
namespace {

using Word = std::uint32_t;

__device__ Word InBlock(const void* own, Word rank) {
  Word mapped = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(mapped)
      : "r"(static_cast<Word>(__cvta_generic_to_shared(own))), "r"(rank));
  return mapped;
}

__device__ void SyncCluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// The bytes that one lane's access reports to the receiver's barrier.
__host__ __device__ constexpr int SignalledBytes(RemoteAccess access) {
  switch (access) {
    case RemoteAccess::kAsyncStore:
    case RemoteAccess::kAsyncAdd:
    case RemoteAccess::kAsyncXor:
      return 4;
    case RemoteAccess::kAsyncWideStore:
      return 8;
    case RemoteAccess::kAsyncVectorStore:
      return 16;
    default:
      return 0;
  }
}

// Returns the sum of the words that it loads.
template <RemoteAccess kAccess>
__device__ Word Access(Word cell, Word* pointer, Word barrier, Word operand) {
  const std::uint64_t pair = std::uint64_t{operand} << 32 | operand;
  uint4 got{};
  // NOLINTBEGIN(bugprone-branch-clone): the check does not read assembly.
  if constexpr (kAccess == RemoteAccess::kLoad) {
    asm volatile("ld.shared::cluster.u32 %0, [%1];" : "=r"(got.x) : "r"(cell) : "memory");
  } else if constexpr (kAccess == RemoteAccess::kVectorLoad) {
    asm volatile("ld.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(got.x), "=r"(got.y), "=r"(got.z), "=r"(got.w)
                 : "r"(cell)
                 : "memory");
  } else if constexpr (kAccess == RemoteAccess::kGenericLoad) {
    got.x = *pointer;
  } else if constexpr (kAccess == RemoteAccess::kStore) {
    asm volatile("st.shared::cluster.u32 [%0], %1;" ::"r"(cell), "r"(operand) : "memory");
  } else if constexpr (kAccess == RemoteAccess::kGenericStore) {
    *pointer = operand;
  } else if constexpr (kAccess == RemoteAccess::kIntegerAdd) {
    asm volatile("red.shared::cluster.add.u32 [%0], %1;" ::"r"(cell), "r"(operand) : "memory");
  } else if constexpr (kAccess == RemoteAccess::kGenericIntegerAdd) {
    got.x = atomicAdd(pointer, operand);
  } else if constexpr (kAccess == RemoteAccess::kFloatAdd) {
    // Small integers are subnormal floats, which add up as the integers do.
    atomicAdd(reinterpret_cast<float*>(pointer), __uint_as_float(operand));
  } else if constexpr (kAccess == RemoteAccess::kWideAdd) {
    asm volatile("red.shared::cluster.add.u64 [%0], %1;" ::"r"(cell), "l"(pair) : "memory");
  } else if constexpr (kAccess == RemoteAccess::kAsyncStore) {
    asm volatile(
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];" ::"r"(cell),
        "r"(operand), "r"(barrier)
        : "memory");
  } else if constexpr (kAccess == RemoteAccess::kAsyncVectorStore) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 "
        "[%0], {%1, %1, %1, %1}, [%2];" ::"r"(cell),
        "r"(operand), "r"(barrier)
        : "memory");
  } else if constexpr (kAccess == RemoteAccess::kAsyncWideStore) {
    asm volatile(
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.u64 [%0], %1, [%2];" ::"r"(cell),
        "l"(pair), "r"(barrier)
        : "memory");
  } else if constexpr (kAccess == RemoteAccess::kAsyncAdd) {
    asm volatile(
        "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 "
        "[%0], %1, [%2];" ::"r"(cell),
        "r"(operand), "r"(barrier)
        : "memory");
  } else if constexpr (kAccess == RemoteAccess::kAsyncXor) {
    asm volatile(
        "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.xor.b32 "
        "[%0], %1, [%2];" ::"r"(cell),
        "r"(operand), "r"(barrier)
        : "memory");
  } else {
    asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(barrier)
                 : "memory");
  }
  // NOLINTEND(bugprone-branch-clone)
  return got.x + got.y + got.z + got.w;
}

template <RemoteAccess kAccess>
__global__ void __cluster_dims__(2) access_in_cluster(Target target, uint4* out, Word* loaded) {
  __shared__ uint4 cells[32];
  __shared__ std::uint64_t barrier;
  const int block = blockIdx.x;
  const int lane = threadIdx.x;
  const Word first = InitialWord(block, lane * kCellWords);
  const auto own_barrier = static_cast<Word>(__cvta_generic_to_shared(&barrier));
  cells[lane] = {first, first + 1, first + 2, first + 3};
  if (lane == 0) {
    const int arrivals = kAccess == RemoteAccess::kArrive ? 33 : 1;
    asm volatile(
        "mbarrier.init.shared.b64 [%0], %1;"
        "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %2;" ::"r"(own_barrier),
        "r"(arrivals), "r"(32 * SignalledBytes(kAccess))
        : "memory");
  }
  SyncCluster();

  const Word rank = block ^ (NamesOtherBlock(target, lane) ? 1 : 0);
  auto* pointer = static_cast<Word*>(__cluster_map_shared_rank(&cells[lane], rank));
  const Word cell = InBlock(&cells[lane], rank);
  const Word signal = InBlock(&barrier, rank);
  const Word sum = Access<kAccess>(cell, pointer, signal, OperandOf(block));  // warpcheck: remote

  asm volatile(
      "{ .reg .pred done;\n"
      "WAIT: mbarrier.try_wait.parity.acquire.cluster.shared.b64 done, [%0], 0;\n"
      "@!done bra WAIT; }" ::"r"(own_barrier)
      : "memory");
  SyncCluster();
  out[32 * block + lane] = cells[lane];
  loaded[32 * block + lane] = sum;
}

template <std::size_t... kAccesses>
constexpr auto KernelsOf(std::index_sequence<kAccesses...>) {
  return std::array{access_in_cluster<static_cast<RemoteAccess>(kAccesses)>...};
}

}  // namespace

void AccessInCluster(RemoteAccess access, Target target, Word* cells, Word* loaded) {
  constexpr auto kCount = static_cast<std::size_t>(RemoteAccess::kArrive) + 1;
  const auto kernel = KernelsOf(std::make_index_sequence<kCount>())[static_cast<int>(access)];
  kernel<<<2, 32>>>(target, reinterpret_cast<uint4*>(cells), loaded);
}

bool CanRunClusters() {
  int can = 0;
  return cudaDeviceGetAttribute(&can, cudaDevAttrClusterLaunch, 0) == cudaSuccess && can != 0;
}

}  // namespace warpcheck::test

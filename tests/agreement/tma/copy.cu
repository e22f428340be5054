// PTX fixes a copy's rank, mode and function in the instruction, so the kernel has one of each.

#include "agreement/tma/copy.h"

#include <cuda_runtime.h>

#include "support/device_array.h"

namespace warpcheck::agreement::tma {
namespace {

constexpr int kMostPolls = 1000;  // A barrier that gets the wrong number of bytes must not hang.

__constant__ CUtensorMap constant_map;

// The operands of one lane's instruction.
struct Operands {
  unsigned shared;
  unsigned barrier;
  const CUtensorMap* map;
  int row;  // The second coordinate.
  char* global;
  unsigned remote;
};

#define ISSUE(text)                                                                           \
  asm volatile(text ::"r"(o.shared), "r"(o.barrier), "l"(o.map), "r"(c.start[0]), "r"(o.row), \
               "r"(c.start[2]), "r"(c.start[3]), "r"(c.start[4]), "h"(c.offsets[0]),          \
               "h"(c.offsets[1]), "h"(c.offsets[2]), "h"(c.multicast_mask), "l"(o.global),    \
               "r"(c.bytes), "r"(o.remote)                                                    \
               : "memory")
#define TENSOR_1 "[%2, {%3}]"
#define TENSOR_2 "[%2, {%3, %4}]"
#define TENSOR_3 "[%2, {%3, %4, %5}]"
#define TENSOR_4 "[%2, {%3, %4, %5, %6}]"
#define TENSOR_5 "[%2, {%3, %4, %5, %6, %7}]"
#define SIGNALS ".mbarrier::complete_tx::bytes"

#define LOAD(n, mode, more)                                                                     \
  if (c.map.rank == (n))                                                                        \
  ISSUE("cp.async.bulk.tensor." #n "d.shared::cluster.global" SIGNALS mode " [%0], " TENSOR_##n \
        ", [%1]" more ";")

__device__ void LoadTensor(const Copy& c, const Operands& o) {
  if (c.multicast_mask != 0 && c.map.is_im2col) {
    LOAD(4, ".im2col.multicast::cluster", ", {%8, %9}, %11");
  } else if (c.multicast_mask != 0) {
    LOAD(2, ".multicast::cluster", ", %11");
  } else if (c.map.is_im2col) {
    LOAD(3, ".im2col", ", {%8}");
    LOAD(4, ".im2col", ", {%8, %9}");
    LOAD(5, ".im2col", ", {%8, %9, %10}");
  } else {
    LOAD(1, "", "");
    LOAD(2, "", "");
    LOAD(3, ".tile", "");
    LOAD(4, "", "");
    LOAD(5, ".L2::cache_hint", ", 0x12F0000000000000");  // The policy evict_first.
  }
}

#define STORE(n, name, mode)                                                                \
  if (c.map.rank == (n))                                                                    \
  ISSUE(name ".async.bulk.tensor." #n "d.global.shared::cta" mode ".bulk_group " TENSOR_##n \
        ", [%0];")

__device__ void StoreTensor(const Copy& c, const Operands& o) {
  if (c.map.is_im2col) {
    STORE(3, "cp", ".im2col_no_offs");
    STORE(4, "cp", ".im2col_no_offs");
    STORE(5, "cp", ".im2col_no_offs");
  } else {
    STORE(1, "cp", "");
    STORE(2, "cp", "");
    STORE(3, "cp", ".tile");
    STORE(4, "cp", "");
    STORE(5, "cp", "");
  }
}

// These give the reductions their numbers in the order of the lines.
#define TENSOR_REDUCTION(function) \
  if (c.reduction == number++) STORE(2, "cp.reduce", "." function)
#define BULK_REDUCTION(function) \
  if (c.reduction == number++)   \
  ISSUE("cp.reduce.async.bulk.global.shared::cta.bulk_group." function " [%12], [%0], %13;")
#define REMOTE_REDUCTION(function)                                              \
  if (c.reduction == number++)                                                  \
  ISSUE("cp.reduce.async.bulk.shared::cluster.shared::cta" SIGNALS "." function \
        " [%14], [%0], %13, [%1];")
#define EACH_32_BIT(X) \
  X("add.u32");        \
  X("min.u32");        \
  X("max.u32");        \
  X("inc.u32");        \
  X("dec.u32");        \
  X("and.b32");        \
  X("or.b32");         \
  X("xor.b32");        \
  X("add.s32");        \
  X("min.s32");        \
  X("max.s32")

__device__ void ReduceTensor(const Copy& c, const Operands& o) {
  int number = 0;
  TENSOR_REDUCTION("add");
  TENSOR_REDUCTION("min");
  TENSOR_REDUCTION("max");
  TENSOR_REDUCTION("and");
  TENSOR_REDUCTION("or");
  TENSOR_REDUCTION("xor");
  TENSOR_REDUCTION("inc");
  TENSOR_REDUCTION("dec");
  STORE(4, "cp.reduce", ".add.im2col_no_offs");
}

__device__ void ReduceBulk(const Copy& c, const Operands& o) {
  int number = 0;
  EACH_32_BIT(BULK_REDUCTION);
  BULK_REDUCTION("add.u64");
  BULK_REDUCTION("min.u64");
  BULK_REDUCTION("max.u64");
  BULK_REDUCTION("min.s64");
  BULK_REDUCTION("max.s64");
  BULK_REDUCTION("and.b64");
  BULK_REDUCTION("or.b64");
  BULK_REDUCTION("xor.b64");
  BULK_REDUCTION("add.f32");
  BULK_REDUCTION("add.f64");
  BULK_REDUCTION("add.noftz.f16");
  BULK_REDUCTION("min.f16");
  BULK_REDUCTION("max.f16");
  BULK_REDUCTION("add.noftz.bf16");
  BULK_REDUCTION("min.bf16");
  BULK_REDUCTION("max.bf16");
}

__device__ void ReduceRemote(const Copy& c, const Operands& o) {
  int number = 0;
  EACH_32_BIT(REMOTE_REDUCTION);
  REMOTE_REDUCTION("add.u64");
}

__device__ void Issue(const Copy& c, const Operands& o) {
  switch (c.form) {
    case Form::kTensorLoad:
      return LoadTensor(c, o);
    case Form::kTensorStore:
      return StoreTensor(c, o);
    case Form::kTensorReduction:
      return ReduceTensor(c, o);
    case Form::kBulkLoad:
      if (c.multicast_mask == 0) {  // NOLINT(bugprone-branch-clone): the assembly differs.
        ISSUE("cp.async.bulk.shared::cluster.global" SIGNALS " [%0], [%12], %13, [%1];");
      } else {
        ISSUE("cp.async.bulk.shared::cluster.global" SIGNALS
              ".multicast::cluster [%0], [%12], %13, [%1], %11;");
      }
      return;
    case Form::kBulkStore:
      ISSUE("cp.async.bulk.global.shared::cta.bulk_group [%12], [%0], %13;");
      return;
    case Form::kBulkReduction:
      return ReduceBulk(c, o);
    case Form::kRemoteStore:
      ISSUE("cp.async.bulk.shared::cluster.shared::cta" SIGNALS " [%14], [%0], %13, [%1];");
      return;
    case Form::kRemoteReduction:
      return ReduceRemote(c, o);
    case Form::kPrefetch:
      ISSUE("cp.async.bulk.prefetch.tensor.2d.L2.global " TENSOR_2 ";");
      ISSUE("cp.async.bulk.prefetch.L2.global [%12], %13;");
  }
}

// `map` is a generic address. A field's axis, and each of the modes, must be a literal.
#define REPLACE(field, operands, ...)                                                         \
  asm volatile("tensormap.replace.tile." field " [%0], " operands ";" ::"l"(map), __VA_ARGS__ \
               : "memory")

template <int kAxis>
__device__ void ReplaceAxes(void* map, const MapSpec& spec) {
  REPLACE("global_dim.b1024.b32", "%1, %2", "n"(kAxis), "r"(static_cast<int>(spec.sizes[kAxis])));
  REPLACE("box_dim.b1024.b32", "%1, %2", "n"(kAxis), "r"(spec.box[kAxis]));
  REPLACE("element_stride.b1024.b32", "%1, %2", "n"(kAxis), "r"(spec.steps[kAxis]));
  if constexpr (kAxis > 0) {
    REPLACE("global_stride.b1024.b64", "%1, %2", "n"(kAxis - 1), "l"(spec.strides[kAxis - 1]));
    ReplaceAxes<kAxis - 1>(map, spec);
  }
}

template <unsigned kValue>
__device__ void ReplaceModes(void* map, const MapSpec& spec) {
  // The instruction numbers three of the types otherwise than the driver does.
  constexpr unsigned kTypes[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12};
  constexpr unsigned kType = kTypes[kValue];
  if (spec.type == kValue) REPLACE("elemtype.b1024.b32", "%1", "n"(kType));
  if constexpr (kValue <= 3) {
    if (spec.swizzle == kValue) REPLACE("swizzle_mode.b1024.b32", "%1", "n"(kValue));
  }
  if constexpr (kValue <= 2) {
    if (spec.interleave == kValue) REPLACE("interleave_layout.b1024.b32", "%1", "n"(kValue));
  }
  if constexpr (kValue <= 1) {
    if (spec.fill == kValue) REPLACE("fill_mode.b1024.b32", "%1", "n"(kValue));
  }
  if constexpr (kValue > 0) ReplaceModes<kValue - 1>(map, spec);
}

// Runs in one warp.
__global__ void edit_map(const __grid_constant__ Copy c, CopyMemory memory) {
  __shared__ __align__(128) unsigned words[sizeof(CUtensorMap) / 4];
  words[threadIdx.x] = 0;
  __syncwarp();
  const bool in_shared = c.place == MapPlace::kBuiltInShared;
  if (threadIdx.x == 0) {
    void* const map = in_shared ? static_cast<void*>(words) : memory.global_map;
    REPLACE("global_address.b1024.b64", "%1", "l"(memory.global + c.map.offset));
    REPLACE("rank.b1024.b32", "%1", "r"(c.map.rank - 1));
    ReplaceAxes<4>(map, c.map);
    ReplaceModes<CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ>(map, c.map);
  }
  __syncwarp();
  if (in_shared) {
    asm volatile(
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
        "[%0], [%1], 128;" ::"l"(memory.global_map),
        "r"(static_cast<unsigned>(__cvta_generic_to_shared(words)))
        : "memory");
  } else {
    asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
  }
}

__device__ unsigned InBlock(unsigned address, int rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

__device__ void MeetCluster() {
  asm volatile("fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// Each block is one warp.
__global__ void make_copy(const __grid_constant__ CUtensorMap parameter_map,
                          const __grid_constant__ Copy c, CopyMemory memory) {
  __shared__ __align__(1024) unsigned words[kSharedBytes / 4];
  __shared__ std::uint64_t mbarrier;
  const int lane = threadIdx.x;
  BlockResult& result = memory.blocks[blockIdx.x];
  for (int i = lane; i < kSharedBytes / 4; i += warpSize) words[i] = result.shared[i];

  const auto tile = static_cast<unsigned>(__cvta_generic_to_shared(words));
  const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(&mbarrier));
  const bool is_remote = c.form == Form::kRemoteStore || c.form == Form::kRemoteReduction;
  const bool is_load = c.form == Form::kTensorLoad || c.form == Form::kBulkLoad;
  const int last = c.blocks - 1;
  const unsigned receivers = c.multicast_mask != 0 ? c.multicast_mask
                             : is_remote           ? 1 << last
                                                   : is_load;
  if (lane == 0) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(
            barrier),
        "r"((receivers >> blockIdx.x & 1) * c.lanes * c.bytes)
        : "memory");
  }
  MeetCluster();

  if (blockIdx.x == 0 && lane < c.lanes) {
    const CUtensorMap* map = c.place == MapPlace::kConstant ? &constant_map : &parameter_map;
    if (c.place >= MapPlace::kGlobal) {
      map = memory.global_map;
      asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
    }
    asm volatile("prefetch.tensormap [%0];" ::"l"(map));
    const int number = lane / c.lanes_alike;
    const unsigned shift = number * c.bytes;
    Issue(c, {tile + c.shared_offset + shift, is_remote ? InBlock(barrier, last) : barrier, map,
              c.start[1] + number * static_cast<int>(c.map.box[1]),
              memory.global + c.start[0] + shift, InBlock(tile + c.start[0] + shift, last)});
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
  }
  MeetCluster();

  unsigned completed = 0;
  for (int poll = 0; poll < kMostPolls && completed == 0; ++poll) {
    asm volatile(
        "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
        "nanosleep.u32 1000;"
        : "=r"(completed)
        : "r"(barrier)
        : "memory");
  }
  MeetCluster();
  for (int i = lane; i < kSharedBytes / 4; i += warpSize) result.shared[i] = words[i];
  result.barrier_completed = completed;
}

}  // namespace

void PlaceMap(const Copy& copy, const CUtensorMap& map, const CopyMemory& memory) {
  test::CheckCuda(cudaMemcpyToSymbol(constant_map, &map, sizeof map));
  if (copy.place == MapPlace::kGlobal) {
    test::CheckCuda(cudaMemcpy(memory.global_map, &map, sizeof map, cudaMemcpyHostToDevice));
  }
}

void LaunchCopy(const Copy& copy, const CUtensorMap& map, const CopyMemory& memory) {
  if (copy.place > MapPlace::kGlobal) edit_map<<<1, 32>>>(copy, memory);
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {static_cast<unsigned>(copy.blocks), 1, 1};
  cudaLaunchConfig_t launch{};
  launch.gridDim = copy.blocks;
  launch.blockDim = 32;
  launch.attrs = &cluster;
  launch.numAttrs = 1;
  test::CheckCuda(cudaLaunchKernelEx(&launch, make_copy, map, copy, memory));
}

}  // namespace warpcheck::agreement::tma

// One kernel for each way in which a warp can reach the shared memory of a block of its cluster.

#pragma once

#include <cstdint>

#include <cuda_runtime_api.h>

namespace warpcheck::test {

enum class RemoteAccess {
  kLoad,
  kVectorLoad,
  kGenericLoad,
  kStore,
  kGenericStore,
  kIntegerAdd,
  kGenericIntegerAdd,
  kFloatAdd,
  kWideAdd,
  kAsyncStore,
  kAsyncVectorStore,
  kAsyncWideStore,
  kAsyncAdd,
  kAsyncXor,
  kArrive,
};

// Which block each lane names.
enum class Target { kOtherBlock, kOwnBlock, kOddLanesOther };

__host__ __device__ constexpr bool NamesOtherBlock(Target target, int lane) {
  return target == Target::kOtherBlock || (target == Target::kOddLanesOther && lane % 2 == 1);
}

// Each lane of a block has a cell of four words in shared memory.
inline constexpr int kCellWords = 4;
inline constexpr int kWordsOfBlock = 32 * kCellWords;

// What a word holds before the access.
__host__ __device__ constexpr std::uint32_t InitialWord(int block, int word) {
  return 1000 * (block + 1) + word;
}
// What a lane stores or adds. A vector has this in each word.
__host__ __device__ constexpr std::uint32_t OperandOf(int block) { return 7 + block; }

// Runs a cluster of two blocks of one warp. Each lane accesses the cell of its own number in the
// block that it names. `cells` gets both blocks' shared memory afterwards, and `loaded` the sum of
// the words that each thread loaded.
void AccessInCluster(RemoteAccess access, Target target, std::uint32_t* cells,
                     std::uint32_t* loaded);

bool CanRunClusters();

}  // namespace warpcheck::test

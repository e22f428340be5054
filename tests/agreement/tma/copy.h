// One bulk copy of any form, and the kernel that makes it.

#pragma once

#include <cstdint>

#include <cuda.h>

namespace warpcheck::agreement::tma {

inline constexpr int kSharedBytes = 8192;  // Of each block. A copy stays within them.

// The arguments of cuTensorMapEncodeTiled or cuTensorMapEncodeIm2col. They need not be valid.
struct MapSpec {
  bool is_im2col = false;
  unsigned type = CU_TENSOR_MAP_DATA_TYPE_UINT16;
  unsigned rank = 2;
  std::uint64_t offset = 0;  // Of the tensor, in bytes from the start of an allocation.
  cuuint64_t sizes[5] = {1, 1, 1, 1, 1};
  cuuint64_t strides[4] = {};
  cuuint32_t box[5] = {1, 1, 1, 1, 1};  // For im2col, the channels and then the pixels.
  cuuint32_t steps[5] = {1, 1, 1, 1, 1};
  unsigned interleave = 0;
  unsigned swizzle = 0;
  unsigned l2_promotion = 0;
  unsigned fill = 0;
  int lower_corner[3] = {};
  int upper_corner[3] = {};
};

enum class Form {
  kTensorLoad,
  kTensorStore,
  kTensorReduction,
  kBulkLoad,
  kBulkStore,
  kBulkReduction,
  kRemoteStore,  // From the first block's shared memory to the last one's.
  kRemoteReduction,
  kPrefetch,  // Of a box, and of as many bytes without the map.
};

enum class MapPlace {
  kParameter,
  kConstant,
  kGlobal,
  kBuiltInShared,  // By tensormap.replace, from zeros, and then published in global memory.
  kEditedInGlobal,
};

// The functions of a tensor reduction, and the pairs of function and type of the other reductions.
inline constexpr int kTensorReductions = 8;
inline constexpr int kBulkReductions = 27;
inline constexpr int kRemoteReductions = 12;

struct Copy {
  Form form = Form::kTensorLoad;
  MapSpec map;
  MapPlace place = MapPlace::kParameter;
  int reduction = 0;  // Which of those that the form has.
  int start[5] = {};  // The coordinates. Without a map, the first is the other side's byte offset.
  std::uint16_t offsets[3] = {};  // Of an im2col load.
  unsigned shared_offset = 0;
  unsigned bytes = 0;  // What the copy moves, which its mbarrier expects.
  int blocks = 1;      // In the cluster. The first issues the copy.
  std::uint16_t multicast_mask = 0;
  int lanes = 1;  // Each makes a copy of its own, of the next bytes or the next box of a 2-D map.
  int lanes_alike = 1;  // So many neighbours have the same operands.

  bool has_map() const { return form <= Form::kTensorReduction || form == Form::kPrefetch; }
};

// What each block leaves behind.
struct BlockResult {
  std::uint32_t shared[kSharedBytes / 4];
  std::uint32_t barrier_completed;
};

struct CopyMemory {
  char* global;
  CUtensorMap* global_map;
  BlockResult* blocks;  // They come with the shared memory's first contents.
};

// Puts the map where the copy wants it. Call it before LaunchCopy.
void PlaceMap(const Copy& copy, const CUtensorMap& map, const CopyMemory& memory);
void LaunchCopy(const Copy& copy, const CUtensorMap& map, const CopyMemory& memory);

}  // namespace warpcheck::agreement::tma

// The driver's functions that make tensor maps. They refuse what NVIDIA's driver does, with its
// status.

#include <algorithm>
#include <cstring>

#include <warpcheck/error.h>

#include "model/api/serve.h"
#include "model/isa/tma/tensor_map.h"

namespace warpcheck::internal::model {
namespace {

constexpr U64 kMostSize = U64{1} << 32;
constexpr U64 kStrideLimit = U64{1} << 40;
constexpr U64 kAddressLimit = U64{1} << 57;
constexpr U32 kMostBoxSize = 256;
constexpr U32 kMostStep = 8;
constexpr U32 kMostPixels = 1024;
constexpr U64 kMostBoxBytes = 228 << 10;  // All of a multiprocessor's shared memory.

struct MapDataType {
  TensorElement element;
  bool rounds_to_tf32 = false;
};

// By CUtensorMapDataType. The types of less than a byte, which follow these, are Blackwell's.
constexpr MapDataType kMapDataTypes[] = {
    {TensorElement::kU8},
    {TensorElement::kU16},
    {TensorElement::kU32},
    {TensorElement::kS32},
    {TensorElement::kU64},
    {TensorElement::kS64},
    {TensorElement::kF16},
    {TensorElement::kF32},
    {TensorElement::kF64},
    {TensorElement::kBf16},
    {TensorElement::kF32Ftz},
    {.element = TensorElement::kF32, .rounds_to_tf32 = true},
    {.element = TensorElement::kF32Ftz, .rounds_to_tf32 = true}};

// The arguments that both kinds of map have. The enumerations are numbers here, since a caller may
// pass any.
struct TensorArguments {
  U32 data_type;
  U32 rank;
  const void* address;
  const cuuint64_t* sizes;
  const cuuint64_t* strides;
  const cuuint32_t* steps;
  U32 interleave;
  U32 swizzle;
  U32 l2_promotion;
  U32 fill;
};

[[noreturn]] void RefuseBlackwellMap(std::string_view what) {
  throw Error(Fault::Unsupported("tensor maps with " + std::string(what)).what());
}

void RequireMapStorage(Device& device, const CUtensorMap* storage) {
  Require(device.chip().capability >= 90, CUDA_ERROR_NOT_SUPPORTED);
  Require(storage != nullptr && reinterpret_cast<U64>(storage) % kTensorMapAlignment == 0);
}

// Of the tensor's address and of its strides.
U64 AlignmentOf(const TensorMap& map) {
  return map.interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 2 * kChunkBytes : kChunkBytes;
}

void SetTensorAddress(TensorMap& map, const void* address) {
  map.address = reinterpret_cast<U64>(address);
  Require(map.address % AlignmentOf(map) == 0 && map.address < kAddressLimit);
}

TensorMap DescribeTensor(Device& device, const TensorArguments& given) {
  const bool is_known_type = given.data_type < std::size(kMapDataTypes);
  const bool is_known_swizzle = given.swizzle <= CU_TENSOR_MAP_SWIZZLE_128B;
  if (device.chip().capability >= 100) {
    if (!is_known_type) RefuseBlackwellMap("elements of less than a byte");
    if (!is_known_swizzle) RefuseBlackwellMap("a swizzle of 32-byte or 64-byte atoms");
  }
  Require(is_known_type && is_known_swizzle && given.interleave <= CU_TENSOR_MAP_INTERLEAVE_32B &&
          given.l2_promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B &&
          given.fill <= CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
  Require(given.rank >= (given.interleave != 0 ? 3 : 1) && given.rank <= kMostTensorRank);
  Require(given.sizes != nullptr && given.strides != nullptr && given.steps != nullptr);

  TensorMap map{.rank = static_cast<int>(given.rank),
                .element = kMapDataTypes[given.data_type].element,
                .rounds_to_tf32 = kMapDataTypes[given.data_type].rounds_to_tf32,
                .fills_with_nan = given.fill != 0,
                .interleave = given.interleave,
                .swizzle = given.swizzle,
                .l2_promotion = given.l2_promotion};
  Require(!map.fills_with_nan || IsFloat(map.element));
  SetTensorAddress(map, given.address);
  for (int axis = 0; axis < map.rank; ++axis) {
    map.sizes[axis] = given.sizes[axis];
    map.steps[axis] = given.steps[axis];
    map.strides[axis] = axis == 0 ? 0 : given.strides[axis - 1];
    Require(map.sizes[axis] >= 1 && map.sizes[axis] <= kMostSize);
    Require(map.steps[axis] >= 1 && map.steps[axis] <= kMostStep);
    Require(map.strides[axis] % AlignmentOf(map) == 0 && map.strides[axis] < kStrideLimit);
  }
  return map;
}

void RequireSoundBox(const TensorMap& map) {
  Require(std::ranges::all_of(map.box, [](U32 size) { return size >= 1 && size <= kMostBoxSize; }));
  const U32 row_bytes = map.box[0] * BytesOf(map.element);
  Require(row_bytes % kChunkBytes == 0);
  Require(map.interleave != 0 || map.swizzle == 0 || row_bytes <= kChunkBytes << map.swizzle);
  U64 bytes = U64{BytesOf(map.element)} * map.pixels;
  for (int axis = 0; axis < map.rank; ++axis)
    bytes *= map.is_im2col ? map.box[axis] : map.box[axis] / map.steps[axis];
  Require(bytes <= kMostBoxBytes);
}

void EncodeTiled(Device& device, CUtensorMap* storage, U32 data_type, U32 rank, void* address,
                 const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                 const cuuint32_t* steps, U32 interleave, U32 swizzle, U32 l2_promotion, U32 fill) {
  RequireMapStorage(device, storage);
  TensorMap map = DescribeTensor(device, {data_type, rank, address, sizes, strides, steps,
                                          interleave, swizzle, l2_promotion, fill});
  Require(box != nullptr);
  std::copy_n(box, rank, map.box.begin());
  RequireSoundBox(map);
  map.Write(storage);
}

void EncodeIm2col(Device& device, CUtensorMap* storage, U32 data_type, U32 rank, void* address,
                  const cuuint64_t* sizes, const cuuint64_t* strides, const int* lower_corner,
                  const int* upper_corner, U32 channels, U32 pixels, const cuuint32_t* steps,
                  U32 interleave, U32 swizzle, U32 l2_promotion, U32 fill) {
  RequireMapStorage(device, storage);
  TensorMap map = DescribeTensor(device, {data_type, rank, address, sizes, strides, steps,
                                          interleave, swizzle, l2_promotion, fill});
  Require(rank >= 3 && lower_corner != nullptr && upper_corner != nullptr);
  Require(pixels >= 1 && pixels <= kMostPixels);
  map.is_im2col = true;
  map.box[0] = channels;
  map.pixels = pixels;
  const int limit = 1 << (Im2colBits(map.rank) - 1);
  for (int axis = 1; axis < map.rank - 1; ++axis) {
    const int lower = map.lower_corner[axis] = lower_corner[axis - 1];
    const int upper = map.upper_corner[axis] = upper_corner[axis - 1];
    Require(std::min(lower, upper) >= -limit && std::max(lower, upper) < limit);
    // The window must not be empty. The driver works that out in 32 bits.
    const U64 size = map.sizes[map.interleave != 0 ? axis - 1 : axis];
    Require(static_cast<S32>(size + upper) > lower);
  }
  RequireSoundBox(map);
  map.Write(storage);
}

void ReplaceTensorAddress(Device& device, CUtensorMap* storage, void* address) {
  RequireMapStorage(device, storage);
  TensorMap map = TensorMap::Read(storage);
  SetTensorAddress(map, address);
  std::memcpy(storage, &map.address, sizeof map.address);
}

}  // namespace

std::vector<EntryPoint> TensorMapEntryPoints() {
  return {WARPCHECK_SERVE(cuTensorMapEncodeTiled, EncodeTiled),
          WARPCHECK_SERVE(cuTensorMapEncodeIm2col, EncodeIm2col),
          WARPCHECK_SERVE(cuTensorMapReplaceAddress, ReplaceTensorAddress)};
}

}  // namespace warpcheck::internal::model

#include "agreement/tma/observe.h"

#include <cstring>
#include <span>
#include <vector>

#include <fmt/core.h>

#include <warpcheck/error.h>
#include <warpcheck/measure.h>

#include "agreement/scramble.h"
#include "agreement/tma/cases.h"
#include "support/device_array.h"

namespace warpcheck::agreement::tma {
namespace {

using test::DeviceArray;
using Words = std::vector<std::uint32_t>;

// Zeros, subnormals, ties, infinities and NaNs of each width.
constexpr std::uint32_t kEdgeWords[] = {
    0,          0,          0x80000000, 1,          5,          0x007FFFFF, 0x80800001, 0x3F801000,
    0x3F803000, 0x7F7FFFFF, 0x7F800000, 0xFF800000, 0x7F800001, 0xFFC12345, 0x7FF00000, 0xFFF00000,
    0x7FF80000, 0x7C007BFF, 0xFC007E01, 0x80000001, 0x00008000, 0x7F80FF80, 0xFFFFFFFF};

// One word in three is an edge value, and the rest are noise.
Words Contents(std::size_t bytes, std::uint64_t seed) {
  Words words(bytes / sizeof(std::uint32_t));
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::uint64_t bits = Scramble(seed << 32 | i);
    words[i] = bits % 3 == 0 ? kEdgeWords[bits / 3 % std::size(kEdgeWords)] : bits >> 32;
  }
  return words;
}

std::uint32_t HashOf(std::span<const std::uint32_t> words, std::uint64_t hash = 0) {
  for (const std::uint32_t word : words) hash = Scramble(hash ^ word);
  return static_cast<std::uint32_t>(hash);
}

CUresult Encode(const MapSpec& spec, char* allocation, CUtensorMap& map) {
  const auto type = static_cast<CUtensorMapDataType>(spec.type);
  const auto interleave = static_cast<CUtensorMapInterleave>(spec.interleave);
  const auto swizzle = static_cast<CUtensorMapSwizzle>(spec.swizzle);
  const auto promotion = static_cast<CUtensorMapL2promotion>(spec.l2_promotion);
  const auto fill = static_cast<CUtensorMapFloatOOBfill>(spec.fill);
  // Some offsets lead far outside the allocation, where pointer arithmetic is undefined.
  auto* address =
      reinterpret_cast<void*>(reinterpret_cast<std::uint64_t>(allocation) + spec.offset);
  if (!spec.is_im2col) {
    return cuTensorMapEncodeTiled(&map, type, spec.rank, address, spec.sizes, spec.strides,
                                  spec.box, spec.steps, interleave, swizzle, promotion, fill);
  }
  return cuTensorMapEncodeIm2col(&map, type, spec.rank, address, spec.sizes, spec.strides,
                                 spec.lower_corner, spec.upper_corner, spec.box[0], spec.box[1],
                                 spec.steps, interleave, swizzle, promotion, fill);
}

}  // namespace

std::string Observe(const MapSpec& map) {
  static const DeviceArray<char> allocation(kGlobalBytes);
  CUtensorMap encoded{};
  const CUresult status = Encode(map, allocation.data(), encoded);
  if (status != CUDA_SUCCESS) return fmt::format("status {}", static_cast<int>(status));

  // The GPU reads the first 64 bytes, of which the first 8 are the address. Bit 85 is a hint about
  // the tensor's size, which the model leaves clear.
  std::uint32_t words[16];
  std::memcpy(words, &encoded, sizeof words);
  words[2] &= ~(1U << 21);
  return fmt::format("{:08x}", HashOf(std::span(words).subspan(2)));
}

std::string Observe(const Copy& copy) {
  static const Words first_global = Contents(kGlobalBytes, /*seed=*/0);
  std::vector<BlockResult> first_blocks(copy.blocks);
  for (int block = 0; block < copy.blocks; ++block) {
    std::memcpy(first_blocks[block].shared, Contents(kSharedBytes, block + 1).data(), kSharedBytes);
  }
  const DeviceArray<std::uint32_t> global(first_global);
  const DeviceArray<BlockResult> blocks(first_blocks);
  const DeviceArray<CUtensorMap> global_map(std::vector<CUtensorMap>(1));
  const CopyMemory memory{global.As<char>(), global_map.data(), blocks.data()};

  CUtensorMap map{};
  if (copy.has_map() && Encode(copy.map, memory.global, map) != CUDA_SUCCESS) {
    throw Error("The driver refused the map of " + Describe(copy));
  }
  PlaceMap(copy, map, memory);
  const auto launch = [&] { LaunchCopy(copy, map, memory); };

  // A GPU repeats the work to count it, so the outputs come from a run of their own.
  launch();
  std::uint32_t hash = HashOf(global.ToHost());
  for (const BlockResult& block : blocks.ToHost()) {
    if (block.barrier_completed == 0)
      throw Error("An mbarrier still waits after " + Describe(copy));
    hash = HashOf(block.shared, hash);
  }
  const Profile p =
      Measure(launch, Options().Counters({"tma_load_transactions", "tma_store_transactions"}));
  return fmt::format("{:08x} loads {}/{} stores {}/{} remote {} atomics {}/{}", hash,
                     p["tma_load_requests"], p["tma_load_transactions"], p["tma_store_requests"],
                     p["tma_store_transactions"], p["remote_shared_requests"],
                     p["global_atomic_requests"], p["global_atomic_transactions"]);
}

}  // namespace warpcheck::agreement::tma

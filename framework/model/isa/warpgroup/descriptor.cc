#include "model/isa/warpgroup/descriptor.h"

#include <cstring>

namespace warpcheck::internal::model {
namespace {

constexpr int kChunksInACore = 8;
constexpr U32 kSwizzleRowBytes = 128;

// A chunk's number, taken apart.
struct ChunkIndex {
  explicit ChunkIndex(U32 chunk)
      : within_core(chunk % kChunksInACore),
        half_of_k(chunk / kChunksInACore % 2),
        eight_lines(chunk / kChunksInACore / 2) {}

  U32 within_core;  // Counts lines, or if the matrix is transposed counts along k.
  U32 half_of_k;
  U32 eight_lines;
};

// Addresses and offsets take 14 bits each, and count chunks.
U32 BytesInField(U64 descriptor, int first_bit) {
  return (descriptor >> first_bit & 0x3FFF) * kWgmmaChunkBytes;
}

}  // namespace

MatrixDescriptor::MatrixDescriptor(U64 bits, bool is_transposed)
    : start_(BytesInField(bits, 0)),
      leading_offset_(BytesInField(bits, 16)),
      stride_offset_(BytesInField(bits, 32)),
      base_offset_(bits >> 49 & 7),
      // The descriptor numbers the swizzles from the widest, unlike a tensor map.
      swizzled_bits_(static_cast<int>(-(bits >> 62) & 3)),
      is_transposed_(is_transposed) {}

U32 MatrixDescriptor::AddressOf(int chunk) const {
  const ChunkIndex index(chunk);
  const U32 last_in_swizzle = (1U << swizzled_bits_) - 1;
  U32 address = start_ + (index.within_core * kWgmmaChunkBytes << swizzled_bits_);
  if (swizzled_bits_ == 0) {
    address += index.half_of_k * leading_offset_ + index.eight_lines * stride_offset_;
  } else if (is_transposed_) {
    address += index.half_of_k * stride_offset_ +
               (index.eight_lines & last_in_swizzle) * kWgmmaChunkBytes +
               (index.eight_lines >> swizzled_bits_) * leading_offset_;
  } else {
    address += index.half_of_k * kWgmmaChunkBytes + index.eight_lines * stride_offset_;
  }
  // The swizzle goes by the address itself, and not by the offset from the start.
  const U32 row = address / kSwizzleRowBytes - base_offset_;
  return address ^ (row & last_in_swizzle) * kWgmmaChunkBytes;
}

void MatrixDescriptor::Place(int chunk, const std::byte* bytes, PackedMatrix& matrix) const {
  constexpr int kWordsInAChunk = kWgmmaChunkBytes / sizeof(U32);
  const ChunkIndex index(chunk);
  const U32 first_line = index.eight_lines * kChunksInACore;
  const U32 first_word = index.half_of_k * kWordsInAChunk;
  if (!is_transposed_) {
    for (int word = 0; word < kWordsInAChunk; ++word) {
      std::memcpy(&matrix.words[first_word + word][first_line + index.within_core],
                  bytes + word * sizeof(U32), sizeof(U32));
    }
    return;
  }
  std::array<U16, kChunksInACore> elements;
  std::memcpy(elements.data(), bytes, sizeof elements);
  U32* const words = &matrix.words[first_word + index.within_core / 2][first_line];
  // The low halves come first, since chunks are placed in their order.
  for (int line = 0; line < kChunksInACore; ++line) {
    words[line] =
        index.within_core % 2 == 0 ? elements[line] : words[line] | U32{elements[line]} << 16;
  }
}

}  // namespace warpcheck::internal::model

// The 64-bit descriptor by which wgmma finds a matrix in shared memory.
//
// The matrix is made of 16-byte chunks, and eight chunks make a core matrix of 128 bytes. If the
// matrix is K-major, a chunk is half of one line. If it is transposed, which only 16-bit types may
// be, a chunk holds one element of each of eight lines.

#pragma once

#include <cstddef>

#include "model/isa/warpgroup/packed_matrix.h"

namespace warpcheck::internal::model {

inline constexpr U32 kWgmmaChunkBytes = 16;

// Says where each chunk of a matrix is. The chunks are numbered by core matrix: those of the first
// eight lines come first, and of those the ones of the first half of k.
class MatrixDescriptor {
 public:
  static constexpr int kChunksForEachLine = 2;

  MatrixDescriptor(U64 bits, bool is_transposed);

  // The chunk's address in the block's shared memory.
  U32 AddressOf(int chunk) const;

  // Copies the chunk's bytes to their place in the matrix.
  void Place(int chunk, const std::byte* bytes, PackedMatrix& matrix) const;

 private:
  U32 start_;
  U32 leading_offset_;
  U32 stride_offset_;
  U32 base_offset_;    // Which 128-byte row of the swizzle's pattern the matrix starts in.
  int swizzled_bits_;  // 0 for no swizzle, and 1, 2 or 3 for one of 32, 64 or 128 bytes.
  bool is_transposed_;
};

}  // namespace warpcheck::internal::model

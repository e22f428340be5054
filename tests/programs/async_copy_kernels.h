// Kernels that use cp.async as a pipelined GEMM does. Each starts one warp, and copies from
// `in`, which must have kCopiedFloats floats.

#pragma once

namespace warpcheck::test {

inline constexpr int kCopiedFloats = 4096;
inline constexpr int kGuardedCopies = 8;

// Whether the kernels were built with the instruction, for the device that runs them.
bool HasAsyncCopies();

// The first `lanes` lanes copy 16 contiguous bytes each.
void CopyUnderOneGuard(const float* in, int lanes);

// Copy k is made by all lanes if bit k of `mask` is set, so each needs a predicate register. Its
// lanes are 16 bytes apart, or 64 if k is `strided`.
void CopyUnderManyGuards(const float* in, unsigned mask, int strided);

// As CopyUnderOneGuard, but all lanes run the copy, and the others have a source size of 0.
void CopyOrFillWithZeros(const float* in, int lanes);

// Eight rows of 64 bytes, every other one of which starts in the middle of a sector.
void CopyMisalignedRows(const float* in);

// How the lanes of one warp copy rows into a tile, with consecutive lanes along each row.
struct TileCopy {
  int width = 16;              // The bytes for each lane.
  bool past_l1 = width == 16;  // .cg, or else .ca.
  int row_bytes = 128;
  int source_pitch = 512;
  int tile_pitch = row_bytes;
  int tile_stride = width;                // From one lane of a row to the next.
  int rows_read = 32;                     // Any others are filled with zeros.
  bool has_source_size = rows_read < 32;  // One that is known only at run time. .ca always has it.
  int lanes = 32;                         // Those that take part.
  int blocks = 1;                         // Each makes the same copy.
};

void CopyTile(const float* in, const TileCopy& copy);

}  // namespace warpcheck::test

// Kernels of one warp, whose layouts are arguments so that a test can apply a cure to them.

#pragma once

namespace warpcheck::test {

// How a tile lies in shared memory. Chunk c of a row is at c ^ (row / rows_alike % chunks).
struct Layout {
  int pitch = 0;  // Bytes.
  int chunk_bytes = 0;
  int chunks = 1;
  int rows_alike = 1;
};

// How the warp is laid over a tile: `lanes` consecutive lanes go along a row, or down a column.
struct Walk {
  int lanes = 32;
  bool goes_down = false;
  int element_stride = 1;
};

// Stores elements of `width` bytes (4, 8 or 16) to a tile, and loads from it.
void ThroughTile(void* out, int width, Layout layout, Walk store, Walk load);

// Whether this device runs code that was compiled with cp.async.
bool HasAsyncCopies();

// Fills 32 rows of 128 bytes with cp.async.cg, four at a time, and loads 16 bytes from each. The
// tile begins `offset` bytes into a line.
void ThroughCopiedTile(void* out, const void* in, Layout layout, int offset = 0);

// Reads runs of `run` floats that begin `stride` floats apart.
void ReadRuns(float* out, const float* in, int run, int stride);

// Sums each lane's four floats, which it reads one by one or as a float4.
void SumQuads(float* out, const float* in, bool as_vector);

// Passes the address of a parameter to a function that is not inlined.
void PointToParameter(float* out, bool is_grid_constant);

// Adds 1 for each lane to one float: lane by lane, or after summing them with shuffles.
void AddToOneFloat(float* sum, bool combines);

// Adds 1 for each lane to one of two halves: as a __half, or as a __half2 with a zero in it.
void AddToHalves(void* halves, bool as_pair);

// Launches a block of 128 threads that keep 100 floats live, with or without the launch bounds that
// make room for five such blocks.
void KeepValuesLive(float* out, bool is_bounded);

// Launches a block that needs few registers, and this much shared memory.
void LaunchBlock(float* out, int threads, int shared_bytes);

// A kernel as its baseline has it, after an edit that makes it worse, and with that edit cured.
enum class Version { kRecorded, kRegressed, kCured };

// Copies 128 floats: as float4s, one by one, or as aligned structs.
void CopyFloats(float* out, const float* in, Version version);

// Stores each of 32 floats twice: from a variable, straight from `in`, or so with __restrict__.
void StoreTwice(float* out, const float* in, Version version);

// These run the library's AddRowToColumn: in the library's own kernel, in one that does nothing
// else, and in one that has an access of its own.
void RunVendorKernel(float* out, const float* in);
void RunWrapperKernel(float* out, const float* in);
void RunMixedKernel(float* out, const float* in);

}  // namespace warpcheck::test

// Small kernels whose traffic in the caches has a closed form.

#pragma once

#include <cstddef>

#include <cuda_runtime_api.h>

namespace warpcheck::test {

enum class LoadForm { kPlain, kPastL1, kFetch128, kFetch256, kAfterPrefetch };

// Each of n threads, in blocks of 256, loads the word `stride` words after its neighbour's.
void LoadWords(const int* in, int n, int stride, LoadForm form = LoadForm::kPlain);
void StoreWords(int* out, int n, int stride);
void AddToWords(int* out, int n);

// So many blocks of 1,024 threads read all the data together, again and again, with no barrier.
void SweepData(const int* in, std::size_t bytes, int sweeps, int blocks,
               LoadForm form = LoadForm::kPlain, int shared_bytes = 0);

// There is a block for each pair of a panel of `a` and one of `b`, and it reads both. The grid goes
// through `group` panels of `a` before it moves on in `b`.
inline constexpr int kPanelBytes = 16 << 10;
void ReadPanels(const int* a, int rows, const int* b, int columns, int group);

// The blocks take n pieces of 1 KiB from a queue, and read for each a piece that depends on which
// block took it.
void ReadFromQueue(const int* in, int n, int* next);

// Each of n threads fills a local array of kLocalWords, and then reads it.
inline constexpr int kLocalWords = 128;
void UseLocalArray(int* out, int n);

// One block of 256 threads reads 4 KiB twice with cp.async.cg, to a place `padding` bytes into its
// shared memory.
void CopyAsyncTwice(const int* in, int padding);

// One bulk copy brings 4 KiB to both blocks of a cluster.
void Multicast(const int* in);

void FetchTexture(int* out, cudaTextureObject_t texture);

// Has more live values than the registers that it may use.
void Spill(int* data);

// Each of so many warps reads 32 lines, so many times.
void ScatterLoads(const int* in, int warps, int times);

}  // namespace warpcheck::test

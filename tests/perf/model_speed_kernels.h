// The kernels that model_speed.cc times, other than those of CUTLASS.

#pragma once

#include <cstddef>
#include <cstdint>

namespace warpcheck::perf {

// c = a * b, for n by n matrices, with one thread for each result. n is a multiple of 16.
void NaiveMatmul(float* c, const float* a, const float* b, int n);

// Each of `blocks` blocks of 256 threads adds up 64 values a thread from the same 16,384.
void SumColumns(float* sums, const float* values, int blocks);

// Sorts by cub::DeviceRadixSort, which needs SortStorageBytes(count) of `storage`.
std::size_t SortStorageBytes(int count);
void SortKeys(std::uint32_t* sorted, const std::uint32_t* keys, int count, void* storage);

}  // namespace warpcheck::perf

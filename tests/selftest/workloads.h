// The reference kernels with their inputs, and with the outputs that the CPU computes.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <warpcheck/kernels/copy.h>
#include <warpcheck/kernels/lookup.h>
#include <warpcheck/kernels/scatter_add.h>

namespace warpcheck::test {

// Owns its device memory.
struct Workload {
  std::function<void()> launch;  // One kernel. It may be called again.
  std::function<void()> verify;  // Throws unless the output equals the CPU's.
};

struct Reference {
  std::string name;
  std::function<Workload()> set_up;
  int oldest_gpu = 13;  // The first compute capability with the instructions and the room for it.
  std::function<bool()> can_run = [] { return true; };  // On this device, with this build.
};

// Every reference kernel, at the sizes below.
std::span<const Reference> References();
const Reference& FindReference(std::string_view name);

inline constexpr int kSide = 128;           // Of a matrix.
inline constexpr int kThreads = 8192;       // Of a kernel that gives each thread one element.
inline constexpr int kTableThreads = 1024;  // Of SumPrivateTable, whose threads do far more.
inline constexpr int kPasses = 8;           // Of Reread.
inline constexpr int kBankLoads = 1000;     // By the single warp of ReadBanks.
inline constexpr int kAsyncRows = 512;      // Of SumRowsAsync,
inline constexpr int kAsyncPasses = 2;      // which copies each so many times.

// The workloads that tests also take at other sizes and in other shapes.
Workload RereadWorkload(int n, int block_size);
Workload PrivateTableWorkload(int n);
Workload LookupWorkload(kernels::TableMemory memory, int spread);
Workload ScatterAddWorkload(kernels::ScatterMethod method, int run);
Workload StridedCopyWorkload(kernels::CachePolicy policy, int offset, int stride);
Workload BanksWorkload(int width, int stride);
Workload TmaCopyWorkload(int rows, int columns, int box_columns);

}  // namespace warpcheck::test

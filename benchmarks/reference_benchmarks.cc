// What each access pattern of the reference kernels costs in time. On a GPU the arrays are several
// times the size of L2, and take 1.5 GiB at most. Under the model they are small.

#include <algorithm>
#include <cstdint>
#include <vector>

#include <warpcheck/benchmark.h>
#include <warpcheck/kernels/kernels.h>

#include "support/device_array.h"

namespace {

namespace kernels = warpcheck::kernels;
using benchmark::State;
using kernels::CachePolicy;
using warpcheck::BenchmarkOptions;
using warpcheck::test::DeviceArray;

int Size(int on_gpu, int on_model) { return warpcheck::BackendIsModel() ? on_model : on_gpu; }

// Every benchmark here reports the same counters, apart from DRAM's.
BenchmarkOptions Exact() {
  return BenchmarkOptions().Counters({"gld_requests", "gld_transactions", "gld_ideal_transactions",
                                      "gld_lines", "shared_load_requests",
                                      "shared_load_transactions", "global_atomic_transactions"});
}

BenchmarkOptions WithDram() {
  if (warpcheck::BackendIsModel()) return Exact();
  return Exact().Counters({"dram_read_transactions", "dram_write_transactions"});
}

// Global memory: transaction size, stride and misalignment.

void StridedCopy(State& state, CachePolicy policy, int stride, int offset,
                 const BenchmarkOptions& options) {
  const int n = Size(std::min(1 << 25, (1 << 28) / stride), 4096);
  const DeviceArray<float> in(n * stride + offset);
  const DeviceArray<float> out(n);
  warpcheck::Benchmark(
      state, [&] { kernels::StridedCopy(out.data(), in.data() + offset, n, stride, policy); },
      options);
}

void Coalesced(State& state, CachePolicy policy) { StridedCopy(state, policy, 1, 0, WithDram()); }

// Each lane reads from a line of its own.
void Scattered(State& state, CachePolicy policy) { StridedCopy(state, policy, 32, 0, WithDram()); }

void Stride(State& state) {
  StridedCopy(state, CachePolicy::kThroughL1, state.range(0), 0, WithDram());
}

void Offset(State& state) {
  StridedCopy(state, CachePolicy::kThroughL1, 1, state.range(0), Exact());
}

// The most that a plain kernel gets from DRAM, to judge the others by.
void VectorCopy(State& state) {
  const int n = Size(1 << 24, 4096);
  const DeviceArray<float4> in(n);
  const DeviceArray<float4> out(n);
  warpcheck::Benchmark(state, [&] { kernels::Copy(out.data(), in.data(), n); }, WithDram());
}

// Every box has 4 KiB. The argument is the bytes in each of its rows.
void TmaCopy(State& state) {
  if (!kernels::CanUseTma()) return state.SkipWithError("TMA needs sm_90");
  const int n = Size(8192, 256);
  const int box_columns = state.range(0) / sizeof(float);
  const DeviceArray<float> in(n * n);
  const DeviceArray<float> out(n * n);
  warpcheck::Benchmark(
      state, [&] { kernels::CopyByTma(out.data(), in.data(), n, n, box_columns); },
      Exact().CountedOnly().Counters(
          {"tma_load_requests", "tma_load_transactions", "tma_store_transactions"}));
}

template <typename Element>
void Gather(State& state) {
  const int n = Size(1 << 23, 4096);
  const int table_size = Size(1 << 30, 1 << 18) / sizeof(Element);
  const DeviceArray<Element> table(table_size);
  const DeviceArray<int> out(n);
  warpcheck::Benchmark(
      state, [&] { kernels::Gather(out.data(), table.data(), table_size, n); }, WithDram());
}

// Shared memory. Each thread loads often enough for the rest of the kernel not to matter.

void Banks(State& state) {
  int device = 0;
  int multiprocessors = 0;
  warpcheck::test::CheckCuda(cudaGetDevice(&device));
  warpcheck::test::CheckCuda(
      cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  const kernels::BankPattern pattern{.stride = static_cast<int>(state.range(0)),
                                     .loads = Size(4096, 16),
                                     .blocks = Size(4 * multiprocessors, 1),
                                     .block_size = 256};
  const DeviceArray<int> out(pattern.blocks * pattern.block_size);
  warpcheck::Benchmark(state, [&] { kernels::ReadBanks<int>(out.data(), pattern); }, Exact());
}

// The rows fit L2, since the subject is shared memory.
void AsyncTile(State& state, kernels::TileLayout layout) {
  if (!kernels::CanCopyAsync()) return state.SkipWithError("cp.async needs sm_80");
  const int rows = Size(1 << 17, 256);
  const int passes = Size(16, 1);
  const DeviceArray<int> in(rows * kernels::kAsyncRowWords);
  const DeviceArray<int> sums(rows);
  warpcheck::Benchmark(
      state, [&] { kernels::SumRowsAsync(sums.data(), in.data(), rows, passes, layout); },
      Exact().Counters({"async_copy_requests", "async_copy_wavefronts"}));
}

void TmaMatmul(State& state, kernels::OperandLayout layout) {
  if (!kernels::CanMultiplyWithWgmma()) return state.SkipWithError("wgmma needs sm_90a");
  const int n = Size(2048, 128);
  const DeviceArray<__half> a(n * n);
  const DeviceArray<__half> b(n * n);
  const DeviceArray<float> c(n * n);
  warpcheck::Benchmark(
      state, [&] { kernels::MatmulTma(c.data(), a.data(), b.data(), n, layout); },
      Exact().CountedOnly().Counters(
          {"tma_load_requests", "tma_load_transactions", "wgmma_wavefronts"}));
}

// Lanes that take turns.

// The argument is how many different entries a warp reads at a time.
void Lookup(State& state, kernels::TableMemory memory) {
  const int n = Size(1 << 21, 256);
  const int spread = state.range(0);
  const DeviceArray<unsigned> out(n);
  warpcheck::Benchmark(
      state, [&] { kernels::LookUp(out.data(), n, memory, spread); },
      Exact().Counters({"constant_load_requests", "constant_load_transactions"}));
}

// The argument is how many neighbouring lanes add to one sum.
void ScatterAdd(State& state, kernels::ScatterMethod method) {
  const int n = Size(1 << 22, 4096);
  const int run = state.range(0);
  const DeviceArray<float> values(n);
  const DeviceArray<float> sums(n);
  warpcheck::Benchmark(
      state, [&] { kernels::ScatterAdd(sums.data(), values.data(), n, run, method); },
      Exact().Counters({"global_atomic_requests", "global_atomic_lanes",
                        "global_atomic_excess_lanes", "global_atomic_collisions"}));
}

// Logical against physical traffic.

void Reread(State& state) {
  const int n = Size(1 << 21, 4096);  // It fits L2, which starts cold.
  const int passes = state.range(0);
  const DeviceArray<float> in(n);
  const DeviceArray<float> out(n);
  warpcheck::Benchmark(
      state, [&] { kernels::Reread(out.data(), in.data(), n, passes); }, WithDram().ColdCache());
}

void PrivateTable(State& state) {
  const int n = Size(1 << 19, 256);
  const DeviceArray<unsigned> in(n);
  const DeviceArray<unsigned> out(n);
  warpcheck::Benchmark(
      state, [&] { kernels::SumPrivateTable(out.data(), in.data(), n, 1); }, WithDram());
}

// Whole kernels, before and after the usual cure.

void Matmul(State& state, bool tiled) {
  const int n = Size(512, 64);
  const DeviceArray<float> a(n * n);
  const DeviceArray<float> b(n * n);
  const DeviceArray<float> c(n * n);
  const auto multiply = [&] {
    tiled ? kernels::MatmulTiled(c.data(), a.data(), b.data(), n)
          : kernels::MatmulNaive(c.data(), a.data(), b.data(), n, n);
  };
  warpcheck::Benchmark(state, multiply, Exact());
}

void Transpose(State& state, kernels::TransposeMethod method) {
  const int n = Size(8192, 64);
  const DeviceArray<float> in(n * n);
  const DeviceArray<float> out(n * n);
  warpcheck::Benchmark(
      state, [&] { kernels::Transpose(out.data(), in.data(), n, method); }, Exact());
}

void Particles(State& state, bool as_arrays) {
  const int n = Size(1 << 24, 4096);
  const DeviceArray<kernels::Particle> in(n);
  const DeviceArray<float> out(n);
  const float* fields = in.As<float>();
  const kernels::ParticleArrays arrays{fields, fields + n, fields + 2 * n, fields + 3 * n};
  const auto energy = [&] {
    as_arrays ? kernels::KineticEnergy(out.data(), arrays, n)
              : kernels::KineticEnergy(out.data(), in.data(), n);
  };
  warpcheck::Benchmark(state, energy, Exact());
}

// The input fits L2, since the subject is shared memory.
void Reduction(State& state, kernels::ReductionOrder order) {
  const int n = Size(1 << 22, 4096);
  const DeviceArray<float> in(n);
  const DeviceArray<float> sums(n / kernels::kReductionBlock);
  warpcheck::Benchmark(
      state, [&] { kernels::BlockSums(sums.data(), in.data(), n, order); }, Exact());
}

void Histogram(State& state, kernels::HistogramMethod method) {
  const int n = Size(1 << 22, 4096);
  std::vector<std::uint8_t> scattered(n);
  for (int i = 0; i < n; ++i) scattered[i] = kernels::ScatteredIndex(i, kernels::kHistogramBins);
  const DeviceArray<std::uint8_t> values(scattered);
  const DeviceArray<unsigned> bins(kernels::kHistogramBins);
  warpcheck::Benchmark(
      state, [&] { kernels::Histogram(bins.data(), values.data(), n, method); }, Exact());
}

void Spill(State& state, kernels::RegisterBudget budget) {
  constexpr int kRounds = 16;
  const int n = Size(1 << 19, 256);
  const DeviceArray<unsigned> in(kernels::kMixWords * n);
  const DeviceArray<unsigned> out(kernels::kMixWords * n);
  warpcheck::Benchmark(
      state, [&] { kernels::MixColumns(out.data(), in.data(), n, kRounds, budget); }, Exact());
}

// Google Benchmark's class for a registration has changed its namespace between versions.
constexpr auto kOnGpuTime = [](auto* registration) {
  registration->UseManualTime()->MinTime(0.05)->Unit(benchmark::kMicrosecond);
};

constexpr auto kByLanes = [](auto* registration) {
  kOnGpuTime(registration->ArgsProduct({{1, 4, 32}}));
};

BENCHMARK_CAPTURE(Coalesced, ca, CachePolicy::kThroughL1)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Coalesced, cg, CachePolicy::kPastL1)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Scattered, ca, CachePolicy::kThroughL1)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Scattered, cg, CachePolicy::kPastL1)->Apply(kOnGpuTime);
BENCHMARK(Stride)->RangeMultiplier(2)->Range(1, 32)->Apply(kOnGpuTime);
BENCHMARK(Offset)->ArgsProduct({{0, 1, 8, 16, 32}})->Apply(kOnGpuTime);
BENCHMARK(VectorCopy)->Apply(kOnGpuTime);
BENCHMARK(TmaCopy)->ArgsProduct({{16, 32, 64, 128, 1024}})->Apply(kOnGpuTime);
BENCHMARK(Gather<int>)->Name("Gather/int")->Apply(kOnGpuTime);
BENCHMARK(Gather<int4>)->Name("Gather/int4")->Apply(kOnGpuTime);
BENCHMARK(Gather<kernels::Record>)->Name("Gather/record")->Apply(kOnGpuTime);
BENCHMARK(Banks)->ArgsProduct({{0, 1, 2, 4, 8, 16, 32, 33}})->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(AsyncTile, dense, kernels::TileLayout::kDense)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(AsyncTile, padded, kernels::TileLayout::kPadded)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(AsyncTile, swizzled, kernels::TileLayout::kSwizzled)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(TmaMatmul, swizzled, kernels::OperandLayout::kSwizzled)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(TmaMatmul, unswizzled, kernels::OperandLayout::kUnswizzled)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Lookup, global, kernels::TableMemory::kGlobal)->Apply(kByLanes);
BENCHMARK_CAPTURE(Lookup, constant, kernels::TableMemory::kConstant)->Apply(kByLanes);
BENCHMARK_CAPTURE(ScatterAdd, each_lane, kernels::ScatterMethod::kEachLane)->Apply(kByLanes);
BENCHMARK_CAPTURE(ScatterAdd, combined, kernels::ScatterMethod::kCombineFirst)->Apply(kByLanes);
BENCHMARK(Reread)->ArgsProduct({{1, 2, 8}})->Apply(kOnGpuTime);
BENCHMARK(PrivateTable)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Matmul, naive, false)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Matmul, tiled, true)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Transpose, naive, kernels::TransposeMethod::kNaive)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Transpose, tiled, kernels::TransposeMethod::kTiled)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Transpose, padded, kernels::TransposeMethod::kPadded)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Particles, structs, false)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Particles, arrays, true)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Reduction, interleaved, kernels::ReductionOrder::kInterleaved)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Reduction, sequential, kernels::ReductionOrder::kSequential)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Histogram, global, kernels::HistogramMethod::kGlobalAtomics)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Histogram, shared, kernels::HistogramMethod::kSharedAtomics)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Spill, spilling, kernels::RegisterBudget::kTight)->Apply(kOnGpuTime);
BENCHMARK_CAPTURE(Spill, registers, kernels::RegisterBudget::kAmple)->Apply(kOnGpuTime);

}  // namespace

WARPCHECK_BENCHMARK_MAIN();

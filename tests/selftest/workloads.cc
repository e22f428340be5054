#include "selftest/workloads.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

#include <warpcheck/kernels/kernels.h>

#include "support/device_array.h"

namespace warpcheck::test {
namespace {

using kernels::CachePolicy;
using kernels::FragmentLayout;
using kernels::HistogramMethod;
using kernels::OperandLayout;
using kernels::ReductionOrder;
using kernels::RegisterBudget;
using kernels::ScatterMethod;
using kernels::TableMemory;
using kernels::TileLayout;
using kernels::TransposeMethod;

template <typename T, typename Function>
std::vector<T> Tabulate(int n, Function value_at) {
  std::vector<T> values(n);
  for (int i = 0; i < n; ++i) values[i] = static_cast<T>(value_at(i));
  return values;
}

// Whole numbers so small that float arithmetic on them is exact, in any order.
template <typename T>
std::vector<T> SmallNumbers(int n, unsigned seed = 1) {
  std::minstd_rand random(seed);
  return Tabulate<T>(n, [&](int) { return random() % 100; });
}

// `launch` is given an output as long as `expected`.
template <typename T, typename Launch>
Workload Producing(std::vector<T> expected, const Launch& launch) {
  const DeviceArray<T> out(expected.size());
  const auto verify = [out, expected = std::move(expected)] {
    const std::vector<T> actual = out.ToHost();
    const auto [got, wanted] = std::ranges::mismatch(actual, expected);
    if (got == actual.end()) return;
    throw std::runtime_error("Output " + std::to_string(got - actual.begin()) + " is " +
                             std::to_string(*got) + ", but the CPU gives " +
                             std::to_string(*wanted));
  };
  return {[out, launch] { launch(out); }, verify};
}

Workload MatmulWorkload(bool tiled) {
  const auto a = SmallNumbers<float>(kSide * kSide, 1);
  const auto b = SmallNumbers<float>(kSide * kSide, 2);
  const auto product = Tabulate<float>(kSide * kSide, [&](int i) {
    float sum = 0;
    for (int k = 0; k < kSide; ++k) sum += a[i / kSide * kSide + k] * b[k * kSide + i % kSide];
    return sum;
  });
  return Producing(product, [tiled, a = DeviceArray(a), b = DeviceArray(b)](const auto& c) {
    if (tiled) {
      kernels::MatmulTiled(c.data(), a.data(), b.data(), kSide);
    } else {
      kernels::MatmulNaive(c.data(), a.data(), b.data(), kSide);
    }
  });
}

template <typename Element>
Workload CopyWorkload() {
  const auto values = SmallNumbers<float>(kThreads * sizeof(Element) / sizeof(float));
  const DeviceArray<float> in(values);
  return Producing(values, [in](const DeviceArray<float>& out) {
    kernels::Copy(out.As<Element>(), in.As<Element>(), kThreads);
  });
}

template <typename Element>
Workload GatherWorkload() {
  constexpr int kTableSize = 1 << 14;
  constexpr int kWords = sizeof(Element) / sizeof(unsigned);
  const auto words = SmallNumbers<int>(kTableSize * kWords);
  const auto sums = Tabulate<int>(kThreads, [&](int i) {
    const auto first = words.begin() + kernels::ScatteredIndex(i, kTableSize) * kWords;
    return std::accumulate(first, first + kWords, 0);
  });
  const DeviceArray<int> table(words);
  return Producing(sums, [table](const auto& out) {
    kernels::Gather(out.data(), table.As<Element>(), kTableSize, kThreads);
  });
}

Workload AsyncCopyWorkload() {
  const auto values = SmallNumbers<float>(4 * kThreads);
  const auto reversed = Tabulate<float>(
      4 * kThreads, [&](int i) { return values[i ^ (4 * (kernels::kAsyncCopyTile - 1))]; });
  return Producing(reversed, [in = DeviceArray(values)](const DeviceArray<float>& out) {
    kernels::ReverseTilesAsync(out.As<float4>(), in.As<float4>(), kThreads);
  });
}

Workload AsyncTileWorkload(TileLayout layout) {
  const auto words = SmallNumbers<int>(kAsyncRows * kernels::kAsyncRowWords);
  const auto sums = Tabulate<int>(kAsyncRows, [&](int row) {
    const auto first = words.begin() + row * kernels::kAsyncRowWords;
    return kAsyncPasses * std::accumulate(first, first + kernels::kAsyncRowWords, 0);
  });
  return Producing(sums, [layout, in = DeviceArray(words)](const auto& out) {
    kernels::SumRowsAsync(out.data(), in.data(), kAsyncRows, kAsyncPasses, layout);
  });
}

// Register m of a lane holds two neighbours from row lane ÷ 4 of the m-th 8 × 8 matrix. The four
// matrices go down a warp's 16 columns, then across.
Workload FragmentsWorkload(FragmentLayout layout) {
  constexpr int kColumns = kernels::kFragmentTileColumns;
  constexpr int kTile = kernels::kFragmentTileRows * kColumns;
  constexpr int kValues = 8 * kThreads;
  const auto values = Tabulate<std::uint16_t>(kValues, [](int i) { return i; });
  const auto fragments = Tabulate<std::uint16_t>(kValues, [&](int i) {
    const int matrix = i / 2 % 4;
    const int lane = i / 8 % 32;
    const int warp = i % kTile / 256;
    const int row = 8 * (matrix % 2) + lane / 4;
    const int column = 16 * warp + 8 * (matrix / 2) + 2 * (lane % 4) + i % 2;
    return values[i / kTile * kTile + row * kColumns + column];
  });
  return Producing(fragments, [layout, in = DeviceArray(values)](const auto& out) {
    kernels::LoadFragments(out.data(), in.data(), kValues / kTile, layout);
  });
}

Workload TransposeWorkload(TransposeMethod method) {
  const auto matrix = Tabulate<float>(kSide * kSide, [](int i) { return i; });
  const auto transposed =
      Tabulate<float>(kSide * kSide, [&](int i) { return matrix[i % kSide * kSide + i / kSide]; });
  return Producing(transposed, [method, in = DeviceArray(matrix)](const auto& out) {
    kernels::Transpose(out.data(), in.data(), kSide, method);
  });
}

Workload EnergyWorkload(bool from_structs) {
  const auto fields = SmallNumbers<float>(4 * kThreads);
  const auto energies = Tabulate<float>(kThreads, [&](int i) {
    const auto field = [&](int f) { return fields[from_structs ? 4 * i + f : f * kThreads + i]; };
    return field(3) * (field(0) * field(0) + field(1) * field(1) + field(2) * field(2)) / 2;
  });
  return Producing(energies, [from_structs, in = DeviceArray(fields)](const auto& out) {
    if (from_structs) {
      kernels::KineticEnergy(out.data(), in.As<kernels::Particle>(), kThreads);
    } else {
      const auto array = [&](int f) { return in.data() + f * kThreads; };
      const kernels::ParticleArrays arrays{array(0), array(1), array(2), array(3)};
      kernels::KineticEnergy(out.data(), arrays, kThreads);
    }
  });
}

Workload TmaMatmulWorkload(OperandLayout layout) {
  const auto a = SmallNumbers<float>(kSide * kSide, 1);
  const auto b = SmallNumbers<float>(kSide * kSide, 2);
  const auto product = Tabulate<float>(kSide * kSide, [&](int i) {
    const auto row = a.begin() + i / kSide * kSide;
    return std::inner_product(row, row + kSide, b.begin() + i % kSide * kSide, 0.0F);
  });
  const auto as_halves = [](const std::vector<float>& values) {
    return DeviceArray(std::vector<__half>(values.begin(), values.end()));
  };
  return Producing(product, [layout, a = as_halves(a), b = as_halves(b)](const auto& c) {
    kernels::MatmulTma(c.data(), a.data(), b.data(), kSide, layout);
  });
}

Workload ReductionWorkload(ReductionOrder order) {
  const auto values = SmallNumbers<float>(kThreads);
  std::vector<float> sums(kThreads / kernels::kReductionBlock);
  for (int i = 0; i < kThreads; ++i) sums[i / kernels::kReductionBlock] += values[i];
  return Producing(sums, [order, in = DeviceArray(values)](const auto& out) {
    kernels::BlockSums(out.data(), in.data(), kThreads, order);
  });
}

// Each warp's values are a shuffle of 32 neighbouring bins, so its atomics have a closed form.
Workload HistogramWorkload(HistogramMethod method) {
  const auto groups = SmallNumbers<int>(kThreads / 32);
  const auto values =
      Tabulate<std::uint8_t>(kThreads, [&](int i) { return groups[i / 32] % 8 * 32 + 7 * i % 32; });
  std::vector<unsigned> bins(kernels::kHistogramBins);
  for (const std::uint8_t value : values) ++bins[value];
  return Producing(bins, [method, in = DeviceArray(values)](const auto& out) {
    kernels::Histogram(out.data(), in.data(), kThreads, method);
  });
}

Workload MixWorkload(RegisterBudget budget) {
  constexpr int kRounds = 4;
  const auto words = SmallNumbers<unsigned>(kernels::kMixWords * kThreads);
  auto mixed = words;
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t i = 0; i < mixed.size(); ++i) {
      mixed[i] = 3 * mixed[i] + mixed[(i + kThreads) % mixed.size()];
    }
  }
  return Producing(mixed, [budget, in = DeviceArray(words)](const auto& out) {
    kernels::MixColumns(out.data(), in.data(), kThreads, kRounds, budget);
  });
}

}  // namespace

Workload RereadWorkload(int n, int block_size) {
  const auto values = SmallNumbers<float>(n);
  const auto sums = Tabulate<float>(n, [&](int i) {
    float sum = 0;
    for (int pass = 0; pass < kPasses; ++pass) sum += values[(i + pass * (n / kPasses)) % n];
    return sum;
  });
  return Producing(sums, [=, in = DeviceArray(values)](const auto& out) {
    kernels::Reread(out.data(), in.data(), n, kPasses, block_size);
  });
}

Workload LookupWorkload(TableMemory memory, int spread) {
  const auto sums = Tabulate<unsigned>(kThreads, [&](int i) {
    int sum = 0;
    for (int k = 0; k < kernels::kLookupsPerThread; ++k) {
      const int entry = (i % spread + k) % kernels::kLookupEntries;
      sum += (k + 1) * entry * entry;
    }
    return sum;
  });
  return Producing(sums,
                   [=](const auto& out) { kernels::LookUp(out.data(), kThreads, memory, spread); });
}

Workload ScatterAddWorkload(ScatterMethod method, int run) {
  const auto values = SmallNumbers<float>(kThreads);
  std::vector<float> sums(kThreads / run);
  for (int i = 0; i < kThreads; ++i) sums[i / run] += values[i];
  return Producing(sums, [=, in = DeviceArray(values)](const auto& out) {
    kernels::ScatterAdd(out.data(), in.data(), kThreads, run, method);
  });
}

Workload PrivateTableWorkload(int n) {
  constexpr unsigned kSize = kernels::kPrivateTableSize;
  constexpr int kStep = 6;
  const auto seeds = SmallNumbers<unsigned>(n);
  const auto sums = Tabulate<unsigned>(n, [&](int i) {
    unsigned sum = 0;
    for (unsigned j = 0; j < kSize; ++j) sum += seeds[i] ^ (j * kStep % kSize);
    return sum;
  });
  return Producing(sums, [n, in = DeviceArray(seeds)](const auto& out) {
    kernels::SumPrivateTable(out.data(), in.data(), n, kStep);
  });
}

Workload StridedCopyWorkload(CachePolicy policy, int offset, int stride) {
  const auto values = SmallNumbers<float>(offset + kThreads * stride + 1);
  const auto picked = Tabulate<float>(kThreads, [&](int i) { return values[offset + i * stride]; });
  return Producing(picked, [=, in = DeviceArray(values)](const auto& out) {
    kernels::StridedCopy(out.data(), in.data() + offset, kThreads, stride, policy);
  });
}

Workload BanksWorkload(int width, int stride) {
  const int words = width / 4;
  const auto sums = Tabulate<int>(32, [&](int lane) {
    int sum = 0;
    for (int word = 0; word < words; ++word) sum += lane * stride * words + word;
    return kBankLoads * sum;
  });
  auto* const read_banks = width == 4   ? &kernels::ReadBanks<int>
                           : width == 8 ? &kernels::ReadBanks<int2>
                                        : &kernels::ReadBanks<int4>;
  return Producing(sums, [=](const auto& out) {
    read_banks(out.data(), {.stride = stride, .loads = kBankLoads}, nullptr);
  });
}

Workload TmaCopyWorkload(int rows, int columns, int box_columns) {
  const auto matrix = Tabulate<float>(rows * columns, [](int i) { return i; });
  return Producing(matrix, [=, in = DeviceArray(matrix)](const auto& out) {
    kernels::CopyByTma(out.data(), in.data(), rows, columns, box_columns);
  });
}

std::span<const Reference> References() {
  static const std::vector<Reference> references = {
      {"matmul_naive", [] { return MatmulWorkload(/*tiled=*/false); }},
      {"matmul_tiled", [] { return MatmulWorkload(/*tiled=*/true); }, 20},
      {"matmul_tma_swizzled", [] { return TmaMatmulWorkload(OperandLayout::kSwizzled); }, 90,
       kernels::CanMultiplyWithWgmma},
      {"matmul_tma_unswizzled", [] { return TmaMatmulWorkload(OperandLayout::kUnswizzled); }, 90,
       kernels::CanMultiplyWithWgmma},
      {"reread", [] { return RereadWorkload(kThreads, 256); }},
      {"private_table", [] { return PrivateTableWorkload(kTableThreads); }},
      {"copy_through_l1", [] { return StridedCopyWorkload(CachePolicy::kThroughL1, 0, 1); }},
      {"copy_past_l1", [] { return StridedCopyWorkload(CachePolicy::kPastL1, 0, 1); }},
      {"copy_misaligned", [] { return StridedCopyWorkload(CachePolicy::kThroughL1, 1, 1); }},
      {"copy_strided", [] { return StridedCopyWorkload(CachePolicy::kPastL1, 0, 2); }},
      {"copy_scalar", CopyWorkload<float>},
      {"copy_vector", CopyWorkload<float4>},
      {"gather_int", GatherWorkload<int>},
      {"gather_int4", GatherWorkload<int4>},
      {"gather_record", GatherWorkload<kernels::Record>},
      {"banks_consecutive", [] { return BanksWorkload(4, 1); }},
      {"banks_broadcast", [] { return BanksWorkload(4, 0); }},
      {"banks_conflicting", [] { return BanksWorkload(4, 32); }},
      {"banks_8_bytes", [] { return BanksWorkload(8, 1); }},
      {"banks_16_bytes", [] { return BanksWorkload(16, 1); }, 20},
      {"async_copy", AsyncCopyWorkload, 80, kernels::CanCopyAsync},
      {"async_dense", [] { return AsyncTileWorkload(TileLayout::kDense); }, 80,
       kernels::CanCopyAsync},
      {"async_padded", [] { return AsyncTileWorkload(TileLayout::kPadded); }, 80,
       kernels::CanCopyAsync},
      {"async_swizzled", [] { return AsyncTileWorkload(TileLayout::kSwizzled); }, 80,
       kernels::CanCopyAsync},
      {"tma_narrow_boxes", [] { return TmaCopyWorkload(kSide, kSide, 4); }, 90, kernels::CanUseTma},
      {"tma_wide_boxes", [] { return TmaCopyWorkload(kSide, kSide, 128); }, 90, kernels::CanUseTma},
      {"fragments_dense", [] { return FragmentsWorkload(FragmentLayout::kDense); }, 75},
      {"fragments_padded", [] { return FragmentsWorkload(FragmentLayout::kPadded); }, 75},
      {"transpose_naive", [] { return TransposeWorkload(TransposeMethod::kNaive); }},
      {"transpose_tiled", [] { return TransposeWorkload(TransposeMethod::kTiled); }},
      {"transpose_padded", [] { return TransposeWorkload(TransposeMethod::kPadded); }},
      {"transpose_swizzled", [] { return TransposeWorkload(TransposeMethod::kSwizzled); }},
      {"energy_from_structs", [] { return EnergyWorkload(/*from_structs=*/true); }},
      {"energy_from_arrays", [] { return EnergyWorkload(/*from_structs=*/false); }},
      {"reduce_interleaved", [] { return ReductionWorkload(ReductionOrder::kInterleaved); }},
      {"reduce_sequential", [] { return ReductionWorkload(ReductionOrder::kSequential); }},
      {"histogram_global", [] { return HistogramWorkload(HistogramMethod::kGlobalAtomics); }},
      {"histogram_shared", [] { return HistogramWorkload(HistogramMethod::kSharedAtomics); }},
      {"add_colliding", [] { return ScatterAddWorkload(ScatterMethod::kEachLane, 32); }, 20},
      {"add_combined", [] { return ScatterAddWorkload(ScatterMethod::kCombineFirst, 32); }, 30},
      {"lookup_global", [] { return LookupWorkload(TableMemory::kGlobal, 32); }},
      {"lookup_constant", [] { return LookupWorkload(TableMemory::kConstant, 32); }},
      {"mix_in_registers", [] { return MixWorkload(RegisterBudget::kAmple); }},
      {"mix_spilling", [] { return MixWorkload(RegisterBudget::kTight); }},
  };
  return references;
}

const Reference& FindReference(std::string_view name) {
  const auto references = References();
  const auto found = std::ranges::find(references, name, &Reference::name);
  if (found != references.end()) return *found;
  throw std::invalid_argument("There is no reference workload " + std::string(name));
}

}  // namespace warpcheck::test

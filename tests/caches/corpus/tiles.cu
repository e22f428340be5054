// Kernels whose blocks share panels of their inputs, as those of a matrix product do.

#include "caches/corpus/corpus.cuh"

namespace warpcheck::test::caches {
namespace {

// Each block reads one panel of `a` and one of `b`. The grid goes down `group` rows of tiles before
// it moves on to the next column.
__global__ void multiply_panels(int* out, const int4* a, const int4* b, int columns, int length,
                                int group) {
  const unsigned row = blockIdx.x / (group * columns) * group + blockIdx.x % group;
  const unsigned column = blockIdx.x / group % columns;
  int sum = 0;
#pragma unroll 2
  for (unsigned i = threadIdx.x; i < length; i += blockDim.x)
    sum += Fold(a[row * length + i]) * Fold(b[column * length + i]);
  Keep(out, sum);
}

constexpr int kTile = 32;

__global__ void multiply_directly(float* c, const float* a, const float* b, int n, int depth) {
  const unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
  const unsigned column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < depth; ++k) sum += a[row * depth + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void transpose_by_gathering(float* out, const float* in, int n) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * n + x] = in[x * n + y];
}

// Reads the panels as a product's tiles do: kTile rows, 128 bytes at a time.
__global__ void multiply_tiles(int* out, const int4* a, const int4* b, int depth, int group) {
  __shared__ int tile[kBlock];
  const unsigned index = blockIdx.y * gridDim.x + blockIdx.x;
  const unsigned row = index / (group * gridDim.x) * group + index % group;
  const unsigned column = index / group % gridDim.x;
  const unsigned within = threadIdx.x / 8 * depth + threadIdx.x % 8;
  int sum = 0;
  for (int k = 0; k < depth; k += 8) {
    tile[threadIdx.x] =
        Fold(a[row * kTile * depth + within + k]) + Fold(b[column * kTile * depth + within + k]);
    __syncthreads();
    sum += tile[kBlock - 1 - threadIdx.x];
    __syncthreads();
  }
  Keep(out, sum);
}

Work MultiplyPanels(int rows, int columns, std::size_t panel_bytes, int threads, int group) {
  return [=, a = Bytes<int4>(rows * panel_bytes), b = Bytes<int4>(columns * panel_bytes)] {
    multiply_panels<<<rows * columns, threads>>>(a.As<int>(), a.data(), b.data(), columns,
                                                 panel_bytes / 16, group);
  };
}

Work MultiplyDirectly(unsigned n, unsigned depth, dim3 block) {
  return [=, c = DeviceArray<float>(std::size_t{n} * n),
          inputs = DeviceArray<float>(std::size_t{2} * n * depth)] {
    multiply_directly<<<dim3(n / block.x, n / block.y), block>>>(
        c.data(), inputs.data(), inputs.data() + std::size_t{n} * depth, n, depth);
  };
}

Work Transpose(dim3 block) {
  constexpr std::size_t kSide = 2048;
  return [=, out = DeviceArray<float>(kSide * kSide), in = DeviceArray<float>(kSide * kSide)] {
    transpose_by_gathering<<<dim3(kSide / block.x, kSide / block.y), block>>>(out.data(), in.data(),
                                                                              kSide);
  };
}

Work MultiplyTiles(int group) {
  constexpr std::size_t kRows = 4;
  constexpr std::size_t kColumns = 1536;
  constexpr std::size_t kDepth = 96;
  return [=, a = DeviceArray<int4>(kRows * kTile * kDepth),
          b = DeviceArray<int4>(kColumns * kTile * kDepth)] {
    multiply_tiles<<<dim3(kColumns, kRows), kBlock>>>(a.As<int>(), a.data(), b.data(), kDepth,
                                                      group);
  };
}

}  // namespace

std::vector<Case> TileCases() {
  return {
      {"tile/panels_grouped", Set::kTuning,
       [] { return MultiplyPanels(4, 256, 256 * kKiB, 1024, 4); }},
      {"tile/panels_by_rows", Set::kTuning,
       [] { return MultiplyPanels(4, 256, 256 * kKiB, 1024, 1); }, kDramReads},
      {"tile/panels_square", Set::kTuning,
       [] { return MultiplyPanels(64, 64, 32 * kKiB, kBlock, 8); }},
      {"tile/product_grouped", Set::kHeldOut, [] { return MultiplyTiles(4); }},
      {"tile/product_by_rows", Set::kHeldOut, [] { return MultiplyTiles(1); }, kDramReads},
      {"tile/direct_32x32", Set::kTuning, [] { return MultiplyDirectly(512, 64, {32, 32}); }},
      {"tile/direct_256x1", Set::kTuning, [] { return MultiplyDirectly(512, 64, {256, 1}); },
       kL2Reads},
      {"tile/transpose_32x8", Set::kHeldOut, [] { return Transpose({32, 8}); }},
      {"tile/transpose_256x1", Set::kHeldOut, [] { return Transpose({256, 1}); }, kL2Reads},
  };
}

}  // namespace warpcheck::test::caches

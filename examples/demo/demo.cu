// Two transposes that differ by one word of padding. One test passes, and one fails on purpose.

#include <warpcheck/warpcheck.h>

constexpr int kTile = 32;
constexpr int kSide = 256;

template <int kPadding>
__global__ void transpose(float* out, const float* in) {
  __shared__ float tile[kTile][kTile + kPadding];
  const int left = blockIdx.x * kTile;
  const int top = blockIdx.y * kTile;
  tile[threadIdx.y][threadIdx.x] = in[(top + threadIdx.y) * kSide + left + threadIdx.x];
  __syncthreads();
  out[(left + threadIdx.y) * kSide + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

class Transpose : public warpcheck::KernelTest {
 protected:
  void SetUp() override {
    ASSERT_EQ(cudaMalloc(&in, kSide * kSide * sizeof(float)), cudaSuccess);
    ASSERT_EQ(cudaMalloc(&out, kSide * kSide * sizeof(float)), cudaSuccess);
  }

  void TearDown() override {
    cudaFree(in);
    cudaFree(out);
  }

  const dim3 grid{kSide / kTile, kSide / kTile};
  const dim3 block{kTile, kTile};
  float* in = nullptr;
  float* out = nullptr;
};

TEST_F(Transpose, WithPadding) {
  const auto p = warpcheck::Measure([&] { transpose<1><<<grid, block>>>(out, in); });
  EXPECT_GLD_TRANSACTIONS(p, kSide * kSide / 8);  // As many sectors as the input has.
  EXPECT_THAT(p, warpcheck::IsCoalesced());
  EXPECT_THAT(p, warpcheck::HasNoBankConflicts());
}

TEST_F(Transpose, WithoutPadding) {
  const auto p = warpcheck::Measure([&] { transpose<0><<<grid, block>>>(out, in); });
  EXPECT_THAT(p, warpcheck::HasNoBankConflicts());
}

// Triton's kernels, loaded from the PTX that triton/kernels.py has made of them.

#include <cmath>
#include <sstream>
#include <string_view>

#include <cuda_fp16.h>

#include "driver/driver_test.h"
#include "support/tracing.h"

namespace warpcheck::test {
namespace {

// A kernel with what Triton's own launcher would know of it.
class TritonKernel {
 public:
  TritonKernel(const std::string& file, const char* name)
      : ptx_(ReadPtx(file)), module_(ptx_), function_(module_.Function(name)) {
    std::string word;
    std::istringstream(ptx_) >> word >> word >> threads_ >> word >> shared_bytes_ >> word >>
        scratch_bytes_;
  }

  // Triton adds two parameters: some global memory for each block, and some for its profiler.
  Profile Run(unsigned grid_x, unsigned grid_y, std::vector<void*> arguments) const {
    const DeviceArray<char> scratch(1 + scratch_bytes_ * grid_x * grid_y);
    void* pointers[] = {scratch.data(), nullptr};
    arguments.insert(arguments.end(), {&pointers[0], &pointers[1]});
    return Measure([&] {
      cuLaunchKernel(function_, grid_x, grid_y, 1, threads_, 1, 1, shared_bytes_, nullptr,
                     arguments.data(), nullptr);
    });
  }

 private:
  static std::string ReadPtx(const std::string& file) {
    constexpr std::string_view kFolder = "@SOURCES@";
    std::string ptx = ContentsOf(SOURCES "/triton/" + file);
    return ptx.replace(ptx.find(kFolder), kFolder.size(), SOURCES "/triton");
  }

  std::string ptx_;
  LoadedModule module_;
  CUfunction function_;
  unsigned threads_ = 0;
  unsigned shared_bytes_ = 0;
  std::size_t scratch_bytes_ = 0;
};

class Triton : public KernelTest {
 protected:
  static constexpr int kM = 128;
  static constexpr int kN = 192;
  static constexpr int kK = 160;
  static constexpr int kTile = 64;
  static constexpr int kStep = 32;
  static constexpr int kTiles = (kM / kTile) * (kN / kTile);
  static constexpr int kSteps = kTiles * (kK / kStep);  // Of all blocks together.
  static constexpr int kWarps = 4;
  static constexpr int kSectorsOfC = kM * kN * 2 / 32;
  static constexpr int kSectorsOfAStep = kTile * kStep * 2 / 32;  // From each of a and b.
  static constexpr int kWavefrontsOfC = kSectorsOfC / 4;  // It leaves through shared memory.
  // A warp copies 512 bytes at once. The pipeline runs two steps past the end, with empty copies.
  static constexpr int kAsyncCopies = (kSteps + 2 * kTiles) * 2 * kSectorsOfAStep / 16;

  void SetUp() override {
    int driver = 0;
    CheckDriver(cuDriverGetVersion(&driver));
    if (driver < 12080) GTEST_SKIP() << "The PTX needs CUDA 12.8.";
    CheckDriver(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    if (major < 8) GTEST_SKIP() << "Triton needs sm_80.";
  }

  // Multiplies small integers, whose product is exact, and checks it.
  static Profile Multiply(const TritonKernel& kernel) {
    const auto matrix = [](int size, int period) {
      std::vector<__half> values(size);
      for (int i = 0; i < size; ++i) values[i] = i % period * (i % 13) % 7 - 3;
      return values;
    };
    const std::vector<__half> a = matrix(kM * kK, 37);
    const std::vector<__half> b = matrix(kK * kN, 41);
    const std::vector<float> left(a.begin(), a.end());
    const std::vector<float> right(b.begin(), b.end());
    std::vector<float> expected(kM * kN);
    for (int i = 0; i < kM * kN; ++i) {
      for (int k = 0; k < kK; ++k) expected[i] += left[i / kN * kK + k] * right[k * kN + i % kN];
    }

    const DeviceArray<__half> matrices[] = {DeviceArray<__half>(kM * kN), DeviceArray(a),
                                            DeviceArray(b)};
    void* pointers[] = {matrices[0].data(), matrices[1].data(), matrices[2].data()};
    int n = kN;
    int k = kK;
    const Profile p =
        kernel.Run(kM / kTile, kN / kTile, {&pointers[0], &pointers[1], &pointers[2], &n, &k});
    const std::vector<__half> c = matrices[0].ToHost();
    EXPECT_EQ(std::vector<float>(c.begin(), c.end()), expected);
    EXPECT_THAT(p, HasNoLocalTraffic());
    return p;
  }

  int major = 0;
};

TEST_F(Triton, Softmax) {
  constexpr int kRows = 8;
  int columns = 400;
  std::vector<float> scores(kRows * columns);
  for (int i = 0; i < kRows * columns; ++i) scores[i] = static_cast<float>(i * 37 % 101) / 16;
  const DeviceArray<float> arrays[] = {DeviceArray<float>(scores.size()), DeviceArray(scores)};
  void* pointers[] = {arrays[0].data(), arrays[1].data()};
  const Profile p =
      TritonKernel("softmax.ptx", "softmax").Run(kRows, 1, {&pointers[0], &pointers[1], &columns});

  const std::vector<float> weights = arrays[0].ToHost();
  for (int start = 0; start < kRows * columns; start += columns) {
    double sum = 0;
    for (int i = start; i < start + columns; ++i) sum += std::exp(double{scores[i]});
    for (int i = start; i < start + columns; ++i) {
      ASSERT_NEAR(weights[i] * sum / std::exp(double{scores[i]}), 1, 2e-6) << i;
    }
  }
  EXPECT_GLD_REQUESTS(p.Only("scores"), kRows * kWarps);
  EXPECT_GLD_TRANSACTIONS(p.Only("scores"), kRows * columns * 4 / 32);
  EXPECT_GST_TRANSACTIONS(p.Only("weights"), kRows * columns * 4 / 32);
  // Each warp hands the others its maximum, and then its sum.
  EXPECT_SHARED_STORE_REQUESTS(p, 2 * kRows * kWarps);
  EXPECT_SHARED_LOAD_REQUESTS(p, 2 * kRows * kWarps);
  EXPECT_THAT(p, HasNoBankConflicts());
}

TEST_F(Triton, MatmulWithMma) {
  const Profile p = Multiply(TritonKernel("matmul_mma.ptx", "matmul"));
  EXPECT_GLD_TRANSACTIONS(p.Only("a"), kSteps * kSectorsOfAStep);
  EXPECT_GLD_TRANSACTIONS(p.Only("b"), kSteps * kSectorsOfAStep);
  EXPECT_GST_TRANSACTIONS(p.Only("c"), kSectorsOfC);
  EXPECT_ASYNC_COPY_REQUESTS(p, kAsyncCopies);
  // Each warp has 8 ldmatrix in a step and 4 before the first, of four wavefronts each.
  EXPECT_SHARED_LOAD_TRANSACTIONS(p, (8 * kSteps + 4 * kTiles) * kWarps * 4 + kWavefrontsOfC);
  EXPECT_SHARED_STORE_TRANSACTIONS(p, kWavefrontsOfC);
  EXPECT_THAT(p, HasNoBankConflicts());
}

TEST_F(Triton, MatmulWithWgmma) {
  if (major != 9) GTEST_SKIP() << "wgmma needs sm_90.";
  const Profile p = Multiply(TritonKernel("matmul_wgmma.ptx", "matmul"));
  EXPECT_GLD_TRANSACTIONS(p, 2 * kSteps * kSectorsOfAStep);
  EXPECT_GST_TRANSACTIONS(p.Only("c"), kSectorsOfC);
  EXPECT_ASYNC_COPY_REQUESTS(p, kAsyncCopies);
  EXPECT_SHARED_STORE_TRANSACTIONS(p, kWavefrontsOfC);
  EXPECT_WGMMA_REQUESTS(p.Only("dot"), kSteps * kWarps * kStep / 16);
  EXPECT_THAT(p, HasNoBankConflicts());
}

TEST_F(Triton, MatmulWithTensorDescriptors) {
  if (major != 9) GTEST_SKIP() << "wgmma needs sm_90.";
  const Profile p = Multiply(TritonKernel("matmul_tma.ptx", "matmul_tma"));
  EXPECT_WGMMA_REQUESTS(p.Only("dot"), kSteps * kWarps * kStep / 16);
  if (IsGapOfTrace(p, "tma_load_requests")) return;
  EXPECT_TMA_LOAD_REQUESTS(p.Only("a"), kSteps);
  EXPECT_TMA_LOAD_REQUESTS(p.Only("b"), kSteps);
  EXPECT_TMA_STORE_REQUESTS(p.Only("c"), kTiles);
}

}  // namespace
}  // namespace warpcheck::test

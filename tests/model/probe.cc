// Tests that need a process of their own, or are meant to fail. model_test.cc runs them.

#include <cstdio>
#include <cstdlib>
#include <map>

#include <cuda.h>

#include <warpcheck/kernels/kernels.h>
#include <warpcheck/warpcheck.h>

#include "model/build_variant.h"
#include "model/kernels.h"
#include "support/device_array.h"

namespace warpcheck::test {
namespace {

using BySize = std::map<int, std::uint64_t>;

// Uses CUDA before main() and after it, if asked to.
struct OutsideMain {
  OutsideMain() {
    if (std::getenv("PROBE_OUTSIDE_MAIN") == nullptr) return;
    std::printf("<before main: %s>\n", cudaGetErrorName(cudaMalloc(&memory, 128)));
  }
  ~OutsideMain() {
    if (memory != nullptr) std::printf("<after main: %s>\n", cudaGetErrorName(cudaFree(memory)));
  }

  void* memory = nullptr;
} outside_main;

Profile MeasureBump() {
  void* data = nullptr;
  cudaMalloc(&data, 128);
  const std::shared_ptr<void> owner(data, cudaFree);
  return Measure([&] { Bump(static_cast<int*>(data)); });
}

TEST(Probe, Measures) {
  const Profile p = MeasureBump();
  EXPECT_GLD_REQUESTS(p, 1);
  std::printf("<%s, %d SMs>\n", p.origin().arch.c_str(), p.origin().sm_count);
}

TEST(Probe, AsksForOccupancy) {
  const auto blocks_of = [](int threads) {
    int blocks = 0;
    CheckCuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, BumpKernel(), threads, 0));
    return blocks;
  };
  std::printf("<%d warps alone, %d blocks of 256>\n", blocks_of(32), blocks_of(256));
}

// For a process that sees no GPU. These pass and return more than fits in registers.
TEST(Probe, CallsTheRealRuntime) {
  const cudaChannelFormatDesc format =
      cudaCreateChannelDesc(1, 2, 3, 4, cudaChannelFormatKindFloat);
  EXPECT_THAT(format, testing::FieldsAre(1, 2, 3, 4, cudaChannelFormatKindFloat));
  EXPECT_THAT(cudaMemset3D({}, 0, {}),
              testing::AnyOf(cudaErrorNoDevice, cudaErrorInsufficientDriver));
}

TEST(Probe, IgnoresAnUnservedCall) {
  cudaIpcCloseMemHandle(nullptr);
  cudaGetLastError();
}

TEST(Probe, IgnoresAKernelsFault) { Bump(nullptr); }

class ProbeFixture : public KernelTest {};

TEST_F(ProbeFixture, IgnoresAnInvalidLaunch) { Bump(nullptr, 0); }

TEST(Probe, IgnoresAnUnservedDriverCall) {
  void* function = nullptr;
  cuGetProcAddress("cuMemAddressFree", &function, CUDA_VERSION, 0, nullptr);
  reinterpret_cast<decltype(&cuMemAddressFree)>(function)(0, 0);
}

// For a process that has made no CUDA call yet.
TEST(Probe, StartsTheDriverStepByStep) {
  CUdeviceptr memory = 0;
  EXPECT_EQ(cuMemAlloc(&memory, 4), CUDA_ERROR_NOT_INITIALIZED);
  EXPECT_EQ(cuInit(0), CUDA_SUCCESS);
  CUcontext primary = nullptr;
  EXPECT_EQ(cuDevicePrimaryCtxRetain(&primary, 0), CUDA_SUCCESS);
  EXPECT_EQ(cuMemAlloc(&memory, 4), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(cuCtxSetCurrent(primary), CUDA_SUCCESS);
  EXPECT_EQ(cuMemAlloc(&memory, 4), CUDA_SUCCESS);
  EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_SUCCESS);
  EXPECT_EQ(cuMemAlloc(&memory, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

TEST(Probe, UsesALibraryWithAStaticRuntime) {
  const DeviceArray<float> data(32 * kVariantTerms);
  Measure([&] {
    Bump(data.As<int>());
    static_runtime::Sum(data.data());
  });
}

Profile AlignedWarpLoad(kernels::CachePolicy policy) {
  const DeviceArray<float> data(64);
  return Measure([&] { kernels::StridedCopy(data.data(), data.data() + 32, 32, 1, policy); })
      .Loads();
}

TEST(Kepler, WithL1TheMatmulMakesOneTransactionARequest) {
  constexpr int kSide = 128;
  const DeviceArray<float> in(kSide * kSide);
  const DeviceArray<float> out(kSide * kSide);
  const Profile p = Measure([&] { kernels::MatmulNaive(out.data(), in.data(), in.data(), kSide); });
  EXPECT_GLD_TRANSACTIONS(p, 131'072);
  EXPECT_THAT((testing::Message() << p).GetString(),
              testing::HasSubstr("sm_35_l1, from the documented rules"));
}

TEST(Fermi, AnAlignedLoadIsOneLineOrFourSectors) {
  EXPECT_EQ(AlignedWarpLoad(kernels::CachePolicy::kThroughL1).TransactionsBySize(),
            (BySize{{128, 1}}));
  EXPECT_EQ(AlignedWarpLoad(kernels::CachePolicy::kPastL1).TransactionsBySize(), (BySize{{32, 4}}));
  EXPECT_EQ(MeasureBump().Loads().TransactionsBySize(), (BySize{{128, 1}}));
}

TEST(FermiWithoutL1, AnAlignedLoadIsFourSectorsWhateverEachFileWasBuiltFor) {
  const DeviceArray<float> data(32 * kVariantTerms);
  EXPECT_GLD_TRANSACTIONS(Measure([&] { per_thread::Sum(data.data()); }), 4 * kVariantTerms);
  EXPECT_EQ(MeasureBump().Loads().TransactionsBySize(), (BySize{{32, 4}}));
}

template <typename Element>
Profile Scattered(int n) {
  constexpr int kTableSize = 1 << 14;
  const DeviceArray<Element> table(kTableSize);
  const DeviceArray<int> out(n);
  return Measure([&] { kernels::Gather(out.data(), table.data(), kTableSize, n); }).Loads();
}

TEST(Gt200, AScatteredLoadCostsA32ByteTransaction) {
  const Profile vectors = Scattered<int4>(256);
  EXPECT_EQ(vectors.TransactionsBySize(), (BySize{{32, 256}}));
  EXPECT_GLD_EFFICIENCY(vectors, 50);
  EXPECT_EQ(Scattered<kernels::Record>(256).TransactionsBySize(), (BySize{{32, 512}}));
  EXPECT_GLD_EFFICIENCY(Scattered<int>(256), 12.5);
}

}  // namespace
}  // namespace warpcheck::test

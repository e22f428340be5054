// The ways in which programs launch kernels.

#include <dlfcn.h>

#include <stdexcept>
#include <thread>
#include <vector>

#include <cuda.h>

#include "programs/gpu_only_kernels.h"
#include "programs/program_test.h"

namespace warpcheck::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Eq;
using ::testing::Field;
using ::testing::UnorderedElementsAre;

class Launches : public ProgramTest {};

TEST_F(Launches, SeveralKernelsAddUpAndCanBeToldApart) {
  const Profile p = Measure([&] {
    Read(4);
    Increment(out.data());
    Increment(out.data());
  });
  ExpectOutput(3);
  EXPECT_KERNEL_LAUNCHES(p, 3);
  EXPECT_GLD_TRANSACTIONS(p, 6 * kSectors);
  EXPECT_GLD_EFFICIENCY(p, 50);
  EXPECT_GLD_EFFICIENCY(p.Kernel("strided_read"), 25);
  EXPECT_KERNEL_LAUNCHES(p.Kernel("increment"), 2);
  EXPECT_GST_TRANSACTIONS(p.Kernel("incr*"), 2 * kSectors);
  EXPECT_THAT([&] { p.Kernel("strided"); }, FailsWith("strided_read"));
}

TEST_F(Launches, InstancesOfATemplateShareItsName) {
  const DeviceArray<double> doubles(kThreads);
  const Profile p = Measure([&] {
    Read(1);
    Fill(out.data(), 2.0F);
    Fill(doubles.data(), 2.0);
  });
  ExpectOutput(2);
  EXPECT_THAT(p.Kernel("fill_with").kernels(),
              UnorderedElementsAre(Field(&KernelInfo::name, "fill_with<float>"),
                                   Field(&KernelInfo::name, "fill_with<double>")));
  EXPECT_GST_TRANSACTIONS(p.Kernel("fill_with"), 3 * kSectors);
  EXPECT_GST_TRANSACTIONS(p.Kernel("fill_with<double>"), 2 * kSectors);
}

TEST_F(Launches, ThoseBeforeAndBetweenMeasurementsAreNotCounted) {
  for (int round = 1; round <= 2; ++round) {
    Increment(out.data());
    const Profile p = Measure([&] { Increment(out.data()); });
    EXPECT_KERNEL_LAUNCHES(p, 1);
    EXPECT_GLD_TRANSACTIONS(p, kSectors);
    ExpectOutput(2 * round);
  }
}

TEST_F(Launches, OnSeveralStreams) {
  const auto first = NewStream();
  const auto second = NewStream();
  const auto other = Floats(kThreads, 0);
  const Profile p = Measure([&] {
    Read(2, first.get());
    Increment(other.data(), second.get());
    Increment(out.data(), first.get());
  });
  ExpectOutput(2);
  EXPECT_KERNEL_LAUNCHES(p, 3);
  EXPECT_GLD_TRANSACTIONS(p, 4 * kSectors);
}

TEST_F(Launches, KernelsThatWaitForEachOtherRunAtOnce) {
  WARPCHECK_REQUIRE_GPU();
  const auto first = NewStream();
  const auto second = NewStream();
  const DeviceArray<int> flags(2);
  const DeviceArray<int> met(2);
  const Profile p =
      Measure([&] { Handshake(flags.data(), met.data(), first.get(), second.get()); });
  EXPECT_THAT(met.ToHost(), ElementsAre(1, 1));
  EXPECT_KERNEL_LAUNCHES(p, 2);
  EXPECT_GST_TRANSACTIONS(p, 4);
}

TEST_F(Launches, FromHostThreads) {
  constexpr int kHostThreads = 4;
  constexpr int kLaunchesEach = 5;
  const auto data = Floats(kHostThreads * kThreads, 0);
  int device = 0;
  CheckCuda(cudaGetDevice(&device));
  const Profile p = Measure([&] {
    std::vector<std::jthread> threads(kHostThreads);
    for (int t = 0; t < kHostThreads; ++t) {
      threads[t] = std::jthread([&, t] {
        EXPECT_EQ(cudaSetDevice(device), cudaSuccess);
        for (int i = 0; i < kLaunchesEach; ++i) {
          Increment(data.data() + t * kThreads, cudaStreamPerThread);
        }
      });
    }
  });
  EXPECT_EQ(data.ToHost(), std::vector<float>(kHostThreads * kThreads, kLaunchesEach));
  EXPECT_KERNEL_LAUNCHES(p, kHostThreads * kLaunchesEach);
  EXPECT_GLD_TRANSACTIONS(p, kHostThreads * kLaunchesEach * kSectors);
}

TEST_F(Launches, WithCudaLaunchKernel) {
  ReadArguments arguments(out, in, 2);
  const Profile p = Measure([&] {
    return cudaLaunchKernel(StridedReadKernel(), kBlocks, kBlockSize, arguments.pointers, 0,
                            nullptr);
  });
  ExpectOutput(1);
  EXPECT_GLD_TRANSACTIONS(p, 2 * kSectors);
}

// The barrier's own polling has no closed form.
TEST_F(Launches, Cooperative) {
  const Profile p = Measure([&] { ExchangeAcrossGrid(out.data(), in.data()); });
  ExpectOutput(2);
  EXPECT_KERNEL_LAUNCHES(p, 1);
  EXPECT_GLD_TRANSACTIONS(p.Only("payload"), 2 * kSectors);
  EXPECT_GST_TRANSACTIONS(p.Only("payload"), 2 * kSectors);
}

TEST_F(Launches, InClusters) {
  if (!RunsHopperCode()) GTEST_SKIP() << "Clusters need sm_90";
  const Profile p = Measure([&] { ExchangeInCluster(out.data(), in.data()); });
  ExpectOutput(1);
  EXPECT_KERNEL_LAUNCHES(p, 1);
  EXPECT_GLD_TRANSACTIONS(p, kSectors);
  EXPECT_GST_TRANSACTIONS(p, kSectors);
  EXPECT_SHARED_STORE_TRANSACTIONS(p, kWarps);
  EXPECT_SHARED_LOAD_REQUESTS(p, 0);
  EXPECT_REMOTE_SHARED_REQUESTS(p, kWarps);
}

TEST_F(Launches, OfAKernelThatStatesItsOwnBlockSize) {
  if (CUDART_VERSION < 13000 || !RunsHopperCode()) GTEST_SKIP() << "It needs CUDA 13 and sm_90";
  const Profile p = Measure([&] { CopyWithItsOwnBlockSize(out.data(), in.data()); });
  ExpectOutput(1);
  EXPECT_GLD_TRANSACTIONS(p, kSectors);
}

// This program opens the driver at run time. Those in tests/driver link it.
class DriverApi : public ProgramTest {
 protected:
  template <typename Function, typename... Arguments>
  static void Call(const char* name, Arguments... arguments) {
    static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    auto* const function = reinterpret_cast<Function*>(dlsym(driver, name));
    if (function == nullptr || function(arguments...) != CUDA_SUCCESS) {
      throw std::runtime_error(std::string(name) + " failed");
    }
  }

  static void Launch(CUfunction function, void** arguments) {
    Call<decltype(cuLaunchKernel)>("cuLaunchKernel", function, kBlocks, 1, 1, kBlockSize, 1, 1, 0,
                                   nullptr, arguments, nullptr);
  }
};

TEST_F(DriverApi, LaunchesAKernelOfTheRuntime) {
  CUfunction function = nullptr;
  CheckCuda(cudaGetFuncBySymbol(&function, StridedReadKernel()));
  ReadArguments arguments(out, in, 2);
  const Profile p = Measure([&] { Launch(function, arguments.pointers); });
  ExpectOutput(1);
  EXPECT_GLD_TRANSACTIONS(p.Kernel("strided_read"), 2 * kSectors);
}

TEST_F(DriverApi, LaunchesAKernelThatItCompilesAndThenUnloads) {
  constexpr const char* kPtx = R"(
      .version 7.0
      .target sm_75
      .address_size 64
      .visible .entry store_sevens(.param .u64 out) {
        .reg .u32 block, size, thread;
        .reg .u64 address;
        mov.u32 block, %ctaid.x;
        mov.u32 size, %ntid.x;
        mov.u32 thread, %tid.x;
        mad.lo.u32 thread, block, size, thread;
        ld.param.u64 address, [out];
        mad.wide.u32 address, thread, 4, address;
        st.global.f32 [address], 7.0;
        ret;
      })";
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  Call<decltype(cuModuleLoadData)>("cuModuleLoadData", &module, kPtx);
  Call<decltype(cuModuleGetFunction)>("cuModuleGetFunction", &function, module, "store_sevens");
  float* data = out.data();
  void* arguments[] = {&data};
  const Profile p = Measure([&] { Launch(function, arguments); });
  Call<decltype(cuModuleUnload)>("cuModuleUnload", module);

  ExpectOutput(7);
  EXPECT_GST_TRANSACTIONS(p.Kernel("store_sevens"), kSectors);
  EXPECT_THAT(p.sites(), ElementsAre(Field(&Site::stack, ::testing::IsEmpty())));
}

class Devices : public KernelTest {};

TEST_F(Devices, TheLastOne) {
  int count = 0;
  CheckCuda(cudaGetDeviceCount(&count));
  CheckCuda(cudaSetDevice(count - 1));
  ExpectRightMeasurement();
}

TEST_F(Devices, AfterAReset) {
  for (int round = 0; round < 2; ++round) {
    ExpectRightMeasurement();
    CheckCuda(cudaDeviceReset());
  }
}

TEST_F(Devices, AfterAResetWithHardwareCounters) {
  WARPCHECK_REQUIRE_COUNTERS();
  for (int round = 0; round < 2; ++round) {
    {
      const auto data = Floats(kThreads, 0);
      const Profile p =
          Measure([&] { Increment(data.data()); }, Options().Counters({kLoadSectors}));
      EXPECT_GLD_TRANSACTIONS(p, kSectors);
      EXPECT_METRIC(p, kLoadSectors, Eq(kSectors));
    }
    CheckCuda(cudaDeviceReset());
  }
}

}  // namespace
}  // namespace warpcheck::test

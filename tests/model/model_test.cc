// What only the model does. These tests need WARPCHECK_BACKEND=model, which CTest sets.

#include <string>
#include <utility>

#include "model/build_variant.h"
#include "model/kernels.h"
#include "programs/owned_graphs.h"
#include "programs/program_test.h"
#include "support/command.h"
#include "support/files.h"

#ifdef HAS_CUBLAS
#include <cublas_v2.h>
#endif

namespace warpcheck::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Model : public KernelTest {
 protected:
  void SetUp() override { ASSERT_TRUE(internal::RunsOnModel()) << "Set WARPCHECK_BACKEND=model."; }

  // Whatever went wrong, the next measurement is right.
  void TearDown() override {
    EXPECT_GLD_TRANSACTIONS(Measure([&] { Bump(ints.data()); }), 4);
  }

  template <typename Work>
  static std::string FailureOf(const Work& work, const Options& options = {}) {
    try {
      Measure(work, options);
    } catch (const Error& error) {
      return error.what();
    }
    return "no failure";
  }

  Profile MeasureSum(void (*sum)(float*), const Options& options = {}) const {
    Profile p = Measure([&] { sum(floats.data()); }, options);
    EXPECT_EQ(floats.ToHost().front(), 1);
    EXPECT_GLD_TRANSACTIONS(p, 4 * kVariantTerms);
    return p;
  }

  const DeviceArray<int> ints{32};
  const DeviceArray<float> floats{32 * kVariantTerms};
};

TEST_F(Model, RunsCodeWithPerThreadStreamsFromASharedLibrary) {
  const Profile p = MeasureSum(per_thread::Sum);
  EXPECT_THAT(p, HasNoLocalTraffic());
  EXPECT_THAT(p.measurement().warnings, testing::IsEmpty());
}

TEST_F(Model, LinksSeparatelyCompiledFiles) {
  MeasureSum(linked::Sum);
  EXPECT_GST_TRANSACTIONS(Measure([&] { linked::Double(floats.data()); }), 4);
  EXPECT_EQ(floats.ToHost().front(), 2);
}

TEST_F(Model, WarnsOfADebugBuild) {
  EXPECT_THAT(MeasureSum(debug::Sum).measurement().warnings, testing::ElementsAre(HasSubstr("-G")));
}

TEST_F(Model, NamesTheFixForPtxThatItCannotRead) {
  EXPECT_THAT(FailureOf([&] { compressed::Sum(floats.data()); }),
              AllOf(HasSubstr("cannot run sum"), HasSubstr("warpcheck_enable()")));
  EXPECT_THAT(FailureOf([&] { no_ptx::Sum(floats.data()); }),
              AllOf(HasSubstr("cannot run sum"), HasSubstr("without \"-real\"")));
}

TEST_F(Model, DoesNotPassOffASpillAsNoLocalTraffic) {
  const Profile p = MeasureSum(few_registers::Sum);
  EXPECT_REGISTERS_PER_THREAD(p, testing::Le(24));
  const std::uint64_t spilled = p.kernels().front().spilled_bytes.value_or(0);
  EXPECT_GT(spilled, 0U);
  EXPECT_THAT([&] { p["local_store_transactions"]; }, FailsWith("register spills"));
  testing::StringMatchResultListener why;
  EXPECT_FALSE(testing::ExplainMatchResult(HasNoLocalTraffic(), p, &why));
  EXPECT_THAT(why.str(), ContainsRegex("sum +spills [1-9][0-9,]* bytes"));
  EXPECT_THAT([&] { MeasureSum(few_registers::Sum, Options().Counters({"bank_reads"})); },
              FailsWith("register spills"));
}

TEST_F(Model, SeesStacksThatACubinDoesNotState) {
  for (const auto use_stacks : {per_thread::UseStacks, debug::UseStacks}) {
    const DeviceArray<int> zeros{std::vector<int>(32)};
    const Profile p = Measure([&] { use_stacks(zeros.data(), floats.data()); });
    EXPECT_LOCAL_LOAD_TRANSACTIONS(p.Kernel("allocating"), 4);
    EXPECT_LOCAL_STORE_TRANSACTIONS(p.Kernel("allocating"), 4);
    EXPECT_THAT(p.Kernel("recursive"), Not(HasNoLocalTraffic()));
    EXPECT_THAT(p.Kernel("calling"), HasNoLocalTraffic());
  }
}

TEST_F(Model, CountsBankReadsAndRefusesCountersThatItLacks) {
  const auto bump = [&] { Bump(ints.data()); };
  EXPECT_EQ(Measure(bump, Options().Counters({"bank_reads"}))["bank_reads"], 64);
  for (const char* counter : {"dram_write_transactions", "bank_writes", kLoadSectors}) {
    EXPECT_THAT(FailureOf(bump, Options().Counters({counter})),
                AllOf(HasSubstr(counter), HasSubstr("WARPCHECK_REQUIRE_COUNTERS()")));
  }
}

TEST_F(Model, ThrowsAKernelsFaultInItsOwnWords) {
  const auto names_the_place =
      AllOf(HasSubstr("bump"), ContainsRegex("kernels.cu:[0-9]+"), HasSubstr("model: sm_"));
  EXPECT_THAT(FailureOf([&] { Bump(ints.data(), 1, 33); }), names_the_place);
  EXPECT_THAT(FailureOf([&] {
                Bump(ints.data() + 1000);
                EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
                ints.ToHost();  // Throws the bare status.
              }),
              names_the_place);
}

TEST_F(Model, ThrowsForAnInvalidLaunchEvenIfTheWorkClearsIt) {
  int* data = ints.data();
  void* arguments = &data;
  const std::pair<std::function<void()>, const char*> launches[] = {
      {[&] { Bump(data, 0); }, "a grid must be from (1, 1, 1)"},
      {[&] { Bump(data, {1, 65536}); }, "a grid of (1, 65536, 1)"},
      {[&] { Bump(data, 1, {64, 32}); }, "at most 1024 threads"},
      {[&] { Bump(data, 1, 32, 50'000); }, "cudaFuncAttributeMaxDynamicSharedMemorySize"},
      {[&] { cudaLaunchKernel(BoundedKernel(), 1, 96, &arguments, 0, nullptr); },
       "__launch_bounds__"},
      {[&] { cudaLaunchCooperativeKernel(BumpKernel(), 1 << 20, 32, &arguments, 0, nullptr); },
       "a cooperative grid"},
  };
  for (const auto& launch : launches) {
    const auto work = [&] {
      Bump(data);
      launch.first();
      EXPECT_NE(cudaGetLastError(), cudaSuccess);
    };
    EXPECT_THAT(FailureOf(work),
                AllOf(ContainsRegex("launch shape for b[a-z]+ .*kernels.cu:[0-9]+"),
                      HasSubstr(launch.second)));
  }
}

TEST_F(Model, StopsAGraphThatUsesMemoryAfterFreeingIt) {
  const auto owner = NewStream();
  cudaStream_t stream = owner.get();
  void* memory = nullptr;
  bool went_on = false;
  const Graph graph = CaptureGraph(stream, [&] {
    CheckCuda(cudaMallocAsync(&memory, 128, stream));
    CheckCuda(cudaFreeAsync(memory, stream));
    Bump(static_cast<int*>(memory), 1, 32, 0, stream);
    CheckCuda(
        cudaLaunchHostFunc(stream, [](void* flag) { *static_cast<bool*>(flag) = true; }, &went_on));
  });
  const Executable executable = Instantiate(graph);
  EXPECT_THAT(FailureOf([&] { cudaGraphLaunch(executable.get(), stream); }),
              HasSubstr("Out-of-bounds"));
  EXPECT_FALSE(went_on);
}

TEST_F(Model, HostAndManagedMemoryNeedNoRoomOnTheDevice) {
  std::size_t room = 0;
  CheckCuda(cudaMemGetInfo(&room, nullptr));
  void* memory = nullptr;
  CheckCuda(cudaMalloc(&memory, room));  // Never touched, so it costs the host nothing.
  const std::shared_ptr<void> all(memory, cudaFree);
  ASSERT_EQ(cudaMallocHost(&memory, 128), cudaSuccess);
  CheckCuda(cudaFreeHost(memory));
  ASSERT_EQ(cudaMallocManaged(&memory, 128), cudaSuccess);
  CheckCuda(cudaFree(memory));
}

TEST_F(Model, RefusesAStaleHandle) {
  cudaStream_t stale = NewStream().get();
  EXPECT_EQ(cudaStreamSynchronize(stale), cudaErrorInvalidResourceHandle);
  cudaGetLastError();
}

#ifdef HAS_CUBLAS
TEST_F(Model, GivesACublasHandleThatCannotCompute) {
  cublasHandle_t handle = nullptr;
  ASSERT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(cublasSetStream(handle, cudaStreamPerThread), CUBLAS_STATUS_SUCCESS);
  const auto work = [&] {
    const float alpha = 2;
    Bump(ints.data());
    EXPECT_EQ(cublasSscal(handle, 32, &alpha, floats.data(), 1), CUBLAS_STATUS_NOT_SUPPORTED);
  };
  EXPECT_THAT(FailureOf(work),
              AllOf(HasSubstr("cublasSscal"), HasSubstr("WARPCHECK_REQUIRE_GPU()")));
  EXPECT_EQ(cublasDestroy(handle), CUBLAS_STATUS_SUCCESS);
}
#endif

// Any GPU is hidden, since a kernel that gets past the model would fault there on the model's
// memory.
Outcome Probe(const std::string& tests, const std::string& variables = "",
              const std::string& variant = "") {
  return RunCommand(
      "env -u WARPCHECK_ARCH "
      "CUDA_VISIBLE_DEVICES=-1 WARPCHECK_BACKEND=model " +
      variables + " '" + BuiltFile("model_probe") + variant +
      "' --gtest_color=no --gtest_filter=" + tests);
}

TEST(ModelProcess, FailsTheTestThatIgnoredAFaultAndNoOther) {
  const std::pair<std::string, const char*> faults[] = {
      {"Probe.IgnoresAnUnservedCall", "called cudaIpcCloseMemHandle, but the model does not"},
      {"Probe.IgnoresAKernelsFault", "kernels.cu:"},
      {"ProbeFixture.IgnoresAnInvalidLaunch", "Invalid launch shape for bump"},
      {"Probe.IgnoresAnUnservedDriverCall", "called cuMemAddressFree, but the model does not"},
  };
  for (const auto& [test, cause] : faults) {
    const Outcome outcome = Probe(test + ":Fermi.*", "WARPCHECK_ARCH=sm_20");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.Count(": Failure"), 1) << outcome.text;
    EXPECT_THAT(outcome.text, AllOf(HasSubstr(cause), HasSubstr("[  FAILED  ] " + test),
                                    HasSubstr("[       OK ] Fermi.")));
  }
}

TEST(ModelProcess, NoticesEachWayPastIt) {
  const Outcome library =
      Probe("Probe.UsesALibraryWithAStaticRuntime:Fermi.*", "WARPCHECK_ARCH=sm_20");
  EXPECT_EQ(library.Count("libmodel_build_static_runtime.so has loaded the CUDA driver"), 2)
      << library.text;
  EXPECT_THAT(library.text, HasSubstr("[  PASSED  ] 0 tests"));

  const Outcome executable = Probe("Probe.Measures", "", "_static");
  EXPECT_EQ(executable.status, 1);
  EXPECT_THAT(executable.text,
              AllOf(HasSubstr("model_probe_static has loaded"), HasSubstr("warpcheck_enable()")));

  const Outcome misordered = Probe("Probe.Measures", "", "_misordered");
  EXPECT_EQ(misordered.status, 1);
  EXPECT_THAT(misordered.text, HasSubstr("Link libwarpcheck ahead of it"));
}

TEST(ModelProcess, WantsTheDriverStartedAsAGpuDoes) {
  const Outcome outcome = Probe("Probe.StartsTheDriverStepByStep");
  EXPECT_THAT(outcome.text, HasSubstr("[  PASSED  ] 1 test."));
}

TEST(ModelProcess, AppliesTheRulesOfOldGpus) {
  const std::pair<std::string, std::string> suites[] = {{"Gt200", "sm_13"},
                                                        {"Fermi", "sm_20"},
                                                        {"FermiWithoutL1", "sm_20_nol1"},
                                                        {"Kepler", "sm_35_l1"}};
  for (const auto& [suite, arch] : suites) {
    EXPECT_THAT(Probe(suite + ".*", "WARPCHECK_ARCH=" + arch).text,
                HasSubstr("[  PASSED  ] 1 test."));
  }
}

TEST(ModelProcess, KnowsTheOccupancyOfArchitecturesThatTheToolkitMayNot) {
  EXPECT_THAT(Probe("Probe.AsksForOccupancy", "WARPCHECK_ARCH=sm_88").text,
              HasSubstr("<16 warps alone, 6 blocks of 256>"));
  EXPECT_THAT(Probe("Probe.AsksForOccupancy", "WARPCHECK_ARCH=sm_107").text,
              HasSubstr("<16 warps alone, 4 blocks of 256>"));
}

TEST(ModelProcess, FollowsItsSettingsAndRejectsBadOnes) {
  EXPECT_THAT(Probe("Probe.Measures", "WARPCHECK_ARCH=sm_121 WARPCHECK_SM_COUNT=3").text,
              HasSubstr("<sm_121, 3 SMs>"));
  const std::pair<const char*, const char*> settings[] = {
      {"WARPCHECK_ARCH=sm_91", "no architecture \"sm_91\""},
      {"WARPCHECK_ARCH=sm_91 WARPCHECK_BACKEND=gpu", "no architecture \"sm_91\""},
      {"WARPCHECK_ARCH=sm_70", "newer than sm_70"},
      {"WARPCHECK_SM_COUNT=0", "Set it to a number from 1"},
      {"WARPCHECK_BACKEND=cpu", "one of: auto, gpu, trace, model, off"},
  };
  for (const auto& [setting, cause] : settings) {
    const Outcome outcome = Probe("Probe.Measures", std::string("PROBE_OUTSIDE_MAIN=1 ") + setting);
    EXPECT_EQ(outcome.status, 1) << setting;
    EXPECT_THAT(outcome.text, HasSubstr(cause));
  }
}

TEST(ModelProcess, ServesCallsBeforeAndAfterMain) {
  const Outcome outcome = Probe("Probe.Measures", "PROBE_OUTSIDE_MAIN=1");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.text, AllOf(HasSubstr("<before main: cudaSuccess>"),
                                  HasSubstr("<after main: cudaSuccess>")));
}

TEST(ModelProcess, StandsAsideForTheOtherBackends) {
  for (const std::string backend : {"gpu", "off"}) {
    EXPECT_THAT(Probe("Probe.CallsTheRealRuntime", "WARPCHECK_BACKEND=" + backend).text,
                HasSubstr("[  PASSED  ] 1 test."));
  }
}

TEST(ModelProcess, IsAnnouncedOnceWhereAutoFindsNoGpu) {
  const std::string no_gpu = "WARPCHECK_BACKEND=auto CUDA_VISIBLE_DEVICES=-1 PROBE_OUTSIDE_MAIN=1";
  const std::string announcement = "the backend is the CPU model";
  const Outcome outcome = Probe("Probe.Measures", no_gpu);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.Count(announcement), 1) << outcome.text;
  EXPECT_THAT(Probe("Probe.Measures --gtest_list_tests", no_gpu).text,
              Not(HasSubstr(announcement)));
  EXPECT_THAT(Probe("Probe.Measures").text, Not(HasSubstr(announcement)));
}

}  // namespace
}  // namespace warpcheck::test

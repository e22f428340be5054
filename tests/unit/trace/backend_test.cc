// When the backend patches, and what it makes of the ways in which the API is blind or fails.

#include <cstdlib>
#include <fstream>

#include "gpu/driver/counter_permission.h"
#include "report/explanation.h"
#include "source/source_files.h"
#include "unit/trace/fake_sanitizer.h"

namespace warpcheck::internal::gpu::trace {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

class Trace : public TraceTest {
 protected:
  void Load(const std::string& kernel = "plain", int stride = 4) {
    api.Launch(kernel, {Strided(kData, stride)});
  }
  Profile MeasureLoad(const std::string& kernel = "plain", const Options& options = {}) {
    return Measure([&] { Load(kernel); }, options);
  }
};

TEST_F(Trace, GivesEachKernelItsOwnCountsAndLines) {
  const Profile p = Measure([&] {
    Load();
    Load("copies", 32);
    Load();
  });
  EXPECT_EQ(p.backend(), "trace");
  EXPECT_EQ(p.Kernel("plain")["gld_transactions"], 8);
  EXPECT_EQ(p.Kernel("plain")["kernel_launches"], 2);
  EXPECT_EQ(p.Kernel("copies")["gld_transactions"], 32);
  EXPECT_THAT(p.sites().at(0).stack.front().file, EndsWith("traced_kernels.cu"));
}

TEST_F(Trace, KeepsItsPatchesUntilAnotherLaunchComes) {
  for (int run = 0; run < 3; ++run) EXPECT_EQ(MeasureLoad()["gld_transactions"], 4);
  EXPECT_EQ(api.times_patched, 1);
  Load();
  EXPECT_FALSE(api.is_patched);
  EXPECT_EQ(MeasureLoad("plain", Options().BeforeEachRun([&] { Load(); }))["gld_transactions"], 4);
  EXPECT_EQ(api.patched_launches, 4);
  backend->Release();
  EXPECT_FALSE(api.is_patched);
}

TEST_F(Trace, ReadsTheCountsOfAModuleBeforeItGoes) {
  const auto reload = [&] {
    api.UnloadModule();
    api.LoadModule();
  };
  MeasureLoad();
  const Profile p = Measure([&] {
    reload();
    Load();
    reload();
    Load();
    reload();
  });
  EXPECT_EQ(p["gld_transactions"], 8);
  EXPECT_EQ(p.sites().size(), 1U);
}

TEST_F(Trace, DropsTheCountsOfWorkThatThrows) {
  const auto work = [&] {
    Load();
    throw std::domain_error("the user's own");
  };
  EXPECT_THROW(Measure(work), std::domain_error);
  EXPECT_FALSE(api.is_patched);
  EXPECT_EQ(MeasureLoad()["gld_transactions"], 4);
}

TEST_F(Trace, KeepsItsContextPastARuntimeThatEndsBeforeTheApi) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto program = [&] {
    // As that runtime's handler would, this gives up the program's only hold on the context.
    std::atexit([] {
      cuDevicePrimaryCtxRelease(0);
      unsigned flags = 0;
      int is_active = 0;
      cuDevicePrimaryCtxGetState(0, &flags, &is_active);
      std::_Exit(is_active != 0 ? 0 : 1);
    });
    MeasureLoad();
    while (cuDevicePrimaryCtxRelease(0) == CUDA_SUCCESS) continue;
    CUcontext context = nullptr;
    cuDevicePrimaryCtxRetain(&context, 0);
    std::exit(2);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "");
}

TEST_F(Trace, CountsTheRequestsThatReachHostMemory) {
  EXPECT_EQ(MeasureLoad()["host_memory_requests"], 0);
  api.Allocate(kData, 4096, /*is_on_host=*/true);
  EXPECT_EQ(Measure({Strided(kData, 4), Strided(kData + 4096, 4)})["host_memory_requests"], 1);
  api.Free(kData);
  EXPECT_EQ(MeasureLoad()["host_memory_requests"], 0);
}

TEST_F(Trace, WatchesTheNamedPartsOfAProgram) {
  std::string name = "first";
  backend->StartWatching([&] { return name; });
  Load();
  name = "second";
  Load("plain", 32);
  EXPECT_EQ(MeasureLoad()["gld_transactions"], 4);
  Load();
  const std::vector<CountedPart> parts = backend->StopWatching();
  ASSERT_EQ(parts.size(), 2U);
  EXPECT_EQ(Profile(parts[0].measurement)["gld_transactions"], 4);
  EXPECT_EQ(Profile(parts[1].measurement)["gld_transactions"], 32 + 4 + 4);
  EXPECT_FALSE(api.is_patched);
}

// Version 13.0 of the API makes such calls after a generic access.
TEST_F(Trace, IgnoresACallWhoseFirstArgumentIsAnotherPatchsResult) {
  constexpr std::uintptr_t kLeftInRegisters = 0x1234'0000'0000;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): to follow this pointer would be a fault.
  const auto* userdata = reinterpret_cast<const void*>(kLeftInRegisters);
  EXPECT_NO_THROW(test::CallPatches(userdata, {Strided(kData, 4)}, /*warps=*/1));
}

TEST_F(Trace, HasAGapForEachInstructionThatTheApiCannotPatch) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"reads_table", "constant_load_requests", "constant memory at an index"},
      {"fetches", "texture_requests", "a texture fetch"},
      {"stores_box", "tma_store_requests", "a tensor copy"}};
  for (const auto& each : cases) {
    const Profile p = MeasureLoad(std::get<0>(each));
    EXPECT_THAT([&] { p[std::get<1>(each)]; },
                AllOf(FailsWith(std::get<2>(each)), FailsWith("WARPCHECK_BACKEND=gpu")));
    EXPECT_EQ(p["gld_transactions"], 4);
    EXPECT_EQ(p.CountedOnly()["uncounted_instructions"], 1);
    EXPECT_EQ(ProfileFromJson(ToJson(p.CountedOnly()))["uncounted_instructions"], 1);
  }
  const Stack stack = MeasureLoad("reads_table").measurement().gaps.at(0).stack;
  EXPECT_THAT(SourceText(stack.front()).value(), HasSubstr("The constant load."));
  EXPECT_THAT(MeasureLoad().measurement().gaps, testing::IsEmpty());
}

TEST_F(Trace, NamesTheLineOfAnInstructionThatItCannotCount) {
  const Profile p = MeasureLoad("reads_table").CountedOnly();
  EXPECT_THAT(ExplainMetric(p, "uncounted_instructions"),
              AllOf(HasSubstr("reads_table  traced_kernels.cu:"), HasSubstr("The constant load.")));
}

TEST_F(Trace, HasAGapForSpills) {
  const Profile p = MeasureLoad("spills");
  EXPECT_THAT([&] { p["local_store_transactions"]; }, FailsWith("register spills"));
  EXPECT_GE(p["uncounted_spill_bytes"], 4 * (48 - 32));
  EXPECT_EQ(MeasureLoad()["local_store_transactions"], 0);
}

TEST_F(Trace, RefusesAKernelThatLaunchesFromTheDevice) {
  EXPECT_THAT([&] { MeasureLoad("launches_graph"); }, FailsWith("from the device"));
}

TEST_F(Trace, GivesTheCountersThatAddressesTellAndRefusesTheRest) {
  const Options tma = Options().Counters({"tma_store_transactions"});
  EXPECT_EQ(MeasureLoad("plain", tma)["tma_store_transactions"], 0);
  EXPECT_THAT([&] { MeasureLoad("stores_box", tma); }, FailsWith("a tensor copy"));
  for (const char* counter : {"dram_read_transactions", "dram__sectors_read.sum"}) {
    EXPECT_THAT([&] { MeasureLoad("plain", Options().Counters({counter})); },
                FailsWith("WARPCHECK_BACKEND=gpu"));
  }
}

TEST_F(Trace, NoticesALaunchThatTheApiHasLost) {
  api.loses_launches = true;
  EXPECT_THAT([&] { MeasureLoad(); }, FailsWith("1 warp launched, but the GPU's records show 0"));
}

TEST_F(Trace, RefusesAnInstructionOutsideTheKernel) {
  EXPECT_THAT([&] { Measure({Strided(kData, 4, {.pc = FakeSanitizer::kFunctionBytes})}); },
              FailsWith("code that its cubin does not list"));
}

TEST_F(Trace, ReportsEachFailureOfTheApiAndRecovers) {
  for (const std::string_view function :
       {"sanitizerAddPatches", "sanitizerPatchInstructions", "sanitizerPatchModule",
        "sanitizerGetFunctionPcAndSize", "sanitizerSetCallbackData"}) {
    api.fail = [&](std::string_view called) { return called == function ? 999 : 0; };
    EXPECT_THAT([&] { MeasureLoad(); }, FailsWith("a fake status (999)")) << function;
    api.fail = [](std::string_view) { return 0; };
    EXPECT_EQ(MeasureLoad()["gld_transactions"], 4) << function;
    backend->Release();
  }
}

TEST(TraceStart, AfterTheContextOrAfterAnotherToolIsAnError) {
  FakeSanitizer api;
  api.MakeContext();
  const auto backend = MakeTraceBackend(api.libraries());
  const auto measure = [&] { backend->Measure([&] { api.Launch("plain", {}); }, Options()); };
  api.is_silenced = true;
  api.LoadModule();
  EXPECT_THAT(measure, testing::ThrowsMessage<Error>(HasSubstr("another tool had them first")));
  api.is_silenced = false;
  api.LoadModule();
  EXPECT_THAT(measure, testing::ThrowsMessage<Error>(HasSubstr("started after this CUDA context")));
}

TEST(CounterPermission, GoesByTheDriversParameterAndTheProcesssCapabilities) {
  namespace fs = std::filesystem;
  using enum gpu::CounterPermission;
  const fs::path proc =
      fs::path(testing::TempDir()) / ("warpcheck_proc_" + std::to_string(getpid()));
  EXPECT_EQ(ReadCounterPermission(proc), kUnknown);
  fs::create_directories(proc / "driver/nvidia");
  fs::create_directories(proc / "self");
  const auto permission = [&](int admin_only, const char* capabilities, const char* ids) {
    std::ofstream(proc / "driver/nvidia/params")
        << "EnableMSI: 1\nRmProfilingAdminOnly: " << admin_only << "\n";
    std::ofstream(proc / "self/status")
        << "CapPrm:\t000001ffffffffff\nCapEff:\t" << capabilities << "\n";
    std::ofstream(proc / "self/uid_map") << ids;
    return ReadCounterPermission(proc);
  };
  const char* all_ids = "         0          0 4294967295\n";
  EXPECT_EQ(permission(0, "0000000000000000", all_ids), kForEveryone);
  EXPECT_EQ(permission(1, "0000000000000000", all_ids), kDenied);
  EXPECT_EQ(permission(1, "00000000a80425fb", all_ids), kDenied) << "Root in a container";
  EXPECT_EQ(permission(1, "00000000a82425fb", all_ids), kByPrivilege) << "With SYS_ADMIN";
  EXPECT_EQ(permission(1, "0000004000000000", all_ids), kByPrivilege) << "With PERFMON";
  EXPECT_EQ(permission(1, "000001ffffffffff", "0 1000 1\n"), kDenied) << "A rootless container";
  fs::remove_all(proc);
}

}  // namespace
}  // namespace warpcheck::internal::gpu::trace

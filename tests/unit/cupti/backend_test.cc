// The gpu backend against doubles of CUPTI and the driver, and against CUPTI's real host API.

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <set>
#include <thread>

#include <cupti.h>
#include <gmock/gmock.h>

#include <warpcheck/profile.h>

#include "core/catalogue.h"
#include "gpu/cupti/chip_counters.h"
#include "gpu/cupti/counter_lock.h"
#include "gpu/cupti/gpu_backend.h"
#include "gpu/watch/copy_calls.h"
#include "unit/cupti/fake_gpu.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

const Options kBankReads = Options().Counters({"bank_reads"});

auto FailsWith(const std::string& words) { return ThrowsMessage<Error>(HasSubstr(words)); }

// A backend on a fake GPU.
struct Rig {
  Profile Measure(const std::function<void()>& work, const Options& options = {}) {
    if (!backend) backend = MakeGpuBackend(gpu.libraries(), [this] { return settings; });
    return Profile(backend->Measure(work, options));
  }

  Profile MeasureLaunches(int launches, const Options& options = {}) {
    const auto work = [&] {
      for (int i = 0; i < launches; ++i) gpu.Launch();
    };
    return Measure(work, options);
  }

  void FailIn(std::string_view function, int status, int times = 1'000'000) {
    gpu.fail = [=](std::string_view name) mutable {
      return name == function && times-- > 0 ? status : 0;
    };
  }

  FakeGpu gpu;
  Settings settings{.busy_timeout = Seconds(0)};
  std::unique_ptr<Backend> backend;
};

void ExpectLaunches(const Profile& p, int launches) {
  EXPECT_EQ(p["kernel_launches"], launches);
  EXPECT_EQ(p["gld_transactions"], launches * FakeGpu::kSectorsPerLaunch);
  EXPECT_EQ(p["bank_reads"], launches * FakeGpu::kCounterPerLaunch);
}

class GpuBackendTest : public testing::Test, public Rig {
 protected:
  // Whatever a test did, the next measurement is right, and nothing is left open.
  void TearDown() override {
    FailIn("", 0);
    ExpectLaunches(MeasureLaunches(1, kBankReads), 1);
    backend.reset();
    EXPECT_EQ(gpu.open_resources, 0);
  }
};

TEST_F(GpuBackendTest, RunsTheWorkOnceForExactMetrics) {
  int runs = 0;
  const Profile p = Measure([&] {
    ++runs;
    gpu.Launch();
    gpu.Memset();
  });
  EXPECT_EQ(runs, 1);
  EXPECT_EQ(p["gld_transactions"], FakeGpu::kSectorsPerLaunch);
  EXPECT_EQ(p.kernels().at(0).name, "copy");
  EXPECT_EQ(p.origin().device, "Fake GPU");
  EXPECT_EQ(gpu.sessions_opened, 0);
}

TEST(LaunchTotals, HaveTheOccupancyOfTheLargestLaunch) {
  gpu::LaunchTotals totals;
  for (int i = 0; i < 20; ++i) totals += {.launches = 1, .warps = 1, .occupancy = 25};
  totals += {.launches = 1, .warps = 8, .occupancy = 100};
  totals += {.launches = 1, .warps = 1, .occupancy = 25};
  EXPECT_EQ(totals.occupancy, 100);
  totals += {.launches = 1, .warps = 8, .occupancy = 50};
  EXPECT_EQ(totals.occupancy, 50);
}

TEST_F(GpuBackendTest, DescribesTheLaunches) {
  const Profile p = Measure([&] {
    gpu.Launch();
    gpu.resident_blocks = 4;
    gpu.argument = FakeGpu::kPinned;
    gpu.Launch();
  });
  EXPECT_EQ(p["blocks_launched"], 2);
  EXPECT_EQ(p["warps_launched"], 2 * FakeGpu::kWarps);
  EXPECT_EQ(p["theoretical_occupancy"], 12.5);
  EXPECT_EQ(p["host_memory_arguments"], 1);
  EXPECT_FALSE(p.Has("host_memory_requests"));

  FailIn("cuOccupancyMaxActiveBlocksPerMultiprocessor", CUDA_ERROR_UNKNOWN, 1);
  EXPECT_FALSE(MeasureLaunches(2).Has("theoretical_occupancy"));
  FailIn("cuPointerGetAttributes", CUDA_ERROR_UNKNOWN, 1);
  EXPECT_FALSE(MeasureLaunches(2).Has("host_memory_arguments"));
}

TEST_F(GpuBackendTest, CountsOnlyTheCopiesThatTheWorkMakes) {
  gpu.copies_inside_launch = true;
  const Profile p = Measure([&] {
    gpu.Copy(100);
    gpu.Launch();
    gpu.Memset();
    gpu.Copy(20);
    gpu.Copy(1000, CUDA_ERROR_INVALID_VALUE);
    gpu.capturing = true;
    gpu.Copy(1000);
    gpu.capturing = false;
  });
  EXPECT_EQ(p["bytes_copied"], 120);
  EXPECT_EQ(p["bytes_set"], FakeGpu::kBytesSet);
  gpu.Copy(1000);
  EXPECT_EQ(MeasureLaunches(1)["bytes_copied"], 0);
}

TEST(CopyCalls, GiveTheirBytesOrSayThatTheyCannot) {
  cuMemsetD2D16Async_params rows{.dstPitch = 512, .Width = 10, .Height = 3};
  EXPECT_EQ(
      ReadCopyCall({.function = "cuMemsetD2D16Async_ptsz", .arguments = &rows}).transfers.bytes_set,
      60);
  const CUDA_MEMCPY3D box{.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .WidthInBytes = 8,
                          .Height = 4,
                          .Depth = 2};
  cuMemcpy3D_v2_params volume{&box};
  EXPECT_EQ(
      ReadCopyCall({.function = "cuMemcpy3D_v2_ptds", .arguments = &volume}).transfers.bytes_copied,
      64);
  EXPECT_EQ(ReadCopyCall({.function = "cuMemcpyBatchAsync", .arguments = nullptr})
                .transfers.uncounted_call,
            "cuMemcpyBatchAsync");
}

TEST_F(GpuBackendTest, ReadsAModulesCountsBeforeItIsUnloaded) {
  const Profile p = Measure([&] {
    for (int round = 0; round < 2; ++round) {
      gpu.Launch();
      gpu.UnloadModule();
    }
  });
  EXPECT_EQ(p["gld_transactions"], 2 * FakeGpu::kSectorsPerLaunch);
}

TEST_F(GpuBackendTest, PatchesOnceForARowOfMeasurementsAndNothingBetweenThem) {
  for (int launches = 1; launches <= 3; ++launches) {
    EXPECT_EQ(MeasureLaunches(launches)["gld_transactions"], launches * FakeGpu::kSectorsPerLaunch);
  }
  EXPECT_EQ(gpu.times_enabled, 2) << "once with the configuration, and once for all three";
  gpu.Launch();
  EXPECT_EQ(gpu.patched_launches, 1 + 2 + 3);
  EXPECT_EQ(MeasureLaunches(1)["gld_transactions"], FakeGpu::kSectorsPerLaunch);
  backend->Release();
  EXPECT_FALSE(gpu.counting);
}

TEST_F(GpuBackendTest, RestoresInputsAndEmptiesL2BeforeEachPass) {
  gpu.passes = 3;
  int restored = 0;
  const auto restore = [&] {
    ++restored;
    gpu.Launch();
  };
  ExpectLaunches(MeasureLaunches(2, Options(kBankReads).BeforeEachRun(restore)), 2);
  EXPECT_EQ(restored, 4);
  EXPECT_EQ(gpu.scrubs, 3);
  ExpectLaunches(MeasureLaunches(2, Options(kBankReads).WarmCache()), 2);
  EXPECT_EQ(gpu.scrubs, 3);
}

TEST_F(GpuBackendTest, ReadsHardwareCountersThroughCupti12) {
  gpu.is_cupti_12 = true;
  EXPECT_EQ(MeasureLaunches(3, kBankReads)["bank_reads"], 3 * gpu.counter_per_launch);
}

TEST_F(GpuBackendTest, KeepsItsSessionWhileThatHasRoom) {
  for (const int launches : {1, 3, 7})
    ExpectLaunches(MeasureLaunches(launches, kBankReads), launches);
  EXPECT_EQ(gpu.sessions_opened, 1);
  ExpectLaunches(MeasureLaunches(100, kBankReads), 100);
  EXPECT_EQ(gpu.sessions_opened, 2);
}

TEST_F(GpuBackendTest, CountsAGraphThatWasInstantiatedEarlier) {
  ExpectLaunches(MeasureLaunches(1, kBankReads), 1);
  gpu.InstantiateGraph();
  const auto work = [&] {
    gpu.LaunchGraph();
    gpu.LaunchGraph();
    gpu.Launch();
  };
  ExpectLaunches(Measure(work, kBankReads), 3);
  const auto with_memset = [&] {
    gpu.Memset();
    gpu.LaunchGraph();
  };
  EXPECT_THAT([&] { Measure(with_memset, kBankReads); }, FailsWith("(cuMemsetD8_v2)"));
}

TEST_F(GpuBackendTest, AGraphLaunchBetweenMeasurementsHidesNoLaterCopy) {
  MeasureLaunches(1);
  gpu.InstantiateGraph();
  MeasureLaunches(1);
  gpu.LaunchGraph();  // The callbacks go off between its entry and its exit.
  const auto work = [&] {
    std::thread([&] { gpu.LaunchGraph(); }).join();
    gpu.Memset();
  };
  EXPECT_THAT([&] { Measure(work, kBankReads); }, FailsWith("(cuMemsetD8_v2)"));
}

TEST_F(GpuBackendTest, RefusesAGraphThatItNeverSaw) {
  gpu.InstantiateGraph();
  EXPECT_THAT([&] { Measure([&] { gpu.LaunchGraph(); }); }, FailsWith("before warpcheck started"));
}

TEST_F(GpuBackendTest, ACapturedLaunchIsNoLaunch) {
  gpu.capturing = true;
  EXPECT_TRUE(MeasureLaunches(1).kernels().empty());
  gpu.capturing = false;
}

TEST_F(GpuBackendTest, SurvivesAResetBetweenMeasurementsButNotInOne) {
  ExpectLaunches(MeasureLaunches(1, kBankReads), 1);
  gpu.ResetContext();
  ExpectLaunches(MeasureLaunches(1, kBankReads), 1);
  EXPECT_THAT([&] { Measure([&] { gpu.ResetContext(); }); }, FailsWith("destroyed its context"));
}

TEST_F(GpuBackendTest, RefusesALaunchThatFailedOrWentElsewhere) {
  EXPECT_THAT([&] { Measure([&] { gpu.Launch(CUDA_ERROR_INVALID_VALUE); }); },
              FailsWith("the launch of copy failed"));
  gpu.launch_context = 2;
  EXPECT_THAT([&] { MeasureLaunches(1); }, FailsWith("another device or context"));
  gpu.launch_context = 1;
}

TEST_F(GpuBackendTest, RefusesWorkThatChangesBetweenPasses) {
  int launches = 0;
  const auto more_each_time = [&] {
    ++launches;
    for (int i = 0; i < launches; ++i) gpu.Launch();
  };
  EXPECT_THAT([&] { Measure(more_each_time, kBankReads); }, FailsWith("BeforeEachRun"));
  const auto larger_each_time = [&] {
    gpu.Launch();
    ++gpu.blocks;
  };
  EXPECT_THAT([&] { Measure(larger_each_time, kBankReads); }, FailsWith("BeforeEachRun"));
  gpu.blocks = 1;
}

TEST_F(GpuBackendTest, RefusesCountersForWorkThatLeavesAnotherDeviceCurrent) {
  const auto work = [&] {
    gpu.Launch();
    gpu.current_context = 2;
  };
  EXPECT_THAT([&] { Measure(work, kBankReads); }, FailsWith("left another device current"));
  gpu.current_context = 1;
}

TEST_F(GpuBackendTest, PassesOnAnExceptionFromAnyRun) {
  for (int throwing_run : {1, 2}) {
    const auto work = [&] {
      gpu.Launch();
      if (--throwing_run == 0) throw std::out_of_range("the user's");
    };
    EXPECT_THROW(Measure(work, kBankReads), std::out_of_range);
  }
}

TEST_F(GpuBackendTest, ARateNeedsOneLaunch) {
  const Options rate = Options().Counters({"l2_hit_rate"});
  EXPECT_EQ(MeasureLaunches(1, rate)["l2_hit_rate"], 50);  // As many hits as misses.
  EXPECT_THAT([&] { MeasureLaunches(2, rate); }, FailsWith("exactly one launch"));
  EXPECT_THAT([&] { MeasureLaunches(2, Options().Counters({"l1tex__data_bank_reads.pct"})); },
              FailsWith("exactly one launch"));
  gpu.counter_per_launch = 0;
  EXPECT_THAT([&] { MeasureLaunches(1, rate); }, FailsWith("nothing to divide by"));
  gpu.counter_per_launch = FakeGpu::kCounterPerLaunch;
}

TEST_F(GpuBackendTest, BadDataWithSuccessIsAnError) {
  const auto expect_error = [&]<typename T>(T& knob, T value, const std::string& words) {
    const T usual = std::exchange(knob, value);
    EXPECT_THAT([&] { MeasureLaunches(1, kBankReads); }, FailsWith(words));
    knob = usual;
  };
  expect_error(gpu.loses_launches, true, "2 warps launched, but the GPU's records show 0");
  expect_error(gpu.loses_ranges, true, "cover 0 of the work's 1 ranges");
  expect_error(gpu.rows_withheld, std::size_t{1}, "fewer instruction records");
  expect_error(gpu.counter_per_launch, std::nan(""), "no value for bank_reads");
  expect_error(gpu.counter_per_launch, HUGE_VAL, "no value for bank_reads");
}

TEST_F(GpuBackendTest, NamesTheFixForEachWayToBeKeptFromTheCounters) {
  const auto measure = [&] { MeasureLaunches(1); };
  FailIn("cuptiSubscribe", CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
  EXPECT_THAT(measure, FailsWith("set WARPCHECK_BACKEND=off to run under it"));
  FailIn("cuptiProfilerGetCounterAvailability", CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
  EXPECT_THAT(measure,
              ThrowsMessage<Error>(AllOf(StartsWith("Could not reserve the counters of GPU 0"),
                                         HasSubstr("NVreg_RestrictProfilingToAdminUsers=0"),
                                         HasSubstr("WARPCHECK_BACKEND=model"))));
  FailIn("cuptiProfilerGetCounterAvailability", CUPTI_ERROR_HARDWARE_BUSY);
  EXPECT_THAT(measure, FailsWith("dcgmi profile --pause"));
}

TEST_F(GpuBackendTest, DoesNotBlameTheWorkForAContextLostBeforeIt) {
  FailIn("cuCtxSynchronize", CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_THAT([&] { Measure([] { ADD_FAILURE() << "The work ran."; }); },
              FailsWith("faults in another process"));
}

TEST_F(GpuBackendTest, TriesThreeSessionsToReadTheCounters) {
  FailIn("cuptiRangeProfilerDecodeData", CUPTI_ERROR_UNKNOWN, 3);
  EXPECT_THAT([&] { MeasureLaunches(1, kBankReads); }, FailsWith("Could not read the hardware"));
  FailIn("cuptiRangeProfilerDecodeData", CUPTI_ERROR_UNKNOWN, 2);
  ExpectLaunches(MeasureLaunches(1, kBankReads), 1);
  EXPECT_EQ(gpu.sessions_opened, 6);
}

TEST_F(GpuBackendTest, WaitsForABusyGpu) {
  settings.busy_timeout = Seconds(60);
  FailIn("cuptiProfilerGetCounterAvailability", CUPTI_ERROR_HARDWARE_BUSY, 3);
  EXPECT_EQ(MeasureLaunches(1)["kernel_launches"], 1);
  FailIn("cuptiRangeProfilerStart", CUPTI_ERROR_HARDWARE_BUSY, 3);
  ExpectLaunches(MeasureLaunches(1, kBankReads), 1);
}

TEST_F(GpuBackendTest, RefusesToMeasureInAForkedChild) {
  ExpectLaunches(MeasureLaunches(1, kBankReads), 1);
  const auto measure_in_child = [&] {
    try {
      MeasureLaunches(1);
    } catch (const Error& error) {
      std::fputs(error.what(), stderr);
      std::_Exit(1);
    }
  };
  EXPECT_EXIT(measure_in_child(), testing::ExitedWithCode(1), "threadsafe");
}

// Each call of a whole measurement fails in turn. The outcome is an Error, or the right numbers
// where the call only tidies up or is tried again; afterwards a measurement is right, and nothing
// has leaked.
TEST(EveryCall, MayFail) {
  std::set<std::string> fatal;
  std::set<std::string> harmless;
  for (int victim = 0;; ++victim) {
    std::string failed;  // The rig's last calls come from its destructor.
    Rig rig;
    rig.gpu.passes = 2;
    rig.gpu.fail = [&, calls = 0](std::string_view name) mutable {
      if (calls++ != victim) return 0;
      failed = name;
      return static_cast<int>(CUPTI_ERROR_UNKNOWN);
    };
    const auto with_graph = [&] {
      rig.gpu.InstantiateGraph();
      rig.gpu.LaunchGraph();
    };
    try {
      ExpectLaunches(rig.MeasureLaunches(2, kBankReads), 2);
      ExpectLaunches(rig.Measure(with_graph, kBankReads), 1);
      if (failed.empty()) break;
      harmless.insert(failed);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), StartsWith("Could not ")) << failed;
      fatal.insert(failed);
    }
    SCOPED_TRACE(failed);
    ExpectLaunches(rig.MeasureLaunches(1, kBankReads), 1);
    rig.backend.reset();
    EXPECT_EQ(rig.gpu.open_resources, 0);
    EXPECT_FALSE(rig.gpu.counting || rig.gpu.collecting);
  }
  EXPECT_THAT(fatal, IsSupersetOf({"cuptiSubscribe", "cuptiSassMetricsFlushData",
                                   "cuptiRangeProfilerPopRange", "cuLaunchKernel",
                                   "cuptiProfilerHostEvaluateToGpuValues"}));
  EXPECT_THAT(harmless, testing::IsSubsetOf(
                            {"cuptiEnableCallback", "cuptiRangeProfilerDisable",
                             "cuptiRangeProfilerDecodeData", "cuptiRangeProfilerGetCounterDataInfo",
                             "cuptiSassMetricsEnable", "cuptiSassMetricsDisable",
                             "cuptiProfilerHostDeinitialize", "cuCtxPopCurrent_v2", "cuFuncGetName",
                             "cuCtxGetDevice", "cuDeviceGetAttribute",
                             "cuOccupancyMaxActiveBlocksPerMultiprocessor", "cuFuncGetParamInfo",
                             "cuPointerGetAttributes", "cuMemFree", "cuModuleUnload",
                             "cuGraphClone", "cuGraphDestroy", "cuGraphExecDestroy"}));
}

TEST(CounterLock, IsFreedWhenItsHolderIsKilled) {
  const std::string path = testing::TempDir() + "lock-" + std::to_string(getpid());
  const pid_t holder = fork();
  if (holder == 0) {
    const Cleanup lock = LockCounters(path, Seconds(0));
    raise(SIGSTOP);
    std::_Exit(0);
  }
  waitpid(holder, nullptr, WUNTRACED);
  EXPECT_THAT([&] { LockCounters(path, Seconds(0)); },
              FailsWith("another warpcheck process holds " + path));
  kill(holder, SIGKILL);
  waitpid(holder, nullptr, 0);
  EXPECT_NO_THROW(LockCounters(path, Seconds(0)));
  std::remove(path.c_str());
}

class HostApi : public testing::Test {
 protected:
  void SetUp() override {
    try {
      LoadCupti(ProcessSettings().cupti);
    } catch (const Error& error) {
      if (std::string_view(error.what()).starts_with("There is no GPU"))
        GTEST_SKIP() << error.what();
      throw;
    }
  }
};

TEST_F(HostApi, EveryChipFromTuringOnHasTheCataloguesCounters) {
  const Settings settings = ProcessSettings();
  const Cupti& cupti = LoadCupti(settings.cupti);
  std::set<std::string> families;
  for (const std::string& name : SupportedChips(cupti)) {
    if (name.starts_with("GV") || name.starts_with("GP")) continue;
    SCOPED_TRACE(name);
    families.insert(name.substr(0, 2));
    ChipCounters chip(cupti, name, {});
    const auto bases = chip.BaseNames();
    const bool has_dram =
        std::ranges::any_of(bases, [](auto base) { return base.starts_with("dram__"); });
    const bool has_tma =
        !name.starts_with("TU") && !name.starts_with("GA") && !name.starts_with("AD");
    std::vector<ResolvedCounter> counters;
    for (const Metric& metric : Catalogue()) {
      if (metric.metric_class != MetricClass::kHardware) continue;
      const auto resolve = [&] { counters.push_back(chip.Resolve(std::string(metric.name))); };
      // A Tegra shares the CPU's memory, and CUPTI 12 knows no L2 traffic counter of GB20B.
      if ((!has_dram && metric.name.starts_with("dram_")) ||
          (!has_tma && metric.name.starts_with("tma_")) ||
          (CUDA_VERSION < 13000 && name == "GB20B" && metric.name.starts_with("l2_"))) {
        EXPECT_THAT(resolve, FailsWith("has no counter for " + std::string(metric.name)));
      } else {
        EXPECT_NO_THROW(resolve()) << metric.name;
      }
    }
    std::vector<const char*> raw_names = RawNames(counters);
    EXPECT_FALSE(chip.Schedule(raw_names).empty());
  }
  EXPECT_THAT(families, IsSupersetOf({"TU", "GA", "AD", "GH"}));
  EXPECT_TRUE(families.contains("GB") || CUDA_VERSION < 12080);
}

TEST_F(HostApi, SuggestsTheNearestRawName) {
  const ChipCounters chip(LoadCupti(ProcessSettings().cupti), "GH100", {});
  EXPECT_THAT([&] { chip.Resolve("dram__sectors_raed.sum"); },
              FailsWith("Did you mean \"dram__sectors_read.sum\"?"));
  EXPECT_THAT([&] { chip.Resolve("dram__sectors_read"); },
              FailsWith("Did you mean \"dram__sectors_read.sum\"?"));
  EXPECT_EQ(chip.Resolve("dram__sectors_read.avg").raw_name, "dram__sectors_read.avg");
  EXPECT_THAT(chip.Description("dram__sectors_read"), HasSubstr("DRAM"));
}

}  // namespace
}  // namespace warpcheck::internal::gpu::cupti

// The gpu backend's counting of a whole test or program, against doubles of CUPTI and the driver.

#include <string>

#include <gmock/gmock.h>

#include <warpcheck/profile.h>

#include "gpu/cupti/gpu_backend.h"
#include "unit/cupti/fake_gpu.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::ThrowsMessage;

class OpenRunTest : public testing::Test {
 protected:
  OpenRunTest() { Start(); }

  // Whatever a test did, the next run is right, and nothing is left open.
  void TearDown() override {
    gpu.fail = [](std::string_view) { return 0; };
    gpu.loses_launches = false;
    Start();
    Launch("next");
    EXPECT_THAT(Stop(), ElementsAre(Pair("next", 1)));
    EXPECT_FALSE(gpu.counting);
    backend.reset();
    EXPECT_EQ(gpu.open_resources, 0);
  }

  void Start() {
    backend->StartWatching([this] { return part; });
  }

  void Launch(const std::string& name) {
    part = name;
    gpu.Launch();
  }

  // Returns each part's launches, having checked that its counts are those of so many.
  std::vector<std::pair<std::string, double>> Stop() {
    std::vector<std::pair<std::string, double>> launches;
    for (const auto& [name, measurement] : backend->StopWatching()) {
      const Profile p(measurement);
      EXPECT_EQ(p["gld_transactions"], p["kernel_launches"] * FakeGpu::kSectorsPerLaunch);
      EXPECT_EQ(p.sites().size(), 1);
      launches.emplace_back(name, p["kernel_launches"]);
    }
    return launches;
  }

  void ExpectStopToFail(const std::string& words) {
    EXPECT_THAT([&] { Stop(); }, ThrowsMessage<Error>(HasSubstr(words)));
  }

  FakeGpu gpu;
  std::string part;
  std::unique_ptr<Backend> backend =
      MakeGpuBackend(gpu.libraries(), [] { return Settings{.busy_timeout = Seconds(0)}; });
};

TEST_F(OpenRunTest, LeavesTheGpuAloneUntilALaunch) {
  gpu.capturing = true;
  Launch("captured");
  gpu.capturing = false;
  EXPECT_THAT(Stop(), IsEmpty());
  EXPECT_EQ(gpu.times_enabled, 0);
}

TEST_F(OpenRunTest, AddsUpEachPartAndPatchesOnce) {
  for (const char* name : {"b", "b", "a", "b", "a", "c"}) Launch(name);
  EXPECT_THAT(Stop(), ElementsAre(Pair("b", 3), Pair("a", 2), Pair("c", 1)));
  EXPECT_EQ(gpu.times_enabled, 2) << "once with the configuration, and once for the run";
}

TEST_F(OpenRunTest, KeepsTheCountsOfAModuleOrAContextThatGoes) {
  Launch("a");
  gpu.UnloadModule();
  Launch("a");
  gpu.ResetContext();
  Launch("a");
  gpu.ResetContext();
  EXPECT_THAT(Stop(), ElementsAre(Pair("a", 3)));
}

TEST_F(OpenRunTest, FollowsTheLaunchesToAnotherContext) {
  Launch("a");
  gpu.current_context = gpu.launch_context = 2;
  Launch("a");
  EXPECT_THAT(Stop(), ElementsAre(Pair("a", 2)));
}

TEST_F(OpenRunTest, CountsAGraphThatWasMadeBeforeTheFirstLaunch) {
  gpu.InstantiateGraph();
  gpu.LaunchGraph();
  gpu.UnloadModule();
  gpu.LaunchGraph();
  EXPECT_THAT(Stop(), ElementsAre(Pair("", 2)));
}

TEST_F(OpenRunTest, LetsTheProgramHaveALaunchRefused) {
  part = "a";
  gpu.Launch(CUDA_ERROR_INVALID_VALUE);
  Launch("a");
  EXPECT_THAT(Stop(), ElementsAre(Pair("a", 1)));
}

TEST_F(OpenRunTest, HasTheFirstRunOfAMeasureAndNotItsPreparation) {
  gpu.passes = 2;
  Launch("a");
  const auto launch = [&] { gpu.Launch(); };
  const Profile p(
      backend->Measure(launch, Options().Counters({"bank_reads"}).BeforeEachRun(launch)));
  EXPECT_EQ(p["gld_transactions"], FakeGpu::kSectorsPerLaunch);
  EXPECT_EQ(p["bank_reads"], FakeGpu::kCounterPerLaunch);
  Launch("a");
  backend->Release();
  EXPECT_THAT(Stop(), ElementsAre(Pair("a", 3)));
}

TEST_F(OpenRunTest, GivesEachPartItsOwnCopies) {
  gpu.copies_inside_launch = true;
  Launch("a");
  part = "b";
  gpu.Copy(100);
  part = "a";
  gpu.Copy(20);
  backend->Measure([&] { gpu.Copy(3); }, {});
  std::vector<std::pair<std::string, std::uint64_t>> copied;
  for (const auto& [name, measurement] : backend->StopWatching()) {
    copied.emplace_back(name, measurement.transfers.value().bytes_copied);
  }
  EXPECT_THAT(copied, ElementsAre(Pair("a", 23), Pair("b", 100)));
}

TEST_F(OpenRunTest, NoticesALostLaunch) {
  gpu.loses_launches = true;
  Launch("a");
  ExpectStopToFail("but the GPU's records show 0");
}

TEST_F(OpenRunTest, AsksOnceForCountersThatAreDenied) {
  int attempts = 0;
  gpu.fail = [&](std::string_view name) {
    if (name != "cuptiProfilerGetCounterAvailability") return CUPTI_SUCCESS;
    ++attempts;
    return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  };
  Launch("a");
  Launch("a");
  ExpectStopToFail("no permission");
  EXPECT_EQ(attempts, 1);
}

TEST_F(OpenRunTest, ReportsAReadingThatFailedInALaunch) {
  Launch("a");
  gpu.fail = [](std::string_view name) { return name == "cuCtxSynchronize" ? 700 : 0; };
  Launch("b");
  EXPECT_FALSE(gpu.counting);
  ExpectStopToFail("Could not wait for the measured kernels");
}

}  // namespace
}  // namespace warpcheck::internal::gpu::cupti

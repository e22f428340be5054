// The parts of core that a Profile stands on: the catalogue, names, sources, settings and text.

#include <cmath>
#include <cstdlib>
#include <set>

#include <gmock/gmock.h>

#include "core/catalogue.h"
#include "core/kernel_name.h"
#include "core/settings.h"
#include "core/text.h"
#include "source/source_files.h"
#include "unit/profiles.h"

namespace warpcheck::internal::test {
namespace {

TEST(Catalogue, GivesEachMetricOneNameAndOneSource) {
  std::set<std::string_view> names;
  for (const Metric& metric : Catalogue()) {
    SCOPED_TRACE(metric.name);
    const bool is_hardware = metric.metric_class == MetricClass::kHardware;
    EXPECT_TRUE(names.insert(metric.name).second);
    const bool needs_addresses = !is_hardware && metric.modelled;
    EXPECT_EQ(metric.from_sites.has_value() + (metric.from_kernels != nullptr) +
                  (metric.from_transfers != nullptr) + metric.from_footprint.has_value() +
                  needs_addresses,
              !is_hardware);
    EXPECT_EQ(metric.from_counters.empty(), !is_hardware);
    // These count what instructions ask for, whatever the caches hold.
    const bool repeats = metric.name.starts_with("tma_") || metric.name == "texture_transactions" ||
                         metric.name == "global_atomic_collisions";
    EXPECT_EQ(metric.tolerance.is_zero(), !is_hardware || repeats);
    EXPECT_FALSE(metric.unit.empty() || metric.meaning.empty());
  }
}

TEST(Catalogue, KnowsWhichDirectionIsWorse) {
  EXPECT_EQ(WorseDirection("gld_transactions"), Worse::kHigher);
  EXPECT_EQ(WorseDirection("gld_efficiency"), Worse::kLower);
  EXPECT_EQ(WorseDirection("lts__t_sectors.sum"), Worse::kHigher);
  EXPECT_EQ(WorseDirection("lts__t_sector_hit_rate.pct"), Worse::kLower);
}

TEST(Tolerance, IsAPercentageWithAFloor) {
  const Tolerance tolerance{.percent = 2, .floor = 64};
  EXPECT_TRUE(tolerance.Allows(0, 64));
  EXPECT_FALSE(tolerance.Allows(0, 65));
  EXPECT_TRUE(tolerance.Allows(10000, 9800));
  EXPECT_FALSE(tolerance.Allows(10000, 10201));
  EXPECT_FALSE(tolerance.Allows(INFINITY, 1));
  EXPECT_FALSE(tolerance.Allows(1, NAN));
}

TEST(KernelName, DropsScopesParametersAndReturnTypes) {
  const std::pair<const char*, const char*> cases[] = {
      {"saxpy", "saxpy"},
      {"_Z4copyPfPKf", "copy"},
      {"_ZN2ns9transposeIfEEvPT_", "transpose<float>"},
      {"_ZN12_GLOBAL__N_14fillEPi", "fill"},
      {"_Z5applyIN2ns3AddEEvT_PFvvE", "apply<ns::Add>"},
      {"__nv_static_27__5d1c_4_k_cu_main__Z4copyPf", "copy"},
      {"_Znot_mangled", "_Znot_mangled"}};
  for (const auto& [symbol, name] : cases) EXPECT_EQ(KernelName(symbol), name);
}

TEST(KernelName, OfASymbolTooLongToDemangleIsItsStartAndADigest) {
  std::string numbers;
  for (int i = 0; i < 300; ++i) numbers += "Li" + std::to_string(i) + "E";
  const std::string name = KernelName("_ZN2ns1kINS_4ListIJ" + numbers + "EEEfEEvv");
  EXPECT_THAT(name, testing::MatchesRegex(R"(k<ns::List<0, 1, [0-9, ]+, \.\.\. #[0-9a-f]{8}>)"));
  EXPECT_NE(name, KernelName("_ZN2ns1kINS_4ListIJ" + numbers + "EEEdEEvv"));
  EXPECT_EQ(ShortKernelName(name), "k<List<0, 1, 2, 3, 4, 5, 6, 7, 8, ...>");
  // Long parameters take nothing from the name.
  EXPECT_EQ(KernelName("_Z1kIfEv4ListIJ" + numbers + "EE"), "k<float>");
}

TEST(SourceFiles, ReadTagsFromCommentsOnly) {
  const std::pair<const char*, std::vector<std::string_view>> cases[] = {
      {"x = *p;  // warpcheck: halo", {"halo"}},   {"x = *p;  //warpcheck:a,b c", {"a", "b", "c"}},
      {"x = *p /* warpcheck: a */ + y;", {"a"}},   {"x = *p;  // warpcheck: a  // why", {"a"}},
      {"x = *p;  // See warpcheck::Measure.", {}}, {"warpcheck: x = *p;", {}}};
  for (const auto& [line, tags] : cases) EXPECT_EQ(Tags(line), tags) << line;
}

TEST(SourceFiles, QuoteOnlyLinesThatExist) {
  const SourceFile file("k.cu", "\tfirst \r\nlast");
  EXPECT_EQ(SourceText(file.Line(1)), "first");
  EXPECT_EQ(SourceText(file.Line(2)), "last");
  EXPECT_EQ(SourceText(file.Line(0)), std::nullopt);
  EXPECT_EQ(SourceText(file.Line(3)), std::nullopt);
  EXPECT_EQ(SourceText({"/", 1}), std::nullopt);
}

TEST(SourceFiles, TellTheToolkitFromTheUser) {
  const std::pair<const char*, bool> cases[] = {
      {"/usr/local/cuda-13.0/bin/../include/sm_32_intrinsics.hpp", true},
      {"/opt/env/targets/x86_64-linux/include/device_atomic_functions.hpp", true},
      {"/src/cccl/cub/cub/block/block_load.cuh", true},
      {"/usr/include/c++/12/bits/move.h", true},
      {"/src/solver-linux/include/stencil.cuh", false},
      {"/usr/local/cuda/samples/transpose.cu", false},
      {"stencil.cuh", false}};
  for (const auto& [file, expected] : cases) EXPECT_EQ(IsToolkitHeader(file), expected) << file;

  const SourceFile landmark("cuda_runtime_api.h", "");
  EXPECT_TRUE(IsToolkitHeader(landmark.path() + "/../crt/mma.hpp"));
}

TEST(Settings, PreferTheLastFlagToTheEnvironment) {
  setenv("WARPCHECK_BUSY_TIMEOUT", "3", 1);
  EXPECT_EQ(ParseSettings({}).busy_timeout, Seconds(3));
  const Settings flags =
      ParseSettings({"--warpcheck_busy_timeout=4", "--warpcheck_busy_timeout=5"});
  EXPECT_EQ(flags.busy_timeout, Seconds(5));
  setenv("WARPCHECK_BUSY_TIMEOUT", "", 1);
  EXPECT_EQ(ParseSettings({}).busy_timeout, Seconds(60));
  unsetenv("WARPCHECK_BUSY_TIMEOUT");
}

TEST(Settings, AreTyped) {
  const Settings settings = ParseSettings({"--warpcheck_backend=model", "--warpcheck_update",
                                           "--warpcheck_baseline=regressions",
                                           "--warpcheck_sm_count=4", "--warpcheck_results=out"});
  EXPECT_TRUE(settings.backend.value().runs_on_host);
  EXPECT_EQ(settings.update, UpdateMode::kOn);
  EXPECT_EQ(settings.baseline, BaselinePolicy::kRegressions);
  EXPECT_EQ(settings.sm_count, 4U);
  EXPECT_EQ(settings.results, "out");
  EXPECT_FALSE(ParseSettings({"--warpcheck_backend=auto"}).backend);
}

TEST(Settings, OfTheProcessFollowSetenv) {
  setenv("WARPCHECK_LOOP_LIMIT", "7", 1);
  EXPECT_EQ(ProcessSettings().loop_limit, 7U);
  setenv("WARPCHECK_LOOP_LIMIT", "many", 1);
  EXPECT_ERROR(ProcessSettings(), "Set it to a whole number.");
  EXPECT_ERROR(ProcessSettings(), "Set it to a whole number.");
  unsetenv("WARPCHECK_LOOP_LIMIT");
  EXPECT_EQ(ProcessSettings().loop_limit, std::nullopt);
}

TEST(Backends, ThatCountEachHaveTheirOwnNameAndFolder) {
  for (const BackendSpec& backend : kBackends) {
    if (!backend.counts) continue;
    EXPECT_EQ(BackendNamed(backend.name).baseline_folder, backend.baseline_folder);
    EXPECT_EQ(BackendOfFolder(backend.baseline_folder).name, backend.name);
  }
  EXPECT_EQ(BackendOfFolder("my_tests").name, "gpu");
  EXPECT_FALSE(BackendNamed("cpu").counts);
}

TEST(Backends, AutoTakesTheGpuIfThereIsOne) {
  EXPECT_EQ(AutomaticBackend({.has_gpu = true}).name, "gpu");
  EXPECT_EQ(AutomaticBackend({.has_gpu = false}).name, "model");
}

TEST(Backends, AutoTakesTraceForAddressesOrWhereCountersAreDenied) {
  EXPECT_EQ(AutomaticBackend({.has_gpu = true, .avoids_counters = true}).name, "trace");
  EXPECT_EQ(AutomaticBackend({.has_gpu = true, .wants_addresses = true}).name, "trace");
  EXPECT_EQ(AutomaticBackend({.avoids_counters = true, .wants_addresses = true}).name, "model");
}

TEST(Settings, RejectWhatTheyCannotMean) {
  const std::pair<const char*, const char*> cases[] = {
      {"--warpcheck_backend=cpu",
       "WARPCHECK_BACKEND (or --warpcheck_backend) is \"cpu\". Set it to one of: auto, gpu,"},
      {"--warpcheck_device=-1", "Set it to a whole number."},
      {"--warpcheck_device=1x", "Set it to a whole number."},
      {"--warpcheck_device=99999999999999999999", "Set it to a whole number."},
      {"--warpcheck_device", "--warpcheck_device needs a value."},
      {"--warpcheck_bakend=gpu", "Did you mean --warpcheck_backend?"}};
  for (const auto& each : cases) EXPECT_ERROR(ParseSettings({each.first}), each.second);
}

TEST(Text, GroupsThousandsAndDropsTrailingZeros) {
  const std::pair<double, const char*> cases[] = {{0, "0"},
                                                  {100, "100"},
                                                  {1000, "1,000"},
                                                  {-123456, "-123,456"},
                                                  {12.5, "12.5"},
                                                  {1.0 / 3, "0.333"},
                                                  {999.9999, "1,000"},
                                                  {0.00002, "2e-05"},
                                                  {1e12, "1,000,000,000,000"}};
  for (const auto& [value, text] : cases) EXPECT_EQ(FormatNumber(value), text);
  EXPECT_EQ(FormatCount(1, "request"), "1 request");
  EXPECT_EQ(FormatCount(2048, "request"), "2,048 requests");
}

TEST(Text, FindsTheNearestWordWhateverItsCase) {
  const std::string_view words[] = {"gld_lines", "gst_lines", "bank_reads"};
  EXPECT_EQ(Nearest("GST_LINE", words), "gst_lines");
  EXPECT_EQ(Nearest("bankreads", words), "bank_reads");
}

TEST(KernelNames, HaveTheirNamespacesOnlyWhereTheyWouldCollide) {
  const auto names = DistinctKernelNames({"_ZN3fwd1kEv", "_ZN3bwd1kEv", "_ZN3fwd1jEv"});
  EXPECT_EQ(names.at("_ZN3fwd1kEv"), "fwd::k");
  EXPECT_EQ(names.at("_ZN3bwd1kEv"), "bwd::k");
  EXPECT_EQ(names.at("_ZN3fwd1jEv"), "j");
}

}  // namespace
}  // namespace warpcheck::internal::test

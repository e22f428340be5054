// From records that CUPTI gave on a GPU to a Profile, and from a cubin to source lines.

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <warpcheck/profile.h>

#include "binary/machine_code.h"
#include "core/backend.h"
#include "gpu/records/sites.h"
#include "source/source_files.h"
#include "support/files.h"

namespace warpcheck::internal::gpu::cupti {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::ThrowsMessage;
using ::testing::UnorderedElementsAre;

class Records : public testing::Test {
 protected:
  Records() {
    std::ifstream file(WARPCHECK_TESTS_DIR "/unit/cupti/records.txt");
    for (std::string row, symbol; file >> row;) {
      if (row == "launch") {
        file >> symbol;
        LaunchTotals& totals = segment.launches[symbol];
        file >> totals.launches >> totals.warps >> totals.registers_per_thread >>
            totals.shared_bytes_per_block;
      } else if (row == "record") {
        SassRecord& record = segment.records.emplace_back();
        file >> record.function >> record.cubin_crc >> record.offset >> record.metric >>
            record.value;
      } else {
        std::getline(file >> origin.arch >> std::ws, origin.device);
      }
    }
  }

  Profile Build() const { return Profile(BuildMeasurement(origin, {&segment, 1}, {})); }

  // "global load 4 B: 3 requests, 24 for 12" is 24 transactions where 12 are ideal.
  std::vector<std::string> Sites(std::string_view kernel) const {
    std::vector<std::string> sites;
    for (const Site& site : Build().Kernel(kernel).sites()) {
      sites.push_back(fmt::format("{} {} {} B: {} requests, {} for {}", Name(site.space),
                                  Name(site.kind), site.width, site.requests, site.transactions,
                                  site.ideal_transactions));
    }
    return sites;
  }

  void Drop(std::string_view function, std::string_view metric_suffix) {
    ASSERT_GT(std::erase_if(segment.records,
                            [&](const SassRecord& record) {
                              return record.function == function &&
                                     record.metric.ends_with(metric_suffix);
                            }),
              0U);
  }

  void ExpectRefusal(const std::string& words) const {
    EXPECT_THAT([&] { Build(); }, ThrowsMessage<Error>(HasSubstr(words)));
  }

  Origin origin{.backend = "gpu"};
  Segment segment;
};

TEST_F(Records, OfOneInstructionAreMergedOverLaunches) {
  EXPECT_THAT(Sites("Inlined"), ElementsAre("global load 4 B: 3 requests, 24 for 12",
                                            "global atomic 4 B: 3 requests, 12 for 12"));
  const Profile p = Build().Kernel("Inlined");
  EXPECT_EQ(p["kernel_launches"], 2);
  EXPECT_EQ(p["gld_lines"], 6);
  EXPECT_EQ(p["registers_per_thread"], 10);
}

TEST_F(Records, MayComeInAnyOrder) {
  const std::string before = ToJson(Build());
  std::ranges::reverse(segment.records);
  EXPECT_EQ(ToJson(Build()), before);
}

TEST_F(Records, AWarpWithNoActiveLaneIsNoRequest) {
  EXPECT_THAT(Sites("Partial"), ElementsAre("global store 8 B: 2 requests, 10 for 10"));
}

TEST_F(Records, AGenericLoadHasASiteInEachSpace) {
  EXPECT_THAT(Sites("Generic"), IsSupersetOf({"global load 4 B: 2 requests, 12 for 6",
                                              "shared load 4 B: 2 requests, 3 for 2"}));
  EXPECT_EQ(Build().Kernel("Generic")["shared_bytes_per_block"], 1024);
}

TEST_F(Records, SharedAtomicsOnOneWordTakeTurns) {
  EXPECT_THAT(Sites("SharedAtomic"), Contains("shared atomic 4 B: 1 requests, 4 for 1"));
}

TEST_F(Records, LocalTraffic) {
  EXPECT_THAT(Sites("Local"), IsSupersetOf({"local store 4 B: 32 requests, 128 for 128",
                                            "local load 4 B: 1 requests, 32 for 32"}));
}

// ptxas puts three shared loads that never execute before a cp.async. These records come without
// machine code, so the copy may use P0, and its shared side has no cost.
TEST_F(Records, AsyncCopiesAndMatrices) {
  EXPECT_THAT(Sites("Matrices"), UnorderedElementsAre("global load 16 B: 1 requests, 16 for 16",
                                                      "shared store 0 B: 1 requests, 0 for 0",
                                                      "shared load 16 B: 1 requests, 8 for 1",
                                                      "shared store 16 B: 1 requests, 2 for 2",
                                                      "global store 4 B: 1 requests, 4 for 4"));
}

TEST_F(Records, TexturesAndBulkCopiesHaveMetricsOfTheirOwn) {
  const Profile texture = Build().Kernel("Texture");
  EXPECT_EQ(texture["texture_requests"], 1);
  EXPECT_EQ(texture["gld_requests"], 0);
  EXPECT_EQ(texture["gst_requests"], 1);
  const Profile bulk = Build().Kernel("BulkStore");
  EXPECT_EQ(bulk["tma_store_requests"], 1);
  EXPECT_EQ(bulk["gst_requests"], 0);
  EXPECT_EQ(bulk["shared_store_requests"], 1);
}

TEST_F(Records, ALaunchThatLeftNoneIsAnError) {
  Drop("Partial", "");
  ExpectRefusal(
      "Partial (gpu: NVIDIA H200, sm_90): 4 warps launched, but the GPU's records show 0");
}

TEST_F(Records, OneLostLaunchOfSeveralIsAnError) {
  segment.launches["Inlined"] += {.launches = 1, .warps = 1, .in_graph = true};
  ExpectRefusal("4 warps launched, but the GPU's records show 3. A CUDA graph");
}

TEST_F(Records, BlackwellMayCancelBlocks) {
  segment.launches["Inlined"].warps = 100;
  ExpectRefusal("100 warps launched");
  origin.arch = "sm_100";
  ExpectRefusal("100 warps launched");  // No block can cancel without shared memory.
  segment.launches["Inlined"].shared_bytes_per_block = 24;
  EXPECT_EQ(Build().Kernel("Inlined")["gld_requests"], 3);
}

TEST_F(Records, AKernelThatSizesItselfStartsAMultipleOfItsWarps) {
  LaunchTotals& totals = segment.launches["Partial"];  // It started 4.
  totals.warps = 2;
  ExpectRefusal("2 warps launched");
  totals.may_size_itself = true;
  EXPECT_NO_THROW(Build());
  totals.warps = 3;
  ExpectRefusal("3 warps launched");
}

TEST_F(Records, AnInstructionWithoutItsCostIsAnError) {
  Drop("Partial", "sectors_mem_global");
  ExpectRefusal("lack its cost");
}

TEST_F(Records, AnInstructionWithoutItsClassIsAnError) {
  Drop("Partial", "op_global_st");
  ExpectRefusal("lack its class");
}

TEST_F(Records, ALaunchFromTheDeviceIsAnError) {
  segment.records.push_back({0, "__cudaCDP2LaunchDeviceV2", 0, "smsp__sass_inst_executed", 1});
  ExpectRefusal("from the device");
}

TEST_F(Records, AFunctionWithSeveralPossibleCallersCannotBeNarrowed) {
  for (SassRecord& record : segment.records) {
    if (record.function == "FirstCaller" && record.offset != 0) record.function = "_Z6CalledPKf$7";
  }
  EXPECT_THAT([&] { Build().Kernel("FirstCaller"); },
              ThrowsMessage<Error>(HasSubstr("the accesses of Called cannot be divided")));
}

std::string ReadCubin(const std::string& variant) {
  return warpcheck::test::ContentsOf(warpcheck::test::BuiltFile(variant + ".cubin"));
}

// Each distinct stack of a function, as its tags, and "toolkit" for a run of NVIDIA's lines.
std::set<std::string> Stacks(const LoadedCubin& module, std::string_view function) {
  constexpr std::uint64_t kInstructionBytes = 16;
  std::set<std::string> stacks;
  for (std::uint64_t offset = 0; offset < 0x1000; offset += kInstructionBytes) {
    std::string stack;
    for (const SourceLocation& frame : module.Lookup(function, offset)) {
      const auto tags = Tags(SourceText(frame).value_or(""));
      const std::string_view untagged = IsToolkitHeader(frame.file) ? "toolkit" : "untagged";
      const std::string word = fmt::format("/{}", tags.empty() ? untagged : tags.front());
      if (!stack.ends_with(word)) stack += word;
    }
    stacks.insert(stack);
  }
  return stacks;
}

// sm_75 has relocations without addends, and sm_120 a newer ELF format.
class LineTables : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(, LineTables, testing::Values("sm_75", "sm_90", "newest"),
                         [](const auto& each) { return each.param; });

TEST_P(LineTables, LeadFromTheKernelThroughEachInlinedCall) {
  const LoadedCubin module(ReadCubin(GetParam()));
  EXPECT_THAT(Stacks(module, "Inlined"),
              AllOf(Contains("/helpers/outer/inner/toolkit"), Contains("/atomic/toolkit"),
                    Not(Contains(testing::StartsWith("/toolkit")))));
  EXPECT_THAT(Stacks(module, "WithCub"), Contains("/cub/toolkit"));
  EXPECT_THAT(Stacks(module, "SecondCaller"), Contains(testing::EndsWith("/called")));
  EXPECT_THAT(Stacks(module, "NoSuchKernel"), ElementsAre(""));
  EXPECT_FALSE(module.is_debug_build());
  EXPECT_THAT(module.Callees("FirstCaller"), IsEmpty());
}

TEST_F(Records, InADebugBuildACalleesAccessesAreItsCallers) {
  const auto module = std::make_shared<const LoadedCubin>(ReadCubin("debug"));
  ASSERT_THAT(module->Callees("FirstCaller"), ElementsAre("_Z6CalledPKf"));
  EXPECT_THAT(Stacks(*module, "_Z6CalledPKf"), Contains("/called"));
  for (SassRecord& record : segment.records) {
    if (record.function == "FirstCaller" && record.offset != 0) record.function = "_Z6CalledPKf";
  }
  const Profile p(
      BuildMeasurement(origin, {&segment, 1}, {{segment.records.front().cubin_crc, module}}));
  EXPECT_EQ(p.Kernel("FirstCaller")["gld_transactions"], 16);
  EXPECT_THAT(p.measurement().warnings, ElementsAre(kDebugBuildWarning));

  CubinStore store;
  store.Add(1, module->bytes());
  EXPECT_TRUE(store.ShareCallee("FirstCaller", "SecondCaller"));
  EXPECT_FALSE(store.ShareCallee("FirstCaller", "Partial"));
  store.Remove(1);
  EXPECT_FALSE(store.ShareCallee("FirstCaller", "SecondCaller"));
}

TEST_F(Records, AKernelThatTheWorkDidNotLaunchIsAnError) {
  segment.launches.erase("Partial");
  const CubinsByChecksum modules = {
      {segment.records.front().cubin_crc, std::make_shared<const LoadedCubin>(ReadCubin("sm_90"))}};
  EXPECT_THAT([&] { BuildMeasurement(origin, {&segment, 1}, modules); },
              ThrowsMessage<Error>(HasSubstr("it ran without a launch")));
}

// The records of the cp.async.cg in Matrices, as if that had a guard.
class GuardedCopy : public Records {
 protected:
  static constexpr unsigned kNegated = 8;

  // Replaces the count of each metric whose name ends so. The rest are those of a whole warp.
  Profile Under(unsigned guard, const std::map<std::string, std::uint64_t>& counts) const {
    std::string cubin = ReadCubin("sm_90");
    std::uint32_t offset = 0;
    while (FunctionText(Cubin(cubin), "Matrices").At(offset).value().opcode() !=
           MachineInstruction::kAsyncCopy) {
      offset += MachineInstruction::kBytes;
    }
    char& byte = cubin[Cubin(cubin).Section(".text.Matrices").data() - cubin.data() + offset + 1];
    byte = static_cast<char>((static_cast<unsigned>(byte) & 0x0fU) | guard << 4U);

    const SassRecord& copy = *std::ranges::find(
        segment.records, "smsp__sass_inst_executed_op_ldgsts", &SassRecord::metric);
    Segment alone{.launches = {{"Matrices", segment.launches.at("Matrices")}}};
    for (SassRecord record : segment.records) {
      if (record.function != "Matrices" || (record.offset != 0 && record.offset != copy.offset)) {
        continue;
      }
      if (record.offset != 0) record.offset = offset;
      for (const auto& [ending, count] : counts) {
        if (record.metric.ends_with(ending)) record.value = count;
      }
      alone.records.push_back(record);
    }
    return Profile(BuildMeasurement(
        origin, {&alone, 1}, {{copy.cubin_crc, std::make_shared<const LoadedCubin>(cubin)}}));
  }
};

TEST_F(GuardedCopy, UnderP0IsAGapThatNamesOtherWays) {
  const auto is_gap = ThrowsMessage<Error>(
      AllOf(HasSubstr("from a cp.async.cg under predicate P0, which CUPTI miscounts"),
            HasSubstr("Count it with WARPCHECK_BACKEND=trace")));
  const Profile none_priced = Under(0, {{"sectors_mem_global", 0}, {"global_ideal", 0}});
  EXPECT_THAT([&] { none_priced["gld_transactions"]; }, is_gap);
  EXPECT_THAT([&] { ProfileFromJson(ToJson(none_priced))["gld_transactions"]; }, is_gap);
  EXPECT_THAT([&] { Under(kNegated, {{"pred_on", 8}})["gld_transactions"]; }, is_gap);
}

TEST_F(GuardedCopy, UnderP0IsCountedIfAllLanesRanOrNone) {
  EXPECT_EQ(Under(kNegated, {})["gld_transactions"], 16);
  EXPECT_EQ(Under(kNegated, {{"op_ldgsts", 0}, {"pred_on", 0}})["gld_transactions"], 0);
}

TEST_F(GuardedCopy, UnderAnotherGuardIsCounted) {
  const std::map<std::string, std::uint64_t> eight_lanes = {
      {"sectors_mem_global", 4}, {"global_ideal", 4}, {"pred_on", 8}};
  EXPECT_EQ(Under(1, eight_lanes)["gld_transactions"], 4);
  EXPECT_EQ(Under(kNegated | 6, eight_lanes)["gld_transactions"], 4);
}

TEST_F(Records, ACopyWhoseMachineCodeIsUnknownMayBeUnderP0) {
  Drop("Matrices", "pred_on");
  EXPECT_FALSE(Build().Kernel("Matrices").Has("gld_transactions"));
}

TEST(Cubin, ThatIsDamagedGivesLinesOrAnError) {
  const std::string whole = ReadCubin("sm_90");
  const std::string_view table = Cubin(whole).Section(".debug_line");
  int errors = 0;
  for (std::size_t at = 0; at < table.size(); at += 3) {
    std::string damaged = whole;
    damaged[table.data() - whole.data() + at] ^= '\xff';
    try {
      LoadedCubin(damaged).Lookup("Inlined", 0x70);
    } catch (const Error&) {
      ++errors;
    }
  }
  EXPECT_GT(errors, 0);
  EXPECT_THROW(LoadedCubin(whole.substr(0, whole.size() / 2)), Error);
  EXPECT_THROW(LoadedCubin("not a cubin"), Error);
}

}  // namespace
}  // namespace warpcheck::internal::gpu::cupti

// Entries of format 2: what they catch, whom they blame, and how an update keeps them.

#include <algorithm>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "baseline/checker/update.h"
#include "baseline/comparison/failure.h"
#include "baseline/comparison/snapshots.h"
#include "cli/results/result_files.h"
#include "unit/baseline/folder.h"

namespace warpcheck::internal::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

constexpr const char* kFile = "sm_90.toml";

// Each kernel is launched once, with 100 warps in 25 blocks, at full occupancy.
Measurement Work(std::vector<Site> sites) {
  Measurement measurement = MeasurementOf(std::move(sites));
  measurement.transfers.emplace();
  for (KernelInfo& kernel : measurement.kernels) {
    kernel.registers_per_thread = 16;
    kernel.blocks = 25;
    kernel.warps = 100;
    kernel.theoretical_occupancy = 100;
    kernel.host_memory_arguments = 0;
  }
  return measurement;
}

Measurement Copy() { return Work({GlobalLoad(), GlobalStore()}); }

Measurement Two(int first_sectors, int second_sectors, const char* first = "gather",
                const char* second = "scale") {
  return Work({In(first, At({{"k.cu", 1}}, GlobalLoad(first_sectors))),
               In(second, At({{"k.cu", 2}}, GlobalLoad(second_sectors)))});
}

Measurement Scaled(Measurement work, int launch, int traffic) {
  *work.kernels[0].blocks *= launch;
  *work.kernels[0].warps *= launch;
  for (Site& site : work.sites) {
    for (std::uint64_t* count :
         {&site.requests, &site.transactions, &site.ideal_transactions, &site.lines})
      *count *= traffic;
  }
  return work;
}

Measurement Spilling(int bytes) {
  Measurement work = Copy();
  work.kernels[0].spilled_bytes = bytes;
  for (const Kind kind : {Kind::kLoad, Kind::kStore})
    work.gaps.push_back({"copy", Space::kLocal, kind, "spills"});
  return work;
}

class Format2 : public testing::Test {
 protected:
  UpdateReport Update(const Measurement& work, const UpdateOptions& options = {}) const {
    return UpdateBaselines(folder.path(), std::vector<Observation>{{"A.B", Profile(work)}},
                           options);
  }

  Baselines Files() const { return ReadBaselines(folder.path(), Copy().origin); }
  std::string Text() const { return folder.Read(kFile); }
  std::string_view VerdictOf(const Measurement& work) const {
    return Name(Compare(Files(), "A.B", Profile(work)).verdict);
  }
  std::string Explain(const Measurement& work) const {
    const Profile profile(work);
    return ExplainComparison("A.B", Compare(Files(), "A.B", profile), profile, "");
  }

  void Edit(const std::string& old, const std::string& replacement) const {
    std::string text = Text();
    folder.Write(kFile, text.replace(text.find(old), old.size(), replacement));
  }

  // Records one measurement, and returns the failure of another. On the way it checks that `diff`
  // gives the same verdict from any two sides, and that an update makes the test pass.
  std::string Failure(const Measurement& before, const Measurement& after,
                      std::string_view verdict) const {
    folder.Write(kFile, "");
    Update(before);
    EXPECT_EQ(VerdictOf(before), "matched");
    EXPECT_EQ(VerdictOf(after), verdict);
    std::string failure = Explain(after);
    const Snapshot old_file{.entry = *Files().Lookup("A.B"), .counts_spills = true};
    const bool blocks = verdict == "regressed" || verdict == "changed";
    EXPECT_EQ(Update(after, {.take_regressions = false, .dry_run = true}).refused.empty(), !blocks);
    EXPECT_THAT(Update(after).refused, IsEmpty());
    EXPECT_EQ(VerdictOf(after), "matched") << Text();
    const Snapshot new_file{.entry = *Files().Lookup("A.B"), .counts_spills = true};
    for (const Snapshot& earlier : {old_file, SnapshotOf(Profile(before))}) {
      for (const Snapshot& later : {new_file, SnapshotOf(Profile(after))})
        EXPECT_EQ(VerdictOfDiff(earlier, later), verdict) << earlier.is_file() << later.is_file();
    }
    return failure;
  }

  static std::string_view VerdictOfDiff(const Snapshot& before, const Snapshot& after) {
    const auto differences = CompareSnapshots(before, after).differences;
    const auto has = [&](SnapshotChange change) {
      return std::ranges::count(differences, change, &MetricDifference::change) != 0;
    };
    if (has(SnapshotChange::kWorse)) return "regressed";
    if (has(SnapshotChange::kChanged)) return "changed";
    if (has(SnapshotChange::kBetter)) return "improved";
    return has(SnapshotChange::kIncomparable) ? "incomplete" : "matched";
  }

  const Folder folder;
};

TEST_F(Format2, ListsOnlyWhatIsNotZero) {
  Update(Copy());
  EXPECT_EQ(Text(), R"(format = 2

[recorded]
sm_count = 132

[tests."A.B"]
launch = { kernel_launches = 1, blocks_launched = 25, warps_launched = 100, theoretical_occupancy = 100 }
gld_requests = 100
gld_transactions = 400
gld_lines = 100
gst_requests = 100
gst_transactions = 400
gst_lines = 100
accesses = "gld4:100,400,0,100 gst4:100,400,0,100"
)");
}

TEST_F(Format2, CatchesOneKernelThatAnotherHides) {
  EXPECT_THAT(Failure(Two(4, 32), Two(32, 4), "regressed"),
              AllOf(ContainsRegex("gather: gld_transactions +400 +3,200 .*worse"),
                    ContainsRegex("scale: gld_transactions +3,200 +400 .*better"),
                    HasSubstr("Some counts are better, and others are worse.\n"
                              "  gld_transactions, gld_lines:\n    gather  k.cu:1"),
                    HasSubstr("gld_lines (better):\n    scale  k.cu:2"),
                    HasSubstr("was 100 requests, 32.0 sectors each")));
}

TEST_F(Format2, CatchesEveryKindOfTrafficThatAppears) {
  using enum Mechanism;
  for (const Site& site :
       {SharedLoad(), LocalStore(), Access(Space::kGlobal, Kind::kAtomic, 1, 1), Unpriced(kTma),
        Unpriced(kTexture), Unpriced(kSurface), Unpriced(kConstant),
        Unpriced(kWgmma, Space::kShared), Unpriced(kRemoteShared, Space::kShared),
        Unpriced(kAsyncCopy, Space::kShared, Kind::kStore)}) {
    Measurement after = Copy();
    after.sites.push_back(At({{"k.cu", 9}}, site));
    EXPECT_THAT(Failure(Copy(), after, "regressed"),
                ContainsRegex(":\n    copy  k.cu:9 .*this access is new"));
    EXPECT_THAT(Failure(after, Copy(), "improved"), HasSubstr("copy  no longer has a "));
    EXPECT_THAT(Text(), Not(ContainsRegex("= 0\n")));
  }
}

TEST_F(Format2, CatchesLostOccupancyCopiesAndHostMemory) {
  Measurement after = Copy();
  after.kernels[0].theoretical_occupancy = 12.5;
  EXPECT_THAT(Failure(Copy(), after, "regressed"),
              HasSubstr("theoretical_occupancy:\n    copy  12.5%"));
  for (const Transfers& transfers : {Transfers{.bytes_copied = 8}, Transfers{.bytes_set = 8}}) {
    for (const Measurement& before : {Copy(), Two(4, 4)}) {
      after = before;
      after.transfers = transfers;
      EXPECT_THAT(Failure(before, after, "regressed"), HasSubstr("more copies or memsets"));
    }
  }
  after = Copy();
  after.kernels[0].host_memory_arguments = 1;
  EXPECT_THAT(Failure(Copy(), after, "regressed"), HasSubstr("Host memory is reached"));
}

TEST_F(Format2, NeverTakesWhatIsNotCountedForZero) {
  Measurement batch = Copy();
  batch.transfers->uncounted_call = "cuMemcpyBatchAsync";
  Measurement gap = Copy();
  gap.gaps.push_back({"copy", Space::kShared, Kind::kLoad, "magic"});
  for (int is_recorded = 0; is_recorded < 2; ++is_recorded) {
    for (const Measurement& work : {batch, gap}) {
      EXPECT_THAT(Explain(work), AllOf(HasSubstr("cannot be checked"), HasSubstr("CountedOnly()")));
      EXPECT_THAT(Update(work).refused, Not(IsEmpty()));
    }
    Update(Copy());
  }
  EXPECT_EQ(VerdictOf(Profile(batch).CountedOnly().measurement()), "matched");
}

TEST_F(Format2, JudgesTheSizeOfALaunchByItsTraffic) {
  for (const auto& [before, after] : {std::pair(1, 2), std::pair(2, 1)}) {
    EXPECT_THAT(Failure(Scaled(Copy(), before, before), Scaled(Copy(), after, after), "changed"),
                AllOf(HasSubstr("Only the size of the launch changed"), Not(HasSubstr("copy.cu"))));
  }
  EXPECT_THAT(Failure(Scaled(Copy(), 8, 1), Copy(), "regressed"),
              HasSubstr("The grid of copy has collapsed, from 800 warps to 100"));
  // A quarter of the threads, each with four times the bytes.
  Measurement vectorised = Work({GlobalLoad(16)});
  vectorised.sites[0].width = 16;
  Failure(Scaled(Work({GlobalLoad()}), 4, 4), vectorised, "improved");
  // The store only grew with the launch.
  const Measurement strided = Scaled(Work({At({{"k.cu", 3}}, GlobalLoad(5)), GlobalStore()}), 2, 2);
  EXPECT_THAT(Failure(Copy(), strided, "regressed"),
              AllOf(HasSubstr("k.cu:3"), Not(HasSubstr("copy.cu"))));
}

TEST_F(Format2, NoticesKernelsThatComeAndGo) {
  const Measurement one = Work({In("scale", GlobalLoad(8))});
  EXPECT_THAT(Failure(one, Two(4, 8), "regressed"), HasSubstr("The kernel gather is new."));
  EXPECT_THAT(Failure(Two(4, 8), one, "improved"), HasSubstr("The kernel gather no longer runs."));
  EXPECT_THAT(Text(), Not(HasSubstr("kernels")));
}

TEST_F(Format2, IsLeftAloneByHarmlessEdits) {
  Update(Two(4, 32));
  const std::string text = Text();
  Measurement edited = Two(32, 4, "a_scale<float>", "z_gather");
  edited.kernels[0].registers_per_thread = 24;
  edited.sites[0].stack = {{"moved.cu", 40}};
  EXPECT_EQ(VerdictOf(edited), "matched");
  EXPECT_THAT(Update(edited).updated, IsEmpty());
  EXPECT_EQ(Text(), text);

  EXPECT_THAT(Failure(Two(4, 32), Two(32, 5, "a_scale", "z_gather"), "regressed"),
              AllOf(HasSubstr("z_gather: gld_transactions"), Not(HasSubstr("a_scale"))));
  EXPECT_THAT(Text(), HasSubstr("[tests.\"A.B\".kernels.a_scale]"));
}

TEST_F(Format2, NeverFailsOnItsRecordOfAccesses) {
  for (const char* record :
       {"accesses = ''", "accesses = 'gld4:x  ?:1 gld4:0 gld99999999999:1 @'", ""}) {
    folder.Write(kFile, "");
    Update(Copy());
    folder.Write(kFile, Text().substr(0, Text().find("accesses")) + record);
    EXPECT_EQ(VerdictOf(Copy()), "matched");
    EXPECT_THAT(Explain(Work({GlobalLoad(8), GlobalStore()})),
                HasSubstr("copy  copy.cu:7  global load"));
  }
}

TEST_F(Format2, BlamesTheAccessThatChanged) {
  const SourceFile old("k.cu", "x = table[8 * i];\nx += a[i];\nx += b[i];\n");
  const SourceFile now("k.cu",
                       "x += c[i];\nx +=  b[i];  // Moved.\nx = table[8 * i];\nx += a[i];\n");
  const auto load = [](const SourceFile& file, int line, int sectors = 4) {
    return At({file.Line(line)}, GlobalLoad(sectors));
  };
  const Measurement before = Work({load(old, 1, 32), load(old, 2), load(old, 3)});
  const auto blamed = [&](std::vector<Site> sites) {
    const std::string text = Failure(before, Work(std::move(sites)), "regressed");
    EXPECT_EQ(text.find("k.cu:"), text.rfind("k.cu:")) << text;
    return text.substr(text.find("k.cu:"), 6);
  };
  // It costs what two old ones do.
  EXPECT_EQ(blamed({load(now, 1), load(now, 2), load(now, 3, 32), load(now, 4)}), "k.cu:1");
  // It now costs what an old one does.
  EXPECT_EQ(blamed({load(now, 2), load(now, 3, 32), load(now, 4, 32)}), "k.cu:4");
  // Its line was edited.
  EXPECT_EQ(blamed({load(now, 1, 5), load(now, 2), load(now, 3, 32)}), "k.cu:1");
}

TEST_F(Format2, LeadsWithTheLineThatWasEdited) {
  const SourceFile old("k.cu", "x = in[i];\ny = tile[i][j];\n");
  const SourceFile now("k.cu", "x = in[i];\ny = tile[j][i];\n");
  const auto work = [](const SourceFile& file, int sectors, int wavefronts) {
    return Work(
        {At({file.Line(1)}, GlobalLoad(sectors)), At({file.Line(2)}, SharedLoad(wavefronts))});
  };
  EXPECT_THAT(Failure(work(old, 4, 1), work(now, 32, 2), "regressed"),
              ContainsRegex("k.cu:2 .*k.cu:1 "));
  EXPECT_THAT(Failure(work(old, 4, 1), work(old, 5, 32), "regressed"),
              ContainsRegex("k.cu:1 .*k.cu:2 "));
}

TEST_F(Format2, GainsAMetricThatIsAskedForOrBecomesMeasurable) {
  for (const Measurement& before : {Copy(), Two(4, 4)}) {
    for (const char* counter : {"bank_reads", "global_atomic_collisions", "lts__t.sum"}) {
      Measurement after = before;
      after.counters[counter] = 7000;
      folder.Write(kFile, "");
      Update(before);
      EXPECT_THAT(Explain(after),
                  ContainsRegex("has metrics that its baseline lacks.* not listed +7,000"));
      EXPECT_THAT(Update(after).refused, IsEmpty());
      EXPECT_EQ(VerdictOf(after), "matched") << Text();
      after.counters[counter] = 9000;
      EXPECT_EQ(VerdictOf(after), IsRawCounterName(counter) ? "changed" : "regressed");
    }
  }
  Measurement unknown = Copy();
  unknown.kernels[0].theoretical_occupancy.reset();
  Failure(unknown, Copy(), "incomplete");
}

TEST_F(Format2, FollowsASpillThatIsMendedAndComesBack) {
  Update(Spilling(40));
  EXPECT_EQ(VerdictOf(Spilling(80)), "regressed");
  EXPECT_EQ(VerdictOf(Copy()), "improved");
  const Measurement with_array = Work({GlobalLoad(), GlobalStore(), LocalStore()});
  EXPECT_EQ(VerdictOf(with_array), "incomplete");
  for (const Measurement& mended : {Copy(), with_array}) {
    Update(mended);
    EXPECT_THAT(Explain(Spilling(40)),
                AllOf(HasSubstr("regressed"), HasSubstr("copy  spills 40 bytes")));
    EXPECT_THAT(Update(Spilling(40), {.take_regressions = false}).updated, IsEmpty());
    EXPECT_THAT(Update(Spilling(40)).refused, IsEmpty());
    EXPECT_EQ(VerdictOf(Spilling(40)), "matched");
  }
}

TEST_F(Format2, GuardsTheRequestsOfACopyWhoseCostIsUnknown) {
  const auto copying = [](std::uint64_t requests) {
    return Work({GlobalLoad(),
                 {.kernel = "copy",
                  .space = Space::kShared,
                  .kind = Kind::kStore,
                  .requests = requests,
                  .mechanism = Mechanism::kAsyncCopy,
                  .priced = false}});
  };
  EXPECT_THAT(Update(copying(10)).refused, IsEmpty());
  EXPECT_THAT(Text(), Not(HasSubstr("async_copy_wavefronts")));
  EXPECT_EQ(VerdictOf(copying(10)), "matched");
  EXPECT_EQ(VerdictOf(copying(20)), "regressed");
}

TEST_F(Format2, KeepsWhatTheUserWroteWhenItGainsAMetric) {
  Update(Copy());
  Edit("gld_lines = 100",
       "# Why.\n  gld_lines={ max=1_00 } # Tight.\nregisters_per_thread.max = 32");
  Update(Work({GlobalLoad(), GlobalStore(), SharedLoad()}));
  EXPECT_THAT(Text(), HasSubstr("\n# Why.\n  gld_lines={ max=1_00 } # Tight.\n"));
  Update(Two(4, 4));
  EXPECT_THAT(Text(),
              AllOf(HasSubstr("# Tight."), HasSubstr("registers_per_thread = { max = 32 }")));
  EXPECT_THAT(Update(Work({In("scale", GlobalLoad())})).refused, SizeIs(1)) << "It keeps bounds.";
}

TEST_F(Format2, LetsAProductOverrideOneKernel) {
  Update(Two(4, 8));
  const std::string text = Text();
  constexpr const char* kProduct = "sm_90.nvidia-h200.toml";
  folder.Write(kProduct, "[tests.'A.B'.kernels.scale]\ngld_transactions = 700\n");
  EXPECT_EQ(VerdictOf(Two(4, 7)), "matched");
  Update(Two(4, 6));
  EXPECT_EQ(Text(), text);
  EXPECT_THAT(folder.Read(kProduct), HasSubstr("gld_transactions = 600\n"));
  folder.Write(kProduct, "[tests.'A.B'.kernels.gone]\ngld_transactions = 700\n");
  EXPECT_ERROR(VerdictOf(Two(4, 8)), "overrides a kernel that the entry at");
}

TEST_F(Format2, UpgradesAFileOfTheReleaseWithItsComments) {
  const std::string released = WARPCHECK_TESTS_DIR "/unit/baseline/released";
  const BaselineCheck check =
      cli::ReadResults(released + "/finished.json").tests.at(1).checks.at(0);
  std::ifstream in(released + "/model/sm_90.toml");
  folder.Write(kFile, {std::istreambuf_iterator<char>(in), {}});
  Edit("[tests.\"" + check.key, "# Ours.\n[tests.\"A.B");
  Edit("bank_conflicts = 0", "# Above.\nbank_conflicts = 0  # Beside.");
  Edit("gld_lines = 1024", "gld_lines = { value = 1024, max = 2000 }  # Bound.");
  const std::string untouched = Text().substr(Text().rfind("[tests."));

  Measurement work = Work(check.profile.sites());
  EXPECT_EQ(VerdictOf(work), "matched");
  Measurement worse = work;
  ++worse.sites[0].transactions;
  EXPECT_THAT(Update(worse, {.take_regressions = false}).updated, IsEmpty());
  EXPECT_TRUE(Update(work).updated.at(0).is_upgraded);
  EXPECT_THAT(Text(),
              AllOf(HasSubstr("format = 2\n"), HasSubstr("# Ours.\n[tests.\"A.B\"]\nlaunch = "),
                    HasSubstr("\n# Above.\n# bank_conflicts = 0  # Beside.\n"),
                    HasSubstr("\ngld_lines = { value = 1024, max = 2000 }  # Bound.\n"),
                    testing::EndsWith(untouched)));
  EXPECT_THAT(Update(work).updated, IsEmpty());
  work.kernels[0].theoretical_occupancy = 50;
  EXPECT_EQ(VerdictOf(work), "regressed");
}

TEST_F(Format2, UpgradesTotalsToKernels) {
  const Profile profile(Two(4, 8));
  std::string text = "[tests.'A.B']\n";
  for (const std::string& metric : MetricsOfFormat1(profile))
    text += metric + " = " + std::to_string(profile[metric]) + "\n";
  folder.Write(kFile, text);
  Edit("gld_requests = 200.000000", "gld_requests.max = 200");
  Edit("gld_transactions = 1200.000000", "gld_transactions = { value = 1200, tolerance = 100 }");
  EXPECT_EQ(VerdictOf(Two(8, 4)), "matched");
  Update(Two(4, 8));
  EXPECT_THAT(
      Text(),
      HasSubstr("[tests.'A.B']\ngld_requests = { max = 200 }\n[tests.\"A.B\".kernels.gather]"));
  EXPECT_EQ(VerdictOf(Two(4, 7)), "matched");
  EXPECT_EQ(VerdictOf(Two(8, 4)), "regressed");
}

}  // namespace
}  // namespace warpcheck::internal::test

// Comparisons with a folder of baselines, their wording, and updates to it.

#include "baseline/checker/update.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "baseline/comparison/comparison.h"
#include "baseline/comparison/failure.h"
#include "cli/results/pruning.h"
#include "unit/baseline/folder.h"

namespace warpcheck::internal::test {
namespace {

namespace fs = std::filesystem;

using cli::PruneBaselines;
using cli::PrunedEntry;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kFile = "sm_90.toml";
constexpr const char* kProductFile = "sm_90.nvidia-h200.toml";

// Has 100 times as many gld_transactions.
Profile Loads(int sectors_each) { return ProfileOf({GlobalLoad(sectors_each)}); }

Profile On(const Origin& origin, const Profile& profile) {
  Measurement measurement = profile.measurement();
  measurement.origin = origin;
  return Profile(measurement);
}

Profile Spilling() {
  Measurement measurement = MeasurementOf({GlobalLoad()});
  measurement.kernels[0].spilled_bytes = 40;
  for (const Kind kind : {Kind::kLoad, Kind::kStore}) {
    measurement.gaps.push_back({"copy", Space::kLocal, kind, "spills"});
  }
  return Profile(measurement);
}

std::string EntryOf(const std::string& lines) { return "[tests.\"A.B\"]\n" + lines; }

class Baseline : public testing::Test {
 protected:
  Comparison Against(const Profile& profile) const {
    return Compare(ReadBaselines(folder.path(), profile.origin()), "A.B", profile);
  }

  std::string Explain(const std::string& text, const Profile& profile) const {
    folder.Write(kFile, text);
    return ExplainComparison("A.B", Against(profile), profile, "13.0");
  }

  UpdateReport Update(const std::vector<Profile>& profiles, const UpdateOptions& options = {}) {
    std::vector<Observation> observations;
    observations.reserve(profiles.size());
    for (const Profile& profile : profiles) observations.push_back({"A.B", profile, "13.0"});
    return UpdateBaselines(folder.path(), observations, options);
  }

  // Records an entry with one kernel, and then has it written anew with two.
  void Record(const std::string& key) const {
    for (const Profile& profile : {Loads(4), ProfileOf({GlobalLoad(), In("fill", GlobalStore())})})
      UpdateBaselines(folder.path(), std::vector<Observation>{{key, profile}});
  }

  std::size_t Entries() const { return ReadExpectations(folder / kFile).entries.size(); }

  const Folder folder;
};

auto IsRefusal(const std::string& reason) {
  return ElementsAre(Field(&RefusedUpdate::reason, HasSubstr(reason)));
}

TEST_F(Baseline, GivesEachFormItsVerdict) {
  const Profile profile = WithCounter("bank_reads", 10'000, {GlobalLoad(8)});
  EXPECT_EQ(Against(profile).verdict, Verdict::kMissing);
  const std::pair<const char*, Verdict> cases[] = {
      {"gld_transactions = 800", Verdict::kMatched},
      {"gld_transactions = 799", Verdict::kRegressed},
      {"gld_transactions = 801", Verdict::kImproved},
      {"gld_efficiency = 51", Verdict::kRegressed},
      {"gld_efficiency = 49", Verdict::kImproved},
      {"gld_transactions = 801\ngld_requests = 99", Verdict::kRegressed},
      {"gld_transactions = { min = 800, max = 800 }", Verdict::kMatched},
      {"gld_transactions.max = 9000", Verdict::kMatched},
      {"gld_transactions.max = 799", Verdict::kRegressed},
      {"gld_transactions.min = 801", Verdict::kRegressed},
      {"gld_transactions = { value = 790, tolerance = 10 }", Verdict::kMatched},
      {"gld_transactions = { value = 790, tolerance = '1%' }", Verdict::kRegressed},
      {"gld_transactions = { value = 790, tolerance = 10, max = 795 }", Verdict::kRegressed},
      {"gld_transactions = 790\n[tolerance]\ngld_transactions = '2%'", Verdict::kMatched},
      {"bank_reads = 9990", Verdict::kMatched},
      {"bank_reads = 5000", Verdict::kRegressed},
      {"bank_reads.max = 9990", Verdict::kRegressed},
      {"bank_reads = { value = 9990, tolerance = 0 }\n[tolerance]\nbank_reads = 99",
       Verdict::kRegressed},
      {"bank_writes = 0", Verdict::kError},
      {"gst_efficiency.min = 0", Verdict::kError},
      {"registers_per_thread.max = 64", Verdict::kError},
  };
  for (const auto& [lines, verdict] : cases) {
    folder.Write(kFile, EntryOf(lines));
    EXPECT_EQ(Name(Against(profile).verdict), Name(verdict)) << lines;
  }
}

TEST_F(Baseline, NeverMakesUpAValue) {
  const Profile counted = WithCounter("bank_reads", 0, {GlobalLoad()});
  EXPECT_THAT(Explain(EntryOf("bank_reads = 0"), counted.Loads()),
              HasSubstr("sm_90.toml:2: bank_reads is a hardware counter of a whole measurement"));
  EXPECT_THAT(Update({Loads(4)}).refused, IsRefusal("bank_reads was not measured"));

  const Profile gap = WithGap(Space::kGlobal, {});
  EXPECT_THAT(Explain(EntryOf("gld_transactions = 0"), gap), HasSubstr("CountedOnly()"));
  EXPECT_THAT(Explain("", gap), HasSubstr("cannot be checked"));
  EXPECT_THAT(Update({gap}).refused, IsRefusal("CountedOnly()"));
  EXPECT_EQ(folder.Read(kFile), "");
}

TEST_F(Baseline, CallsTrafficThatMovesToAnotherMechanismARegression) {
  ASSERT_THAT(Update({Loads(4)}).refused, IsEmpty());
  const Profile fetched = ProfileOf({Unpriced(Mechanism::kTexture)});
  EXPECT_THAT(Explain(folder.Read(kFile), fetched),
              testing::AllOf(HasSubstr("regressed"),
                             HasSubstr("texture_requests:\n"
                                       "    copy  copy.cu:7  texture fetch  100 requests")));
  EXPECT_THAT(Update({fetched}, {.take_regressions = true}).refused, IsEmpty());
  EXPECT_EQ(Name(Against(fetched).verdict), "matched");
}

TEST_F(Baseline, AnEntryWrittenByHandChecksOnlyWhatItLists) {
  const Profile mixed = ProfileOf({GlobalLoad(), Unpriced(Mechanism::kTma)});
  EXPECT_THAT(Explain(EntryOf("gld_transactions = 400"), mixed), HasSubstr("matches"));
}

TEST_F(Baseline, NamesAKernelThatBeginsToSpill) {
  const std::string text = Explain(EntryOf("local_store_transactions = 0"), Spilling());
  EXPECT_THAT(text, HasSubstr("regressed"));
  EXPECT_THAT(text, HasSubstr("copy  spills 40 bytes for each thread"));
  folder.Write(kFile, "");
  EXPECT_THAT(Update({Spilling()}).refused, IsEmpty());
  EXPECT_THAT(folder.Read(kFile),
              testing::AllOf(HasSubstr("uncounted_spill_bytes = 40"), Not(HasSubstr("local"))));
}

TEST_F(Baseline, NoticesANewSpillBesideALocalArray) {
  for (const Profile& profile : {Spilling(), Spilling().CountedOnly()}) {
    for (const char* entry :
         {"local_store_transactions = 256", "local_load_transactions.max = 9"}) {
      EXPECT_THAT(Explain(EntryOf(entry), profile),
                  testing::AllOf(HasSubstr("regressed"), HasSubstr("spills 40 bytes")));
    }
  }
}

TEST_F(Baseline, ExplainsARegression) {
  const SourceFile source("copy.cu", "x = tile[i][j];\n");
  const std::string text = Explain(
      "recorded = { cuda_compiler = '12.6', sm_count = 108 }\n" +
          EntryOf("gld_requests = 0\nshared_load_transactions = 100\nbank_conflicts.max = 0"),
      ProfileOf({At({source.Line(1)}, SharedLoad(32))}));
  EXPECT_EQ(text,
            "A.B (gpu: NVIDIA H200, sm_90) regressed: it is worse than its baseline\n"
            "  baseline: " +
                folder / kFile + R"(:2
  metric                     baseline    now            change
  shared_load_transactions        100  3,200  +3,100 (+3,100%)  worse  sm_90.toml:4
  bank_conflicts            at most 0  3,100            +3,100  worse  sm_90.toml:5
  shared_load_transactions, bank_conflicts:
    copy  copy.cu:1  shared load, 4 B  100 requests  32.0 wavefronts each, ideal 1.0
        x = tile[i][j];
    32-way conflict: pad each row by one element, or swizzle the column index
  note: The baseline was recorded with CUDA compiler 12.6, and this is 13.0, which may generate other instructions.
  note: The baseline was recorded with 108 multiprocessors, and this device has 132, which matters if a grid is sized by them.)");
}

TEST_F(Baseline, BlamesTheLinesThatExplainTheChange) {
  const auto at = [](int line, int sectors) { return At({{"k.cu", line}}, GlobalLoad(sectors)); };
  const Profile profile = ProfileOf({at(1, 32), at(2, 9), at(3, 5), at(4, 4)});
  const auto first_line = [&](int rise) {
    const std::string text =
        Explain(EntryOf(fmt::format("gld_transactions = {}", 5000 - rise)), profile);
    return text.substr(text.find("k.cu:"), 6);
  };
  EXPECT_EQ(first_line(100), "k.cu:3");  // Its excess.
  EXPECT_EQ(first_line(600), "k.cu:2");  // The excess of two.
  EXPECT_EQ(first_line(400), "k.cu:4");  // All that it costs.
  EXPECT_EQ(first_line(1234), "k.cu:1");
}

TEST_F(Baseline, SaysWhenSchedulingMayBeTheCause) {
  const auto hints = [&](const Site& site) {
    return Explain(EntryOf("kernel_launches = 2"), ProfileOf({site})).find("--gtest_repeat") !=
           std::string::npos;
  };
  EXPECT_TRUE(hints(Access(Space::kShared, Kind::kAtomic, 1, 1)));
  EXPECT_FALSE(hints(GlobalLoad()));
}

TEST_F(Baseline, RecordsCountsAndCountersButNoRatiosOrResources) {
  Measurement measurement = WithCounter("lts__t.sum", 7, {GlobalLoad()}).measurement();
  measurement.kernels[0].registers_per_thread = 32;
  Update({Profile(measurement)});
  const std::string text = folder.Read(kFile);
  for (const char* line :
       {"gld_transactions = 400\n", "gld_lines = 100\n", "\"lts__t.sum\" = 7\n"}) {
    EXPECT_THAT(text, HasSubstr(line));
  }
  EXPECT_THAT(text, Not(testing::ContainsRegex("efficiency|per_request|registers|ideal|= 0")));
  EXPECT_THAT(folder.Names(), ElementsAre(kFile));
}

TEST_F(Baseline, KeepsBackendsApart) {
  const Profile model = On({"model", "sm_90"}, Loads(8));
  Update({model});
  EXPECT_THAT(folder.Names(), ElementsAre("model/sm_90.toml"));
  EXPECT_EQ(Against(model).verdict, Verdict::kMatched);
  EXPECT_EQ(Against(Loads(8)).verdict, Verdict::kMissing);
  EXPECT_ERROR(Update({On({"gpu", "sm_90/../../x"}, model)}), "Expected an architecture");
}

TEST_F(Baseline, WritesToAProductsFileOnlyWhatThatOverrides) {
  folder.Write(kFile, EntryOf("gld_transactions = 1\ngld_requests = 1"));
  folder.Write(kProductFile, EntryOf("gld_transactions = 2"));
  EXPECT_EQ(Against(Loads(8)).metrics[0].expected.location.file, folder / kProductFile);
  Update({Loads(8)});
  EXPECT_EQ(folder.Read(kFile), EntryOf("gld_transactions = 1\ngld_requests = 100"));
  EXPECT_EQ(folder.Read(kProductFile), EntryOf("gld_transactions = 800"));
  EXPECT_EQ(Against(Loads(8)).verdict, Verdict::kMatched);

  fs::remove(folder / kFile);
  Update({Loads(8)});
  EXPECT_THAT(folder.Read(kFile), HasSubstr("gld_requests = 100"));
  // Other products would take it for zero.
  EXPECT_THAT(folder.Read(kFile), HasSubstr("gld_transactions = 800"));
}

TEST_F(Baseline, DoesNotTouchAFileThatIsRight) {
  folder.Write(kFile, "recorded.sm_count = 1\n" +
                          EntryOf("gld_transactions = { value = 7_90, tolerance = 10 }"));
  fs::create_hard_link(folder / kFile, folder / "same");
  EXPECT_THAT(Update({Loads(8)}).updated, IsEmpty());
  EXPECT_TRUE(fs::equivalent(folder / kFile, folder / "same"));
}

TEST_F(Baseline, ReportsABrokenBoundAndKeepsIt) {
  folder.Write(kFile, EntryOf("gld_transactions.max = 400\ngld_requests = 1"));
  EXPECT_THAT(Update({Loads(8)}).refused,
              IsRefusal(":2: gld_transactions is 800, and must be at most 400"));
  EXPECT_EQ(folder.Read(kFile), EntryOf("gld_transactions.max = 400\ngld_requests = 100"));
}

TEST_F(Baseline, CanTakeImprovementsAloneOrNothing) {
  const std::string text = EntryOf("gld_transactions = 400\ngld_requests = 200");
  folder.Write(kFile, text);
  EXPECT_EQ(Update({Loads(8)}, {.dry_run = true}).updated.at(0).values.size(), 2);
  EXPECT_EQ(folder.Read(kFile), text);
  EXPECT_THAT(Update({Loads(8)}, {.take_regressions = false}).refused,
              IsRefusal("from 400 to 800"));
  EXPECT_EQ(folder.Read(kFile), EntryOf("gld_transactions = 400\ngld_requests = 100"));
}

TEST_F(Baseline, ToleratesWhatVariedButNotWhatProductsDisagreeAbout) {
  const Profile other = On({"gpu", "sm_90", "NVIDIA H100"}, Loads(9));
  EXPECT_THAT(Update({Loads(10), other}).refused,
              IsRefusal("900 on NVIDIA H100 but 1,000 on NVIDIA H200"));
  EXPECT_THAT(folder.Names(), IsEmpty());
  Update({Loads(9), Loads(10), other});
  EXPECT_THAT(
      folder.Read(kFile),
      HasSubstr("gld_requests = 100\ngld_transactions = { value = 950, tolerance = 200 }\n"));
}

TEST_F(Baseline, PrunesEntriesFromWhicheverFileHasThem) {
  const std::set<std::string> keys = {"A.BC", "A.C:A.B", "Gone", "Never"};
  EXPECT_THAT(PruneBaselines(folder / "absent", Loads(4).origin(), keys), IsEmpty());
  for (const char* key : {"A.B", "A.B:x:y", "A.BC", "A.C:A.B", "C::D.E:x"}) Record(key);
  folder.Write(kProductFile, "tests.Gone.gld_lines = 1\n");
  EXPECT_EQ(PruneBaselines(folder.path(), Loads(4).origin(), keys, /*dry_run=*/true).size(), 3);
  EXPECT_THAT(PruneBaselines(folder.path(), Loads(4).origin(), keys),
              ElementsAre(Field(&PrunedEntry::key, "A.BC"), Field(&PrunedEntry::key, "A.C:A.B"),
                          Field(&PrunedEntry::key, "Gone")));
  EXPECT_EQ(Entries(), 3);
}

TEST_F(Baseline, KeepsLinksAndPermissions) {
  const Folder elsewhere;
  fs::create_symlink(fs::relative(elsewhere / "real.toml", folder.path()), folder / kFile);
  Update({Loads(4)});
  fs::permissions(elsewhere / "real.toml", static_cast<fs::perms>(0640));
  Update({Loads(8)});
  EXPECT_TRUE(fs::is_symlink(folder / kFile));
  EXPECT_THAT(elsewhere.Read("real.toml"), HasSubstr("gld_transactions = 800"));
  EXPECT_EQ(fs::status(elsewhere / "real.toml").permissions(), static_cast<fs::perms>(0640));
}

// The child's exit status is 0 if the work throws an Error with that text, or none for no text.
pid_t Spawn(const std::function<void()>& work, const std::string& error = "(nothing was thrown)") {
  const pid_t child = fork();
  if (child == 0) _exit(ErrorFrom(work).find(error) == std::string::npos ? 1 : 0);
  return child;
}

int StatusOf(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_F(Baseline, LeavesTheOldFileIfItCannotWrite) {
  Update({Loads(4)});
  const std::string text = folder.Read(kFile);
  const auto on_full_disk = [&] {
    const rlimit limit{100, 100};
    std::signal(SIGXFSZ, SIG_IGN);
    if (setrlimit(RLIMIT_FSIZE, &limit) == 0) Update({Loads(8)});
  };
  EXPECT_EQ(StatusOf(Spawn(on_full_disk, "Free some space")), 0);

  // Permissions do not bind root, so root's child gives its privileges up.
  const auto unprivileged = [&](int sectors) {
    return [&, sectors] {
      if (geteuid() != 0 || setuid(65534) == 0) Update({Loads(sectors)});
    };
  };
  for (const auto& [of_folder, of_file] : {std::pair(0555, 0666), std::pair(0777, 0444)}) {
    fs::permissions(folder.path(), static_cast<fs::perms>(of_folder));
    fs::permissions(folder / kFile, static_cast<fs::perms>(of_file));
    EXPECT_EQ(StatusOf(Spawn(unprivileged(8), "sm_90.toml: Permission denied")), 0);
    EXPECT_EQ(StatusOf(Spawn(unprivileged(4))), 0);
  }
  EXPECT_EQ(folder.Read(kFile), text);
  EXPECT_THAT(folder.Names(), ElementsAre(kFile));
}

TEST_F(Baseline, LosesNoEntryToSixteenProcesses) {
  std::vector<pid_t> children;
  children.reserve(16);
  for (int process = 0; process < 16; ++process) {
    children.push_back(Spawn([&] {
      for (int i = 0; i < 4; ++i) Record(fmt::format("T.{}_{}", i, process));
    }));
  }
  for (const pid_t child : children) EXPECT_EQ(StatusOf(child), 0);
  EXPECT_EQ(Entries(), 64);
  for (const auto& [key, entry] : ReadExpectations(folder / kFile).entries)
    EXPECT_EQ(entry.kernels.size(), 2) << key;
}

TEST_F(Baseline, SurvivesBeingKilledAtAnyMoment) {
  std::size_t on_disk = 0;
  for (int round = 0; round < 40; ++round) {
    const pid_t child = Spawn([&] {
      for (int i = 0;; ++i) Record(fmt::format("T.{}_{}", round, i));
    });
    ASSERT_GT(child, 0);
    usleep(500 + 317 * round);
    kill(child, SIGKILL);
    EXPECT_EQ(StatusOf(child), SIGKILL);
    Record(fmt::format("After.{}", round));
    EXPECT_GT(Entries(), on_disk);
    on_disk = Entries();
    EXPECT_THAT(folder.Names(), ElementsAre(kFile));
  }
}

}  // namespace
}  // namespace warpcheck::internal::test

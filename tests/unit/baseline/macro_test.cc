// Runs the tests of probe.cc, and checks what a user sees and what is left on disk.

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "baseline/checker/update.h"
#include "baseline/results/results.h"
#include "cli/results/result_files.h"
#include "support/command.h"
#include "support/files.h"
#include "unit/baseline/folder.h"

namespace warpcheck::internal::test {
namespace {

using cli::ReadResults;
using ::warpcheck::test::Outcome;
using ::warpcheck::test::RunCommand;

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Not;

constexpr const char* kProbesFile = "my files/sm_90.toml";
constexpr const char* kUpdate = "WARPCHECK_UPDATE=1 ";

class Macro : public testing::Test {
 protected:
  Outcome Shell(const std::string& command) const {
    return RunCommand(
        fmt::format("cd '{}' && unset CI WARPCHECK_UPDATE WARPCHECK_BASELINE WARPCHECK_RESULTS "
                    "WARPCHECK_EXPECTATIONS && {}",
                    folder.path().string(), command));
  }

  Outcome Probe(const std::string& tests, const std::string& variables = "",
                const std::string& flags = "") const {
    return Shell(fmt::format("WARPCHECK_EXPECTATIONS='my files' {} '{}' '--gtest_filter={}' {}",
                             variables, warpcheck::test::BuiltFile("baseline_probe"), tests,
                             flags));
  }

  auto Entries() const { return ReadExpectations(folder / kProbesFile).entries; }

  std::vector<Results> SavedResults() const {
    std::vector<Results> all;
    for (const std::string& name : folder.Names()) {
      if (name.starts_with("out/")) all.push_back(ReadResults(folder / name));
    }
    return all;
  }

  const Folder folder;
};

TEST_F(Macro, FailsUntilThePrintedCommandIsRun) {
  for (const char* test : {"Copy.Once", "Many/Sizes.Copy/1", "Typed/0.Copy", "Odd.*"}) {
    const Outcome missing = Probe(test, "", "--gtest_also_run_disabled_tests");
    ASSERT_THAT(missing.text,
                HasSubstr("has no baseline\n  missing from: " + folder / kProbesFile));
    EXPECT_EQ(missing.status, 1);
    const std::size_t begin = missing.text.find(kUpdate);
    const std::string command = missing.text.substr(begin, missing.text.find('\n', begin) - begin);
    EXPECT_EQ(Shell("cd / && " + command).status, 0) << command;
    EXPECT_EQ(Probe(test, "", "--gtest_also_run_disabled_tests").status, 0) << command;
  }
  EXPECT_EQ(Entries().size(), 4);
}

TEST_F(Macro, FailsAtTheCallersLineForAnyChange) {
  ASSERT_EQ(Probe("Copy.*", kUpdate).status, 0);
  const Outcome worse = Probe("Copy.Once", "PROBE_SECTORS=9");
  EXPECT_THAT(worse.text, testing::ContainsRegex("probe.cc:[0-9]+: Failure\nEXPECT_BASELINE\\(Copy"
                                                 "\\(\\)\\)\nCopy.Once .* regressed.*streamed"));
  const Outcome better = Probe("Copy.Labelled", "PROBE_SECTORS=7");
  EXPECT_THAT(better.text, HasSubstr("improved: update the baseline"));
  EXPECT_EQ(better.Count("Failure"), 1) << "ASSERT_BASELINE returns";
}

TEST_F(Macro, PassesAllButRegressionsOnRequest) {
  const std::string lenient = "WARPCHECK_BASELINE=regressions ";
  std::filesystem::create_directory(folder / "my files");
  const Outcome missing = Probe("Copy.Once", lenient);
  EXPECT_EQ(missing.status, 0);
  EXPECT_THAT(missing.text, HasSubstr("has no baseline"));
  EXPECT_THAT(folder.Names(), IsEmpty());
  Probe("Copy.Once", kUpdate);
  const Outcome better = Probe("Copy.Once", lenient + "PROBE_SECTORS=7");
  EXPECT_EQ(better.status, 0);
  EXPECT_THAT(better.text, HasSubstr("improved"));
  EXPECT_EQ(Probe("Copy.Once", lenient + "PROBE_SECTORS=9").status, 1);
}

TEST_F(Macro, PassesNothingAsNewInANamedFolderThatDoesNotExist) {
  const Outcome setting = Probe("Copy.Once", "WARPCHECK_BASELINE=regressions");
  EXPECT_EQ(setting.status, 1);
  EXPECT_THAT(setting.text,
              HasSubstr("WARPCHECK_EXPECTATIONS names the folder " + folder / "my files" +
                        ", which does not exist. Correct the path."));

  const Outcome cmake =
      Shell(fmt::format("'{}' '--gtest_filter=Library.*' --warpcheck_baseline=regressions",
                        warpcheck::test::BuiltFile("baseline_probe")));
  EXPECT_THAT(cmake.text,
              HasSubstr("The EXPECTATIONS argument of baseline_probe_own_folder names"));
  EXPECT_THAT(cmake.text, HasSubstr("[  FAILED  ] Library.own_folder"));
  EXPECT_THAT(cmake.text, HasSubstr("[       OK ] Library.plain"))
      << "A default folder may be new.";
}

TEST_F(Macro, RecordsABaselineThatComesBeforeRequireGpu) {
  const std::string model = "WARPCHECK_BACKEND=model ";
  EXPECT_EQ(Probe("NeedsGpu.*", model).status, 1);
  EXPECT_EQ(Probe("NeedsGpu.*", model + kUpdate).status, 0);
  EXPECT_THAT(Entries(), ElementsAre(Key("NeedsGpu.AfterItsBaseline")));
  const Outcome same = Probe("NeedsGpu.AfterItsBaseline", model);
  EXPECT_EQ(same.status, 0);
  EXPECT_THAT(same.text, HasSubstr("[  SKIPPED ]"));

  const Outcome worse = Probe("NeedsGpu.*", model + "PROBE_SECTORS=9 WARPCHECK_RESULTS=out");
  EXPECT_THAT(worse.text, HasSubstr("[  FAILED  ] NeedsGpu.AfterItsBaseline"));
  const Results results = SavedResults().at(0);
  EXPECT_EQ(Name(results.tests.at(0).outcome), "failed_baseline");
  EXPECT_EQ(Name(results.tests.at(1).outcome), "skipped");
}

TEST_F(Macro, RecordsNothingFromATestThatFailsOrSkips) {
  const Outcome outcome = Probe("Unsound*:Copy.Labelled:Copy.ChangesFolder", kUpdate);
  EXPECT_THAT(outcome.text,
              HasSubstr("recorded nothing from Unsound.FailsAfterwards, which failed"));
  EXPECT_THAT(outcome.text, HasSubstr("which was skipped. Call GTEST_SKIP() before the baseline"));
  EXPECT_THAT(outcome.text, HasSubstr("The label \"a\" is used twice"));
  EXPECT_THAT(outcome.text, HasSubstr("This Profile is empty"));
  EXPECT_THAT(Entries(), ElementsAre(Key("Copy.ChangesFolder"), Key("Copy.Labelled:first"),
                                     Key("Copy.Labelled:größe \"2\"")));
}

TEST_F(Macro, RecordsNoRepetitionIfAnEnvironmentFails) {
  EXPECT_EQ(Probe("Copy.Once", std::string(kUpdate) + "PROBE_BAD_ENVIRONMENT=1", "--gtest_repeat=2")
                .status,
            1);
  EXPECT_THAT(Entries(), IsEmpty());
}

TEST_F(Macro, NeverWritesFromADeathTestsChild) {
  for (const std::string style : {"fast", "threadsafe"}) {
    const Outcome outcome =
        Probe("Child.*", kUpdate, "--warpcheck_results=out --gtest_death_test_style=" + style);
    EXPECT_EQ(outcome.status, 0) << outcome.text;
    EXPECT_THAT(Entries(), ElementsAre(Key("Child.Dies")));
  }
  EXPECT_EQ(SavedResults().size(), 2);
}

TEST_F(Macro, SaysOnceWhatFormat1LeavesUnguarded) {
  std::string text = "format = 1\n";
  for (const char* test : {"Copy.Once", "Copy.ChangesFolder"}) {
    const Profile profile = ProfileOf({GlobalLoad(8)});
    text += fmt::format("[tests.'{}']\n", test);
    for (const std::string& metric : MetricsOfFormat1(profile))
      text += fmt::format("{} = {}\n", metric, profile[metric]);
  }
  std::filesystem::create_directory(folder / "my files");
  folder.Write(kProbesFile, text);
  const std::string both = "Copy.Once:Copy.ChangesFolder";
  const Outcome old = Probe(both);
  EXPECT_EQ(old.status, 0);
  EXPECT_EQ(old.Count("do not guard each kernel apart"), 1);
  EXPECT_THAT(old.text, HasSubstr("run the tests with WARPCHECK_UPDATE=1"));
  EXPECT_EQ(Probe(both, kUpdate).Count("upgraded Copy."), 2);
  EXPECT_THAT(Probe(both).text, Not(HasSubstr("format 1")));
}

TEST_F(Macro, UpdatesInCiOnlyByForce) {
  const Outcome refused = Probe("Copy.Once", "CI=true", "--warpcheck_update");
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.text, HasSubstr("WARPCHECK_UPDATE=force"));
  EXPECT_EQ(Probe("Copy.Once", "CI=true WARPCHECK_UPDATE=0").Count("has no baseline"), 1);
  EXPECT_THAT(folder.Names(), IsEmpty());
  EXPECT_EQ(Probe("Copy.Once", "CI=true WARPCHECK_UPDATE=force").status, 0);
  EXPECT_EQ(Entries().size(), 1);
}

TEST_F(Macro, GivesAToleranceToWhatVariesUnderRepeat) {
  EXPECT_THAT(Probe("Copy.Varies", kUpdate, "--gtest_repeat=3").text,
              HasSubstr("gld_transactions: 850 +/- 200, as it varied"));
  EXPECT_EQ(Probe("Copy.Varies", "", "--gtest_repeat=2").status, 0);
}

TEST_F(Macro, FailsAnUpdateOfABadFileOrPastABound) {
  Probe("Copy.Once", kUpdate);
  for (const std::string line : {"gld_line = 1", "gld_lines.max = 1", "bank_reads = 1"}) {
    const std::string text = "[tests.'Copy.Once']\n" + line;
    folder.Write(kProbesFile, text);
    const Outcome outcome = Probe("Copy.Once", kUpdate);
    EXPECT_THAT(outcome.text, HasSubstr("[  FAILED  ] Copy.Once"));
    EXPECT_THAT(outcome.text, HasSubstr("sm_90.toml:2"));
    EXPECT_EQ(folder.Read(kProbesFile), text);
  }
}

TEST_F(Macro, FailsTheProcessIfItCannotWrite) {
  folder.Write("file", "");
  const Outcome results = Probe("Copy.Once", kUpdate, "--warpcheck_results=file/out");
  EXPECT_EQ(results.status, 1);
  EXPECT_THAT(results.text, HasSubstr("FAILED to save the results. Could not create the folder"));

  const std::string text = folder.Read(kProbesFile);
  const Outcome update = Probe("Many/*", "; trap '' XFSZ; ulimit -f 4;",
                               "--warpcheck_update '--warpcheck_expectations=my files'");
  EXPECT_EQ(update.status, 1);
  EXPECT_THAT(update.text, HasSubstr("FAILED to update the baselines. Could not write"));
  EXPECT_EQ(folder.Read(kProbesFile), text);
}

TEST_F(Macro, ReadsOnceAndWritesOnce) {
  Probe("Copy.Once", kUpdate);
  const auto count = [&](std::uint32_t mask, const std::string& variables) {
    const int watch = inotify_init1(IN_NONBLOCK);
    // Like events are merged unless another comes between them.
    inotify_add_watch(watch, (folder / "my files").c_str(), IN_ALL_EVENTS);
    EXPECT_EQ(Probe("Many/*", variables).status, 0);
    std::vector<char> bytes(1 << 16);
    const ssize_t size = read(watch, bytes.data(), bytes.size());
    close(watch);
    int events = 0;
    inotify_event event{};
    for (ssize_t at = 0; at < size; at += sizeof event + event.len) {
      std::memcpy(&event, &bytes[at], sizeof event);
      if ((event.mask & mask) != 0) ++events;
    }
    return events;
  };
  EXPECT_EQ(count(IN_MOVED_TO, kUpdate), 1);
  EXPECT_EQ(count(IN_OPEN, ""), 1);
}

TEST_F(Macro, WritesTheSameFileFromSixteenShardsAsFromOneProcess) {
  Probe("Many/*", kUpdate);
  const std::string text = folder.Read(kProbesFile);
  std::filesystem::remove_all(folder / "my files");
  Shell(fmt::format(
      "for i in $(seq 0 15); do GTEST_TOTAL_SHARDS=16 GTEST_SHARD_INDEX=$i '{}' --warpcheck_update "
      "'--gtest_filter=Many/*' '--warpcheck_expectations=my files' --warpcheck_results=out & done; "
      "wait",
      warpcheck::test::BuiltFile("baseline_probe")));
  EXPECT_EQ(folder.Read(kProbesFile), text);
  EXPECT_EQ(Entries().size(), 64);
  EXPECT_EQ(SavedResults().size(), 16);
}

TEST_F(Macro, WarnsOfKeysThatAreOnlyIndices) {
  EXPECT_THAT(Probe("Many/Sizes.Copy/3").text, HasSubstr("only the index of its parameter"));
  EXPECT_THAT(Probe("Typed/*", kUpdate).text, HasSubstr("Give TYPED_TEST_SUITE a name generator"));
  EXPECT_THAT(Probe("Copy.Once").text, Not(HasSubstr("index")));
}

TEST_F(Macro, FindsEachTargetsFolder) {
  Shell(fmt::format("'{}' '--gtest_filter=Library.*' --warpcheck_results=out",
                    warpcheck::test::BuiltFile("baseline_probe")));
  const Results results = SavedResults().at(0);
  std::map<std::string, std::string> folders;
  for (const TestRun& test : results.tests) {
    const BuildTarget& target = test.checks.at(0).target;
    folders[test.name] = target.name + " " + target.folder;
    EXPECT_EQ(target.source_root + "/" + target.relative_folder, target.folder);
    EXPECT_THAT(target.compiler, testing::ContainsRegex("^[0-9]+\\.[0-9]+"));
  }
  EXPECT_EQ(folders["Library.plain"],
            "baseline_probe " WARPCHECK_TESTS_DIR "/unit/baseline/expectations/baseline_probe");
  EXPECT_EQ(folders["Library.own_folder"],
            "baseline_probe_own_folder " WARPCHECK_TESTS_DIR "/unit/it's \"odd\", #1 @é@");
}

TEST_F(Macro, SavesResultsThatCanBeAcceptedElsewhere) {
  Probe("Copy.Once", kUpdate);
  Probe("Copy.Once:Unsound.*Afterwards:Intercepts.*", "PROBE_SECTORS=9 WARPCHECK_RESULTS=out");
  const Results results = SavedResults().at(0);
  EXPECT_THAT(results.listed_tests,
              testing::IsSupersetOf({"Copy.Varies", "Odd.DISABLED_it's a-b:c $x"}));
  std::vector<std::string_view> outcomes;
  outcomes.reserve(results.tests.size());
  for (const TestRun& test : results.tests) outcomes.push_back(Name(test.outcome));
  ASSERT_THAT(outcomes, ElementsAre("failed_baseline", "failed", "skipped", "failed"));

  const BaselineCheck& check = results.tests[0].checks.at(0);
  EXPECT_EQ(check.comparison.verdict, Verdict::kRegressed);
  const MetricComparison& metric = check.comparison.metrics.at(2);
  EXPECT_EQ(metric.expected.value, 800);
  EXPECT_EQ(metric.now, 900);
  UpdateBaselines(check.target.folder, std::array{ObservationOf({}, check)});
  EXPECT_EQ(Probe("Copy.Once", "PROBE_SECTORS=9").status, 0);
}

TEST(Results, CarryTheirSourcesAndRefuseWhatTheyAreNot) {
  const Folder folder;
  const SourceFile source("k.cu", "one\ntwo \xFF\n");
  Results results{.shared_profiles = {ProfileOf({At({source.Line(2)}, GlobalLoad())})}};
  AttachSources(results);
  const Results read = ReadResults(WriteResults(folder.path(), results));
  EXPECT_THAT(read.sources.at(source.path()), ElementsAre("one", "two \uFFFD"));
  EXPECT_EQ(read.shared_profiles.at(0)["gld_transactions"], 400);

  for (const auto& [text, cause] : {std::pair(R"({"format": 2})", "Upgrade warpcheck"),
                                    std::pair(R"({"format": 1})", "bad: $.target is missing"),
                                    std::pair(R"({"form)", "parse error")}) {
    folder.Write("bad", text);
    EXPECT_ERROR(ReadResults(folder / "bad"), cause);
  }
}

}  // namespace
}  // namespace warpcheck::internal::test

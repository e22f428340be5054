// How an entry of format 1 becomes one of format 2.

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "cli/results/result_files.h"
#include "unit/baseline/format2.h"

namespace warpcheck::internal::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(Format2, UpgradesAFileOfTheReleaseWithItsComments) {
  const std::string released = WARPCHECK_TESTS_DIR "/unit/baseline/released";
  const BaselineCheck check =
      cli::ReadResults(released + "/finished.json").tests.at(1).checks.at(0);
  folder.Write(kFile, warpcheck::test::ContentsOf(released + "/model/sm_90.toml"));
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
  WriteFormat1(Two(4, 8));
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

TEST_F(Format2, KeepsAnOptOutThroughAnUpgrade) {
  WriteFormat1(Two(5, 8));
  Edit("gld_transactions = 1300.000000", "gld_transactions = { min = 0 }");
  EXPECT_TRUE(Update(Two(5, 8)).updated.at(0).is_upgraded);
  EXPECT_EQ(VerdictOf(Two(7, 6)), "matched") << Text();
}

TEST_F(Format2, ChecksNoLessAfterAnUpgrade) {
  for (const Measurement& work : {Copy(), Two(4, 8)}) {
    WriteFormat1(work);
    const Snapshot before{.entry = *Files().Lookup("A.B")};
    Update(work);
    const Snapshot after{.entry = *Files().Lookup("A.B")};
    for (const MetricDifference& each : CompareSnapshots(before, after).differences)
      EXPECT_FALSE(each.checks_less) << each.metric;
  }
}

TEST_F(Format2, TellsATrimmedEntryFromOneWrittenByHand) {
  const auto is_trimmed = [&] { return Compare(Files(), "A.B", Profile(Copy())).is_trimmed; };
  WriteFormat1(Copy());
  EXPECT_FALSE(is_trimmed());
  Edit("gld_lines = 100.000000", "");
  EXPECT_TRUE(is_trimmed());
  folder.Write(kFile, "[tests.'A.B']\ngld_lines = 100\n");
  EXPECT_FALSE(is_trimmed());
}

}  // namespace
}  // namespace warpcheck::internal::test

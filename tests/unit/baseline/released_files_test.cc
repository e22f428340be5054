// The files in released/ were written by warpcheck 0.1.0, under the model. Users keep such files,
// so they must go on opening with nothing lost. Never write them anew.

#include <string>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "baseline/results/results.h"
#include "cli/results/result_files.h"
#include "unit/baseline/folder.h"

namespace warpcheck::internal::test {
namespace {

using cli::ReadResults;
using nlohmann::json;
using ::warpcheck::test::ContentsOf;

constexpr const char* kReleased = WARPCHECK_TESTS_DIR "/unit/baseline/released";

std::string PathOf(const std::string& name) { return std::string(kReleased) + "/" + name; }

// Today's form of a document may have more members, but none may be gone or different.
void ExpectNothingLost(const std::string& released, const std::string& today) {
  for (const json& step : json::diff(json::parse(released), json::parse(today)))
    EXPECT_EQ(step.at("op").get<std::string>(), "add") << step.dump();
}

TEST(ReleasedFiles, ResultsOpenWhole) {
  const Folder folder;
  for (const char* name : {"finished.json", "unfinished.json"}) {
    const Results results = ReadResults(PathOf(name));
    ExpectNothingLost(ContentsOf(PathOf(name)), ContentsOf(WriteResults(folder.path(), results)));
  }
}

TEST(ReleasedFiles, ResultsDoNotSayWhetherAFailedBaselineEndedItsTest) {
  const Results results = ReadResults(PathOf("finished.json"));
  ASSERT_EQ(Name(results.tests.at(0).outcome), "failed_baseline");
  EXPECT_FALSE(results.tests.at(0).made_every_check());
  ASSERT_EQ(Name(results.tests.at(1).outcome), "passed");
  EXPECT_TRUE(results.tests.at(1).made_every_check());
}

TEST(ReleasedFiles, AProfileOpensWhole) {
  const std::string text = ContentsOf(PathOf("profile.json"));
  const Profile profile = ProfileFromJson(text);
  EXPECT_EQ(profile["bank_conflicts"], 15872);
  ExpectNothingLost(text, ToJson(profile));
}

TEST(ReleasedFiles, AProfileHasNoValueForMetricsThatCameLater) {
  const Profile profile = ProfileFromJson(ContentsOf(PathOf("profile.json")));
  for (const Profile& each : {profile, profile.Shared(), ProfileFromJson(ToJson(profile))}) {
    EXPECT_FALSE(each.Has("async_copy_requests"));
    EXPECT_ERROR(each["global_atomic_lanes"], "an older warpcheck saved this Profile");
  }
}

// The release failed such a kernel as having traffic that is not counted.
TEST(ReleasedFiles, AnEntryStillNoticesTrafficThatWasAGap) {
  const BaselineCheck check = ReadResults(PathOf("finished.json")).tests.at(1).checks.at(0);
  const Baselines baselines = ReadBaselines(kReleased, check.profile.origin());
  const auto with = [&](const Site& site) {
    Measurement measurement = check.profile.measurement();
    measurement.edition = Measurement().edition;
    measurement.sites.push_back(site);
    return Profile(measurement);
  };
  for (const Site& site : {Unpriced(Mechanism::kTma), Unpriced(Mechanism::kTexture),
                           Unpriced(Mechanism::kWgmma, Space::kShared),
                           Unpriced(Mechanism::kRemoteShared, Space::kShared)}) {
    const Comparison unacknowledged = Compare(baselines, check.key, with(site));
    EXPECT_EQ(Name(unacknowledged.verdict), "error");
    EXPECT_THAT(unacknowledged.error, testing::HasSubstr("at copy.cu:7. If that is intended"));
    EXPECT_EQ(Name(Compare(baselines, check.key, with(site).CountedOnly()).verdict), "matched");
  }
  // These were never gaps, so the kernel may have had them all along.
  for (const Site& site : {Unpriced(Mechanism::kAsyncCopy, Space::kShared, Kind::kStore),
                           Unpriced(Mechanism::kConstant)}) {
    EXPECT_EQ(Name(Compare(baselines, check.key, with(site)).verdict), "matched");
  }
}

TEST(ReleasedFiles, AnExpectationFileGivesTheVerdictsThatItGave) {
  const Results results = ReadResults(PathOf("finished.json"));
  for (const TestRun& test : {results.tests.at(0), results.tests.at(1)}) {
    const BaselineCheck& check = test.checks.at(0);
    const Comparison today =
        Compare(ReadBaselines(kReleased, check.profile.origin()), check.key, check.profile);
    EXPECT_EQ(Name(today.verdict), Name(check.comparison.verdict));
    EXPECT_EQ(today.recorded, check.comparison.recorded);
    ASSERT_EQ(today.metrics.size(), check.comparison.metrics.size());
    for (std::size_t i = 0; i < today.metrics.size(); ++i) {
      EXPECT_EQ(today.metrics[i].expected.value, check.comparison.metrics[i].expected.value);
      EXPECT_EQ(today.metrics[i].now, check.comparison.metrics[i].now);
    }
  }
}

}  // namespace
}  // namespace warpcheck::internal::test

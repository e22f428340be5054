// When a test with no entry may pass as new, or be recorded, and when its entry is only out of
// sight.

#include <filesystem>
#include <sstream>
#include <string>

#include <gmock/gmock.h>

#include "baseline/checker/checker.h"
#include "unit/baseline/folder.h"

namespace warpcheck::internal::test {
namespace {

namespace fs = std::filesystem;

using testing::HasSubstr;

constexpr const char* kLenient = "--warpcheck_baseline=regressions";
constexpr const char* kForceUpdate = "--warpcheck_update=force";

class MisplacedBaselines : public testing::Test {
 protected:
  MisplacedBaselines() { folder.Write("CMakeLists.txt", ""); }

  // Why a test with 800 sectors cannot be checked, or else "passes" or "fails".
  std::string Check(const std::string& flag, const std::string& backend = "gpu") const {
    const Settings settings = ParseSettings(
        {"--warpcheck_update=0", "--warpcheck_baseline=strict", "--warpcheck_expectations=", flag});
    std::ostringstream out;
    BaselineChecker checker(settings, out);
    Measurement measurement = ProfileOf({GlobalLoad(8)}).measurement();
    measurement.origin.backend = backend;
    const BaselineCheck check =
        checker.Check("A.B", "", checker.Resolve(target), Profile(measurement));
    if (check.comparison.verdict == Verdict::kError) return check.comparison.error;
    return check.failed ? "fails" : "passes";
  }

  void WriteBaseline(const std::string& place, int sectors) const {
    fs::create_directories(folder / place);
    folder.Write(place + "/sm_90.toml",
                 "tests.'A.B'.gld_transactions = " + std::to_string(sectors));
  }

  const Folder folder;
  BuildTarget target{.name = "copy_test",
                     .source_root = folder.path(),
                     .folder = folder / "expectations/copy_test"};
};

TEST_F(MisplacedBaselines, AFirstBaselineNeedsNoFolder) {
  EXPECT_EQ(Check(kLenient), "passes");
  EXPECT_EQ(Check(kForceUpdate), "passes");
}

TEST_F(MisplacedBaselines, AMovedTreeIsNeitherPassedNorRecordedInto) {
  fs::remove(folder / "CMakeLists.txt");
  for (const NamedBy naming : {NamedBy::kDefault, NamedBy::kCMake}) {
    target.named_by = naming;
    for (const char* flag : {kLenient, kForceUpdate}) {
      EXPECT_EQ(Check(flag),
                "copy_test was built from " + folder.path().string() +
                    ", and that source tree is no longer there, so its baselines cannot be found. "
                    "Build it again, or set WARPCHECK_EXPECTATIONS to where expectations/copy_test "
                    "is now.");
    }
  }
  EXPECT_EQ(Check(""), "fails") << "Its results can still be accepted in a checkout.";
  fs::create_directories(target.folder);
  EXPECT_EQ(Check(kLenient), "passes") << "A test machine may have the baselines and no source.";
}

TEST_F(MisplacedBaselines, ANamedFolderIsCreatedOnlyByAnUpdate) {
  target.named_by = NamedBy::kCMake;
  EXPECT_THAT(Check(kLenient), HasSubstr("expectations/copy_test, which does not exist"));
  EXPECT_EQ(Check(kForceUpdate), "passes");
}

TEST_F(MisplacedBaselines, ALinkThatLeadsNowhereIsNoFirstBaseline) {
  for (const fs::path link : {"expectations", "expectations/copy_test/sm_90.toml"}) {
    fs::create_directories(folder.path() / link.parent_path());
    fs::create_symlink("gone", folder.path() / link);
    EXPECT_THAT(Check(kLenient), HasSubstr(link.string() + " is a symbolic link to gone, which"));
    fs::remove(folder.path() / link);
  }
}

TEST_F(MisplacedBaselines, AChangeOfBackendOnOneGpuIsNoFirstBaseline) {
  WriteBaseline("expectations/copy_test", 400);
  EXPECT_THAT(Check(kLenient, "trace"),
              HasSubstr("are those of the gpu backend, and trace has none"));
  EXPECT_EQ(Check(kForceUpdate, "trace"), "passes");
  EXPECT_EQ(Check(kLenient, "model"), "passes");
  WriteBaseline("expectations/copy_test/trace", 800);
  EXPECT_EQ(Check(kLenient, "trace"), "passes");
  fs::remove(folder / "expectations/copy_test/sm_90.toml");
  EXPECT_THAT(Check(kLenient, "gpu"), HasSubstr("Set WARPCHECK_BACKEND=trace"));
}

TEST_F(MisplacedBaselines, ARenamedTargetMustBeAsGoodAsBefore) {
  WriteBaseline("expectations/old_name", 800);
  EXPECT_EQ(Check(kLenient), "passes");
  WriteBaseline("expectations/old_name", 400);
  EXPECT_THAT(Check(kLenient), HasSubstr("old_name/sm_90.toml:1, and is worse than that. If the"));
  EXPECT_EQ(Check(kForceUpdate), "passes");
  fs::create_directories(target.folder);
  EXPECT_EQ(Check(kLenient), "passes");
}

TEST_F(MisplacedBaselines, SoMustATargetWhoseNamedFolderIsOneTooHigh) {
  target.folder = folder / "expectations";
  target.named_by = NamedBy::kCMake;
  WriteBaseline("expectations/model", 400);
  EXPECT_EQ(Check(kLenient), "passes") << "The model's file is not a GPU's.";
  WriteBaseline("expectations/copy_test", 400);
  EXPECT_THAT(Check(kLenient), HasSubstr("copy_test/sm_90.toml:1, and is worse than that."));
}

TEST_F(MisplacedBaselines, AndOneThatNamesTheModelsOwnFolder) {
  target.named_by = NamedBy::kCMake;
  WriteBaseline("expectations/model", 400);
  for (const char* named : {"expectations/model", "expectations/model/"}) {
    target.folder = folder / named;
    EXPECT_THAT(Check(kLenient, "model"), HasSubstr("model/sm_90.toml:1, and is worse than that."));
  }
  target.folder = folder / "expectations/debug";
  fs::create_directories(target.folder);
  EXPECT_EQ(Check(kLenient, "model"), "passes") << "Any other folder may be a new one.";
}

}  // namespace
}  // namespace warpcheck::internal::test

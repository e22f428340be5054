// The memory instructions that the model expects, against those of each architecture's machine
// code.

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "agreement/machine_code/comparison.h"
#include "agreement/machine_code/known_differences.h"
#include "agreement/recording.h"
#include "support/files.h"

namespace warpcheck::agreement {
namespace {

namespace fs = std::filesystem;

// Such as "tuning/gemm". Taken from the sources, so that a fat binary which is missing fails.
std::set<fs::path> CorpusFiles() {
  const fs::path root = WARPCHECK_SOURCE_DIR "/tests/agreement/kernels";
  std::set<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    // The kernels for Hopper have no machine code for other architectures.
    if (entry.path().extension() != ".cu" || entry.path().parent_path() == root / "hopper")
      continue;
    files.insert(entry.path().lexically_relative(root).replace_extension());
  }
  return files;
}

class MachineCode : public testing::TestWithParam<int> {};

TEST_P(MachineCode, HasTheMemoryInstructionsThatTheModelExpects) {
  const int capability = GetParam();
  std::map<std::string, Score> sets;
  std::vector<std::string> found;
  for (const fs::path& file : CorpusFiles()) {
    const auto kernels = ListKernels(test::BuiltFile(file.string() + ".fatbin"), capability);
    EXPECT_FALSE(kernels.empty()) << file << " has no kernel with a memory instruction.";
    for (const KernelListings& kernel : kernels) {
      sets[file.parent_path()].Add(kernel);
      EXPECT_EQ(kernel.model_shared_bytes, kernel.machine_shared_bytes) << kernel.name;
      const std::string difference = Compare(kernel.machine, kernel.model).text;
      if (difference.empty()) continue;
      found.push_back(fmt::format("{}.{}: {}", file.string(), kernel.name, difference));
      fmt::print("{}\n{}", found.back(), ExplainByLine(kernel));
    }
  }
  ASSERT_FALSE(sets.empty());
  for (const auto& [set, score] : sets) {
    fmt::print("sm_{} {}: {}\n", capability, set, score.Describe());
  }

  if (CudaCompiler() != kCompilerOfKnownDifferences) {
    GTEST_SKIP() << "The known differences are those of " << kCompilerOfKnownDifferences
                 << ", so the instructions of " << CudaCompiler() << " were not judged.";
  }
  std::erase_if(found, testing::Matches(testing::MatchesRegex(kDifferenceOfSomeBuilds)));
  std::vector<std::string> listed;
  for (const KnownCodeDifference& known : kKnownCodeDifferences) {
    if (std::ranges::count(known.capabilities, capability) == 0) continue;
    listed.push_back(fmt::format("{}: {}", known.kernel, known.difference));
  }
  EXPECT_THAT(found, testing::UnorderedElementsAreArray(listed))
      << "Mend the model, or bring tests/agreement/machine_code/known_differences.h up to date.";
}

INSTANTIATE_TEST_SUITE_P(Corpus, MachineCode, testing::ValuesIn(kCapabilities),
                         [](const auto& each) { return fmt::format("sm_{}", each.param); });

TEST(KnownCodeDifferences, EachHaveAReasonAndArchitecturesThatAreCompared) {
  for (const KnownCodeDifference& known : kKnownCodeDifferences) {
    SCOPED_TRACE(known.kernel);
    EXPECT_FALSE(known.reason.empty());
    EXPECT_FALSE(known.capabilities.empty());
    EXPECT_THAT(known.capabilities, testing::IsSubsetOf(kCapabilities));
  }
}

}  // namespace
}  // namespace warpcheck::agreement

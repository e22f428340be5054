// The model against the GPU's records.

#include <algorithm>
#include <exception>
#include <filesystem>
#include <map>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "agreement/comparison.h"
#include "agreement/known_differences.h"
#include "core/describe.h"

namespace warpcheck::agreement {

void PrintTo(const Case& which, std::ostream* out) { *out << which.name; }

namespace {

constexpr int kGlobalTransactionsTargetPercent = 98;
constexpr int kAllMetricsTargetPercent = 90;

constexpr const char* kRecords = WARPCHECK_SOURCE_DIR "/tests/agreement/records";
constexpr const char* kOtherCompiler =
    "The record is another nvcc's, so only outputs were judged, and no counts.";

struct Outcome {
  std::optional<std::string> error;  // If set, nothing else is.
  bool same_compiler = true;
  std::vector<std::string> outputs;
  std::set<std::string> metrics;
  std::string explanation;
};

Outcome Compare(const Case& which) try {
  const Record gpu = Read(RecordPath(kRecords, which));
  const Record model = Run(which);
  const Origin& recorded = gpu.profile.origin();
  const Origin& ran = model.profile.origin();
  if (recorded.backend != "gpu") throw Error("The record is not a GPU's. Record it on one.");
  if (ran.backend != "model" || ran.arch != recorded.arch || ran.sm_count != recorded.sm_count) {
    throw Error(
        fmt::format("The case ran on ({}) with {} multiprocessors. Set WARPCHECK_BACKEND=model "
                    "WARPCHECK_ARCH={} WARPCHECK_SM_COUNT={}, as CTest does.",
                    internal::Describe(ran), ran.sm_count, recorded.arch, recorded.sm_count));
  }
  return {.same_compiler = gpu.compiler == model.compiler,
          .outputs = DifferingOutputs(gpu, model),
          .metrics = DifferingMetrics(gpu.profile, model.profile),
          .explanation = fmt::format("{}: ({}) with {}, against the model with {}\n{}", which.name,
                                     internal::Describe(recorded), gpu.compiler, model.compiler,
                                     ExplainDifferences(gpu.profile, model.profile))};
} catch (const std::exception& error) {
  cudaDeviceReset();  // So that one case's fault does not fail the next.
  return {.error = error.what()};
}

const Outcome& OutcomeOf(const Case& which) {
  static std::map<std::string, Outcome> outcomes;
  if (!outcomes.contains(which.name)) outcomes[which.name] = Compare(which);
  return outcomes[which.name];
}

class Kernel : public testing::TestWithParam<Case> {};

TEST_P(Kernel, AgreesWithTheGpu) {
  const Outcome& outcome = OutcomeOf(GetParam());
  if (outcome.error) FAIL() << *outcome.error;
  for (const std::string& difference : outcome.outputs) ADD_FAILURE() << difference;
  if (!outcome.metrics.empty()) fmt::print("{}", outcome.explanation);
  if (!outcome.same_compiler) GTEST_SKIP() << kOtherCompiler;

  const auto known = std::ranges::find(kKnownDifferences, GetParam().name, &KnownDifference::name);
  if (known != kKnownDifferences.end() && known->depends_on_nvcc && outcome.metrics.empty()) return;
  const std::set<std::string> listed =
      known == kKnownDifferences.end() ? std::set<std::string>() : known->metrics;
  EXPECT_EQ(outcome.metrics, listed)
      << "Mend the model, or bring tests/agreement/known_differences.h up to date.";
}

std::string TestName(const testing::TestParamInfo<Case>& info) {
  std::string name = info.param.name;
  std::ranges::replace_if(name, [](char each) { return each == '/' || each == '.'; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Corpus, Kernel, testing::ValuesIn(AllCases()), TestName);

struct Tally {
  int cases = 0;
  int outputs = 0;
  int global_transactions = 0;
  int all_metrics = 0;

  void Add(const Outcome& outcome) {
    ++cases;
    if (outcome.error) return;
    if (outcome.outputs.empty()) ++outputs;
    if (outcome.metrics.empty()) ++all_metrics;
    if (!outcome.metrics.contains("gld_transactions") &&
        !outcome.metrics.contains("gst_transactions") &&
        !outcome.metrics.contains("global_atomic_transactions") &&
        !outcome.metrics.contains("tma_load_transactions") &&
        !outcome.metrics.contains("tma_store_transactions")) {
      ++global_transactions;
    }
  }

  void PrintRow(const std::string& set) const {
    const auto share = [&](int count) {
      return fmt::format("{} ({:.1f}%)", count, 100.0 * count / cases);
    };
    fmt::print("| {} | {} | {} | {} | {} |\n", set, cases, share(outputs),
               share(global_transactions), share(all_metrics));
  }
};

TEST(Agreement, MeetsTheTargets) {
  std::map<std::string, Tally> sets;
  Tally total;
  bool same_compiler = true;
  for (const Case& which : AllCases()) {
    const Outcome& outcome = OutcomeOf(which);
    sets[which.set].Add(outcome);
    total.Add(outcome);
    same_compiler = same_compiler && outcome.same_compiler;
  }
  ASSERT_GT(total.cases, 0);
  fmt::print(
      "| set | cases | outputs equal | global transactions exact | every metric exact |\n"
      "|---|---|---|---|---|\n");
  for (const auto& [set, tally] : sets) tally.PrintRow(set);
  total.PrintRow("all");

  EXPECT_EQ(total.outputs, total.cases);
  if (!same_compiler) GTEST_SKIP() << kOtherCompiler;
  EXPECT_GE(100 * total.global_transactions, kGlobalTransactionsTargetPercent * total.cases);
  EXPECT_GE(100 * total.all_metrics, kAllMetricsTargetPercent * total.cases);
}

// A file of kernels that drops out of the build would otherwise take its cases with it, unseen.
TEST(Agreement, EachRecordHasACase) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kRecords)) {
    if (entry.path().extension() != ".json") continue;
    const auto is_its_case = [&](const Case& which) {
      return RecordPath(kRecords, which) == entry.path();
    };
    EXPECT_TRUE(std::ranges::any_of(AllCases(), is_its_case))
        << entry.path() << " has no case. Restore the case, or delete the record.";
  }
}

TEST(Agreement, EachKnownDifferenceHasACaseMetricsAndAReason) {
  for (const KnownDifference& known : kKnownDifferences) {
    SCOPED_TRACE(known.name);
    EXPECT_EQ(std::ranges::count(AllCases(), known.name, &Case::name), 1);
    EXPECT_FALSE(known.metrics.empty());
    EXPECT_FALSE(known.reason.empty());
  }
}

}  // namespace
}  // namespace warpcheck::agreement

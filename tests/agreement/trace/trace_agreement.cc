// Holds the trace backend against the others, on the reference kernels and the corpus. One process
// has one backend, so each first saves its counts:
//
//   trace_agreement save FOLDER [GLOB]   under gpu, under trace and under the model
//   trace_agreement compare FOLDER
//
// trace must have the outputs of gpu, every metric that both have, and the same counts on each line
// of the source. Its footprints must be the model's.

#include <fnmatch.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <warpcheck/measure.h>

#include "agreement/comparison.h"
#include "agreement/trace/known_differences.h"
#include "measure/backend_choice.h"
#include "selftest/workloads.h"

namespace warpcheck::agreement {
namespace {

namespace fs = std::filesystem;

const std::vector<std::string> kFootprints = {"load_footprint", "store_footprint"};

// Asks for whatever makes the backend comparable with trace.
Options OptionsOf(const internal::BackendSpec& backend) {
  if (backend.sees_addresses) return Options().Counters(kFootprints);
  return Options().Counters(
      {"global_atomic_collisions", "tma_load_transactions", "tma_store_transactions"});
}

Record RunReference(const test::Reference& reference, const Options& options) {
  const test::Workload workload = reference.set_up();
  const Profile profile = Measure(workload.launch, options);
  workload.verify();
  return {.profile = Condense(profile)};
}

int Save(const fs::path& folder, const char* glob) {
  const internal::BackendSpec backend = internal::ChosenBackendSpec();
  const Options options = OptionsOf(backend);
  int failures = 0;
  const auto save = [&](const std::string& name, const auto& run) {
    if (fnmatch(glob, name.c_str(), 0) != 0) return;
    try {
      Write(run(), folder / backend.name / (name + ".json"));
    } catch (const std::exception& error) {
      fmt::print("FAILED {} under {}: {}\n", name, backend.name, error.what());
      ++failures;
    }
  };
  for (const test::Reference& each : test::References()) {
    if (each.can_run()) save("reference/" + each.name, [&] { return RunReference(each, options); });
  }
  for (const Case& each : AllCases()) save(each.name, [&] { return Run(each, options); });
  return failures == 0 ? 0 : 1;
}

// The totals over all cases.
struct Score {
  int cases = 0;
  int equal_cases = 0;
  int cases_with_gaps = 0;
  int values = 0;
  int equal_values = 0;
  int footprints = 0;
  int equal_footprints = 0;
  int unexplained = 0;
};

// Leaves out the sites of which one of the backends has no costs, or none at all.
Profile WithComparableSites(const Profile& profile, const Profile& gpu, const Profile& trace) {
  Measurement kept = profile.measurement();
  std::erase_if(kept.sites, [&](const Site& site) {
    const auto is_alike = [&](const auto& other) {
      return other.space == site.space && other.mechanism == site.mechanism;
    };
    const auto lacks_cost = [&](const Site& other) { return !other.priced && is_alike(other); };
    return std::ranges::any_of(gpu.measurement().gaps, is_alike) ||
           std::ranges::any_of(trace.measurement().gaps, is_alike) ||
           std::ranges::any_of(gpu.sites(), lacks_cost);
  });
  return Profile(kept);
}

void CompareCase(const fs::path& folder, const std::string& name, Score& score) {
  const auto read = [&](const char* backend) { return Read(folder / backend / (name + ".json")); };
  const Record gpu = read("gpu");
  const Record trace = read("trace");
  const Profile model = read("model").profile;

  std::set<std::string> differing;
  std::string text;
  const auto agrees = [&](const std::string& metric, const Profile& other) {
    if (other[metric] == trace.profile[metric]) return true;
    differing.insert(metric);
    text += fmt::format("  {}: {} {}, trace {}\n", metric, other.backend(), other[metric],
                        trace.profile[metric]);
    return false;
  };
  for (const std::string& metric : trace.profile.Metrics()) {
    // These say what a backend has missed, and so are meant to differ.
    if (metric.starts_with("uncounted_") || metric.starts_with("unpriced_")) continue;
    if (gpu.profile.Has(metric)) {
      ++score.values;
      score.equal_values += agrees(metric, gpu.profile) ? 1 : 0;
    } else if (std::ranges::count(kFootprints, metric) != 0 && model.Has(metric)) {
      ++score.footprints;
      score.equal_footprints += agrees(metric, model) ? 1 : 0;
    }
  }
  const std::string lines =
      ExplainLines(WithComparableSites(gpu.profile, gpu.profile, trace.profile),
                   WithComparableSites(trace.profile, gpu.profile, trace.profile));
  if (!lines.empty() && differing.empty()) differing.insert("lines");
  for (const std::string& sentence : DifferingOutputs(gpu, trace)) {
    differing.insert("outputs");
    text += "  " + sentence + '\n';
  }

  ++score.cases;
  score.cases_with_gaps += trace.profile.measurement().gaps.empty() ? 0 : 1;
  if (differing.empty()) {
    ++score.equal_cases;
    return;
  }
  const auto known = std::ranges::find(kKnownTraceDifferences, name, &KnownDifference::name);
  if (known != kKnownTraceDifferences.end() && std::ranges::includes(known->metrics, differing)) {
    return fmt::print("{} differs in {}. {}\n", name, fmt::join(differing, ", "), known->reason);
  }
  ++score.unexplained;
  fmt::print("UNEXPLAINED {}\n{}{}", name, text, lines);
}

int Compare(const fs::path& folder) {
  Score score;
  for (const fs::path& file :
       std::set<fs::path>(fs::recursive_directory_iterator(folder / "gpu"), {})) {
    if (file.extension() != ".json") continue;
    CompareCase(folder, file.lexically_relative(folder / "gpu").replace_extension(), score);
  }
  fmt::print(
      "{} of {} cases agree in everything, and {} differ with no known reason. {} have a gap under "
      "trace.\n{} of {} values equal those of gpu, and {} of {} footprints those of the model.\n",
      score.equal_cases, score.cases, score.unexplained, score.cases_with_gaps, score.equal_values,
      score.values, score.equal_footprints, score.footprints);
  return score.cases != 0 && score.unexplained == 0 ? 0 : 1;
}

}  // namespace
}  // namespace warpcheck::agreement

int main(int argc, char** argv) try {
  const std::string verb = argc >= 3 ? argv[1] : "";
  if (verb == "save") return warpcheck::agreement::Save(argv[2], argc > 3 ? argv[3] : "*");
  if (verb == "compare") return warpcheck::agreement::Compare(argv[2]);
  std::fputs("Usage: trace_agreement (save FOLDER [GLOB] | compare FOLDER)\n", stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

// `warpcheck report`: shows the verdicts that the tests saved. It compares nothing itself.

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "baseline/comparison/blame.h"
#include "baseline/comparison/failure.h"
#include "cli/commands/commands.h"
#include "cli/commands/metric_rows.h"
#include "cli/formats/formats.h"
#include "cli/results/checkout.h"
#include "cli/results/coverage.h"
#include "cli/results/result_set.h"
#include "core/describe.h"
#include "report/wording.h"
#include "source/libraries.h"

namespace warpcheck::internal::cli {
namespace {

Status StatusOf(Verdict verdict) {
  switch (verdict) {
    case Verdict::kMatched:
      return Status::kUnchanged;
    case Verdict::kImproved:
      return Status::kImproved;
    case Verdict::kMissing:
      return Status::kNew;
    case Verdict::kIncomplete:
    case Verdict::kChanged:
      return Status::kChanged;
    case Verdict::kRegressed:
      return Status::kRegressed;
    case Verdict::kError:
      break;
  }
  return Status::kFailed;
}

// Makes the report's entries for one process, with its paths translated to this machine's checkout.
class EntryMaker {
 public:
  EntryMaker(const TestProcess& process, const std::string& root)
      : process_(process), checkout_(process.results, root) {
    for (const auto& [path, lines] : process.results.sources)
      (*sources_)[checkout_.InRepository(path)] = lines;
    for (const std::string& path :
         process.results.library_files.value_or(std::vector<std::string>()))
      NoteLibraryFile(checkout_.InRepository(path));
  }

  std::vector<ReportEntry> Entries() const {
    std::vector<ReportEntry> entries;
    for (const TestRun& test : process_.results.tests) {
      std::vector<NamedProfile> profiles = ProfilesOf(test);
      const std::optional<std::string> failure = FailureNote(test);
      if (profiles.empty() && failure) profiles.push_back({.name = test.name});
      for (const NamedProfile& named : profiles) {
        ReportEntry& entry = entries.emplace_back(EntryOf(named));
        entry.test = InCheckout(test.location);
        if (failure && entry.status != Status::kFailed) {
          entry.status = std::min(entry.status, Status::kFailed);
          entry.notes.push_back(*failure);
        } else if (entry.status >= Status::kImproved && entry.status <= Status::kNew) {
          entry.notes.emplace_back(
              "To record this as the baseline, run warpcheck accept on these results.");
        }
        if (const auto note = WhyFailureStillCounts(process_, test); note && NeedsAttention(entry))
          entry.notes.push_back(*note);
      }
    }
    for (const NamedProfile& named : SharedProfilesOf(process_.results))
      entries.push_back(EntryOf(named));
    return entries;
  }

 private:
  SourceLocation InCheckout(const SourceLocation& location) const {
    return {checkout_.InRepository(location.file), location.line};
  }

  std::vector<SourceLocation> InCheckout(std::vector<SourceLocation> frames) const {
    for (SourceLocation& frame : frames) frame = InCheckout(frame);
    return frames;
  }

  Stack InCheckout(const Stack& stack) const {
    std::vector<std::vector<SourceLocation>> alternatives;
    for (const auto& chain : stack.alternatives()) alternatives.push_back(InCheckout(chain));
    return {InCheckout(stack.frames()), std::move(alternatives)};
  }

  Profile InCheckout(const Profile& profile) const {
    Measurement measurement = profile.measurement();
    for (Site& site : measurement.sites) site.stack = InCheckout(site.stack);
    for (BufferTraffic& buffer : measurement.buffers) {
      for (Site& site : buffer.sites) site.stack = InCheckout(site.stack);
    }
    for (Gap& gap : measurement.gaps) gap.stack = InCheckout(gap.stack);
    return Profile(std::move(measurement));
  }

  ReportEntry EntryOf(const NamedProfile& named) const {
    ReportEntry entry{.name = named.name,
                      .target = process_.results.target.name,
                      .origin = kNothingMeasured,
                      .sources = sources_};
    if (!named.profile.measured()) return entry;
    entry.profile = InCheckout(named.profile);
    entry.origin = Describe(named.profile.origin());
    if (named.check != nullptr) AddCheck(*named.check, entry);
    const Measurement& measurement = entry.profile.measurement();
    for (std::string& gap : DescribeGaps(measurement)) entry.notes.push_back(std::move(gap));
    entry.notes.insert(entry.notes.end(), measurement.warnings.begin(), measurement.warnings.end());
    return entry;
  }

  void AddCheck(const BaselineCheck& check, ReportEntry& entry) const {
    const Comparison& comparison = check.comparison;
    entry.status = StatusOf(comparison.verdict);
    entry.fails_test = check.failed;
    entry.baseline = InCheckout(comparison.entry);
    for (const MetricComparison& metric : comparison.metrics) entry.rows.push_back(RowOf(metric));
    entry.judged = comparison.metrics;
    entry.kernels = comparison.kernels;
    for (std::string& sentence : SummariseChanges(entry.judged, entry.kernels))
      entry.notes.push_back(std::move(sentence));
    if (!comparison.error.empty()) entry.notes.push_back(comparison.error);
    const std::string hint = CompilerHint(comparison.recorded, check.target.compiler);
    if (NeedsAttention(entry) && !hint.empty()) entry.notes.push_back(hint);
    if (const auto note = process_.replaced.find(check.key); note != process_.replaced.end())
      entry.notes.push_back(note->second);
  }

  const TestProcess& process_;
  const Checkout checkout_;
  const std::shared_ptr<Sources> sources_ = std::make_shared<Sources>();
};

// Repeats of a test, and its runs on several machines or compilers, become one entry: the gravest.
Report BuildReport(const ReportArguments& request) {
  Report report;
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> places;
  const std::vector<TestProcess> processes = ReadProcesses(request.results);
  for (const TestProcess& process : processes) {
    for (ReportEntry& entry : EntryMaker(process, request.root).Entries()) {
      const auto [place, is_first] =
          places.try_emplace({entry.target, entry.name, entry.origin}, report.entries.size());
      if (is_first) {
        report.entries.push_back(std::move(entry));
      } else if (ReportEntry& other = report.entries[place->second];
                 std::pair(!entry.is_failure(), entry.status) <=
                 std::pair(!other.is_failure(), other.status)) {
        other = std::move(entry);
      }
    }
  }
  if (report.entries.empty()) {
    throw Error(
        fmt::format("The tests in {} measured nothing. Check their filter, and that "
                    "WARPCHECK_BACKEND is not off.",
                    request.results.front()));
  }
  for (const TestJob& job : GroupIntoJobs(processes))
    AddCoverage(job, request.completeness, "", report);
  report.Sort();
  return report;
}

}  // namespace

Output MakeReport(const ReportArguments& request, const Palette& palette) {
  const ReportFormat& format = FormatNamed(request.format);
  for (const std::string& metric : request.metrics) RequireMetricToSuit(format, metric);
  const Report report = BuildReport(request);
  return {format.write(report, {.palette = palette, .metrics = request.metrics}),
          report.has_failures() ? ExitCode::kRegression : ExitCode::kFine};
}

}  // namespace warpcheck::internal::cli

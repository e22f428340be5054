#include "cli/commands/diff_runs.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "baseline/comparison/blame.h"
#include "baseline/comparison/snapshots.h"
#include "cli/commands/metric_rows.h"

namespace warpcheck::internal::cli {
namespace {

ReportEntry CompareTwoRuns(const Snapshot& before, const Snapshot& after, bool require_all,
                           ReportEntry entry) {
  entry.status = Status::kUnchanged;
  SnapshotComparison comparison = CompareSnapshots(before, after);
  for (const MetricDifference& difference : comparison.differences) {
    if (difference.judged) entry.judged.push_back(*difference.judged);
    entry.rows.push_back(RowOf(difference, before, after, require_all));
    entry.status = std::min(entry.status, entry.rows.back().status);
  }
  // A change that may be a regression is not made an improvement by another metric.
  if (entry.status == Status::kImproved && entry.is_failure()) entry.status = Status::kChanged;
  if (entry.status == Status::kUnchanged) return entry;
  entry.profile = after.profile;
  entry.sources = after.sources;
  entry.kernels = std::move(comparison.kernels);
  for (std::string& sentence : SummariseChanges(entry.judged, entry.kernels))
    entry.notes.push_back(std::move(sentence));
  return entry;
}

std::pair<bool, Status> Mildness(const ReportEntry& entry) {
  return {!entry.is_failure(), entry.status};
}

// Where the earlier runs disagree, a later one need only be as good as one of them. If any was
// built by the same compiler, the others are passed over.
ReportEntry CompareWithMildest(const DiffRuns& before, const DiffRun& after, bool require_all,
                               const ReportEntry& blank) {
  const bool has_peer = std::ranges::count(before, after.compiler, &DiffRun::compiler) > 0;
  std::optional<ReportEntry> mildest;
  for (const DiffRun& run : before) {
    if (has_peer && run.compiler != after.compiler) continue;
    ReportEntry entry = CompareTwoRuns(run.snapshot, after.snapshot, require_all, blank);
    if (entry.status == Status::kUnchanged) return entry;
    if (!mildest || Mildness(entry) > Mildness(*mildest)) mildest = std::move(entry);
  }
  return *mildest;
}

}  // namespace

void CompareRuns(const DiffRuns& before, const DiffRuns& after, bool require_all,
                 ReportEntry& entry) {
  const ReportEntry blank = entry;
  entry.status = Status::kUnchecked;
  for (const DiffRun& run : after) {
    ReportEntry compared = CompareWithMildest(before, run, require_all, blank);
    if (Mildness(compared) <= Mildness(entry)) entry = std::move(compared);
  }
}

void ReportRemoval(const DiffRuns& before, bool after_is_file, bool require_all,
                   ReportEntry& entry) {
  entry.status = Status::kRemoved;
  const auto has_bound = [](const Expectation& each) { return BoundOnWorseSide(each).has_value(); };
  // A bound on one kernel among several is in no total, so the lists are put together here.
  DiffRun listed = before.back();
  for (const KernelEntry& kernel : std::exchange(listed.snapshot.entry.kernels, {}))
    std::ranges::copy_if(kernel.expectations,
                         std::back_inserter(listed.snapshot.entry.expectations), has_bound);
  if (after_is_file && std::ranges::any_of(listed.snapshot.entry.expectations, has_bound)) {
    CompareRuns({listed}, {DiffRun()}, require_all, entry);
  } else if (require_all) {
    entry.status = Status::kFailed;
    entry.notes.emplace_back(
        "It was removed, and --require-all asks for all that there was before.");
  }
}

}  // namespace warpcheck::internal::cli

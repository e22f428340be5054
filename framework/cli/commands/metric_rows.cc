#include "cli/commands/metric_rows.h"

#include <string>

#include "baseline/comparison/failure.h"
#include "report/wording.h"

namespace warpcheck::internal::cli {
namespace {

Status StatusOf(Change change) {
  switch (change) {
    case Change::kNone:
      return Status::kUnchanged;
    case Change::kBetter:
      return Status::kImproved;
    case Change::kUnlisted:
    case Change::kChanged:
      return Status::kChanged;
    case Change::kWorse:
      return Status::kRegressed;
    case Change::kUnmeasured:
      break;
  }
  return Status::kFailed;
}

Status StatusOf(SnapshotChange change) {
  switch (change) {
    case SnapshotChange::kSame:
      return Status::kUnchanged;
    case SnapshotChange::kBetter:
      return Status::kImproved;
    case SnapshotChange::kWorse:
    case SnapshotChange::kBoundDropped:
      return Status::kRegressed;
    case SnapshotChange::kHiddenByGap:
      return Status::kFailed;
    case SnapshotChange::kChanged:
    case SnapshotChange::kIncomparable:
      break;
  }
  return Status::kChanged;
}

std::string CellOf(const Snapshot& side, const std::optional<Expectation>& expected) {
  if (side.is_file()) return expected ? DescribeExpectation(*expected) : "not listed";
  return expected ? FormatExactly(*expected->value) : "not measured";
}

}  // namespace

MetricRow RowOf(const MetricComparison& comparison) {
  const auto& [expected, now, change, kernel] = comparison;
  MetricRow row{.metric = expected.metric,
                .kernel = kernel,
                .status = StatusOf(change),
                .before = NominalValue(expected),
                .now = now,
                .before_text = DescribeExpectation(expected),
                .now_text = now ? FormatExactly(*now) : "not measured",
                .may_be_worse = change == Change::kChanged};
  if (comparison.is_uncounted_spill()) row.now_text = "spills, not counted";
  if (now && change != Change::kNone && change != Change::kUnlisted) {
    row.change_text = DescribeChange(comparison);
    row.rise = comparison.rise();
  }
  return row;
}

MetricRow RowOf(const MetricDifference& difference, const Snapshot& before, const Snapshot& after,
                bool require_all) {
  MetricRow row =
      difference.judged ? RowOf(*difference.judged) : MetricRow{.metric = difference.metric};
  if (difference.judged && difference.judged->is_uncounted_spill()) return row;

  row.status = StatusOf(difference.change);
  if (difference.change == SnapshotChange::kBoundDropped) row.change_text = "bound dropped";
  if (require_all && difference.checks_less && !IsFailure(row.status))
    row = {.metric = difference.metric, .status = Status::kFailed, .change_text = "checked less"};
  row.kernel = difference.kernel;
  row.before_text = CellOf(before, difference.before);
  row.now_text = CellOf(after, difference.after);
  // An edit of a file is worth showing even if it is harmless, as a new tolerance may be.
  const bool was_edited = before.is_file() && after.is_file() && row.before_text != row.now_text;
  if (was_edited && row.status == Status::kUnchanged) row.status = Status::kChanged;
  return row;
}

}  // namespace warpcheck::internal::cli

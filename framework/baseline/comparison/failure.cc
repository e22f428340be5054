#include "baseline/comparison/failure.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "baseline/comparison/blame.h"
#include "baseline/comparison/buffers.h"
#include "baseline/comparison/kernels.h"
#include "core/buffer_metrics.h"
#include "core/catalogue.h"
#include "core/describe.h"
#include "core/gaps.h"
#include "core/kernel_name.h"
#include "core/text.h"
#include "report/cures/cures.h"
#include "report/explanation.h"
#include "report/places.h"
#include "report/site_groups.h"
#include "report/wording.h"
#include "source/source_files.h"
#include "source/stacks.h"

namespace warpcheck::internal {
namespace {

using ChangedMetrics = std::vector<const MetricComparison*>;

std::string Signed(double value) {
  return fmt::format("{}{}", value > 0 ? "+" : "", FormatNumber(value));
}

std::string VerdictLines(std::string_view key, const Comparison& comparison, const Origin& origin) {
  const std::string subject = fmt::format("{} ({})", key, Describe(origin));
  const SourceLocation& entry = comparison.entry;
  const std::string baseline = "\n  baseline: " + FormatLocation(entry);
  switch (comparison.verdict) {
    case Verdict::kMatched:
      return subject + " matches its baseline" + baseline;
    case Verdict::kImproved:
      return subject + " improved: update the baseline" + baseline;
    case Verdict::kIncomplete:
      return subject + " has metrics that its baseline lacks: update the baseline" + baseline;
    case Verdict::kChanged:
      return subject + " changed: it differs from its baseline" + baseline;
    case Verdict::kRegressed:
      return subject + " regressed: it is worse than its baseline" + baseline;
    case Verdict::kMissing:
      return fmt::format("{} has no baseline\n  missing from: {}", subject, entry.file);
    case Verdict::kError:
      break;
  }
  return fmt::format("{} cannot be checked\n  {}", subject, comparison.error);
}

ChangedMetrics ChangesWorstFirst(const Comparison& comparison) {
  ChangedMetrics changes;
  for (const Change wanted :
       {Change::kWorse, Change::kChanged, Change::kUnlisted, Change::kBetter}) {
    for (const MetricComparison& each : comparison.metrics) {
      if (each.change == wanted) changes.push_back(&each);
    }
  }
  return changes;
}

std::string TableOfChanges(const ChangedMetrics& changes) {
  std::vector<TableRow> rows = {{"metric", "baseline", "now", "change"}};
  for (const MetricComparison* each : changes) {
    const Expectation& expected = each->expected;
    rows.push_back({TitleOfMetric(expected.metric, each->kernel), DescribeExpectation(expected),
                    each->now ? FormatExactly(*each->now) : "spills", DescribeChange(*each),
                    std::string(Name(each->change)), ShortLocation(expected.location)});
  }
  std::string table = '\n' + FormatColumns(rows, "<>>><<");
  table.pop_back();
  return table;
}

// Whether the same instructions would be listed for two metrics. Hardware counters have no
// instructions of their own, so they all share one list.
bool HaveSameSources(std::string_view first, std::string_view second) {
  if (NeedsAddresses(first) || NeedsAddresses(second)) {
    const MetricPath one = ParseMetricPath(first);
    const MetricPath other = ParseMetricPath(second);
    return one.buffer == other.buffer && one.footprint() && one.footprint() == other.footprint();
  }
  const auto is_counter = [](const Metric* each) {
    return each == nullptr || each->metric_class == MetricClass::kHardware;
  };
  const Metric* a = FindMetric(first);
  const Metric* b = FindMetric(second);
  if (is_counter(a) || is_counter(b)) return is_counter(a) && is_counter(b);
  if (!a->from_sites || !b->from_sites) return false;
  const Traffic& one = a->from_sites->traffic;
  const Traffic& other = b->from_sites->traffic;
  return one.space == other.space && one.mechanism == other.mechanism &&
         (!one.kind || !other.kind || one.kind == other.kind);
}

// `is_worse` is the side of the accesses under it, which may not be that of the rows.
std::string HeadingOf(const ChangedMetrics& rows, bool is_worse) {
  std::string names;
  for (const MetricComparison* each : rows)
    names += (names.empty() ? "" : ", ") + each->expected.metric;
  if (!is_worse) return fmt::format("\n  {} (better):", names);
  const bool is_outweighed = rows.front()->change == Change::kBetter;
  return fmt::format("\n  {}{}:", names,
                     is_outweighed ? " (worse here, though better in all)" : "");
}

// Blames rows for which there is no record of accesses, by the likeliest instructions or kernels.
// Metrics that count the same instructions form a family, whose instructions are listed once. They
// are ranked by the family's count of transactions.
std::string GuessAtBlame(const ChangedMetrics& changes, const Comparison& comparison,
                         const Profile& profile) {
  std::vector<ChangedMetrics> families;
  for (const MetricComparison* change : changes) {
    const auto family = std::ranges::find_if(families, [&](const ChangedMetrics& each) {
      return each.front()->kernel == change->kernel && each.front()->change == change->change &&
             HaveSameSources(each.front()->expected.metric, change->expected.metric);
    });
    (family == families.end() ? families.emplace_back() : *family).push_back(change);
  }
  std::string text;
  for (const ChangedMetrics& family : families) {
    const auto preferred = std::ranges::find_if(family, [](const MetricComparison* each) {
      return CountsTransactions(each->expected.metric);
    });
    const MetricComparison& lead = **(preferred == family.end() ? family.begin() : preferred);
    const MetricPath path = ParseMetricPath(lead.expected.metric);
    const Profile part = path.is_of_buffer()
                             ? ProfileAt(path, profile)
                             : ProfileOfKernel(lead.kernel, comparison.kernels, profile);
    if (!part.measured()) continue;
    const std::string_view metric = path.metric;
    const std::string lines =
        ExplainRise(metric == kCopyWavefronts ? part.CountedOnly() : part, metric, lead.rise());
    if (!lines.empty()) text += HeadingOf(family, lead.change != Change::kBetter) + lines;
  }
  return text;
}

std::string ListAccess(const BlamedAccess& access) {
  if (!access.group) return "\n    " + access.history;
  const std::vector<SourceLocation>& frames = access.group->place.frames;
  const std::string cure =
      access.is_worse ? CureForRise(*access.group, access.kernel, *access.metric, access.rise,
                                    frames.empty() ? "" : SourceText(frames.front()).value_or(""))
                      : "";
  return ListGroups({&*access.group, 1}, [&](const SiteGroup&) {
    return access.history + (cure.empty() ? "" : "\n    " + cure);
  });
}

// Lists the first few on one side. Neighbours that moved the same metrics share a heading.
std::string ListAccesses(const std::vector<BlamedAccess>& accesses, bool worse) {
  constexpr std::size_t kMostAccesses = 5;
  std::string text;
  std::string heading;
  std::size_t count = 0;
  for (const BlamedAccess& access : accesses) {
    if (access.is_worse != worse || ++count > kMostAccesses) continue;
    if (std::string own = HeadingOf(access.rows, worse); own != heading)
      text += heading = std::move(own);
    text += ListAccess(access);
  }
  if (count <= kMostAccesses) return text;
  return text + fmt::format("\n    and {} more", count - kMostAccesses);
}

// Whether the table and the summary say all that there is to say about a row.
bool NeedsNoGuess(const MetricComparison& row, const Comparison& comparison) {
  const Metric* metric = FindMetric(row.expected.metric);
  if (!row.now || row.change == Change::kUnlisted || row.change == Change::kChanged) return true;
  if (metric == nullptr) return false;
  if (metric->from_transfers != nullptr || metric->name == kUncountedSpillBytes) return true;
  if (metric->worse == Worse::kUnknown) return true;
  const auto kernel = std::ranges::find(comparison.kernels, row.kernel, &KernelComparison::label);
  return kernel != comparison.kernels.end() && metric->from_kernels != nullptr &&
         (kernel->is_new || row.change == Change::kBetter);
}

std::string BlameChanges(const ChangedMetrics& changes, const Comparison& comparison,
                         const Profile& profile) {
  const std::vector<BlamedAccess> accesses =
      BlameAccesses(comparison.metrics, comparison.kernels, profile, nullptr);
  std::string text;
  // A spill comes first, since the accesses that changed beside it are seldom its cause.
  const bool spills = std::ranges::any_of(changes, [](const MetricComparison* row) {
    return row->is_uncounted_spill() ||
           (row->expected.metric == kUncountedSpillBytes && row->change == Change::kWorse);
  });
  if (spills) text = "\n  local memory:" + ExplainSpills(profile, UncountedSpills(profile));
  for (const Change side : {Change::kWorse, Change::kBetter}) {
    ChangedMetrics unexplained = changes;
    std::erase_if(unexplained, [&](const MetricComparison* row) {
      return row->change != side || NeedsNoGuess(*row, comparison) ||
             IsTraced(*row, comparison.kernels, accesses);
    });
    text += ListAccesses(accesses, side == Change::kWorse) +
            GuessAtBlame(unexplained, comparison, profile);
  }
  return spills ? text : text + ListWarnings(profile);
}

// The loads of cuda::atomic and of grid synchronisation are not atomic instructions, so they are
// known by the toolkit's header that they were inlined from.
bool IsInAtomicHeader(const SourceLocation& frame) {
  const std::string& file = frame.file;
  return IsToolkitHeader(file) && (file.find("atomic") != file.npos || file.ends_with("/sync.h"));
}

// An atomic access may be in a loop that retries or polls, whose counts depend on scheduling.
bool IsAtomicAccess(const Site& site) {
  return site.kind == Kind::kAtomic || std::ranges::any_of(site.stack, IsInAtomicHeader);
}

// Notes on what may have changed the counts, other than an edit of the kernel.
std::string Hints(const RecordingConditions& recorded, const Profile& profile,
                  std::string_view compiler) {
  std::string text;
  if (const std::string hint = CompilerHint(recorded, compiler); !hint.empty()) {
    text += "\n  note: " + hint;
  }
  const int sm_count = profile.origin().sm_count;
  if (recorded.sm_count != 0 && sm_count != 0 && recorded.sm_count != sm_count) {
    text += fmt::format(
        "\n  note: The baseline was recorded with {} multiprocessors, and this device has {}, "
        "which matters if a grid is sized by them.",
        recorded.sm_count, sm_count);
  }
  const auto site = std::ranges::find_if(profile.sites(), IsAtomicAccess);
  if (site != profile.sites().end()) {
    text += fmt::format(
        "\n  note: {} has an atomic access at {}. If it retries or polls, counts "
        "depend on scheduling: update with --gtest_repeat=20 to give them tolerances.",
        ShortKernelName(site->kernel),
        PlaceFinder(profile.measurement()).Of(site->kernel, site->stack).name);
  }
  return text;
}

// Whether GoogleTest numbered this name, as in "Sizes/Copy.Runs/0".
bool EndsInIndex(std::string_view name) {
  const std::size_t last = name.find_last_not_of("0123456789");
  return last != name.npos && name[last] == '/' && last + 1 < name.size();
}

}  // namespace

std::string DescribeExpectation(const Expectation& expected) {
  std::string text;
  const auto add = [&](std::string_view words, const std::optional<double>& number) {
    if (number)
      text += fmt::format("{}{}{}", text.empty() ? "" : ", ", words, FormatExactly(*number));
  };
  add("", expected.value);
  if (expected.value && expected.tolerance && !expected.tolerance->is_zero()) {
    text += " +/- " + FormatNumber(expected.tolerance->Around(*expected.value));
  }
  add("at least ", expected.min);
  add("at most ", expected.max);
  return text.empty() ? "not listed" : text;
}

std::string TitleOfMetric(std::string_view metric, const std::optional<std::string>& kernel) {
  return kernel > "" ? fmt::format("{}: {}", *kernel, metric) : std::string(metric);
}

std::string DescribeChange(const MetricComparison& comparison) {
  if (!comparison.now || comparison.change == Change::kUnlisted) return {};
  const double reference = comparison.reference();
  const double rise = comparison.rise();
  if (reference == 0 || rise == 0) return Signed(rise);
  const double percent = 100 * rise / reference;
  const double rounded = std::round(percent * 10) / 10;
  return fmt::format("{} ({}%)", Signed(rise), Signed(rounded == 0 ? percent : rounded));
}

std::string CompilerHint(const RecordingConditions& recorded, std::string_view compiler) {
  if (recorded.compiler.empty() || compiler.empty() || recorded.compiler == compiler) return {};
  return fmt::format(
      "The baseline was recorded with CUDA compiler {}, and this is {}, which may generate other "
      "instructions.",
      recorded.compiler, compiler);
}

std::string IndexKeyHint(std::string_view key) {
  const std::string_view test = key.substr(0, key.find(':'));
  const bool of_value = EndsInIndex(test);
  if (!of_value && !EndsInIndex(test.substr(0, test.find('.')))) return {};
  return fmt::format(
      "The name of {} holds only the index of its {}, which will shift when the list changes. Give "
      "{} a name generator.",
      test, of_value ? "parameter" : "type",
      of_value ? "INSTANTIATE_TEST_SUITE_P" : "TYPED_TEST_SUITE");
}

std::string ExplainComparison(std::string_view key, const Comparison& comparison,
                              const Profile& profile, std::string_view compiler) {
  std::string text = VerdictLines(key, comparison, profile.origin());
  if (const ChangedMetrics changes = ChangesWorstFirst(comparison); !changes.empty()) {
    text += TableOfChanges(changes);
    for (const std::string& sentence : SummariseChanges(comparison.metrics, comparison.kernels))
      text += "\n  " + sentence;
    text +=
        BlameChanges(changes, comparison, profile) + Hints(comparison.recorded, profile, compiler);
  }
  const std::string hint = comparison.verdict == Verdict::kError ? "" : IndexKeyHint(key);
  return hint.empty() ? text : text + "\n  note: " + hint;
}

}  // namespace warpcheck::internal

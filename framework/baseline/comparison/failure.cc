#include "baseline/comparison/failure.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/core.h>

#include "core/catalogue.h"
#include "core/describe.h"
#include "core/gaps.h"
#include "core/kernel_name.h"
#include "core/text.h"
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
  for (const Change wanted : {Change::kWorse, Change::kBetter}) {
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
    rows.push_back({expected.metric, DescribeExpectation(expected),
                    each->now ? FormatExactly(*each->now) : "spills",
                    each->now ? DescribeChange(*each) : "", std::string(Name(each->change)),
                    ShortLocation(expected.location)});
  }
  std::string table = '\n' + FormatColumns(rows, "<>>><<");
  table.pop_back();
  return table;
}

// Whether the same instructions would be listed for two metrics. Hardware counters have no
// instructions of their own, so they all share one list.
bool HaveSameSources(std::string_view first, std::string_view second) {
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

// Metrics that count the same instructions form a family, whose instructions are listed once. They
// are ranked by the family's count of transactions, if that moved the same way as its first metric.
std::string BlameInstructions(const ChangedMetrics& changes, const Profile& profile) {
  std::vector<ChangedMetrics> families;
  bool spills = false;
  for (const MetricComparison* change : changes) {
    spills |= change->is_uncounted_spill();
    if (!change->now) continue;
    const auto family = std::ranges::find_if(families, [&](const ChangedMetrics& each) {
      return HaveSameSources(each.front()->expected.metric, change->expected.metric);
    });
    (family == families.end() ? families.emplace_back() : *family).push_back(change);
  }

  std::string text;
  for (const ChangedMetrics& family : families) {
    const auto preferred = std::ranges::find_if(family, [&](const MetricComparison* each) {
      return CountsTransactions(each->expected.metric) && each->change == family.front()->change;
    });
    const MetricComparison& lead = **(preferred == family.end() ? family.begin() : preferred);
    const std::string lines = ExplainRise(profile, lead.expected.metric, lead.rise());
    if (lines.empty()) continue;
    std::string names;
    for (const MetricComparison* each : family) {
      names += (names.empty() ? "" : ", ") + each->expected.metric;
    }
    text += fmt::format("\n  {}:{}", names, lines);
  }
  if (!spills) return text + ListWarnings(profile);
  return text + "\n  local memory:" + ExplainSpills(profile, UncountedSpills(profile));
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
  return text;
}

std::string DescribeChange(const MetricComparison& comparison) {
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
    text += TableOfChanges(changes) + BlameInstructions(changes, profile) +
            Hints(comparison.recorded, profile, compiler);
  }
  const std::string hint = comparison.verdict == Verdict::kError ? "" : IndexKeyHint(key);
  return hint.empty() ? text : text + "\n  note: " + hint;
}

}  // namespace warpcheck::internal

#include "cli/formats/report.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "baseline/comparison/blame.h"
#include "baseline/comparison/buffers.h"
#include "baseline/comparison/failure.h"
#include "baseline/comparison/kernels.h"
#include "core/buffer_metrics.h"
#include "core/buffers.h"
#include "core/catalogue.h"
#include "core/kernel_name.h"
#include "core/text.h"
#include "report/buffer_text.h"
#include "report/cures/cures.h"
#include "report/cures/occupancy.h"
#include "report/site_groups.h"
#include "report/wording.h"

namespace warpcheck::internal::cli {
namespace {

constexpr std::size_t kMostBlamed = 5;

// The regressions that can be traced to sites. If any of them counts transactions, the others are
// left out, since they would point at the same lines less exactly.
std::vector<MetricRow> TellingRegressions(std::vector<MetricRow> rows) {
  const auto counts_transactions = [](const MetricRow& row) {
    return CountsTransactions(row.metric);
  };
  std::erase_if(rows, [](const MetricRow& row) {
    const Metric* metric = FindMetric(row.metric);
    return row.status != Status::kRegressed || metric == nullptr || !metric->from_sites;
  });
  if (std::ranges::any_of(rows, counts_transactions))
    std::erase_if(rows, std::not_fn(counts_transactions));
  return rows;
}

// The first culprit, and then as many wasteful ones as it takes to account for the rise.
std::vector<SiteGroup> GuiltyGroups(const Profile& profile, const MetricRow& row) {
  std::vector<SiteGroup> guilty;
  double explained = 0;
  for (SiteGroup& group : Culprits(profile, *FindMetric(row.metric)->from_sites, row.rise)) {
    const std::uint64_t excess = group.total.excess_transactions();
    if (!guilty.empty() && (excess == 0 || explained >= row.rise)) break;
    explained += excess;
    guilty.push_back(std::move(group));
  }
  return guilty;
}

// `kernel` is the part of the entry's Profile that has the group, which added `rise` to the metric.
Blame BlameGroup(const ReportEntry& entry, const SiteGroup& group, const Profile& kernel,
                 const Metric& metric, double rise) {
  Blame blame{.location = group.place.NearestOwnLine(), .site = DescribeGroup(group)};
  const std::vector<SourceLocation>& frames = group.place.frames;
  if (const std::string* text = frames.empty() ? nullptr : entry.SourceLine(frames.front())) {
    blame.quote = QuoteSource(*text);
  }
  blame.cure = CureForRise(group, kernel, metric, rise, blame.quote);
  return blame;
}

// A row such as occupancy has a kernel to blame, but no line. `kernel` is that kernel's Profile.
Blame BlameKernel(const MetricRow& row, const Profile& kernel) {
  const KernelInfo& info = kernel.kernels().front();
  Blame blame{
      .site = fmt::format("{}  {} is {}", ShortKernelName(info.name), row.metric, row.now_text)};
  if (row.metric == "theoretical_occupancy" && row.before)
    blame.cure = CureForOccupancy(info, kernel.origin(), *row.before);
  if (row.metric == kUncountedSpillBytes) blame.cure = CureForSpill();
  return blame;
}

}  // namespace

std::string_view Name(Status status) {
  constexpr std::string_view kNames[] = {"regressed", "failed",  "improved",  "changed",
                                         "new",       "removed", "unchanged", "unchecked"};
  return kNames[static_cast<int>(status)];
}

std::string MetricRow::Title() const { return TitleOfMetric(metric, kernel); }

bool ReportEntry::is_failure() const {
  return IsFailure(status) || std::ranges::any_of(rows, &MetricRow::may_be_worse);
}

const std::string* ReportEntry::SourceLine(const SourceLocation& location) const {
  if (!sources) return nullptr;
  const auto file = sources->find(location.file);
  if (file == sources->end() || location.line < 1 || location.line > std::ssize(file->second)) {
    return nullptr;
  }
  return &file->second[location.line - 1];
}

std::string NotRun::Summary() const {
  return fmt::format("{} did not run: {}.", FormatCount(tests.size(), "test"), ListSome(tests));
}

void Report::Sort() {
  std::ranges::stable_sort(entries, {}, [](const ReportEntry& entry) {
    return std::tie(entry.status, entry.target, entry.name, entry.origin);
  });
  for (ReportEntry& entry : entries) {
    std::ranges::stable_sort(entry.rows, {}, &MetricRow::status);
  }
}

bool Report::has_failures() const { return std::ranges::any_of(entries, &ReportEntry::is_failure); }

std::string Report::Headline() const {
  std::map<Status, int> counts;
  std::set<std::string_view> origins;
  for (const ReportEntry& entry : entries) {
    ++counts[entry.status];
    origins.insert(entry.origin);
  }
  std::string text;
  for (const auto& [status, count] : counts) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", FormatNumber(count), Name(status));
  }
  std::string_view separator = " (";
  for (const std::string_view origin : origins) {
    text += fmt::format("{}{}", std::exchange(separator, "; "), origin);
  }
  return entries.empty() ? "no entries" : text + ")";
}

std::string ListSome(std::span<const std::string> names) {
  constexpr std::size_t kMostListed = 8;
  std::string text;
  for (const std::string& name : names.first(std::min(names.size(), kMostListed)))
    text += (text.empty() ? "" : ", ") + name;
  if (names.size() <= kMostListed) return text;
  return fmt::format("{}, and {} more", text, FormatNumber(names.size() - kMostListed));
}

double RegressionFactor(const ReportEntry& entry) {
  const std::vector<MetricRow> telling = TellingRegressions(entry.rows);
  double factor = 1;
  for (const MetricRow& row : telling.empty() ? entry.rows : telling) {
    if (row.status != Status::kRegressed) continue;
    // A rise from 0 counts as one from 1.
    factor = std::max(factor, 1 + std::abs(row.rise) / std::max(row.before.value_or(0), 1.0));
  }
  return factor;
}

std::vector<MetricRow> Differences(const ReportEntry& entry) {
  std::vector<MetricRow> rows = entry.rows;
  std::erase_if(rows, [](const auto& row) { return row.status == Status::kUnchanged; });
  return rows;
}

std::string DescribeTraffic(const ReportEntry& entry) {
  if (!entry.profile.measured()) return {};
  std::map<Space, Site> totals;
  std::map<Mechanism, std::uint64_t> other_requests;
  for (const Site& site : entry.profile.sites()) {
    if (!Traffic{site.space, std::nullopt}.Covers(site)) {
      other_requests[site.mechanism] += site.requests;
      continue;
    }
    const auto [total, is_first] = totals.emplace(site.space, site);
    if (is_first) continue;
    total->second.transactions += site.transactions;
    total->second.ideal_transactions += site.ideal_transactions;
  }
  std::string text;
  for (const auto& [space, total] : totals) {
    text += text.empty() ? "" : ", ";
    text +=
        FormatCount(total.transactions, fmt::format("{} {}", Name(space), TransactionNoun(total)));
    if (total.excess_transactions() > 0) {
      text += fmt::format(" (ideal {})", FormatNumber(total.ideal_transactions));
    }
  }
  for (const auto& [mechanism, requests] : other_requests) {
    text += text.empty() ? "" : ", ";
    text += FormatCount(requests, fmt::format("{} request", Name(mechanism)));
  }
  if (entry.profile.measurement().gaps.empty()) return text.empty() ? "no memory access" : text;
  return text + (text.empty() ? "" : ", and ") + "traffic that is not counted";
}

std::vector<std::string> DescribeFootprints(const ReportEntry& entry) {
  if (!entry.profile.measured()) return {};
  std::vector<std::string> lines = DescribeBuffers(entry.profile);
  if (!lines.empty()) return lines;
  for (const Kind kind : kFootprintKinds) {
    if (entry.profile.Has(FootprintName(kind))) lines.push_back(DescribeUse(entry.profile, kind));
  }
  return lines;
}

std::vector<Blame> BlameLines(const ReportEntry& entry) {
  std::vector<Blame> lines;
  if (!entry.profile.measured()) return lines;
  const auto add = [&](Blame blame) {
    if (lines.size() < kMostBlamed && std::ranges::count(lines, blame.site, &Blame::site) == 0)
      lines.push_back(std::move(blame));
  };
  const std::vector<BlamedAccess> accesses =
      BlameAccesses(entry.judged, entry.kernels, entry.profile, entry.sources.get());
  for (const BlamedAccess& access : accesses) {
    if (!access.is_worse || !access.group) continue;
    Blame blame = BlameGroup(entry, *access.group, access.kernel, *access.metric, access.rise);
    blame.history = access.history;
    add(std::move(blame));
  }
  for (const MetricRow& row : TellingRegressions(entry.rows)) {
    const MetricComparison judged{.expected = {.metric = row.metric}, .kernel = row.kernel};
    const Profile kernel = ProfileOfKernel(row.kernel, entry.kernels, entry.profile);
    if (!kernel.measured() || IsTraced(judged, entry.kernels, accesses)) continue;
    for (const SiteGroup& group : GuiltyGroups(kernel, row))
      add(BlameGroup(entry, group, kernel, *FindMetric(row.metric), row.rise));
  }
  for (const MetricComparison& row : entry.judged) {
    if (!NeedsAddresses(row.expected.metric) || row.change != Change::kWorse ||
        IsTraced(row, entry.kernels, accesses)) {
      continue;
    }
    const MetricPath path = ParseMetricPath(row.expected.metric);
    const Profile part = ProfileAt(path, entry.profile);
    const std::optional<Kind> kind = path.footprint();
    if (!kind || !part.measured()) continue;
    for (const SiteGroup& group : GroupsOfFootprint(part, *kind))
      add(BlameGroup(entry, group, part, *FindMetric(path.metric), row.rise()));
  }
  for (const MetricRow& row : entry.rows) {
    const Metric* metric = FindMetric(row.metric);
    if (row.status != Status::kRegressed || !row.kernel || metric == nullptr ||
        metric->metric_class != MetricClass::kLaunch || metric->from_kernels == nullptr) {
      continue;
    }
    const Profile kernel = ProfileOfKernel(row.kernel, entry.kernels, entry.profile);
    if (kernel.measured() && !kernel.kernels().empty()) add(BlameKernel(row, kernel));
  }
  return lines;
}

}  // namespace warpcheck::internal::cli

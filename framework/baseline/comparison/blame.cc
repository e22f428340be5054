#include "baseline/comparison/blame.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "baseline/comparison/buffers.h"
#include "baseline/comparison/kernels.h"
#include "core/buffer_metrics.h"
#include "core/buffers.h"
#include "core/kernel_name.h"
#include "core/text.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

using RowPointers = std::vector<const MetricComparison*>;

RowPointers RowsOfKernel(std::span<const MetricComparison> rows, const KernelComparison& kernel) {
  RowPointers its;
  for (const MetricComparison& row : rows) {
    if (row.kernel == kernel.label) its.push_back(&row);
  }
  return its;
}

const MetricComparison* ChangedWarps(const RowPointers& rows) {
  const auto found = std::ranges::find_if(rows, [](const MetricComparison* row) {
    return row->expected.metric == "warps_launched" && row->change != Change::kNone &&
           row->expected.value > 0 && row->now;
  });
  return found == rows.end() ? nullptr : *found;
}

// Such an access is as good as it was, however much more of it there is.
bool OnlyFollowsLaunch(const AccessPair& access, const MetricComparison* warps) {
  if (warps == nullptr || !access.before || !access.now) return false;
  const auto scales = [&](std::uint64_t Site::* count) {
    return ScalesWithLaunch((*access.before).*count, (*access.now).*count,
                            *warps->now / *warps->expected.value);
  };
  return std::ranges::all_of(std::array{&Site::requests, &Site::transactions, &Site::lines,
                                        &Site::lanes, &Site::collisions, &Site::host_requests},
                             scales);
}

double RiseOf(const AccessPair& access, const std::function<double(const Site&)>& amount) {
  return (access.now ? amount(*access.now) : 0) - (access.before ? amount(*access.before) : 0);
}

// What the access added to a row's count. It is 0 for a metric that is no sum over sites.
double RiseOfRow(const AccessPair& access, const MetricComparison& row, const Origin& origin) {
  const Metric* metric = FindMetric(row.expected.metric);
  const SiteFormula* formula = metric == nullptr ? nullptr : metric->FormulaOn(origin);
  if (formula == nullptr || metric->is_ratio()) return 0;
  return RiseOf(access, [&](const Site& site) -> double {
    return formula->traffic.Covers(site) ? formula->numerator(site) : 0;
  });
}

std::string HistoryOf(const AccessPair& access, const std::string& kernel) {
  if (!access.before) return "this access is new";
  const Site& was = *access.before;
  std::string cost = FormatCount(was.requests, "request");
  if (was.priced) {
    cost += fmt::format(", {:.1f} {}s each", 1.0 * was.transactions / was.requests,
                        TransactionNoun(access.sites.empty() ? was : access.sites.front()));
  }
  if (!access.now) {
    return fmt::format("{}  no longer has a {}, which was {}", ShortKernelName(kernel),
                       DescribeAccess(was), cost);
  }
  if (was.kind == Kind::kAtomic && was.lanes != 0)
    cost += fmt::format(", {:.1f} lanes each", 1.0 * was.lanes / was.requests);
  if (was.host_requests == 0 && access.now->host_requests != 0)
    return fmt::format("now reaches host memory, and was {}", cost);
  if (was.width == access.now->width) return "was " + cost;
  return fmt::format("was {} B wide, {}", was.width, cost);
}

// A line may have several accesses of one sort. The one whose waste is the whole rise is likelier
// to blame than the most wasteful.
SiteGroup LeadingGroup(const AccessPair& access, const Profile& kernel) {
  std::vector<SiteGroup> groups = GroupSites(kernel, access.sites);
  const double rise = RiseOf(access, &Site::transactions);
  const auto exact = std::ranges::find_if(groups, [&](const SiteGroup& group) {
    return rise > 0 &&
           (group.total.excess_transactions() == rise || group.total.transactions == rise);
  });
  return std::move(exact == groups.end() ? groups.front() : *exact);
}

// Whether each request of an access that stayed the same sort moved against its row's total.
bool OpposesRow(const AccessPair& access, const MetricComparison& row) {
  if (!access.before || !access.now || access.before->width != access.now->width) return false;
  const double rise_of_each =
      RiseOf(access, [](const Site& site) { return 1.0 * site.transactions / site.requests; });
  return CountsTransactions(row.expected.metric) && !row.breaks_bound() &&
         rise_of_each * row.rise() < 0;
}

// An access is worse if it added to a row that is worse, and better if it took from one that is
// better. Failing that, it may have gone against a row, in whose total others outweigh it.
std::optional<BlamedAccess> BlameAccess(const AccessPair& access, const RowPointers& rows,
                                        const KernelProfile& kernel) {
  using enum Change;
  for (const auto& [side, side_of_row] : {std::pair(kWorse, kWorse), std::pair(kBetter, kBetter),
                                          std::pair(kWorse, kBetter), std::pair(kBetter, kWorse)}) {
    BlamedAccess blamed{.is_worse = side == kWorse, .kernel = kernel.profile};
    for (const MetricComparison* row : rows) {
      if (row->change != side_of_row || !row->now) continue;
      const double rise = RiseOfRow(access, *row, kernel.profile.origin());
      const double agreement = rise * row->rise();
      if (side == side_of_row ? agreement <= 0 : agreement >= 0 || !OpposesRow(access, *row))
        continue;
      blamed.rows.push_back(row);
      if (blamed.metric != nullptr &&
          (CountsTransactions(blamed.metric->name) || !CountsTransactions(row->expected.metric))) {
        continue;
      }
      blamed.metric = FindMetric(row->expected.metric);
      blamed.rise = rise;
    }
    if (blamed.rows.empty()) continue;
    if (access.now) blamed.group = LeadingGroup(access, kernel.profile);
    blamed.history = HistoryOf(access, kernel.name);
    blamed.is_edited = access.is_edited;
    blamed.weight = std::max(std::abs(RiseOf(access, &Site::transactions)),
                             std::abs(RiseOf(access, &Site::requests))) +
                    std::abs(RiseOf(access, &Site::collisions));
    return blamed;
  }
  return std::nullopt;
}

std::string SummariseKernel(const KernelComparison& kernel, const RowPointers& rows) {
  if (kernel.is_new) return fmt::format("The kernel {} is new.", kernel.label);
  if (kernel.name.empty()) return fmt::format("The kernel {} no longer runs.", kernel.label);
  const MetricComparison* warps = ChangedWarps(rows);
  const std::string name = ShortKernelName(kernel.name);
  if (kernel.is_only_resized) {
    return fmt::format("Only the size of the launch changed: each warp of {} costs what it did.",
                       name);
  }
  if (warps == nullptr) return {};
  const std::string sizes = fmt::format(
      "from {} to {}", FormatCount(*warps->expected.value, "warp"), FormatNumber(*warps->now));
  if (warps->change == Change::kWorse && !warps->breaks_bound())
    return fmt::format("The grid of {} has collapsed, {}, and has no less to do.", name, sizes);
  return fmt::format("The size of the launch of {} changed too, {}.", name, sizes);
}

// Says why JudgeHiddenCosts could not tell better from worse.
void AddHiddenCosts(const KernelComparison& kernel, const RowPointers& rows,
                    std::vector<std::string>& sentences) {
  for (const MetricComparison* row : rows) {
    if (row->change != Change::kChanged || kernel.is_only_resized) continue;
    if (row->expected.metric == kUnpricedCopies) {
      sentences.push_back(fmt::format(
          "The set of copies in {} whose cost is known has changed, so {} cannot be compared.",
          ShortKernelName(kernel.name), kCopyWavefronts));
    } else if (row->expected.metric == kAtomicSectors) {
      sentences.push_back(
          fmt::format("The atomics of {} touch fewer sectors with no fewer lanes, which may now "
                      "collide. To tell, measure with Options().Counters({{\"{}\"}}).",
                      ShortKernelName(kernel.name), kAtomicCollisions));
    }
  }
}

// Whether a row of the whole work grew in step with a kernel that was only resized.
bool FollowsResizedKernel(const MetricComparison& row, std::span<const MetricComparison> rows,
                          std::span<const KernelComparison> kernels) {
  return row.now && row.expected.value &&
         std::ranges::any_of(kernels, [&](const KernelComparison& kernel) {
           const MetricComparison* warps = ChangedWarps(RowsOfKernel(rows, kernel));
           return kernel.is_only_resized && warps != nullptr &&
                  ScalesWithLaunch(*row.expected.value, *row.now,
                                   *warps->now / *warps->expected.value);
         });
}

}  // namespace

std::vector<BlamedAccess> BlameAccesses(std::span<const MetricComparison> rows,
                                        std::span<const KernelComparison> kernels,
                                        const Profile& profile, const SavedSources* sources) {
  std::vector<BlamedAccess> all;
  for (const KernelProfile& now : SplitByKernel(profile)) {
    const auto kernel = std::ranges::find(kernels, now.name, &KernelComparison::name);
    if (kernel == kernels.end() || !kernel->accesses) continue;
    const RowPointers its_rows = RowsOfKernel(rows, *kernel);
    const MetricComparison* warps = ChangedWarps(its_rows);
    for (const AccessPair& access : FindChangedAccesses(*kernel->accesses, now.profile, sources)) {
      if (OnlyFollowsLaunch(access, warps)) continue;
      if (auto blamed = BlameAccess(access, its_rows, now)) all.push_back(std::move(*blamed));
    }
  }
  std::ranges::stable_sort(all, std::greater(), [](const BlamedAccess& each) {
    const bool moves_sectors = each.group && each.group->total.space == Space::kGlobal &&
                               CountsTransactions(each.metric->name);
    return std::tuple(each.is_worse, each.group.has_value(), each.is_edited, moves_sectors,
                      each.weight);
  });
  return all;
}

bool IsTraced(const MetricComparison& row, std::span<const KernelComparison> kernels,
              std::span<const BlamedAccess> accesses) {
  if (NeedsAddresses(row.expected.metric)) {
    const std::optional<Kind> kind = ParseMetricPath(row.expected.metric).footprint();
    return kind && std::ranges::any_of(accesses, [&](const BlamedAccess& access) {
             return access.group && IsInFootprint(access.group->total, *kind) &&
                    access.is_worse == (row.change != Change::kBetter);
           });
  }
  const auto kernel = std::ranges::find(kernels, row.kernel, &KernelComparison::label);
  const Metric* metric = FindMetric(row.expected.metric);
  if (kernel == kernels.end() || metric == nullptr) return false;
  const bool is_sum =
      (metric->from_sites || metric->is_exact_with_addresses) && !metric->is_ratio();
  return is_sum && std::ranges::any_of(accesses, [&](const BlamedAccess& access) {
           return access.rows.front()->kernel == row.kernel &&
                  (!row.breaks_bound() || std::ranges::count(access.rows, &row) != 0);
         });
}

Profile ProfileOfKernel(const std::optional<std::string>& label,
                        std::span<const KernelComparison> kernels, const Profile& profile) {
  const auto kernel = std::ranges::find(kernels, label, &KernelComparison::label);
  if (kernel == kernels.end()) return profile;
  for (const KernelProfile& each : SplitByKernel(profile)) {
    if (each.name == kernel->name) return each.profile;
  }
  return {};
}

std::vector<std::string> SummariseChanges(std::span<const MetricComparison> rows,
                                          std::span<const KernelComparison> kernels) {
  const auto any = [&](Change change, bool (*is_of_sort)(std::string_view metric)) {
    return std::ranges::any_of(rows, [&](const MetricComparison& row) {
      return row.change == change && (is_of_sort == nullptr || is_of_sort(row.expected.metric));
    });
  };
  std::vector<std::string> sentences;
  if (any(Change::kWorse, nullptr) && any(Change::kBetter, nullptr))
    sentences.emplace_back("Some counts are better, and others are worse.");
  for (const KernelComparison& kernel : kernels) {
    const RowPointers its_rows = RowsOfKernel(rows, kernel);
    std::string sentence = SummariseKernel(kernel, its_rows);
    if (!sentence.empty()) sentences.push_back(std::move(sentence));
    AddHiddenCosts(kernel, its_rows, sentences);
  }
  if (std::ranges::any_of(rows, [&](const MetricComparison& row) {
        return row.change == Change::kWorse && row.expected.metric.starts_with("bytes_") &&
               !FollowsResizedKernel(row, rows, kernels);
      })) {
    sentences.emplace_back(
        "The work itself makes more copies or memsets. Keep the data on the device, or move them "
        "out of the measured function.");
  }
  if (any(Change::kWorse, [](std::string_view metric) { return metric.starts_with("host_"); })) {
    sentences.emplace_back(
        "Host memory is reached over the bus at each access. Allocate the data with cudaMalloc.");
  }
  if (any(Change::kChanged,
          [](std::string_view metric) { return IsFootprint(ParseMetricPath(metric).metric); })) {
    sentences.emplace_back(
        "A footprint has shrunk and its traffic has not, so its sectors are touched more often.");
  }
  if (any(Change::kChanged, IsRawCounterName))
    sentences.emplace_back("A raw counter has no known direction, so any change of one fails.");
  return sentences;
}

}  // namespace warpcheck::internal

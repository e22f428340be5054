#include "report/site_groups.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>

namespace warpcheck::internal {
namespace {

// How often a site's ideal must be doubled to reach its cost. Grouping by this keeps `a[i]` apart
// from `b[32 * i]` on one line, whose average would describe neither.
std::uint64_t WasteClass(const Site& site) {
  if (site.space == Space::kLocal || site.transactions <= site.ideal_transactions) return 0;
  const std::uint64_t ideal = std::max<std::uint64_t>(site.ideal_transactions, 1);
  return std::bit_width((site.transactions - 1) / ideal);
}

auto GroupKey(const Site& site, const Place& place) {
  std::vector<std::pair<std::string, int>> lines;
  lines.reserve(place.callers.size() + place.frames.size());
  for (const SourceLocation& frame : place.callers) lines.emplace_back(frame.file, frame.line);
  for (const SourceLocation& frame : place.frames) lines.emplace_back(frame.file, frame.line);
  return std::tuple(site.kernel, site.space, site.kind, site.mechanism, site.width,
                    WasteClass(site), std::move(lines), place.name);
}

std::pair<std::uint64_t, std::uint64_t> ExcessThenTotal(const Site& site) {
  return {site.excess_transactions(), site.transactions};
}

template <typename Rank>
void SortWorstFirst(std::vector<SiteGroup>& groups, const Rank& rank) {
  std::ranges::stable_sort(groups, std::greater(),
                           [&](const SiteGroup& group) { return rank(group.total); });
}

// The part of a metric that is due to the site's excess transactions.
std::uint64_t AmountDueToExcess(const Site& site, const SiteFormula& formula) {
  Site cured = site;
  cured.transactions = site.ideal_transactions;
  return formula.numerator(site) - formula.numerator(cured);
}

// The indices of one amount, or else of two, that make up the total. Empty if there are none.
std::vector<std::size_t> FindAmountsThatSumTo(const std::vector<double>& amounts, double total) {
  const auto whole = std::ranges::find(amounts, total);
  if (whole != amounts.end()) return {static_cast<std::size_t>(whole - amounts.begin())};
  std::map<double, std::size_t> earlier;
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    const auto rest = earlier.find(total - amounts[i]);
    if (rest != earlier.end()) return {rest->second, i};
    earlier.emplace(amounts[i], i);
  }
  return {};
}

std::vector<SiteGroup> Contributors(const Profile& profile, const SiteFormula& formula) {
  std::vector<Site> sites = profile.sites();
  std::erase_if(sites, [&](const Site& site) {
    return !formula.traffic.Covers(site) || formula.numerator(site) == 0;
  });
  std::vector<SiteGroup> groups = GroupSites(profile, sites);
  if (formula.denominator != nullptr) return groups;

  SortWorstFirst(groups, [&](const Site& site) {
    return std::pair(AmountDueToExcess(site, formula), formula.numerator(site));
  });
  return groups;
}

}  // namespace

std::vector<SiteGroup> GroupSites(const Profile& profile, std::span<const Site> sites) {
  std::vector<const Site*> worst_first;
  for (const Site& site : sites) worst_first.push_back(&site);
  std::ranges::stable_sort(worst_first, std::greater(),
                           [](const Site* site) { return ExcessThenTotal(*site); });

  std::vector<SiteGroup> groups;
  std::map<decltype(GroupKey({}, {})), std::size_t> indices;
  PlaceFinder places(profile.measurement());
  for (const Site* site : worst_first) {
    Place place = places.Of(site->kernel, site->stack);
    const auto [index, is_new] = indices.emplace(GroupKey(*site, place), groups.size());
    if (is_new) {
      groups.push_back({.total = *site, .instructions = 1, .place = std::move(place)});
      continue;
    }
    SiteGroup& group = groups[index->second];
    ++group.instructions;
    group.total.requests += site->requests;
    group.total.transactions += site->transactions;
    group.total.ideal_transactions += site->ideal_transactions;
    group.total.lines += site->lines;
    group.total.lanes += site->lanes;
    group.total.collisions += site->collisions;
    group.total.host_requests += site->host_requests;
    group.total.touched_sectors += site->touched_sectors;
    group.total.source_sectors += site->source_sectors;
    group.total.ideal_source_sectors += site->ideal_source_sectors;
    if (group.total.sized && site->sized) group.total.sized->Add(*site->sized);
  }
  SortWorstFirst(groups, ExcessThenTotal);
  return groups;
}

std::vector<SiteGroup> GroupSites(const Profile& profile) {
  return GroupSites(profile, profile.sites());
}

bool CountsTransactions(std::string_view metric) {
  return metric.ends_with("_transactions") && !metric.ends_with("_ideal_transactions");
}

std::vector<SiteGroup> Culprits(const Profile& profile, const SiteFormula& formula, double rise) {
  std::vector<SiteGroup> groups = Contributors(profile, formula);
  if (formula.denominator != nullptr || rise <= 0) return groups;

  std::vector<double> excesses;
  std::vector<double> shares;
  for (const SiteGroup& group : groups) {
    excesses.push_back(AmountDueToExcess(group.total, formula));
    shares.push_back(formula.numerator(group.total));
  }
  std::vector<std::size_t> parts = FindAmountsThatSumTo(excesses, rise);
  // A new instruction adds its whole share to the metric, so shares are tried next. They are not if
  // the rise equals the sum of all the excesses, which is then the likelier explanation.
  if (parts.empty() && std::reduce(excesses.begin(), excesses.end()) != rise) {
    parts = FindAmountsThatSumTo(shares, rise);
  }
  auto front = groups.begin();
  for (const std::size_t part : parts) {
    std::rotate(front++, groups.begin() + part, groups.begin() + part + 1);
  }
  return groups;
}

}  // namespace warpcheck::internal

// How a Profile and its parts print to a stream, and in GoogleTest's messages.

#include <algorithm>
#include <ostream>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/profile.h>

#include "core/catalogue.h"
#include "core/describe.h"
#include "core/kernel_name.h"
#include "core/simulated_metrics.h"
#include "core/text.h"
#include "report/buffer_text.h"
#include "report/site_groups.h"
#include "report/wording.h"

namespace warpcheck {
namespace internal {
namespace {

// Gives "transpose<float>", or "scan and 2 more kernels, after .Loads()".
std::string DescribeKernelsAndFilters(const Profile& profile) {
  const auto& kernels = profile.kernels();
  std::string text = kernels.empty() ? "no kernel" : ShortKernelName(kernels.front().name);
  if (kernels.size() > 1) text += " and " + FormatCount(kernels.size() - 1, "more kernel");
  const char* separator = ", after .";
  for (const std::string& filter : profile.measurement().filters) {
    text += std::exchange(separator, ".") + filter;
  }
  return text;
}

// Leaves out the metrics of traffic that the Profile has none of.
std::vector<TableRow> TableOfMetrics(const Profile& profile) {
  std::vector<TableRow> rows;
  for (const std::string& name : profile.Metrics()) {
    const Metric* metric = FindMetric(name);
    if (metric != nullptr && metric->from_sites &&
        std::ranges::none_of(profile.sites(), [&](const Site& site) {
          return metric->from_sites->traffic.Covers(site);
        })) {
      continue;
    }
    if (metric != nullptr && metric->metric_class == MetricClass::kLaunch && profile[name] == 0)
      continue;
    rows.push_back({name, FormatNumber(profile[name]), MetricUnit(name, profile.origin())});
  }
  const bool has_gaps = !profile.measurement().gaps.empty();
  if (profile.origin().from_documented_rules && !has_gaps) {
    for (const auto& [bytes, count] : profile.TransactionsBySize()) {
      rows.push_back({fmt::format("global, of {} B", bytes), FormatNumber(count), "transactions"});
    }
  }
  return rows;
}

std::vector<TableRow> TableOfSites(const Profile& profile) {
  std::vector<TableRow> rows = {{"kernel", "line", "access", "requests", "transactions", "ideal"}};
  for (const SiteGroup& group : GroupSites(profile)) {
    const Site& site = group.total;
    const bool has_ideal = site.priced && site.space != Space::kLocal;
    rows.push_back({ShortKernelName(site.kernel), group.place.name, DescribeAccess(site),
                    FormatNumber(site.requests), site.priced ? FormatNumber(site.transactions) : "",
                    has_ideal ? FormatNumber(site.ideal_transactions) : ""});
  }
  return rows;
}

constexpr std::string_view kEmptyProfile = "an empty Profile";

}  // namespace
}  // namespace internal

std::ostream& operator<<(std::ostream& out, Space space) { return out << Name(space); }

std::ostream& operator<<(std::ostream& out, Kind kind) { return out << Name(kind); }

std::ostream& operator<<(std::ostream& out, Mechanism mechanism) { return out << Name(mechanism); }

std::ostream& operator<<(std::ostream& out, const Site& site) {
  return out << internal::DescribeSite(site);
}

std::ostream& operator<<(std::ostream& out, const Profile& profile) {
  if (!profile.measured()) return out << internal::kEmptyProfile << '\n';
  out << "Profile of " << internal::DescribeKernelsAndFilters(profile) << " ("
      << internal::Describe(profile.origin()) << ")\n";
  out << internal::FormatColumns(internal::TableOfMetrics(profile), "<><");
  if (!profile.measurement().buffers.empty()) {
    out << '\n' << internal::FormatColumns(internal::TableOfBuffers(profile), "<>>>>>");
  }
  if (!profile.sites().empty()) {
    out << '\n';
    out << internal::FormatColumns(internal::TableOfSites(profile), "<<<>>>");
  }
  for (const std::string& gap : internal::DescribeGaps(profile.measurement())) {
    out << "  " << gap << '\n';
  }
  if (const auto& machine = profile.measurement().simulated_machine) {
    out << "  The caches were simulated for " << internal::Describe(*machine) << ".\n";
  }
  for (const std::string& warning : profile.measurement().warnings) {
    out << "  warning: " << warning << '\n';
  }
  return out;
}

void PrintTo(const Profile& profile, std::ostream* out) {
  if (profile.measured()) {
    *out << "a " << profile.backend() << " Profile of "
         << internal::DescribeKernelsAndFilters(profile);
  } else {
    *out << internal::kEmptyProfile;
  }
}

}  // namespace warpcheck

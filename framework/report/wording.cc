#include "report/wording.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/buffer_metrics.h"
#include "core/catalogue.h"
#include "core/kernel_name.h"
#include "core/simulated_metrics.h"
#include "core/text.h"
#include "report/places.h"
#include "report/site_groups.h"

namespace warpcheck::internal {
namespace {

std::string DescribeCost(const Site& site) {
  std::string text = FormatCount(site.requests, "request");
  if (site.requests == 0 || !site.priced) return text;
  const auto each = [&](double total) { return fmt::format("{:.1f}", total / site.requests); };
  if (site.kind == Kind::kAtomic && site.lanes != 0) {
    text += fmt::format("  {} lanes each", each(site.lanes));
  }
  const std::string actual = each(site.transactions);
  text += fmt::format("  {} {}s each", actual, TransactionNoun(site));
  if (site.space == Space::kLocal) return text;  // Ideally there would be no such access.

  const std::string ideal = each(site.ideal_transactions);
  text += ", ideal " + ideal;
  if (actual == ideal && site.excess_transactions() > 0) {
    text += fmt::format(" ({} excess in all)", FormatNumber(site.excess_transactions()));
  }
  return text;
}

std::string CountOfInstructions(int instructions) {
  return instructions > 1 ? fmt::format(" ({} instructions)", instructions) : "";
}

std::string DescribeKind(Space space, Kind kind, Mechanism mechanism) {
  switch (mechanism) {
    case Mechanism::kPlain:
      return fmt::format("{} {}", Name(space), Name(kind));
    case Mechanism::kAsyncCopy:
      return fmt::format("{} {} of cp.async", Name(space), Name(kind));
    case Mechanism::kWgmma:
      return "wgmma operands";
    case Mechanism::kTexture:
      return "texture fetch";
    case Mechanism::kRemoteShared:
      return fmt::format("remote shared {}", Name(kind));
    default:
      return fmt::format("{} {}", Name(mechanism), Name(kind));
  }
}

}  // namespace

std::string FormatExactly(double value) {
  const bool fits = std::round(value * 1000) / 1000 == value;
  return fits ? FormatNumber(value) : fmt::format("{}", value);
}

std::string MetricUnit(std::string_view metric, const Origin& origin) {
  constexpr std::string_view kSectors = "sectors";
  const Metric* row = FindMetric(ParseMetricPath(metric).metric);
  std::string unit(row == nullptr ? "" : row->unit);
  if (origin.from_documented_rules && unit.starts_with(kSectors) && !row->from_footprint) {
    unit.replace(0, kSectors.size(), "transactions");
  }
  return unit;
}

std::string FormatMetric(std::string_view metric, double value, const Origin& origin) {
  std::string unit = MetricUnit(metric, origin);
  if (unit.empty() || unit == "%") return FormatExactly(value) + unit;
  if (value == 1) {
    const std::size_t noun_end = std::min(unit.find(' '), unit.size());
    const std::size_t ending = unit.ends_with("ches") ? 2 : 1;
    unit.erase(noun_end - ending, ending);
  }
  return fmt::format("{} {}{}", FormatExactly(value),
                     IsSimulated(metric, origin) ? "simulated " : "", unit);
}

std::string TransactionNoun(const Site& site) {
  if (site.space == Space::kShared) return "wavefront";
  if (site.mechanism == Mechanism::kConstant) return "lookup";
  return site.sized ? "transaction" : "sector";
}

std::string QuoteSource(std::string_view line) {
  constexpr std::size_t kLongestQuote = 160;
  return Abridge(Trim(line), kLongestQuote);
}

std::string FormatLocation(const SourceLocation& location) {
  return location.line == 0 ? location.file : fmt::format("{}:{}", location.file, location.line);
}

std::string DescribeAccess(const Site& site) {
  const std::string kind = DescribeKind(site.space, site.kind, site.mechanism);
  return site.priced && site.width != 0 ? fmt::format("{}, {} B", kind, site.width) : kind;
}

std::vector<std::string> DescribeGaps(const Measurement& measurement) {
  struct GapRow {
    std::string subject;
    std::string_view cause;
    int instructions = 0;  // Zero for traffic that is known only of a whole kernel.
  };
  std::vector<GapRow> rows;
  PlaceFinder places(measurement);
  for (const Gap& gap : measurement.gaps) {
    std::string subject =
        fmt::format("{} {}s of {}", Name(gap.space), Name(gap.kind), ShortKernelName(gap.kernel));
    if (!gap.stack.empty()) subject += " at " + places.Of(gap.kernel, gap.stack).name;
    auto row = std::ranges::find_if(rows, [&](const GapRow& each) {
      return each.subject == subject && each.cause == gap.cause;
    });
    if (row == rows.end()) row = rows.insert(row, {.subject = subject, .cause = gap.cause});
    if (!gap.stack.empty()) ++row->instructions;
  }
  std::vector<std::string> lines;
  lines.reserve(rows.size());
  for (const GapRow& row : rows) {
    lines.push_back(fmt::format("not counted: {}{}, from {}", row.subject,
                                CountOfInstructions(row.instructions), row.cause));
  }
  return lines;
}

std::string DescribeGroup(const SiteGroup& group) {
  const Site& site = group.total;
  return fmt::format("{}  {}  {}{}  {}", ShortKernelName(site.kernel), group.place.name,
                     DescribeAccess(site), CountOfInstructions(group.instructions),
                     DescribeCost(site));
}

std::string DescribeSite(const Site& site) {
  return DescribeGroup({.total = site, .instructions = 1, .place = PlaceAlone(site.stack)});
}

std::string FormatColumns(const std::vector<TableRow>& rows, std::string_view alignments) {
  std::vector<std::size_t> widths(alignments.size());
  for (const TableRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const TableRow& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      line += "  " + (alignments[i] == '<' ? row[i] + padding : padding + row[i]);
    }
    table += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return table;
}

}  // namespace warpcheck::internal

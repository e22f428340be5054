// The phrases that explanations, tables and reports have in common.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/measurement.h>

namespace warpcheck::internal {

struct SiteGroup;

// Like FormatNumber, but with every digit where three decimals would hide a difference.
std::string FormatExactly(double value);

// The metric's unit in the catalogue, with "transactions" for "sectors" on the old GPUs whose
// transactions come in several sizes. It is empty for a raw counter.
std::string MetricUnit(std::string_view metric, const Origin& origin);

// A value with its metric's unit: "8,192 sectors", "1 request", "12.5%".
std::string FormatMetric(std::string_view metric, double value, const Origin& origin);

// What the site's transactions are called: "sector", "wavefront", or "transaction" where they come
// in several sizes.
std::string TransactionNoun(const Site& site);

// Trims a line of source, and abridges it if it is too long for a message.
std::string QuoteSource(std::string_view line);

// Gives "expectations/sm_90.toml:12", or the file alone if the line is 0.
std::string FormatLocation(const SourceLocation& location);

// Gives "shared load, 4 B", or "TMA store".
std::string DescribeAccess(const Site& site);

// Gives a row for each line that has a gap, however many instructions it has:
// "not counted: global loads of blur at blur.cu:12 (4 instructions), from bulk copies".
std::vector<std::string> DescribeGaps(const Measurement& measurement);

// Describes the instructions of a group on one line.
std::string DescribeGroup(const SiteGroup& group);

// Does the same for a site alone. This resolves its stack.
std::string DescribeSite(const Site& site);

using TableRow = std::vector<std::string>;

// A table whose lines start with two spaces and end in a newline. `alignments` has a '<' or a '>'
// for each column.
std::string FormatColumns(const std::vector<TableRow>& rows, std::string_view alignments);

}  // namespace warpcheck::internal

// The format `text`, for a terminal: each entry that needs attention in full, and a line for each
// other.

#include <fmt/core.h>

#include "cli/formats/formats.h"
#include "core/text.h"
#include "report/wording.h"

namespace warpcheck::internal::cli {
namespace {

Colour ColourOf(Status status) {
  if (IsFailure(status)) return Colour::kRed;
  if (status == Status::kImproved) return Colour::kGreen;
  return status < Status::kUnchanged ? Colour::kYellow : Colour::kFaint;
}

std::string TextLine(std::string_view text, int indent = 2) {
  return text.empty() ? "" : fmt::format("{:{}}{}\n", "", indent, Printable(text));
}

std::string EntryTitle(const ReportEntry& entry, const Palette& palette) {
  const std::string name = Printable(entry.name);
  return fmt::format("{}  {}  ({})",
                     palette.Paint(ColourOf(entry.status), fmt::format("{:9}", Name(entry.status))),
                     NeedsAttention(entry) ? palette.Paint(Colour::kBold, name) : name,
                     Printable(entry.origin));
}

std::string EntryDetails(const Report& report, const ReportEntry& entry) {
  std::string text;
  if (!entry.baseline.file.empty()) {
    text += TextLine(fmt::format("{}: {}", report.before_heading, FormatLocation(entry.baseline)));
  }
  std::vector<TableRow> table = {{"metric", report.before_heading, report.now_heading, "change"}};
  for (const MetricRow& row : Differences(entry)) {
    table.push_back({Printable(row.Title()), row.before_text, row.now_text, row.change_text});
  }
  text += table.size() > 1 ? FormatColumns(table, "<>><") : TextLine(DescribeTraffic(entry));
  for (const std::string& line : DescribeFootprints(entry)) text += TextLine(line);
  for (const Blame& blame : BlameLines(entry)) {
    text += TextLine(blame.site, 4) + TextLine(blame.quote, 8) + TextLine(blame.history, 4) +
            TextLine(blame.cure, 4);
  }
  for (const std::string& note : entry.notes) text += TextLine(note);
  return text;
}

}  // namespace

std::string ToText(const Report& report, const FormatOptions& options) {
  const Palette& palette = options.palette;
  std::string text;
  for (const ReportEntry& entry : report.entries) {
    if (NeedsAttention(entry)) {
      text += fmt::format("{}\n{}\n", EntryTitle(entry, palette), EntryDetails(report, entry));
    } else if (entry.profile.measured()) {
      text += fmt::format("{}  {}\n", EntryTitle(entry, palette), DescribeTraffic(entry));
      for (const std::string& line : DescribeFootprints(entry)) text += TextLine(line);
      for (const std::string& note : entry.notes) text += TextLine(note);
    }
  }
  if (!text.empty() && !text.ends_with("\n\n")) text += '\n';
  for (const NotRun& each : report.not_run) {
    text += fmt::format("{}  {}  ({})  {}\n", palette.Paint(Colour::kYellow, "not run  "),
                        Printable(each.subject), Printable(each.origin),
                        FormatCount(each.tests.size(), "test"));
    for (const std::string& test : each.tests) text += TextLine(test);
    text += '\n';
  }
  return text + palette.Paint(Colour::kBold, Printable(report.Headline())) + '\n';
}

}  // namespace warpcheck::internal::cli

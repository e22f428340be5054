// The format `markdown`, for a pull request's comment or a job's summary. To stay within the length
// that GitHub takes, it leaves out the least grave entries, and says so.

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/core.h>

#include "cli/formats/formats.h"
#include "core/text.h"
#include "report/wording.h"

namespace warpcheck::internal::cli {
namespace {

// GitHub takes 65,536 characters in a comment. The rest is room for the user's own.
constexpr std::size_t kLongestMarkdown = 60'000;
constexpr std::size_t kLongestText = 1000;

std::string OneLine(std::string_view text) { return Abridge(Printable(text), kLongestText); }

// Escapes with HTML entities. They work in headings, tables and HTML alike, which backslashes and
// backticks do not.
std::string EscapeMarkdown(std::string_view raw) {
  constexpr std::string_view kMarkup = "\\`*_~[]|$#@!";
  const std::string text = OneLine(raw);
  const auto is_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool joins_words = letter == '_' && is_word(i - 1) && is_word(i + 1);
    if (letter == '<' || letter == '>' || letter == '&') {
      escaped += letter == '&' ? "&amp;" : (letter == '<' ? "&lt;" : "&gt;");
    } else if (kMarkup.find(letter) != std::string_view::npos && !joins_words) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

// Set as code, a name also cannot become an @mention or a link.
std::string InlineCode(std::string_view text) {
  const bool is_plain = !text.empty() && text.find_first_of("`|<>&\\") == std::string_view::npos;
  return is_plain ? fmt::format("`{}`", OneLine(text))
                  : fmt::format("<code>{}</code>", EscapeMarkdown(text));
}

std::string EntrySection(const Report& report, const ReportEntry& entry) {
  std::string text = fmt::format("\n### {} {}\n\n{}", InlineCode(entry.name), Name(entry.status),
                                 InlineCode(entry.origin));
  if (!entry.baseline.file.empty())
    text += " against " + InlineCode(FormatLocation(entry.baseline));
  text += "\n";
  const std::vector<MetricRow> rows = Differences(entry);
  if (!rows.empty()) {
    text += fmt::format("\n| metric | {} | {} | change |\n|---|--:|--:|--:|\n",
                        report.before_heading, report.now_heading);
  } else if (entry.profile.measured()) {
    text += fmt::format("\n{}\n", DescribeTraffic(entry));
  }
  for (const MetricRow& row : rows) {
    const bool is_bold = row.status == Status::kRegressed && !row.change_text.empty();
    text += fmt::format("| {1} | {2} | {3} | {0}{4}{0} |\n", is_bold ? "**" : "",
                        InlineCode(row.Title()), row.before_text, row.now_text, row.change_text);
  }
  const char* separator = "\nThe work ";
  for (const std::string& line : DescribeFootprints(entry))
    text += std::exchange(separator, "It ") + EscapeMarkdown(line) + ".\n";
  for (const Blame& blame : BlameLines(entry)) {
    text += "\n- " + InlineCode(blame.site);
    if (!blame.quote.empty()) text += "<br>" + InlineCode(blame.quote);
    if (!blame.history.empty()) text += "<br>" + EscapeMarkdown(blame.history);
    if (!blame.cure.empty()) text += "<br>" + EscapeMarkdown(blame.cure);
    text += "\n";
  }
  for (const std::string& note : entry.notes) text += fmt::format("\n> {}\n", EscapeMarkdown(note));
  return text;
}

std::string ListRow(const ReportEntry& entry) {
  std::string traffic = DescribeTraffic(entry);
  for (const std::string& line : DescribeFootprints(entry))
    traffic += "<br>" + EscapeMarkdown(line);
  for (const std::string& note : entry.notes) traffic += "<br>" + EscapeMarkdown(note);
  return fmt::format("| {} | {} | {} | {} |\n", InlineCode(entry.name), InlineCode(entry.origin),
                     Name(entry.status), traffic);
}

// This list stops at a tenth of the whole length, to leave most of the room to the entries.
std::string NotRunList(const Report& report) {
  std::string text;
  for (const NotRun& each : report.not_run) {
    if (text.size() > kLongestMarkdown / 10)
      return text + "\nMore tests did not run. The text format has them all.\n";
    text += fmt::format("\n{} on {}: {}\n", InlineCode(each.subject), InlineCode(each.origin),
                        EscapeMarkdown(each.Summary()));
  }
  return text;
}

}  // namespace

std::string ToMarkdown(const Report& report, const FormatOptions&) {
  constexpr std::size_t kRoomForFrame = 400;
  std::string text =
      fmt::format("## warpcheck: {}\n", EscapeMarkdown(report.Headline())) + NotRunList(report);
  std::string list;
  std::size_t left_out = 0;
  for (const ReportEntry& entry : report.entries) {
    if (!NeedsAttention(entry) && !entry.profile.measured()) continue;
    if (left_out == 0) {
      const std::string part = NeedsAttention(entry) ? EntrySection(report, entry) : ListRow(entry);
      if (text.size() + list.size() + part.size() + kRoomForFrame <= kLongestMarkdown) {
        (NeedsAttention(entry) ? text : list) += part;
        continue;
      }
    }
    ++left_out;
  }
  if (!list.empty()) {
    text += fmt::format(
        "\n<details><summary>Tests that need no attention</summary>\n\n"
        "| test | backend | status | traffic |\n|---|---|---|---|\n{}\n</details>\n",
        list);
  }
  if (left_out > 0) {
    text += fmt::format("\nThere was no room for {} more. The text format has them all.\n",
                        FormatNumber(left_out));
  }
  return text;
}

}  // namespace warpcheck::internal::cli

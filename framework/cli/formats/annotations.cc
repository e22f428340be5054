// The format `github`: workflow commands, which GitHub Actions shows on the source lines. Entries
// that mark one line share an annotation, and the gravest come first. If there are too many, the
// last one counts the rest.

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "cli/formats/formats.h"
#include "core/text.h"

namespace warpcheck::internal::cli {
namespace {

// GitHub shows no more than this from one step.
constexpr std::size_t kMostAnnotations = 10;

// The characters that must be encoded. GitHub's runner decodes no others.
constexpr std::string_view kReservedInMessage = "%\r\n";
constexpr std::string_view kReservedInProperty = "%\r\n:,";

std::string PercentEncode(std::string_view text, std::string_view reserved) {
  std::string encoded;
  for (const char letter : text) {
    if (reserved.find(letter) == std::string_view::npos) {
      encoded += letter;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<int>(letter));
    }
  }
  return encoded;
}

bool IsInRepository(const SourceLocation& location) {
  return location.line > 0 && !location.file.empty() && !location.file.starts_with('/');
}

bool IsError(const ReportEntry& entry) { return entry.fails_test || entry.is_failure(); }

// The properties that put an annotation on a line. Empty if none lies in the repository.
std::string PlaceProperties(const ReportEntry& entry, const SourceLocation& wanted) {
  for (const SourceLocation* location : {&wanted, &entry.baseline, &entry.test}) {
    if (!IsInRepository(*location)) continue;
    return fmt::format("file={},line={},", PercentEncode(location->file, kReservedInProperty),
                       location->line);
  }
  return {};
}

std::string WorkflowCommand(std::string_view level, std::string_view place, std::string_view title,
                            std::string_view message) {
  return fmt::format("::{} {}title={}::{}\n", level, place,
                     PercentEncode(title, kReservedInProperty),
                     PercentEncode(message, kReservedInMessage));
}

std::string NameAndOrigin(const ReportEntry& entry) {
  return fmt::format("{} ({})", entry.name, entry.origin);
}

std::string SummariseEntry(const ReportEntry& entry) {
  std::string text = NameAndOrigin(entry);
  for (const MetricRow& row : Differences(entry)) {
    text += fmt::format("\n{}: {}, now {}", row.Title(), row.before_text, row.now_text);
    if (!row.change_text.empty()) text += ": " + row.change_text;
  }
  for (const std::string& note : entry.notes) text += "\n" + note;
  return text;
}

// All the entries that mark one line for one reason.
struct Annotation {
  std::string place;
  std::vector<const ReportEntry*> entries;  // The gravest first. It alone is explained.
  std::string blame;                        // Its accesses on this line, and their cures.
  bool is_chief = false;                    // Whether any entry blames this line before all others.
};

std::vector<const ReportEntry*> GravestFirst(const Report& report) {
  std::multimap<std::tuple<bool, Status, double>, const ReportEntry*> ranked;
  for (const ReportEntry& entry : report.entries) {
    if (NeedsAttention(entry))
      ranked.emplace(std::tuple(!IsError(entry), entry.status, -RegressionFactor(entry)), &entry);
  }
  std::vector<const ReportEntry*> entries;
  entries.reserve(ranked.size());
  for (const auto& [rank, entry] : ranked) entries.push_back(entry);
  return entries;
}

std::vector<Annotation> MergeByLine(const std::vector<const ReportEntry*>& entries) {
  std::vector<Annotation> annotations;
  // By place, level, status, and the cause of a failure.
  std::map<std::tuple<std::string, bool, Status, std::vector<std::string>>, std::size_t> indices;
  for (const ReportEntry* entry : entries) {
    std::vector<Blame> lines = BlameLines(*entry);
    if (lines.empty()) lines.emplace_back();
    const auto cause = entry->status == Status::kFailed ? entry->notes : std::vector<std::string>();
    for (const Blame& line : lines) {
      const std::string place = PlaceProperties(*entry, line.location);
      const auto [index, is_new] =
          indices.try_emplace({place, IsError(*entry), entry->status, cause}, annotations.size());
      if (is_new) annotations.push_back({.place = place, .entries = {entry}});
      Annotation& annotation = annotations[index->second];
      annotation.is_chief |= &line == &lines.front();
      if (annotation.entries.back() != entry) annotation.entries.push_back(entry);
      if (annotation.entries.front() != entry) continue;
      for (const std::string* text : {&line.site, &line.history, &line.cure}) {
        if (!text->empty()) annotation.blame += "\n" + *text;
      }
    }
  }
  // One test's further lines must not take the room of another test's first.
  std::ranges::stable_sort(annotations, {}, [](const Annotation& each) {
    const ReportEntry& entry = *each.entries.front();
    return std::tuple(!IsError(entry), !IsFailure(entry.status), !each.is_chief);
  });
  return annotations;
}

std::string RenderAnnotation(const Annotation& annotation) {
  const ReportEntry& gravest = *annotation.entries.front();
  std::vector<std::string> others;
  for (const ReportEntry* entry : annotation.entries) {
    if (entry != &gravest) others.push_back(NameAndOrigin(*entry));
  }
  std::string subject = gravest.name;
  std::string message = SummariseEntry(gravest) + annotation.blame;
  if (!others.empty()) {
    subject += fmt::format(" and {} more", FormatNumber(others.size()));
    message += fmt::format("\nAlso {} here: {}.", Name(gravest.status), ListSome(others));
  }
  return WorkflowCommand(IsError(gravest) ? "error" : "notice", annotation.place,
                         fmt::format("{} {}", subject, Name(gravest.status)), message);
}

}  // namespace

std::string ToAnnotations(const Report& report, const FormatOptions&) {
  const std::vector<Annotation> annotations = MergeByLine(GravestFirst(report));
  const std::size_t shown =
      annotations.size() <= kMostAnnotations ? annotations.size() : kMostAnnotations - 1;
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) text += RenderAnnotation(annotations[i]);
  if (shown == annotations.size()) return text;
  return text + WorkflowCommand(
                    IsError(*annotations[shown].entries.front()) ? "error" : "notice", "",
                    fmt::format("{} more annotations", FormatNumber(annotations.size() - shown)),
                    fmt::format("GitHub has no room for them. The other formats of warpcheck "
                                "report have every test: {}.",
                                report.Headline()));
}

}  // namespace warpcheck::internal::cli

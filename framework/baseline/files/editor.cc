#include "baseline/files/editor.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "baseline/files/entry_text.h"
#include "baseline/files/toml_text.h"
#include "core/buffer_metrics.h"
#include "core/text.h"

namespace warpcheck::internal {
namespace {

using Statements = std::vector<const TomlStatement*>;
using KeyPath = std::vector<std::string_view>;

KeyPath Extended(KeyPath path, std::string_view key) {
  path.push_back(key);
  return path;
}

const TomlStatement* FindAssignment(const Statements& statements, const KeyPath& path) {
  const auto found = std::ranges::find_if(statements, [&](const TomlStatement* each) {
    return !each->is_header && std::ranges::equal(each->path, path);
  });
  return found == statements.end() ? nullptr : *found;
}

bool BelongsToEntry(const TomlStatement& statement) {
  return statement.path.size() > 1 && statement.path[0] == "tests";
}

// Whether two lists have the same metrics, and `are_alike` holds for each.
template <typename Compare>
bool ListsMatch(const ExpectationList& a, const ExpectationList& b, const Compare& are_alike) {
  return a.expectations.size() == b.expectations.size() &&
         std::ranges::all_of(a.expectations, [&](const Expectation& each) {
           const Expectation* other = b.Find(each.metric);
           return other != nullptr && are_alike(each, *other);
         });
}

// Whether one entry can be made into the other by changing values and tolerances in place.
bool HaveSameShape(const BaselineEntry& old, const BaselineEntry& entry) {
  const auto are_alike = [](const Expectation& a, const Expectation& b) {
    return a.value.has_value() == b.value.has_value() && a.min == b.min && a.max == b.max &&
           (b.tolerance || !a.tolerance);
  };
  return ListsMatch(old, entry, are_alike) && old.kernels.size() == entry.kernels.size() &&
         std::ranges::all_of(old.kernels, [&](const KernelEntry& kernel) {
           const KernelEntry* other = entry.FindKernel(kernel.label);
           return other != nullptr && ListsMatch(kernel, *other, are_alike) &&
                  (kernel.accesses_line != 0 || other->accesses.empty());
         });
}

bool EntriesMeanTheSame(const BaselineEntry& a, const BaselineEntry& b) {
  return ListsMatch(a, b, MeansTheSame) && a.kernels.size() == b.kernels.size() &&
         std::ranges::all_of(a.kernels, [&](const KernelEntry& kernel) {
           const KernelEntry* other = b.FindKernel(kernel.label);
           return other != nullptr && ListsMatch(kernel, *other, MeansTheSame) &&
                  kernel.accesses == other->accesses;
         });
}

// The expectation that a statement on this line gives the whole of, if there is one.
const Expectation* ExpectationOf(const TomlStatement& statement, int line,
                                 const BaselineEntry& entry) {
  if (statement.is_header || statement.begin != statement.last_key) return nullptr;
  const auto on_line = [&](const ExpectationList& list) {
    const Expectation* found = list.Find(statement.path.back());
    return found != nullptr && found->location.line == line ? found : nullptr;
  };
  for (const KernelEntry& kernel : entry.kernels) {
    if (const Expectation* found = on_line(kernel)) return found;
  }
  return on_line(entry);
}

// Collects changes by their positions in the old text, and applies them all at once in Finish. The
// text must be a valid expectation file, and must outlive the editor.
class TextEditor {
 public:
  explicit TextEditor(std::string_view text) : text_(text), statements_(FindStatements(text)) {
    const std::size_t first_break = text.find('\n');
    if (first_break != text.npos && text.substr(0, first_break).ends_with('\r')) newline_ = "\r\n";
    for (const TomlStatement& each : statements_) {
      (BelongsToEntry(each) ? entries_[each.path[1]] : others_).push_back(&each);
      const bool opens_entry = BelongsToEntry(each) && each.is_header && each.path.size() == 2;
      if (opens_entry) headers_.push_back(&each);
    }
    if (!std::ranges::is_sorted(headers_, {}, KeyOf)) headers_.clear();
    inline_tests_ = FindAssignment(others_, {"tests"});
  }

  void SetFormat(int format) {
    if (const TomlStatement* old = FindAssignment(others_, {"format"}))
      return Replace(*old, TomlNumber(format));
    const std::string line = fmt::format("format = {}{}", format, newline_);
    if (statements_.empty()) {
      AppendBlock(line);
    } else {
      Insert(CommentsBegin(statements_.front()), line + newline_);
    }
  }

  // Brings the [recorded] table up to date, or adds one if the file has none and `may_add`. `noted`
  // is what the file records now, and the result is what it will record.
  RecordingConditions RecordConditions(const RecordingConditions& conditions,
                                       RecordingConditions noted, bool may_add) {
    const TomlStatement* last_note = nullptr;
    for (const TomlStatement* each : others_) {
      if (each->path[0] == "recorded") last_note = each;
    }
    const bool starts_table = may_add && last_note == nullptr;
    std::string lines;
    // Returns whether the file will have the key.
    const auto set = [&](std::string_view key, const std::string& value, bool adds) {
      const std::string assignment = fmt::format("{} = {}", key, value);
      if (const TomlStatement* old = FindAssignment(others_, {"recorded", key})) {
        Replace(*old, value);
      } else if (!adds) {
        return false;
      } else if (last_note != nullptr) {
        AddToTable(*last_note, assignment);
      } else {
        lines += assignment + newline_;
      }
      return true;
    };
    if (!conditions.compiler.empty() && conditions.compiler != noted.compiler &&
        set("cuda_compiler", TomlString(conditions.compiler), starts_table)) {
      noted.compiler = conditions.compiler;
    }
    if (conditions.sm_count > 0 && conditions.sm_count != noted.sm_count &&
        set("sm_count", TomlNumber(conditions.sm_count), starts_table)) {
      noted.sm_count = conditions.sm_count;
    }
    if (conditions.guard && !noted.guard) noted.guard = set("guard", "true", /*adds=*/true);
    if (!lines.empty()) AppendBlock("[recorded]" + newline_ + lines);
    return noted;
  }

  void SetEntries(const ExpectationFile& file, const NewEntries& entries) {
    const auto is_reshaped = [&](const NewEntries::value_type& entry) {
      const BaselineEntry* old = file.Find(entry.first);
      return old != nullptr && !HaveSameShape(*old, entry.second);
    };
    if (inline_tests_ != nullptr && std::ranges::any_of(entries, is_reshaped)) {
      std::set<std::string> keys;
      for (const auto& [key, entry] : entries) keys.insert(key);
      return RewriteInlineTests(keys, entries);
    }
    for (const NewEntries::value_type& each : entries) {
      const auto& [key, entry] = each;
      if (file.Find(key) == nullptr) {
        AddEntry(key, entry, {});
      } else if (is_reshaped(each)) {
        RewriteEntry(key, *file.Find(key), entry);
      } else {
        SetValues(key, *file.Find(key), entry);
      }
    }
  }

  void Remove(const std::set<std::string>& keys) {
    if (inline_tests_ != nullptr) return RewriteInlineTests(keys, {});
    for (const TomlStatement& each : statements_) {
      if (!BelongsToEntry(each) || !keys.contains(each.path[1]) || each.braces != 0) continue;
      const std::size_t begin = CommentsBegin(each);
      splices_.push_back({each.is_header ? ExtendUp(begin, IsBlank) : begin, NextLine(each.end)});
    }
  }

  std::string Finish() && {
    std::ranges::stable_sort(splices_, {},
                             [](const Splice& each) { return std::tie(each.begin, each.end); });
    std::string result;
    std::size_t at = 0;
    for (const Splice& splice : splices_) {
      result.append(Between(at, splice.begin)).append(splice.text);
      at = splice.end;
    }
    result += text_.substr(at);
    for (const std::string& block : appended_) {
      if (result.size() > ByteOrderMarkLength(result)) {
        if (!result.ends_with('\n')) result += newline_;
        if (!result.ends_with('\n' + newline_)) result += newline_;
      }
      result += block;
    }
    return result;
  }

 private:
  // Replaces the bytes from `begin` to `end` of the old text.
  struct Splice {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::string text;
  };

  static const std::string& KeyOf(const TomlStatement* statement) { return statement->path[1]; }
  static bool IsBlank(std::string_view line) { return line.empty(); }
  static bool IsComment(std::string_view line) { return line.starts_with('#'); }

  // `path` leads to a metric, which is spelt as a plain number or as a table that has a `value`.
  void SetValue(const Statements& entry, const KeyPath& path, const Expectation& old,
                const Expectation& expected) {
    const TomlStatement* field = FindAssignment(entry, Extended(path, "value"));
    if (field == nullptr) return Replace(*FindAssignment(entry, path), SpellExpectation(expected));
    Replace(*field, TomlNumber(expected.value.value()));
    if (expected.tolerance == old.tolerance) return;
    const std::string tolerance = SpellTolerance(expected.tolerance.value());
    if (const TomlStatement* written = FindAssignment(entry, Extended(path, "tolerance"))) {
      Replace(*written, tolerance);
    } else {
      AddSibling(*field, "tolerance = " + tolerance);
    }
  }

  void SetValuesOfList(const Statements& entry, const KeyPath& table, const ExpectationList& old,
                       const ExpectationList& list) {
    for (const Expectation& expected : list.expectations) {
      const Expectation& was = *old.Find(expected.metric);
      if (MeansTheSame(was, expected)) continue;
      if (const MetricPath path = ParseMetricPath(expected.metric); path.is_of_buffer()) {
        SetValue(entry, {table[0], table[1], "buffers", path.buffer, path.metric}, was, expected);
        continue;
      }
      const KeyPath in_launch = Extended(Extended(table, "launch"), expected.metric);
      const bool is_in_launch = FindAssignment(entry, in_launch) != nullptr ||
                                FindAssignment(entry, Extended(in_launch, "value")) != nullptr;
      SetValue(entry, is_in_launch ? in_launch : Extended(table, expected.metric), was, expected);
    }
  }

  void SetValues(const std::string& key, const BaselineEntry& old, const BaselineEntry& entry) {
    const Statements& statements = entries_.at(key);
    SetValuesOfList(statements, {"tests", key}, old, entry);
    for (const KernelEntry& kernel : entry.kernels) {
      const KernelEntry& was = *old.FindKernel(kernel.label);
      const KeyPath table =
          entry.is_flat() ? KeyPath{"tests", key} : KeyPath{"tests", key, "kernels", kernel.label};
      SetValuesOfList(statements, table, was, kernel);
      if (kernel.accesses == was.accesses) continue;
      Replace(*FindAssignment(statements, Extended(table, "accesses")),
              TomlString(kernel.accesses));
    }
  }

  void AddEntry(const std::string& key, const BaselineEntry& entry, const OldLines& old) {
    if (inline_tests_ != nullptr) {
      const bool is_first = entries_.empty() && !std::exchange(has_added_inline_, true);
      const std::size_t at = text_.find_last_not_of(" \t", inline_tests_->end - 2) + 1;
      Insert(at, fmt::format("{} {} = {}", is_first ? "" : ",", TomlString(key),
                             SpellInlineEntry(entry)));
      return;
    }
    const std::string block = fmt::format("[tests.{}]{}{}", TomlString(key),
                                          SpellEntryBody(key, entry, old, newline_), newline_);
    const auto next = std::ranges::upper_bound(headers_, key, {}, KeyOf);
    if (next == headers_.end()) {
      AppendBlock(block);
    } else {
      Insert(CommentsBegin(**next), block + newline_);
    }
  }

  // The entry's header stays where it is. An entry that has none is added like a new one.
  void RewriteEntry(const std::string& key, const BaselineEntry& old, const BaselineEntry& entry) {
    const TomlStatement* header = nullptr;
    OldLines lines;
    for (const TomlStatement* each : entries_.at(key)) {
      if (each->is_header && each->path.size() == 2) header = each;
      if (each == header || each->braces != 0) continue;
      const std::optional<std::size_t> previous = EndOfPreviousLine(*each);
      const std::size_t above = previous ? NextLine(*previous) : LineBegin(each->begin);
      const int line = LineNumber(each->begin);
      lines[line] = {.above = Between(above, each->begin),
                     .text = Between(each->begin, each->end),
                     .after = Between(each->end, LineEnd(each->end)),
                     .is_header = each->is_header,
                     .expectation = ExpectationOf(*each, line, old)};
      splices_.push_back({above, NextLine(each->end)});
    }
    if (header == nullptr) return AddEntry(key, entry, lines);
    Insert(LineEnd(header->end), SpellEntryBody(key, entry, lines, newline_));
  }

  // No header can add to an inline `tests` table, so it is written anew.
  void RewriteInlineTests(const std::set<std::string>& removed, const NewEntries& added) {
    std::string members;
    const auto add = [&](std::string_view member) {
      members.append(members.empty() ? "" : ", ").append(member);
    };
    for (const TomlStatement& each : statements_) {
      if (BelongsToEntry(each) && each.braces == 1 && !removed.contains(each.path[1]))
        add(Between(each.begin, each.end));
    }
    for (const auto& [key, entry] : added)
      add(fmt::format("{} = {}", TomlString(key), SpellInlineEntry(entry)));
    Replace(*inline_tests_, fmt::format("{{ {} }}", members));
  }

  // Where the last statement that is not in braces ends, before this one.
  std::optional<std::size_t> EndOfPreviousLine(const TomlStatement& statement) const {
    for (const TomlStatement* each = &statement; each != statements_.data();) {
      if ((--each)->braces == 0) return each->end;
    }
    return std::nullopt;
  }

  int LineNumber(std::size_t at) {
    if (line_starts_.empty()) {
      for (std::size_t start = 0; start < text_.size(); start = NextLine(start))
        line_starts_.push_back(start);
    }
    return static_cast<int>(std::ranges::upper_bound(line_starts_, at) - line_starts_.begin());
  }

  std::size_t LineEnd(std::size_t at) const {
    return std::min(text_.find_first_of("\r\n", at), text_.size());
  }

  std::string_view Between(std::size_t begin, std::size_t end) const {
    return text_.substr(begin, end - begin);
  }

  std::size_t LineBegin(std::size_t at) const {
    return std::max(text_.substr(0, at).rfind('\n') + 1, ByteOrderMarkLength(text_));
  }

  std::size_t NextLine(std::size_t at) const {
    return std::min(text_.find('\n', at), text_.size() - 1) + 1;
  }

  // Goes up from the beginning of a line, for as long as the line above is of some sort.
  std::size_t ExtendUp(std::size_t begin, bool (*is_of_sort)(std::string_view line)) const {
    while (begin > ByteOrderMarkLength(text_) &&
           is_of_sort(Trim(Between(LineBegin(begin - 1), begin)))) {
      begin = LineBegin(begin - 1);
    }
    return begin;
  }

  // Comments at the very top are about the file, and not about its first statement.
  std::size_t CommentsBegin(const TomlStatement& statement) const {
    const std::size_t line = LineBegin(statement.begin);
    const std::size_t comments = ExtendUp(line, IsComment);
    // The last lines of a string may look like comments.
    if (const auto previous = EndOfPreviousLine(statement))
      return std::max(comments, NextLine(*previous));
    return comments == ByteOrderMarkLength(text_) ? line : comments;
  }

  void Insert(std::size_t at, std::string text) { splices_.push_back({at, at, std::move(text)}); }
  void AppendBlock(std::string block) { appended_.push_back(std::move(block)); }

  void Replace(const TomlStatement& statement, std::string value) {
    splices_.push_back({statement.value, statement.end, std::move(value)});
  }

  // Repeats the statement's indentation, and the leading parts of its key if that is dotted.
  void AddSibling(const TomlStatement& statement, std::string_view assignment) {
    if (statement.braces > 0) {
      Insert(statement.end,
             fmt::format(", {}{}", Between(statement.begin, statement.last_key), assignment));
      return;
    }
    Insert(LineEnd(statement.end),
           fmt::format("{}{}{}", newline_, Between(LineBegin(statement.begin), statement.last_key),
                       assignment));
  }

  // `last` is the last statement of a top-level table, or else the one that makes it empty.
  void AddToTable(const TomlStatement& last, std::string_view assignment) {
    if (last.path.size() > 1) return AddSibling(last, assignment);
    if (last.is_header) return Insert(LineEnd(last.end), newline_ + std::string(assignment));
    Replace(last, fmt::format("{{ {} }}", assignment));
  }

  std::string_view text_;
  std::string newline_ = "\n";
  std::vector<TomlStatement> statements_;
  std::map<std::string_view, Statements> entries_;
  Statements others_;   // Those that belong to no entry.
  Statements headers_;  // Those that open entries. Empty unless they are sorted.
  const TomlStatement* inline_tests_ = nullptr;  // `tests = { ... }`, to which no header can add.
  bool has_added_inline_ = false;
  std::vector<std::size_t> line_starts_;  // Found when first needed.
  std::vector<Splice> splices_;
  std::vector<std::string> appended_;  // Blocks of lines for the end of the file.
};

// Returns the text if it parses to the intended file. So a bug in the editor cannot damage a user's
// baselines.
std::string RequireToReadBackAs(std::string text, const ExpectationFile& intended) {
  RequireWithinLimit(text, intended.path);
  const ExpectationFile result = ParseExpectations(text, intended.path + " (after the edit)");
  const auto is_same = [](const auto& a, const auto& b) {
    return a.first == b.first && EntriesMeanTheSame(a.second, b.second);
  };
  if (result.recorded != intended.recorded || result.tolerances != intended.tolerances ||
      !std::ranges::equal(result.entries, intended.entries, is_same)) {
    RejectEdit(intended.path);
  }
  return text;
}

}  // namespace

void RequireWithinLimit(std::string_view edited, std::string_view path) {
  if (edited.size() <= kLargestExpectationFile) return;
  throw Error(fmt::format("{} would outgrow the limit of {} MiB. Split its tests up.", path,
                          kLargestExpectationFile >> 20));
}

void RejectEdit(std::string_view path) {
  throw Error(fmt::format(
      "Editing {} would have changed more than was meant, so it is left as it was. Edit it by "
      "hand, and report this bug in warpcheck.",
      path));
}

std::string SetEntries(std::string_view text, const ExpectationFile& file,
                       const NewEntries& entries, const RecordingConditions& conditions) {
  TextEditor editor(text);
  ExpectationFile intended = file;
  int format = file.entries.empty() ? 1 : 0;
  for (const auto& [key, entry] : entries) {
    intended.entries[key] = entry;
    if (entry.guards_everything()) format = kExpectationFormat;
  }
  if (format > file.format) editor.SetFormat(format);
  intended.recorded = editor.RecordConditions(conditions, file.recorded, file.entries.empty());
  editor.SetEntries(file, entries);
  return RequireToReadBackAs(std::move(editor).Finish(), intended);
}

std::string RemoveEntries(std::string_view text, const ExpectationFile& file,
                          const std::set<std::string>& keys) {
  TextEditor editor(text);
  editor.Remove(keys);
  ExpectationFile intended = file;
  for (const std::string& key : keys) intended.entries.erase(key);
  return RequireToReadBackAs(std::move(editor).Finish(), intended);
}

}  // namespace warpcheck::internal

#include "baseline/files/excerpts.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "baseline/files/editor.h"

namespace warpcheck::internal {
namespace {

// Whether the file would have an entry twice, or in two parts, if the omitted ones were put back.
bool RepeatsKey(std::vector<std::string_view> omitted, const ExpectationFile& rest) {
  if (std::ranges::adjacent_find(omitted, std::greater_equal()) != omitted.end()) {
    std::ranges::sort(omitted);
    if (std::ranges::adjacent_find(omitted) != omitted.end()) return true;
  }
  return std::ranges::any_of(rest.entries, [&](const auto& entry) {
    return std::ranges::binary_search(omitted, std::string_view(entry.first));
  });
}

}  // namespace

ExpectationText::ExpectationText(std::string text, std::string path)
    : text_(std::move(text)), path_(std::move(path)) {}

Excerpt ExpectationText::ExcerptFor(const std::set<std::string>& keys) const {
  // Of a sorted run of entries with no wanted key among them, the first and the last are kept. The
  // editor then sees whether the file is sorted, and changes nothing between the two.
  const std::vector<std::string_view> wanted(keys.begin(), keys.end());
  const auto starts_run = [&](std::size_t i) {
    const FoundEntry& last = entries_[i - 1];
    const FoundEntry& entry = entries_[i];
    const auto key = std::ranges::lower_bound(wanted, last.key);
    return last.text.data() + last.text.size() != entry.text.data() || last.key >= entry.key ||
           (key != wanted.end() && *key <= entry.key);
  };

  Excerpt excerpt;
  std::vector<std::string_view> omitted_keys;
  omitted_keys.reserve(entries_.size());
  // The parser is spared the empty lines, and is told how many are missing above each of its own.
  std::string compact;
  std::map<int, int> missing_from_line = {{0, 0}};
  int compact_line = 1;
  const char* copied = text_.data();
  const auto copy_up_to = [&](const char* end) {
    excerpt.text.append(copied, end);
    compact.append(copied, end);
    compact_line += static_cast<int>(std::count(copied, end, '\n'));
  };
  for (std::size_t i = 1; i < entries_.size(); ++i) {
    if (starts_run(i)) continue;
    const char* const begin = entries_[i].text.data();
    std::size_t lines = 0;
    for (; entries_[i].is_known_valid && i + 1 < entries_.size() && !starts_run(i + 1); ++i) {
      lines += entries_[i].lines;
      omitted_keys.push_back(entries_[i].key);
    }
    if (lines == 0) continue;
    copy_up_to(begin);
    excerpt.text.append(lines, '\n');
    const int missing = missing_from_line.rbegin()->second + static_cast<int>(lines);
    missing_from_line[compact_line] = missing;
    copied = entries_[i].text.data();
    excerpt.omissions.push_back(
        {.text = {begin, copied}, .lines = lines, .next_key = entries_[i].key});
  }
  copy_up_to(text_.data() + text_.size());

  if (!omitted_keys.empty() && !MayHaveLongString(compact)) {
    try {
      excerpt.file = ParseExpectations(compact, path_, [&](int line) {
        return line + std::prev(missing_from_line.upper_bound(line))->second;
      });
      if (!RepeatsKey(std::move(omitted_keys), excerpt.file)) return excerpt;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the whole text decides.
    }
  }
  return {.text = text_, .file = Parse()};
}

std::string ExpectationText::Restore(const Excerpt& excerpt, std::string_view edited) const {
  std::string whole;
  whole.reserve(text_.size() + edited.size());
  for (const Excerpt::Omission& omission : excerpt.omissions) {
    const std::size_t next =
        edited.find(fmt::format("\n{}{}\"]", kBeforeEntryKey, omission.next_key));
    const std::size_t begin = next + 1 - omission.lines;
    if (next == edited.npos || next < omission.lines ||
        edited.find_first_not_of('\n', begin - 1) != next + 1) {
      RejectEdit(path_);
    }
    whole.append(edited.substr(0, begin)).append(omission.text);
    edited.remove_prefix(next + 1);
  }
  whole += edited;
  RequireWithinLimit(whole, path_);
  return whole;
}

}  // namespace warpcheck::internal

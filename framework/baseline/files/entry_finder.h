// Finds the entries in the text of an expectation file far faster than it can be parsed, and tells
// which of them are sure to be valid.
//
// It knows little of TOML and nothing of metrics. Most entries of a large file have one of a few
// patterns: they differ only in their keys, counts, comments and `accesses`, none of which can make
// an entry invalid. So the parser is asked once about each pattern.

#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace warpcheck::internal {

// How warpcheck begins an entry's header. The key and `"]` follow.
inline constexpr std::string_view kBeforeEntryKey = "[tests.\"";

// An entry whose header is spelt as warpcheck spells it, up to the header of a table that is not
// its own. The views point into the file's text.
struct FoundEntry {
  std::string_view key;
  std::string_view text;
  std::size_t lines = 0;
  bool is_known_valid = false;  // As a file of its own. Another entry may still have its key.
};

// Returns them in the order of the text, which may hold anything. If MayHaveLongString is true of
// the text outside the valid entries, they may be mere contents of a string.
std::vector<FoundEntry> FindEntries(std::string_view text);

// Whether the text has the quotes that open a string of several lines.
bool MayHaveLongString(std::string_view text);

}  // namespace warpcheck::internal

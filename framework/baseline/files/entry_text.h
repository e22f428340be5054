// Spells an entry as TOML. Where it replaces an older one, it keeps what the user wrote round the
// old lines.

#pragma once

#include <map>
#include <string>
#include <string_view>

#include "baseline/files/expectations.h"

namespace warpcheck::internal {

// One statement of the text that is being replaced.
struct OldLine {
  std::string_view above;  // The comments, blank lines and indentation that lead up to it.
  std::string_view text;
  std::string_view after;  // The rest of its line, without the line end.
  bool is_header = false;
  // What it says, if it is `metric = ...` and nothing else.
  const Expectation* expectation = nullptr;
};

// By line number. The locations in an entry tell which of these its parts come from.
using OldLines = std::map<int, OldLine>;

// Whether two expectations check the same, wherever they stand.
bool MeansTheSame(const Expectation& a, const Expectation& b);

// Gives `8`, or `{ value = 8, tolerance = "5%" }`.
std::string SpellExpectation(const Expectation& expected);
std::string SpellTolerance(const Tolerance& tolerance);

// The lines that follow the entry's header, each with `newline` before it. No comment of `old` is
// lost: a line that has one, and has no successor, is turned into a comment itself.
std::string SpellEntryBody(const std::string& key, const BaselineEntry& entry, const OldLines& old,
                           std::string_view newline);

// The entry as one inline table.
std::string SpellInlineEntry(const BaselineEntry& entry);

}  // namespace warpcheck::internal

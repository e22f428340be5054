// Small tools for reading text, and for wording numbers and suggestions in messages.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace warpcheck::internal {

// Returns the candidate that differs from `word` in the smallest share of its letters, ignoring
// case. It is the answer to "Did you mean ...?".
std::string_view Nearest(std::string_view word, std::span<const std::string_view> candidates);

// Groups thousands, and gives up to three decimals: "63,488", "12.5".
std::string FormatNumber(double value);

// Gives a number with its noun: "1 request", "2,048 requests".
std::string FormatCount(double count, std::string_view singular_noun);

// Returns nothing unless the whole text is digits, and their value fits.
std::optional<std::uint64_t> ParseCount(std::string_view text);

// A hash (FNV-1a) that is the same on every machine, and so may be written to a file.
std::uint32_t StableHash(std::string_view text);

// Removes spaces, tabs and line ends from both ends.
std::string_view Trim(std::string_view text);

// Cuts text of more than `limit` bytes, never inside a UTF-8 character, and ends it with "...".
std::string Abridge(std::string_view text, std::size_t limit);

}  // namespace warpcheck::internal

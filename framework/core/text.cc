#include "core/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include <fmt/core.h>

namespace warpcheck::internal {
namespace {

bool SameLetter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

std::size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replace = diagonal + (SameLetter(letter, to[i - 1]) ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replace, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view Nearest(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr std::size_t kLongestCompared = 256;
  word = word.substr(0, kLongestCompared);
  std::string_view nearest;
  double least_share = std::numeric_limits<double>::max();
  for (const std::string_view candidate : candidates) {
    const std::size_t letters = std::max({word.size(), candidate.size(), std::size_t{1}});
    const double share =
        static_cast<double>(EditDistance(word, candidate)) / static_cast<double>(letters);
    if (share < least_share) {
      least_share = share;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string FormatNumber(double value) {
  if (!std::isfinite(value) || std::abs(value) < 0.001) return fmt::format("{:.3g}", value);
  std::string text = fmt::format("{:.3f}", value);
  std::size_t group_end = text.find('.');
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  const std::size_t first_digit = value < 0 ? 1 : 0;
  while (group_end > first_digit + 3) text.insert(group_end -= 3, 1, ',');
  return text;
}

std::string FormatCount(double count, std::string_view singular_noun) {
  return fmt::format("{} {}{}", FormatNumber(count), singular_noun, count == 1 ? "" : "s");
}

std::optional<std::uint64_t> ParseCount(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (status != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return count;
}

std::uint32_t StableHash(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 16777619U;
  return hash;
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string Abridge(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  const auto continues_character = [](unsigned char byte) { return (byte & 0xC0) == 0x80; };
  while (limit > 0 && continues_character(text[limit])) --limit;
  return fmt::format("{}...", text.substr(0, limit));
}

}  // namespace warpcheck::internal

#include "baseline/files/entry_finder.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include <warpcheck/error.h>

#include "baseline/files/expectations.h"

namespace warpcheck::internal {
namespace {

// The length of the printable ASCII at the start that needs no escape, and so may stand in any
// string or comment.
std::size_t PlainLength(std::string_view text) {
  static constexpr auto kIsPlain = [] {
    std::array<bool, 256> table{};
    for (int letter = ' '; letter <= '~'; ++letter) table[letter] = letter != '"' && letter != '\\';
    return table;
  }();
  std::size_t length = 0;
  while (length < text.size() && kIsPlain[static_cast<unsigned char>(text[length])]) ++length;
  return length;
}

// The length of the whole number at the start, or 0 unless it is positive and fits any type.
std::size_t CountLength(std::string_view text) {
  constexpr std::size_t kMostDigits = 15;
  std::size_t length = 0;
  while (length < text.size() && text[length] >= '0' && text[length] <= '9') ++length;
  return length > kMostDigits || text.starts_with('0') ? 0 : length;
}

// Whether the first line of the text begins a table.
bool IsHeader(std::string_view text) {
  const std::size_t indent = text.find_first_not_of(" \t");
  return indent != text.npos && text[indent] == '[';
}

// The key, if the text starts with [tests."key" and then this: "]" for an entry, "." for its parts.
std::optional<std::string_view> KeyOfHeader(std::string_view text, char after) {
  if (!text.starts_with(kBeforeEntryKey)) return std::nullopt;
  text.remove_prefix(kBeforeEntryKey.size());
  const std::size_t length = PlainLength(text);
  if (length + 1 >= text.size() || text[length] != '"' || text[length + 1] != after)
    return std::nullopt;
  return text.substr(0, length);
}

// The text of an entry, with holes where its like may differ.
class EntryPattern {
 public:
  // Takes a line of the entry with this key, with its ending.
  void AddLine(std::string_view line, std::string_view key) {
    constexpr std::string_view kAccesses = "accesses = \"";
    ++lines_;
    if (IsHeader(line)) {
      AddHole(line, kBeforeEntryKey.size(), Hole::kKey, key.size());
    } else if (line.starts_with('#') || line.starts_with(kAccesses)) {
      const std::size_t start = line.starts_with('#') ? 1 : kAccesses.size();
      AddHole(line, start, Hole::kText, PlainLength(line.substr(start)));
    } else {
      while (const std::optional<std::size_t> start = FindCount(line))
        AddHole(line, *start, Hole::kCount, CountLength(line.substr(*start)));
    }
    example_ += line;
  }

  // The entry with "k" or "1" in each hole.
  const std::string& example() const { return example_; }
  std::size_t lines() const { return lines_; }

  // If the text starts with an entry of this pattern and this key, returns the entry's length.
  std::optional<std::size_t> Match(std::string_view text, std::string_view key) const {
    const std::size_t whole = text.size();
    std::size_t from = 0;
    const auto take_up_to = [&](std::size_t end) {
      const std::string_view fixed(example_.data() + from, end - from);
      if (!text.starts_with(fixed)) return false;
      text.remove_prefix(fixed.size());
      from = end + 1;
      return true;
    };
    for (const auto& [place, hole] : holes_) {
      if (!take_up_to(place) || (hole == Hole::kKey && !text.starts_with(key))) return std::nullopt;
      std::size_t length = key.size();
      if (hole == Hole::kText) length = PlainLength(text);
      if (hole == Hole::kCount) length = CountLength(text);
      if (hole == Hole::kCount && length == 0) return std::nullopt;
      text.remove_prefix(length);
    }
    return take_up_to(example_.size()) ? std::optional(whole - text.size()) : std::nullopt;
  }

 private:
  enum class Hole { kKey, kText, kCount };

  // Where the first count of the line begins. A bound is none, since `min` may not exceed `max`.
  // Nor is what follows a quote or a "#", which may be part of a name.
  static std::optional<std::size_t> FindCount(std::string_view line) {
    constexpr std::string_view kEquals = " = ";
    const std::string_view code = line.substr(0, line.find_first_of("\"'#"));
    for (std::size_t at = code.find(kEquals); at != code.npos; at = code.find(kEquals, at + 1)) {
      const std::string_view name = code.substr(0, at);
      const std::string_view value = code.substr(at + kEquals.size());
      const std::size_t length = CountLength(value);
      if (length != 0 && length == value.find_first_of(", \r\n") && at != 0 && name.back() >= 'a' &&
          name.back() <= 'z' && !name.ends_with("min") && !name.ends_with("max")) {
        return at + kEquals.size();
      }
    }
    return std::nullopt;
  }

  // Takes the start of the line, up to the end of the hole.
  void AddHole(std::string_view& line, std::size_t start, Hole hole, std::size_t length) {
    example_ += line.substr(0, start);
    holes_.emplace_back(example_.size(), hole);
    example_ += hole == Hole::kCount ? '1' : 'k';
    line.remove_prefix(start + length);
  }

  std::string example_;
  std::vector<std::pair<std::size_t, Hole>> holes_;  // Each is one character of the example.
  std::size_t lines_ = 0;
};

class EntryFinder {
 public:
  explicit EntryFinder(std::string_view text) : rest_(text) {}

  std::vector<FoundEntry> Find() && {
    constexpr std::size_t kUsualEntryBytes = 300;
    std::vector<FoundEntry> entries;
    entries.reserve(rest_.size() / kUsualEntryBytes);
    while (!rest_.empty()) {
      if (const std::optional<std::string_view> key = KeyOfHeader(rest_, ']')) {
        const std::optional<FoundEntry> familiar = TakeFamiliarEntry(*key);
        entries.push_back(familiar ? *familiar : TakeAnyEntry(*key));
      } else {
        TakeLine();
      }
    }
    return entries;
  }

 private:
  std::string_view Take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view TakeLine() { return Take(std::min(rest_.find('\n'), rest_.size()) + 1); }

  // This is the quick way, for an entry whose pattern is valid and has been met lately.
  std::optional<FoundEntry> TakeFamiliarEntry(std::string_view key) {
    for (auto pattern = recent_.begin(); pattern != recent_.end(); ++pattern) {
      const std::optional<std::size_t> length = pattern->Match(rest_, key);
      if (!length || !KeyOfHeader(rest_.substr(*length), ']')) continue;
      std::rotate(recent_.begin(), pattern, pattern + 1);
      return FoundEntry{key, Take(*length), recent_.front().lines(), /*is_known_valid=*/true};
    }
    return std::nullopt;
  }

  FoundEntry TakeAnyEntry(std::string_view key) {
    constexpr std::size_t kMostRecent = 16;
    const std::string_view start = rest_;
    EntryPattern pattern;
    do {
      pattern.AddLine(TakeLine(), key);
    } while (!rest_.empty() && (!IsHeader(rest_) || KeyOfHeader(rest_, '.') == key));
    const FoundEntry entry{.key = key,
                           .text = start.substr(0, start.size() - rest_.size()),
                           .lines = pattern.lines(),
                           .is_known_valid = IsKnownValid(pattern)};
    if (entry.is_known_valid) {
      if (recent_.size() == kMostRecent) recent_.pop_back();
      recent_.insert(recent_.begin(), std::move(pattern));
    }
    return entry;
  }

  // A pattern is not worth judging when it is first met, since its entry may be the only one.
  bool IsKnownValid(const EntryPattern& pattern) {
    const auto [known, is_new] = verdicts_.try_emplace(pattern.example());
    if (is_new) return false;
    if (!known->second) known->second = IsValid(pattern.example());
    return *known->second;
  }

  static bool IsValid(const std::string& example) try {
    return example.ends_with('\n') && !MayHaveLongString(example) &&
           ParseExpectations(example, "").entries.size() == 1;
  } catch (const Error&) {
    return false;
  }

  std::string_view rest_;
  std::vector<EntryPattern> recent_;                               // Valid ones, the latest first.
  std::unordered_map<std::string, std::optional<bool>> verdicts_;  // By example.
};

}  // namespace

std::vector<FoundEntry> FindEntries(std::string_view text) { return EntryFinder(text).Find(); }

bool MayHaveLongString(std::string_view text) {
  return text.find(R"(""")") != text.npos || text.find("'''") != text.npos;
}

}  // namespace warpcheck::internal

#include "baseline/files/toml_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "baseline/files/toml_library.h"

namespace warpcheck::internal {
namespace {

constexpr int kDeepest = 16;

// A token's type is its first character, or one of these.
constexpr char kWord = 'w';
constexpr char kEnd = 'e';

struct TomlToken {
  char type = kEnd;
  std::size_t begin = 0;
  std::size_t end = 0;
};

bool EndsWord(char letter) {
  static constexpr auto kTable = [] {
    std::array<bool, 256> table{};
    for (const unsigned char each : std::string_view(" \t\r\n\"'#=,.[]{}")) table[each] = true;
    return table;
  }();
  return kTable[static_cast<unsigned char>(letter)];
}

bool IsAscii(unsigned char byte) { return byte < 0x80; }

// Splits text into words, strings and punctuation, and skips spaces and comments. It accepts any
// bytes, since it also screens text that has not been parsed yet.
class TomlTokenizer {
 public:
  explicit TomlTokenizer(std::string_view text) : text_(text), at_(ByteOrderMarkLength(text)) {}

  TomlToken Next() {
    while (Sees(' ') || Sees('\t') || Sees('\r')) ++at_;
    if (Sees('#')) at_ = std::min(text_.find('\n', at_), text_.size());
    const std::size_t begin = at_;
    if (at_ == text_.size()) return {.type = kEnd, .begin = begin, .end = at_};
    const char first = text_[at_++];
    if (first == '"' || first == '\'') SkipString(first);
    if (EndsWord(first)) return {.type = first, .begin = begin, .end = at_};
    while (at_ < text_.size() && !EndsWord(text_[at_])) ++at_;
    return {.type = kWord, .begin = begin, .end = at_};
  }

  std::string_view Text(const TomlToken& token) const {
    return text_.substr(token.begin, token.end - token.begin);
  }

 private:
  bool Sees(char letter, std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() && text_[at_ + ahead] == letter;
  }

  void SkipString(char quote) {
    const bool spans_lines = Sees(quote) && Sees(quote, 1);
    if (spans_lines) at_ += 2;
    while (at_ < text_.size() && (spans_lines || !Sees('\n'))) {
      const char letter = text_[at_++];
      if (letter == '\\' && quote == '"' && at_ < text_.size()) ++at_;
      if (letter != quote) continue;
      if (!spans_lines) return;
      if (!Sees(quote) || !Sees(quote, 1)) continue;
      // The closing three may come straight after one or two quotes of the text's own.
      for (int more = 0; more < 4 && Sees(quote); ++more) ++at_;
      return;
    }
  }

  std::string_view text_;
  std::size_t at_;
};

// The parser behind FindStatements. It checks nothing, since toml++ has accepted the text.
class StatementFinder {
 public:
  explicit StatementFinder(std::string_view text) : tokens_(text), token_(tokens_.Next()) {}

  std::vector<TomlStatement> Find() && {
    std::vector<std::string> table;
    while (token_.type != kEnd) {
      if (token_.type == '\n') {
        Take();
      } else if (token_.type == '[') {
        table = TakeHeader();
      } else {
        TakeAssignment(table, 0);
      }
    }
    return std::move(statements_);
  }

 private:
  TomlToken Take() { return std::exchange(token_, tokens_.Next()); }

  bool AtAnyOf(std::string_view types) const {
    return token_.type == kEnd || types.find(token_.type) != std::string_view::npos;
  }

  // Escapes in a quoted key are left to toml++ to decode.
  std::string KeyOf(const TomlToken& token) const {
    const std::string_view text = tokens_.Text(token);
    if (token.type == kWord) return std::string(text);
    if (text.find('\\') != std::string_view::npos) {
      return std::string(toml::parse(fmt::format("{} = 0", text)).cbegin()->first.str());
    }
    return std::string(text.substr(1, text.size() - 2));
  }

  // Also takes the "=" or "]" after the key, and returns it.
  TomlToken TakeKey(TomlStatement& statement) {
    while (true) {
      statement.last_key = token_.begin;
      statement.path.push_back(KeyOf(Take()));
      const TomlToken next = Take();
      if (next.type != '.') return next;
    }
  }

  std::vector<std::string> TakeHeader() {
    TomlStatement header{.is_header = true, .begin = Take().begin};
    header.end = TakeKey(header).end;
    return statements_.emplace_back(std::move(header)).path;
  }

  void TakeAssignment(const std::vector<std::string>& table, int braces) {
    TomlStatement statement{.path = table, .braces = braces, .begin = token_.begin};
    TakeKey(statement);
    statement.value = token_.begin;
    if (token_.type != '{') {
      while (!AtAnyOf(",}\n")) statement.end = Take().end;
      statements_.push_back(std::move(statement));
      return;
    }
    const std::size_t index = statements_.size();
    statements_.push_back(statement);
    Take();
    while (!AtAnyOf("}")) {
      if (AtAnyOf(",\n")) {
        Take();
      } else {
        TakeAssignment(statement.path, braces + 1);
      }
    }
    statements_[index].end = Take().end;
  }

  TomlTokenizer tokens_;
  TomlToken token_;
  std::vector<TomlStatement> statements_;
};

bool IsConflictMarker(std::string_view line) {
  constexpr std::array<std::string_view, 4> kMarkers = {"<<<<<<<", "=======", "|||||||", ">>>>>>>"};
  return std::ranges::any_of(kMarkers, [&](auto marker) { return line.starts_with(marker); });
}

}  // namespace

std::vector<TomlStatement> FindStatements(std::string_view text) {
  return StatementFinder(text).Find();
}

void ScreenToml(std::string_view text, std::string_view path) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    RejectLine(path, 1, "Expected UTF-8, saw UTF-16. Save the file as UTF-8.");
  }
  TomlTokenizer tokens(text);
  int brackets = 0;
  int dots = 0;
  char previous = '\n';
  for (TomlToken token = tokens.Next(); token.type != kEnd; token = tokens.Next()) {
    const auto reject = [&](std::string_view problem) {
      RejectLine(path, 1 + std::ranges::count(text.substr(0, token.begin), '\n'), problem);
    };
    if (std::exchange(previous, token.type) == '\n' && IsConflictMarker(text.substr(token.begin))) {
      reject("This is a merge-conflict marker. Resolve the conflict, then update the baselines.");
    }
    if (token.type == kWord && !std::ranges::all_of(tokens.Text(token), IsAscii)) {
      reject(
          "Expected ASCII outside quotes and comments. Put the name in straight quotes, or retype "
          "any special space.");
    }
    if (token.type == '[' || token.type == '{') ++brackets;
    if (token.type == ']' || token.type == '}') --brackets;
    if (token.type == '.') ++dots;
    if (token.type == '=' || token.type == ',' || token.type == '\n') dots = 0;
    if (brackets > kDeepest || dots >= kDeepest) {
      reject(fmt::format("This is nested past the limit of {} levels. A baseline needs at most 7.",
                         kDeepest));
    }
  }
}

void RejectLine(std::string_view path, std::size_t line, std::string_view problem) {
  throw Error(fmt::format("{}:{}: {}", path, line, problem));
}

std::size_t ByteOrderMarkLength(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

std::string TomlString(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (const unsigned char byte = letter; byte < ' ' || byte == 0x7F) {
      quoted += fmt::format("\\u{:04X}", byte);
      continue;
    }
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string TomlKey(std::string_view key) {
  constexpr std::string_view kBare = "abcdefghijklmnopqrstuvwxyz0123456789_";
  const bool is_bare = !key.empty() && key.find_first_not_of(kBare) == std::string_view::npos;
  return is_bare ? std::string(key) : TomlString(key);
}

std::string TomlNumber(double value) {
  const bool is_integer = value == std::floor(value) && std::abs(value) < 0x1p63;
  return is_integer ? fmt::format("{:.0f}", value) : fmt::format("{}", value);
}

}  // namespace warpcheck::internal

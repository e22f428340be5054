#include "baseline/comparison/accesses.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <sstream>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "core/text.h"
#include "source/source_files.h"
#include "source/stacks.h"

namespace warpcheck::internal {
namespace {

using AccessCounts = std::array<std::uint64_t, 7>;

// The sites of one sort on one line.
struct LineAccess {
  std::string sort;  // "gld".
  int width = 0;
  AccessCounts counts{};
  std::string text_hash;  // Empty if the line could not be read.
  std::vector<Site> sites;
  bool is_paired = false;
};

AccessCounts CountsOf(const Site& site) {
  return {site.requests, site.transactions, site.excess_transactions(), site.lines,
          site.lanes,    site.collisions,   site.host_requests};
}

std::string SortOf(const Site& site) {
  constexpr std::array kKinds = {"ld", "st", "atom"};
  std::string plain =
      fmt::format("{}{}", Name(site.space).front(), kKinds.at(static_cast<std::size_t>(site.kind)));
  if (site.mechanism == Mechanism::kPlain) return plain;
  return fmt::format("{}.{}", Name(site.mechanism), plain);
}

// The inverse of SortOf and CountsOf. Returns nothing for a sort that this version does not know.
std::optional<Site> SumOf(const LineAccess& access) {
  const auto& [requests, transactions, excess, lines, lanes, collisions, to_host] = access.counts;
  Site site{.width = access.width,
            .requests = requests,
            .transactions = transactions,
            .ideal_transactions = transactions - std::min(excess, transactions),
            .lines = lines,
            .priced = transactions != 0,
            .lanes = lanes,
            .collisions = collisions,
            .host_requests = to_host};
  for (int mechanism = 0; mechanism <= static_cast<int>(Mechanism::kConstant); ++mechanism) {
    for (const Space space : {Space::kGlobal, Space::kShared, Space::kLocal}) {
      for (const Kind kind : {Kind::kLoad, Kind::kStore, Kind::kAtomic}) {
        site.mechanism = static_cast<Mechanism>(mechanism);
        site.space = space;
        site.kind = kind;
        if (SortOf(site) == access.sort) return site;
      }
    }
  }
  return std::nullopt;
}

std::string_view TextOfLine(const SourceLocation& location, const SavedSources* sources) {
  if (sources == nullptr) return SourceText(location).value_or("");
  const auto file = sources->find(location.file);
  if (file == sources->end() || location.line < 1 || location.line > std::ssize(file->second))
    return {};
  return file->second[location.line - 1];
}

// Spaces and comments are left out, and so are bytes beyond ASCII, which saved results may not
// keep.
std::string HashOfLines(const std::vector<SourceLocation>& frames, const SavedSources* sources) {
  std::string code;
  for (const SourceLocation& frame : frames) {
    const std::string_view line = TextOfLine(frame, sources);
    for (const char letter : line.substr(0, line.find("//"))) {
      if (letter > ' ' && letter <= '~') code += letter;
    }
  }
  if (code.empty()) return {};
  const std::uint32_t hash = StableHash(code);
  return fmt::format("{:04x}", (hash ^ hash >> 16) & 0xFFFF);
}

// They are in the order of the kernel's code.
std::vector<LineAccess> AccessesOf(const Profile& kernel, const SavedSources* sources) {
  std::vector<LineAccess> accesses;
  std::map<std::tuple<std::string, int, std::string>, std::size_t> indices;
  for (const Site& site : kernel.sites()) {
    const std::vector<SourceLocation> frames = UserFrames(site.stack);
    std::string place;
    for (const SourceLocation& frame : frames)
      place += fmt::format("{}:{}\n", frame.file, frame.line);
    const auto [index, is_new] =
        indices.try_emplace({SortOf(site), site.width, std::move(place)}, accesses.size());
    if (is_new) {
      accesses.push_back(
          {.sort = SortOf(site), .width = site.width, .text_hash = HashOfLines(frames, sources)});
    }
    LineAccess& access = accesses[index->second];
    std::ranges::transform(access.counts, CountsOf(site), access.counts.begin(), std::plus());
    access.sites.push_back(site);
  }
  return accesses;
}

std::string SpellAccess(const LineAccess& access) {
  std::size_t listed = access.counts.size();
  while (listed > 1 && access.counts.at(listed - 1) == 0) --listed;
  std::string word = fmt::format("{}{}", access.sort, access.width);
  for (std::size_t i = 0; i < listed; ++i)
    word += fmt::format("{}{}", i == 0 ? ':' : ',', access.counts.at(i));
  return access.text_hash.empty() ? word : word + '@' + access.text_hash;
}

// Removes the text up to and including the next `delimiter`, and returns what came before that.
std::string_view TakeUpTo(char delimiter, std::string_view& text) {
  const std::string_view part = text.substr(0, text.find(delimiter));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

std::optional<LineAccess> ParseAccess(std::string_view word) {
  constexpr std::uint64_t kWidest = 1 << 20;
  const std::string_view head = TakeUpTo(':', word);
  std::string_view numbers = TakeUpTo('@', word);
  const std::string_view sort = head.substr(0, head.find_first_of("0123456789"));
  const std::optional<std::uint64_t> width = ParseCount(head.substr(sort.size()));
  if (!width || *width > kWidest) return std::nullopt;
  LineAccess access{
      .sort = std::string(sort), .width = static_cast<int>(*width), .text_hash = std::string(word)};
  for (std::uint64_t& count : access.counts) {
    const auto number = numbers.empty() ? 0 : ParseCount(TakeUpTo(',', numbers));
    if (!number) return std::nullopt;
    count = *number;
  }
  return access.counts.front() != 0 && SumOf(access) ? std::optional(access) : std::nullopt;
}

std::vector<LineAccess> ParseAccesses(std::string_view record) {
  std::vector<LineAccess> accesses;
  std::istringstream words{std::string(record)};
  for (std::string word; words >> word;) {
    if (std::optional<LineAccess> access = ParseAccess(word))
      accesses.push_back(std::move(*access));
  }
  return accesses;
}

bool HaveSameCounts(const LineAccess& a, const LineAccess& b) {
  return a.width == b.width && a.counts == b.counts;
}

// How unlikely it is that one access became the other, of the same sort. Less is likelier.
std::tuple<bool, bool, double> Unlikeness(const LineAccess& before, const LineAccess& now) {
  const auto apart = [](double a, double b) { return std::abs(std::log1p(a) - std::log1p(b)); };
  const auto bytes = [](const LineAccess& each) { return 1.0 * each.counts[0] * each.width; };
  const bool has_same_text = !now.text_hash.empty() && now.text_hash == before.text_hash;
  // An edit more often keeps the bytes that an access asks for than what it costs.
  return {!has_same_text, !HaveSameCounts(before, now),
          4 * apart(bytes(before), bytes(now)) + apart(before.counts[0], now.counts[0]) +
              apart(before.counts[1], now.counts[1])};
}

}  // namespace

std::string RecordAccesses(const Profile& kernel, const SavedSources* sources) {
  std::vector<std::string> words;
  for (const LineAccess& access : AccessesOf(kernel, sources)) words.push_back(SpellAccess(access));
  std::ranges::sort(words);
  std::string record;
  for (const std::string& word : words) record.append(record.empty() ? "" : " ").append(word);
  return record;
}

std::vector<AccessPair> FindChangedAccesses(std::string_view record, const Profile& kernel,
                                            const SavedSources* sources) {
  std::vector<LineAccess> before = ParseAccesses(record);
  std::vector<LineAccess> now = AccessesOf(kernel, sources);
  std::vector<std::tuple<decltype(Unlikeness({}, {})), std::size_t, std::size_t>> candidates;
  for (std::size_t i = 0; i < now.size(); ++i) {
    for (std::size_t j = 0; j < before.size(); ++j) {
      if (now[i].sort == before[j].sort)
        candidates.emplace_back(Unlikeness(before[j], now[i]), i, j);
    }
  }
  std::ranges::sort(candidates);

  std::vector<AccessPair> changed;
  const auto add = [&](const std::optional<Site>& was, LineAccess& access) {
    const bool is_edited =
        !access.text_hash.empty() &&
        std::ranges::count(before, access.text_hash, &LineAccess::text_hash) == 0;
    changed.push_back({was, SumOf(access), std::move(access.sites), is_edited});
  };
  for (const auto& [unlikeness, i, j] : candidates) {
    if (now[i].is_paired || before[j].is_paired) continue;
    now[i].is_paired = before[j].is_paired = true;
    if (!HaveSameCounts(before[j], now[i])) add(SumOf(before[j]), now[i]);
  }
  for (LineAccess& access : now) {
    if (!access.is_paired) add(std::nullopt, access);
  }
  for (const LineAccess& access : before) {
    if (!access.is_paired) changed.push_back({.before = SumOf(access)});
  }
  return changed;
}

}  // namespace warpcheck::internal

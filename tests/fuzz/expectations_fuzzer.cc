// Parses an expectation file and, if it is valid, edits it. An edit is never refused, reads back as
// intended, and keeps every comment.

#include <algorithm>
#include <array>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "baseline/comparison/accesses.h"
#include "baseline/files/editor.h"
#include "baseline/files/excerpts.h"
#include "baseline/files/expectations.h"
#include "fuzzer.h"

namespace warpcheck::internal::fuzz {
namespace {

using Random = std::minstd_rand;

template <typename T, std::size_t kSize>
T AnyOf(const std::array<T, kSize>& choices, Random& random) {
  return choices[random() % kSize];
}

std::size_t EndOfString(std::string_view text, std::size_t at) {
  const char quote = text[at];
  const bool is_long = text.substr(at, 3) == std::string(3, quote);
  const std::string closing(is_long ? 3 : 1, quote);
  for (at += closing.size(); !text.substr(at).starts_with(closing); ++at) {
    if (quote == '"' && text[at] == '\\') ++at;
  }
  return is_long ? text.find_first_not_of(quote, at) : at + 1;
}

// Of valid TOML. It shares no code with the editor, so that the two can't share a mistake.
std::vector<std::string_view> Comments(std::string_view text) {
  std::vector<std::string_view> comments;
  for (std::size_t at = 0; (at = text.find_first_of("#'\"", at)) != text.npos;) {
    const bool is_comment = text[at] == '#';
    const std::size_t end = is_comment ? text.find_first_of("\r\n", at) : EndOfString(text, at);
    if (is_comment) comments.push_back(text.substr(at, end - at));
    at = end;
  }
  return comments;
}

using Fields = std::tuple<std::optional<double>, std::optional<double>, std::optional<double>,
                          std::optional<Tolerance>>;
// By entry, and then by kernel and metric. A kernel's record of accesses stands among its metrics.
using Meaning = std::map<std::string, std::map<std::pair<std::string, std::string>, Fields>>;

Meaning MeaningOf(const ExpectationFile& file) {
  Meaning meaning;
  for (const auto& [key, entry] : file.entries) {
    auto& fields = meaning[key];
    const auto add = [&](const std::string& kernel, const ExpectationList& list) {
      for (const Expectation& each : list.expectations)
        fields[{kernel, each.metric}] = {each.value, each.min, each.max, each.tolerance};
    };
    add("", entry);
    for (const KernelEntry& kernel : entry.kernels) {
      add("kernel " + kernel.label, kernel);
      fields[{"accesses of " + kernel.label, kernel.accesses}] = {};
    }
  }
  return meaning;
}

constexpr std::array kNumbers = {0.0, 7.0, 8192.0, 0.1, 99.99999999999999, 1e-9, 0x1p63, 1e300};
constexpr std::array kNames = {"A.A", "M.M:a label", "Z/Z.z/0", "q\"\\#'\n\t\x7f", "\u00e9"};

void ChangeValues(ExpectationList& list, Random& random) {
  for (Expectation& each : list.expectations) {
    if (!each.value || random() % 4 == 0) continue;
    each.value = AnyOf(kNumbers, random);
    if (random() % 3 == 0) each.tolerance = Tolerance{.floor = AnyOf(kNumbers, random)};
  }
}

// Takes a metric out of the list if it has it, and otherwise adds it.
void Toggle(const char* metric, ExpectationList& list) {
  const auto is_it = [&](const Expectation& each) { return each.metric == metric; };
  if (std::erase_if(list.expectations, is_it) == 0) list.expectations.push_back({metric, 1});
}

// Does what an update may: adds and drops metrics and kernels, and renames kernels.
void Reshape(BaselineEntry& entry, Random& random) {
  Toggle(AnyOf(std::array{"bytes_set", "lts__t_sectors.sum"}, random), entry);
  if (entry.kernels.size() > 1 && random() % 2 == 0) entry.kernels.erase(entry.kernels.begin());
  if (entry.kernels.empty() || random() % 2 == 0) entry.kernels.emplace_back();
  const auto is_of_work = [](const Expectation& each) { return IsOfWholeWork(each.metric); };
  const bool is_flat = entry.kernels.size() == 1 &&
                       std::ranges::all_of(entry.expectations, is_of_work) &&
                       std::ranges::none_of(entry.kernels[0].expectations, is_of_work);
  for (std::size_t i = 0; i < entry.kernels.size(); ++i) {
    KernelEntry& kernel = entry.kernels[i];
    kernel.label = is_flat ? "" : AnyOf(kNames, random) + std::to_string(i);
    kernel.accesses = AnyOf(kNames, random);
    Toggle(AnyOf(std::array{"gld_lines", "warps_launched", "bank_conflicts"}, random), kernel);
  }
}

void CheckUpdate(std::string_view text, const ExpectationFile& file, Random& random) {
  const bool reshapes = random() % 2 == 0;
  NewEntries entries(file.entries.begin(), file.entries.end());
  for (auto& [key, entry] : entries) {
    if (reshapes && random() % 2 == 0) Reshape(entry, random);
    ChangeValues(entry, random);
    for (KernelEntry& kernel : entry.kernels) ChangeValues(kernel, random);
  }
  for (const char* key : {kNames[0], kNames[1], kNames[2], kNames[3], kNames[4], ""}) {
    if (!entries.contains(key) && random() % 4 == 0) Reshape(entries[key], random);
  }
  RecordingConditions conditions =
      random() % 2 == 0 ? RecordingConditions{"13.0.88", 132} : RecordingConditions{};
  conditions.guard = random() % 2 == 0;
  const std::string edited = SetEntries(text, file, entries, conditions);
  const ExpectationFile result = ParseExpectations(edited, "edited");
  Require(MeaningOf(result) == MeaningOf({.entries = {entries.begin(), entries.end()}}) &&
              result.tolerances == file.tolerances,
          "an update reads back as intended");
  const auto is_kept = [&](std::string_view comment) {
    return edited.find(comment) != edited.npos;
  };
  Require(
      reshapes ? std::ranges::all_of(Comments(text), is_kept) : Comments(edited) == Comments(text),
      "an update keeps every comment");
  Require(SetEntries(edited, result, entries, conditions) == edited,
          "the same update again changes no byte");
}

// The record of accesses is parsed only when a test fails.
void CheckRecords(const ExpectationFile& file) {
  Measurement measurement;
  measurement.sites.push_back({.width = 4, .requests = 1, .transactions = 4});
  const Profile profile(measurement);
  for (const auto& [key, entry] : file.entries) {
    for (const KernelEntry& kernel : entry.kernels) {
      for (const AccessPair& pair : FindChangedAccesses(kernel.accesses, profile, nullptr))
        Require(pair.before || pair.now, "a changed access is on some side");
    }
  }
}

void CheckRemoval(std::string_view text, const ExpectationFile& file, Random& random) {
  std::set<std::string> keys;
  Meaning intended = MeaningOf(file);
  for (const auto& [key, entry] : file.entries) {
    if (random() % 2 == 0) intended.erase(*keys.insert(key).first);
  }
  const std::string edited = RemoveEntries(text, file, keys);
  Require(MeaningOf(ParseExpectations(edited, "edited")) == intended,
          "a removal leaves the other entries");
  Require(!keys.empty() || Comments(edited) == Comments(text), "removing nothing keeps comments");
}

// `file` is unset if the text is invalid.
void CheckExcerpt(std::string_view text, const std::optional<ExpectationFile>& file) {
  const std::string key =
      !file || file->entries.empty() || text.size() % 2 == 0
          ? "Suite.New"
          : std::next(file->entries.begin(), text.size() / 2 % file->entries.size())->first;
  const ExpectationText whole(std::string(text), "input");
  std::optional<Excerpt> excerpt;
  AllowRefusal([&] { excerpt = whole.ExcerptFor({key}); });
  Require(excerpt.has_value() == file.has_value(), "only a valid file has an excerpt");
  if (!file) return;
  const BaselineEntry* found = excerpt->file.Find(key);
  Require((found == nullptr) == (file->Find(key) == nullptr), "an excerpt has the wanted entry");
  BaselineEntry entry = found != nullptr ? *found : BaselineEntry();
  Random random(text.size());
  Reshape(entry, random);
  const RecordingConditions conditions{.guard = random() % 2 == 0};
  const std::string edited = SetEntries(excerpt->text, excerpt->file, {{key, entry}}, conditions);
  Require(whole.Restore(*excerpt, edited) == SetEntries(text, *file, {{key, entry}}, conditions),
          "an edit of an excerpt is that of the whole file");
}

}  // namespace
}  // namespace warpcheck::internal::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace fuzz = warpcheck::internal::fuzz;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  std::optional<warpcheck::internal::ExpectationFile> file;
  fuzz::AllowRefusal([&] { file = warpcheck::internal::ParseExpectations(text, "input"); });
  fuzz::CheckExcerpt(text, file);
  if (!file) return 0;

  // The input also chooses the edits, so that a finding can be replayed.
  fuzz::Random random(std::hash<std::string_view>()(text));
  fuzz::CheckUpdate(text, *file, random);
  fuzz::CheckRemoval(text, *file, random);
  fuzz::CheckRecords(*file);
  return 0;
}

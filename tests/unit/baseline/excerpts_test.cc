// Reading and editing an excerpt of a file must come to the same as doing so with the whole of it.

#include "baseline/files/excerpts.h"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "baseline/files/baselines.h"
#include "baseline/files/editor.h"
#include "baseline/files/entry_text.h"
#include "unit/baseline/folder.h"

namespace warpcheck::internal::test {
namespace {

using testing::HasSubstr;

std::string KeyNumber(int number) { return fmt::format("S.T{:02}", number); }

std::string FlatEntry(int number) {
  return fmt::format(
      "# Entry {0}.\n[tests.\"{1}\"]\nlaunch = {{ blocks_launched = {0}, warps_launched = 8 }}\n"
      "gld_lines = {0}\ngst_lines = {{ min = 2, max = 3 }}\naccesses = \"gld4:{0}\"\n\n",
      number, KeyNumber(number));
}

std::string EntryWithKernels(int number) {
  return fmt::format(
      "[tests.\"{1}\"]\nbytes_set = {0}\n[tests.\"{1}\".kernels.a]\ngld_lines = {0}\n"
      "[tests.\"{1}\".kernels.\"b = 1\"]\ngst_lines = 7\n\n",
      number, KeyNumber(number));
}

// The entries have the even numbers from `first` to `last`, so that new ones can go between them.
std::string Entries(int first, int last, std::string (*entry)(int) = FlatEntry) {
  std::string text;
  for (int number = first; number <= last; number += 2) text += entry(number);
  return text;
}

std::string WithCrlf(std::string_view text) {
  std::string result;
  for (const char letter : text) result += letter == '\n' ? "\r\n" : std::string(1, letter);
  return result;
}

// The entry with its line numbers, and the file's text once the entry is changed or added.
template <typename Finish>
std::string ReadAndEdit(std::string_view text, const ExpectationFile& file, const std::string& key,
                        const Finish& finish) {
  const BaselineEntry* found = file.Find(key);
  BaselineEntry entry = found != nullptr ? *found : BaselineEntry();
  const std::string read =
      fmt::format("line {}: {}\n", entry.location.line, SpellInlineEntry(entry));
  entry.expectations.push_back({.metric = "bytes_copied", .value = 5});
  return read + finish(SetEntries(text, file, {{key, entry}}, {}));
}

std::string ByWholeFile(const std::string& text, const std::string& key) try {
  return ReadAndEdit(text, ParseExpectations(text, "f.toml"), key, std::identity());
} catch (const Error& error) {
  return error.what();
}

std::string ByExcerpt(const std::string& text, const std::string& key) try {
  const ExpectationText file(text, "f.toml");
  const Excerpt excerpt = file.ExcerptFor({key});
  return ReadAndEdit(excerpt.text, excerpt.file, key,
                     [&](std::string_view edited) { return file.Restore(excerpt, edited); });
} catch (const Error& error) {
  return error.what();
}

std::size_t EntriesParsed(const std::string& text) {
  return ExpectationText(text, "f.toml").ExcerptFor({KeyNumber(50)}).file.entries.size();
}

TEST(Excerpt, HasTheWantedEntryItsNeighboursAndTheEndsOfTheFile) {
  EXPECT_EQ(EntriesParsed(Entries(2, 98)), 5);
  EXPECT_EQ(EntriesParsed(Entries(2, 98, EntryWithKernels)), 5);
  EXPECT_EQ(EntriesParsed("\xEF\xBB\xBF" + WithCrlf("format = 2\n" + Entries(2, 98))), 5);
}

TEST(Excerpt, GivesTheSameEntryAndTheSameEditWhereverTheKeyIs) {
  const std::string sorted = Entries(2, 12) + Entries(14, 24, EntryWithKernels);
  for (const std::string& text :
       {sorted, "format = 2\n\n" + sorted, "\xEF\xBB\xBF" + WithCrlf(sorted),
        Entries(14, 24) + Entries(2, 12),
        Entries(2, 12) + "[tolerance]\ngld_lines = 1\n" + Entries(14, 24),
        Entries(2, 10) + "  [ tests . 'S.T11' ]\ngld_lines = 1\n" + Entries(12, 24),
        sorted + "[tests.\"S.T20\".kernels.c]\ngld_lines = 1",
        sorted + "[tests.\"S.T20\".kernels]\n"}) {
    for (int number = 1; number <= 25; ++number) {
      const std::string whole = ByWholeFile(text, KeyNumber(number));
      ASSERT_THAT(whole, testing::StartsWith("line "));
      ASSERT_EQ(ByExcerpt(text, KeyNumber(number)), whole) << number;
    }
  }
}

TEST(Excerpt, RefusesAMistakeFarFromTheWantedEntry) {
  const std::string reversed_bounds = "[tests.\"S.T21\"]\ngld_lines = { min = 3, max = 2 }\n";
  const std::string valid_bounds = "[tests.\"S.T19\"]\ngld_lines = { min = 2, max = 3 }\n";
  for (const auto& [middle, cause] : std::to_array<std::pair<std::string, const char*>>({
           {FlatEntry(10), "redefine"},
           {Entries(8, 14), "redefine"},
           {"[tests.'S.T10']\ngld_lines = 1\n", "redefine"},
           {"[tests.\"S.T1\\u0030\"]\ngld_lines = 1\n", "redefine"},
           {"[tests.\"S.T10\".kernels.a]\ngld_lines = 1\n", "cannot have a `launch`"},
           {"<<<<<<< HEAD\n", "merge-conflict"},
           {valid_bounds + reversed_bounds, "above its max"},
       })) {
    const std::string text = Entries(2, 18) + middle + Entries(22, 40);
    EXPECT_THAT(ByExcerpt(text, KeyNumber(36)), HasSubstr(cause));
    EXPECT_EQ(ByExcerpt(text, KeyNumber(36)), ByWholeFile(text, KeyNumber(36)));
  }
  EXPECT_THAT(ByExcerpt("tests = {}\n" + Entries(2, 40), "Other"), HasSubstr("Invalid TOML"));
}

TEST(Excerpt, TakesNothingInALongStringForAnEntry) {
  const std::string text = "[tests.A]\naccesses = '''\n" + Entries(2, 12) + "[x]'''\n";
  EXPECT_EQ(ExpectationText(text, "f.toml").ExcerptFor({"A"}).file.Find("A")->kernels[0].accesses,
            Entries(2, 12) + "[x]");
}

TEST(Excerpt, AgreesWithTheWholeFileWhicheverByteOfAnotherEntryIsChanged) {
  for (const auto entry : {FlatEntry, EntryWithKernels}) {
    const std::string before = Entries(2, 6, entry);
    const std::string after = Entries(10, 14, entry);
    const std::string victim = entry(8);
    const auto verdict = [](const auto& read) -> std::string {
      try {
        return std::to_string(read().entries.at(KeyNumber(14)).location.line);
      } catch (const Error& error) {
        return error.what();
      }
    };
    for (std::size_t at = 0; at < victim.size(); ++at) {
      for (const char* change : {"", "0", "9", "\"", "\\", "#", "\r", "\n", "\x01", "\xFF"}) {
        std::string text = before;
        text.append(std::string(victim).replace(at, 1, change)).append(after);
        ASSERT_EQ(
            verdict([&] { return ExpectationText(text, "f").ExcerptFor({KeyNumber(14)}).file; }),
            verdict([&] { return ParseExpectations(text, "f"); }))
            << text;
      }
    }
  }
}

TEST(LazyBaselines, GiveEveryEntryAsItWasWhenTheFirstWasRead) {
  const Folder folder;
  folder.Write("sm_90.toml", Entries(2, 98));
  folder.Write("sm_90.x.toml", "[tests.\"S.T04\"]\ngld_lines = 1000\n");
  LazyBaselines baselines(folder.path(), {.backend = "gpu", .arch = "sm_90", .device = "X"});
  for (int number = 98; number > 0; --number) {
    const std::string key = KeyNumber(number);
    const std::optional<BaselineEntry> entry = baselines.For(key).Lookup(key);
    ASSERT_EQ(entry.has_value(), number % 2 == 0) << key;
    if (!entry) continue;
    EXPECT_EQ(entry->kernels.at(0).Find("gld_lines")->value, number == 4 ? 1000 : number);
    folder.Write("sm_90.toml", "spoilt");
  }
}

TEST(LazyBaselines, RefuseAnInvalidFileEveryTime) {
  const Folder folder;
  folder.Write("sm_90.toml", Entries(2, 98) + FlatEntry(20));
  LazyBaselines baselines(folder.path(), {.backend = "gpu", .arch = "sm_90"});
  EXPECT_ERROR(baselines.For(KeyNumber(50)), "sm_90.toml:345: Invalid TOML");
  EXPECT_ERROR(baselines.For(KeyNumber(52)), "sm_90.toml:345: Invalid TOML");
}

}  // namespace
}  // namespace warpcheck::internal::test

// Reading and editing the text of expectation files.

#include <sys/stat.h>

#include <random>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "baseline/files/editor.h"
#include "baseline/files/expectations.h"
#include "baseline/files/toml_text.h"
#include "unit/baseline/folder.h"

namespace warpcheck::internal::test {
namespace {

using testing::HasSubstr;

ExpectationFile Parse(const std::string& text) { return ParseExpectations(text, "f.toml"); }

struct NewValue {
  std::string metric;
  double value = 0;
  std::optional<double> tolerance;
};
using NewValues = std::map<std::string, std::vector<NewValue>>;

NewEntries WithValues(const ExpectationFile& file, const NewValues& values) {
  NewEntries entries;
  for (const auto& [key, its_values] : values) {
    BaselineEntry& entry = entries[key];
    if (const BaselineEntry* old = file.Find(key)) entry = *old;
    for (const NewValue& each : its_values) {
      if (entry.Find(each.metric) == nullptr) entry.expectations.push_back({.metric = each.metric});
      entry.Find(each.metric)->value = each.value;
      if (each.tolerance) entry.Find(each.metric)->tolerance = Tolerance{.floor = *each.tolerance};
    }
  }
  return entries;
}

std::string Set(const std::string& text, const NewValues& values,
                const RecordingConditions& now = {}) {
  const ExpectationFile file = Parse(text);
  return SetEntries(text, file, WithValues(file, values), now);
}

std::string Remove(const std::string& text, const std::set<std::string>& keys) {
  return RemoveEntries(text, Parse(text), keys);
}

TEST(ExpectationFile, HoldsEachValueWithItsLine) {
  const ExpectationFile file = Parse(R"(format = 1
[recorded]
cuda_compiler = "13.0.88"
sm_count = 132
[tolerance]
dram_read_transactions = "5%"
[tests."A.B:label"]
gst_requests = 8192
gld_lines = { min = 1, max = 2048 }
"lts__t_sectors.sum" = { value = 2.5, tolerance = 64 }
)");
  EXPECT_EQ(file.recorded, (RecordingConditions{"13.0.88", 132}));
  EXPECT_EQ(file.tolerances.at("dram_read_transactions"), Tolerance{.percent = 5});
  const BaselineEntry& entry = file.entries.at("A.B:label");
  EXPECT_EQ(entry.location.line, 7);
  ASSERT_EQ(entry.expectations.size(), 3);
  EXPECT_EQ(entry.expectations[0].value, 8192);
  EXPECT_EQ(entry.expectations[1].location.line, 9);
  EXPECT_EQ(entry.expectations[1].value, std::nullopt);
  EXPECT_EQ(entry.expectations[1].min, 1);
  EXPECT_EQ(entry.expectations[1].max, 2048);
  EXPECT_EQ(entry.expectations[2].tolerance, Tolerance{.floor = 64});
}

// Each says that gld_lines of "Größe.漢字" is VALUE, give or take 5%.
constexpr const char* kSpellings[] = {
    "[tests.\"Größe.漢字\"]\ngld_lines = { value = VALUE, tolerance = \"5%\" }\n",
    "\xEF\xBB\xBFtests.'Größe.漢字'.gld_lines = {tolerance='5 %',value=VALUE}",
    "[tests.'Größe.漢字']#é\r\n\t'gld_lines' . value\t=VALUE\r\ngld_lines.tolerance='5.0%'\r\n",
    "[ tests . \"Gr\\u00F6ße.漢字\" . gld_lines ]\nvalue = VALUE# = [\ntolerance = \"5\u00A0%\"",
    "[tests]\n\"Größe.漢字\" = { gld_lines.value = VALUE, gld_lines.tolerance = '''5%''' }\n",
    "tests = { 'Größe.漢字' = { gld_lines = { value = VALUE, tolerance = \"\"\"\n5%\"\"\" } } }\n",
};

std::string WithValue(std::string text, const std::string& value) {
  return text.replace(text.find("VALUE"), 5, value);
}

TEST(ExpectationFile, MeansTheSameHoweverItIsSpelt) {
  for (const char* spelling : kSpellings) {
    for (const char* number : {"8192", "8_192", "8192.0", "+8.192e3", "0x2000"}) {
      const std::string text = WithValue(spelling, number);
      SCOPED_TRACE(text);
      const Expectation expected = Parse(text).entries.at("Größe.漢字").expectations.at(0);
      EXPECT_EQ(expected.value, 8192);
      EXPECT_EQ(expected.tolerance, Tolerance{.percent = 5});
      EXPECT_EQ(Set(text, {{"Größe.漢字", {{"gld_lines", 7}}}}), WithValue(spelling, "7"));
    }
  }
}

TEST(ExpectationFile, IsRefusedWithLineAndCause) {
  const auto in_entry = [](const std::string& line) { return "[tests.\"A.B\"]\n" + line; };
  std::string dots = "\n";
  for (int i = 0; i < 20'000; ++i) dots += "a.";
  const std::pair<std::string, const char*> cases[] = {
      {in_entry("gld_lines = "), "Invalid TOML at column"},
      {in_entry("gld_lines = 8,192"), "Invalid TOML at column 14"},
      {in_entry("[tests.\"A.B\"]"), "cannot redefine"},
      {in_entry("gld_line = 1"), "no metric \"gld_line\". Did you mean \"gld_lines\"?"},
      {in_entry("gld_lines = { vaule = 1 }"), "\"vaule\" is unknown. Did you mean \"value\"?"},
      {"\n[test.\"A.B\"]", "Did you mean \"tests\"?"},
      {"[recorded]\nguard = 1", "Expected true or false"},
      {"[recorded]\nsms = 1", "Did you mean \"sm_count\"?"},
      {"[tolerance]\nbank_raeds = 1", "Did you mean \"bank_reads\"?"},
      {"\n[tests.A.B]\ngld_lines = 1", "A test's name needs quotes"},
      {in_entry("lts__t_sectors.max = 1"), "whole name in quotes"},
      {in_entry("gld_lines = true"), "Expected a number for \"gld_lines\", saw a boolean."},
      {in_entry("gld_lines = \"1\""), "saw the string \"1\""},
      {in_entry("gld_lines = [1]"), "saw an array"},
      {in_entry("gld_lines = nan"), "Expected a finite number for \"gld_lines\", saw nan"},
      {in_entry("gld_lines.max = inf"), "Expected a finite number"},
      {in_entry("gld_lines = -1"), "not negative"},
      {in_entry("gld_lines = {}"), "nothing to check"},
      {in_entry("gld_lines = { max = 1, tolerance = 1 }"), "a tolerance but no value"},
      {in_entry("gld_lines = { min = 2, max = 1 }"), "its min, 2, above its max, 1"},
      {in_entry("gld_lines = { value = 1, tolerance = -1 }"), "not negative"},
      {"[tolerance]\ngld_lines = '-5%'", "not negative"},
      {"[tolerance]\ngld_lines = 'nan%'", "Expected a tolerance"},
      {"[tolerance]\ngld_lines = '5'", "Expected a tolerance"},
      {"[tolerance]\ngld_lines = '2,5%'", "Expected a tolerance"},
      {"\n[tests.\"A.B\"]", "The entry \"A.B\" is empty"},
      {"\n[[tests]]", "Expected a table for \"tests\", saw an array"},
      {"added = 1\nformat = 3", "format 3, which is newer"},
      {"[tests.A]\nlaunch = 1", "Expected a table"},
      {"[tests.A]\naccesses = 1", "Expected text in quotes"},
      {"[tests.A]\nkernels = {}", "`kernels` is empty"},
      {"[tests.A]\nkernels.'' = {}", "has no name"},
      {"[tests.A]\nkernels.k.gld_line = 1", "Did you mean \"gld_lines\""},
      {"tests.A.launch = {}\ntests.A.kernels.k = {}", "cannot have a `launch`"},
      {"tests.A.launch.gld_lines = 1\ntests.A.gld_lines = 1", "both inside and outside"},
      {"\nformat = true", "Expected a whole number"},
      {in_entry("<<<<<<< HEAD\ngld_lines = 1\n=======\n"), "merge-conflict marker"},
      {"\n[tests.“A.B”]", "straight quotes"},
      {dots + "a = 1", "limit of 16 levels"},
      {"\na = " + std::string(20'000, '['), "limit of 16 levels"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string& input = text;
    EXPECT_THAT(ErrorFrom([&] { Parse(input); }),
                testing::AllOf(testing::StartsWith("f.toml:2: "), HasSubstr(cause)));
  }
  EXPECT_ERROR(Parse("\xFF\xFE["), "f.toml:1: Expected UTF-8, saw UTF-16");
  EXPECT_ERROR(EntryKey("A.B", "\xFF"), "not UTF-8");
}

TEST(ExpectationFile, MustBeARegularFileOfModestSize) {
  const Folder folder;
  EXPECT_TRUE(ReadExpectations(folder / "absent.toml").entries.empty());
  EXPECT_ERROR(ReadExpectations(folder.path()), "is not a regular file");
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_ERROR(ReadExpectations(folder / "pipe"), "is not a regular file");
  folder.Write("huge", "");
  std::filesystem::resize_file(folder / "huge", kLargestExpectationFile + 1);
  EXPECT_ERROR(ReadExpectations(folder / "huge"), "the limit is 64 MiB");
}

TEST(Editor, StartsAFile) {
  EXPECT_EQ(Set("", {{"A.B", {{"gld_lines", 1e12}, {"a__b.sum", 0.1, 2}}}}, {"13.0", 132}),
            R"(format = 1

[recorded]
cuda_compiler = "13.0"
sm_count = 132

[tests."A.B"]
gld_lines = 1000000000000
"a__b.sum" = { value = 0.1, tolerance = 2 }
)");
  EXPECT_EQ(Set("# Ours.\r\n[tolerance]", {{"A.B", {{"gld_lines", 1}}}}),
            "# Ours.\r\nformat = 1\r\n\r\n[tolerance]\r\n\r\n[tests.\"A.B\"]\r\ngld_lines = 1\r\n");
}

TEST(Editor, KeepsTheConditionsTrueButDoesNotAddThemLater) {
  const NewValues values = {{"A", {{"gld_lines", 2}}}};
  EXPECT_EQ(Set("recorded.sm_count = 1\ntests.A.gld_lines = 1", values, {"13.0", 9}),
            "recorded.sm_count = 9\ntests.A.gld_lines = 2");
  EXPECT_EQ(Set("tests.A.gld_lines = 1", values, {"13.0", 9}), "tests.A.gld_lines = 2");
}

TEST(Editor, NotesTheGuardHoweverTheConditionsAreSpelt) {
  const auto guard = [](const std::string& conditions) {
    const std::string entry = "tests.A.gld_lines = 1\n";
    const std::string text = Set(entry + conditions, {{"A", {{"gld_lines", 1}}}}, {.guard = true});
    return text.substr(entry.size());
  };
  EXPECT_EQ(guard(""), "\n[recorded]\nguard = true\n");
  EXPECT_EQ(guard("[recorded] # Ours."), "[recorded] # Ours.\nguard = true");
  EXPECT_EQ(guard("[recorded]\nsm_count = 1\n"), "[recorded]\nsm_count = 1\nguard = true\n");
  EXPECT_EQ(guard("[recorded]\nguard = false\n"), "[recorded]\nguard = true\n");
  EXPECT_EQ(guard("recorded.sm_count = 1"), "recorded.sm_count = 1\nrecorded.guard = true");
  EXPECT_EQ(guard("recorded = {}"), "recorded = { guard = true }");
  EXPECT_EQ(guard("recorded = { sm_count = 1 }"), "recorded = { sm_count = 1, guard = true }");
}

TEST(Editor, KeepsASortedFileSorted) {
  const std::string a = "[tests.\"A\"]\ngld_lines = 1\n";
  const std::string b = "[tests.\"B\"]\ngld_lines = 1\n";
  const std::string c = "# About C.\n[tests.\"C\"]\ngld_lines = 1\n";
  const NewValues values = {{"B", {{"gld_lines", 1}}}};
  EXPECT_EQ(Set(a + '\n' + c, values), a + '\n' + b + '\n' + c);
  EXPECT_EQ(Set(c + '\n' + a, values), c + '\n' + a + '\n' + b);
}

TEST(Editor, AddsAToleranceInTheStyleOfTheValue) {
  const std::pair<const char*, const char*> cases[] = {
      {"gld_lines = 1 # c", "gld_lines = { value = 2, tolerance = 3 } # c"},
      {"gld_lines = { value = 1, max = 9 }", "gld_lines = { value = 2, tolerance = 3, max = 9 }"},
      {"gld_lines = { value = 1, tolerance = '1%' }", "gld_lines = { value = 2, tolerance = 3 }"},
      {" gld_lines.value = 1 # c", " gld_lines.value = 2 # c\n gld_lines.tolerance = 3"},
  };
  const std::string header = "[tests.A]\n";
  for (const auto& [before, after] : cases) {
    EXPECT_EQ(Set(header + before, {{"A", {{"gld_lines", 2, 3}}}}), header + after);
  }
}

TEST(Editor, RemovesAnEntryWithItsOwnComments) {
  const std::string before = "# Top.\n[tests.A]\ngld_lines = 1\n\n# A section.\n";
  const std::string entry =
      "\n# B.\n[tests.B] # B.\n# B.\ngld_lines = 1\n[tests.B.gst_lines]\nmax = 1\n";
  const std::string after = "\n# C.\n[tests.C]\ngld_lines = 1";
  EXPECT_EQ(Remove(before + entry + after, {"B"}), before + after);
  EXPECT_EQ(Remove(before + after, {"A", "C"}), "# Top.\n\n# A section.\n");
  EXPECT_EQ(Remove("tests = { A.gld_lines = 1, B = { gld_lines = 2 } } # c", {"B"}),
            "tests = { A.gld_lines = 1 } # c");
}

TEST(Editor, RefusesAResultThatReadsBackDifferently) {
  const ExpectationFile other = Parse("tests.A.gld_lines = 1");
  EXPECT_ERROR(SetEntries("tests.A = { gld_lines = 1, gst_lines = 1 }", other,
                          WithValues(other, {{"A", {{"gld_lines", 2}}}}), {}),
               "would have changed more than was meant");
}

// Makes a file in a random mix of TOML's forms, and an edit to it.
class RandomFile {
 public:
  explicit RandomFile(unsigned seed) : random_(seed), newline_(Pick(2) == 0 ? "\n" : "\r\n") {
    text = Pick(4) == 0 ? "\xEF\xBB\xBF" : "";
    Line("format = 1");
    const int form = Pick(4);
    if (form == 1) Line("[tests]");
    std::string inline_entries;
    for (int i = Pick(5); i > 0; --i) {
      const std::string key = NewKey();
      const std::string quoted = TomlString(key);
      if (form == 0) AddWithHeaders(key);
      if (form == 1) Line(quoted + " = " + InlineEntry(key));
      if (form == 2) Line("tests." + quoted + " = " + InlineEntry(key));
      if (form == 3)
        inline_entries += (inline_entries.empty() ? "" : ",") + quoted + '=' + InlineEntry(key);
    }
    if (form == 3) Line(fmt::format("tests = {{{}}}", inline_entries));
    if (Pick(3) == 0) text.resize(text.size() - newline_.size());
    for (int i = Pick(3); i > 0; --i) Value(NewKey(), "gld_lines", /*must_change=*/true);
  }

  bool has_crlf() const { return text.find('\r') != std::string::npos; }

  std::string text;
  std::vector<std::string> comments;
  std::map<std::pair<std::string, std::string>, double> values;  // After the edit.
  NewValues edit;

 private:
  static constexpr const char* kMetrics[] = {"gld_lines", "l1_hit_rate", "lts__t.max"};

  int Pick(int choices) { return static_cast<int>(random_() % choices); }

  std::string Noise() {
    constexpr const char* kPieces[] = {"\"", "'", "\\", "#",  "]", "[",  "}",      "=", ".",
                                       ",",  "é", "漢", "🙂", " ", "\t", "\"\"\"", "a", "<<<<<<<"};
    std::string noise;
    for (int i = Pick(5); i > 0; --i) noise += kPieces[Pick(std::size(kPieces))];
    return noise;
  }

  std::string NewKey() {
    return fmt::format("{}.T{}{}", Noise(), ++keys_, Pick(9) == 0 ? "\n" : "");
  }

  std::string Comment() {
    return comments.emplace_back(fmt::format("#{} {};", Noise(), comments.size()));
  }

  void Line(const std::string& statement) {
    if (Pick(4) == 0) text += newline_;
    if (Pick(4) == 0) text += Comment() + newline_;
    text += std::string(Pick(3), ' ') + statement + (Pick(3) == 0 ? Comment() : "") + newline_;
  }

  std::string Value(const std::string& key, const std::string& metric, bool must_change = false) {
    const int old = Pick(100'000);
    double& value = values[{key, metric}] = old;
    if (must_change || Pick(2) == 0) {
      value = static_cast<double>(random_()) / (Pick(2) == 0 ? 1 : 7e9);
      edit[key].push_back({metric, value});
      if (Pick(3) == 0) edit[key].back().tolerance = Pick(50);
    }
    return fmt::format("{}{}", old, Pick(3) == 0 ? ".0" : "");
  }

  std::string Assignment(const std::string& key, const std::string& metric) {
    const int form = Pick(4);
    const std::string value = Value(key, metric);
    if (form == 0) return fmt::format("'{}'.value = {}", metric, value);
    if (form == 1) return fmt::format("'{}' = {{ value = {}, min = 0 }}", metric, value);
    if (form == 2) return fmt::format("'{}'={{tolerance='5%',value={}}}", metric, value);
    return fmt::format("{} = {}", TomlKey(metric), value);
  }

  std::string InlineEntry(const std::string& key) {
    const std::string first = Assignment(key, kMetrics[0]);
    return fmt::format("{{ {}, {} }}", first, Assignment(key, kMetrics[2]));
  }

  void AddWithHeaders(const std::string& key) {
    if (Pick(4) != 0) {
      Line(fmt::format("[tests.{}]", TomlString(key)));
      Line(Assignment(key, kMetrics[0]));
      Line(Assignment(key, kMetrics[2]));
      if (Pick(2) == 0) return;
    }
    Line(fmt::format("[tests.{}.{}]", TomlString(key), kMetrics[1]));
    Line("value = " + Value(key, kMetrics[1]));
  }

  std::mt19937 random_;
  std::string newline_;
  int keys_ = 0;
};

TEST(Editor, AnUpdateReadsBackAndKeepsEveryCommentAndLineEnd) {
  for (unsigned seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    const RandomFile before(seed);
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, before.text));
    const std::string after = Set(before.text, before.edit, {"13.0", 2});
    const ExpectationFile file = Parse(after);
    for (const auto& [place, value] : before.values) {
      EXPECT_EQ(file.entries.at(place.first).Find(place.second)->value, value);
    }
    std::size_t at = 0;
    for (const std::string& comment : before.comments) {
      ASSERT_NE(at = after.find(comment, at), std::string::npos) << comment;
    }
    EXPECT_EQ(std::ranges::count(after, '\r'),
              before.has_crlf() ? std::ranges::count(after, '\n') : 0);

    std::set<std::string> edited;
    for (const auto& [key, values] : before.edit) edited.insert(key);
    EXPECT_EQ(Parse(Remove(after, edited)).entries.size(), file.entries.size() - edited.size());
  }
}

TEST(Editor, AnEntryThatIsWrittenAnewKeepsEveryCommentAndLineEnd) {
  for (unsigned seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    const RandomFile before(seed);
    std::string text = before.text;
    // Each entry gains a kernel, then has that replaced by two, and then loses its own values.
    for (int step = 0; step < 3; ++step) {
      SCOPED_TRACE(fmt::format("seed {}, step {}:\n{}", seed, step, text));
      const ExpectationFile file = Parse(text);
      NewEntries entries(file.entries.begin(), file.entries.end());
      for (auto& [key, entry] : entries) {
        if (step == 2) entry.expectations.clear();
        KernelEntry& kernel = entry.kernels.emplace_back();
        kernel.label = fmt::format("k<\"{}\">", step);
        kernel.expectations = {{"kernel_launches", 1}, {"gst_lines", 8, 0}};
        kernel.accesses = "gst4:1";
        if (step == 1) entry.kernels.front().label = "renamed";
      }
      text = SetEntries(text, file, entries, {});  // It checks what the result means.
      for (const std::string& comment : before.comments)
        EXPECT_THAT(text, testing::HasSubstr(comment));
      EXPECT_EQ(std::ranges::count(text, '\r'),
                before.has_crlf() ? std::ranges::count(text, '\n') : 0);
    }
  }
}

TEST(Editor, TakesNoLineOfAStringForAComment) {
  const std::string first = "format = 2\n[tests.A]\naccesses = '''\n# one\n# two'''\n";
  const std::string last = "# About C.\n[tests.C]\ngld_requests = 1\n";
  EXPECT_EQ(Remove(first + last, {"C"}), first);
  EXPECT_EQ(Set(first + last, {{"B", {{"gld_requests", 2}}}}),
            first + "[tests.\"B\"]\ngld_requests = 2\n\n" + last);
}

TEST(ExpectationFile, ThatIsDamagedIsRefusedOrCanStillBeEdited) {
  constexpr std::string_view kDamage = "[]{}.,=\"'\\#\n\r -+_:0e\x7F\xC3";
  for (unsigned seed = 0; seed < 10'000 && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    std::string text = RandomFile(seed).text;
    for (unsigned times = 1 + seed % 3; times > 0 && !text.empty(); --times) {
      const std::size_t at = random() % text.size();
      const std::size_t erased = random() % 3;
      const std::size_t inserted = random() % 3;
      text.replace(at, erased, inserted, kDamage[random() % kDamage.size()]);
    }
    if (seed % 10 == 0) text.resize(random() % (text.size() + 1));
    SCOPED_TRACE(text);
    if (ErrorFrom([&] { Parse(text); }).starts_with("f.toml:")) continue;
    EXPECT_NE(Parse(Set(text, {{"New", {{"gld_lines", 1}}}})).Find("New"), nullptr);
  }
}

}  // namespace
}  // namespace warpcheck::internal::test

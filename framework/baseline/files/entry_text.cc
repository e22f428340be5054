#include "baseline/files/entry_text.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include <fmt/core.h>

#include "baseline/files/toml_text.h"
#include "core/buffer_metrics.h"

namespace warpcheck::internal {
namespace {

struct NewLine {
  std::string text;
  int old_line = 0;                          // The one whose comments it takes over.
  const Expectation* expectation = nullptr;  // What it says, if it is one metric's.
};

using NewLines = std::vector<NewLine>;

std::string InlineTable(const NewLines& members) {
  std::string text = "{";
  for (const NewLine& each : members) text += (text.size() == 1 ? " " : ", ") + each.text;
  return text + " }";
}

NewLine LineOf(const Expectation& expected) {
  const std::string key = TomlKey(ParseMetricPath(expected.metric).metric);
  return {.text = fmt::format("{} = {}", key, SpellExpectation(expected)),
          .old_line = expected.location.line,
          .expectation = &expected};
}

// The metrics of a buffer share a line, and those lines come last.
NewLines LinesOfWork(const std::vector<Expectation>& of_work) {
  NewLines lines;
  std::vector<std::string_view> buffers;
  std::map<std::string_view, NewLines> members;
  for (const Expectation& each : of_work) {
    const std::string_view buffer = ParseMetricPath(each.metric).buffer;
    if (!buffer.empty() && !members.contains(buffer)) buffers.push_back(buffer);
    (buffer.empty() ? lines : members[buffer]).push_back(LineOf(each));
  }
  for (const std::string_view buffer : buffers) {
    const NewLines& own = members.at(buffer);
    lines.push_back(
        {fmt::format("buffers.{} = {}", TomlKey(buffer), InlineTable(own)), own.front().old_line});
  }
  return lines;
}

// `of_work` are those of the whole work that share the kernel's table.
NewLines LinesOfKernel(const KernelEntry& kernel, const std::vector<Expectation>& of_work) {
  NewLines launch;
  NewLines lines;
  for (const Expectation& each : kernel.expectations)
    (DescribesLaunch(each.metric) ? launch : lines).push_back(LineOf(each));
  if (!launch.empty())
    lines.insert(lines.begin(), {"launch = " + InlineTable(launch), launch.front().old_line});
  std::ranges::move(LinesOfWork(of_work), std::back_inserter(lines));
  lines.push_back({"accesses = " + TomlString(kernel.accesses), kernel.accesses_line});
  return lines;
}

// What stands in the entry's own table, apart from `kernels`.
NewLines LinesOfEntry(const BaselineEntry& entry) {
  if (entry.is_flat()) return LinesOfKernel(entry.kernels.front(), entry.expectations);
  return LinesOfWork(entry.expectations);
}

std::string CommentsOfDroppedLine(const OldLine& line, std::string_view newline) {
  const auto has_comment = [](std::string_view text) { return text.find('#') != text.npos; };
  if (!has_comment(line.above) && !has_comment(line.after)) return {};
  const bool can_be_quoted = line.text.find('\n') == std::string_view::npos;
  return fmt::format("{}{}# {}{}", newline, line.above, can_be_quoted ? line.text : "", line.after);
}

}  // namespace

bool MeansTheSame(const Expectation& a, const Expectation& b) {
  const auto meaning = [](const Expectation& each) {
    return std::tie(each.metric, each.value, each.min, each.max, each.tolerance);
  };
  return meaning(a) == meaning(b);
}

std::string SpellTolerance(const Tolerance& tolerance) {
  if (tolerance.percent == 0) return TomlNumber(tolerance.floor);
  return TomlString(TomlNumber(tolerance.percent) + "%");
}

std::string SpellExpectation(const Expectation& expected) {
  if (!expected.tolerance && !expected.min && !expected.max)
    return TomlNumber(expected.value.value());
  NewLines fields;
  if (expected.value) fields.push_back({"value = " + TomlNumber(*expected.value)});
  if (expected.tolerance) fields.push_back({"tolerance = " + SpellTolerance(*expected.tolerance)});
  if (expected.min) fields.push_back({"min = " + TomlNumber(*expected.min)});
  if (expected.max) fields.push_back({"max = " + TomlNumber(*expected.max)});
  return InlineTable(fields);
}

std::string SpellEntryBody(const std::string& key, const BaselineEntry& entry, const OldLines& old,
                           std::string_view newline) {
  NewLines lines = LinesOfEntry(entry);
  for (const KernelEntry& kernel : entry.kernels) {
    if (entry.is_flat()) break;
    const auto header = old.find(kernel.location.line);
    lines.push_back({fmt::format("[tests.{}.kernels.{}]", TomlString(key), TomlKey(kernel.label)),
                     header != old.end() && header->second.is_header ? header->first : 0});
    std::ranges::move(LinesOfKernel(kernel, {}), std::back_inserter(lines));
  }
  std::set<int> taken;
  for (NewLine& line : lines) {
    if (!old.contains(line.old_line) || !taken.insert(line.old_line).second) line.old_line = 0;
  }

  std::string text;
  auto passed = old.begin();
  const auto pass_lines_before = [&](std::optional<int> number) {
    for (; passed != old.end() && (!number || passed->first < *number); ++passed) {
      if (!taken.contains(passed->first)) text += CommentsOfDroppedLine(passed->second, newline);
    }
  };
  for (const NewLine& line : lines) {
    // The launch goes first, from wherever it was, and must not draw other comments with it.
    if (line.expectation != nullptr) pass_lines_before(line.old_line);
    const OldLine was = line.old_line == 0 ? OldLine() : old.at(line.old_line);
    const bool is_unchanged = was.expectation != nullptr && line.expectation != nullptr &&
                              MeansTheSame(*was.expectation, *line.expectation);
    text += fmt::format("{}{}{}{}", newline, was.above,
                        is_unchanged ? was.text : std::string_view(line.text), was.after);
  }
  pass_lines_before(std::nullopt);
  return text;
}

std::string SpellInlineEntry(const BaselineEntry& entry) {
  NewLines members = LinesOfEntry(entry);
  for (const KernelEntry& kernel : entry.kernels) {
    if (entry.is_flat()) break;
    members.push_back({fmt::format("kernels.{} = {}", TomlKey(kernel.label),
                                   InlineTable(LinesOfKernel(kernel, {})))});
  }
  return InlineTable(members);
}

}  // namespace warpcheck::internal

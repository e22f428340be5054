#include "baseline/files/expectations.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cmath>
#include <iterator>
#include <span>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "baseline/files/safe_io.h"
#include "baseline/files/toml_library.h"
#include "baseline/files/toml_text.h"
#include "core/buffer_metrics.h"
#include "core/text.h"
#include "report/wording.h"

namespace warpcheck::internal {
namespace {

constexpr std::size_t kLongestShown = 200;

std::string QuoteAbridged(std::string_view text) {
  return TomlString(Abridge(text, kLongestShown));
}

// toml++'s own conversions would take `true` for 1.
std::optional<double> AsNumber(const toml::node& node) {
  if (const auto* integer = node.as_integer()) return static_cast<double>(integer->get());
  if (const auto* real = node.as_floating_point()) return real->get();
  return std::nullopt;
}

std::string DescribeNode(const toml::node& node) {
  if (const auto number = AsNumber(node)) return fmt::format("{}", *number);
  if (const auto* text = node.as_string()) return "the string " + QuoteAbridged(text->get());
  if (node.is_boolean()) return "a boolean";
  if (node.is_table()) return "a table";
  return node.is_array() ? "an array" : "a date or time";
}

// Reads "5%", or "2.5 %" with a plain or a no-break space.
std::optional<double> ParsePercent(std::string_view text) {
  text = Trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double percent = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), percent);
  const std::string_view unit = Trim(text.substr(end - text.data()));
  if (status != std::errc() || (unit != "%" && unit != "\u00A0%" && unit != "\u202F%")) {
    return std::nullopt;
  }
  return percent;
}

using TableMember = std::pair<const toml::key*, const toml::node*>;

// toml++ sorts a table by key, and an entry keeps the order of the file.
std::vector<TableMember> InFileOrder(const toml::table& table) {
  std::vector<TableMember> members;
  members.reserve(table.size());
  for (const auto& [key, value] : table) members.emplace_back(&key, &value);
  std::ranges::sort(members, {}, [](const TableMember& member) {
    const toml::source_position& position = member.first->source().begin;
    return std::pair(position.line, position.column);
  });
  return members;
}

// Turns toml++'s tree into an ExpectationFile, and rejects whatever the format does not allow.
class ExpectationParser {
 public:
  ExpectationParser(const std::string& path, const std::function<int(int)>& line_in_file)
      : line_in_file_(line_in_file), file_{.path = path} {}

  ExpectationFile Parse(toml::table root) && {
    // The format is checked first, since a newer file may differ in anything else.
    if (const toml::node* format = root.get("format")) file_.format = ParseFormat(*format);
    for (auto&& [key, node] : root) {
      if (key == "tests") {
        ConsumeEntries(Table(node, key));
      } else if (key == "tolerance") {
        ParseTolerances(Table(node, key));
      } else if (key == "recorded") {
        ParseConditions(Table(node, key));
      } else if (key != "format") {
        RejectKey(key,
                  std::to_array<std::string_view>({"format", "recorded", "tolerance", "tests"}));
      }
    }
    return std::move(file_);
  }

 private:
  [[noreturn]] void Reject(const auto& part, std::string_view problem) const {
    RejectLine(file_.path, part.source().begin.line, problem);
  }

  [[noreturn]] void RejectValue(const toml::node& node, std::string_view name,
                                std::string_view expected) const {
    Reject(node, fmt::format("Expected {} for {}, saw {}.", expected, QuoteAbridged(name),
                             DescribeNode(node)));
  }

  [[noreturn]] void RejectKey(const toml::key& key, std::span<const std::string_view> known) const {
    Reject(key, fmt::format("The key {} is unknown. Did you mean \"{}\"?", QuoteAbridged(key),
                            Nearest(key, known)));
  }

  SourceLocation Locate(const toml::key& key) const {
    const int line = static_cast<int>(key.source().begin.line);
    return {file_.path, line_in_file_ ? line_in_file_(line) : line};
  }

  auto Table(auto& node, std::string_view name) const -> decltype(*node.as_table()) {
    if (!node.is_table()) RejectValue(node, name, "a table");
    return *node.as_table();
  }

  double Number(const toml::node& node, std::string_view name) const {
    const std::optional<double> number = AsNumber(node);
    if (!number) RejectValue(node, name, "a number");
    if (!std::isfinite(*number)) RejectValue(node, name, "a finite number");
    if (*number < 0) RejectValue(node, name, "a number that is not negative");
    return *number;
  }

  int PositiveInteger(const toml::node& node, std::string_view name) const {
    const double number = AsNumber(node).value_or(0);
    if (number < 1 || number > INT_MAX || number != std::floor(number)) {
      RejectValue(node, name, "a whole number from 1 up");
    }
    return static_cast<int>(number);
  }

  int ParseFormat(const toml::node& node) const {
    const int format = PositiveInteger(node, "format");
    if (format <= kExpectationFormat) return format;
    Reject(node, fmt::format("The file has format {}, which is newer than the format {} that this "
                             "warpcheck reads. Upgrade warpcheck.",
                             format, kExpectationFormat));
  }

  void ParseConditions(const toml::table& table) {
    for (const auto& [key, node] : table) {
      if (key == "cuda_compiler") {
        if (!node.is_string()) RejectValue(node, key, "a version in quotes");
        file_.recorded.compiler = node.as_string()->get();
      } else if (key == "sm_count") {
        file_.recorded.sm_count = PositiveInteger(node, key);
      } else if (key == "guard") {
        if (!node.is_boolean()) RejectValue(node, key, "true or false");
        file_.recorded.guard = node.as_boolean()->get();
      } else {
        RejectKey(key, std::to_array<std::string_view>({"cuda_compiler", "sm_count", "guard"}));
      }
    }
  }

  // TOML splits an unquoted name at its dots. Joining the parts again would be guesswork, since raw
  // counters may end in ".min" and ".max".
  void CheckMetric(const toml::key& key, const toml::node& node) const {
    const std::string_view name = key;
    if (FindMetric(name) != nullptr) return;
    if (name == "buffers" || ParseMetricPath(name).is_of_buffer()) {
      Reject(key,
             "A buffer's metrics belong in the entry's own table, as `buffers.NAME = { ... }`.");
    }
    if (IsRawCounterName(name) && name.find('.') != std::string_view::npos) return;
    if (IsRawCounterName(name)) {
      Reject(key, fmt::format("Expected a raw counter's whole name in quotes, such as {}.",
                              QuoteAbridged(fmt::format("{}.sum", name))));
    }
    try {
      RequireKnownMetric(Abridge(name, kLongestShown));
    } catch (const Error& error) {
      constexpr std::string_view kHint = " A test's name needs quotes: [tests.\"Suite.Test\"].";
      const bool may_be_a_test = node.is_table() && !node.as_table()->is_inline();
      Reject(key, fmt::format("{}{}", error.what(), may_be_a_test ? kHint : ""));
    }
  }

  Tolerance ParseTolerance(const toml::node& node, std::string_view metric) const {
    const auto* text = node.as_string();
    const std::optional<double> amount = text ? ParsePercent(text->get()) : AsNumber(node);
    if (!amount || !std::isfinite(*amount)) {
      RejectValue(node, metric, "a tolerance such as 64 or \"5%\"");
    }
    if (*amount < 0) RejectValue(node, metric, "a tolerance that is not negative");
    return text ? Tolerance{.percent = *amount} : Tolerance{.floor = *amount};
  }

  void ParseTolerances(const toml::table& table) {
    for (const auto& [metric, node] : table) {
      CheckMetric(metric, node);
      file_.tolerances.emplace(metric.str(), ParseTolerance(node, metric));
    }
  }

  void ParseFields(const toml::table& table, Expectation& expected) const {
    for (const auto& [key, node] : table) {
      if (key == "value") {
        expected.value = Number(node, expected.metric);
      } else if (key == "min") {
        expected.min = Number(node, expected.metric);
      } else if (key == "max") {
        expected.max = Number(node, expected.metric);
      } else if (key == "tolerance") {
        expected.tolerance = ParseTolerance(node, expected.metric);
      } else {
        RejectKey(key, std::to_array<std::string_view>({"value", "min", "max", "tolerance"}));
      }
    }
  }

  void CheckFields(const toml::key& metric, const Expectation& expected) const {
    const auto reject = [&](std::string_view problem) {
      Reject(metric, fmt::format("{} has {}.", QuoteAbridged(metric), problem));
    };
    if (!expected.value && !expected.min && !expected.max) {
      reject("nothing to check. Give it a value, a min or a max");
    }
    if (expected.tolerance && !expected.value) {
      reject("a tolerance but no value. Bounds are exact: widen the bound instead");
    }
    if (expected.min && expected.max && *expected.min > *expected.max) {
      reject(
          fmt::format("its min, {}, above its max, {}. Swap them", *expected.min, *expected.max));
    }
  }

  Expectation ParseExpectation(const toml::key& metric, const toml::node& node) const {
    CheckMetric(metric, node);
    Expectation expected{.metric = std::string(metric.str()), .location = Locate(metric)};
    if (const toml::table* fields = node.as_table()) {
      ParseFields(*fields, expected);
      CheckFields(metric, expected);
    } else {
      expected.value = Number(node, metric);
    }
    return expected;
  }

  // `beside` is the table that holds `launch`.
  void ParseLaunch(const toml::table& launch, const toml::table& beside,
                   KernelEntry& kernel) const {
    kernel.expectations.reserve(beside.size() + launch.size());
    for (const auto& [metric, value] : InFileOrder(launch)) {
      kernel.expectations.push_back(ParseExpectation(*metric, *value));
      const toml::node* again = beside.get(*metric);
      if (again == nullptr) continue;
      Reject(*again, fmt::format("{} is listed both inside and outside `launch`. Delete one.",
                                 QuoteAbridged(*metric)));
    }
  }

  void ParseBuffers(const toml::key& key, const toml::node& node, ExpectationList& list) const {
    const toml::table& buffers = Table(node, key);
    if (buffers.empty()) Reject(key, "`buffers` is empty. Delete it.");
    for (const auto& [buffer, metrics] : InFileOrder(buffers)) {
      if (buffer->empty()) Reject(*buffer, "This buffer has no name. Give it one.");
      if (Table(*metrics, *buffer).empty())
        Reject(*buffer, "This buffer has nothing to check. List a metric, or delete it.");
      for (const auto& [metric, value] : InFileOrder(Table(*metrics, *buffer))) {
        if (IsRawCounterName(*metric)) Reject(*metric, "A buffer has no hardware counters.");
        list.expectations.emplace_back(ParseExpectation(*metric, *value)).metric =
            BufferMetricName(*buffer, *metric);
      }
    }
  }

  // The table of an entry's only kernel `is_flat`: it is the entry's too.
  KernelEntry ParseKernel(const toml::key& key, const toml::table& table, bool is_flat) const {
    KernelEntry kernel;
    kernel.location = Locate(key);
    for (const auto& [name, node] : InFileOrder(table)) {
      if (*name == "accesses") {
        if (!node->is_string()) RejectValue(*node, *name, "text in quotes");
        kernel.accesses = node->as_string()->get();
        kernel.accesses_line = Locate(*name).line;
      } else if (*name == "launch") {
        ParseLaunch(Table(*node, *name), table, kernel);
      } else if (*name == "buffers" && is_flat) {
        ParseBuffers(*name, *node, kernel);
      } else {
        kernel.expectations.push_back(ParseExpectation(*name, *node));
      }
    }
    return kernel;
  }

  void ParseKernels(const toml::key& key, const toml::table& kernels, BaselineEntry& entry) const {
    if (kernels.empty()) Reject(key, "`kernels` is empty. Delete the entry and record it again.");
    for (const auto& [label, node] : InFileOrder(kernels)) {
      if (label->empty()) Reject(*label, "This kernel has no name. Give it one.");
      entry.kernels.push_back(ParseKernel(*label, Table(*node, *label), /*is_flat=*/false));
      entry.kernels.back().label = label->str();
    }
  }

  // The table of an entry with one kernel also holds what is expected of the whole work.
  void ParseFlatEntry(const toml::key& key, const toml::table& table, BaselineEntry& entry) const {
    if (const toml::node* kernels = table.get("kernels")) {
      Reject(*kernels,
             "An entry with `kernels` cannot have a `launch` or `accesses` of its own. Delete the "
             "entry and record it again.");
    }
    std::vector<Expectation>& all =
        entry.kernels.emplace_back(ParseKernel(key, table, /*is_flat=*/true)).expectations;
    const auto is_of_work = [](const Expectation& each) { return IsOfWholeWork(each.metric); };
    std::ranges::copy_if(all, std::back_inserter(entry.expectations), is_of_work);
    if (!entry.expectations.empty()) std::erase_if(all, is_of_work);
  }

  void ParseEntry(const toml::key& key, const toml::node& node) {
    const toml::table& table = Table(node, key);
    if (table.empty()) {
      Reject(key, fmt::format("The entry {} is empty, so it would check nothing. List a metric, or "
                              "delete the entry and record it again.",
                              QuoteAbridged(key)));
    }
    BaselineEntry entry;
    entry.location = Locate(key);
    if (table.contains("launch") || table.contains("accesses")) {
      ParseFlatEntry(key, table, entry);
    } else {
      entry.expectations.reserve(table.size());
      for (const auto& [name, value] : InFileOrder(table)) {
        if (*name == "kernels") {
          ParseKernels(*name, Table(*value, *name), entry);
        } else if (*name == "buffers") {
          ParseBuffers(*name, *value, entry);
        } else {
          entry.expectations.push_back(ParseExpectation(*name, *value));
        }
      }
    }
    file_.entries.emplace_hint(file_.entries.end(), key.str(), std::move(entry));
  }

  // Erases each entry from the tree as soon as it is parsed. For a large file that is faster, since
  // the entry is still in the CPU's cache, and the next one can reuse its memory.
  void ConsumeEntries(toml::table& tests) {
    for (auto entry = tests.begin(); entry != tests.end(); entry = tests.erase(entry)) {
      ParseEntry(entry->first, entry->second);
    }
  }

  const std::function<int(int)>& line_in_file_;
  ExpectationFile file_;
};

}  // namespace

const Expectation* ExpectationList::Find(std::string_view metric) const {
  const auto found = std::ranges::find(expectations, metric, &Expectation::metric);
  return found == expectations.end() ? nullptr : &*found;
}

Expectation* ExpectationList::Find(std::string_view metric) {
  return const_cast<Expectation*>(std::as_const(*this).Find(metric));
}

const KernelEntry* BaselineEntry::FindKernel(std::string_view label) const {
  const auto found = std::ranges::find(kernels, label, &KernelEntry::label);
  return found == kernels.end() ? nullptr : &*found;
}

KernelEntry* BaselineEntry::FindKernel(std::string_view label) {
  return const_cast<KernelEntry*>(std::as_const(*this).FindKernel(label));
}

bool IsOfWholeWork(std::string_view metric) {
  const Metric* row = FindMetric(metric);
  if (row == nullptr || row->from_transfers != nullptr || row->from_footprint) return true;
  return row->metric_class == MetricClass::kHardware && !row->is_exact_with_addresses;
}

bool DescribesLaunch(std::string_view metric) {
  return metric == "kernel_launches" || metric == "blocks_launched" || metric == "warps_launched" ||
         metric == "theoretical_occupancy";
}

const BaselineEntry* ExpectationFile::Find(std::string_view key) const {
  const auto found = entries.find(key);
  return found == entries.end() ? nullptr : &found->second;
}

std::string EntryKey(std::string_view test, std::string_view label) {
  std::string key = label.empty() ? std::string(test) : fmt::format("{}:{}", test, label);
  RequireUtf8(key, "The test's name or label");
  return key;
}

void RequireUtf8(std::string_view text, std::string_view subject) {
  const auto is_plain = [](unsigned char byte) { return byte < 0x80; };
  try {
    if (!std::ranges::all_of(text, is_plain)) std::ignore = toml::parse(TomlString(text) + " = 0");
  } catch (const toml::parse_error&) {
    throw Error(fmt::format("{} is not UTF-8, so TOML cannot hold it. Rename it.", subject));
  }
}

ExpectationFile ParseExpectations(std::string_view text, const std::string& path,
                                  const std::function<int(int)>& line_in_file) {
  ScreenToml(text, path);
  try {
    return ExpectationParser(path, line_in_file).Parse(toml::parse(text));
  } catch (const toml::parse_error& error) {
    const toml::source_position& position = error.source().begin;
    RejectLine(path, position.line,
               fmt::format("Invalid TOML at column {}. {}.", position.column, error.description()));
  }
}

std::string ReadExpectationText(const std::filesystem::path& path) {
  return ReadFile(path, kLargestExpectationFile).value_or("");
}

ExpectationFile ReadExpectations(const std::filesystem::path& path) {
  return ParseExpectations(ReadExpectationText(path), path);
}

}  // namespace warpcheck::internal

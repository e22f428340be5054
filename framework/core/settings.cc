#include "core/settings.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <mutex>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <warpcheck/error.h>

#include "core/command_line.h"
#include "core/text.h"

namespace warpcheck::internal {
namespace {

constexpr std::string_view kVariablePrefix = "WARPCHECK_";

// How the text of one setting becomes a member of Settings.
struct SettingParser {
  std::string placeholder;               // Stands for the value in --help: "NUMBER".
  std::string expected;                  // Completes "Set it to ...".
  std::optional<std::string> bare_flag;  // What the flag means with no value, if it may have none.
  std::function<bool(std::string_view text, Settings& settings)> store;  // False for bad text.
};

template <typename Member>
SettingParser AsText(Member Settings::* member) {
  return {.placeholder = "VALUE", .store = [member](std::string_view text, Settings& settings) {
            settings.*member = text;
            return true;
          }};
}

template <typename Member>
SettingParser AsCount(Member Settings::* member) {
  return {.placeholder = "NUMBER",
          .expected = "a whole number",
          .store = [member](std::string_view text, Settings& settings) {
            const std::optional<std::uint64_t> count = ParseCount(text);
            if (!count) return false;
            const std::uint64_t value = *count;
            settings.*member = Member(value);
            return true;
          }};
}

// The folders are separated by colons, as in PATH.
SettingParser AsFolders(std::vector<std::filesystem::path> Settings::* member) {
  return {.placeholder = "FOLDER:...",
          .store = [member](std::string_view text, Settings& settings) {
            while (!text.empty()) {
              const std::string_view folder = text.substr(0, text.find(':'));
              if (!folder.empty()) (settings.*member).emplace_back(folder);
              text.remove_prefix(std::min(folder.size() + 1, text.size()));
            }
            return true;
          }};
}

// Commas part the globs, except among template arguments.
SettingParser AsGlobs(std::vector<std::string> Settings::* member) {
  return {.placeholder = "GLOB,...",
          .expected = "globs of kernel names, with commas between them and a > for each <",
          .store = [member](std::string_view text, Settings& settings) {
            int depth = 0;
            std::size_t start = 0;
            for (std::size_t i = 0; i <= text.size(); ++i) {
              const char letter = i < text.size() ? text[i] : ',';
              depth += static_cast<int>(letter == '<') - static_cast<int>(letter == '>');
              if (letter != ',' || depth != 0) continue;
              const std::string_view glob = Trim(text.substr(start, i - start));
              if (!glob.empty()) (settings.*member).emplace_back(glob);
              start = i + 1;
            }
            return depth == 0;
          }};
}

template <typename Member>
using Choices = std::vector<std::pair<std::string_view, Member>>;

// If "1" is among the choices, the setting is a switch, which its flag alone turns on.
template <typename Member>
SettingParser AsOneOf(Member Settings::* member, const Choices<Member>& choices) {
  SettingParser parser;
  std::vector<std::string_view> names;
  for (const auto& [name, value] : choices) {
    names.push_back(name);
    if (name == "1") parser.bare_flag = name;
  }
  parser.placeholder = fmt::format("({})", fmt::join(names, "|"));
  parser.expected = fmt::format("one of: {}", fmt::join(names, ", "));
  parser.store = [member, choices](std::string_view text, Settings& settings) {
    const auto chosen = std::ranges::find(choices, text, &Choices<Member>::value_type::first);
    if (chosen != choices.end()) settings.*member = chosen->second;
    return chosen != choices.end();
  };
  return parser;
}

Choices<std::optional<BackendSpec>> BackendChoices() {
  Choices<std::optional<BackendSpec>> choices = {{"auto", std::nullopt}};
  for (const BackendSpec& backend : kBackends) choices.emplace_back(backend.name, backend);
  return choices;
}

struct SettingSpec {
  std::string_view name;
  std::string_view meaning;
  SettingParser parser;
};

const std::vector<SettingSpec>& SettingSpecs() {
  static const auto& specs = *new std::vector<SettingSpec>{
      {.name = "backend",
       .meaning = "What runs and counts the kernels",
       .parser = AsOneOf(&Settings::backend, BackendChoices())},
      {.name = "arch",
       .meaning = "The architecture that the model stands in for",
       .parser = AsText(&Settings::arch)},
      {.name = "sm_count",
       .meaning = "The model's number of multiprocessors",
       .parser = AsCount(&Settings::sm_count)},
      {.name = "threads",
       .meaning = "The host threads that the model may use",
       .parser = AsCount(&Settings::threads)},
      {.name = "loop_limit",
       .meaning = "Steps after which the model takes a block for endless",
       .parser = AsCount(&Settings::loop_limit)},
      {.name = "shrink_machine",
       .meaning = "Has the model simulate caches in every measurement, on a GPU so many times "
                  "smaller",
       .parser = AsCount(&Settings::shrink_machine)},
      {.name = "device",
       .meaning = "The GPU that KernelTest selects",
       .parser = AsCount(&Settings::device)},
      {.name = "cupti",
       .meaning = "The CUPTI library to load, in place of the toolkit's",
       .parser = AsText(&Settings::cupti)},
      {.name = "sanitizer",
       .meaning = "The Sanitizer API's library to load, in place of the toolkit's",
       .parser = AsText(&Settings::sanitizer)},
      {.name = "busy_timeout",
       .meaning = "Seconds to wait for another process to release the GPU's counters",
       .parser = AsCount(&Settings::busy_timeout)},
      {.name = "expectations",
       .meaning = "The folder of baselines, in place of the target's",
       .parser = AsText(&Settings::expectations)},
      {.name = "baseline",
       .meaning = "Whether missing and improved baselines fail too, or only regressions",
       .parser = AsOneOf(&Settings::baseline, {{"strict", BaselinePolicy::kStrict},
                                               {"regressions", BaselinePolicy::kRegressions}})},
      {.name = "update",
       .meaning = "Records baselines. Where CI is set, only force does",
       .parser = AsOneOf(
           &Settings::update,
           {{"0", UpdateMode::kOff}, {"1", UpdateMode::kOn}, {"force", UpdateMode::kForced}})},
      {.name = "results",
       .meaning = "A folder to save every Profile and verdict in",
       .parser = AsText(&Settings::results)},
      {.name = "library_folders",
       .meaning = "Folders of headers whose lines reports fold away",
       .parser = AsFolders(&Settings::library_folders)},
      {.name = "guard",
       .meaning = "Whether each test that launches a kernel has a baseline, unasked",
       .parser = AsOneOf(&Settings::guard, {{"off", false}, {"all", true}})},
      {.name = "ignore",
       .meaning = "The kernels that the guard and `warpcheck run` leave out",
       .parser = AsGlobs(&Settings::ignore)},
  };
  return specs;
}

std::string FlagName(const SettingSpec& spec) {
  return fmt::format("{}{}", kFlagPrefix, spec.name);
}

std::string VariableName(const SettingSpec& spec) {
  std::string variable(kVariablePrefix);
  for (const unsigned char letter : spec.name) variable += static_cast<char>(std::toupper(letter));
  return variable;
}

// Returns the text of the setting's last flag, or else that of its variable.
std::optional<std::string> GivenText(const SettingSpec& spec,
                                     const std::vector<std::string>& arguments) {
  const std::string flag = FlagName(spec);
  // NOLINTNEXTLINE(modernize-loop-convert): clang 14 cannot compile libstdc++'s views::reverse.
  for (auto argument = arguments.rbegin(); argument != arguments.rend(); ++argument) {
    if (*argument == flag) {
      if (spec.parser.bare_flag) return spec.parser.bare_flag;
      throw Error(fmt::format("{0} needs a value. Write {0}=VALUE, with no space.", flag));
    }
    if (argument->starts_with(flag + "=")) return argument->substr(flag.size() + 1);
  }
  const char* variable = std::getenv(VariableName(spec).c_str());
  if (variable == nullptr || *variable == '\0') return std::nullopt;
  return variable;
}

void RejectUnknownFlags(const std::vector<std::string>& arguments) {
  std::vector<std::string_view> names;
  for (const SettingSpec& spec : SettingSpecs()) names.push_back(spec.name);
  for (const std::string_view argument : arguments) {
    if (!argument.starts_with(kFlagPrefix)) continue;
    const auto name = argument.substr(0, argument.find('=')).substr(kFlagPrefix.size());
    if (std::ranges::find(names, name) == names.end()) {
      throw Error(fmt::format("There is no flag {0}{1}. Did you mean {0}{2}?", kFlagPrefix, name,
                              Nearest(name, names)));
    }
  }
}

// Returns all of warpcheck's variables and their values as one string, by which to notice a change.
std::string OwnVariables() {
  std::string variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (**entry != kVariablePrefix[0]) continue;  // The model calls this at every launch.
    const std::string_view text = *entry;
    if (text.starts_with(kVariablePrefix)) variables.append(text).push_back('\0');
  }
  return variables;
}

}  // namespace

Settings ParseSettings(const std::vector<std::string>& arguments) {
  Settings settings;
  for (const SettingSpec& spec : SettingSpecs()) {
    const std::optional<std::string> text = GivenText(spec, arguments);
    if (text && !spec.parser.store(*text, settings)) {
      throw Error(fmt::format("{} (or {}) is \"{}\". Set it to {}.", VariableName(spec),
                              FlagName(spec), *text, spec.parser.expected));
    }
  }
  RejectUnknownFlags(arguments);
  return settings;
}

Settings ProcessSettings() {
  struct Parsed {
    std::mutex mutex;
    std::optional<std::string> variables;
    Settings settings;
  };
  static Parsed& parsed = *new Parsed;
  std::string variables = OwnVariables();
  const std::lock_guard lock(parsed.mutex);
  if (parsed.variables != variables) {
    parsed.settings = ParseSettings(ProcessArguments());
    parsed.variables = std::move(variables);
  }
  return parsed.settings;
}

std::string SettingsHelp() {
  std::string help = "warpcheck's flags, each of which overrides its environment variable:\n";
  for (const SettingSpec& spec : SettingSpecs()) {
    help += fmt::format("  {}={}  [{}]\n      {}.\n", FlagName(spec), spec.parser.placeholder,
                        VariableName(spec), spec.meaning);
  }
  return help;
}

}  // namespace warpcheck::internal

// The command line. No other file includes CLI11, which is slow to compile.

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <CLI/CLI.hpp>

#include <warpcheck/error.h>
#include <warpcheck/version.h>

#include "cli/commands/commands.h"
#include "cli/formats/formats.h"
#include "core/text.h"

namespace warpcheck::internal::cli {
namespace {

constexpr const char* kFooter = R"(Examples:
  warpcheck doctor
  WARPCHECK_RESULTS=$PWD/results ctest --test-dir build
  warpcheck report results --format html -o report.html
  warpcheck accept results

Each command has a --help of its own.
Exit codes: 0 fine, 1 regression, 2 error.)";

// What the command line asks for, once it is parsed.
struct Invocation {
  std::function<Output(const Palette&)> command;
  std::string output_file;
  bool exit_zero = false;
};

// A subcommand, and the request that its options fill in.
template <typename Request>
struct Subcommand {
  CLI::App& app;
  Request& request;
};

template <typename Request>
Subcommand<Request> AddCommand(CLI::App& app, Invocation& invocation, const char* name,
                               const char* summary, Output (*run)(const Request&, const Palette&)) {
  const auto request = std::make_shared<Request>();
  CLI::App* command = app.add_subcommand(name, summary);
  command->callback(
      [&invocation, request, run] { invocation.command = std::bind_front(run, *request); });
  return {*command, *request};
}

void AddFormat(CLI::App& command, std::string& format, const std::vector<std::string>& choices) {
  command.add_option("-f,--format", format, "The form of the output; text by default")
      ->check(CLI::IsMember(choices));
}

std::vector<std::string> FormatNames(bool for_diff) {
  std::vector<std::string> names;
  for (const ReportFormat& format : kReportFormats) {
    if (format.serves_diff || !for_diff) names.emplace_back(format.name);
  }
  return names;
}

std::string MetricOptionHelp() {
  std::string formats;
  for (const ReportFormat& format : kReportFormats) {
    if (format.metric_choice == MetricChoice::kNone) continue;
    formats.append(formats.empty() ? "" : " and ").append(format.name);
  }
  return "For the formats " + formats + ": only this metric. May be repeated";
}

void AddExitZero(CLI::App& command, Invocation& invocation) {
  command.add_flag("--exit-zero", invocation.exit_zero,
                   "Exit with 0 in place of 1; an error is still 2");
}

void AddCompleteness(CLI::App& command, Completeness& completeness, const char* requirement) {
  CLI::Option* all = command.add_flag("--require-all", completeness.require_all, requirement);
  command
      .add_flag("--allow-missing-shards", completeness.allow_missing_shards,
                "Do not fail if only some of GoogleTest's shards have results")
      ->excludes(all);
}

void AddResults(CLI::App& command, std::vector<std::string>& results, std::string& root) {
  command
      .add_option("RESULTS", results, "Folders that WARPCHECK_RESULTS named, or files from them")
      ->required()
      ->type_name("PATH");
  command
      .add_option("--root", root,
                  "The CMake project's top folder, if the working directory is elsewhere")
      ->check(CLI::ExistingDirectory.description(""))
      ->type_name("DIR");
}

void AddDoctor(CLI::App& app, Invocation& invocation) {
  app.add_subcommand("doctor", "Check whether this machine can measure, and say how to mend it")
      ->callback([&invocation] { invocation.command = Doctor; })
      ->footer(R"(Examples:
  warpcheck doctor
  WARPCHECK_BACKEND=gpu warpcheck doctor    # having no GPU is then an error)");
}

void AddMetrics(CLI::App& app, Invocation& invocation) {
  const auto [command, request] = AddCommand(
      app, invocation, "metrics", "List the metrics, or search a chip's raw counters", ListMetrics);
  command.add_option("TEXT", request.words, "Words that the names or the meaning must contain");
  command
      .add_option_function<std::string>(
          "--chip", [&chip = request.chip](const std::string& name) { chip = name; },
          "Search the raw counters of this chip; with no name, of this machine's GPU")
      ->expected(0, 1)
      ->type_name("[NAME]");
  AddFormat(command, request.format, {"text", "markdown"});
  command.footer(R"(Examples:
  warpcheck metrics shared
  warpcheck metrics gld_efficiency          # nvprof's and Nsight Compute's names work too
  warpcheck metrics --chip gh100 dram read)");
}

void AddDiff(CLI::App& app, Invocation& invocation) {
  const auto [command, request] =
      AddCommand(app, invocation, "diff", "Compare two expectation files or result folders", Diff);
  command.add_option("A", request.before, "An expectation file, or results")
      ->required()
      ->type_name("PATH");
  command.add_option("B", request.after, "The same, to be judged against A")
      ->required()
      ->type_name("PATH");
  command.add_option("--from", request.from, "Of A's devices, only those with this in their name");
  command.add_option("--to", request.to, "The same for B");
  AddCompleteness(command, request.completeness,
                  "Fail if a test did not run, or if B checks less than A");
  AddFormat(command, request.format, FormatNames(/*for_diff=*/true));
  AddExitZero(command, invocation);
  command.footer(R"(Examples:
  warpcheck diff results-main results-branch
  warpcheck diff results results --from gpu --to model
  warpcheck diff expectations/my_test/sm_80.toml expectations/my_test/sm_90.toml
  warpcheck diff <(git show main:expectations/my_test/sm_90.toml) expectations/my_test/sm_90.toml)");
}

void AddAccept(CLI::App& app, Invocation& invocation) {
  const auto [command, request] =
      AddCommand(app, invocation, "accept", "Update the baselines from saved results", Accept);
  AddResults(command, request.results, request.root);
  command
      .add_option("--expectations", request.expectations,
                  "Write to this folder, and not to each target's own")
      ->type_name("DIR");
  command.add_flag("--no-regressions", request.no_regressions, "Take only new and improved values");
  command.add_flag("--prune", request.prune, "Drop the entries that no test checks any more");
  command.add_flag("-n,--dry-run", request.dry_run, "Say what would change, and write nothing");
  AddExitZero(command, invocation);
  command.footer(R"(Examples:
  warpcheck accept results
  gh run download --dir results && warpcheck accept results --dry-run
  warpcheck accept results --no-regressions --prune --exit-zero    # for a bot)");
}

void AddReport(CLI::App& app, Invocation& invocation) {
  const auto [command, request] =
      AddCommand(app, invocation, "report", "Show saved results, regressions first", MakeReport);
  AddResults(command, request.results, request.root);
  AddFormat(command, request.format, FormatNames(/*for_diff=*/false));
  command.add_option("-o,--output", invocation.output_file, "Write to this file")
      ->type_name("FILE");
  command.add_option("--metric", request.metrics, MetricOptionHelp())
      ->allow_extra_args(false)
      ->type_name("NAME");
  AddCompleteness(command, request.completeness,
                  "Fail if a test did not run, unless it is disabled");
  AddExitZero(command, invocation);
  command.footer(R"(Examples:
  warpcheck report results
  warpcheck report results --format html -o report.html
  warpcheck report results --format markdown --exit-zero >> "$GITHUB_STEP_SUMMARY"
  warpcheck report results --format bencher --metric gld_transactions -o bencher.json)");
}

void AddRun(CLI::App& app, Invocation& invocation) {
  const auto [command, request] = AddCommand(
      app, invocation, "run", "Count the kernels of a program that has no tests", RunAndCount);
  command
      .add_option("--baseline", request.baseline,
                  "A .toml file to check against, or a folder with one for each device")
      ->type_name("FILE");
  command.add_option("PROGRAM", request.command, "The program and its arguments, after --")
      ->required();
  command.footer(R"(Examples:
  warpcheck run -- ./transpose 4096
  WARPCHECK_UPDATE=1 warpcheck run --baseline train.toml -- python train.py --steps 2
  WARPCHECK_RESULTS=results warpcheck run --baseline train.toml -- python train.py --steps 2
  WARPCHECK_IGNORE='fill*,reference::*' warpcheck run -- ./gemm

If the program fails, the exit code is its own.)");
}

// From 2.5 on, CLI11 fills a footer like a paragraph, which would break the examples' commands.
class VerbatimFooter : public CLI::Formatter {
 public:
  std::string make_footer(const CLI::App*) const override { return ""; }

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    return Formatter::make_help(app, std::move(name), mode) + '\n' + app->get_footer() + '\n';
  }
};

void RequireKnownCommand(const CLI::App& app, std::string_view word) {
  std::vector<std::string_view> names;
  for (const CLI::App* command : app.get_subcommands({})) names.emplace_back(command->get_name());
  const std::string_view nearest = Nearest(word, names);
  if (word.starts_with('-') || nearest == word) return;
  throw Error("There is no command \"" + Printable(word) + "\". Did you mean \"" +
              std::string(nearest) + "\"?");
}

bool TerminalTakesColour() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  return isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

void Write(const std::string& text, const std::string& path) {
  std::ofstream file;
  if (!path.empty()) file.open(path);
  if ((path.empty() ? std::cout : file) << text << std::flush) return;
  throw Error("Could not write " + (path.empty() ? "the output" : path) + ": " +
              std::strerror(errno) + ".");
}

ExitCode Run(int argc, char** argv) {
  CLI::App app("Reads and maintains what warpcheck's tests measure.", "warpcheck");
  Invocation invocation;
  app.formatter(std::make_shared<VerbatimFooter>());
  app.set_version_flag("--version", "warpcheck " WARPCHECK_VERSION_STRING);
  app.require_subcommand(1)->footer(kFooter);
  for (const auto add : {AddDoctor, AddMetrics, AddDiff, AddAccept, AddReport, AddRun})
    add(app, invocation);
  if (argc <= 1) {
    std::cerr << app.help();
    return ExitCode::kError;
  }
  RequireKnownCommand(app, argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::kFine : ExitCode::kError;
  }
  const Output output =
      invocation.command({.enabled = invocation.output_file.empty() && TerminalTakesColour()});
  Write(output.text, invocation.output_file);
  return invocation.exit_zero && output.code == ExitCode::kRegression ? ExitCode::kFine
                                                                      : output.code;
}

}  // namespace
}  // namespace warpcheck::internal::cli

int main(int argc, char** argv) {
  try {
    return static_cast<int>(warpcheck::internal::cli::Run(argc, argv));
  } catch (const std::exception& error) {
    std::cerr << "warpcheck: " << error.what() << '\n';
    return static_cast<int>(warpcheck::internal::cli::ExitCode::kError);
  }
}

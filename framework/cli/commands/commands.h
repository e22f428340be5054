// The subcommands of `warpcheck`. main.cc turns the command line into a request, whose members are
// the options that docs/cli.md describes. Each function returns what to print, and throws an Error
// if it cannot do its job.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/formats/terminal.h"
#include "cli/results/completeness.h"

namespace warpcheck::internal::cli {

enum class ExitCode { kFine = 0, kRegression = 1, kError = 2 };

struct Output {
  std::string text;
  ExitCode code = ExitCode::kFine;
};

Output Doctor(const Palette& palette);

struct MetricsArguments {
  std::vector<std::string> words;   // Each must occur in a metric's names or its meaning.
  std::optional<std::string> chip;  // An empty name means this machine's GPU.
  std::string format = "text";
};

Output ListMetrics(const MetricsArguments& request, const Palette& palette);

struct DiffArguments {
  std::string before;
  std::string after;
  std::string from;  // Keeps the devices of `before` that have this in their names.
  std::string to;    // The same for `after`.
  std::string format = "text";
  Completeness completeness;
};

Output Diff(const DiffArguments& request, const Palette& palette);

struct AcceptArguments {
  std::vector<std::string> results;
  std::string root;
  std::string expectations;
  bool no_regressions = false;
  bool prune = false;
  bool dry_run = false;
};

Output Accept(const AcceptArguments& request, const Palette& palette);

struct ReportArguments {
  std::vector<std::string> results;
  std::string root;
  std::string format = "text";
  std::vector<std::string> metrics;
  Completeness completeness;
};

Output MakeReport(const ReportArguments& request, const Palette& palette);

struct RunArguments {
  std::vector<std::string> command;  // The program and its arguments.
  std::string baseline;
};

// Where the program fails, the output's code is the program's own status.
Output RunAndCount(const RunArguments& request, const Palette& palette);

}  // namespace warpcheck::internal::cli

// `warpcheck run`, which counts a program that has no tests.

#include <algorithm>
#include <filesystem>
#include <optional>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <warpcheck/error.h>

#include "cli/commands/commands.h"
#include "cli/run/counted_program.h"
#include "cli/run/program_baseline.h"
#include "core/command_line.h"
#include "core/settings.h"
#include "gpu/driver/installed_gpus.h"
#include "measure/backend_choice.h"
#include "model/device/architecture.h"

namespace warpcheck::internal::cli {
namespace {

BackendSpec BackendForRun(const Settings& settings) {
  if (settings.arch) model::ChooseArchitecture(*settings.arch, {});  // It throws for a bad one.
  const AutomaticChoice choice =
      settings.backend ? AutomaticChoice{.backend = *settings.backend} : ChooseAutomatically();
  const BackendSpec& backend = choice.backend;
  if (!backend.counts) {
    throw Error("The backend is off, so nothing can be counted. Unset WARPCHECK_BACKEND.");
  }
  if (!backend.runs_on_host) gpu::DriverCudaVersion();  // It throws if there is no GPU.
  choice.Announce();
  return backend;
}

// The command that repeats this run, to follow the variables that choose the backend.
std::string CommandToRepeat(const RunArguments& request, const Settings& settings) {
  std::string text;
  if (settings.sm_count) text += fmt::format("WARPCHECK_SM_COUNT={} ", *settings.sm_count);
  if (settings.shrink_machine)
    text += fmt::format("WARPCHECK_SHRINK_MACHINE={} ", *settings.shrink_machine);
  if (!settings.ignore.empty()) {
    const std::string globs = fmt::format("{}", fmt::join(settings.ignore, ","));
    text += fmt::format("WARPCHECK_IGNORE={} ", QuoteArgument(globs));
  }
  text += fmt::format("{} run --baseline {} --", QuoteArgument(ProcessArguments().front()),
                      QuoteArgument(request.baseline));
  for (const std::string& word : request.command) text += ' ' + QuoteArgument(word);
  return text;
}

// The name under which reports list the program. The baseline's is better than "python".
std::string NameOfProgram(const RunArguments& request) {
  if (request.baseline.empty()) return std::filesystem::path(request.command.front()).filename();
  const auto baseline = (std::filesystem::absolute(request.baseline) / "").lexically_normal();
  return baseline.parent_path().stem();
}

std::string WhyNothingWasCounted(const BackendSpec& backend, const Settings& settings) {
  std::string text = "The program launched no kernel";
  text += settings.ignore.empty() ? "." : " that WARPCHECK_IGNORE leaves in.";
  if (!backend.runs_on_host) return text;
  return text +
         " The model sees only those of code that was built with `nvcc -cudart shared "
         "--no-compress`, and that has PTX.";
}

// One run of a program, from its counts to the command's output and the saved results. Each part is
// to the results what a test is.
class ProgramRun {
 public:
  ProgramRun(const RunArguments& request, const Palette& palette)
      : request_(request), palette_(palette) {
    results_.target = {.name = NameOfProgram(request),
                       .source_root = std::filesystem::current_path()};
    if (request.baseline.empty()) {
      if (settings_.update == UpdateMode::kOff) return;
      throw Error("WARPCHECK_UPDATE is set, and there is no baseline to record. Give --baseline.");
    }
    baseline_.emplace(request.baseline, results_.target, CommandToRepeat(request, settings_),
                      settings_);
    results_.target = baseline_->target();
  }

  Output Run() && {
    const BackendSpec backend = BackendForRun(settings_);
    CountedProgram program = CountProgram(request_.command, backend);
    if (program.parts.empty() && program.problems.empty()) {
      program.problems.push_back(WhyNothingWasCounted(backend, settings_));
    }
    for (const ProgramPart& part : program.parts) Show(part);
    for (const std::string& problem : program.problems) Fail(problem, ExitCode::kError);
    if (program.status != 0) {
      Fail(fmt::format("The program failed with status {}.", program.status), ExitCode::kError);
    }
    try {
      if (baseline_ && code_ == ExitCode::kFine) Judge(program.parts);
    } catch (const Error& error) {
      Fail(error.what(), ExitCode::kError);
    }
    Save();
    return {out_.str(), program.status != 0 ? static_cast<ExitCode>(program.status) : code_};
  }

 private:
  void Fail(std::string_view message, ExitCode code) {
    out_ << palette_.Paint(Colour::kRed, "warpcheck: ") << message << '\n';
    code_ = std::max(code_, code);
  }

  void Show(const ProgramPart& part) {
    out_ << '\n' << palette_.Paint(Colour::kBold, part.name) << ": " << part.profile;
    results_.tests.push_back({.name = part.name, .profiles = {part.profile}, .cut_short = false});
  }

  void Judge(const std::vector<ProgramPart>& parts) {
    out_ << '\n';
    for (std::size_t i = 0; i < parts.size(); ++i) {
      TestRun& run = results_.tests[i];
      const BaselineCheck& check = run.checks.emplace_back(baseline_->Check(parts[i]));
      if (check.comparison.verdict == Verdict::kMatched) {
        out_ << "warpcheck: " << run.name << " matches its baseline.\n";
      }
      if (!check.failed) continue;
      const bool is_error = check.comparison.verdict == Verdict::kError;
      run.outcome = is_error ? Outcome::kFailed : Outcome::kFailedBaseline;
      Fail(check.message, is_error ? ExitCode::kError : ExitCode::kRegression);
    }
    if (code_ == ExitCode::kError) return;
    for (const std::string& key : baseline_->EntriesWithoutLaunches(parts)) ReportUnused(key);
    if (!baseline_->Finish(results_)) code_ = std::max(code_, ExitCode::kRegression);
    out_ << baseline_->Remarks();
  }

  // Work that is no longer done counts as an improvement, which only the strict policy fails.
  void ReportUnused(const std::string& key) {
    const bool fails =
        settings_.baseline == BaselinePolicy::kStrict && settings_.update == UpdateMode::kOff;
    Fail(fmt::format("The baseline has an entry \"{}\", and the program launched no kernel under "
                     "that name. If that is intended, delete the entry.",
                     Printable(key)),
         fails ? ExitCode::kRegression : ExitCode::kFine);
  }

  void Save() {
    if (code_ == ExitCode::kError) {
      if (results_.tests.empty()) results_.tests.push_back({.name = std::string(kOutsideRanges)});
      for (TestRun& run : results_.tests) run.outcome = Outcome::kFailed;
    }
    for (const TestRun& run : results_.tests) results_.listed_tests.push_back(run.name);
    Settings saving = settings_;
    saving.update = UpdateMode::kOff;
    if (!BaselineChecker(saving, out_).Finish(std::move(results_))) code_ = ExitCode::kError;
  }

  const RunArguments& request_;
  const Palette& palette_;
  const Settings settings_ = ParseSettings({});  // The arguments are the program's.
  std::optional<ProgramBaseline> baseline_;
  Results results_;
  std::ostringstream out_;
  ExitCode code_ = ExitCode::kFine;
};

}  // namespace

Output RunAndCount(const RunArguments& request, const Palette& palette) {
  return ProgramRun(request, palette).Run();
}

}  // namespace warpcheck::internal::cli

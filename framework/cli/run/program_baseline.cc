#include "cli/run/program_baseline.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "baseline/files/safe_io.h"
#include "core/command_line.h"
#include "core/text.h"

namespace warpcheck::internal::cli {
namespace {

namespace fs = std::filesystem;

// In a folder, a file's path says whose counts it holds. A file on its own has this comment.
constexpr std::string_view kDeviceComment = "# Counted by ";

Settings ForCheckingOnly(Settings settings) {
  settings.expectations.clear();
  settings.results.clear();
  return settings;
}

void ReplaceAll(std::string& text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

}  // namespace

ProgramBaseline::ProgramBaseline(const fs::path& path, BuildTarget program, std::string command,
                                 const Settings& settings)
    : path_(fs::absolute(path).lexically_normal()),
      command_(std::move(command)),
      checker_(ForCheckingOnly(settings), remarks_),
      target_(std::move(program)) {
  target_.named_by = NamedBy::kSetting;
  const bool is_file = fs::exists(path_) ? !fs::is_directory(path_) : path_.extension() == ".toml";
  if (is_file) {
    ReadExpectations(path_);  // A mistake in it shows before the program has run.
    checked_target_ = target_;
    checked_target_.folder = scratch_.emplace().path();
  } else {
    target_.folder = path_;
    checked_target_ = target_ = checker_.Resolve(target_);
  }
  // With a mistake in the path, every entry would be missing, which this policy lets pass.
  if (settings.baseline == BaselinePolicy::kRegressions && !checker_.updates() &&
      !fs::exists(path_)) {
    throw Error(fmt::format(
        "The baseline {} does not exist. Correct the path, or record it with WARPCHECK_UPDATE=1.",
        path_.string()));
  }
}

void ProgramBaseline::LinkFile(const Origin& origin) {
  const std::string line = fmt::format("{}{}: {}", kDeviceComment, origin.backend, origin.arch);
  if (device_line_.empty()) {
    const std::string text = ReadExpectationText(path_);
    const std::size_t start = text.find(kDeviceComment);
    device_line_ = start == std::string::npos
                       ? line
                       : Trim(text.substr(start, text.find('\n', start) - start));
  }
  if (line != device_line_) {
    throw Error(fmt::format(
        "{} is for counts by {}, and these are by {}. Give --baseline a folder, in which each "
        "device gets a file of its own.",
        path_.string(), device_line_.substr(kDeviceComment.size()),
        line.substr(kDeviceComment.size())));
  }
  if (!link_.empty()) return;
  link_ = ArchitectureFile(checked_target_.folder, origin);
  CreateFolder(link_.parent_path());
  fs::create_symlink(path_, link_);
}

std::string ProgramBaseline::Reworded(std::string text) const {
  if (!link_.empty()) {
    const auto cited = [](const fs::path& file) { return ' ' + file.filename().native() + ':'; };
    ReplaceAll(text, cited(link_), cited(path_));
    ReplaceAll(text, link_.native(), path_.native());
  }
  // The checker's advice ends in a command that runs this executable's test again.
  const std::string rerun = QuoteArgument(fs::read_symlink("/proc/self/exe").native());
  const std::string test = rerun + " --gtest_filter=";
  for (auto at = text.find(test); at != std::string::npos;
       at = text.find(test, at + command_.size())) {
    text.replace(at, text.find('\n', at) - at, command_);
  }
  return text;
}

BaselineCheck ProgramBaseline::Check(const ProgramPart& part) {
  if (scratch_) LinkFile(part.profile.origin());
  BaselineCheck check = checker_.Check(part.name, "", checked_target_, part.profile);
  check.target = target_;
  check.message = Reworded(check.message);
  Comparison& comparison = check.comparison;
  comparison.error = Reworded(comparison.error);
  comparison.entry.file = Reworded(comparison.entry.file);
  for (MetricComparison& metric : comparison.metrics) {
    metric.expected.location.file = Reworded(metric.expected.location.file);
  }
  return check;
}

std::vector<std::string> ProgramBaseline::EntriesWithoutLaunches(
    const std::vector<ProgramPart>& parts) const {
  std::set<fs::path> files;
  for (const ProgramPart& part : parts) {
    files.insert(ArchitectureFile(checked_target_.folder, part.profile.origin()));
  }
  std::vector<std::string> keys;
  for (const fs::path& file : files) {
    for (const auto& [key, entry] : ReadExpectations(file).entries) {
      if (std::ranges::count(parts, key, &ProgramPart::name) == 0) keys.push_back(key);
    }
  }
  return keys;
}

bool ProgramBaseline::Finish(Results results) {
  if (!checker_.updates()) return true;
  for (TestRun& run : results.tests) {
    for (BaselineCheck& check : run.checks) check.target = checked_target_;
  }
  const bool is_new_file = scratch_ && ReadExpectationText(path_).empty();
  if (is_new_file) CreateFolder(path_.parent_path());
  const bool succeeded = checker_.Finish(std::move(results));
  if (is_new_file) {
    const WriteLock lock({&path_, 1});
    const std::string text = ReadExpectationText(path_);
    if (!text.empty() && !text.starts_with(kDeviceComment))
      ReplaceFile(path_, device_line_ + '\n' + text);
  }
  return succeeded;
}

}  // namespace warpcheck::internal::cli

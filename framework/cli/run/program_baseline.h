// Holds the parts of a program to their baselines, as EXPECT_BASELINE does for tests.

#pragma once

#include <filesystem>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "baseline/checker/checker.h"
#include "cli/run/counted_program.h"
#include "cli/run/scratch_folder.h"

namespace warpcheck::internal::cli {

// The baseline that --baseline names. That is a folder of expectations like a test target's, or one
// file, for one device. The checker knows only folders, so for a file it is given a scratch folder
// in which the device's file is a link, and the link's path is replaced in all that it says.
class ProgramBaseline {
 public:
  // `command` is what the user typed, for the advice on how to record. Throws an Error if the
  // settings forbid the run.
  ProgramBaseline(const std::filesystem::path& path, BuildTarget program, std::string command,
                  const Settings& settings);

  // The program, with the folder in which `warpcheck accept` is to look.
  const BuildTarget& target() const { return target_; }

  // Throws an Error if the file holds the counts of another kind of device.
  BaselineCheck Check(const ProgramPart& part);

  // Returns the entries for these parts' devices that none of the parts has the name of.
  std::vector<std::string> EntriesWithoutLaunches(const std::vector<ProgramPart>& parts) const;

  // Records the checks if the settings ask for that. Returns false if it could not.
  bool Finish(Results results);

  // What the checker has said, other than in a check's message.
  std::string Remarks() const { return Reworded(remarks_.str()); }

 private:
  void LinkFile(const Origin& origin);
  std::string Reworded(std::string text) const;

  const std::filesystem::path path_;
  const std::string command_;
  std::ostringstream remarks_;
  BaselineChecker checker_;
  BuildTarget target_;
  BuildTarget checked_target_;  // The same, but with the scratch folder if there is one.
  std::optional<ScratchFolder> scratch_;
  std::filesystem::path link_;
  std::string device_line_;  // The comment by which the file says whose counts it holds.
};

}  // namespace warpcheck::internal::cli

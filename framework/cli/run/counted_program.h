// Runs a program with the library of inject/ in each of its processes, and gathers their counts.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <warpcheck/profile.h>

#include "core/backends.h"

namespace warpcheck::internal::cli {

// The name of the launches that are in no NVTX range. It is not the program's own, so that another
// build of it can have the same baseline.
constexpr std::string_view kOutsideRanges = "program";

// The launches of one process in one NVTX range.
struct ProgramPart {
  std::string name;  // Printable. If an earlier process had the same, it ends in "#2" and so on.
  Profile profile;
};

struct CountedProgram {
  int status = 0;  // As a shell gives it.
  std::vector<ProgramPart> parts;
  std::vector<std::string> problems;  // Why some launches are missing from those, with the fix.
};

// Throws an Error if the program cannot be started.
CountedProgram CountProgram(const std::vector<std::string>& command, const BackendSpec& backend);

}  // namespace warpcheck::internal::cli

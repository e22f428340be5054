// How the processes of a program hand their counts to `warpcheck run`.
//
// A process makes an empty file in the run's folder at its first launch or copy, so that it is
// missed if it dies. The files' names sort by that time. When the process exits, it writes fields
// that each end in a null character: kPart, a name and a Profile's JSON for each part, or else
// kProblem and a message; and then kEnd.

#pragma once

#include <string_view>

namespace warpcheck::internal::handover {

constexpr const char* kFolderVariable = "WARPCHECK_RUN_FOLDER";

constexpr std::string_view kPart = "part";
constexpr std::string_view kProblem = "problem";
constexpr std::string_view kEnd = "end";

}  // namespace warpcheck::internal::handover

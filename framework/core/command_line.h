// The process's command line, for code that may run before main() or is never given its arguments.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpcheck::internal {

// Returns the arguments that the process was started with, including the program's name.
const std::vector<std::string>& ProcessArguments();

bool ProcessHasArgument(std::string_view argument);

// Returns the value of the process's last `flag=VALUE`. This is for the flags of other libraries;
// warpcheck's own are in core/settings.h.
std::optional<std::string> ProcessFlagValue(std::string_view flag);

// Quotes an argument for a POSIX shell, if it needs that.
std::string QuoteArgument(std::string_view argument);

}  // namespace warpcheck::internal

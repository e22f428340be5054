// Runs another program as a shell would.

#pragma once

#include <map>
#include <string>
#include <vector>

namespace warpcheck::internal::cli {

using Variables = std::map<std::string, std::string>;

// Runs a command with these variables added to the environment, and waits for it. It shares the
// standard streams, and gets any signal that asks this process to end. Returns its exit status, or
// 128 plus the number of the signal that ended it. Throws an Error if it cannot be started.
int RunChild(std::vector<std::string> command, const Variables& added);

}  // namespace warpcheck::internal::cli

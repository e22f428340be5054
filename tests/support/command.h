#pragma once

#include <sys/wait.h>

#include <cstdio>
#include <string>

namespace warpcheck::test {

struct Outcome {
  int Count(const std::string& part) const {
    int count = 0;
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
    return count;
  }

  int status = -1;
  std::string text;
};

// Runs a shell command, and gives all that it printed.
inline Outcome RunCommand(const std::string& command) {
  Outcome outcome;
  // With these, a child that has tests would take this run's shard, or write over its report.
  const std::string clean = "unset GTEST_TOTAL_SHARDS GTEST_SHARD_INDEX GTEST_OUTPUT; ";
  // NOLINTNEXTLINE(bugprone-command-processor): the command is a test's own text.
  FILE* pipe = popen((clean + command + " 2>&1").c_str(), "r");
  if (pipe == nullptr) return outcome;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) outcome.text += static_cast<char>(c);
  const int status = pclose(pipe);
  if (WIFEXITED(status)) outcome.status = WEXITSTATUS(status);
  return outcome;
}

}  // namespace warpcheck::test

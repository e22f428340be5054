#include "core/command_line.h"

#include <algorithm>
#include <cctype>
#include <fstream>

namespace warpcheck::internal {

const std::vector<std::string>& ProcessArguments() {
  // It is never destroyed, since static destructors may still make CUDA calls.
  static const auto& arguments = *[] {
    auto* read = new std::vector<std::string>;
    std::ifstream command_line("/proc/self/cmdline");
    for (std::string each; std::getline(command_line, each, '\0');) read->push_back(each);
    return read;
  }();
  return arguments;
}

bool ProcessHasArgument(std::string_view argument) {
  return std::ranges::find(ProcessArguments(), argument) != ProcessArguments().end();
}

std::optional<std::string> ProcessFlagValue(std::string_view flag) {
  const std::string prefix = std::string(flag) + "=";
  std::optional<std::string> value;
  for (const std::string& argument : ProcessArguments()) {
    if (argument.starts_with(prefix)) value = argument.substr(prefix.size());
  }
  return value;
}

std::string QuoteArgument(std::string_view argument) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+./,:=").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!argument.empty() && std::ranges::all_of(argument, is_plain)) return std::string(argument);
  std::string quoted = "'";
  for (const char letter : argument) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace warpcheck::internal

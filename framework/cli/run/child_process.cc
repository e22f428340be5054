#include "cli/run/child_process.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <string_view>

#include <fmt/core.h>

#include <warpcheck/error.h>

#include "cli/formats/terminal.h"

namespace warpcheck::internal::cli {
namespace {

std::atomic<pid_t> running_child = 0;

// A terminal sends its signals to the child as well, so only those from a process are passed on.
void PassSignalOn(int number, siginfo_t* sender, void*) {
  if (sender->si_code == SI_USER) kill(running_child, number);
}

// Returns the array that C wants for a list of strings, which must outlive it.
std::vector<char*> PointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> EnvironmentWith(const Variables& added) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!added.contains(text.substr(0, text.find('=')))) environment.push_back(text);
  }
  for (const auto& [name, value] : added) environment.push_back(fmt::format("{}={}", name, value));
  return environment;
}

}  // namespace

int RunChild(std::vector<std::string> command, const Variables& added) {
  constexpr int kEndedBySignal = 128;
  std::vector<std::string> environment = EnvironmentWith(added);
  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, the child's status is lost.
  pid_t child = 0;
  if (const int code = posix_spawnp(&child, command.front().c_str(), nullptr, nullptr,
                                    PointersTo(command).data(), PointersTo(environment).data())) {
    throw Error(fmt::format(
        "Could not run {}: {}. Give the path of an executable file, such as ./program, or put a "
        "script's interpreter before it.",
        Printable(command.front()), std::strerror(code)));
  }
  running_child = child;
  struct sigaction pass_on{};
  pass_on.sa_sigaction = PassSignalOn;
  pass_on.sa_flags = SA_SIGINFO | SA_RESTART;
  std::map<int, struct sigaction> usual;
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    sigaction(number, &pass_on, &usual[number]);
  int status = 0;
  const bool has_ended = waitpid(child, &status, 0) == child;
  const int code = errno;
  for (const auto& [number, action] : usual) sigaction(number, &action, nullptr);
  if (!has_ended) {
    throw Error(fmt::format("Could not wait for the program: {}.", std::strerror(code)));
  }
  return WIFSIGNALED(status) ? kEndedBySignal + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace warpcheck::internal::cli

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
std::atomic<int> waiting_signal = 0;

void DeliverWaitingSignal() {
  const pid_t child = running_child;
  if (child == 0) return;
  if (const int number = waiting_signal.exchange(0)) kill(child, number);
}

// A terminal sends its signals to a running child as well, so those are not passed on.
void PassSignalOn(int number, siginfo_t* sender, void*) {
  if (sender->si_code != SI_USER && running_child != 0) return;
  waiting_signal = number;
  DeliverWaitingSignal();
}

// Passes signals on for as long as it exists. One that is ignored, as under nohup, stays so for the
// child to inherit.
class SignalRelay {
 public:
  SignalRelay() {
    struct sigaction pass_on{};
    pass_on.sa_sigaction = PassSignalOn;
    pass_on.sa_flags = SA_SIGINFO | SA_RESTART;
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
      sigaction(number, nullptr, &usual_[number]);
      if (usual_[number].sa_handler != SIG_IGN) sigaction(number, &pass_on, nullptr);
    }
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay() {
    for (const auto& [number, action] : usual_) sigaction(number, &action, nullptr);
    running_child = 0;
  }

 private:
  std::map<int, struct sigaction> usual_;
};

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
  // This comes first, or a signal just after the start would leave the child running on its own.
  const SignalRelay relay;
  pid_t child = 0;
  if (const int code = posix_spawnp(&child, command.front().c_str(), nullptr, nullptr,
                                    PointersTo(command).data(), PointersTo(environment).data())) {
    throw Error(fmt::format(
        "Could not run {}: {}. Give the path of an executable file, such as ./program, or put a "
        "script's interpreter before it.",
        Printable(command.front()), std::strerror(code)));
  }
  running_child = child;
  DeliverWaitingSignal();
  int status = 0;
  if (waitpid(child, &status, 0) != child) {
    throw Error(fmt::format("Could not wait for the program: {}.", std::strerror(errno)));
  }
  return WIFSIGNALED(status) ? kEndedBySignal + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace warpcheck::internal::cli

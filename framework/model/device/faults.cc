#include "model/device/faults.h"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <thread>
#include <utility>

namespace warpcheck::internal::model {
namespace {

// A loop may repeat a fault without end.
constexpr std::size_t kMostMessages = 8;

struct PendingFault {
  cudaError_t status;
  std::string message;
  Persistence persistence;
  std::thread::id thread;
};

std::mutex faults_mutex;
thread_local cudaError_t last_error = cudaSuccess;

std::vector<PendingFault>& PendingFaults() {
  static auto& faults = *new std::vector<PendingFault>;
  return faults;
}

// Runs at exit, for a program that has no test framework to take the faults. As a destructor of the
// library, it comes after those of any library that uses this one and wants them.
[[gnu::destructor]] void PrintUntakenFaults() {
  for (const std::string& fault : TakeFaults())
    std::fprintf(stderr, "warpcheck: %s\n", fault.c_str());
}

}  // namespace

void RecordFault(cudaError_t status, std::string message, Persistence persistence) {
  const std::lock_guard lock(faults_mutex);
  std::vector<PendingFault>& faults = PendingFaults();
  const auto alike = [&](const PendingFault& fault) { return fault.persistence == persistence; };
  const auto same = [&](const PendingFault& fault) {
    return alike(fault) && fault.message == message;
  };
  if (std::ranges::any_of(faults, same) ||
      std::cmp_greater_equal(std::ranges::count_if(faults, alike), kMostMessages)) {
    return;
  }
  faults.push_back({.status = status,
                    .message = std::move(message),
                    .persistence = persistence,
                    .thread = std::this_thread::get_id()});
}

cudaError_t StickyStatus() {
  const std::lock_guard lock(faults_mutex);
  const auto fault =
      std::ranges::find(PendingFaults(), Persistence::kSticky, &PendingFault::persistence);
  return fault == PendingFaults().end() ? cudaSuccess : fault->status;
}

void ClearStickyStatus() {
  const std::lock_guard lock(faults_mutex);
  for (PendingFault& fault : PendingFaults()) {
    if (fault.persistence == Persistence::kSticky) fault.persistence = Persistence::kKept;
  }
}

cudaError_t SetLastError(cudaError_t status) { return last_error = status; }

cudaError_t PeekAtLastError() { return last_error; }

cudaError_t TakeLastError() {
  if (last_error == cudaSuccess) return cudaSuccess;
  const std::lock_guard lock(faults_mutex);
  std::erase_if(PendingFaults(), [](const PendingFault& fault) {
    return fault.persistence == Persistence::kUntilChecked &&
           fault.thread == std::this_thread::get_id();
  });
  return std::exchange(last_error, cudaSuccess);
}

std::vector<std::string> TakeFaults() {
  const std::lock_guard lock(faults_mutex);
  std::vector<std::string> messages;
  for (PendingFault& fault : std::exchange(PendingFaults(), {})) {
    if (last_error == fault.status) last_error = cudaSuccess;
    messages.push_back(std::move(fault.message));
  }
  return messages;
}

}  // namespace warpcheck::internal::model

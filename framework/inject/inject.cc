// Counts the process that it is loaded into, from its start to its exit. Under the model it is
// preloaded, behind libwarpcheck.so. On a GPU the driver loads it from within cuInit, so it stands
// in for nothing, and a process that never uses CUDA never has it.

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include <warpcheck/internal/harness.h>
#include <warpcheck/internal/watch.h>

#include "handover.h"
#include "nvtx_ranges.h"

namespace warpcheck::internal {
namespace {

// This process's share of the run. It is never destroyed, since it is used last of all.
class CountedProcess {
 public:
  // Null unless the process belongs to a `warpcheck run`.
  static CountedProcess* Get() {
    static CountedProcess* const process = [] {
      const char* folder = std::getenv(handover::kFolderVariable);
      return folder == nullptr ? nullptr : new CountedProcess(folder);
    }();
    return process;
  }

  // Runs `start`, and hands over any problem in it at once.
  template <typename Start>
  void Begin(const Start& start) noexcept {
    try {
      start();
    } catch (const std::exception& problem) {
      HandOver(Problem(problem));
    }
  }

  void Watch() {
    StartWatching([this] {
      if (owner_ != getpid()) HandOver("");
      return Prefix() + OpenNvtxRanges();
    });
    starter_ = getpid();
  }

  void Finish() noexcept {
    // A forked child that has done nothing with CUDA holds only its parent's counts.
    if (starter_ != getpid() && (starter_ == 0 || owner_ != getpid())) return;
    std::string fields;
    try {
      for (const auto& [name, profile] : StopWatching()) {
        if (!name.starts_with(Prefix())) continue;
        fields += Field(handover::kPart) + Field(name.substr(Prefix().size()));
        fields += Field(ToJson(profile));
      }
    } catch (const std::exception& problem) {
      return HandOver(Problem(problem));
    }
    if (owner_ == getpid()) HandOver(fields + Field(handover::kEnd));
  }

 private:
  explicit CountedProcess(const char* folder) : folder_(folder) {}

  static std::string Field(std::string_view text) { return std::string(text) + '\0'; }

  static std::string Problem(const std::exception& problem) {
    return Field(handover::kProblem) + Field(problem.what()) + Field(handover::kEnd);
  }

  // A forked child inherits its parent's parts, and tells its own by this start of their names.
  static std::string Prefix() { return std::to_string(getpid()) + ' '; }

  void HandOver(const std::string& fields) {
    if (owner_.exchange(getpid()) != getpid()) {
      constexpr std::size_t kDigits = 20;
      const auto now = std::chrono::steady_clock::now().time_since_epoch();
      std::string time = std::to_string(now.count());
      time.insert(0, kDigits - time.size(), '0');
      file_ = folder_ + '/' + time + '-' + std::to_string(getpid());
    }
    if (!(std::ofstream(file_, std::ios::binary) << fields << std::flush)) {
      std::perror(("warpcheck: Could not write the counts to " + file_).c_str());
    }
  }

  const std::string folder_;
  pid_t starter_ = 0;             // The process that began to watch.
  std::atomic<pid_t> owner_ = 0;  // The process that `file_` was named for.
  std::string file_;
};

link_map* LibraryOf(void* function) {
  Dl_info ignored{};
  link_map* library = nullptr;
  dladdr1(function, &ignored, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP);
  return library;
}

// Such a program starts the driver while it makes its own backend, which we would then wait for.
bool ProgramHadWarpcheckAlready() {
  const link_map* warpcheck = LibraryOf(reinterpret_cast<void*>(&StopWatching));
  const link_map* library = LibraryOf(reinterpret_cast<void*>(&LibraryOf));
  while (library != nullptr && library != warpcheck) library = library->l_prev;
  return library != nullptr;
}

[[gnu::constructor]] void StartUnderModel() {
  CountedProcess* process = CountedProcess::Get();
  if (process == nullptr) return;
  process->Begin([&] {
    if (!ProcessHarness().RunsOnModel()) return;
    RequireNoLaunchYet();
    process->Watch();
  });
}

// This runs after the program's own exit handlers and static destructors.
[[gnu::destructor]] void HandOverAtExit() {
  if (CountedProcess* process = CountedProcess::Get()) process->Finish();
}

}  // namespace

// The driver calls this in the library that CUDA_INJECTION64_PATH names.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  CountedProcess* process = CountedProcess::Get();
  if (process == nullptr) return 1;
  process->Begin([&] {
    if (ProgramHadWarpcheckAlready()) {
      throw Error(
          "The program is linked with warpcheck, and only one of the two can have the GPU's "
          "counters. Run it directly, with WARPCHECK_GUARD=all if it has tests.");
    }
    NoteInjectedByDriver();
    process->Watch();
  });
  return 1;
}

}  // namespace warpcheck::internal

// Passes the Sanitizer API's callbacks on to the Watcher.

#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "gpu/driver/cleanup.h"
#include "gpu/trace/library.h"
#include "gpu/trace/program_memory.h"
#include "gpu/watch/watcher.h"

namespace warpcheck::internal::gpu::trace {

// The process's one subscription, which lasts as long as this object. The watcher must outlive it.
// A module's id there is its CUmodule.
class Subscription {
 public:
  Subscription(const Sanitizer& sanitizer, Watcher& watcher);

  // As Watcher::Hooks::listen.
  void Listen(CallPurpose purpose, bool enable);

  // The API can patch only in a context whose creation it has seen. If another tool has the
  // process, it sees nothing at all, and reports no error. Throws an Error that tells the two
  // apart.
  void RequireSeen(CUcontext context) const;

  const ProgramMemory& memory() const { return memory_; }

 private:
  static void SANITIZERAPI PassOn(void* self, Sanitizer_CallbackDomain domain,
                                  Sanitizer_CallbackId id, const void* data) noexcept;
  void OnResource(Sanitizer_CallbackId id, const void* data);

  Watcher& watcher_;
  // The API does not list the driver's functions, so it shows them all. This has a bit for each
  // CallPurpose that is passed on.
  std::atomic<unsigned> purposes_ = 0;
  std::atomic<bool> has_been_called_ = false;
  mutable std::mutex mutex_;
  std::set<CUcontext> contexts_;
  ProgramMemory memory_;
  Cleanup unsubscribe_;
};

}  // namespace warpcheck::internal::gpu::trace

// Passes CUPTI's callbacks on to the Watcher.

#pragma once

#include <map>
#include <vector>

#include "gpu/cupti/library.h"
#include "gpu/driver/cleanup.h"
#include "gpu/watch/watcher.h"

namespace warpcheck::internal::gpu::cupti {

// The process's one subscription, which lasts as long as this object. The watcher must outlive it.
class Subscription {
 public:
  // Throws an Error if another profiler is attached.
  Subscription(const Cupti& cupti, Watcher& watcher);

  // As Watcher::Hooks::listen.
  void Listen(CallPurpose purpose, bool enable) const;

 private:
  void Enable(CUpti_CallbackDomain domain, CUpti_CallbackId id, bool enable) const;

  const Cupti& cupti_;
  std::map<CallPurpose, std::vector<CUpti_CallbackId>> functions_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  Cleanup unsubscribe_;
};

}  // namespace warpcheck::internal::gpu::cupti

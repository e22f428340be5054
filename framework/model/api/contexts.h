// CUDA's contexts. The driver API wants cuInit to have been called, and most of its functions want
// a context to be current. The runtime sees to both by itself, with the device's primary context.
//
// The model keeps these rules, so that a program which breaks them gets a GPU's status. But all of
// its contexts share the one Device. What a context allocates or loads goes with it, but until then
// works in any other too.

#pragma once

#include <functional>
#include <map>
#include <vector>

#include <cuda.h>

#include "model/device/device.h"

namespace warpcheck::internal::model {

// Refuses the current call with a status of the driver's, unless the condition holds. The two APIs
// give one failure the same number, so a RefusedCall can carry either.
inline void Require(bool condition, CUresult status) {
  Require(condition, static_cast<cudaError_t>(status));
}

struct Context {
  unsigned flags = 0;
  bool is_active = true;  // Only the primary context outlives its destruction.
  std::vector<std::function<void()>> at_destruction;
};

// The process's contexts, and each thread's stack of them. Hold the Device's lock to use it.
class Contexts {
 public:
  static Contexts& Get();

  // The top of the calling thread's stack, or null. It may have been destroyed since.
  static CUcontext Current();
  static void Push(CUcontext context);
  static CUcontext Pop();

  // Refuses the call unless cuInit has been called, by the program or by the runtime.
  void RequireInitialised() const;
  // Returns the calling thread's context, and refuses the call if it has no live one.
  Context& RequireCurrent();
  // Does what the runtime does before a call that needs a context.
  void UsePrimaryByDefault();

  // Frees what the context owns. For the primary context, this is cudaDeviceReset.
  void Destroy(Device& device, CUcontext handle);

  // These keep track of which context an allocation goes with. Own gives it to the current one.
  void Own(void* allocation);
  void Disown(void* allocation) { owners_.erase(allocation); }
  CUcontext OwnerOf(void* allocation) const;

  bool is_initialised = false;
  HandleTable<Context, CUcontext> all;
  CUcontext primary = all.Add({.is_active = false});
  int primary_holders = 0;  // Those who have retained it. The runtime is one of them.
  bool runtime_holds_primary = false;

 private:
  std::map<void*, CUcontext> owners_;
};

}  // namespace warpcheck::internal::model

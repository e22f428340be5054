#include "model/api/contexts.h"

#include <array>
#include <utility>

namespace warpcheck::internal::model {
namespace {

// The stack has no destructor, so that a static object's destructor can still call CUDA.
constexpr std::size_t kMostStackedContexts = 64;
thread_local std::array<CUcontext, kMostStackedContexts> context_stack;
thread_local std::size_t stacked_contexts = 0;

}  // namespace

Contexts& Contexts::Get() {
  static auto& contexts = *new Contexts;
  return contexts;
}

CUcontext Contexts::Current() {
  return stacked_contexts == 0 ? nullptr : context_stack[stacked_contexts - 1];
}

void Contexts::Push(CUcontext context) {
  Require(stacked_contexts < kMostStackedContexts, cudaErrorMemoryAllocation);
  context_stack[stacked_contexts++] = context;
}

CUcontext Contexts::Pop() {
  Require(stacked_contexts > 0, CUDA_ERROR_INVALID_CONTEXT);
  return context_stack[--stacked_contexts];
}

void Contexts::RequireInitialised() const { Require(is_initialised, CUDA_ERROR_NOT_INITIALIZED); }

Context& Contexts::RequireCurrent() {
  RequireInitialised();
  Require(Current() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  Context* context = all.Find(Current());
  Require(context != nullptr && context->is_active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *context;
}

void Contexts::UsePrimaryByDefault() {
  is_initialised = true;
  if (Current() == nullptr) Push(primary);
  if (Current() != primary) return;
  all[primary].is_active = true;
  if (!std::exchange(runtime_holds_primary, true)) ++primary_holders;
}

void Contexts::Destroy(Device& device, CUcontext handle) {
  for (const auto& action : std::exchange(all[handle].at_destruction, {})) action();
  std::erase_if(owners_, [&](const auto& owned) {
    if (owned.second == handle) device.memory.Free(owned.first);
    return owned.second == handle;
  });
  ClearStickyStatus();
  if (handle != primary) return all.Remove(handle);
  all[primary].is_active = false;
  // Streams, events and graphs have no owner, so they stay while another context may be using them.
  if (all.size() == 1) device.Reset();
}

void Contexts::Own(void* allocation) { owners_[allocation] = Current(); }

CUcontext Contexts::OwnerOf(void* allocation) const {
  const auto found = owners_.find(allocation);
  return found == owners_.end() ? primary : found->second;
}

}  // namespace warpcheck::internal::model

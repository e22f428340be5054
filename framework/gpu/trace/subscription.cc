#include "gpu/trace/subscription.h"

#include <warpcheck/error.h>

namespace warpcheck::internal::gpu::trace {
namespace {

unsigned BitOf(CallPurpose purpose) { return 1U << static_cast<unsigned>(purpose); }

}  // namespace

Subscription::Subscription(const Sanitizer& sanitizer, Watcher& watcher) : watcher_(watcher) {
  constexpr std::string_view kSubscribe = "subscribe to the Sanitizer API's callbacks";
  for (const CallPurpose purpose : Watcher::kAlwaysFollowed) Listen(purpose, true);
  Sanitizer_SubscriberHandle subscriber = nullptr;
  Check(sanitizer, sanitizer.sanitizerSubscribe(&subscriber, PassOn, this), kSubscribe);
  unsubscribe_ = Cleanup([&sanitizer, subscriber] { sanitizer.sanitizerUnsubscribe(subscriber); });
  for (const auto domain : {SANITIZER_CB_DOMAIN_DRIVER_API, SANITIZER_CB_DOMAIN_RESOURCE}) {
    Check(sanitizer, sanitizer.sanitizerEnableDomain(1, subscriber, domain), kSubscribe);
  }
}

void Subscription::Listen(CallPurpose purpose, bool enable) {
  if (enable) {
    purposes_ |= BitOf(purpose);
  } else {
    purposes_ &= ~BitOf(purpose);
  }
}

void Subscription::RequireSeen(CUcontext context) const {
  if (!has_been_called_) {
    throw Error(
        "The trace backend is shown none of this process's CUDA calls, since another tool had them "
        "first: CUPTI, ncu, nsys, cuda-gdb or compute-sanitizer. Run without that tool, or set "
        "WARPCHECK_BACKEND=off to run under it.");
  }
  const std::lock_guard lock(mutex_);
  if (contexts_.contains(context)) return;
  throw Error(
      "The trace backend started after this CUDA context was made, and cannot patch its kernels. "
      "Make the first CUDA call after main has started the tests. Or link the code that makes it "
      "with the shared runtime, and libwarpcheck ahead of libcuda, as warpcheck_enable() does.");
}

void SANITIZERAPI Subscription::PassOn(void* self, Sanitizer_CallbackDomain domain,
                                       Sanitizer_CallbackId id, const void* data) noexcept {
  auto& subscription = *static_cast<Subscription*>(self);
  subscription.has_been_called_.store(true, std::memory_order_relaxed);
  if (domain == SANITIZER_CB_DOMAIN_RESOURCE) return subscription.OnResource(id, data);
  const auto& call = *static_cast<const Sanitizer_CallbackData*>(data);
  if ((subscription.purposes_ & BitOf(PurposeOf(call.functionName))) == 0) return;
  subscription.watcher_.OnCall(AsDriverCall(call, call.callbackSite == SANITIZER_API_ENTER));
}

void Subscription::OnResource(Sanitizer_CallbackId id, const void* data) {
  const auto* context = static_cast<const Sanitizer_ResourceContextData*>(data);
  const auto* module = static_cast<const Sanitizer_ResourceModuleData*>(data);
  const auto* memory = static_cast<const Sanitizer_ResourceMemoryData*>(data);
  switch (id) {
    case SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED: {
      const std::lock_guard lock(mutex_);
      contexts_.insert(context->context);
      return;
    }
    case SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      return watcher_.OnContextDestroyed(context->context);
    case SANITIZER_CBID_RESOURCE_MODULE_LOADED:
      if (module->pCubin == nullptr) return;
      return watcher_.OnModuleLoaded(reinterpret_cast<U64>(module->module),
                                     {module->pCubin, module->cubinSize});
    case SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
      return watcher_.OnModuleUnloaded(reinterpret_cast<U64>(module->module));
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC:
    case SANITIZER_CBID_RESOURCE_MEMORY_ALLOC_ASYNC:
      return memory_.Add(memory->address, memory->size, /*is_on_host=*/false);
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC:
      return memory_.Add(memory->address, memory->size, /*is_on_host=*/true);
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE:
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE:
    case SANITIZER_CBID_RESOURCE_MEMORY_FREE_ASYNC:
      return memory_.Remove(memory->address);
    default:
      return;
  }
}

}  // namespace warpcheck::internal::gpu::trace

#include "gpu/cupti/subscription.h"

#include <cupti_driver_cbid.h>

namespace warpcheck::internal::gpu::cupti {
namespace {

constexpr std::string_view kSubscribe = "subscribe to CUPTI's callbacks";

void PassOnResource(Watcher& watcher, CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    return watcher.OnContextDestroyed(resource.context);
  }
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    watcher.OnModuleUnloaded(module.moduleId);
  } else if (module.pCubin != nullptr) {
    watcher.OnModuleLoaded(module.moduleId, {module.pCubin, module.cubinSize});
  }
}

void CUPTIAPI PassOn(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                     const void* data) noexcept {
  auto& watcher = *static_cast<Watcher*>(self);
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    return PassOnResource(watcher, id, *static_cast<const CUpti_ResourceData*>(data));
  }
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  watcher.OnCall(AsDriverCall(call, call.callbackSite == CUPTI_API_ENTER));
}

}  // namespace

Subscription::Subscription(const Cupti& cupti, Watcher& watcher) : cupti_(cupti) {
  Check(cupti_, cupti_.cuptiSubscribe(&subscriber_, PassOn, &watcher), kSubscribe);
  unsubscribe_ = Cleanup([this] { cupti_.cuptiUnsubscribe(subscriber_); });
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}) {
    Enable(CUPTI_CB_DOMAIN_RESOURCE, id, true);
  }
  // The IDs have holes, and those of a newer CUPTI go beyond those of the header.
  for (CUpti_CallbackId id = 1; id < 2 * CUPTI_DRIVER_TRACE_CBID_SIZE; ++id) {
    const char* name = nullptr;
    if (cupti_.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS &&
        name != nullptr) {
      functions_[PurposeOf(name)].push_back(id);
    }
  }
  if (!functions_.contains(CallPurpose::kLaunchKernel)) {
    Check(cupti_, CUPTI_ERROR_NOT_COMPATIBLE, kSubscribe);
  }
  for (const CallPurpose purpose : Watcher::kAlwaysFollowed) Listen(purpose, true);
}

void Subscription::Listen(CallPurpose purpose, bool enable) const {
  // This callback shows each launch's module, including those loaded before the subscription.
  if (purpose == CallPurpose::kLaunchKernel) {
    Enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_PROFILED, enable);
  }
  const auto functions = functions_.find(purpose);
  if (functions == functions_.end()) return;
  for (const CUpti_CallbackId id : functions->second)
    Enable(CUPTI_CB_DOMAIN_DRIVER_API, id, enable);
}

void Subscription::Enable(CUpti_CallbackDomain domain, CUpti_CallbackId id, bool enable) const {
  const CUptiResult status = cupti_.cuptiEnableCallback(enable ? 1 : 0, subscriber_, domain, id);
  if (enable) Check(cupti_, status, kSubscribe);
}

}  // namespace warpcheck::internal::gpu::cupti

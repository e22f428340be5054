// The primary context, contexts that a program creates, and each thread's stack of them.

#include <cstdint>

#include "model/driver_api/forward.h"

namespace warpcheck::internal::model {
namespace {

void RetainPrimary(Device&, CUcontext* context, CUdevice ordinal) {
  RequireDeviceZero(ordinal);
  Contexts& contexts = Contexts::Get();
  Put(context, contexts.primary);
  contexts.all[contexts.primary].is_active = true;
  ++contexts.primary_holders;
}

void ResetPrimary(Device& device, CUdevice ordinal) {
  RequireDeviceZero(ordinal);
  Contexts::Get().Destroy(device, Contexts::Get().primary);
}

void ReleasePrimary(Device& device, CUdevice ordinal) {
  RequireDeviceZero(ordinal);
  Contexts& contexts = Contexts::Get();
  Require(contexts.primary_holders > 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--contexts.primary_holders > 0) return;
  contexts.runtime_holds_primary = false;
  ResetPrimary(device, ordinal);
}

void SetPrimaryFlags(Device& device, CUdevice ordinal, unsigned flags) {
  RequireDeviceZero(ordinal);
  device.flags = flags;
}

void GetPrimaryState(Device& device, CUdevice ordinal, unsigned* flags, int* is_active) {
  RequireDeviceZero(ordinal);
  Put(flags, device.flags);
  Put(is_active, Contexts::Get().all[Contexts::Get().primary].is_active);
}

void CreateContext(Device&, CUcontext* context, unsigned flags, CUdevice ordinal) {
  RequireDeviceZero(ordinal);
  Require(context != nullptr);
  *context = Contexts::Get().all.Add({.flags = flags});
  Contexts::Push(*context);
}

void CreateContextWithAffinity(Device& device, CUcontext* context, CUexecAffinityParam*,
                               int affinities, unsigned flags, CUdevice ordinal) {
  if (affinities != 0) {
    throw Error(
        "The program called cuCtxCreate for a part of the device, which the model does not serve. "
        "Set WARPCHECK_SM_COUNT instead, or begin the test with WARPCHECK_REQUIRE_GPU().");
  }
  CreateContext(device, context, flags, ordinal);
}

void CreateContextWithParameters(Device& device, CUcontext* context, CUctxCreateParams* parameters,
                                 unsigned flags, CUdevice ordinal) {
  const int affinities = parameters != nullptr ? parameters->numExecAffinityParams : 0;
  CreateContextWithAffinity(device, context, nullptr, affinities, flags, ordinal);
}

void RequireKnown(CUcontext context) {
  Require(context != nullptr);
  Require(Contexts::Get().all.Find(context) != nullptr, CUDA_ERROR_INVALID_CONTEXT);
}

void DestroyContext(Device& device, CUcontext context) {
  RequireKnown(context);
  Require(context != Contexts::Get().primary, CUDA_ERROR_INVALID_CONTEXT);
  Contexts::Get().Destroy(device, context);
  if (Contexts::Current() == context) Contexts::Pop();
}

void PushContext(Device&, CUcontext context) {
  RequireKnown(context);
  Contexts::Push(context);
}

void PopContext(Device&, CUcontext* context) {
  CUcontext popped = Contexts::Pop();
  if (context != nullptr) *context = popped;
}

void SetCurrentContext(Device&, CUcontext context) {
  if (context != nullptr) RequireKnown(context);
  if (Contexts::Current() != nullptr) Contexts::Pop();
  if (context != nullptr) Contexts::Push(context);
}

void GetCurrentContext(Device&, CUcontext* context) { Put(context, Contexts::Current()); }

// In the calls that take a context, null stands for the current one.
CUcontext NamedOrCurrent(CUcontext context) {
  if (context == nullptr) context = Contexts::Current();
  Require(Contexts::Get().all.Find(context) != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  return context;
}

void GetDeviceOf(Device&, CUdevice* ordinal, CUcontext context) {
  NamedOrCurrent(context);
  Put(ordinal, 0);
}

void GetCurrentDevice(Device& device, CUdevice* ordinal) { GetDeviceOf(device, ordinal, nullptr); }

void GetContextId(Device&, CUcontext context, unsigned long long* id) {
  Put(id, reinterpret_cast<std::uintptr_t>(NamedOrCurrent(context)));
}

void GetApiVersion(Device&, CUcontext context, unsigned* version) {
  constexpr unsigned kLastChangeToContexts = 3020;  // CUDA 3.2.
  NamedOrCurrent(context);
  Put(version, kLastChangeToContexts);
}

#if CUDA_VERSION >= 13000
void SynchronizeContext(Device& device, CUcontext context) {
  NamedOrCurrent(context);
  WARPCHECK_RUNTIME(cudaDeviceSynchronize)(device);
}
#endif

unsigned& CurrentFlags(Device& device) {
  Contexts& contexts = Contexts::Get();
  return Contexts::Current() == contexts.primary ? device.flags : contexts.RequireCurrent().flags;
}

void GetContextFlags(Device& device, unsigned* flags) { Put(flags, CurrentFlags(device)); }
void SetContextFlags(Device& device, unsigned flags) { CurrentFlags(device) = flags; }

}  // namespace

std::vector<EntryPoint> ContextCalls() {
  // The first versions of these take the same arguments as the second.
  using OfDevice = CUresult (*)(CUdevice);
  return {
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuDevicePrimaryCtxRetain, RetainPrimary),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuDevicePrimaryCtxRelease, ReleasePrimary),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuDevicePrimaryCtxReset, ResetPrimary),
      WARPCHECK_SERVE_VERSION(kInitialisation, cuDevicePrimaryCtxRelease, OfDevice, ReleasePrimary),
      WARPCHECK_SERVE_VERSION(kInitialisation, cuDevicePrimaryCtxReset, OfDevice, ResetPrimary),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuDevicePrimaryCtxSetFlags, SetPrimaryFlags),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuDevicePrimaryCtxGetState, GetPrimaryState),
      WARPCHECK_SERVE_VERSION(kInitialisation, cuCtxCreate_v2, PFN_cuCtxCreate_v3020,
                              CreateContext),
      WARPCHECK_SERVE_VERSION(kInitialisation, cuCtxCreate_v3, PFN_cuCtxCreate_v11040,
                              CreateContextWithAffinity),
      WARPCHECK_SERVE_VERSION(kInitialisation, cuCtxCreate_v4, PFN_cuCtxCreate_v12050,
                              CreateContextWithParameters),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuCtxDestroy, DestroyContext),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuCtxPushCurrent, PushContext),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuCtxPopCurrent, PopContext),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuCtxSetCurrent, SetCurrentContext),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuCtxGetCurrent, GetCurrentContext),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuCtxGetDevice, GetCurrentDevice),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuCtxGetId, GetContextId),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuCtxGetApiVersion, GetApiVersion),
#if CUDA_VERSION >= 13000
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuCtxGetDevice_v2, GetDeviceOf),
      WARPCHECK_SERVE_NEEDING(kInitialisation, cuCtxSynchronize_v2, SynchronizeContext),
#endif
      WARPCHECK_SERVE(cuCtxGetFlags, GetContextFlags),
      WARPCHECK_SERVE(cuCtxSetFlags, SetContextFlags),
      WARPCHECK_FORWARD(cuCtxSynchronize, cudaDeviceSynchronize),
      WARPCHECK_FORWARD(cuCtxGetLimit, cudaDeviceGetLimit),
      WARPCHECK_FORWARD(cuCtxSetLimit, cudaDeviceSetLimit),
      WARPCHECK_FORWARD(cuCtxGetCacheConfig, cudaDeviceGetCacheConfig),
      WARPCHECK_FORWARD(cuCtxGetStreamPriorityRange, cudaDeviceGetStreamPriorityRange),
      WARPCHECK_SERVE(cuCtxSetCacheConfig, kIgnore),
      WARPCHECK_SERVE(cuCtxSetSharedMemConfig, kIgnore),
      WARPCHECK_SERVE(cuCtxResetPersistingL2Cache, kIgnore),
  };
}

}  // namespace warpcheck::internal::model

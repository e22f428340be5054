#include "unit/trace/fake_sanitizer.h"

#include <algorithm>

#include <cuda_runtime_api.h>

#include "support/files.h"

namespace warpcheck::internal::gpu::trace {
namespace {

FakeSanitizer* fake = nullptr;

// The members of cuLaunchKernel_params, whose header cannot be included beside the API's.
struct LaunchArguments {
  CUfunction function = nullptr;
  unsigned grid[3] = {1, 1, 1};
  unsigned block[3] = {1, 1, 1};
  unsigned shared_bytes = 0;
  CUstream stream = nullptr;
  void** arguments = nullptr;
  void** extra = nullptr;
};

std::string ReadCubin() {
  return warpcheck::test::ContentsOf(warpcheck::test::BuiltFile("traced_kernels.cubin"));
}

CUmodule TheModule() { return reinterpret_cast<CUmodule>(fake); }

CUcontext TheContext() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

SanitizerResult StatusOf(std::string_view function) {
  return static_cast<SanitizerResult>(fake->fail(function));
}

}  // namespace

FakeSanitizer::FakeSanitizer() : cubin_(ReadCubin()), kernels_(cubin_.tables().Kernels()) {
  fake = this;
  cudaFree(nullptr);
  DefineDriver();
  DefineSanitizer();
}

FakeSanitizer::~FakeSanitizer() { fake = nullptr; }

void FakeSanitizer::DefineDriver() {
#define WARPCHECK_USE_OWN(name) driver_.name = &::name;
  WARPCHECK_DRIVER_FUNCTIONS(WARPCHECK_USE_OWN)
  driver_.cuFuncGetName = [](const char** name, CUfunction function) {
    *name = reinterpret_cast<const std::string*>(function)->c_str();
    return CUDA_SUCCESS;
  };
  driver_.cuFuncGetModule = [](CUmodule* module, CUfunction) {
    *module = TheModule();
    return CUDA_SUCCESS;
  };
  driver_.cuPointerGetAttributes = [](unsigned, CUpointer_attribute*, void** answers, CUdeviceptr) {
    *static_cast<unsigned*>(answers[0]) = CU_MEMORYTYPE_DEVICE;
    return CUDA_SUCCESS;
  };
  driver_.cuFuncLoad = [](CUfunction) { return CUDA_SUCCESS; };
  driver_.cuFuncGetAttribute = [](int* value, CUfunction_attribute, CUfunction) {
    *value = 0;
    return CUDA_SUCCESS;
  };
  driver_.cuOccupancyMaxActiveBlocksPerMultiprocessor = [](int* blocks, auto...) {
    *blocks = 1;
    return CUDA_SUCCESS;
  };
  driver_.cuFuncGetParamInfo = [](auto...) { return CUDA_ERROR_INVALID_VALUE; };
}

void FakeSanitizer::DefineSanitizer() {
  sanitizer_.sanitizerGetResultString = [](SanitizerResult, const char** text) {
    *text = "a fake status";
    return SANITIZER_SUCCESS;
  };
  sanitizer_.sanitizerSubscribe = [](auto*, Sanitizer_CallbackFunc callback, void* data) {
    fake->callback_ = callback;
    fake->callback_data_ = data;
    return StatusOf("sanitizerSubscribe");
  };
  sanitizer_.sanitizerUnsubscribe = [](auto) {
    fake->callback_ = nullptr;
    return SANITIZER_SUCCESS;
  };
  sanitizer_.sanitizerEnableDomain = [](auto...) { return StatusOf("sanitizerEnableDomain"); };
  sanitizer_.sanitizerAddPatches = [](auto...) { return StatusOf("sanitizerAddPatches"); };
  sanitizer_.sanitizerPatchInstructions = [](auto...) {
    return StatusOf("sanitizerPatchInstructions");
  };
  sanitizer_.sanitizerPatchModule = [](CUmodule) {
    EXPECT_FALSE(fake->is_patched);
    const SanitizerResult status = StatusOf("sanitizerPatchModule");
    fake->is_patched = status == SANITIZER_SUCCESS;
    ++fake->times_patched;
    return status;
  };
  sanitizer_.sanitizerUnpatchModule = [](CUmodule) {
    EXPECT_TRUE(fake->is_loaded_ && fake->is_patched);
    fake->is_patched = false;
    return SANITIZER_SUCCESS;
  };
  sanitizer_.sanitizerSetCallbackData = [](CUfunction function, const void* userdata) {
    const SanitizerResult status = StatusOf("sanitizerSetCallbackData");
    fake->userdata_[function] = status == SANITIZER_SUCCESS ? userdata : nullptr;
    return status;
  };
  sanitizer_.sanitizerGetFunctionPcAndSize = [](CUmodule, const char* name, auto* pc, auto* size) {
    *pc = fake->StartOf(name);
    *size = kFunctionBytes;
    return StatusOf("sanitizerGetFunctionPcAndSize");
  };
}

void FakeSanitizer::CallBack(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                             const void* data) const {
  if (callback_ != nullptr && !is_silenced) callback_(callback_data_, domain, id, data);
}

void FakeSanitizer::DriverCall(const char* function, void* arguments, const char* kernel,
                               const std::function<void()>& body) const {
  constexpr CUresult kResult = CUDA_SUCCESS;
  Sanitizer_CallbackData call{.callbackSite = SANITIZER_API_ENTER,
                              .functionName = function,
                              .functionParams = arguments,
                              .symbolName = kernel,
                              .context = TheContext()};
  CallBack(SANITIZER_CB_DOMAIN_DRIVER_API, 0, &call);
  body();
  call.callbackSite = SANITIZER_API_EXIT;
  call.functionReturnValue = &kResult;
  CallBack(SANITIZER_CB_DOMAIN_DRIVER_API, 0, &call);
}

void FakeSanitizer::MakeContext() {
  const Sanitizer_ResourceContextData data{.context = TheContext()};
  CallBack(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED, &data);
}

void FakeSanitizer::LoadModule() {
  is_loaded_ = true;
  const Sanitizer_ResourceModuleData data{
      .module = TheModule(), .cubinSize = cubin_.bytes().size(), .pCubin = cubin_.bytes().data()};
  CallBack(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_LOADED, &data);
}

void FakeSanitizer::UnloadModule() {
  DriverCall("cuModuleUnload", nullptr, nullptr, [this] {
    const Sanitizer_ResourceModuleData data{.module = TheModule()};
    CallBack(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING, &data);
    is_loaded_ = is_patched = false;
  });
}

void FakeSanitizer::Allocate(std::uint64_t address, std::uint64_t bytes, bool is_on_host) {
  const Sanitizer_ResourceMemoryData data{.address = address, .size = bytes};
  CallBack(SANITIZER_CB_DOMAIN_RESOURCE,
           is_on_host ? SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC
                      : SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC,
           &data);
}

void FakeSanitizer::Free(std::uint64_t address) {
  const Sanitizer_ResourceMemoryData data{.address = address};
  CallBack(SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE, &data);
}

void FakeSanitizer::Launch(const std::string& kernel, std::vector<PatchCall> calls, int warps) {
  const std::string& name = *kernels_.find(kernel);
  LaunchArguments arguments{
      .function = reinterpret_cast<CUfunction>(const_cast<std::string*>(&name)),
      .block = {32U * warps, 1, 1}};
  calls.insert(calls.begin(), {.patch = PatchCall::Patch::kStart});
  for (PatchCall& call : calls) call.pc += StartOf(kernel);
  DriverCall("cuLaunchKernel", &arguments, name.c_str(), [&] {
    if (!is_patched || loses_launches) return;
    ++patched_launches;
    test::CallPatches(userdata_[arguments.function], calls, warps);
  });
}

std::uint64_t FakeSanitizer::OffsetOf(const std::string& kernel, Form form) const {
  const std::vector<InstructionForm> forms = FormsOf(cubin_.tables(), kernel);
  return forms.at(std::ranges::find(forms, form, &InstructionForm::form) - forms.begin()).offset;
}

std::uint64_t FakeSanitizer::StartOf(const std::string& kernel) const {
  return 0x7e00'0000'0000 + std::distance(kernels_.begin(), kernels_.find(kernel)) * kFunctionBytes;
}

}  // namespace warpcheck::internal::gpu::trace

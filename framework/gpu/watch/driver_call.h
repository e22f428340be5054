// A call of NVIDIA's driver, as CUPTI and the Sanitizer API both show it to their subscriber.

#pragma once

#include <string_view>

#include <cuda.h>

namespace warpcheck::internal::gpu {

// What a function of the driver does, as far as counting cares.
enum class CallPurpose {
  kOther,
  kLaunchKernel,
  kLaunchGraph,
  kBeginCapture,
  kUnload,  // A module or a library.
  kCopy,    // Or a memset.
  kEndContext,
  kInstantiateGraph,
  kChangeGraph,  // Updates or destroys an instantiated one.
};

// Going by the name catches the functions that a newer driver adds, so that none slips past.
CallPurpose PurposeOf(std::string_view function);

// Each call is shown twice, as it is entered and as it returns.
struct DriverCall {
  std::string_view function;
  bool is_entering = false;
  // The function's struct in generated_cuda_meta.h. The driver reads its arguments from here after
  // the callback, so they can be changed.
  void* arguments = nullptr;
  CUresult result = CUDA_SUCCESS;  // Known once it returns.
  const char* kernel = nullptr;    // The symbol that it launches, if it launches one.
  CUcontext context = nullptr;

  template <typename Arguments>
  Arguments& As() const {
    return *static_cast<Arguments*>(arguments);
  }

  // A function for the per-thread default stream has a suffix, and the arguments of its namesake.
  std::string_view namesake() const { return function.substr(0, function.find("_pt")); }
  bool has_succeeded() const { return !is_entering && result == CUDA_SUCCESS; }
};

// Reads CUpti_CallbackData or Sanitizer_CallbackData, whose members have the same names.
template <typename CallbackData>
DriverCall AsDriverCall(const CallbackData& data, bool is_entering) {
  return {.function = data.functionName,
          .is_entering = is_entering,
          .arguments = const_cast<void*>(data.functionParams),
          .result =
              is_entering ? CUDA_SUCCESS : *static_cast<const CUresult*>(data.functionReturnValue),
          .kernel = data.symbolName,
          .context = data.context};
}

}  // namespace warpcheck::internal::gpu

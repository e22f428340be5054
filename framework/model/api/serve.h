// How a function of the model becomes a CUDA entry point. It takes the Device, already locked, and
// then the entry point's own arguments. It fails by throwing: a RefusedCall for what a GPU would
// refuse too, and an Error for what only the model cannot do.
//
// To serve another CUDA function, write such a function in the file of its family, and add
// `WARPCHECK_SERVE(cudaSetDevice, SetDevice)` or its like to the list at the end of that file. A
// function of the driver is served in the same way, and is then also found by cuGetProcAddress.

#pragma once

#include <string_view>
#include <type_traits>
#include <vector>

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "model/api/contexts.h"
#include "model/api/entry_points.h"
#include "model/device/device.h"

namespace warpcheck::internal::model {

// What a call needs before it can work. The driver refuses a call that lacks it, where the runtime
// provides it.
enum class Needs { kNothing, kInitialisation, kContext };

// Each of these lists the entry points of one file.
std::vector<EntryPoint> ArrayEntryPoints();
std::vector<EntryPoint> CaptureEntryPoints();
std::vector<EntryPoint> CopyEntryPoints();
std::vector<EntryPoint> CublasEntryPoints();
std::vector<EntryPoint> DeviceEntryPoints();
std::vector<EntryPoint> GraphEntryPoints();
std::vector<EntryPoint> KernelEntryPoints();
std::vector<EntryPoint> MemoryEntryPoints();
std::vector<EntryPoint> StreamEntryPoints();
std::vector<EntryPoint> TensorMapEntryPoints();
std::vector<EntryPoint> TextureEntryPoints();

// These turn the exception in flight into a status, and keep its message as a fault. Only the
// runtime has a last error, which the first sets.
cudaError_t StatusOfException() noexcept;
CUresult DriverStatusOfException() noexcept;

void BeginRuntimeCall(Needs needs);
void BeginDriverCall(Needs needs, bool brings_context);

// Whether an argument belongs to a context, so that the driver needs none to be current.
template <typename Argument>
bool BringsContext([[maybe_unused]] Argument argument) {
  if constexpr (std::is_same_v<Argument, CUstream>) {
    return argument != nullptr && argument != CU_STREAM_LEGACY && argument != CU_STREAM_PER_THREAD;
  } else {
    return std::is_same_v<Argument, CUevent>;
  }
}

// Wraps `kBody` in a function with the signature of a CUDA call, which returns a status.
template <auto kBody, typename Signature, Needs kNeeds>
struct Served;

template <auto kBody, Needs kNeeds, typename Status, typename... Arguments>
struct Served<kBody, Status(Arguments...), kNeeds> {
  static constexpr bool kIsDriverCall = std::is_same_v<Status, CUresult>;

  static void Body(Device& device, Arguments... arguments) { kBody(device, arguments...); }

  template <bool kPerThread>
  static Status Call(Arguments... arguments) noexcept {
    try {
      Device& device = Device::Get();
      const auto lock = device.Lock();
      device.null_stream_is_per_thread = kPerThread;
      device.call_is_drivers = kIsDriverCall;
      if constexpr (kIsDriverCall) {
        BeginDriverCall(kNeeds, (BringsContext(arguments) || ...));
      } else {
        BeginRuntimeCall(kNeeds);
      }
      Body(device, arguments...);
      return Status();
    } catch (...) {
      if constexpr (kIsDriverCall) {
        return DriverStatusOfException();
      } else {
        return StatusOfException();
      }
    }
  }

  static EntryPoint Named(std::string_view name) {
    return {.name = name,
            .function = reinterpret_cast<void*>(&Call<false>),
            .per_thread_function = reinterpret_cast<void*>(&Call<true>),
            .body = reinterpret_cast<void*>(&Body)};
  }
};

// Serves a name with a function as it is: nothing checks its signature, takes the device's lock or
// catches its exceptions.
template <typename Signature>
EntryPoint Unchecked(std::string_view name, Signature* function) {
  return {name, reinterpret_cast<void*>(function), reinterpret_cast<void*>(function)};
}

// Serves a call that is only a hint, and cannot change what a program computes or how it addresses
// memory.
inline constexpr auto kIgnore = [](Device&, auto...) {};

// Writes a result, and refuses a null pointer.
template <typename T, typename Value>
void Put(T* result, const Value& value) {
  Require(result != nullptr);
  *result = static_cast<T>(value);
}

inline void RequireDeviceZero(int ordinal) { Require(ordinal == 0, cudaErrorInvalidDevice); }

}  // namespace warpcheck::internal::model

// The toolkit's header gives the signature, and the versioned name that a macro may stand for.
#define WARPCHECK_SERVE(name, body) WARPCHECK_SERVE_EXPANDED(kContext, name, body)
// For the few calls that work without a context. `needs` is an enumerator of Needs.
#define WARPCHECK_SERVE_NEEDING(needs, name, body) WARPCHECK_SERVE_EXPANDED(needs, name, body)
#define WARPCHECK_SERVE_EXPANDED(needs, name, ...) \
  Served<__VA_ARGS__, decltype(::name), Needs::needs>::Named(#name)

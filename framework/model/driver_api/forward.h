// How a function of the driver hands its work to its twin in the runtime, so that the logic is
// written once. The two APIs have the same handles, and give most flags and enumerators the same
// numbers.
//
//   WARPCHECK_FORWARD(cuStreamQuery, cudaStreamQuery)          where the arguments correspond
//   WARPCHECK_RUNTIME(cudaMalloc)(device, &start, bytes)       within a function of this folder

#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <vector>

#include "model/api/serve.h"

// It declares the older and newer versions of each function, where cuda.h has only one.
#include <cudaTypedefs.h>

namespace warpcheck::internal::model {

// Each of these lists the entry points of one file.
std::vector<EntryPoint> ContextCalls();
std::vector<EntryPoint> DeviceCalls();
std::vector<EntryPoint> FunctionCalls();
std::vector<EntryPoint> GraphCalls();
std::vector<EntryPoint> LinkCalls();
std::vector<EntryPoint> MemoryCalls();
std::vector<EntryPoint> ModuleCalls();
std::vector<EntryPoint> StreamCalls();
std::vector<EntryPoint> TextureCalls();
std::vector<EntryPoint> TransferCalls();

// Converts one API's argument to the other's. The driver's device addresses are integers.
template <typename To, typename From>
To AsArgument(From value) {
  if constexpr (requires { static_cast<To>(value); }) {
    return static_cast<To>(value);
  } else {
    return reinterpret_cast<To>(value);
  }
}

// A string that can be a template's argument.
template <std::size_t kSize>
struct FunctionName {
  // NOLINTNEXTLINE(google-explicit-constructor): a literal converts to it.
  constexpr FunctionName(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }

  char text[kSize]{};
};

// Calls the model's function for `kName`, which throws if it fails, and sets no last error.
template <typename Signature, FunctionName kName>
struct RuntimeFunction;

template <FunctionName kName, typename... Parameters>
struct RuntimeFunction<cudaError_t(Parameters...), kName> {
  template <typename... Arguments>
  void operator()(Device& device, Arguments... arguments) const {
    auto* body =
        reinterpret_cast<void (*)(Device&, Parameters...)>(ApiEntryPoints().BodyOf(kName.text));
    body(device, AsArgument<Parameters>(arguments)...);
  }
};

template <typename Signature, FunctionName kName>
inline constexpr RuntimeFunction<Signature, kName> kRuntimeFunction{};

}  // namespace warpcheck::internal::model

#define WARPCHECK_RUNTIME(name) WARPCHECK_RUNTIME_EXPANDED(name)
#define WARPCHECK_RUNTIME_EXPANDED(name) (kRuntimeFunction<decltype(::name), #name>)

#define WARPCHECK_FORWARD(name, twin) WARPCHECK_SERVE(name, WARPCHECK_RUNTIME(twin))
#define WARPCHECK_FORWARD_NEEDING(needs, name, twin) \
  WARPCHECK_SERVE_NEEDING(needs, name, WARPCHECK_RUNTIME(twin))

// Serves one version of a function, which is given by its exported name and its type in
// cudaTypedefs.h. This is for the functions of which programs still ask for more than one.
#define WARPCHECK_SERVE_VERSION(needs, name, type, body) \
  Served<body, std::remove_pointer_t<type>, Needs::needs>::Named(#name)

#include "gpu/watch/copy_calls.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include <cupti.h>

namespace warpcheck::internal::gpu {
namespace {

// The parameters of these functions go by the same few names. A memset counts in elements.
template <typename Params>
CopyCall ReadCopyParams(const void* arguments) {
  const auto& params = *static_cast<const Params*>(arguments);
  std::uint64_t element_bytes = 1;
  if constexpr (requires { params.us; }) element_bytes = 2;
  if constexpr (requires { params.ui; }) element_bytes = 4;

  CopyCall call;
  if constexpr (requires { params.ByteCount; }) {
    call.transfers.bytes_copied = params.ByteCount;
  } else if constexpr (requires { params.pCopy->Depth; }) {
    call.transfers.bytes_copied =
        params.pCopy->WidthInBytes * params.pCopy->Height * params.pCopy->Depth;
  } else if constexpr (requires { params.pCopy; }) {
    call.transfers.bytes_copied = params.pCopy->WidthInBytes * params.pCopy->Height;
  } else if constexpr (requires { params.N; }) {
    call.transfers.bytes_set = element_bytes * params.N;
  } else {
    call.transfers.bytes_set = element_bytes * params.Width * params.Height;
  }
  if constexpr (requires { params.hStream; }) call.stream = params.hStream;
  return call;
}

struct CopyFunction {
  std::string_view name;
  CopyCall (*read)(const void* arguments);
};

// clang-format off
#define WARPCHECK_COPY(name) {#name, ReadCopyParams<name##_params>},
constexpr CopyFunction kCopyFunctions[] = {
    WARPCHECK_COPY(cuMemcpy) WARPCHECK_COPY(cuMemcpyAsync)
    WARPCHECK_COPY(cuMemcpyPeer) WARPCHECK_COPY(cuMemcpyPeerAsync)
    WARPCHECK_COPY(cuMemcpyHtoD_v2) WARPCHECK_COPY(cuMemcpyHtoDAsync_v2)
    WARPCHECK_COPY(cuMemcpyDtoH_v2) WARPCHECK_COPY(cuMemcpyDtoHAsync_v2)
    WARPCHECK_COPY(cuMemcpyDtoD_v2) WARPCHECK_COPY(cuMemcpyDtoDAsync_v2)
    WARPCHECK_COPY(cuMemcpyHtoA_v2) WARPCHECK_COPY(cuMemcpyHtoAAsync_v2)
    WARPCHECK_COPY(cuMemcpyAtoH_v2) WARPCHECK_COPY(cuMemcpyAtoHAsync_v2)
    WARPCHECK_COPY(cuMemcpyDtoA_v2) WARPCHECK_COPY(cuMemcpyAtoD_v2)
    WARPCHECK_COPY(cuMemcpyAtoA_v2) WARPCHECK_COPY(cuMemcpy2DUnaligned_v2)
    WARPCHECK_COPY(cuMemcpy2D_v2) WARPCHECK_COPY(cuMemcpy2DAsync_v2)
    WARPCHECK_COPY(cuMemcpy3D_v2) WARPCHECK_COPY(cuMemcpy3DAsync_v2)
    WARPCHECK_COPY(cuMemcpy3DPeer) WARPCHECK_COPY(cuMemcpy3DPeerAsync)
    WARPCHECK_COPY(cuMemsetD8_v2) WARPCHECK_COPY(cuMemsetD8Async)
    WARPCHECK_COPY(cuMemsetD16_v2) WARPCHECK_COPY(cuMemsetD16Async)
    WARPCHECK_COPY(cuMemsetD32_v2) WARPCHECK_COPY(cuMemsetD32Async)
    WARPCHECK_COPY(cuMemsetD2D8_v2) WARPCHECK_COPY(cuMemsetD2D8Async)
    WARPCHECK_COPY(cuMemsetD2D16_v2) WARPCHECK_COPY(cuMemsetD2D16Async)
    WARPCHECK_COPY(cuMemsetD2D32_v2) WARPCHECK_COPY(cuMemsetD2D32Async)
};
#undef WARPCHECK_COPY
// clang-format on

}  // namespace

CopyCall ReadCopyCall(const DriverCall& call) {
  const std::string_view name = call.namesake();
  const auto* known = std::ranges::find(kCopyFunctions, name, &CopyFunction::name);
  if (known != std::end(kCopyFunctions)) return known->read(call.arguments);
  return {.transfers = {.uncounted_call = std::string(name)}};
}

}  // namespace warpcheck::internal::gpu

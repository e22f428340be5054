#include "gpu/watch/driver_call.h"

#include <utility>

namespace warpcheck::internal::gpu {

CallPurpose PurposeOf(std::string_view function) {
  using enum CallPurpose;
  // The first of these that begins the name decides.
  static constexpr std::pair<std::string_view, CallPurpose> kPrefixes[] = {
      {"cuLaunchHostFunc", kOther},
      {"cuLaunch", kLaunchKernel},
      {"cuGraphLaunch", kLaunchGraph},
      {"cuStreamBeginCapture", kBeginCapture},
      {"cuModuleUnload", kUnload},
      {"cuLibraryUnload", kUnload},
      {"cuMemcpy", kCopy},
      {"cuMemset", kCopy},
      {"cuCtxDestroy", kEndContext},
      {"cuDevicePrimaryCtxReset", kEndContext},
      {"cuDevicePrimaryCtxRelease", kEndContext},
      {"cuGraphInstantiate", kInstantiateGraph},
      {"cuGraphExecGet", kOther},
      {"cuGraphExec", kChangeGraph},
      {"cuGraphNodeSetEnabled", kChangeGraph}};
  for (const auto& [prefix, purpose] : kPrefixes) {
    if (function.starts_with(prefix)) return purpose;
  }
  return kOther;
}

}  // namespace warpcheck::internal::gpu

#include "unit/trace/patch_caller.h"

#include "gpu/trace/patches/patches.cu"  // NOLINT(bugprone-suspicious-include): it has no header.
#include "support/device_array.h"

namespace warpcheck::test {
namespace {

__device__ void Call(void* data, const PatchCall& call, unsigned lane) {
  namespace trace = internal::gpu::trace;
  using Patch = PatchCall::Patch;
  const std::uint64_t number = call.addresses[lane];
  void* address = reinterpret_cast<void*>(number);  // NOLINT(performance-no-int-to-ptr)
  const std::uint32_t to = call.destinations[lane];
  switch (call.patch) {
    case Patch::kStart:
      trace::WarpcheckStart(data, call.pc);
      break;
    case Patch::kGlobal:
      trace::WarpcheckGlobal(data, call.pc, address, call.size, call.flags, nullptr);
      break;
    case Patch::kShared:
      trace::WarpcheckShared(data, call.pc, address, call.size, call.flags, nullptr);
      break;
    case Patch::kLocal:
      trace::WarpcheckLocal(data, call.pc, address, call.size, call.flags, nullptr);
      break;
    case Patch::kMatrix:
      trace::WarpcheckMatrix(data, call.pc, number, 16, call.flags, call.size, nullptr);
      break;
    case Patch::kAsyncCopy:
      trace::WarpcheckAsyncCopy(data, call.pc, address, to, call.size);
      break;
    case Patch::kWgmma:
      trace::WarpcheckWgmma(data, call.pc, 0, 0, 0, call.size, 0, ~0U);
      break;
    case Patch::kBulkLoad:
      trace::WarpcheckBulkLoad(data, call.pc, number, to, 0, call.size,
                               call.size >> 16 != 0 ? 1 : 0);
      break;
    case Patch::kBulkStore:
      trace::WarpcheckBulkStore(data, call.pc, number, to, call.size);
      break;
    case Patch::kRemote:
      trace::WarpcheckRemote(data, call.pc, address, call.size, call.flags, nullptr);
      break;
  }
}

__global__ void call_patches(void* data, const PatchCall* calls, int count) {
  const unsigned lane = threadIdx.x % 32;
  for (int i = 0; i < count; ++i) {
    if ((calls[i].lanes >> lane & 1) != 0) Call(data, calls[i], lane);
    __syncwarp();
  }
}

}  // namespace

void CallPatches(const void* userdata, const std::vector<PatchCall>& calls, int warps) {
  const DeviceArray<PatchCall> on_device(calls);
  call_patches<<<1, 32 * warps>>>(const_cast<void*>(userdata), on_device.data(),
                                  static_cast<int>(calls.size()));
  CheckCuda(cudaDeviceSynchronize());
}

}  // namespace warpcheck::test

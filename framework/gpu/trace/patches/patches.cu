// The functions that the Sanitizer API calls from a patched kernel, before each of its memory
// instructions. Every lane that executes the instruction calls one, with its own operands.
// sanitizer_patching.h gives their signatures, and patcher.cc says which goes where.

#include <sanitizer_patching.h>

#include "gpu/trace/patches/requests.cuh"

namespace warpcheck::internal::gpu::trace {
namespace {

// Calls `add` with a Recorder and the lanes that execute the instruction.
//
// Two kinds of call are ignored, and in both the low half of `userdata` is zero. One is from a
// kernel that the host has given no number. The other is a fault of version 13.0: for a generic
// address it calls each space's patch in turn, under predicates that it has not saved from the call
// before. A lane that thus strays into a second patch has the first one's result in its first
// argument.
template <typename Add>
__device__ __forceinline__ SanitizerPatchResult Patch(void* userdata, U64 pc, const Add& add) {
  static_assert(SANITIZER_PATCH_SUCCESS == 0);
  const bool is_counted = static_cast<U32>(reinterpret_cast<U64>(userdata)) != 0;
  const Mask active = __ballot_sync(__activemask(), is_counted);
  if (is_counted) add(Recorder(userdata, pc), active);
  return SANITIZER_PATCH_SUCCESS;
}

__device__ Kind KindOf(U32 flags) {
  if ((flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE) == 0) return Kind::kLoad;
  return (flags & SANITIZER_MEMORY_DEVICE_FLAG_READ) == 0 ? Kind::kStore : Kind::kAtomic;
}

template <Space kSpace>
__device__ __forceinline__ SanitizerPatchResult PatchAccess(void* userdata, U64 pc, void* address,
                                                            U32 width, U32 flags) {
  return Patch(userdata, pc, [&](const Recorder& recorder, Mask active) {
    if ((flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH) != 0) return;
    AddAccess<kSpace>(recorder, active, reinterpret_cast<U64>(address), KindOf(flags), width);
  });
}

__device__ __forceinline__ SanitizerPatchResult PatchRemote(void* userdata, U64 pc, Kind kind) {
  return Patch(userdata, pc, [&](const Recorder& recorder, Mask active) {
    AddRemoteAccess(recorder, active, kind);
  });
}

// The low half of `chunks` is their number, and the high half may be a mask.
__device__ __forceinline__ SanitizerPatchResult PatchBulkCopy(void* userdata, U64 pc, Kind kind,
                                                              U64 global, U32 shared, U32 chunks,
                                                              bool is_multicast) {
  return Patch(userdata, pc, [&](const Recorder& recorder, Mask active) {
    if (GpuWarp::Lane() != FirstLane(active)) return;
    const ByteRange bytes{global, WithinBlock(shared), (chunks & 0xFFFF) * kChunkBytes};
    AddBulkCopy(recorder, kind, bytes, is_multicast ? chunks >> 16 : 0);
  });
}

}  // namespace

#define WARPCHECK_PATCH extern "C" __device__ __noinline__ SanitizerPatchResult

WARPCHECK_PATCH WarpcheckStart(void* userdata, U64 pc) {
  return Patch(userdata, pc, [&](const Recorder& recorder, Mask active) {
    recorder.Add(GpuWarp(active, 0), {}, RecordOf::kStarts);
  });
}

WARPCHECK_PATCH WarpcheckGlobal(void* userdata, U64 pc, void* address, U32 width, U32 flags,
                                const void* /*value*/) {
  return PatchAccess<Space::kGlobal>(userdata, pc, address, width, flags);
}

WARPCHECK_PATCH WarpcheckShared(void* userdata, U64 pc, void* address, U32 width, U32 flags,
                                const void* /*value*/) {
  return PatchAccess<Space::kShared>(userdata, pc, address, width, flags);
}

WARPCHECK_PATCH WarpcheckLocal(void* userdata, U64 pc, void* address, U32 width, U32 flags,
                               const void* /*value*/) {
  return PatchAccess<Space::kLocal>(userdata, pc, address, width, flags);
}

WARPCHECK_PATCH WarpcheckMatrix(void* userdata, U64 pc, U32 address, U32 /*width*/, U32 flags,
                                U32 matrices, const void* /*value*/) {
  return Patch(userdata, pc, [&](const Recorder& recorder, Mask active) {
    AddAccess<Space::kShared>(recorder, active, address, KindOf(flags), kMatrixRowBytes, matrices);
  });
}

WARPCHECK_PATCH WarpcheckAsyncCopy(void* userdata, U64 pc, void* source, U32 destination,
                                   U32 width) {
  return Patch(userdata, pc, [&](const Recorder& recorder, Mask active) {
    AddAsyncCopy(recorder, active, reinterpret_cast<U64>(source), destination, width);
  });
}

WARPCHECK_PATCH WarpcheckWgmma(void* userdata, U64 pc, U32 /*a*/, U32 bytes_of_a, U32 /*b*/,
                               U32 bytes_of_b, U32 /*flags*/, U32 lanes) {
  return Patch(userdata, pc, [&](const Recorder& recorder, Mask active) {
    if (lanes != 0) AddWgmma(recorder, active, bytes_of_a + bytes_of_b);
  });
}

WARPCHECK_PATCH WarpcheckBulkLoad(void* userdata, U64 pc, U64 source, U32 destination,
                                  U32 /*barrier*/, U32 chunks, U32 is_multicast) {
  return PatchBulkCopy(userdata, pc, Kind::kLoad, source, destination, chunks, is_multicast != 0);
}

WARPCHECK_PATCH WarpcheckBulkStore(void* userdata, U64 pc, U64 destination, U32 source,
                                   U32 chunks) {
  return PatchBulkCopy(userdata, pc, Kind::kStore, destination, source, chunks, false);
}

WARPCHECK_PATCH WarpcheckRemote(void* userdata, U64 pc, void* /*address*/, U32 /*width*/, U32 flags,
                                const void* /*value*/) {
  return PatchRemote(userdata, pc, KindOf(flags));
}

// These two serve several instructions, whose signatures all begin alike.
WARPCHECK_PATCH WarpcheckRemoteStore(void* userdata, U64 pc) {
  return PatchRemote(userdata, pc, Kind::kStore);
}

WARPCHECK_PATCH WarpcheckRemoteReduction(void* userdata, U64 pc) {
  return PatchRemote(userdata, pc, Kind::kAtomic);
}

}  // namespace warpcheck::internal::gpu::trace

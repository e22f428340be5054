// The kernels of these tests, behind functions that host code can call.

#pragma once

#include <cstdint>

#include <cuda_runtime_api.h>

namespace warpcheck::agreement::textures {

// The instructions that Apply can run. Each takes its operands from one uint4: coordinates from x,
// y and z, and a layer or a level of detail from w.
// clang-format off
enum class Form {
  kFetch1D, k1D, k2D, k3D, kLayered1D, kLayered2D, kCube, kLayeredCube,
  kLod1D, kLod2D, kLod3D, kGradient2D,
  kResident2D, kGatherRed, kGatherGreen,
  kLoad1D, kLoad2D, kLoad3D, kLoadLayered1D, kLoadLayered2D,  // Surfaces, with .zero.
  kLoadByteClamped, kLoadShortsClamped, kLoadLongClamped, kLoadVectorClamped, kLoad3DClamped,
  kLoadOrTrap,
  kStore2D, kStore3D, kStoreLayered2D, kStoreByte, kStoreVector, kStoreOrTrap,
  // The rest are inline PTX.
  kFetch2D, kFetch3D, kFetchLayered2D,  // With integer coordinates.
  kOffset2D,                            // z and w are the offsets.
  kHalves2D, kTextureSize, kLevelSize, kSurfaceSize,
  kAdd, kMinSigned, kMaxUnsigned, kAnd, kOr,  // Of z, in 2D.
};
// clang-format on

// What a store writes. It depends only on the place, so that threads which meet there agree.
__host__ __device__ constexpr unsigned StoredHash(const uint4& at) {
  return (at.x * 31 + at.y * 7 + at.z + 1) * 2654435761U;
}

inline constexpr int kThreads = 128;
constexpr int BlocksFor(int count) { return (count + kThreads - 1) / kThreads; }

// Runs the instruction once for each of the operands, in a thread of its own.
void Apply(Form form, std::uint64_t object, const uint4* operands, uint4* results, int count);
void ApplyInlinePtx(Form form, std::uint64_t object, const uint4* operands, uint4* results,
                    int count);

// Kernels of one warp, whose requests depend on what ptxas makes of them.
// clang-format off
enum class Counted {
  kOnce, kUnused, kRepeatedAroundStore, kOtherChannel, kInvariant, kThreeHandles, kHalfTheLanes,
  kRaggedFetches, kRaggedSamples, kRaggedPairs,
  kSurfaceCopy, kSurfaceReadTwice, kRaggedSurfaceReads, kThreeSurfaces,
};
// clang-format on

// `objects` is in device memory, and holds three handles. `out` has room for 64 floats.
void RunCounted(Counted kernel, const std::uint64_t* objects, float* out);

}  // namespace warpcheck::agreement::textures

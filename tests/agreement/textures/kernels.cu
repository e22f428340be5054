#include <cstring>

#include "agreement/textures/kernels.h"

namespace warpcheck::agreement::textures {
namespace {

template <typename T>
__device__ uint4 Words(const T& value) {
  uint4 words{};
  memcpy(&words, &value, sizeof value);
  return words;
}

__global__ void apply(Form form, cudaTextureObject_t object, const uint4* operands, uint4* results,
                      int count) {
  const int thread = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (thread >= count) return;
  const uint4 words = operands[thread];
  int4 i;
  float4 f;
  memcpy(&i, &words, sizeof i);
  memcpy(&f, &words, sizeof f);
  const unsigned hash = StoredHash(words);
  constexpr auto kZero = cudaBoundaryModeZero;
  constexpr auto kClamp = cudaBoundaryModeClamp;
  bool is_resident = false;
  uint4 r{};
  // clang-format off
  switch (form) {
    case Form::kFetch1D: r = tex1Dfetch<uint4>(object, i.x); break;
    case Form::k1D: r = Words(tex1D<float4>(object, f.x)); break;
    case Form::k2D: r = Words(tex2D<float4>(object, f.x, f.y)); break;
    case Form::k3D: r = Words(tex3D<float4>(object, f.x, f.y, f.z)); break;
    case Form::kLayered1D: r = Words(tex1DLayered<float4>(object, f.x, i.w)); break;
    case Form::kLayered2D: r = Words(tex2DLayered<int4>(object, f.x, f.y, i.w)); break;
    case Form::kCube: r = Words(texCubemap<float4>(object, f.x, f.y, f.z)); break;
    case Form::kLayeredCube: r = Words(texCubemapLayered<float4>(object, f.x, f.y, f.z, i.w)); break;
    case Form::kLod1D: r = Words(tex1DLod<float4>(object, f.x, f.w)); break;
    case Form::kLod2D: r = Words(tex2DLod<float4>(object, f.x, f.y, f.w)); break;
    case Form::kLod3D: r = Words(tex3DLod<float4>(object, f.x, f.y, f.z, f.w)); break;
    case Form::kResident2D:
      r.x = tex2D<unsigned>(object, f.x, f.y, &is_resident);
      r.y = is_resident ? 1 : 0;
      break;
    case Form::kGatherRed: r = Words(tex2Dgather<float4>(object, f.x, f.y, 0)); break;
    case Form::kGatherGreen: r = Words(tex2Dgather<float4>(object, f.x, f.y, 1)); break;
    case Form::kLoad1D: r.x = surf1Dread<unsigned>(object, i.x, kZero); break;
    case Form::kLoad2D: r.x = surf2Dread<unsigned>(object, i.x, i.y, kZero); break;
    case Form::kLoad3D: r.x = surf3Dread<unsigned>(object, i.x, i.y, i.z, kZero); break;
    case Form::kLoadLayered1D: r.x = surf1DLayeredread<unsigned>(object, i.x, i.w, kZero); break;
    case Form::kLoadLayered2D: r.x = surf2DLayeredread<unsigned>(object, i.x, i.y, i.w, kZero); break;
    case Form::kLoadByteClamped: r.x = surf2Dread<unsigned char>(object, i.x, i.y, kClamp); break;
    case Form::kLoadShortsClamped: r = Words(surf2Dread<ushort2>(object, i.x, i.y, kClamp)); break;
    case Form::kLoadLongClamped: r = Words(surf2Dread<unsigned long long>(object, i.x, i.y, kClamp)); break;
    case Form::kLoadVectorClamped: r = surf2Dread<uint4>(object, i.x, i.y, kClamp); break;
    case Form::kLoad3DClamped: r.x = surf3Dread<unsigned>(object, i.x, i.y, i.z, kClamp); break;
    case Form::kLoadOrTrap: r.x = surf2Dread<unsigned>(object, i.x, i.y); break;  // warpcheck: trap
    case Form::kStore2D: surf2Dwrite(hash, object, i.x, i.y, kZero); break;
    case Form::kStore3D: surf3Dwrite(hash, object, i.x, i.y, i.z, kZero); break;
    case Form::kStoreLayered2D: surf2DLayeredwrite(hash, object, i.x, i.y, i.w, kZero); break;
    case Form::kStoreByte: surf2Dwrite(make_uchar4(hash, hash >> 8, 3, 4), object, i.x, i.y, kZero); break;
    case Form::kStoreVector: surf2Dwrite(make_uint4(hash, 2, ~hash, 4), object, i.x, i.y, kZero); break;
    case Form::kStoreOrTrap: surf2Dwrite(hash, object, i.x, i.y); break;
    case Form::kGradient2D: r = Words(tex2DGrad<float4>(object, f.x, f.y, {f.z, 0}, {0, f.z})); break;
    default: break;
  }
  // clang-format on
  results[thread] = r;
}

// Each thread's loop is as long as its lane's number suggests, from 0 to 46 iterations.
__device__ int RaggedLength() { return static_cast<int>(threadIdx.x * threadIdx.x % 47); }

template <Counted kKernel>
__global__ void counted(const std::uint64_t* objects, float* out) {
  const int lane = static_cast<int>(threadIdx.x);
  const auto x = static_cast<float>(lane);
  const cudaTextureObject_t object = objects[0];
  float sum = 0;
  if constexpr (kKernel == Counted::kOnce) {
    sum = tex2D<float>(object, x, 1);  // warpcheck: fetch
  } else if constexpr (kKernel == Counted::kUnused) {
    asm volatile(
        "{ .reg .f32 v<4>; tex.1d.v4.f32.s32 {v0, v1, v2, v3}, [%0, {%1}]; }" ::"l"(object),
        "r"(lane));
  } else if constexpr (kKernel == Counted::kRepeatedAroundStore) {
    out[lane + 32] = tex2D<float>(object, x, 1);
    sum = tex2D<float>(object, x, 1) + tex2D<float>(object, x, 2);
  } else if constexpr (kKernel == Counted::kOtherChannel) {
    out[lane + 32] = tex2D<float2>(object, x, 1).x;
    sum = tex2D<float2>(object, x, 1).y;
  } else if constexpr (kKernel == Counted::kInvariant) {
#pragma unroll 1
    for (int i = 0; i < static_cast<int>(blockDim.x); ++i) out[i] = tex2D<float>(object, x, 1);
  } else if constexpr (kKernel == Counted::kThreeHandles) {
    sum = tex2D<float>(objects[lane % 3], x, 1);
  } else if constexpr (kKernel == Counted::kHalfTheLanes) {
    sum = lane % 2 == 0 ? tex2D<float>(object, x, 1) : tex1D<float>(object, x);
  } else if constexpr (kKernel == Counted::kRaggedFetches) {
    for (int i = 0; i < RaggedLength(); ++i) sum += tex1Dfetch<float>(object, i);
  } else if constexpr (kKernel == Counted::kRaggedSamples) {
    for (int i = 0; i < RaggedLength(); ++i) sum += tex2D<float>(object, static_cast<float>(i), x);
  } else if constexpr (kKernel == Counted::kRaggedPairs) {
    for (int i = 0; i < RaggedLength(); ++i) {
      sum += tex1Dfetch<float>(object, i) * tex1Dfetch<float>(object, i + lane);
    }
  } else if constexpr (kKernel == Counted::kSurfaceCopy) {
    surf2Dwrite(surf2Dread<float>(object, 4 * lane, 0), object, 4 * lane, 1);  // warpcheck: copy
  } else if constexpr (kKernel == Counted::kSurfaceReadTwice) {
    out[lane + 32] = surf2Dread<float>(object, 4 * lane, 0);
    sum = surf2Dread<float>(object, 4 * lane, 0);
  } else if constexpr (kKernel == Counted::kRaggedSurfaceReads) {
    for (int i = 0; i < RaggedLength(); ++i) sum += surf2Dread<float>(object, 4 * i, 0);
  } else {
    sum = surf2Dread<float>(objects[lane % 3], 4 * lane, 0);
  }
  out[lane] = sum;
}

template <int kIndex = 0>
void LaunchCounted(Counted kernel, const std::uint64_t* objects, float* out) {
  constexpr auto kKernel = static_cast<Counted>(kIndex);
  if (kernel == kKernel) counted<kKernel><<<1, 32>>>(objects, out);
  if constexpr (kKernel != Counted::kThreeSurfaces) LaunchCounted<kIndex + 1>(kernel, objects, out);
}

}  // namespace

void Apply(Form form, std::uint64_t object, const uint4* operands, uint4* results, int count) {
  if (form >= Form::kFetch2D) {
    ApplyInlinePtx(form, object, operands, results, count);
  } else {
    apply<<<BlocksFor(count), kThreads>>>(form, object, operands, results, count);
  }
}

void RunCounted(Counted kernel, const std::uint64_t* objects, float* out) {
  LaunchCounted(kernel, objects, out);
}

}  // namespace warpcheck::agreement::textures

// The instructions that CUDA C++ has no function for. They are in a module of their own, since the
// driver refuses a whole module for one that it cannot link, as it does for txq.num_mipmap_levels.

#include <cstring>

#include "agreement/textures/kernels.h"

namespace warpcheck::agreement::textures {
namespace {

// %0 to %3 are the results, %4 is the object, %5 to %8 are the operands, and %9 and %10 the first
// two as floats.
// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-branch-clone): the checks do not read assembly.
#define PTX(text)                                                                        \
  asm volatile(text                                                                      \
               : "+r"(r.x), "+r"(r.y), "+r"(r.z), "+r"(r.w)                              \
               : "l"(object), "r"(i.x), "r"(i.y), "r"(i.z), "r"(i.w), "f"(f.x), "f"(f.y) \
               : "memory")

__global__ void apply_ptx(Form form, cudaTextureObject_t object, const uint4* operands,
                          uint4* results, int count) {
  const int thread = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (thread >= count) return;
  const uint4 i = operands[thread];
  float4 f;
  memcpy(&f, &i, sizeof f);
  uint4 r{};
  // clang-format off
  switch (form) {
    case Form::kFetch2D: PTX("tex.2d.v4.u32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];"); break;
    case Form::kFetch3D: PTX("tex.3d.v4.u32.s32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"); break;
    case Form::kFetchLayered2D: PTX("tex.a2d.v4.u32.s32 {%0, %1, %2, %3}, [%4, {%8, %5, %6, %6}];"); break;
    case Form::kOffset2D: PTX("tex.2d.v4.u32.f32 {%0, %1, %2, %3}, [%4, {%9, %10}], {%7, %8};"); break;
    case Form::kHalves2D: PTX("tex.2d.v2.f16x2.f32 {%0, %1}, [%4, {%9, %10}];"); break;
    case Form::kTextureSize: PTX("txq.width.b32 %0, [%4]; txq.height.b32 %1, [%4]; txq.depth.b32 %2, [%4];"); break;
    case Form::kLevelSize: PTX("txq.level.width.b32 %0, [%4], %5; txq.level.height.b32 %1, [%4], %5; txq.level.depth.b32 %2, [%4], %5;"); break;
    case Form::kSurfaceSize: PTX("suq.width.b32 %0, [%4]; suq.height.b32 %1, [%4]; suq.depth.b32 %2, [%4];"); break;
    case Form::kAdd: PTX("sured.b.add.2d.u32.zero [%4, {%5, %6}], %7;"); break;
    case Form::kMinSigned: PTX("sured.b.min.2d.s32.clamp [%4, {%5, %6}], %7;"); break;
    case Form::kMaxUnsigned: PTX("sured.b.max.2d.u32.zero [%4, {%5, %6}], %7;"); break;
    case Form::kAnd: PTX("sured.b.and.2d.b32.zero [%4, {%5, %6}], %7;"); break;
    case Form::kOr: PTX("sured.b.or.2d.b32.zero [%4, {%5, %6}], %7;"); break;
    default: break;
  }
  // clang-format on
  results[thread] = r;
}
// NOLINTEND(bugprone-macro-parentheses, bugprone-branch-clone)

}  // namespace

void ApplyInlinePtx(Form form, std::uint64_t object, const uint4* operands, uint4* results,
                    int count) {
  apply_ptx<<<BlocksFor(count), kThreads>>>(form, object, operands, results, count);
}

}  // namespace warpcheck::agreement::textures

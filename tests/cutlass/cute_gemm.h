// A GEMM for sm_80's tensor cores, written with CuTe. cp.async fills its tiles, and ldmatrix reads
// them.

#pragma once

#include <cuda_fp16.h>

namespace warpcheck::test {

inline constexpr int kCuteTile = 64;  // A block takes this much of m, of n and of k at a time.

// c = a × bᵀ, where `a` is m × k, `b` is n × k and `c` is m × n, all in rows and in whole tiles.
// The lines that copy the tiles are tagged "blamed".
void CuteGemm(int m, int n, int k, const __half* a, const __half* b, float* c, bool swizzled);

}  // namespace warpcheck::test

// Reference kernels, whose memory traffic has a closed form.
//
// Each function launches one kernel on device pointers, and does not wait for it. A CUDA error is
// left for cudaGetLastError, as after <<<>>>; a size that a kernel can't handle throws
// std::invalid_argument. Matrices are row-major.

#pragma once

#include <warpcheck/kernels/async_copy.h>
#include <warpcheck/kernels/banks.h>
#include <warpcheck/kernels/copy.h>
#include <warpcheck/kernels/gather.h>
#include <warpcheck/kernels/histogram.h>
#include <warpcheck/kernels/local_memory.h>
#include <warpcheck/kernels/lookup.h>
#include <warpcheck/kernels/matmul.h>
#include <warpcheck/kernels/matrix_fragments.h>
#include <warpcheck/kernels/particles.h>
#include <warpcheck/kernels/reduction.h>
#include <warpcheck/kernels/reread.h>
#include <warpcheck/kernels/scatter_add.h>
#include <warpcheck/kernels/tma_copy.h>
#include <warpcheck/kernels/tma_matmul.h>
#include <warpcheck/kernels/transpose.h>

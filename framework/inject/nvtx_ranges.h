// Follows the program's NVTX ranges. Each copy of NVTX in the process attaches to this library at
// its first call, because NVTX_INJECTION64_PATH names it.

#pragma once

#include <string>

namespace warpcheck::internal {

// Returns the names of the ranges that a launch from this thread is in, outermost first, as in
// "step/forward". Empty if there is none. A range that was started belongs to all threads, and one
// that was pushed to its own. A thread that has pushed none is taken to work for the main thread,
// as PyTorch's do in a backward pass.
std::string OpenNvtxRanges();

}  // namespace warpcheck::internal

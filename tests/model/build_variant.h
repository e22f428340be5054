#pragma once

// Each Sum clears 32 x kVariantTerms floats, and has one warp read them all and write 32.
namespace warpcheck::test {

constexpr int kVariantTerms = 48;

namespace compressed {
void Sum(float* data);
}
namespace debug {
void Sum(float* data);
void UseStacks(int* ints, float* floats);
}  // namespace debug
namespace few_registers {
void Sum(float* data);
}
namespace no_ptx {
void Sum(float* data);
}
namespace per_thread {
void Sum(float* data);
// Launches `allocating`, with one local load and store; `recursive`; and `calling`. Takes zeros.
void UseStacks(int* ints, float* floats);
}  // namespace per_thread
namespace static_runtime {
void Sum(float* data);
}

namespace linked {
void Sum(float* data);
// Launches a kernel that calls a function of another file, which doubles each lane's float.
void Double(float* data);
}  // namespace linked

}  // namespace warpcheck::test

// Kernels whose counts depend on what ptxas makes of their loops and loads. Each starts one warp.

#pragma once

namespace warpcheck::test {

inline constexpr int kLoopWords = 4096;  // The least that `out` and `in` must have.

// Lane 0 loads `rounds` words, with a fence or a sleep after each, and stores once. Then every lane
// copies a word.
void FenceInOneLane(int* out, const int* in, int rounds);
void SleepInOneLane(int* out, const int* in, int rounds);

// Loads a pair of 64-bit words for each lane, and stores the first. The second is the index of a
// load whose result is unused.
void LoadAndDiscard(int* out, const int* in);

// Loads the same word `rounds` times, with a sleep before each.
void RereadAfterSleep(int* out, const int* in, int rounds);

// Lane t sums 4 × (t % 8 + 1) words, in a function that is not inlined.
void SumRaggedRowsInAFunction(int* out, const int* in);

// Lane t sums t % 8 + 1 words under `#pragma unroll 1`. Each iteration starts by loading in[0].
void SumRaggedRowsRolled(int* out, const int* in);

}  // namespace warpcheck::test

// Two kernels of one warp, each launched on memory of its own.

#pragma once

// Loads 32 floats that lie `stride` apart: 4 sectors at a stride of 1, and 32 from a stride of 8.
// A stride above 32 leads out of the memory.
void Gather(int stride, int threads = 32);

// Stores 32 floats that lie `stride` apart, from a kernel in the namespace `reference`.
void Fill(int stride);

// Kernels of one warp. Where a function takes `indices`, each lane uses the element that its index
// names, and does nothing if that is negative.

#pragma once

namespace warpcheck::test {

// Each adds 1 to the lane's element. T is unsigned, float or unsigned long long.
template <typename T>
void AddToElements(T* elements, const int* indices);
// The elements are halves, for which no GPU has an atomic instruction.
void AddToHalves(void* elements, const int* indices);
// The first `shared_lanes` lanes add to a copy in shared memory, through the same instruction.
void AddThroughGenericPointer(unsigned* elements, const int* indices, int shared_lanes);
// The compiler can see that every lane has the same address.
void AddToOneCounter(unsigned* counter, const int* indices);

// Byte b of the __constant__ table is b % kTableModulus, and so is element b of the parameter's.
inline constexpr int kTableBytes = 2048;
inline constexpr int kTableModulus = 251;
inline constexpr int kParameterWords = 64;
inline constexpr int kFixedWords = 8;

// Each lane stores its element of the table, which has `width` bytes: 1, 2, 4, 8 or 16.
void LoadConstants(void* out, const int* indices, int width);
// Each lane stores the sum of the two words at twice its index.
void LoadNeighbouringConstants(unsigned* out, const int* indices);
void LoadFromParameter(unsigned* out, const int* indices);

// Each lane stores a checksum of the table's first words. One loops over them, and the other has
// kFixedWords of them unrolled.
void LoadConstantsInLoop(unsigned* out, int words);
void LoadFixedConstants(unsigned* out);
void LoadFixedParameters(unsigned* out);

}  // namespace warpcheck::test

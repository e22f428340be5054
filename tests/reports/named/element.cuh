// The inner layer of a made-up library. Its folder is given to warpcheck_library_folders().

#pragma once

__device__ __forceinline__ float LoadElement(const float* from) { return *from; }

__device__ __forceinline__ void StoreElement(float* to, float value) { *to = value; }

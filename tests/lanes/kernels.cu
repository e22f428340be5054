#include <cuda_fp16.h>

#include "lanes/kernels.h"

namespace warpcheck::test {
namespace {

constexpr int kWarp = 32;

template <typename T>
__global__ void add_to_elements(T* elements, const int* indices) {
  const int index = indices[threadIdx.x];
  if (index >= 0) atomicAdd(&elements[index], T{1});  // warpcheck: add
}

__global__ void add_to_halves(__half* elements, const int* indices) {
  const int index = indices[threadIdx.x];
  if (index >= 0) atomicAdd(&elements[index], __float2half(1));
}

__global__ void add_through_generic_pointer(unsigned* elements, const int* indices,
                                            unsigned shared_lanes) {
  __shared__ unsigned copy[kWarp];
  unsigned* target = threadIdx.x < shared_lanes ? copy : elements;
  atomicAdd(&target[indices[threadIdx.x]], 1U);
}

__global__ void add_to_one_counter(unsigned* counter, const int* indices) {
  if (indices[threadIdx.x] >= 0) atomicAdd(counter, 1U);
}

struct alignas(16) Table {
  constexpr Table() {
    for (int b = 0; b < kTableBytes; ++b) bytes[b] = b % kTableModulus;
  }

  unsigned char bytes[kTableBytes] = {};
};

struct ParameterTable {
  ParameterTable() {
    for (int w = 0; w < kParameterWords; ++w) words[w] = w % kTableModulus;
  }

  unsigned words[kParameterWords] = {};
};

__constant__ Table table;

template <typename T>
__device__ T Element(int index) {
  return reinterpret_cast<const T*>(table.bytes)[index];  // warpcheck: constant
}

template <typename T>
__global__ void load_constants(T* out, const int* indices) {
  const int index = indices[threadIdx.x];
  if (index >= 0) out[threadIdx.x] = Element<T>(index);
}

__global__ void load_neighbouring_constants(unsigned* out, const int* indices) {
  const int index = indices[threadIdx.x];
  out[threadIdx.x] = Element<unsigned>(2 * index) + Element<unsigned>(2 * index + 1);
}

__global__ void load_from_parameter(unsigned* out, const int* indices, ParameterTable parameter) {
  const int index = indices[threadIdx.x];
  if (index >= 0) out[threadIdx.x] = parameter.words[index];  // warpcheck: parameter
}

__global__ void load_constants_in_loop(unsigned* out, int words) {
  unsigned sum = threadIdx.x;
#pragma unroll 1
  for (int w = 0; w < words; ++w) sum = 3 * sum + Element<unsigned>(w);
  out[threadIdx.x] = sum;
}

__global__ void load_fixed_constants(unsigned* out) {
  unsigned sum = threadIdx.x;
  for (int w = 0; w < kFixedWords; ++w) sum = 3 * sum + Element<unsigned>(w);
  out[threadIdx.x] = sum;
}

__global__ void load_fixed_parameters(unsigned* out, ParameterTable parameter) {
  unsigned sum = threadIdx.x;
  for (int w = 0; w < kFixedWords; ++w) sum = 3 * sum + parameter.words[w];
  out[threadIdx.x] = sum;
}

template <typename T>
void LoadConstantsIfWidthIs(void* out, const int* indices, int width) {
  if (width == sizeof(T)) load_constants<<<1, kWarp>>>(static_cast<T*>(out), indices);
}

}  // namespace

template <typename T>
void AddToElements(T* elements, const int* indices) {
  add_to_elements<<<1, kWarp>>>(elements, indices);
}

template void AddToElements(unsigned*, const int*);
template void AddToElements(float*, const int*);
template void AddToElements(unsigned long long*, const int*);

void AddToHalves(void* elements, const int* indices) {
  add_to_halves<<<1, kWarp>>>(static_cast<__half*>(elements), indices);
}

void AddThroughGenericPointer(unsigned* elements, const int* indices, int shared_lanes) {
  add_through_generic_pointer<<<1, kWarp>>>(elements, indices, shared_lanes);
}

void AddToOneCounter(unsigned* counter, const int* indices) {
  add_to_one_counter<<<1, kWarp>>>(counter, indices);
}

void LoadConstants(void* out, const int* indices, int width) {
  LoadConstantsIfWidthIs<unsigned char>(out, indices, width);
  LoadConstantsIfWidthIs<unsigned short>(out, indices, width);
  LoadConstantsIfWidthIs<unsigned>(out, indices, width);
  LoadConstantsIfWidthIs<uint2>(out, indices, width);
  LoadConstantsIfWidthIs<uint4>(out, indices, width);
}

void LoadNeighbouringConstants(unsigned* out, const int* indices) {
  load_neighbouring_constants<<<1, kWarp>>>(out, indices);
}

void LoadFromParameter(unsigned* out, const int* indices) {
  load_from_parameter<<<1, kWarp>>>(out, indices, ParameterTable());
}

void LoadConstantsInLoop(unsigned* out, int words) {
  load_constants_in_loop<<<1, kWarp>>>(out, words);
}

void LoadFixedConstants(unsigned* out) { load_fixed_constants<<<1, kWarp>>>(out); }

void LoadFixedParameters(unsigned* out) {
  load_fixed_parameters<<<1, kWarp>>>(out, ParameterTable());
}

}  // namespace warpcheck::test

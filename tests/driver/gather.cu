// The kernel that the tests load at run time: from files that nvcc has made, and through NVRTC.

__device__ int offset = 5;

__device__ int fetch(const int* in, int index) {
  return in[index];  // warpcheck: fetch
}

extern "C" __global__ void gather(int* out, const int* in, int stride) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int value = fetch(in, i * stride);  // warpcheck: gather
  out[i] = value + offset;
}

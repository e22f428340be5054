// Kernels that are never run. Each line with a tag has instructions to which ptxas gives no line.

extern "C" {

__global__ void branches(float* out, cudaTextureObject_t texture, cudaSurfaceObject_t surface,
                         int n) {
  const float x = out[threadIdx.x];
  float sum = tex2D<float>(texture, x, 0);                           // warpcheck: always
  sum += tex2D<float>(texture, x, 1) * tex2D<float>(texture, x, 2);  // warpcheck: twice
  for (int i = 0; i < n; ++i) {
    if (out[i] > sum) {
      sum += sinf(tex2D<float>(texture, sum, 3));  // warpcheck: sometimes
    }
    surf1Dwrite(sum, surface, 4 * i);  // warpcheck: write
  }
  out[threadIdx.x] = sum + surf1Dread<float>(surface, 4 * threadIdx.x);  // warpcheck: read
}

// ptxas unrolls the loop, so the machine code has more fetches than the PTX.
__global__ void unrolled(float* out, cudaTextureObject_t texture, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) {
    const float x = sum * 3 + 1;
    sum += tex1D<float>(texture, x);  // warpcheck: loop
  }
  out[threadIdx.x] = sum;
}

#define MULTIPLY(d, a, b)                                                               \
  asm volatile(                                                                         \
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, " \
      "1, 1, 0, 0;"                                                                     \
      : "+f"((d).x), "+f"((d).y), "+f"((d).z), "+f"((d).w)                              \
      : "l"(a), "l"(b))

__global__ void products(float4* out, unsigned long long a, unsigned long long b, int n) {
  float4 d = out[threadIdx.x];
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
    asm volatile("wgmma.fence.sync.aligned;");
    MULTIPLY(d, a + i, b);  // warpcheck: first
    const unsigned long long next = b + 64ULL * i;
    MULTIPLY(d, a, next);  // warpcheck: second
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  }
  out[threadIdx.x] = d;
}

// ptxas adds an empty product to this.
__global__ void no_product() {
  asm volatile("wgmma.fence.sync.aligned; wgmma.commit_group.sync.aligned;");
  asm volatile("wgmma.wait_group.sync.aligned 0;");
}

}  // extern "C"

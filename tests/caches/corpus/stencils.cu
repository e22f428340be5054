// Kernels in which neighbouring threads, and neighbouring blocks, read the same elements.

#include "caches/corpus/corpus.cuh"

namespace warpcheck::test::caches {
namespace {

// Each input has a margin all round it, so that no kernel tests for an edge.

__global__ void smooth_line(float* out, const float* in) {
  float sum = 0;
  for (int i = 0; i < 7; ++i) sum += in[Thread() + i];
  out[Thread()] = sum;
}

__global__ void smooth_plane(float* out, const float* in, int width) {
  const int at =
      (blockIdx.y * blockDim.y + threadIdx.y + 1) * width + blockIdx.x * blockDim.x + threadIdx.x;
  out[at] = in[at] + in[at - 1] + in[at + 1] + in[at - width] + in[at + width];
}

__global__ void blur(float* out, const float* in, int width) {
  const int at =
      (blockIdx.y * blockDim.y + threadIdx.y) * width + blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int y = 0; y < 5; ++y) {
    for (int x = 0; x < 5; ++x) sum += in[at + y * width + x];
  }
  out[at] = sum;
}

// Reads three planes. The grid goes through a plane at a time, or else through all planes at once.
__global__ void smooth_planes(int4* out, const int4* in, unsigned plane, bool planes_first) {
  const unsigned z = planes_first ? blockIdx.x : blockIdx.y;
  const unsigned at = z * plane + (planes_first ? blockIdx.y : blockIdx.x) * kBlock + threadIdx.x;
  out[at] = {Fold(in[at]), Fold(in[at + plane]), Fold(in[at + 2 * plane]), 0};
}

__global__ void smooth_volume(float* out, const float* in, int side) {
  const int plane = side * side;
  const int at = (blockIdx.z * blockDim.z + threadIdx.z + 1) * plane +
                 (blockIdx.y * blockDim.y + threadIdx.y) * side + blockIdx.x * blockDim.x +
                 threadIdx.x;
  out[at] = in[at] + in[at - 1] + in[at + 1] + in[at - side] + in[at + side] + in[at - plane] +
            in[at + plane];
}

Work SmoothLine(std::size_t n) {
  return [=, out = DeviceArray<float>(n), in = DeviceArray<float>(n + 6)] {
    smooth_line<<<BlocksFor(n), kBlock>>>(out.data(), in.data());
  };
}

Work OnPlane(void (*kernel)(float*, const float*, int), unsigned side, dim3 block) {
  const std::size_t n = std::size_t{side} * (side + 5);
  return [=, out = DeviceArray<float>(n), in = DeviceArray<float>(n)] {
    kernel<<<dim3(side / block.x, side / block.y), block>>>(out.data(), in.data(), side);
  };
}

Work SmoothPlanes(bool planes_first) {
  constexpr unsigned kPlane = 24 * kMiB / 16;
  constexpr unsigned kPlanes = 4;
  const dim3 grid =
      planes_first ? dim3(kPlanes, BlocksFor(kPlane)) : dim3(BlocksFor(kPlane), kPlanes);
  return [=, out = DeviceArray<int4>(std::size_t{kPlane} * kPlanes),
          in = DeviceArray<int4>(std::size_t{kPlane} * (kPlanes + 2))] {
    smooth_planes<<<grid, kBlock>>>(out.data(), in.data(), kPlane, planes_first);
  };
}

Work SmoothVolume(dim3 block) {
  constexpr unsigned kSide = 128;
  constexpr std::size_t kElements = std::size_t{kSide} * kSide * (kSide + 2);
  const dim3 grid(kSide / block.x, kSide / block.y, kSide / block.z);
  return [=, out = DeviceArray<float>(kElements), in = DeviceArray<float>(kElements)] {
    smooth_volume<<<grid, block>>>(out.data(), in.data(), kSide);
  };
}

}  // namespace

std::vector<Case> StencilCases() {
  return {
      {"stencil/line", Set::kTuning, [] { return SmoothLine(2 * kMiB); }},
      {"stencil/plane_32x16", Set::kTuning, [] { return OnPlane(smooth_plane, 2048, {32, 16}); }},
      {"stencil/plane_512x1", Set::kTuning, [] { return OnPlane(smooth_plane, 2048, {512, 1}); },
       kL2Reads},
      {"stencil/blur", Set::kHeldOut, [] { return OnPlane(blur, 1024, {16, 16}); }},
      {"stencil/planes_together", Set::kTuning, [] { return SmoothPlanes(true); }},
      {"stencil/planes_in_turn", Set::kTuning, [] { return SmoothPlanes(false); }, kDramReads},
      {"stencil/volume_32x4x4", Set::kHeldOut, [] { return SmoothVolume({32, 4, 4}); }},
      {"stencil/volume_128x1x1", Set::kHeldOut, [] { return SmoothVolume({128, 1, 1}); }, kL2Reads},
  };
}

}  // namespace warpcheck::test::caches

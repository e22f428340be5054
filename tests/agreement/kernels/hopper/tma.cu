// Kernels whose data is moved by the Tensor Memory Accelerator.

#include <cstdint>
#include <vector>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "agreement/case.h"
#include "agreement/kernels/hopper/tensor_cores.cuh"
#include "agreement/kernels/hopper/tma.cuh"

namespace warpcheck::agreement {
namespace {

constexpr int kHidden = 360;

// Four warps normalise one row after another. Rows come and go as bulk copies, which need no map.
__global__ void rms_norm(__nv_bfloat16* out, const __nv_bfloat16* in, const float2* gains,
                         int rows) {
  constexpr int kPairs = kHidden / 2;
  __shared__ alignas(16) __nv_bfloat162 arriving[2][kPairs], leaving[2][kPairs];
  __shared__ uint64_t full[2];
  __shared__ float squares[4];
  constexpr uint32_t kBytes = sizeof(arriving[0]);
  const int tid = threadIdx.x, stride = gridDim.x;
  const auto fetch = [&](int row, int stage) {
    if (row >= rows) return;
    expect_bytes(&full[stage], kBytes);
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, arriving[stage], in + row * kHidden,
                       uint32_t{kBytes}, &full[stage]);
  };
  if (tid == 0) {
    init_barriers(full, 2, 1);
    fetch(blockIdx.x, 0);
    fetch(blockIdx.x + stride, 1);
  }
  __syncthreads();
  for (int row = blockIdx.x, step = 0; row < rows; row += stride, ++step) {
    const int stage = step % 2;
    wait_phase(&full[stage], step / 2);
    float sum = 0;
    for (int i = tid; i < kPairs; i += 128) {
      const float2 x = __bfloat1622float2(arriving[stage][i]);
      sum += x.x * x.x + x.y * x.y;
    }
    for (int mask = 16; mask > 0; mask /= 2) sum += __shfl_xor_sync(~0u, sum, mask);
    if (tid % 32 == 0) squares[tid / 32] = sum;
    if (tid == 0) ptx::cp_async_bulk_wait_group_read(ptx::n32_t<1>{});
    __syncthreads();
    const float scale =
        rsqrtf((squares[0] + squares[1] + squares[2] + squares[3]) / kHidden + 1e-6f);
    for (int i = tid; i < kPairs; i += 128) {
      const float2 x = __bfloat1622float2(arriving[stage][i]), gain = gains[i];
      leaving[stage][i] = __floats2bfloat162_rn(x.x * scale * gain.x, x.y * scale * gain.y);
    }
    fence_async_proxy();
    __syncthreads();
    if (tid == 0) {
      ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out + row * kHidden, leaving[stage],
                         uint32_t{kBytes});
      ptx::cp_async_bulk_commit_group();
      fetch(row + 2 * stride, stage);
    }
  }
  if (tid == 0) ptx::cp_async_bulk_wait_group(ptx::n32_t<0>{});
}

AGREEMENT_CASE(BulkRmsNorm) {
  const int rows = 22;
  const __nv_bfloat16* in = c.In(c.Reals<__nv_bfloat16>(rows * kHidden, -3, 3));
  const auto* gains = reinterpret_cast<float2*>(c.In(c.Reals<float>(kHidden, 0.5f, 1.5f)));
  rms_norm<<<4, 128>>>(c.Out<__nv_bfloat16>(rows * kHidden), in, gains, rows);
}

// A tile of 32x32 arrives as one box and leaves as two. The maps clip it at the matrix's edges.
__global__ void transpose_boxes(const __grid_constant__ CUtensorMap out,
                                const __grid_constant__ CUtensorMap in) {
  __shared__ alignas(1024) float tile[32 * 32], halves[2][32 * 16];
  __shared__ uint64_t full;
  const int left = blockIdx.x * 32, top = blockIdx.y * 32;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (threadIdx.x == 0) {
    init_barriers(&full, 1, 1);
    expect_bytes(&full, sizeof(tile));
    load_box(tile, in, &full, left, top);
  }
  __syncthreads();
  wait_phase(&full, 0);
  for (int row = 4 * warp; row < 32; row += 16) {
    *reinterpret_cast<float4*>(swizzled<64>(halves[row / 16], lane, row % 16)) = {
        *swizzled<128>(tile, row, lane), *swizzled<128>(tile, row + 1, lane),
        *swizzled<128>(tile, row + 2, lane), *swizzled<128>(tile, row + 3, lane)};
  }
  fence_async_proxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    store_box(out, halves[0], top, left);
    store_box(out, halves[1], top + 16, left);
    drain_stores();
  }
}

AGREEMENT_CASE(SwizzledTranspose) {
  const int rows = 76, columns = 104;
  const CUtensorMap in =
      TiledMap(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, c.In(c.Reals<float>(rows * columns)),
               {columns, rows}, {32, 32}, CU_TENSOR_MAP_SWIZZLE_128B);
  const CUtensorMap out = TiledMap(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, c.Out<float>(rows * columns),
                                   {rows, columns}, {16, 32}, CU_TENSOR_MAP_SWIZZLE_64B);
  transpose_boxes<<<dim3(CeilDiv(columns, 32), CeilDiv(rows, 32)), 128>>>(out, in);
}

// Takes the maximum of 3x3x3 windows, two apart, in clips of 16 channels. The map fills the padding
// with NaN, which a maximum ignores. A block makes 4x4 pixels of one frame.
__global__ void max_pool_clips(const __grid_constant__ CUtensorMap out,
                               const __grid_constant__ CUtensorMap in, int frames) {
  constexpr int kSide = 9, kPairs = 8;
  __shared__ alignas(256) __half2 window[3 * kSide * kSide * kPairs], pooled[4 * 4 * kPairs];
  __shared__ uint64_t full;
  const int left = blockIdx.x * 4, top = blockIdx.y * 4;
  const int frame = blockIdx.z % frames, clip = blockIdx.z / frames;
  if (threadIdx.x == 0) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&out) : "memory");
    init_barriers(&full, 1, 1);
    expect_bytes(&full, sizeof(window));
    load_box(window, in, &full, 0, 2 * left - 1, 2 * top - 1, 2 * frame - 1, clip);
  }
  __syncthreads();
  wait_phase(&full, 0);
  const int pair = threadIdx.x % kPairs, x = threadIdx.x / kPairs % 4, y = threadIdx.x / 32;
  __half2 best = __float2half2_rn(-INFINITY);
  for (int t = 0; t < 3; ++t) {
    for (int tap = 0; tap < 9; ++tap) {
      const int pixel = (t * kSide + 2 * y + tap / 3) * kSide + 2 * x + tap % 3;
      best = __hmax2(best, *swizzled<32>(window, pixel, pair));
    }
  }
  pooled[threadIdx.x] = best;
  fence_async_proxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    store_box(out, pooled, 0, left, top, blockIdx.z);
    drain_stores();
  }
}

AGREEMENT_CASE(VideoMaxPool) {
  constexpr int kClips = 2, kFrames = 5, kHeight = 11, kWidth = 14, kChannels = 16;
  constexpr int kOutFrames = 3, kOutHeight = 6, kOutWidth = 7;
  __half* clips = c.In(c.Reals<__half>(kClips * kFrames * kHeight * kWidth * kChannels, -9, 1));
  __half* pooled = c.Out<__half>(kClips * kOutFrames * kOutHeight * kOutWidth * kChannels);
  const CUtensorMap in =
      TiledMap(CU_TENSOR_MAP_DATA_TYPE_FLOAT16, clips,
               {kChannels, kWidth, kHeight, kFrames, kClips}, {kChannels, 9, 9, 3, 1},
               CU_TENSOR_MAP_SWIZZLE_32B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
  const CUtensorMap out = TiledMap(CU_TENSOR_MAP_DATA_TYPE_FLOAT16, pooled,
                                   {kChannels, kOutWidth, kOutHeight, kClips * kOutFrames},
                                   {kChannels, 4, 4, 1}, CU_TENSOR_MAP_SWIZZLE_NONE);
  const dim3 grid(CeilDiv(kOutWidth, 4), CeilDiv(kOutHeight, 4), kClips * kOutFrames);
  max_pool_clips<<<grid, 128>>>(out, in, kOutFrames);
}

constexpr int kBands = 80, kFramesInBox = 16;

// Sums the spectra of utterances of different lengths for each speaker. A warp points a copy of the
// map at its own utterance, so that what lies past the last frame is read as zeros.
__global__ void sum_utterances(uint32_t* totals, CUtensorMap* maps, const CUtensorMap* pattern,
                               const uint8_t* spectra, const int* starts, const int* speakers) {
  __shared__ alignas(128) CUtensorMap draft;
  __shared__ alignas(128) uchar4 frames[kFramesInBox][kBands / 4];
  __shared__ uint4 sums[kBands / 4];
  __shared__ uint64_t full;
  const int lane = threadIdx.x, start = starts[blockIdx.x], length = starts[blockIdx.x + 1] - start;
  CUtensorMap* map = maps + blockIdx.x;
  reinterpret_cast<uint32_t*>(&draft)[lane] = reinterpret_cast<const uint32_t*>(pattern)[lane];
  __syncwarp();
  if (lane == 0) {
    init_barriers(&full, 1, 1);
    asm volatile(
        "tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;\n"
        "tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 1, %2;" ::"r"(
            shared_address(&draft)),
        "l"(spectra + start * kBands), "r"(length)
        : "memory");
  }
  __syncwarp();
  ptx::tensormap_cp_fenceproxy(ptx::sem_release, ptx::scope_gpu, map, &draft, ptx::n32_t<128>{});
  ptx::fence_proxy_tensormap_generic(ptx::sem_acquire, ptx::scope_gpu, map, ptx::n32_t<128>{});

  uint4 sum = {};
  for (int step = 0; step * kFramesInBox < length; ++step) {
    if (lane == 0) {
      expect_bytes(&full, sizeof(frames));
      load_box(frames, *map, &full, 0, step * kFramesInBox);
    }
    wait_phase(&full, step);
    if (lane < kBands / 4) {
      for (const auto& frame : frames) {
        const uchar4 bands = frame[lane];
        sum = {sum.x + bands.x, sum.y + bands.y, sum.z + bands.z, sum.w + bands.w};
      }
    }
    fence_async_proxy();
    __syncwarp();
  }
  if (lane < kBands / 4) sums[lane] = sum;
  fence_async_proxy();
  __syncwarp();
  if (lane == 0) {
    ptx::cp_reduce_async_bulk(ptx::space_global, ptx::space_shared, ptx::op_add,
                              totals + speakers[blockIdx.x] * kBands,
                              reinterpret_cast<const uint32_t*>(sums), sizeof(sums));
    drain_stores();
  }
}

AGREEMENT_CASE(RaggedPooling) {
  const int utterances = 9, speakers = 3;
  const std::vector<int> starts = c.Offsets(utterances, 5, 60);
  uint8_t* spectra = c.In(c.Ints<uint8_t>(starts.back() * kBands, 0, 255));
  const int* speaker_of = c.In(c.Ints(utterances, 0, speakers - 1));
  const std::vector<CUtensorMap> pattern = {TiledMap(CU_TENSOR_MAP_DATA_TYPE_UINT8, spectra,
                                                     {kBands, kFramesInBox}, {kBands, kFramesInBox},
                                                     CU_TENSOR_MAP_SWIZZLE_NONE)};
  sum_utterances<<<utterances, 32>>>(c.Out<uint32_t>(speakers * kBands),
                                     c.Scratch<CUtensorMap>(utterances), c.In(pattern), spectra,
                                     c.In(starts), speaker_of);
}

constexpr int kInChannels = 64, kFilters = 32, kTaps = 9, kPixelsInBox = 64;

// A 3x3 convolution with a stride of two, as a product whose rows the TMA gathers for each tap.
__global__ void convolve_im2col(int* out, const __grid_constant__ CUtensorMap images,
                                const __grid_constant__ CUtensorMap filters, int3 out_size) {
  constexpr int kStages = 3;
  __shared__ alignas(512) uint8_t a[kStages][kPixelsInBox * kInChannels];
  __shared__ alignas(512) int8_t b[kStages][kFilters * kInChannels];
  __shared__ uint64_t full[kStages];
  const int first = blockIdx.x * kPixelsInBox;
  const auto fetch = [&](int tap) {
    const int stage = tap % kStages, x = first % out_size.x, y = first / out_size.x % out_size.y;
    expect_bytes(&full[stage], sizeof(a[0]) + sizeof(b[0]));
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%3, %4, %5, %6}], [%2], {%7, %8};" ::"r"(shared_address(a[stage])),
        "l"(&images), "r"(shared_address(&full[stage])), "r"(0), "r"(2 * x - 1), "r"(2 * y - 1),
        "r"(first / (out_size.x * out_size.y)), "h"(static_cast<uint16_t>(tap % 3)),
        "h"(static_cast<uint16_t>(tap / 3))
        : "memory");
    load_box(b[stage], filters, &full[stage], tap * kInChannels, 0);
  };
  if (threadIdx.x == 0) {
    init_barriers(full, kStages, 1);
    for (int tap = 0; tap < kStages; ++tap) fetch(tap);
  }
  __syncthreads();
  int sums[kFilters / 2] = {};
#pragma unroll 1
  for (int tap = 0; tap < kTaps; ++tap) {
    const int stage = tap % kStages;
    wait_phase(&full[stage], tap / kStages);
    wgmma_begin(sums);
#pragma unroll
    for (int k = 0; k < kInChannels; k += 32) {
      wgmma_u8_s8(sums, swizzled_descriptor<64>(a[stage] + k),
                  swizzled_descriptor<64>(b[stage] + k));
    }
    wgmma_end(sums);
    __syncthreads();
    if (threadIdx.x == 0 && tap + kStages < kTaps) fetch(tap + kStages);
  }
#pragma unroll
  for (int i = 0; i < kFilters / 2; i += 2) {
    const int pixel = first + fragment_row(i);
    if (pixel >= out_size.x * out_size.y * out_size.z) continue;
    *reinterpret_cast<int2*>(out + pixel * kFilters + fragment_column(i)) = {sums[i], sums[i + 1]};
  }
}

AGREEMENT_CASE(Im2colConvolution) {
  constexpr int kImages = 3, kHeight = 13, kWidth = 15;
  const int3 out_size = {CeilDiv(kWidth, 2), CeilDiv(kHeight, 2), kImages};
  const int pixels = out_size.x * out_size.y * out_size.z;
  uint8_t* in = c.In(c.Ints<uint8_t>(kImages * kHeight * kWidth * kInChannels, 0, 255));
  int8_t* weights = c.In(c.Ints<int8_t>(kFilters * kTaps * kInChannels, -127, 127));

  const cuuint64_t sizes[] = {kInChannels, kWidth, kHeight, kImages};
  const cuuint64_t strides[] = {sizes[0], sizes[0] * kWidth, sizes[0] * kWidth * kHeight};
  const cuuint32_t steps[] = {1, 2, 2, 1};
  // A window's first tap ranges from one pixel before the image to one before its last pixel.
  const int lower_corner[] = {-1, -1}, upper_corner[] = {-1, -1};
  CUtensorMap images;
  CheckEncoded(DriverFunction<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col")(
      &images, CU_TENSOR_MAP_DATA_TYPE_UINT8, 4, in, sizes, strides, lower_corner, upper_corner,
      kInChannels, kPixelsInBox, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_64B,
      CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  const CUtensorMap filters =
      TiledMap(CU_TENSOR_MAP_DATA_TYPE_UINT8, weights, {kTaps * kInChannels, kFilters},
               {kInChannels, kFilters}, CU_TENSOR_MAP_SWIZZLE_64B);
  convolve_im2col<<<CeilDiv(pixels, kPixelsInBox), 128>>>(c.Out<int>(pixels * kFilters), images,
                                                          filters, out_size);
}

}  // namespace
}  // namespace warpcheck::agreement

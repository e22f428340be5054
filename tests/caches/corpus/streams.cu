// Kernels that go through memory once, by each of the ways in which a kernel can reach it.

#include <cuda_pipeline.h>

#include "caches/corpus/corpus.cuh"

namespace warpcheck::test::caches {
namespace {

__global__ void copy(int4* out, const int4* in) { out[Thread()] = in[Thread()]; }

__global__ void axpy(float4* y, const float4* x) {
  const float4 a = x[Thread()];
  const float4 b = y[Thread()];
  y[Thread()] = {2 * a.x + b.x, 2 * a.y + b.y, 2 * a.z + b.z, 2 * a.w + b.w};
}

__global__ void read_strided(int* out, const int* in, int stride, int offset) {
  Keep(out, in[Thread() * stride + offset]);
}

__global__ void read_with_prefetch(int* out, const int* in) {
  int value = 0;
  asm volatile("ld.global.L2::128B.s32 %0, [%1];" : "=r"(value) : "l"(in + Thread() * 64));
  Keep(out, value);
}

__global__ void write_strided(int* out, int stride) { out[Thread() * stride] = 1; }

__global__ void add_atomically(int* counts) { atomicAdd(&counts[Thread()], 1); }

__global__ void sum_fields(int* out, const int* structs, int fields) {
  int sum = 0;
  for (int i = 0; i < fields; ++i) sum += structs[Thread() * fields + i];
  out[Thread()] = sum;
}

__global__ void copy_async(int* out, const int4* in, unsigned mask) {
  __shared__ int4 tile[kBlock];
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[Thread() & mask], sizeof(int4));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  Keep(out, Fold(tile[threadIdx.x]));
}

constexpr int kBulkBytes = 16 * kKiB;

__global__ void copy_bulk(const char* in, unsigned tiles) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(128) char tile[kBulkBytes];
  __shared__ unsigned long long barrier;
  if (threadIdx.x != 0) return;
  asm volatile(
      "{ .reg .pred done;\n"
      "mbarrier.init.shared.b64 [%2], 1;\n"
      "fence.proxy.async;\n"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%2], %3;\n"
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %3, [%2];\n"
      "again: mbarrier.try_wait.parity.shared.b64 done, [%2], 0;\n"
      "@!done bra again; }" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(tile))),
      "l"(in + std::size_t{blockIdx.x % tiles} * kBulkBytes),
      "r"(static_cast<unsigned>(__cvta_generic_to_shared(&barrier))), "n"(kBulkBytes)
      : "memory");
#endif
}

template <int kWords>
__global__ void use_local_array(int* out, const int* in, int step) {
  int words[kWords];
  const int value = in[Thread()];
#pragma unroll 4
  for (int i = 0; i < kWords; ++i) words[i * step % kWords] = value + i;
  int sum = 0;
#pragma unroll 4
  for (int i = 0; i < kWords; ++i) sum += words[(i + step) % kWords];
  out[Thread()] = sum;
}

Work Copy(std::size_t bytes) {
  return [=, out = Bytes<int4>(bytes), in = Bytes<int4>(bytes)] {
    copy<<<BlocksFor(bytes / 16), kBlock>>>(out.data(), in.data());
  };
}

Work Axpy(std::size_t bytes) {
  return [=, y = Bytes<float4>(bytes), x = Bytes<float4>(bytes)] {
    axpy<<<BlocksFor(bytes / 16), kBlock>>>(y.data(), x.data());
  };
}

Work ReadStrided(std::size_t n, int stride, int offset = 0) {
  return [=, in = DeviceArray<int>(n * stride + offset)] {
    read_strided<<<BlocksFor(n), kBlock>>>(in.data(), in.data(), stride, offset);
  };
}

Work ReadWithPrefetch(std::size_t n) {
  return [=, in = DeviceArray<int>(n * 64)] {
    read_with_prefetch<<<BlocksFor(n), kBlock>>>(in.data(), in.data());
  };
}

Work WriteStrided(std::size_t n, int stride) {
  return [=, out = DeviceArray<int>(n * stride)] {
    write_strided<<<BlocksFor(n), kBlock>>>(out.data(), stride);
  };
}

Work AddAtomically(std::size_t n) {
  return [=, counts = DeviceArray<int>(n)] {
    add_atomically<<<BlocksFor(n), kBlock>>>(counts.data());
  };
}

Work SumFields(std::size_t n, int fields) {
  return [=, out = DeviceArray<int>(n), in = DeviceArray<int>(n * fields)] {
    sum_fields<<<BlocksFor(n), kBlock>>>(out.data(), in.data(), fields);
  };
}

// These two load `bytes` in all, from the first `distinct` bytes of their input.
Work CopyAsync(std::size_t bytes, std::size_t distinct) {
  return [=, in = Bytes<int>(distinct)] {
    copy_async<<<BlocksFor(bytes / 16), kBlock>>>(in.data(), in.As<int4>(), distinct / 16 - 1);
  };
}

Work CopyBulk(std::size_t bytes, std::size_t distinct) {
  return [=, in = Bytes<char>(distinct)] {
    copy_bulk<<<bytes / kBulkBytes, 32>>>(in.data(), distinct / kBulkBytes);
  };
}

template <int kWords>
Work UseLocalArray(std::size_t n) {
  return [=, out = DeviceArray<int>(n), in = DeviceArray<int>(n)] {
    use_local_array<kWords><<<BlocksFor(n), kBlock>>>(out.data(), in.data(), 1);
  };
}

}  // namespace

std::vector<Case> StreamCases() {
  return {
      {"stream/copy", Set::kTuning, [] { return Copy(32 * kMiB); }},
      {"stream/axpy", Set::kHeldOut, [] { return Axpy(32 * kMiB); }},
      {"stream/stride_1", Set::kTuning, [] { return ReadStrided(512 * kKiB, 1); }},
      {"stream/stride_32", Set::kTuning, [] { return ReadStrided(512 * kKiB, 32); }, kDramReads},
      {"stream/stride_2", Set::kHeldOut, [] { return ReadStrided(kMiB, 2); }},
      {"stream/stride_16", Set::kHeldOut, [] { return ReadStrided(kMiB, 16); }, kDramReads},
      {"stream/misaligned", Set::kTuning, [] { return ReadStrided(2 * kMiB, 1, 3); }},
      {"stream/prefetch_128", Set::kTuning, [] { return ReadWithPrefetch(256 * kKiB); }},
      {"stream/partial_stores_small", Set::kTuning, [] { return WriteStrided(256 * kKiB, 8); }},
      {"stream/partial_stores_large", Set::kTuning, [] { return WriteStrided(4 * kMiB, 8); }},
      {"stream/atomics", Set::kTuning, [] { return AddAtomically(2 * kMiB); }},
      {"stream/struct_of_8", Set::kHeldOut, [] { return SumFields(512 * kKiB, 8); }},
      {"stream/cp_async", Set::kHeldOut, [] { return CopyAsync(16 * kMiB, 16 * kMiB); }},
      {"stream/cp_async_shared", Set::kTuning, [] { return CopyAsync(32 * kMiB, 64 * kKiB); }},
      {"stream/bulk", Set::kTuning, [] { return CopyBulk(32 * kMiB, 32 * kMiB); }},
      {"stream/bulk_shared", Set::kTuning, [] { return CopyBulk(64 * kMiB, kMiB); }},
      {"stream/local_16", Set::kTuning, [] { return UseLocalArray<16>(512 * kKiB); }},
      {"stream/local_128", Set::kTuning, [] { return UseLocalArray<128>(256 * kKiB); }},
  };
}

}  // namespace warpcheck::test::caches

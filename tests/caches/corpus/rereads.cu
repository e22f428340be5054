// Kernels that read the same data again, at sizes below, near and above those of L1 and L2.

#include "caches/corpus/corpus.cuh"

namespace warpcheck::test::caches {
namespace {

constexpr int kMultiprocessors = 132;

// The grid sweeps the data again and again. Each sweep moves every block on by `shift` blocks, so
// with no shift each sector is read by one multiprocessor alone.
__global__ void sweep(int* out, const int4* in, unsigned n, int sweeps, unsigned shift) {
  int sum = 0;
  for (int pass = 0; pass < sweeps; ++pass) {
    const unsigned first = (blockIdx.x + pass * shift) % gridDim.x * blockDim.x + threadIdx.x;
#pragma unroll 4
    for (unsigned i = first; i < n; i += gridDim.x * blockDim.x) sum += Fold(in[i]);
  }
  Keep(out, sum);
}

// Each block reads 16 KiB, and the grid goes round the data.
__global__ void read_pieces(int* out, const int4* in, unsigned pieces, bool backwards) {
  const unsigned piece = backwards ? pieces - 1 - blockIdx.x % pieces : blockIdx.x % pieces;
  int sum = 0;
  for (int i = 0; i < 4; ++i) sum += Fold(in[(piece * 4 + i) * kBlock + threadIdx.x]);
  Keep(out, sum);
}

__global__ void fill(int4* out) { out[Thread()] = {}; }

void ReadPieces(int* data, std::size_t bytes, int rounds = 1, bool backwards = false) {
  const unsigned pieces = bytes / (16 * kKiB);
  read_pieces<<<pieces * rounds, kBlock>>>(data, reinterpret_cast<int4*>(data), pieces, backwards);
}

Work Sweep(std::size_t bytes, int sweeps, unsigned shift, std::size_t shared_bytes = 0) {
  CheckCuda(cudaFuncSetAttribute(sweep, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 * kKiB));
  return [=, in = Bytes<int>(bytes)] {
    sweep<<<kMultiprocessors, 1024, shared_bytes>>>(in.data(), in.As<int4>(), bytes / 16, sweeps,
                                                    shift);
  };
}

Work SweepInL1(std::size_t kib, std::size_t shared_kib = 0) {
  return Sweep(kib * kKiB * kMultiprocessors, 4, 0, shared_kib * kKiB);
}

Work Rounds(std::size_t bytes, int rounds) {
  return [=, in = Bytes<int>(bytes)] { ReadPieces(in.data(), bytes, rounds); };
}

// Two launches read each chunk before the next chunk is begun.
Work ReadTwice(std::size_t bytes, std::size_t chunk, bool backwards = false) {
  return [=, in = Bytes<int>(bytes)] {
    for (std::size_t done = 0; done < bytes; done += chunk) {
      ReadPieces(in.data() + done / 4, chunk);
      ReadPieces(in.data() + done / 4, chunk, 1, backwards);
    }
  };
}

Work WriteThenRead(std::size_t bytes) {
  return [=, data = Bytes<int>(bytes)] {
    fill<<<BlocksFor(bytes / 16), kBlock>>>(data.As<int4>());
    ReadPieces(data.data(), bytes);
  };
}

// The kernel reads twice as much as the memset, or the copy, has written.
Work TransferThenRead(std::size_t bytes, bool copies) {
  return [=, data = Bytes<int>(2 * bytes), host = std::vector<char>(copies ? bytes : 0)] {
    CheckCuda(copies ? cudaMemcpy(data.data(), host.data(), bytes, cudaMemcpyHostToDevice)
                     : cudaMemset(data.data(), 0, bytes));
    ReadPieces(data.data(), 2 * bytes);
  };
}

}  // namespace

std::vector<Case> RereadCases() {
  return {
      {"reread/l1_128k", Set::kTuning, [] { return SweepInL1(128); }},
      {"reread/l1_208k", Set::kTuning, [] { return SweepInL1(208); }},
      {"reread/l1_240k", Set::kTuning, [] { return SweepInL1(240); }},
      {"reread/l1_96k_shared_120k", Set::kTuning, [] { return SweepInL1(96, 120); }},
      {"reread/l1_32k_shared_180k", Set::kHeldOut, [] { return SweepInL1(32, 180); }},
      {"reread/l1_112k_shared_180k", Set::kHeldOut, [] { return SweepInL1(112, 180); }, kL2Reads},
      {"reread/private_40m", Set::kTuning, [] { return Sweep(40 * kMiB, 4, 0); }},
      {"reread/private_48m", Set::kTuning, [] { return Sweep(48 * kMiB, 4, 0); }},
      {"reread/private_64m", Set::kTuning, [] { return Sweep(64 * kMiB, 4, 0); }},
      {"reread/moving_12m", Set::kHeldOut, [] { return Sweep(12 * kMiB, 6, 37); }},
      {"reread/moving_96m", Set::kHeldOut, [] { return Sweep(96 * kMiB, 2, 37); }, kDramReads},
      {"reread/rounds_16m", Set::kTuning, [] { return Rounds(16 * kMiB, 4); }},
      {"reread/rounds_24m", Set::kTuning, [] { return Rounds(24 * kMiB, 4); }},
      {"reread/rounds_32m", Set::kTuning, [] { return Rounds(32 * kMiB, 4); }},
      {"reread/rounds_40m", Set::kTuning, [] { return Rounds(40 * kMiB, 4); }},
      {"reread/rounds_56m", Set::kTuning, [] { return Rounds(56 * kMiB, 4); }},
      {"reread/chunked", Set::kHeldOut, [] { return ReadTwice(96 * kMiB, 12 * kMiB); }},
      {"reread/unchunked", Set::kHeldOut, [] { return ReadTwice(96 * kMiB, 96 * kMiB); },
       kDramReads},
      {"reread/backwards", Set::kTuning, [] { return ReadTwice(80 * kMiB, 80 * kMiB, true); }},
      {"reread/forwards", Set::kTuning, [] { return ReadTwice(80 * kMiB, 80 * kMiB); }, kDramReads},
      {"reread/written_8m", Set::kTuning, [] { return WriteThenRead(8 * kMiB); }},
      {"reread/written_80m", Set::kTuning, [] { return WriteThenRead(80 * kMiB); }, kDramReads},
      {"reread/after_memset", Set::kTuning, [] { return TransferThenRead(4 * kMiB, false); }},
      {"reread/after_copy", Set::kTuning, [] { return TransferThenRead(4 * kMiB, true); }},
      {"reread/warm_8m", Set::kTuning, [] { return Rounds(8 * kMiB, 1); }, nullptr, true},
  };
}

}  // namespace warpcheck::test::caches

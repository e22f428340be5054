// Prices each kind of request by the rules that the model uses, and records it.

#pragma once

#include <algorithm>

#include "gpu/trace/patches/shapes.cuh"
#include "memory/rules/async_copy.h"
#include "memory/rules/bulk_copy.h"
#include "memory/rules/volta_prices.h"
#include "memory/rules/wgmma_operands.h"

namespace warpcheck::internal::gpu::trace {

__device__ constexpr TracedAccess AccessOf(Space space, Kind kind, U32 width,
                                           Mechanism mechanism = Mechanism::kPlain) {
  return {.space = static_cast<U8>(space),
          .kind = static_cast<U8>(kind),
          .mechanism = static_cast<U8>(mechanism),
          .width = static_cast<U8>(width)};
}

// In a cluster, the top byte of a shared address is the block's rank.
__device__ constexpr U32 WithinBlock(U64 shared_address) { return shared_address & 0xFFFFFF; }

// Corrects what the API has said of a plain access. The hardware has no 16-bit atomics, and swaps
// the whole word instead.
__device__ inline TracedAccess AsExecuted(const Recorder& recorder, Space space, Kind kind,
                                          U32 width) {
  TracedAccess access = AccessOf(space, kind, width);
  if (kind == Kind::kStore || (kind == Kind::kLoad && width == 16)) return access;
  access.form = recorder.FormOfInstruction();
  if (kind == Kind::kAtomic && width == 2) access.width = kWordBytes;
  if (access.form >= Form::kLoadOf4Bytes) {
    access.width =
        kWordBytes << (static_cast<int>(access.form) - static_cast<int>(Form::kLoadOf4Bytes));
  }
  return access;
}

// Records a request to global memory, as a whole and for each buffer that it reaches. `address` is
// the lane's first byte, and `price_of` prices any subset of `request.lanes`.
template <typename PriceOf>
__device__ void AddGlobal(const Recorder& recorder, const GpuWarp& warp, U64 address,
                          PricedRequest request, const PriceOf& price_of) {
  const auto add = [&] {
    request.price = price_of(request.lanes);
    // As under the model, a request goes by its first lane.
    request.reaches_host = recorder.setup().host_memory_count != 0 && request.lanes != 0 &&
                           recorder.IsHostMemory(warp.From(FirstLane(request.lanes), address));
    recorder.Add(warp, request);
  };
  if (recorder.setup().page_slots != 0 && request.lanes != 0) {
    const U32 buffer = recorder.BufferAt(address);
    if (Has(request.lanes, GpuWarp::Lane())) {
      recorder.AddSector(buffer, static_cast<Kind>(request.access.kind), address / kSectorBytes);
    }
    const Mask all = request.lanes;
    request.share.buffer = warp.From(FirstLane(all), buffer);
    if (warp.Where(all, [&](int) { return buffer != request.share.buffer; }) != 0) [[unlikely]] {
      for (Mask rest = warp.Where(all, [&](int) { return buffer != kNoBuffer; }); rest != 0;
           rest &= ~request.lanes) {
        request.share = {.buffer = warp.From(FirstLane(rest), buffer), .is_whole = false};
        request.lanes = warp.Where(rest, [&](int) { return buffer == request.share.buffer; });
        add();
      }
      request.share = {};
      request.lanes = all;
    }
  }
  add();
}

__device__ inline void AddGlobalAccess(const Recorder& recorder, Mask active, U64 address,
                                       const TracedAccess& access) {
  const GpuWarp warp(active, address & -U64{access.width});
  AddGlobal(recorder, warp, address, {.access = access, .lanes = active}, [&](Mask lanes) {
    Price price = GlobalPrice(warp, lanes, access.width);
    if (access.kind == static_cast<U8>(Kind::kAtomic)) {
      price.lanes = CountOf(lanes);
      price.collisions = CollisionsOf(warp, lanes);
    }
    return price;
  });
}

__device__ inline void AddSharedAccess(const Recorder& recorder, Mask active, U32 address,
                                       const TracedAccess& access) {
  const SharedGpuWarp warp(active, address & -U32{access.width});
  if (access.matrices != 0) {
    return recorder.Add(warp, {.access = access,
                               .price = MatrixPrice(warp, access.matrices),
                               .lanes = LanesOfMatrices(access.matrices)});
  }
  const Mask lanes =
      access.form == Form::kSpinningSwap ? LanesThatTryToSwap(warp, active, access.width) : active;
  recorder.Add(
      warp,
      {.access = access, .price = SharedPrice(warp, lanes, access.AsAccess()), .lanes = lanes});
}

// A GPU reports no ideal for local memory, and no lines.
__device__ inline void AddLocalAccess(const Recorder& recorder, Mask active, U64 address,
                                      const TracedAccess& access) {
  address &= -U64{access.width};
  const GpuWarp interleaved(active, InterleavedAddress(address, GpuWarp::Lane()));
  const U32 sectors =
      interleaved.Touched(active, kWordBytes).Sectors() * std::max(1, access.width / kWordBytes);
  recorder.Add(GpuWarp(active, address),
               {.access = access,
                .price = {.transactions = sectors, .ideal_transactions = sectors},
                .lanes = active});
}

// Adds a plain access that has no shape on record. `matrices` is as in Access.
template <Space kSpace>
__device__ __forceinline__ void AddUnshaped(Recorder recorder, Mask active, U64 address, Kind kind,
                                            U32 width, U32 matrices, bool may_be_new_shape) {
  TracedAccess access = AsExecuted(recorder, kSpace, kind, width);
  access.matrices = static_cast<U8>(matrices);
  if (may_be_new_shape && Shape(recorder, kSpace, address, width).CountAsNew(access)) return;
  if constexpr (kSpace == Space::kGlobal) AddGlobalAccess(recorder, active, address, access);
  if constexpr (kSpace == Space::kShared) AddSharedAccess(recorder, active, address, access);
  if constexpr (kSpace == Space::kLocal) AddLocalAccess(recorder, active, address, access);
}

template <Space kSpace>
__device__ void AddAccess(const Recorder& recorder, Mask active, U64 address, Kind kind, U32 width,
                          U32 matrices = 0) {
  if constexpr (kSpace == Space::kShared) address = WithinBlock(address);
  // ldmatrix ignores the addresses of some lanes, which may hold anything.
  if (matrices != 0)
    address = __shfl_sync(active, address, GpuWarp::Lane() % (kMatrixRows * matrices));
  bool may_be_new_shape = false;
  if (active == kAllLanes && kind != Kind::kAtomic) {
    Shape shape(recorder, kSpace, address, width);
    const Shape::Found found = shape.Find();
    if (found == Shape::Found::kSame) return shape.CountAsSame(kind);
    may_be_new_shape = found == Shape::Found::kNone;
  }
  // With copies, only the requests that get this far pay for the registers that pricing spills.
  const GpuWarp warp(active, address);
  kind = static_cast<Kind>(warp.Copy(static_cast<U32>(kind)));
  width = warp.Copy(width);
  AddUnshaped<kSpace>(recorder.CopiedBy(warp), active, warp.Copy(address), kind, width, matrices,
                      may_be_new_shape);
}

// `source` is zero in a lane that only writes zeros.
__device__ inline void AddAsyncCopy(const Recorder& recorder, Mask active, U64 source,
                                    U32 destination, U32 width) {
  const GpuWarp warp(active, source, WithinBlock(destination));
  PricedRequest request{
      .access = AccessOf(Space::kShared, Kind::kStore, width, Mechanism::kAsyncCopy),
      .lanes = warp.Where(active, [&](int) { return source != 0; }),
      .copying = active};
  request.access.form = recorder.FormOfInstruction();
  request.price = CopyDestinationPrice(warp, active, request.lanes, request.access.AsAccess());
  recorder.Add(warp, request);

  request.access.space = static_cast<U8>(Space::kGlobal);
  request.access.kind = static_cast<U8>(Kind::kLoad);
  AddGlobal(recorder, warp, source, request,
            [&](Mask lanes) { return CopySourcePrice(warp, lanes, request.access.AsAccess()); });
}

// Of a request whose addresses say nothing about its cost.
__device__ inline void AddUnplaced(const Recorder& recorder, Mask active,
                                   const PricedRequest& request) {
  recorder.Add(GpuWarp(active, 0), request);
}

__device__ inline void AddRemoteAccess(const Recorder& recorder, Mask active, Kind kind) {
  AddUnplaced(recorder, active,
              {.access = AccessOf(Space::kShared, kind, 0, Mechanism::kRemoteShared)});
}

__device__ inline void AddWgmma(const Recorder& recorder, Mask active, U32 operand_bytes) {
  constexpr U32 kWarpsInGroup = 4;
  const U32 thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  AddUnplaced(
      recorder, active,
      {.access = AccessOf(Space::kShared, Kind::kLoad, 0, Mechanism::kWgmma),
       .price = WgmmaPrice(static_cast<int>(operand_bytes / (kMatrixRows * kMatrixRowBytes)),
                           static_cast<int>(thread / kLanes % kWarpsInGroup))});
}

__device__ inline void AddBytesToFootprint(const Recorder& recorder, U32 buffer, Kind kind,
                                           const ByteRange& bytes) {
  const U64 last = (bytes.end() - 1) / kSectorBytes;
  for (U64 first = bytes.address / kSectorBytes; first <= last;) {
    const U64 count = std::min(last + 1 - first, kSectorsInWord - first % kSectorsInWord);
    recorder.AddSectors(buffer, kind, first / kSectorsInWord,
                        ~U64{0} >> (kSectorsInWord - count) << first % kSectorsInWord);
    first += count;
  }
}

// A bulk copy is one request, whichever lanes make it. `receivers` is the mask of a multicast, or
// zero. It is divided between buffers byte by byte.
__device__ inline void AddBulkCopy(const Recorder& recorder, Kind kind, const ByteRange& whole,
                                   Mask receivers) {
  const Setup& setup = recorder.setup();
  const auto add = [&](const ByteRange& bytes, const Share& share) {
    const BulkCopy copy{.ranges = {&bytes, bytes.bytes == 0 ? 0U : 1U},
                        .is_multicast = receivers != 0,
                        .receivers = std::max(1, CountOf(receivers))};
    AddUnplaced(recorder, LaneBit(GpuWarp::Lane()),
                {.access = AccessOf(Space::kGlobal, kind, kChunkBytes, Mechanism::kTma),
                 .price = BulkCopyPrice(copy),
                 .reaches_host = recorder.IsHostMemory(bytes.address),
                 .share = share});
  };
  add(whole, {});
  if (setup.page_slots == 0) return;
  for (U64 at = whole.address; at < whole.end();) {
    const U32 next = Recorder::FirstSpanFrom(at, setup.buffers, setup.buffer_count);
    const Span span = next < setup.buffer_count ? setup.buffers[next] : Span{.begin = ~U64{0}};
    const bool is_in_buffer = span.begin <= at;
    const ByteRange part{
        .address = at,
        .shared_address = whole.shared_address + static_cast<U32>(at - whole.address),
        .bytes =
            static_cast<U32>(std::min(whole.end(), is_in_buffer ? span.end : span.begin) - at)};
    AddBytesToFootprint(recorder, is_in_buffer ? span.buffer : kNoBuffer, kind, part);
    if (is_in_buffer) add(part, {.buffer = span.buffer, .is_whole = false});
    at = part.end();
  }
}

}  // namespace warpcheck::internal::gpu::trace

// Spares most requests being priced on the GPU.
//
// A patch has so few registers that pricing takes as long as all else that the Sanitizer API does.
// But most requests of an instruction have the *shape* of an earlier one: all lanes are active,
// their addresses differ from the first lane's in the same way, and that one has the same
// alignment. Such requests cost the same. So a patch only counts them, and the host prices the
// record's example.
//
// Each register that this code saves or spills is a write to L2, and those writes bound the speed
// of a traced kernel. So it keeps few values at a time. After a change, count the STL instructions
// on its path in nvdisasm's listing of the patches.

#pragma once

#include "gpu/trace/patches/recorder.cuh"

namespace warpcheck::internal::gpu::trace {

// A load or a store by a whole warp, with the address and the width that the API has given.
class Shape {
 public:
  enum class Found { kSame, kAnother, kNone };

  __device__ Shape(const Recorder& recorder, Space space, U64 address, U32 width)
      : recorder_(recorder), space_(space), address_(address) {
    if (space == Space::kGlobal) {
      buffer_ = recorder.BufferAt(address);
      reaches_host_ = recorder.IsHostMemory(address);
    }
    const U32 first = __shfl_sync(kAllLanes, static_cast<U32>(address), 0);
    // In shared memory only whether a word is split matters. But wide accesses are often swizzled,
    // and then each place in the row has a shape of its own.
    const U32 phase =
        first % (space == Space::kGlobal || width > kWordBytes ? kLineBytes : kWordBytes);
    key_ = recorder.KeyOf(RecordOf::kShape,
                          phase << 3 | static_cast<U32>(space) << 1 | reaches_host_, buffer_);
  }

  // Compares the request with its instruction's record.
  __device__ Found Find() {
    slot_ = recorder_.PeekAt(key_);
    // Lanes in different buffers have different records.
    const U32 next_index = slot_.Holds(key_) ? slot_.next_index : 0;
    if (!AllHave(next_index)) return Found::kAnother;
    if (next_index == 0) return Found::kNone;
    // The offset is zero until the warp that made the record has filled it in.
    const U64 offset = recorder_.RecordIn(slot_).addresses[GpuWarp::Lane()];
    return AllHave(offset != 0 ? address_ - offset : GpuWarp::Lane()) ? Found::kSame
                                                                      : Found::kAnother;
  }

  // Counts a request for which Find has returned kSame.
  __device__ void CountAsSame(Kind kind) const {
    Count(kind, recorder_.RecordIn(slot_), Recorder::FirstSlotOf(key_), slot_.reach);
  }

  // Makes a record of the shape and counts the request, unless another warp has just made one.
  __device__ bool CountAsNew(const TracedAccess& access) const {
    const U64 first = __shfl_sync(kAllLanes, address_, 0);
    const GpuWarp warp(kAllLanes, address_ - first + Record::kShapeOrigin);
    if (!AllHave(key_) || warp.From(0, recorder_.IsHalfFull())) return false;
    const Recorder::Opened opened = recorder_.Open(warp, key_);
    if (!opened.is_new) return false;
    recorder_.Describe(warp, RecordOf::kShape,
                       {.access = access, .lanes = kAllLanes, .share = {.buffer = buffer_}},
                       *opened.record);
    opened.record->reaches_host = reaches_host_;
    if (GpuWarp::Lane() == 0) opened.record->first_address = address_;
    Count(static_cast<Kind>(access.kind), *opened.record, opened.slot, {});
    return true;
  }

 private:
  template <typename Value>
  __device__ static bool AllHave(Value value) {
    int are_equal = 0;
    __match_all_sync(kAllLanes, value, &are_equal);
    return are_equal != 0;
  }

  __device__ void Count(Kind kind, Record& record, U32 slot, const Reach& known) const {
    if (GpuWarp::Lane() == 0) Recorder::AddTo(record.sums[kRequests], 1);
    if (space_ == Space::kShared)
      recorder_.NoteReach(static_cast<U32>(address_), known, slot, record);
    if (space_ == Space::kGlobal && recorder_.setup().page_slots != 0) AddToFootprint(kind);
  }

  // Lanes that add to the same word would take turns. So where each lane has the sector of the one
  // before it, or the next sector of that word, the first of them adds them all.
  __device__ void AddToFootprint(Kind kind) const {
    const U64 sector = address_ / kSectorBytes;
    const U64 step = sector - __shfl_up_sync(kAllLanes, sector, 1);
    const bool advances = step == 1 && sector % kSectorsInWord != 0;
    const Mask firsts = __ballot_sync(kAllLanes, !advances && step != 0) | LaneBit(0);
    const Mask advancing = __ballot_sync(kAllLanes, advances);
    const Mask own = LaneBit(GpuWarp::Lane());
    if ((firsts & own) == 0) return;
    const Mask run = (firsts ^ (firsts - 2 * own)) & ~firsts;  // The lanes up to the next first.
    const U64 bits = (U64{2} << CountOf(advancing & run)) - 1;
    recorder_.AddSectors(buffer_, kind, sector / kSectorsInWord, bits << sector % kSectorsInWord);
  }

  const Recorder& recorder_;
  Space space_;
  U64 address_;
  U64 key_ = 0;
  RecordSlot slot_{};
  U32 buffer_ = kNoBuffer;
  bool reaches_host_ = false;
};

}  // namespace warpcheck::internal::gpu::trace

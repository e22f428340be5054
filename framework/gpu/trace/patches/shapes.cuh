// Spares most requests being priced on the GPU.
//
// A patch has so few registers that pricing takes as long as all else that the Sanitizer API does.
// But most requests of an instruction have the *shape* of an earlier one: all lanes are active,
// their addresses differ from the first lane's in the same way, and that one has the same
// alignment. Such requests cost the same. So a patch only counts them, and the host prices the
// record's example.

#pragma once

#include "gpu/trace/patches/recorder.cuh"

namespace warpcheck::internal::gpu::trace {

// A load or a store by a whole warp, with the address and the width that the API has given.
class Shape {
 public:
  enum class Found { kSame, kAnother, kNone };

  __device__ Shape(const Recorder& recorder, Space space, U64 address, U32 width)
      : recorder_(recorder), space_(space), address_(address) {
    const U64 first = __shfl_sync(kAllLanes, address, 0);
    offset_ = address - first + Record::kShapeOrigin;
    // In shared memory only whether a word is split matters. But wide accesses are often swizzled,
    // and then each place in the row has a shape of its own.
    const U32 phase =
        first % (space == Space::kGlobal || width > kWordBytes ? kLineBytes : kWordBytes);
    if (space == Space::kGlobal) {
      buffer_ = recorder.BufferAt(address);
      reaches_host_ = recorder.IsHostMemory(address);
    }
    key_ = recorder.KeyOf(RecordOf::kShape,
                          phase << 3 | static_cast<U32>(space) << 1 | reaches_host_, buffer_);
  }

  // Counts the request if it has the shape that its instruction's record has.
  __device__ Found CountIfSame(Kind kind) const {
    const RecordSlot slot = recorder_.PeekAt(key_);
    const bool has_record = slot.Holds(key_);
    const bool is_same =
        has_record && recorder_.RecordIn(slot).addresses[GpuWarp::Lane()] == offset_;
    // Lanes in different buffers have different records.
    const U32 found = is_same ? slot.next_index : (has_record ? ~0U : 0);
    int all_agree = 0;
    __match_all_sync(kAllLanes, found, &all_agree);
    if (all_agree == 0 || !is_same)
      return all_agree != 0 && !has_record ? Found::kNone : Found::kAnother;
    Count(kind, recorder_.RecordIn(slot), Recorder::FirstSlotOf(key_), slot.reach);
    return Found::kSame;
  }

  // Makes a record of the shape and counts the request, unless another warp has just made one.
  __device__ bool CountAsNew(const TracedAccess& access) const {
    int all_agree = 0;
    __match_all_sync(kAllLanes, key_, &all_agree);
    const GpuWarp warp(kAllLanes, offset_);
    if (all_agree == 0 || warp.From(0, recorder_.IsHalfFull())) return false;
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
  __device__ void Count(Kind kind, Record& record, U32 slot, const Reach& known) const {
    if (GpuWarp::Lane() == 0) Recorder::AddTo(record.sums[kRequests], 1);
    if (space_ == Space::kShared)
      recorder_.NoteReach(static_cast<U32>(address_), known, slot, record);
    if (space_ != Space::kGlobal || recorder_.setup().page_slots == 0) return;
    // Lanes that add the same sector would take turns, so the first of a run does it for all.
    const U64 sector = address_ / kSectorBytes;
    const U64 before = __shfl_up_sync(kAllLanes, sector, 1);
    if (GpuWarp::Lane() == 0 || sector != before) recorder_.AddSector(buffer_, kind, sector);
  }

  const Recorder& recorder_;
  Space space_;
  U64 address_;
  U64 offset_ = 0;
  U64 key_ = 0;
  U32 buffer_ = kNoBuffer;
  bool reaches_host_ = false;
};

}  // namespace warpcheck::internal::gpu::trace

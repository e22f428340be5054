// How a patch reads and fills in the Tables. Nothing here knows a price.

#pragma once

#include "gpu/trace/patches/gpu_warp.cuh"
#include "gpu/trace/patches/tables.h"

namespace warpcheck::internal::gpu::trace {

inline constexpr U64 kSectorsInWord = 64;

// One request, or the part of one that reaches a buffer.
struct PricedRequest {
  TracedAccess access;
  Price price;
  Mask lanes = 0;
  Mask copying = 0;
  bool reaches_host = false;
  // This comes last, since its default is not zero. With clang as its host compiler, nvcc zeroes
  // any member that a designated initialiser skips on its way to a later one.
  Share share;
};

// The Tables, as one instruction of one kernel sees them.
class Recorder {
 public:
  // `userdata` and `pc` are what the Sanitizer API gives to a patch.
  __device__ Recorder(void* userdata, U64 pc)
      : userdata_(reinterpret_cast<U64>(userdata)), pc_(pc) {}

  __device__ Recorder CopiedBy(const GpuWarp& warp) const {
    return {reinterpret_cast<void*>(warp.Copy(userdata_)), warp.Copy(pc_)};
  }

  __device__ const Setup& setup() const { return tables().setup; }

  __device__ Form FormOfInstruction() const {
    for (U32 slot = Tables::FirstFormSlot(pc_);; slot = (slot + 1) % Tables::kFormSlots) {
      const U64 entry = tables().forms[slot];
      if (entry == 0) return Form::kUsual;
      if (entry - pc_ < Tables::kInstructionBytes) return static_cast<Form>(entry - pc_);
    }
  }

  // Returns the index of the first of the spans that ends after an address, or else `count`.
  __device__ static U32 FirstSpanFrom(U64 address, const Span* spans, U32 count) {
    U32 first = 0;
    while (first < count) {
      const U32 middle = (first + count) / 2;
      if (spans[middle].end > address) {
        count = middle;
      } else {
        first = middle + 1;
      }
    }
    return first;
  }

  __device__ U32 BufferAt(U64 address) const {
    const Span* span = SpanAt(address, setup().buffers, setup().buffer_count);
    return span == nullptr ? kNoBuffer : span->buffer;
  }

  __device__ bool IsHostMemory(U64 address) const {
    return SpanAt(address, setup().host_memory, setup().host_memory_count) != nullptr;
  }

  __device__ void AddSector(U32 buffer, Kind kind, U64 sector) const {
    AddSectors(buffer, kind, sector / kSectorsInWord, U64{1} << sector % kSectorsInWord);
  }

  // Adds sector 64 * word + n to a footprint for each bit n. Any lanes may call it.
  __device__ void AddSectors(U32 buffer, Kind kind, U64 word, U64 bits) const {
    const bool is_written = kind != Kind::kLoad;
    constexpr U32 kMixer = 0x9E3779B1;
    const U32 slots = setup().page_slots;
    const U64 page = word / PageKey::kWords;
    const U64 key = PageKey{.page = page, .buffer = buffer, .is_written = is_written}.Pack();
    // Consecutive pages get consecutive slots, which the host then copies in one piece. A page that
    // finds its slot taken makes long steps, to leave the other run of pages at once.
    U32 slot = (static_cast<U32>(page) + (2 * buffer + is_written) * kMixer) % slots;
    for (U32 tried = 0; tried < slots; ++tried) {
      if (!Claim(setup().page_keys[slot], key).is_ours) {
        if (Read(tables().usage.has_lost_pages) != 0) return;
        slot = (slot + __umulhi(slots, kMixer)) % slots;
        continue;
      }
      U64& held = setup().pages[U64{slot} * PageKey::kWords + word % PageKey::kWords];
      // A sector is seldom stored to twice, so a store does not wait to see whether it is new.
      if (kind == Kind::kStore || (held & bits) != bits) SetBits(held, bits);
      return;
    }
    tables().usage.has_lost_pages = 1;
  }

  // Adds a request to the record of its price. All active lanes call it together.
  __device__ void Add(const GpuWarp& warp, const PricedRequest& request,
                      RecordOf of = RecordOf::kPrices) const {
    const auto& [access, price, lanes, copying, reaches_host, share] = request;
    const bool has_example = access.mechanism != static_cast<U8>(Mechanism::kTma);
    const U32 excess = has_example ? price.transactions - price.ideal_transactions : 0;
    const U64 key = KeyOf(
        of,
        excess << 8 | access.mechanism << 5 | access.kind << 3 | access.space << 1 | share.is_whole,
        share.buffer);
    // Nearly always the record exists, and is in its first slot.
    RecordSlot seen = PeekAt(key);
    Opened opened{.record = &RecordIn(seen), .slot = FirstSlotOf(key)};
    if (warp.Where(warp.active(), [&](int) { return !seen.Holds(key); }) != 0) {
      opened = Open(warp, key);
      if (opened.record == nullptr) return;
      if (opened.is_new) Describe(warp, of, request, *opened.record);
      seen.reach = tables().slots[opened.slot].reach;
    }
    // The lanes share out the sums, so that one instruction usually adds them all.
    const Mask below = warp.active() & (LaneBit(GpuWarp::Lane()) - 1);
    for (int sum = CountOf(below); sum < kSums; sum += CountOf(warp.active())) {
      if (const U32 term = TermOf(request, sum)) AddTo(opened.record->sums[sum], term);
    }
    if (access.space == static_cast<U8>(Space::kShared) && Has(lanes | copying, GpuWarp::Lane())) {
      NoteReach(copying != 0 ? warp.destination() : static_cast<U32>(warp.address()), seen.reach,
                opened.slot, *opened.record);
    }
  }

  // The rest of the public functions are the steps of Add, which a Shape takes too.

  struct Opened {
    Record* record = nullptr;  // Null if there is no room.
    U32 slot = 0;
    bool is_new = false;
  };

  // `details` tell an instruction's records apart. Two of a run's records have the same key with a
  // chance of less than one in a billion.
  __device__ U64 KeyOf(RecordOf of, U32 details, U32 buffer) const {
    constexpr U64 kFirstMixer = 0x9E3779B97F4A7C15;
    constexpr U64 kSecondMixer = 0xC2B2AE3D27D4EB4F;
    const U64 rest = U64{kernel() << 16 | buffer} << 32 | details << 2 | static_cast<U32>(of);
    return (pc_ * kFirstMixer + rest * kSecondMixer) | U64{1} << 63;
  }

  __device__ static U32 FirstSlotOf(U64 key) { return (key >> 45) % Tables::kRecordSlots; }

  // Reads that slot. L1 may hold an old copy, which does no harm: a slot keeps its key and its
  // index.
  __device__ RecordSlot PeekAt(U64 key) const {
    const RecordSlot& slot = tables().slots[FirstSlotOf(key)];
    const uint4 words = reinterpret_cast<const uint4&>(slot);
    return {.key = words.x | U64{words.y} << 32, .next_index = words.z, .reach = slot.reach};
  }

  __device__ Record& RecordIn(const RecordSlot& slot) const {
    return tables().records[(slot.next_index - 1) % kMostRecords];
  }

  __device__ bool IsHalfFull() const { return Read(tables().usage.records) > kMostRecords / 2; }

  // Finds or makes the record of a key. All active lanes call it together.
  __device__ Opened Open(const GpuWarp& warp, U64 key) const {
    const int leader = FirstLane(warp.active());
    U32 index = FirstSlotOf(key);
    U32 next_index = 0;
    bool is_new = false;
    while (GpuWarp::Lane() == leader && next_index == 0) {
      RecordSlot& slot = tables().slots[index];
      const Claimed claimed = Claim(slot.key, key);
      if (claimed.is_new) {
        is_new = true;
        atomicExch(&slot.next_index, atomicAdd(&tables().usage.records, 1) + 1);
      }
      if (claimed.is_ours) {
        next_index = Read(slot.next_index);  // Zero until the warp that made it has got that far.
      } else if (Read(tables().usage.records) > kMostRecords) {
        next_index = kMostRecords + 1;  // This ends the search before the slots are full.
      } else {
        index = (index + 1) % Tables::kRecordSlots;
      }
    }
    next_index = warp.From(leader, next_index);
    if (next_index > kMostRecords) return {};
    return {.record = &tables().records[next_index - 1],
            .slot = warp.From(leader, index),
            .is_new = warp.From(leader, is_new)};
  }

  __device__ void Describe(const GpuWarp& warp, RecordOf of, const PricedRequest& request,
                           Record& record) const {
    record.pc = pc_;
    record.kernel = kernel();
    record.of = of;
    record.access = request.access;
    record.share = request.share;
    record.lanes = request.lanes;
    record.copying = request.copying;
    record.addresses[GpuWarp::Lane()] = warp.address();
    record.destinations[GpuWarp::Lane()] = warp.destination();
  }

  // `known` is the slot's reach, as it was at some time.
  __device__ void NoteReach(U32 address, const Reach& known, U32 slot, Record& record) const {
    if (address <= known.highest && ~address <= known.complement_of_lowest) return;
    for (Reach* reach : {&record.reach, &tables().slots[slot].reach}) {
      RaiseTo(reach->highest, address);
      RaiseTo(reach->complement_of_lowest, ~address);
    }
  }

  // atomicAdd and its kin cannot tell here which memory a pointer is to, and so wait for an answer.
  __device__ static void AddTo(U64& word, U64 term) {
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(&word), "l"(term));
  }

 private:
  struct Claimed {
    bool is_ours = false;
    bool is_new = false;
  };

  __device__ static void SetBits(U64& word, U64 bits) {
    asm volatile("red.global.or.b64 [%0], %1;" ::"l"(&word), "l"(bits));
  }
  __device__ static U64 SetIfZero(U64& word, U64 value) {
    U64 old = 0;
    asm volatile("atom.global.cas.b64 %0, [%1], 0, %2;"
                 : "=l"(old)
                 : "l"(&word), "l"(value)
                 : "memory");
    return old;
  }
  __device__ static void RaiseTo(U32& word, U32 least) {
    asm volatile("red.global.max.u32 [%0], %1;" ::"l"(&word), "r"(least));
  }

  __device__ Tables& tables() const {
    return *reinterpret_cast<Tables*>(userdata_ & -U64{Tables::kMostKernels});
  }
  __device__ U32 kernel() const { return userdata_ % Tables::kMostKernels; }

  // Reads past L1, which does not see what other multiprocessors write.
  __device__ static U32 Read(const U32& word) { return static_cast<const volatile U32&>(word); }

  __device__ static const Span* SpanAt(U64 address, const Span* spans, U32 count) {
    const U32 first = FirstSpanFrom(address, spans, count);
    return first < count && spans[first].begin <= address ? &spans[first] : nullptr;
  }

  // Takes a slot of a hash table for a key, if it is free.
  __device__ static Claimed Claim(U64& slot, U64 key) {
    U64 held = slot;  // An old copy from L1 can only be zero.
    if (held == 0) held = SetIfZero(slot, key);
    return {.is_ours = held == 0 || held == key, .is_new = held == 0};
  }

  __device__ static U32 TermOf(const PricedRequest& request, int sum) {
    U32 term = 1;  // A chain of selections, since a switch would make the lanes diverge.
    term = sum == kTransactions ? request.price.transactions : term;
    term = sum == kIdealTransactions ? request.price.ideal_transactions : term;
    term = sum == kLines ? request.price.lines : term;
    term = sum == kActiveLanes ? request.price.lanes : term;
    term = sum == kCollisions ? request.price.collisions : term;
    term = sum == kTouchedSectors ? request.price.touched_sectors : term;
    return sum == kHostRequests ? request.reaches_host : term;
  }

  U64 userdata_;
  U64 pc_;
};

}  // namespace warpcheck::internal::gpu::trace

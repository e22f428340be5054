// The tables in a GPU's memory that the patches read and fill in. The host sets them up before a
// run, and reads them after it. Both sides compile this header.

#pragma once

#include <warpcheck/site.h>

#include "memory/rules/rules.h"

namespace warpcheck::internal::gpu::trace {

// What an instruction's price depends on, but the Sanitizer API does not tell a patch. The host
// reads it from the machine code.
enum class Form : U8 {
  kUsual,
  kCopyPastL1,         // cp.async.cg
  kCopyPastL1InParts,  // The same, with a source size that may cut a lane's bytes short.
  kCountedIncrement,   // A shared atomicAdd of 1, which serves lanes with one address together.
  kSwap,               // atomicCAS
  kSpinningSwap,  // The swap in a loop that ptxas writes for an atomic which the hardware lacks.
  // Loads of which the API reports only the bytes that the kernel goes on to use. These give the
  // true width. A 16-bit atomic is among them, since it begins by loading its whole word.
  kLoadOf4Bytes,
  kLoadOf8Bytes,
  kLoadOf16Bytes,
};

// What the requests of a record have in common, as far as the rules care.
struct TracedAccess {
  U8 space = 0;  // These three hold the enumerators of their names.
  U8 kind = 0;
  U8 mechanism = 0;
  U8 width = 0;
  U8 matrices = 0;
  Form form = Form::kUsual;

  constexpr Access AsAccess() const {
    const bool is_past_l1 = form == Form::kCopyPastL1 || form == Form::kCopyPastL1InParts;
    const bool is_swap = form == Form::kSwap || form == Form::kSpinningSwap;
    const AtomicForm unswapped =
        form == Form::kCountedIncrement ? AtomicForm::kCounted : AtomicForm::kSerial;
    return {.space = static_cast<Space>(space),
            .kind = static_cast<Kind>(kind),
            .width = width,
            .cache = is_past_l1 ? CachePolicy::kPastL1 : CachePolicy::kDefault,
            .matrices = matrices,
            .atomic = is_swap ? AtomicForm::kCompareAndSwap : unswapped,
            .mechanism = static_cast<Mechanism>(mechanism),
            .parts = 1,  // Named for the reason that PricedRequest::share gives.
            .reads_parts = form == Form::kCopyPastL1InParts};
  }
};

inline constexpr U32 kNoBuffer = 0xFFFF;

// Whose counts a record adds to. A request that lies in one buffer is both whole and the buffer's.
// Any other has a whole record, and a partial one for each buffer that it reaches.
struct Share {
  U32 buffer = kNoBuffer;  // The index in Options::buffers().
  bool is_whole = true;
};

// Names the elements of Record::sums. They mean what they do in a Site.
enum Sum {
  kRequests,
  kTransactions,
  kIdealTransactions,
  kLines,
  kActiveLanes,
  kCollisions,
  kTouchedSectors,
  kHostRequests,
  kSums
};

// The addresses in shared memory that some requests have had. Both members only grow, from zero.
struct alignas(8) Reach {
  U32 highest;
  U32 complement_of_lowest;
};

// What a record counts.
enum class RecordOf : U8 {
  // The requests that have one excess over their ideal. So no warp ever has to replace an example
  // by a worse one: the host picks among the records.
  kPrices,
  // The requests that have the example's shape, as shapes.cuh explains. Of its sums it has only the
  // first. Its addresses are relative: the first lane's stands as kShapeOrigin, so none is zero.
  kShape,
  kStarts,  // The warps that started the kernel. It has no access.
};

// The sum of some requests of one instruction, in one kernel. The first warp to make one fills in
// the rest, and leaves its own request as an example.
struct alignas(kLineBytes) Record {
  static constexpr U64 kShapeOrigin = U64{1} << 62;

  U64 sums[kSums];
  Reach reach;

  U64 pc;
  U32 kernel;  // Its number, which the host has given to the patches.
  RecordOf of;
  TracedAccess access;
  Share share;
  bool reaches_host;  // These two are for a shape alone.
  U64 first_address;

  Mask lanes;  // Of the example, as in Request and Destinations.
  Mask copying;
  alignas(kLineBytes) U64 addresses[kLanes];  // Apart from the sums, so that L1 can keep them.
  U32 destinations[kLanes];
};

inline constexpr U32 kMostRecords = 1 << 17;

// An entry of the hash table that finds a record. The key is a hash of all that defines it.
struct alignas(kSectorBytes) RecordSlot {
  U64 key;         // Zero while the slot is free.
  U32 next_index;  // One more than the record's index. Zero until the record has been given one.
  alignas(16) Reach reach;  // A copy of the record's, which spares a patch a second load.

  constexpr bool Holds(U64 wanted) const {
    return key == wanted && next_index != 0 && next_index <= kMostRecords;
  }
};

// Some addresses. Each table of these is in the order of the addresses.
struct Span {
  U64 begin;
  U64 end;
  U32 buffer;
};

// A footprint is a bitmap of sectors, in pages like those of a SectorSet. Each buffer has its own
// pages for loads and for stores. A hash table of their keys says which page each slot holds.
struct PageKey {
  static constexpr int kPageBits = 21;
  static constexpr U32 kWords = (1 << kPageBits) / kSectorBytes / 64;

  U64 page;
  U32 buffer;
  bool is_written;

  constexpr U64 Pack() const { return page << 18 | buffer << 2 | (is_written ? 2 : 0) | 1; }
  static constexpr PageKey Unpack(U64 key) {
    return {.page = key >> 18,
            .buffer = static_cast<U32>(key >> 2 & kNoBuffer),
            .is_written = (key & 2) != 0};
  }
};

// What stays the same while kernels run. The pointers are to the GPU's memory.
struct Setup {
  const Span* buffers;
  const Span* host_memory;
  U64* page_keys;  // Zero for a free slot.
  U64* pages;
  U32 buffer_count;
  U32 host_memory_count;
  U32 page_slots;  // A prime, so that any step reaches all. Zero unless footprints are wanted.
};

// What the patches have used so far. If either table has overflowed, the counts are worthless.
struct Usage {
  U32 records;
  U32 has_lost_pages;
};

// Its address is an odd multiple of kMostKernels. A patch is given that plus its kernel's number,
// and so a value whose low half is never zero.
struct Tables {
  static constexpr U32 kMostKernels = 1 << 16;
  static constexpr U32 kFormSlots = 1 << 17;
  static constexpr U32 kRecordSlots = 2 * kMostRecords;

  // A hash table of the instructions that are not kUsual. An entry is the pc plus the Form, which
  // fits below it, or zero. An instruction's first choice of slot follows that of the one before.
  static constexpr U64 kInstructionBytes = 16;
  static constexpr U32 FirstFormSlot(U64 pc) { return pc / kInstructionBytes % kFormSlots; }

  alignas(kLineBytes) Setup setup;
  alignas(kLineBytes) U64 forms[kFormSlots];
  // The rest is zeroed after each reading.
  RecordSlot slots[kRecordSlots];
  alignas(kLineBytes) Usage usage;
  Record records[kMostRecords];
};

}  // namespace warpcheck::internal::gpu::trace

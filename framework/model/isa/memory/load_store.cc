// ld and st.

#include "model/isa/memory/load_store.h"

#include <cstring>

#include "model/isa/decoder/family.h"
#include "model/isa/decoder/lanewise.h"
#include "model/isa/memory/mbarrier.h"
#include "model/isa/memory/memory.h"

namespace warpcheck::internal::model {
namespace {

constexpr U32 kWidest = 32;  // The most bytes that one lane can load or store.

struct LoadStoreOperands {
  MemoryOp memory;
  std::vector<Slot> data;  // A row for each word, or for each element narrower than that.
};

template <class T>
U32 Read(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return static_cast<U32>(value);  // NOLINT(bugprone-signed-char-misuse): it is to be extended.
}

// Reads one element for each lane, active or not. T is a word, or an element that is narrower.
template <class T>
void ReadRow(HostAddresses in_host, Row& __restrict row) {
  for (int half = 0; half < 2; ++half) {
    const int first = half * kHalfWarp;
    const std::byte* from = in_host[first];
    if (in_host.layout->halves[half] == HalfLayout::kSame) {
      const U32 value = Read<T>(from);
      for (int i = 0; i < kHalfWarp; ++i) row[first + i] = value;
    } else if (in_host.layout->halves[half] == HalfLayout::kConsecutive) {
      for (int i = 0; i < kHalfWarp; ++i) row[first + i] = Read<T>(from + i * sizeof(U32));
    } else {
      for (int i = 0; i < kHalfWarp; ++i) row[first + i] = Read<T>(in_host[first + i]);
    }
  }
}

// Reads the active lanes' bytes into the rows.
template <class T>
void Gather(Warp& warp, const std::vector<Slot>& data, HostAddresses in_host, Mask lanes) {
  for (const Slot slot : data) {
    Row& destination = warp.row(slot);
    Row read;
    ReadRow<T>(in_host, lanes == kAllLanes ? destination : read);
    if (lanes != kAllLanes) Write(destination, read, lanes);
    in_host.base += sizeof(T);
  }
}

template <class T>
void Scatter(const Warp& warp, const std::vector<Slot>& data, HostAddresses in_host, Mask lanes) {
  const bool whole_rows =
      sizeof(T) == sizeof(U32) && lanes == kAllLanes &&
      in_host.layout->halves == std::array{HalfLayout::kConsecutive, HalfLayout::kConsecutive};
  for (const Slot slot : data) {
    const Row& row = warp.row(slot);
    if (whole_rows) {
      std::memcpy(in_host[0], &row[0], sizeof(Row) / 2);
      std::memcpy(in_host[kHalfWarp], &row[kHalfWarp], sizeof(Row) / 2);
    } else if (lanes == kAllLanes) {
#pragma GCC unroll 8
      for (int lane = 0; lane < kLanes; ++lane) std::memcpy(in_host[lane], &row[lane], sizeof(T));
    } else {
      for (const int lane : Lanes(lanes)) std::memcpy(in_host[lane], &row[lane], sizeof(T));
    }
    in_host.base += sizeof(T);
  }
}

template <class T>
void Load(Warp& warp, const Op& op, Mask lanes, const LoadStoreOperands& access) {
  Gather<T>(warp, access.data, AccessUnit::Locate(warp, op, access.memory, lanes), lanes);
}

// The commonest load, which is worth sparing the loop over its rows.
void LoadWord(Warp& warp, const Op& op, Mask lanes, const LoadStoreOperands& access) {
  const HostAddresses in_host = AccessUnit::Locate(warp, op, access.memory, lanes);
  Row& destination = warp.row(access.data.front());
  if (lanes == kAllLanes) return ReadRow<U32>(in_host, destination);
  Row read;
  ReadRow<U32>(in_host, read);
  Write(destination, read, lanes);
}

template <class T>
void Store(Warp& warp, const Op& op, Mask lanes, const LoadStoreOperands& access) {
  const MemoryOp& memory = access.memory;
  Scatter<T>(warp, access.data, AccessUnit::Locate(warp, op, memory, lanes), lanes);
  if (memory.window == Window::kGlobal || memory.window == Window::kShared) warp.NoteStore();
}

// A buffer for the accesses that another host thread may race with. Each lane's bytes move between
// it and memory indivisibly.
class Staging {
 public:
  HostAddresses in_host() { return {reinterpret_cast<U64>(words_), &kLayout}; }
  U64* operator[](int lane) { return words_[lane]; }

 private:
  static constexpr LaneLayout kLayout = [] {
    LaneLayout layout;
    for (int lane = 0; lane < kLanes; ++lane) layout.offsets[lane] = lane * kWidest;
    return layout;
  }();

  U64 words_[kLanes][kWidest / sizeof(U64)]{};
};

template <class T>
void MoveAtomically(Kind kind, std::byte* memory, U64& staged) {
  if (kind == Kind::kLoad) {
    staged = __atomic_load_n(reinterpret_cast<T*>(memory), __ATOMIC_ACQUIRE);
  } else {
    __atomic_store_n(reinterpret_cast<T*>(memory), static_cast<T>(staged), __ATOMIC_RELEASE);
  }
}

void MoveAtomically(const MemoryOp& op, std::byte* memory, U64* staged) {
  if (op.width == 1) return MoveAtomically<U8>(op.kind, memory, *staged);
  if (op.width == 2) return MoveAtomically<U16>(op.kind, memory, *staged);
  if (op.width == 4) return MoveAtomically<U32>(op.kind, memory, *staged);
  if (op.width == 8) return MoveAtomically<U64>(op.kind, memory, *staged);
  const std::lock_guard lock(LockFor(memory));
  for (U32 i = 0; i < op.width / 8; ++i) MoveAtomically<U64>(op.kind, memory + 8 * i, staged[i]);
}

template <class T>
void LoadOrdered(Warp& warp, const Op& op, Mask lanes, const LoadStoreOperands& access) {
  const MemoryOp& memory = access.memory;
  const HostAddresses in_host = AccessUnit::Locate(warp, op, memory, lanes);
  Staging staging;
  U64 digest = lanes;
  for (const int lane : Lanes(lanes)) {
    MoveAtomically(memory, in_host[lane], staging[lane]);
    digest = Digest(digest, reinterpret_cast<U64>(in_host[lane]));
    digest = Digest(Digest(digest, staging[lane][0]), staging[lane][1]);
  }
  Gather<T>(warp, access.data, staging.in_host(), lanes);
  if (memory.polls) warp.NotePoll(op, digest);
}

template <class T>
void StoreOrdered(Warp& warp, const Op& op, Mask lanes, const LoadStoreOperands& access) {
  const MemoryOp& memory = access.memory;
  const HostAddresses in_host = AccessUnit::Locate(warp, op, memory, lanes);
  Staging staging;
  Scatter<T>(warp, access.data, staging.in_host(), lanes);
  for (const int lane : Lanes(lanes)) MoveAtomically(memory, in_host[lane], staging[lane]);
  warp.NoteSignal();
}

template <class T>
Handler<LoadStoreOperands> HandlerForElement(Kind kind, bool ordered, U16 steps) {
  using Unsigned = std::make_unsigned_t<T>;
  if (kind == Kind::kLoad)
    return ordered ? HandlerOf<LoadOrdered<T>>(steps) : FastHandlerOf<Load<T>>(steps);
  return ordered ? HandlerOf<StoreOrdered<Unsigned>>(steps) : FastHandlerOf<Store<Unsigned>>(steps);
}

Handler<LoadStoreOperands> HandlerFor(const Type& type, Kind kind, bool ordered, U16 steps) {
  auto* choose = HandlerForElement<U32>;
  if (type.bits == 8) choose = type.is_signed() ? HandlerForElement<S8> : HandlerForElement<U8>;
  if (type.bits == 16) choose = type.is_signed() ? HandlerForElement<S16> : HandlerForElement<U16>;
  return choose(kind, ordered, steps);
}

MemoryOp& EmitTransfer(Decoder& d, const Pointer& pointer, const Type& type,
                       const std::vector<Slot>& values, Kind kind, bool ordered) {
  d.Require(type.bits >= 8);
  const int width = type.bytes() * static_cast<int>(values.size());
  LoadStoreOperands access{.memory = DescribeAccess(d, pointer, kind, width)};
  for (const Slot value : values) {
    for (int row = 0; row < RowsOf(type); ++row) access.data.push_back(value + row);
  }
  const auto steps = static_cast<U16>((ordered ? 48 : 6) + 2 * access.data.size());
  const bool loads_a_word = kind == Kind::kLoad && !ordered && type.bits == 32 && width == 4;
  const auto handler =
      loads_a_word ? FastHandlerOf<LoadWord>(steps) : HandlerFor(type, kind, ordered, steps);
  return EmitAccess(d, handler, std::move(access));
}

// What ld and st say besides their operands.
struct Qualifiers {
  explicit Qualifiers(Decoder& d)
      : space(TakeSpace(d)),
        type(d.TakeType()),
        length(TakeVectorLength(d)),
        ordered(TakeOrdering(d)) {
    d.Require(!type.is_float() || type == "f32" || type == "f64");
    d.Require(type.count == 1);
    if (TakeCacheHints(d)) d.operand(2);
    // These choose how data is cached, or whether accesses may be combined, and never a value.
    d.TakeOneOf({"weak", "mmio"});
    d.TakeOneOf({"cs", "lu", "wb"});
    if (d.name() == "ld") d.Take("nc");
    // Older code shares data between blocks with nothing more than a cache operator.
    if (d.TakeOneOf({"cg", "cv", "wt"})) ordered = true;
    if (ordered) cache = CachePolicy::kPastL1;
    if (d.Take("ca")) cache = CachePolicy::kThroughL1;
    if (space.window == Window::kParam) ordered = false;
  }

  AddressSpace space;
  Type type;
  int length;
  bool ordered;
  CachePolicy cache = CachePolicy::kDefault;
};

void DecodeLd(Decoder& d) {
  const Qualifiers is(d);
  const Pointer pointer = PointerOf(d, d.operand(1), is.space);
  const auto results = d.Elements(0, is.length);
  std::vector<Slot> values;
  for (const Operand& result : results) values.push_back(d.Destination(result, is.type));
  MemoryOp& memory = EmitTransfer(d, pointer, is.type, values, Kind::kLoad, is.ordered);
  memory.polls = is.ordered && d.ResultMaySteer();
  if (memory.machine_access) memory.machine_access->access.cache = is.cache;
  for (int i = 0; i < is.length; ++i) {
    if (results[i].kind == Operand::Kind::kRegister &&
        RowsOf(d.TypeOf(results[i])) > RowsOf(is.type)) {
      AssignExtended(d, results[i], is.type, values[i]);
    }
  }
}

void DecodeSt(Decoder& d) {
  const Qualifiers is(d);
  d.Require(!is.space.is_constant);
  std::vector<Slot> values;
  for (const Operand& value : d.Elements(1, is.length)) values.push_back(d.Source(value, is.type));
  EmitTransfer(d, PointerOf(d, d.operand(0), is.space), is.type, values, Kind::kStore, is.ordered);
}

// st.async stores to a block of the cluster, and tells an mbarrier there how many bytes have come.
void DecodeAsyncStore(Decoder& d) {
  d.Ignore({"async", "mbarrier::complete_tx::bytes"});
  const Qualifiers is(d);
  std::vector<Slot> values;
  for (const Operand& value : d.Elements(1, is.length)) values.push_back(d.Source(value, is.type));
  MemoryOp& memory = EmitTransfer(d, PointerOf(d, d.operand(0), is.space), is.type, values,
                                  Kind::kStore, /*ordered=*/false);
  if (memory.machine_access) memory.machine_access->access.mechanism = Mechanism::kRemoteShared;
  EmitCompletion(d, 2, d.Constant(memory.width), is.space.window);
}

void DecodeCreatepolicy(Decoder& d) {
  DecodeNoEffect(d);
  d.Result(kB64, Slot());
}

// Hints change no value. The simulated caches refuse a kernel that prefetches.
constexpr InstructionSpec kLoadStoreInstructions[] = {
    {"ld [weak|volatile|relaxed|acquire] [mmio] [$scope] [$space] [ca|cg|cs|lu|cv] [nc] "
     "[$l1_policy] [$l2_policy] [L2::cache_hint] [$l2_prefetch] [v2|v4|v8] $in_memory",
     DecodeLd},
    {"ldu [global] [v2|v4] $in_memory", DecodeLd},
    {"st [weak|volatile|relaxed|release] [mmio] [$scope] [$space] [wb|cg|cs|wt] [$l1_policy] "
     "[$l2_policy] [L2::cache_hint] [v2|v4|v8] $in_memory",
     DecodeSt},
    {"st async [weak] [shared::cluster] mbarrier::complete_tx::bytes [v2|v4] "
     "b32|b64|$words|f32|f64",
     DecodeAsyncStore},
    {"applypriority|discard [global] L2|L2::evict_normal", DecodeNoEffect},
    {"createpolicy range|fractional [global] $l2_policy|L2::evict_unchanged "
     "[L2::evict_first|L2::evict_unchanged] b64",
     DecodeCreatepolicy},
    {"createpolicy cvt L2 b64", DecodeCreatepolicy},
    {"prefetch|prefetchu [global|local] L1|L1::32B|L2|$l2_policy [valid_addr]", DecodeNoEffect},
    {"prefetch [const|param] tensormap", DecodeNoEffect},
};

}  // namespace

void EmitLoad(Decoder& d, const Pointer& pointer, const Type& type,
              const std::vector<Slot>& values) {
  EmitTransfer(d, pointer, type, values, Kind::kLoad, /*ordered=*/false);
}

void EmitStore(Decoder& d, const Pointer& pointer, const Type& type,
               const std::vector<Slot>& values) {
  EmitTransfer(d, pointer, type, values, Kind::kStore, /*ordered=*/false);
}

InstructionFamily LoadStoreInstructions() { return kLoadStoreInstructions; }

}  // namespace warpcheck::internal::model

// The instructions with which a kernel edits a tensor map and publishes it. ptxas makes ordinary
// loads, stores and atomics of them, so they are counted as those.

#include <cstring>

#include "model/isa/decoder/family.h"
#include "model/isa/decoder/lanewise.h"
#include "model/isa/memory/load_store.h"
#include "model/isa/memory/memory.h"
#include "model/isa/tma/tensor_map.h"

namespace warpcheck::internal::model {
namespace {

// tensormap.replace numbers tf32 and tf32.ftz after the other types. The later ones are
// Blackwell's.
constexpr U64 kTf32Number = 11;
constexpr U64 kTf32FtzNumber = 12;

Pointer WordOf(Pointer map, const MapField& field) {
  map.offset += field.word * sizeof(U32);
  map.known_bytes = 0;
  return map;
}

Slot LoadWord(Decoder& d, const Pointer& word) {
  const Slot value = d.Scratch();
  EmitLoad(d, word, kB32, {value});
  return value;
}

// A field that is less than a word takes a load as well as a store.
void ReplaceField(Decoder& d, const Pointer& map, const MapField& field, Slot value) {
  const Pointer word = WordOf(map, field);
  if (field.bits < 32) value = Insert(d, LoadWord(d, word), value, field.first_bit, field.bits);
  EmitStore(d, word, kB32, {value});
}

// The value of an operand that must be a number, and at most `most`.
U64 NumberUpTo(Decoder& d, std::size_t index, U64 most) {
  const Operand& number = d.operand(index);
  d.Require(number.kind == Operand::Kind::kInteger && number.value <= most);
  return number.value;
}

void ReplaceElement(Decoder& d, const Pointer& map) {
  using map_fields::kElement;
  const U64 number = NumberUpTo(d, 1, kTf32FtzNumber);
  if (number < kTf32Number) return ReplaceField(d, map, kElement, d.Constant(number));
  const TensorElement stored = number == kTf32Number ? TensorElement::kF32 : TensorElement::kF32Ftz;
  const Pointer word = WordOf(map, kElement);
  Slot value = Insert(d, LoadWord(d, word), d.Constant(static_cast<U64>(stored)),
                      kElement.first_bit, kElement.bits);
  value = Insert(d, value, d.Constant(1), map_fields::kRoundsToTf32.first_bit, /*bits=*/1);
  EmitStore(d, word, kB32, {value});
}

void ReplaceStride(Decoder& d, const Pointer& map) {
  const int index = static_cast<int>(NumberUpTo(d, 1, kMostTensorRank - 2));
  const Slot chunks =
      d.Compute(Scalar([](U64 bytes) { return bytes / kChunkBytes; }), {d.Source(2, kB64)});
  ReplaceField(d, map, map_fields::StrideLow(index), chunks);
  ReplaceField(d, map, map_fields::StrideHigh(index), chunks + 1);
}

void DecodeReplace(Decoder& d) {
  namespace fields = map_fields;
  const Pointer map = PointerOf(d, d.operand(0), TakeSpace(d));
  d.Ignore({"replace", "tile", "b1024", "b32", "b64"});
  const auto replace_mode = [&](const MapField& field, U64 last) {
    ReplaceField(d, map, field, d.Constant(NumberUpTo(d, 1, last)));
  };
  const auto replace_size = [&](MapField (*field_of)(int axis)) {
    const int axis = static_cast<int>(NumberUpTo(d, 1, kMostTensorRank - 1));
    ReplaceField(d, map, field_of(axis),
                 d.Compute(Add(kB32), {d.Source(2, kB32), d.Constant(~0U)}));
  };
  if (d.Take("global_address")) return EmitStore(d, map, kB64, {d.Source(1, kB64)});
  if (d.Take("rank")) return ReplaceField(d, map, fields::kRank, d.Source(1, kB32));
  if (d.Take("global_dim")) return replace_size(fields::Size);
  if (d.Take("box_dim")) return replace_size(fields::Box);
  if (d.Take("element_stride")) return replace_size(fields::Step);
  if (d.Take("global_stride")) return ReplaceStride(d, map);
  if (d.Take("elemtype")) return ReplaceElement(d, map);
  if (d.Take("interleave_layout")) return replace_mode(fields::kInterleave, /*last=*/2);
  if (d.Take("swizzle_mode")) return replace_mode(fields::kSwizzle, /*last=*/3);
  d.Require(d.Take("fill_mode"));
  replace_mode(fields::kFillsWithNan, /*last=*/1);
}

struct PublishOperands {
  MemoryOp memory;
  Slot word;
};

void PublishWords(Warp& warp, const Op& op, Mask lanes, const PublishOperands& publish) {
  const HostAddresses in_host = AccessUnit::Locate(warp, op, publish.memory, lanes);
  for (const int lane : Lanes(lanes)) {
    __atomic_store_n(reinterpret_cast<U32*>(in_host[lane]), warp.row(publish.word)[lane],
                     __ATOMIC_SEQ_CST);
  }
  warp.NoteSignal();
}

// In tensormap.cp_fenceproxy, each lane loads one word of the map, and exchanges it atomically with
// the same word in global memory.
void DecodePublish(Decoder& d) {
  d.IgnoreTheRest();
  d.Require(NumberUpTo(d, 2, kTensorMapBytes) == kTensorMapBytes);
  Row offsets;
  for (int lane = 0; lane < kLanes; ++lane) offsets[lane] = lane * sizeof(U32);
  const auto own_word = [&](std::size_t operand, Window window) {
    Pointer word = PointerOf(d, d.operand(operand), {window});
    const auto add =
        Scalar([](U32 low, U32 high, U32 offset) { return (U64{high} << 32 | low) + offset; });
    word.low = d.Compute(add, {word.low, word.high, d.Constant(offsets)});
    if (window == Window::kGlobal) word.high = word.low + 1;
    return word;
  };
  const Slot word = LoadWord(d, own_word(1, Window::kShared));
  const Pointer to = own_word(0, Window::kGlobal);
  EmitAccess(d, HandlerOf<PublishWords>(/*steps=*/96),
             {.memory = DescribeAccess(d, to, Kind::kAtomic, sizeof(U32)), .word = word});
}

constexpr InstructionSpec kMapEditInstructions[] = {
    {"tensormap replace tile global_address|global_stride [global|shared::cta] b1024 b64",
     DecodeReplace},
    {"tensormap replace tile rank|global_dim|box_dim|element_stride|elemtype|interleave_layout|"
     "swizzle_mode|fill_mode [global|shared::cta] b1024 b32",
     DecodeReplace},
    {"tensormap cp_fenceproxy global shared::cta tensormap::generic release $scope sync aligned",
     DecodePublish},
};

}  // namespace

InstructionFamily MapEditInstructions() { return kMapEditInstructions; }

}  // namespace warpcheck::internal::model

// cp.async.bulk.tensor and cp.reduce.async.bulk.tensor, which move a box of a tensor between global
// and shared memory. A copy goes by way of a buffer in which the box's rows are packed, so that one
// step deals with the tensor's edges, and the other with the swizzle.

#include <cstring>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "core/text.h"
#include "model/isa/decoder/family.h"
#include "model/isa/tma/box.h"
#include "model/isa/tma/transfer.h"

namespace warpcheck::internal::model {
namespace {

constexpr U32 kBoxAlignment = 128;  // In shared memory.

// The operand `[map, {coordinates}]`, and an im2col load's offsets.
struct TensorOperand {
  Window window = Window::kGeneric;  // Of the map.
  Slot map;
  int rank = 1;
  bool is_im2col = false;
  TensorMap::ByAxis<Slot> start;
  TensorMap::ByAxis<Slot> offsets;
};

// What one lane's copy moves.
struct MappedBox {
  TensorMap map;
  Box box;
};

MappedBox FindBox(Warp& warp, const Op& op, int lane, const TensorOperand& tensor, Kind kind) {
  const auto refuse = [&](const std::string& cause) {
    warp.Fail(op, lane, FaultKind::kIllegalInstruction, cause);
  };
  const WindowAddress place = Resolve(tensor.window, ReadLane<U64>(&warp.row(tensor.map), lane));
  if (place.window == Window::kLocal || place.window == Window::kShared) {
    warp.Fail(op, lane, FaultKind::kIllegalAddress,
              fmt::format("The tensor map is in {} memory. It must be in a const __grid_constant__ "
                          "parameter, in constant memory or in global memory.",
                          Name(*SpaceOf(place.window))));
  }
  RequireAligned(warp, op, lane, place.window, place.address, kTensorMapAlignment, Kind::kLoad);
  const TensorMap map = TensorMap::Read(
      Translate(warp, op, lane, place.window, place.address, kTensorMapBytes, Kind::kLoad));
  if (map.rank != tensor.rank) {
    refuse(fmt::format("The copy has {}, but its tensor map has {}.",
                       FormatCount(tensor.rank, "dimension"), map.rank));
  }
  if (map.is_im2col != tensor.is_im2col) {
    refuse(map.is_im2col ? "The copy is tiled, but its tensor map was encoded for im2col."
                         : "The copy is an im2col one, but its tensor map was encoded as tiled.");
  }
  if (map.interleave != 0 && map.is_im2col) {
    warp.Fail(op, lane, FaultKind::kUnsupported,
              Fault::Unsupported("im2col on an interleaved tensor").what());
  }
  BoxPosition position;
  for (int axis = 0; axis < map.rank; ++axis) {
    position.start[axis] = static_cast<S32>(warp.row(tensor.start[axis])[lane]);
    position.offsets[axis] = static_cast<U16>(warp.row(tensor.offsets[axis])[lane]);
  }
  if (const std::string why = WhyIllegal(map, position, kind == Kind::kStore); !why.empty()) {
    refuse(why);
  }
  return {map, BoxAt(map, position)};
}

// Calls `move` with each chunk of the box in shared memory, and that chunk's offset among the
// packed rows.
template <class Move>
void ForEachChunk(Warp& warp, const Op& op, int lane, const MappedBox& mapped, U32 address,
                  Kind kind, Move move) {
  const Box& box = mapped.box;
  RequireAligned(warp, op, lane, Window::kShared, address, kBoxAlignment, kind);
  const auto for_each = [&](auto visit) {
    for (U32 row = 0; row < box.rows; ++row) {
      for (U32 column = 0; column < box.row_bytes; column += kChunkBytes) {
        visit(Swizzled(address + row * box.pitch + column, mapped.map.swizzle) - address,
              row * box.row_bytes + column);
      }
    }
  };
  U32 extent = 0;
  for_each([&](U32 in_shared, U32) { extent = std::max(extent, in_shared + kChunkBytes); });
  std::byte* const start = Translate(warp, op, lane, Window::kShared, address, extent, kind);
  for_each([&](U32 in_shared, U32 packed) { move(start + in_shared, packed); });
}

// Adds the box's bytes to `copy`. A box starts a 128-byte row of shared memory, so its offsets can
// stand for its addresses there.
void EmitBoxCopy(Warp& warp, const Op& op, int lane, const MemoryOp& memory, const Box& box,
                 BulkCopy copy = {}) {
  const auto in_shared = [&](U32 offset) {
    return offset / box.row_bytes * box.pitch + offset % box.row_bytes;
  };
  std::vector<ByteRange> ranges;
  std::vector<ByteRange> filled;
  U32 done = 0;
  const auto fill_up_to = [&](U32 offset) {
    while (memory.kind == Kind::kLoad && done < offset) {
      const U32 bytes = std::min(offset - done, box.run_bytes - done % box.run_bytes);
      filled.push_back({.shared_address = in_shared(done), .bytes = bytes});
      done += bytes;
    }
  };
  ranges.reserve(box.pieces.size());
  for (const BoxPiece& piece : box.pieces) {
    fill_up_to(piece.offset);
    ranges.push_back({.address = piece.address,
                      .shared_address = in_shared(piece.offset),
                      .bytes = piece.bytes});
    done = piece.offset + piece.bytes_in_chunks();
  }
  fill_up_to(box.bytes());
  copy.ranges = ranges;
  copy.filled = filled;
  EmitCopy(warp, op, lane, memory, copy);
}

void FillWithNan(std::span<std::byte> packed) {
  constexpr U16 kEveryHalf = 0x7FF7;  // A NaN in every floating-point type, when it is repeated.
  for (std::size_t offset = 0; offset < packed.size(); offset += sizeof kEveryHalf) {
    std::memcpy(&packed[offset], &kEveryHalf, sizeof kEveryHalf);
  }
}

void RoundToTf32(std::span<std::byte> floats) {
  static const FloatFormat tf32 = FormatOf(*ptx::FindType("tf32"));
  for (std::size_t offset = 0; offset < floats.size(); offset += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &floats[offset], sizeof value);
    const auto rounded = static_cast<U32>(Encode(value, tf32));
    std::memcpy(&floats[offset], &rounded, sizeof rounded);
  }
}

struct TensorLoadOperands {
  MemoryOp memory;
  TensorOperand tensor;
  Delivery delivery;
};

void LoadBox(Warp& warp, const Op& op, Mask lanes, const TensorLoadOperands& load) {
  for (const int lane : Lanes(lanes)) {
    const MappedBox mapped = FindBox(warp, op, lane, load.tensor, Kind::kLoad);
    std::vector<std::byte> packed(mapped.box.bytes());
    if (mapped.map.fills_with_nan) FillWithNan(packed);
    for (const BoxPiece& piece : mapped.box.pieces) {
      const std::span part(&packed[piece.offset], piece.bytes);
      std::memcpy(
          part.data(),
          Translate(warp, op, lane, Window::kGlobal, piece.address, piece.bytes, Kind::kLoad),
          part.size());
      if (mapped.map.rounds_to_tf32) RoundToTf32(part);
    }
    const int receivers = Deliver(warp, op, lane, load.delivery, mapped.box.bytes(), [&](U32 to) {
      ForEachChunk(warp, op, lane, mapped, to, Kind::kStore, [&](std::byte* chunk, U32 offset) {
        std::memcpy(chunk, &packed[offset], kChunkBytes);
      });
    });
    EmitBoxCopy(warp, op, lane, load.memory, mapped.box,
                {.rounds = mapped.map.rounds_to_tf32,
                 .is_multicast = load.delivery.receivers.has_value(),
                 .receivers = receivers});
  }
}

struct TensorStoreOperands {
  MemoryOp memory;
  TensorOperand tensor;
  Slot source;
  std::optional<AtomicFunction> function;  // For a reduction, whose type is the map's.
};

// Unset if the function is not defined on such elements.
std::optional<Reduction> ReductionOf(AtomicFunction function, TensorElement element) {
  using enum AtomicFunction;
  struct Reducible {
    TensorElement element;
    std::string_view type;
    std::vector<AtomicFunction> functions;
  };
  static const auto& table = *new std::vector<Reducible>{
      {TensorElement::kU32, "u32", {kAdd, kMin, kMax, kAnd, kOr, kXor, kInc, kDec}},
      {TensorElement::kS32, "s32", {kAdd, kMin, kMax, kAnd, kOr, kXor}},
      {TensorElement::kU64, "u64", {kAdd, kMin, kMax, kAnd, kOr, kXor}},
      {TensorElement::kS64, "s64", {kMin, kMax}},
      {TensorElement::kF16, "f16", {kAdd, kMin, kMax}},
      {TensorElement::kBf16, "bf16", {kAdd, kMin, kMax}},
      {TensorElement::kF32, "f32", {kAdd}},
      {TensorElement::kF32Ftz, "f32", {kAdd}},
      {TensorElement::kF64, "f64", {kAdd}}};
  const auto row = std::ranges::find(table, element, &Reducible::element);
  if (row == table.end() || std::ranges::count(row->functions, function) == 0) return std::nullopt;
  const Type type = *ptx::FindType(row->type);
  return Reduction{.update = {.function = function, .type = type, .format = FormatOf(type)},
                   .flushes = element == TensorElement::kF32Ftz};
}

void StoreBox(Warp& warp, const Op& op, Mask lanes, const TensorStoreOperands& store) {
  if (!store.function) {
    const Slot map = store.tensor.map;
    const auto& start = store.tensor.start;
    lanes = DistinctLanes(
        warp, lanes,
        {map, map + 1, store.source, start[0], start[1], start[2], start[3], start[4]});
  }
  for (const int lane : Lanes(lanes)) {
    const MappedBox mapped = FindBox(warp, op, lane, store.tensor, Kind::kStore);
    const auto reduction =
        store.function ? ReductionOf(*store.function, mapped.map.element) : std::nullopt;
    if (store.function && !reduction) {
      warp.Fail(op, lane, FaultKind::kIllegalInstruction,
                "The reduction is not defined for the tensor map's type of element.");
    }
    std::vector<std::byte> packed(mapped.box.bytes());
    ForEachChunk(warp, op, lane, mapped, warp.row(store.source)[lane], Kind::kLoad,
                 [&](const std::byte* chunk, U32 offset) {
                   std::memcpy(&packed[offset], chunk, kChunkBytes);
                 });
    for (const BoxPiece& piece : mapped.box.pieces) {
      // On a GPU, the rest of a chunk beyond the allocation's end goes into its padding.
      const bool has_room = RegionNear(warp, {Window::kGlobal, piece.address})
                                .Holds(piece.address, piece.bytes_in_chunks());
      const U32 bytes = has_room ? piece.bytes_in_chunks() : piece.bytes;
      WriteBytes(Translate(warp, op, lane, Window::kGlobal, piece.address, bytes, Kind::kStore),
                 {&packed[piece.offset], bytes}, reduction);
    }
    EmitBoxCopy(warp, op, lane, store.memory, mapped.box);
  }
  warp.NoteStore();
}

// Also takes the modifiers that give the rank and the mode.
TensorOperand TakeTensor(Decoder& d, std::size_t operand) {
  TensorOperand tensor{.rank = d.RequireOneOf({"1d", "2d", "3d", "4d", "5d"}) + 1,
                       .is_im2col = d.TakeOneOf({"im2col", "im2col_no_offs"}).has_value()};
  d.Ignore({"async", "bulk", "tensor", "tile", "global", "shared::cta", "shared::cluster"});
  Operand address = d.operand(operand);
  if (address.elements.size() != 2 || std::ssize(address.elements[1].elements) != tensor.rank) {
    d.UnsupportedOperands("a tensor map and its coordinates");
  }
  for (int axis = 0; axis < tensor.rank; ++axis) {
    tensor.start[axis] = d.Source(address.elements[1].elements[axis], kB32);
  }
  address.elements.pop_back();
  const Pointer map = PointerOf(d, address, {Window::kGeneric});
  tensor.window = map.window;
  tensor.map = AddressValue(d, map);
  return tensor;
}

void DecodeTensorLoad(Decoder& d) {
  d.Ignore({"mbarrier::complete_tx::bytes"});
  TensorOperand tensor = TakeTensor(d, 1);
  std::size_t next = 3;
  if (tensor.is_im2col) {
    int axis = 1;
    for (const Operand& offset : d.Elements(next++, tensor.rank - 2)) {
      tensor.offsets[axis++] = d.Source(offset, *ptx::FindType("b16"));
    }
  }
  const Delivery delivery = TakeDelivery(d, /*barrier=*/2, /*mask=*/next);
  if (TakeCacheHints(d)) d.operand(d.operand_count() - 1);
  EmitAccess(d, HandlerOf<LoadBox>(kBulkCopySteps),
             {.memory = DescribeCopy(d, Window::kGlobal, Kind::kLoad),
              .tensor = tensor,
              .delivery = delivery});
}

void DecodeTensorStore(Decoder& d) {
  d.Ignore({"bulk_group"});
  if (TakeCacheHints(d)) d.operand(d.operand_count() - 1);
  EmitAccess(d, HandlerOf<StoreBox>(kBulkCopySteps),
             {.memory = DescribeCopy(d, Window::kGlobal, Kind::kStore),
              .tensor = TakeTensor(d, 0),
              .source = SharedAddress(d, 1),
              .function = TakeReductionFunction(d)});
}

constexpr InstructionSpec kTensorCopyInstructions[] = {
    {"cp async bulk tensor 1d|2d|3d|4d|5d shared::cluster|shared::cta global [tile] "
     "mbarrier::complete_tx::bytes [multicast::cluster] [L2::cache_hint]",
     DecodeTensorLoad},
    {"cp async bulk tensor 3d|4d|5d shared::cluster|shared::cta global im2col "
     "mbarrier::complete_tx::bytes [multicast::cluster] [L2::cache_hint]",
     DecodeTensorLoad},
    {"cp async bulk tensor 1d|2d|3d|4d|5d global shared::cta [tile|im2col_no_offs] bulk_group "
     "[L2::cache_hint]",
     DecodeTensorStore},
    {"cp reduce async bulk tensor 1d|2d|3d|4d|5d global shared::cta add|min|max|inc|dec|$logic "
     "[tile|im2col_no_offs] bulk_group [L2::cache_hint]",
     DecodeTensorStore},
    // A prefetch changes no value.
    {"cp async bulk prefetch tensor 1d|2d|3d|4d|5d L2 global "
     "[tile|tile::gather4|im2col|im2col::w|im2col::w::128] [L2::cache_hint|L2::evict_last]",
     DecodeNoEffect},
};

}  // namespace

InstructionFamily TensorCopyInstructions() { return kTensorCopyInstructions; }

}  // namespace warpcheck::internal::model

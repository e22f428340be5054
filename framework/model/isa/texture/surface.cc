// Loads, stores and reductions on surfaces. They move bytes as they are, whatever the array's
// format, and so their x is in bytes.

#include <algorithm>
#include <atomic>
#include <cstring>

#include <fmt/core.h>

#include "model/isa/decoder/family.h"
#include "model/isa/texture/objects.h"

namespace warpcheck::internal::model {
namespace {

constexpr int kLongestSurfaceVector = 4;
constexpr U16 kStepsOfASurfaceAccess = 60;

// What an access outside the surface does. With kZero, a load gives zero and a store does nothing.
enum class Boundary { kTrap, kClamp, kZero };

enum class SurfaceReduction { kAdd, kMin, kMax, kAnd, kOr };

struct SurfaceOperands {
  ObjectAccess access;
  TexelOperands texel;
  Boundary boundary = Boundary::kTrap;
  int element_bytes = 4;
  int count = 1;
  std::array<Slot, kLongestSurfaceVector> elements;  // Where they are loaded to, or stored from.
  SurfaceReduction reduction = SurfaceReduction::kAdd;
  bool is_signed = false;

  int bytes() const { return element_bytes * count; }
};

// Returns null if the lane's access is to be left out.
std::byte* LocateInSurface(const Warp& warp, ObjectVisit& visit, int lane,
                           const SurfaceOperands& operands) {
  const TexelOperands& texel = operands.texel;
  const Texture& surface = visit.ObjectOf(lane, texel.geometry);
  const TexelBox& box = surface.levels[0];
  const auto signed_word = [&](Slot slot) { return S64{static_cast<S32>(warp.row(slot)[lane])}; };
  const S64 bytes = operands.bytes();
  const S64 row_bytes = S64{box.size[0]} * surface.format.bytes();
  std::array<S64, 3> at = {
      signed_word(texel.coordinates[0]), signed_word(texel.coordinates[1]),
      IsLayered(texel.geometry) ? warp.row(texel.layer)[lane] : signed_word(texel.coordinates[2])};
  if (at[0] % bytes != 0) {
    visit.Fail(lane, FaultKind::kMisalignedAddress,
               fmt::format("Misaligned surface access at x = {}: x is in bytes, and must be a "
                           "multiple of {}.",
                           at[0], bytes));
  }
  const std::array<S64, 3> last = {(row_bytes / bytes - 1) * bytes, box.size[1] - 1,
                                   box.size[2] - 1};
  for (int axis = 0; axis < 3; ++axis) {
    if (at[axis] >= 0 && at[axis] <= last[axis]) continue;
    if (operands.boundary == Boundary::kTrap) {
      visit.Fail(lane, FaultKind::kIllegalAddress,
                 fmt::format("Out-of-bounds surface access of {} bytes at ({}, {}, {}), in a "
                             "surface of {} bytes x {} x {}.",
                             bytes, at[0], at[1], at[2], row_bytes, box.size[1], box.size[2]));
    }
    if (operands.boundary == Boundary::kZero || last[axis] < 0) return nullptr;
    at[axis] = std::clamp<S64>(at[axis], 0, last[axis]);
  }
  std::byte* const place = box.RowStart(at[1], at[2]) + at[0];
  visit.Touch(lane, place, bytes);
  return place;
}

U64 ElementIn(const Warp& warp, int lane, Slot slot, int bytes) {
  return warp.row(slot)[lane] | (bytes == 8 ? U64{warp.row(slot + 1)[lane]} << 32 : 0);
}

void LoadSurface(Warp& warp, const Op& op, Mask lanes, const SurfaceOperands& load) {
  ObjectVisit visit(warp, op, load.access);
  for (const int lane : Lanes(lanes)) {
    const std::byte* place = LocateInSurface(warp, visit, lane, load);
    for (int i = 0; i < load.count; ++i) {
      U64 value = 0;
      if (place != nullptr) std::memcpy(&value, place + i * load.element_bytes, load.element_bytes);
      warp.row(load.elements[i])[lane] = static_cast<U32>(value);
      if (load.element_bytes == 8) warp.row(load.elements[i] + 1)[lane] = value >> 32;
    }
  }
  visit.EmitRequests(lanes);
}

void StoreSurface(Warp& warp, const Op& op, Mask lanes, const SurfaceOperands& store) {
  ObjectVisit visit(warp, op, store.access);
  for (const int lane : Lanes(lanes)) {
    std::byte* place = LocateInSurface(warp, visit, lane, store);
    for (int i = 0; place != nullptr && i < store.count; ++i) {
      const U64 value = ElementIn(warp, lane, store.elements[i], store.element_bytes);
      std::memcpy(place + i * store.element_bytes, &value, store.element_bytes);
    }
  }
  warp.NoteStore();
  visit.EmitRequests(lanes);
}

template <typename T>
void ReduceAt(std::byte* place, SurfaceReduction reduction, U64 operand) {
  const std::atomic_ref<T> target(*reinterpret_cast<T*>(place));
  const auto value = static_cast<T>(operand);
  if (reduction == SurfaceReduction::kAdd) {
    target += value;
  } else if (reduction == SurfaceReduction::kAnd) {
    target &= value;
  } else if (reduction == SurfaceReduction::kOr) {
    target |= value;
  } else {
    const bool is_min = reduction == SurfaceReduction::kMin;
    T old = target;
    while ((is_min ? value < old : value > old) && !target.compare_exchange_weak(old, value)) {
    }
  }
}

void ReduceSurface(Warp& warp, const Op& op, Mask lanes, const SurfaceOperands& reduce) {
  const auto reduce_at = reduce.is_signed ? ReduceAt<S32> : ReduceAt<U32>;
  ObjectVisit visit(warp, op, reduce.access);
  for (const int lane : Lanes(lanes)) {
    std::byte* place = LocateInSurface(warp, visit, lane, reduce);
    if (place != nullptr) reduce_at(place, reduce.reduction, warp.row(reduce.elements[0])[lane]);
  }
  warp.NoteStore();
  visit.EmitRequests(lanes);
}

SurfaceOperands DecodeSurface(Decoder& d, const Operand& address, Kind kind, const Type& type) {
  d.Ignore({"b", "ca", "cg", "cs", "cv", "wb", "wt"});
  return {.access = DecodeObject(d, address, Mechanism::kSurface, kind),
          .texel = DecodeTexel(d, address, kB32),
          .boundary = static_cast<Boundary>(d.RequireOneOf({"trap", "clamp", "zero"})),
          .element_bytes = type.bytes(),
          .count = TakeVectorLength(d),
          .is_signed = type.is_signed()};
}

// suld.b.2d.v2.b32.trap {a, b}, [object, {x, y}];
void DecodeSuld(Decoder& d) {
  const Type type = d.TakeType();
  SurfaceOperands load = DecodeSurface(d, d.operand(1), Kind::kLoad, type);
  const std::span<const Operand> elements = d.Elements(0, load.count);
  for (int i = 0; i < load.count; ++i) load.elements[i] = d.Destination(elements[i], type);
  d.Emit(HandlerOf<LoadSurface>(kStepsOfASurfaceAccess), load);
}

SurfaceOperands DecodeSurfaceWrite(Decoder& d, Kind kind) {
  const Type type = d.TakeType();
  SurfaceOperands write = DecodeSurface(d, d.operand(0), kind, type);
  const std::span<const Operand> elements = d.Elements(1, write.count);
  for (int i = 0; i < write.count; ++i) write.elements[i] = d.Source(elements[i], type);
  return write;
}

// sust.b.2d.v2.b32.trap [object, {x, y}], {a, b};
void DecodeSust(Decoder& d) {
  d.Emit(HandlerOf<StoreSurface>(kStepsOfASurfaceAccess), DecodeSurfaceWrite(d, Kind::kStore));
}

// sured.b.add.2d.u32.trap [object, {x, y}], a;
void DecodeSured(Decoder& d) {
  SurfaceOperands reduce = DecodeSurfaceWrite(d, Kind::kAtomic);
  reduce.reduction =
      static_cast<SurfaceReduction>(d.RequireOneOf({"add", "min", "max", "and", "or"}));
  d.Emit(HandlerOf<ReduceSurface>(kStepsOfASurfaceAccess), reduce);
}

constexpr InstructionSpec kSurfaceInstructions[] = {
    {"suld b 1d|2d|3d|a1d|a2d [ca|cg|cs|cv] [v2|v4] b8|$bits trap|clamp|zero", DecodeSuld},
    {"sust b 1d|2d|3d|a1d|a2d [wb|cg|cs|wt] [v2|v4] b8|$bits trap|clamp|zero", DecodeSust},
    {"sured b add|min|max 1d|2d|3d $word trap|clamp|zero", DecodeSured},
    {"sured b and|or 1d|2d|3d b32 trap|clamp|zero", DecodeSured},
};

}  // namespace

InstructionFamily SurfaceInstructions() { return kSurfaceInstructions; }

}  // namespace warpcheck::internal::model

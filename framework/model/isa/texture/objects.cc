#include "model/isa/texture/objects.h"

#include <fmt/core.h>

#include "model/isa/decoder/linkage.h"
#include "model/machine/host_thread.h"
#include "model/texture/texture_table.h"

namespace warpcheck::internal::model {
namespace {

std::string_view SortOf(bool is_surface) { return is_surface ? "surface" : "texture"; }

std::string_view NameOf(Geometry geometry) {
  constexpr std::string_view kNames[] = {
      "1D", "2D", "3D", "layered 1D", "layered 2D", "cubemap", "layered cubemap"};
  return kNames[static_cast<int>(geometry)];
}

// To the machine code, a line is a plane of one row.
bool CanAddress(Geometry instruction, Geometry object) {
  const auto is_flat = [](Geometry each) { return each == Geometry::k1D || each == Geometry::k2D; };
  return instruction == object || (is_flat(instruction) && is_flat(object));
}

std::span<const Operand> AsList(const Operand& operand) {
  return operand.kind == Operand::Kind::kList ? std::span(operand.elements)
                                              : std::span(&operand, 1);
}

}  // namespace

ObjectAccess DecodeObject(Decoder& d, const Operand& address, Mechanism mechanism, Kind kind) {
  if (address.kind != Operand::Kind::kAddress) d.UnsupportedOperands("an object in brackets");
  if (address.elements[0].kind != Operand::Kind::kRegister || address.elements.size() > 2) {
    d.Unsupported("texture, surface or sampler references, but only objects");
  }
  const Slot handle = d.Source(address.elements[0], kB64);
  const Pointer pointer{.window = Window::kGlobal, .low = handle, .high = handle + 1};
  ObjectAccess access{.memory = DescribeAccess(d, pointer, kind, /*width=*/1),
                      .is_surface = mechanism == Mechanism::kSurface,
                      .takes_one_handle = d.linkage().target().capability >= 90};
  if (access.memory.machine_access) access.memory.machine_access->access.mechanism = mechanism;
  return access;
}

std::array<Slot, 3> SourcesOf(Decoder& d, const Operand& list, int count, const Type& type) {
  const std::span<const Operand> elements = AsList(list);
  if (std::ssize(elements) < count) d.UnsupportedOperands("a longer list");
  std::array<Slot, 3> slots;
  for (int i = 0; i < count; ++i) slots[i] = d.Source(elements[i], type);
  return slots;
}

TexelOperands DecodeTexel(Decoder& d, const Operand& address, const Type& type) {
  TexelOperands texel{.geometry = static_cast<Geometry>(
                          d.RequireOneOf({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"}))};
  if (address.elements.size() != 2) d.UnsupportedOperands("coordinates");
  const std::span<const Operand> given = AsList(address.elements[1]);
  const int first = IsLayered(texel.geometry) ? 1 : 0;
  const int count = CoordinatesOf(texel.geometry);
  if (std::ssize(given) < first + count) d.UnsupportedOperands("more coordinates");
  if (first != 0) texel.layer = d.Source(given[0], kB32);
  for (int axis = 0; axis < count; ++axis) {
    texel.coordinates[axis] = d.Source(given[first + axis], type);
  }
  return texel;
}

ObjectVisit::ObjectVisit(Warp& warp, const Op& op, const ObjectAccess& access)
    : warp_(warp), op_(op), access_(access), handles_(AddressesOf(warp, access.memory)) {}

void ObjectVisit::Fail(int lane, FaultKind kind, std::string_view cause) const {
  warp_.Fail(op_, lane, kind, cause);
}

void ObjectVisit::Refuse(int lane, const std::string& what) const {
  Fail(lane, FaultKind::kUnsupported, Fault::Unsupported(what).what());
}

void ObjectVisit::Find(int lane) {
  const std::string_view sort = SortOf(access_.is_surface);
  const TextureTable* table = warp_.host_thread().grid.launch.textures;
  handle_ = handles_[lane];
  object_ = table != nullptr ? table->Find(handle_) : nullptr;
  const auto fail = [&](std::string_view why) {
    Fail(lane, FaultKind::kIllegalAddress,
         fmt::format("The {} object {:#x} {}.", sort, handle_, why));
  };
  if (object_ == nullptr) {
    fail(table != nullptr && table->WasEverIssued(handle_) ? "has been destroyed"
                                                           : "was never created");
  }
  if (object_->is_surface != access_.is_surface) {
    fail(fmt::format("is in fact a {} object", SortOf(object_->is_surface)));
  }
  if (object_->array && object_->array->expired()) fail("is over an array that has been freed");
  const TexelBox& box = object_->levels[0];
  if (!object_->is_buffer && (box.size[0] == 0 || box.size[1] == 0)) fail("has no texels");
  const auto start = reinterpret_cast<U64>(box.start);
  allocation_ = RegionNear(warp_, {Window::kGlobal, start});
  if (!allocation_.Holds(start, 1)) fail("is over memory that has been freed");
}

const Texture& ObjectVisit::ObjectOf(int lane) {
  if (object_ == nullptr || handles_[lane] != handle_) Find(lane);
  pattern_.offsets[lane] = reinterpret_cast<U64>(object_->levels[0].start);
  return *object_;
}

const Texture& ObjectVisit::ObjectOf(int lane, Geometry geometry) {
  const Texture& object = ObjectOf(lane);
  if (!CanAddress(geometry, object.geometry)) {
    Refuse(lane, fmt::format("a {} access to a {} {}, whose result CUDA leaves undefined",
                             NameOf(geometry), NameOf(object.geometry), SortOf(object.is_surface)));
  }
  return object;
}

void ObjectVisit::Touch(int lane, const std::byte* texel, U32 bytes) {
  const auto address = reinterpret_cast<U64>(texel);
  if (!object_->array && !allocation_.Holds(address, bytes)) {
    Fail(lane, FaultKind::kIllegalAddress,
         fmt::format("The texture is larger than its memory: this texel is at offset {} of an "
                     "allocation of {} bytes.",
                     address - allocation_.begin, allocation_.size));
  }
  pattern_.offsets[lane] = address;
}

void ObjectVisit::EmitRequests(Mask lanes) {
  AccessUnit& unit = AccessUnit::Of(warp_, op_, access_.memory);
  for (Mask rest = lanes; rest != 0; rest &= ~pattern_.lanes) {
    pattern_.lanes = rest;
    for (const int lane : Lanes(access_.takes_one_handle ? rest : 0)) {
      if (handles_[lane] != handles_[FirstLane(rest)]) pattern_.lanes &= ~LaneBit(lane);
    }
    unit.EmitOneOff(Window::kGlobal, pattern_);
  }
}

}  // namespace warpcheck::internal::model

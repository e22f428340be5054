// What the instructions on textures and on surfaces share: the operand `[object, {coordinates}]`,
// and the way from a lane's handle to its object.

#pragma once

#include <array>

#include "model/isa/memory/memory.h"
#include "model/texture/texture.h"

namespace warpcheck::internal::model {

// An instruction's use of an object.
struct ObjectAccess {
  MemoryOp memory;  // Its address is the handle.
  bool is_surface = false;
  // From sm_90 on, the machine instruction takes one handle for the whole warp. So ptxas puts it in
  // a loop, and each different handle makes a request.
  bool takes_one_handle = false;
};

// The `{layer, x, y, z}` of an access. Those that its geometry lacks are zero.
struct TexelOperands {
  Geometry geometry = Geometry::k1D;
  Slot layer;
  std::array<Slot, 3> coordinates;
};

ObjectAccess DecodeObject(Decoder& d, const Operand& address, Mechanism mechanism, Kind kind);

// Takes the modifier that names the geometry, and reads the coordinates, which have that type.
TexelOperands DecodeTexel(Decoder& d, const Operand& address, const Type& type);

// Reads the first elements of a list, or a lone operand as a list of one.
std::array<Slot, 3> SourcesOf(Decoder& d, const Operand& list, int count, const Type& type);

// Goes through a warp's lanes for one op, finding each lane's object, and then emits the requests:
//
//   ObjectVisit visit(warp, op, access);
//   for (const int lane : Lanes(lanes)) {
//     const Texture& texture = visit.ObjectOf(lane);
//     visit.Touch(lane, texel, bytes);
//   }
//   visit.EmitRequests(lanes);
class ObjectVisit {
 public:
  ObjectVisit(Warp& warp, const Op& op, const ObjectAccess& access);

  // Faults unless the lane's handle is that of a live object of the right sort, over live memory.
  const Texture& ObjectOf(int lane);
  // Also refuses an object that an instruction of that geometry cannot address.
  const Texture& ObjectOf(int lane, Geometry geometry);

  // Says that the lane reaches these bytes of the object that was found last. Faults if its
  // allocation ends before them.
  void Touch(int lane, const std::byte* texel, U32 bytes);

  // A lane's address in a request is that of the last texel that it touched, or else the object's
  // first.
  void EmitRequests(Mask lanes);

  [[noreturn]] void Fail(int lane, FaultKind kind, std::string_view cause) const;
  [[noreturn]] void Refuse(int lane, const std::string& what) const;

 private:
  void Find(int lane);

  Warp& warp_;
  const Op& op_;
  const ObjectAccess& access_;
  const Addresses handles_;
  LanePattern pattern_;

  // The object that was found last.
  U64 handle_ = 0;
  const Texture* object_ = nullptr;
  Region allocation_;
};

}  // namespace warpcheck::internal::model

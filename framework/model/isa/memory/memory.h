// What the instructions that touch memory share. A decoding function reads the address, describes
// the access, and emits it with a handler:
//
//   const Pointer pointer = PointerOf(d, d.operand(0), TakeSpace(d));
//   EmitAccess(d, HandlerOf<Clear>(), {.memory = DescribeAccess(d, pointer, Kind::kStore, 16)});
//
// The handler gets its lanes' host addresses from AccessUnit::Locate, which also emits the request.

#pragma once

#include <mutex>

#include "model/isa/decoder/decoder.h"
#include "model/machine/access_unit.h"
#include "model/machine/addresses.h"

namespace warpcheck::internal::model {

// The state space that an instruction's modifier names.
struct AddressSpace {
  Window window = Window::kGeneric;
  bool is_constant = false;
};

// Takes a modifier such as .global. Without one, the address is generic.
AddressSpace TakeSpace(Decoder& d);
int TakeVectorLength(Decoder& d);  // 1 if there is no .v2, .v4 or .v8.

// Takes the hints that change neither values nor counts. True if one comes with an operand.
bool TakeCacheHints(Decoder& d);
// Takes a memory order and its scope. True unless the access is weak.
bool TakeOrdering(Decoder& d);

// A decoded address operand, `[base + offset]`.
struct Pointer {
  Window window = Window::kGeneric;
  Slot low;  // The words of the base. Either may be the constant zero.
  Slot high;
  U64 offset = 0;
  bool counted = true;       // Whether an access through it makes a request.
  bool is_constant = false;  // It leads to a __constant__ variable or to a kernel's parameter.
  // If the base names a parameter, the bytes of it from the address on. Otherwise 0.
  U64 known_bytes = 0;
};

Pointer PointerOf(Decoder& d, const Operand& address, const AddressSpace& space);

// Describes an access of `width` bytes for each lane, to be counted as the instruction's Lowering
// says. Call this once for each op, since it also numbers the access.
MemoryOp DescribeAccess(Decoder& d, const Pointer& pointer, Kind kind, int width);

// Emits an op whose operands have a MemoryOp named `memory`, and lists that among the function's
// accesses. Returns the op's own copy of it, which stays where it is.
template <class Operands>
MemoryOp& EmitAccess(Decoder& d, Handler<Operands> handler,
                     std::type_identity_t<Operands> operands) {
  MemoryOp& memory = d.Emit(handler, std::move(operands)).memory;
  FunctionCode& function = d.function();
  function.accesses.push_back({.instruction = function.ops.back().instruction, .memory = &memory});
  return memory;
}

// The lock that makes an access of over 8 bytes at that host address indivisible.
std::mutex& LockFor(const void* address);

}  // namespace warpcheck::internal::model

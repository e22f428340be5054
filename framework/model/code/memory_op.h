// What the decoder works out, once, about an op that touches memory.

#pragma once

#include <optional>
#include <vector>

#include <warpcheck/measurement.h>

#include "memory/rules/atomics.h"
#include "memory/rules/rules.h"
#include "model/code/row.h"
#include "model/code/windows.h"

namespace warpcheck::internal::model {

// The instruction of machine code that ptxas makes of a memory op. The op computes with its own
// address and width, but the requests that it emits are this instruction's.
struct MachineAccess {
  Access access;  // Its space is not used: that comes from the addresses.
  S64 shift = 0;  // Added to the addresses, where ptxas has merged several ops into this.
  AtomicLowering atomic;
  // A generic address of a __grid_constant__ parameter leads to the kernel's bank of constants,
  // by way of global memory. This is where the parameters start in that bank.
  U64 parameter_offset = 0;
};

// The access that an op makes. Every op that touches memory has one among its operands, and its
// handler passes it to the AccessUnit.
struct MemoryOp {
  // Each lane's address is `(address_high << 32 | address_low) + offset`, within the window.
  Window window = Window::kGeneric;
  Slot address_low;
  Slot address_high;
  U64 offset = 0;

  Kind kind = Kind::kLoad;
  U32 width = 4;          // The bytes for each lane. The address must be a multiple of it.
  U32 index = 0;          // Numbers the function's memory ops from 0.
  bool is_fixed = false;  // It names a parameter, at `offset`, and the decoder has checked bounds.
  bool polls = false;     // A loop may be repeating it until another thread stores something.
  // Unset if the op makes no request: ptxas dropped it or merged it into another, or it reads
  // a constant or a parameter at a fixed address.
  std::optional<MachineAccess> machine_access;
  std::vector<Gap> gaps;  // As in RequestSite.
};

}  // namespace warpcheck::internal::model

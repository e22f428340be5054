// The memory instructions that the model expects a kernel's machine code to have. Nothing runs, so
// this can be checked against a disassembler for a GPU that is not at hand.

#pragma once

#include <optional>
#include <vector>

#include <warpcheck/site.h>

#include "model/code/kernel.h"

namespace warpcheck::internal::model {

// One instruction of machine code whose requests are counted.
struct MemoryInstruction {
  std::optional<Space> space;  // Unset if the address is generic.
  Kind kind = Kind::kLoad;
  int width = 0;             // Bytes for each lane. Of a row, for ldmatrix and stmatrix.
  int matrices = 0;          // Of ldmatrix and stmatrix.
  bool is_constant = false;  // It loads from constant memory, and its space is global.
  std::optional<SourceLocation> location;  // The innermost, if the code is inlined.
};

// Lists the instructions of the kernel, and once each those of the functions that it may call.
std::vector<MemoryInstruction> ListMemoryInstructions(const Kernel& kernel);

}  // namespace warpcheck::internal::model

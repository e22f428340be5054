// What the passes need to know of the loader's work: where it put each variable.

#pragma once

#include <functional>
#include <optional>

#include "model/code/windows.h"
#include "model/ptx/syntax.h"

namespace warpcheck::internal::model {

// Where a variable or a function is. An address in the local window is relative to the frame of the
// variable's function.
struct Placement {
  Window window = Window::kGlobal;
  U64 address = 0;
  U64 size = 0;
  U64 alignment = 1;  // As declared.
  // For a __constant__ variable or a kernel's parameter, its offset in its bank of constant memory.
  std::optional<U64> bank_offset;
};

// Gives the placement of the variable or function that an operand names, if it names one.
using FindPlacement = std::function<std::optional<Placement>(const ptx::Operand&)>;

}  // namespace warpcheck::internal::model

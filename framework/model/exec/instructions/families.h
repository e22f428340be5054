// The instruction set. Each family is a file with one function for each instruction, and a table.

#pragma once

#include <span>
#include <string_view>

#include "model/exec/decoder.h"

namespace warpcheck::model::exec {

struct InstructionSpec {
  std::string_view name;
  DecodeFunction decode;
};

using Family = std::span<const InstructionSpec>;

Family AsyncInstructions();
Family AtomicInstructions();
Family BarrierInstructions();
Family BitInstructions();
Family CollectiveInstructions();
Family CompareInstructions();
Family ControlInstructions();
Family ConvertInstructions();
Family FloatingInstructions();  // Shares names such as `add` with the integer family.
Family IntegerInstructions();
Family LoadStoreInstructions();
Family MatrixInstructions();
Family MoveInstructions();
Family VideoInstructions();
Family WmmaInstructions();

// For an instruction that changes nothing in the model, whatever its modifiers and operands.
void DecodeNoEffect(Decoder& d);

// Null if there is none.
DecodeFunction FindInstruction(const ptx::Instruction& instruction);

}  // namespace warpcheck::model::exec

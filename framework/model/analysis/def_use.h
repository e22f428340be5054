// Which instructions of a function write and read each register, and what follows from that.

#pragma once

#include <vector>

#include "core/integers.h"
#include "model/ptx/syntax.h"

namespace warpcheck::internal::model {

// Registers and instructions are named by their indices in the ptx::Body. The analysis ignores the
// order of instructions: any write of a register is taken to reach any read. It refers to the body,
// and is out of date once that changes.
struct DefUse {
  explicit DefUse(const ptx::Body& function_body);

  // For each register, whether it is one of these or goes into computing one.
  std::vector<bool> InputsOf(std::vector<U32> registers) const;

  // For each register, whether it goes into anything that has an effect.
  std::vector<bool> Needed() const;

  // For each register, whether all lanes have the same value as far as its inputs show.
  std::vector<bool> Uniform() const;

  const ptx::Body& body;
  std::vector<std::vector<U32>> writers;  // For each register, the instructions that write it.
  std::vector<std::vector<U32>> readers;  // Likewise, those that read it.
};

// `registers` has a flag for each register, as the members of DefUse return.
bool WritesAnyOf(const ptx::Instruction& instruction, const std::vector<bool>& registers);

// Whether the instruction only computes its results from its operands, and has no other effect.
// This goes by a list of names, and an instruction that is not on it counts as impure.
bool IsPure(const ptx::Instruction& instruction);

// Whether it loads a device function's parameter or a call's result, which is each thread's own.
bool LoadsFromACall(const ptx::Body& body, const ptx::Instruction& instruction);

// Whether it goes through the texture unit: a fetch, or a query of a texture's or surface's size.
bool ReadsATexture(const ptx::Instruction& instruction);

// Whether it is a load that ptxas may move or drop: one from a texture or a surface, an ldmatrix,
// or an ld that is not volatile, .cg or .cv, and has no memory order. Loads of constants and
// parameters count as pure instead.
bool IsWeakLoad(const ptx::Instruction& instruction);

}  // namespace warpcheck::internal::model

// What ptxas assumes about an instruction's effects. It tells memory spaces apart, but takes any
// two addresses within one space to overlap.

#pragma once

#include <vector>

#include "model/analysis/flow.h"
#include "model/ptx/syntax.h"

namespace warpcheck::internal::model {

// A set of memory spaces, as bits.
using Spaces = U32;

inline constexpr Spaces kGlobalSpace = 1;
inline constexpr Spaces kSharedSpace = 2;
inline constexpr Spaces kLocalSpace = 4;
inline constexpr Spaces kAllSpaces = 7;
// A store to global memory may change what a surface holds, but a store to a surface changes
// nothing else. So a load from a surface is in both spaces, and a store only in this one.
inline constexpr Spaces kSurfaceSpace = 8;

// The spaces that an access may touch. There are none for ld.global.nc and for textures, whose
// memory never changes.
Spaces SpacesOf(const ptx::Instruction& access);

// The spaces that may have other contents after the instruction, so that no load moves past it.
Spaces Clobbers(const ptx::Instruction& instruction);

// By the index of a loop's header: what any instruction in the loop clobbers.
std::vector<Spaces> LoopClobbers(const ptx::Body& body, const ControlFlow& flow);

// Whether lanes meet at it: a shuffle, vote, match or reduction.
bool IsCollective(const ptx::Instruction& instruction);

// For each block, whether it is on one side of a branch that lanes may take differently. Lanes that
// leave the function or a loop do not count.
std::vector<bool> DivergentBlocks(const ptx::Body& body, const ControlFlow& flow,
                                  const std::vector<bool>& uniform_registers);

// Whether ptxas expands the instruction to a call of a slow path, as it does an exact division.
bool BecomesACall(const ptx::Instruction& instruction);

// The `[base + offset]` of an access. Null if it has none.
const ptx::Operand* AddressOperand(const ptx::Instruction& instruction);

// What an ld or st moves for each lane. Zero bytes if the instruction is malformed.
struct AccessElements {
  int bytes = 0;  // Of each element.
  int count = 1;

  int width() const { return bytes * count; }
};

AccessElements ElementsOf(const ptx::Instruction& access);

}  // namespace warpcheck::internal::model

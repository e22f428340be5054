// ptxas gives no line to a wgmma, a texture fetch or a surface access. The line tables therefore
// put each on the line of whatever instruction comes before it. This finds the line of PTX that it
// came from, by the order of such instructions and by the lines of their neighbours.

#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "binary/machine_code.h"

namespace warpcheck::internal::gpu {

// The kinds of instruction that have no line of their own.
enum class Unmarked { kWgmma, kTexture, kSurface };

std::optional<Unmarked> UnmarkedKindOf(const MachineInstruction& instruction);

// One instruction of a function's machine code.
struct PtxOrigin {
  int ptx_line = 0;  // As the line table has it.
  std::optional<Unmarked> unmarked;
};

// For each instruction of that kind, by its index in `code`, returns the lines of PTX that it may
// have come from, the likeliest first. There is only one if the evidence settles it. `ptx` is the
// cubin's copy of its PTX.
std::map<std::size_t, std::vector<int>> PtxLinesOf(Unmarked kind, std::span<const PtxOrigin> code,
                                                   std::string_view ptx);

}  // namespace warpcheck::internal::gpu
